#include "problems/flags.h"

#include "problems/error.h"
#include "problems/text.h"

#include <stdio.h>
#include <string.h>

const tp_flag_name tp_flag_names[TP_FLAGS] = {
    [TP_FLAG_OP] = {"--op", false},
    [TP_FLAG_TYPE] = {"--type", false},
    [TP_FLAG_OUT_TYPE] = {"--out-type", false},
    [TP_FLAG_COMPUTE_TYPE] = {"--compute-type", false},
    [TP_FLAG_INDEX_TYPE] = {"--index-type", false},
    [TP_FLAG_INDEX_MODE] = {"--index-mode", false},
    [TP_FLAG_NAN] = {"--nan", false},
    [TP_FLAG_DIVISOR] = {"--divisor", false},
    [TP_FLAG_P] = {"--p", false},
    [TP_FLAG_ROUNDING] = {"--rounding", false},
    [TP_FLAG_LAYOUT] = {"--layout", false},
    [TP_FLAG_OUT_LAYOUT] = {"--out-layout", false},
    [TP_FLAG_SCALE] = {"--scale", false},
    [TP_FLAG_SHIFT] = {"--shift", false},
    [TP_FLAG_BLEND] = {"--blend", false},
    [TP_FLAG_GRAD] = {"--grad", true},
    [TP_FLAG_UNPOOL] = {"--unpool", true},
    [TP_FLAG_OUTPUT_INDEX] = {"--output-index", true},
    [TP_FLAG_SHAPE] = {"--shape", false},
    [TP_FLAG_MASK_SHAPE] = {"--mask-shape", false},
    [TP_FLAG_OP_PARAMETERS] = {"--op-parameters", false},
    [TP_FLAG_CLAMP] = {"--clamp", false},
    [TP_FLAG_WINDOW] = {"--window", false},
    [TP_FLAG_STRIDE] = {"--stride", false},
    [TP_FLAG_DILATION] = {"--dilation", false},
    [TP_FLAG_PAD] = {"--pad", false},
    [TP_FLAG_PAD_BEFORE] = {"--pad-before", false},
    [TP_FLAG_PAD_AFTER] = {"--pad-after", false},
    [TP_FLAG_ADAPTIVE] = {"--adaptive", false},
    [TP_FLAG_X_STRIDES] = {"--x-strides", false},
    [TP_FLAG_Y_STRIDES] = {"--y-strides", false},
    [TP_FLAG_INDEX_STRIDES] = {"--index-strides", false},
    [TP_FLAG_MASK_STRIDES] = {"--mask-strides", false},
    [TP_FLAG_DX_STRIDES] = {"--dx-strides", false},
    [TP_FLAG_ALIGNMENT] = {"--alignment", false},
    [TP_FLAG_BLOCK_SHAPE] = {"--block-shape", false},
    [TP_FLAG_PIPELINE] = {"--pipeline", false},
};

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
