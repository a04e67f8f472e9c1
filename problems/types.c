#include "problems/types.h"

#include "problems/names.h"
#include "tile/types.h"

#include <math.h>

/* The last three columns say whether it is an element, a compute and an index type. */
/* clang-format off */
#define TYPES(ROW)                                                                                 \
    ROW(F64, "f64", "fp64 float64 double", TP_F64, 1, 1, 0)                                        \
    ROW(F32, "f32", "fp32 float32 float single", TP_F32, 1, 1, 0)                                  \
    ROW(F16, "f16", "fp16 float16 half", TP_F16, 1, 1, 0)                                          \
    ROW(BF16, "bf16", "bfloat16", TP_BF16, 1, 1, 0)                                                \
    ROW(F8E4M3, "f8e4m3", "fp8e4m3 f8e4m3fn e4m3 float8-e4m3fn",                                   \
        TP_TYPE(1, TP_ONE_NAN, 3), 1, 0, 0)                                                        \
    ROW(F8E5M2, "f8e5m2", "fp8e5m2 e5m2 float8-e5m2", TP_TYPE(1, TP_IEEE, 2), 1, 0, 0)             \
    ROW(F8E4M3FNUZ, "f8e4m3fnuz", "fp8e4m3fnuz e4m3fnuz float8-e4m3fnuz",                          \
        TP_TYPE(1, TP_ONE_ZERO, 3), 1, 0, 0)                                                       \
    ROW(F8E5M2FNUZ, "f8e5m2fnuz", "fp8e5m2fnuz e5m2fnuz float8-e5m2fnuz",                          \
        TP_TYPE(1, TP_ONE_ZERO, 2), 1, 0, 0)                                                       \
    ROW(I8, "i8", "int8", TP_TYPE(1, TP_SIGNED, 7), 1, 0, 0)                                       \
    ROW(U8, "u8", "uint8", TP_TYPE(1, TP_UNSIGNED, 8), 1, 0, 1)                                    \
    ROW(I16, "i16", "int16 short", TP_TYPE(2, TP_SIGNED, 15), 1, 0, 0)                             \
    ROW(U16, "u16", "uint16", TP_TYPE(2, TP_UNSIGNED, 16), 1, 0, 1)                                \
    ROW(I32, "i32", "int32 int", TP_TYPE(4, TP_SIGNED, 31), 1, 1, 1)                               \
    ROW(U32, "u32", "uint32", TP_U32, 1, 0, 1)                                                     \
    ROW(I64, "i64", "int64 long", TP_I64, 1, 1, 1)                                                 \
    ROW(U64, "u64", "uint64", TP_U64, 1, 0, 1)                                                     \
    ROW(BOOL, "bool", "boolean", TP_BOOL, 1, 0, 0)

#define WORD_0(type, name, aliases)
#define WORD_1(type, name, aliases) {TILEPOOL_##type, name, aliases},
#define ELEMENT(type, name, aliases, code, is, compute, index) WORD_##is(type, name, aliases)
#define COMPUTE(type, name, aliases, code, element, is, index) WORD_##is(type, name, aliases)
#define INDEX(type, name, aliases, code, element, compute, is) WORD_##is(type, name, aliases)
#define FACTS(type, name, aliases, code, element, compute, index) [TILEPOOL_##type] = {name, code},

const tp_word tp_element_types[] = {TYPES(ELEMENT) {0}};
const tp_word tp_compute_types[] = {TYPES(COMPUTE) {0}};
const tp_word tp_index_types[] = {TYPES(INDEX) {0}};

static const struct {
    const char *name;
    int code;
} ROWS[] = {{"default", TP_NO_TYPE}, TYPES(FACTS)};
/* clang-format on */

enum { ROW_COUNT = sizeof ROWS / sizeof *ROWS };

int tp_type_code(tilepool_type type) {
    return (unsigned)type < ROW_COUNT ? ROWS[type].code : TP_NO_TYPE;
}

const char *tp_type_name(tilepool_type type) {
    return ROWS[(unsigned)type < ROW_COUNT ? type : 0].name;
}

const char *tp_code_name(int code) {
    int row = ROW_COUNT - 1;
    while (row > 0 && ROWS[row].code != code)
        row--;
    return ROWS[row].name;
}

int tp_type_size(tilepool_type type) {
    return tp_element_size(tp_type_code(type));
}

bool tp_type_is_float(tilepool_type type) {
    return tp_form_of(tp_type_code(type)) >= TP_IEEE;
}

bool tp_type_takes(tilepool_type type, double number) {
    const int code = tp_type_code(type);
    const double past = ldexp(1, tp_digits_of(code));
    return tp_type_is_float(type) || (number == floor(number) && number < past &&
                                      number >= (tp_form_of(code) == TP_SIGNED ? -past : 0));
}
