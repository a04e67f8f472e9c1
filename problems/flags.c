#include "problems/flags.h"

#include "problems/error.h"
#include "problems/text.h"

#include <stdio.h>
#include <string.h>

#define NAME_OF(flag, name, is_switch) {name, is_switch},
const tp_flag_name tp_flag_names[TP_FLAGS] = {TP_EACH_FLAG(NAME_OF)};

static tilepool_status refuse_unknown(const char *name, const tp_extra_flags tables[2]) {
    if (tp_same_word("--op-file", strlen("--op-file"), name))
        return tp_fail(TILEPOOL_INVALID,
                       "--op-file cannot be in a problem line, since an operation is code and a "
                       "line is only data; write --op own here, and give the file to the command "
                       "or call that reads the line");
    tp_text known = {0};
    for (int t = 0; t < 2; t++)
        for (int i = 0; i < tables[t].count; i++)
            tp_append(&known, " %s", tables[t].names[i].name);
    return tp_fail(TILEPOOL_INVALID, "'%s' is not a flag; the flags are%s", name, known.chars);
}

tilepool_status tp_flags_take(tp_flags *flags, const tp_extra_flags *extra, char *const *words,
                              int *at) {
    const tp_extra_flags tables[2] = {{tp_flag_names, flags->value, TP_FLAGS},
                                      extra ? *extra : (tp_extra_flags){0}};
    const char *word = words[(*at)++], *equals = strchr(word, '='), *next = words[*at];
    char name[80];
    snprintf(name, sizeof name, "%s", word);
    name[strcspn(name, "=")] = '\0';

    for (int t = 0; t < 2; t++) {
        for (int i = 0; i < tables[t].count; i++) {
            const tp_flag_name *flag = &tables[t].names[i];
            if (!tp_same_word(flag->name, strlen(flag->name), name))
                continue;
            const char *value = equals ? equals + 1 : flag->is_switch ? "yes" : NULL;
            if (!value && next && strncmp(next, "--", 2) != 0)
                value = words[(*at)++];
            if (!value || !*value)
                return tp_fail(TILEPOOL_INVALID, "%s needs a value", flag->name);
            tables[t].values[i] = value;
            return TILEPOOL_OK;
        }
    }
    return refuse_unknown(name, tables);
}

tilepool_status tp_flags_split(char *line, tp_flags *flags) {
    static const char blanks[] = " \t\r\n\v\f";
    char *rest = NULL;
    char *words[3] = {strtok_r(line, blanks, &rest)};
    while (words[0]) {
        int taken = 0;
        words[1] = strtok_r(NULL, blanks, &rest);
        TP_TRY(tp_flags_take(flags, NULL, words, &taken));
        words[0] = taken == 1 ? words[1] : strtok_r(NULL, blanks, &rest);
    }
    return TILEPOOL_OK;
}
