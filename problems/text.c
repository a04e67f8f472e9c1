#include "problems/text.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void tp_append(tp_text *text, const char *format, ...) {
    char *end = text->chars + text->length;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(end, sizeof text->chars - text->length, format, arguments);
    va_end(arguments);
    text->length += strlen(end);
}

tp_text tp_list_text(const int64_t *values, int count) {
    tp_text text = {0};
    for (int i = 0; i < count; i++)
        tp_append(&text, "%s%" PRId64, i ? "x" : "", values[i]);
    return text;
}

/* The host program's locale may have a decimal comma. */
static locale_t enter_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t previous) {
    freelocale(uselocale(previous));
}

tp_text tp_real_text(double value) {
    const locale_t previous = enter_c_locale();
    tp_text text = {0};
    tp_append(&text, "%.15g", value);
    if (strtod(text.chars, NULL) != value) {
        text.length = 0;
        tp_append(&text, "%.17g", value);
    }
    leave_c_locale(previous);
    return text;
}

tp_text tp_reals_text(const double *values, int count) {
    tp_text text = {0};
    for (int i = 0; i < count; i++)
        tp_append(&text, "%s%s", i ? "," : "", tp_real_text(values[i]).chars);
    return text;
}

int tp_read_reals(const char *text, double *values, int capacity) {
    for (int count = 0; count < capacity;) {
        const locale_t previous = enter_c_locale();
        char *end = NULL;
        values[count++] = strtod(text, &end);
        leave_c_locale(previous);
        if (end == text)
            return 0;
        end += strspn(end, " ");
        if (*end != ',')
            return *end ? 0 : count;
        text = end + 1;
    }
    return 0;
}

bool tp_read_real(const char *text, double *value) {
    return tp_read_reals(text, value, 1) == 1;
}

char tp_lower(char letter) {
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

bool tp_same_word(const char *word, size_t length, const char *text) {
    for (size_t i = 0; i < length; i++)
        if (word[i] != (text[i] == '_' ? '-' : tp_lower(text[i])))
            return false;
    return !text[length];
}

int tp_read_integers(const char *text, int64_t *values, int capacity) {
    for (int count = 0; count < capacity;) {
        char *end = NULL;
        errno = 0;
        values[count++] = strtoll(text, &end, 10);
        if (end == text || errno)
            return 0;
        end += strspn(end, " ");
        if (!*end)
            return count;
        if (*end != ',' && tp_lower(*end) != 'x')
            return 0;
        text = end + 1;
    }
    return 0;
}
