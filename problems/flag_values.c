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

tilepool_status tp_flag_read_count(const tp_flags *flags, tp_flag flag, int least, int64_t *field) {
    const char *text = flags->value[flag];
    if (text && !(tp_read_integers(text, field, 1) && *field >= least))
        return tp_fail(TILEPOOL_INVALID, "%s '%.100s' is not an integer of at least %d",
                       tp_flag_names[flag].name, text, least);
    return TILEPOOL_OK;
}

tilepool_status tp_flag_read_real(const tp_flags *flags, tp_flag flag, double *field) {
    if (flags->value[flag] && !tp_read_real(flags->value[flag], field))
        return tp_flag_refuse(flags, flag, "is not a number, such as 0.5");
    return TILEPOOL_OK;
}

void tp_flag_write(tp_text *line, tp_flag flag, const char *value) {
    tp_append(line, "%s%s%s%s", line->length ? " " : "", tp_flag_names[flag].name, value ? " " : "",
              value ? value : "");
}

void tp_flag_write_count(tp_text *line, tp_flag flag, int64_t value, int64_t usual) {
    tp_flag_write_list(line, flag, &value, 1, &usual);
}

void tp_flag_write_real(tp_text *line, tp_flag flag, double value, double usual) {
    if (value != usual)
        tp_flag_write(line, flag, tp_real_text(value).chars);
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
