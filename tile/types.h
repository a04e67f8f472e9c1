/* An element type is a number that holds its facts, so kernels keep no list of them. The host
 * includes this file too, and has a row for each type in `problems/types.c`. */
#pragma once

typedef signed char tp_i8;
typedef unsigned char tp_u8;
typedef short tp_i16;
typedef unsigned short tp_u16;
typedef int tp_i32;
typedef unsigned tp_u32;
typedef long long tp_i64;
typedef unsigned long long tp_u64;

#define TP_UNSIGNED 0
#define TP_SIGNED 1
#define TP_IEEE 2     /* has infinities, and anything above them is NaN */
#define TP_ONE_NAN 3  /* only the largest magnitude is NaN */
#define TP_ONE_ZERO 4 /* the bits of minus zero are the only NaN */

/* `digits` are the bits of a float's mantissa, or of an integer's magnitude. */
#define TP_TYPE(bytes, form, digits) ((digits) << 8 | (form) << 4 | (bytes))

#define tp_element_size(type) ((type)&15)
#define tp_form_of(type) ((type) >> 4 & 15)
#define tp_digits_of(type) ((type) >> 8)
#define tp_is_integer(type) ((type) != TP_NO_TYPE && tp_form_of(type) <= TP_SIGNED)
#define tp_is_int64(type) (tp_is_integer(type) && tp_element_size(type) == 8)

/* Those that processors have instructions for, or that are converted in a way of their own. */
enum {
    TP_NO_TYPE,
    TP_F64 = TP_TYPE(8, TP_IEEE, 52),
    TP_F32 = TP_TYPE(4, TP_IEEE, 23),
    TP_F16 = TP_TYPE(2, TP_IEEE, 10),
    TP_BF16 = TP_TYPE(2, TP_IEEE, 7),
    TP_I64 = TP_TYPE(8, TP_SIGNED, 63),
    TP_U64 = TP_TYPE(8, TP_UNSIGNED, 64),
    TP_U32 = TP_TYPE(4, TP_UNSIGNED, 32),
    TP_BOOL = TP_TYPE(1, TP_UNSIGNED, 1)
};
