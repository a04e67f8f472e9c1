#include "problems/flag_values.h"

#include "problems/error.h"

#include <string.h>

tilepool_status tp_flag_refuse(const tp_flags *flags, tp_flag flag, const char *cause) {
    return tp_fail(TILEPOOL_INVALID, "%s '%.100s' %s", tp_flag_names[flag].name, flags->value[flag],
                   cause);
}

tilepool_status tp_flag_read_word(const tp_flags *flags, tp_flag flag, const tp_word *words,
                                  void *field) {
    int value = 0;
    if (!flags->value[flag])
        return TILEPOOL_OK;
    TP_TRY(tp_word_read(tp_flag_names[flag].name, words, flags->value[flag], &value));
    memcpy(field, &value, sizeof value);
    return TILEPOOL_OK;
}

void tp_flag_write(tp_text *line, tp_flag flag, const char *value) {
    tp_append(line, "%s%s%s%s", line->length ? " " : "", tp_flag_names[flag].name, value ? " " : "",
              value ? value : "");
}

void tp_flag_write_word(tp_text *line, tp_flag flag, const tp_word *words, int value, int usual) {
    if (value != usual)
        tp_flag_write(line, flag, tp_word_name(words, value));
}

static bool same_values(const int64_t *a, const int64_t *b, int count) {
    return !memcmp(a, b, (size_t)count * sizeof *a);
}

void tp_flag_write_list(tp_text *line, tp_flag flag, const int64_t *values, int count,
                        const int64_t *usual) {
    if (!same_values(values, usual, count))
        tp_flag_write(
            line, flag,
            tp_list_text(values, same_values(values, values + 1, count - 1) ? 1 : count).chars);
}
