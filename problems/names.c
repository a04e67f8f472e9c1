#include "problems/names.h"

#include "problems/error.h"
#include "problems/text.h"

#include <string.h>

/* clang-format off */
#define WIDE_FLOATS                                                                                \
    {TILEPOOL_F64, "f64", "fp64 float64 double"},                                                  \
    {TILEPOOL_F32, "f32", "fp32 float32 float single"},                                            \
    {TILEPOOL_F16, "f16", "fp16 float16 half"},                                                    \
    {TILEPOOL_BF16, "bf16", "bfloat16"}
#define I32 {TILEPOOL_I32, "i32", "int32 int"}
#define I64 {TILEPOOL_I64, "i64", "int64 long"}
#define U8 {TILEPOOL_U8, "u8", "uint8"}

const tp_word tp_element_types[] = {
    WIDE_FLOATS,
    {TILEPOOL_F8E4M3, "f8e4m3", "fp8e4m3 f8e4m3fn e4m3 float8-e4m3fn"},
    {TILEPOOL_F8E5M2, "f8e5m2", "fp8e5m2 e5m2 float8-e5m2"},
    {TILEPOOL_F8E4M3FNUZ, "f8e4m3fnuz", "fp8e4m3fnuz e4m3fnuz float8-e4m3fnuz"},
    {TILEPOOL_F8E5M2FNUZ, "f8e5m2fnuz", "fp8e5m2fnuz e5m2fnuz float8-e5m2fnuz"},
    {TILEPOOL_I8, "i8", "int8"},
    U8,
    I32,
    {0}};

const tp_word tp_compute_types[] = {WIDE_FLOATS, I32, I64, {0}};

const tp_word tp_index_types[] = {
    I64,
    I32,
    {TILEPOOL_U64, "u64", "uint64"},
    {TILEPOOL_U32, "u32", "uint32"},
    {TILEPOOL_U16, "u16", "uint16"},
    U8,
    {0}};

const tp_word tp_ops[] = {
    {TILEPOOL_MAX, "max", "maximum"},
    {TILEPOOL_MIN, "min", "minimum"},
    {TILEPOOL_ABSMAX, "absmax", "abs-max"},
    {TILEPOOL_SUM, "sum", "add"},
    {TILEPOOL_SUMSQ, "sumsq", "square-add"},
    {TILEPOOL_AVG, "avg", "average mean"},
    {TILEPOOL_LP, "lp", ""},
    {0}};

const tp_word tp_nan_modes[] = {
    {TILEPOOL_NAN_PROPAGATE, "propagate", ""},
    {TILEPOOL_NAN_SKIP, "skip", ""},
    {0}};

const tp_word tp_index_modes[] = {
    {TILEPOOL_INDEX_PLANE, "plane", ""},
    {TILEPOOL_INDEX_WINDOW, "window", ""},
    {TILEPOOL_INDEX_OFFSET, "offset", ""},
    {TILEPOOL_INDEX_FLAT, "flat", ""},
    {TILEPOOL_INDEX_FLAT_COLMAJOR, "flat-colmajor", ""},
    {TILEPOOL_INDEX_SAMPLE, "sample", ""},
    {0}};

const tp_word tp_divisors[] = {
    {TILEPOOL_DIVISOR_VALID, "valid", ""},
    {TILEPOOL_DIVISOR_PADDED, "padded", ""},
    {TILEPOOL_DIVISOR_WINDOW, "window", ""},
    {0}};

const tp_word tp_roundings[] = {
    {TILEPOOL_FLOOR, "floor", ""},
    {TILEPOOL_CEIL, "ceil", "ceiling"},
    {TILEPOOL_CEIL_KEEP, "ceil-keep", ""},
    {0}};

const tp_word tp_same_paddings[] = {
    {TILEPOOL_PAD_SAME_UPPER, "same-upper", "same"},
    {TILEPOOL_PAD_SAME_LOWER, "same-lower", ""},
    {0}};

const tp_word tp_layouts[] = {
    {TILEPOOL_CHANNELS_FIRST, "nchw", "ncw ncl ncdhw channels-first"},
    {TILEPOOL_CHANNELS_LAST, "nhwc", "nwc nlc ndhwc channels-last"},
    {0}};

const tp_word tp_booleans[] = {
    {true, "yes", "true on 1"},
    {false, "no", "false off 0"},
    {0}};
/* clang-format on */

int tp_type_size(tilepool_type type) {
    switch (type) {
    case TILEPOOL_F64:
    case TILEPOOL_I64:
    case TILEPOOL_U64:
        return 8;
    case TILEPOOL_F32:
    case TILEPOOL_I32:
    case TILEPOOL_U32:
        return 4;
    case TILEPOOL_F16:
    case TILEPOOL_BF16:
    case TILEPOOL_U16:
        return 2;
    default:
        return 1;
    }
}

bool tp_type_is_float(tilepool_type type) {
    return type >= TILEPOOL_F64 && type <= TILEPOOL_F8E5M2FNUZ;
}

bool tp_op_selects(tilepool_op op) {
    return op == TILEPOOL_MAX || op == TILEPOOL_MIN || op == TILEPOOL_ABSMAX;
}

const char *tp_type_name(tilepool_type type) {
    const char *name = tp_word_name(tp_element_types, (int)type);
    if (!name)
        name = tp_word_name(tp_index_types, (int)type);
    return name ? name : "default";
}

const char *tp_op_name(tilepool_op op) {
    return tp_word_name(tp_ops, (int)op);
}

const char *tp_word_name(const tp_word *words, int value) {
    while (words->name && words->value != value)
        words++;
    return words->name;
}

const tp_word *tp_word_find(const tp_word *words, const char *text) {
    for (; words->name; words++) {
        if (tp_same_word(words->name, strlen(words->name), text))
            return words;
        for (const char *alias = words->aliases; *alias; alias += *alias == ' ') {
            const size_t length = strcspn(alias, " ");
            if (tp_same_word(alias, length, text))
                return words;
            alias += length;
        }
    }
    return NULL;
}

static tp_text choices(const tp_word *words) {
    tp_text text = {0};
    for (const tp_word *word = words; word->name; word++)
        tp_append(&text, "%s%s", word == words ? "" : ", ", word->name);
    return text;
}

tilepool_status tp_word_read(const char *field, const tp_word *words, const char *text,
                             int *value) {
    const tp_word *word = tp_word_find(words, text);
    if (!word)
        return tp_fail(TILEPOOL_INVALID, "%s '%.80s' is not one of %s", field, text,
                       choices(words).chars);
    *value = word->value;
    return TILEPOOL_OK;
}

tilepool_status tp_word_check(const char *field, const tp_word *words, int value) {
    if (!tp_word_name(words, value))
        return tp_fail(TILEPOOL_INVALID, "%s is %d, which is not one of %s", field, value,
                       choices(words).chars);
    return TILEPOOL_OK;
}
