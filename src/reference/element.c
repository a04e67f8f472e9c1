#include "src/reference/element.h"

#include "problems/types.h"

#include <float.h>
#include <math.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are a word's first bytes");
_Static_assert(LDBL_MANT_DIG >= 64, "a long double holds any i64 or u64");

static const struct {
    int64_t least;
    uint64_t most;
} INTEGERS[] = {
    [TILEPOOL_I8] = {INT8_MIN, INT8_MAX},
    [TILEPOOL_U8] = {0, UINT8_MAX},
    [TILEPOOL_I16] = {INT16_MIN, INT16_MAX},
    [TILEPOOL_U16] = {0, UINT16_MAX},
    [TILEPOOL_I32] = {INT32_MIN, INT32_MAX},
    [TILEPOOL_U32] = {0, UINT32_MAX},
    [TILEPOOL_I64] = {INT64_MIN, INT64_MAX},
    [TILEPOOL_U64] = {0, UINT64_MAX},
    [TILEPOOL_BOOL] = {0, 1},
};

typedef struct narrow_float {
    int mantissa_bits, bias;
    double largest;
    unsigned nan, infinity; /* their bits; 0 where there is no infinity */
} narrow_float;

static const narrow_float NARROW[] = {
    [TILEPOOL_F16] = {10, 15, 65504, 0x7E00, 0x7C00},
    [TILEPOOL_BF16] = {7, 127, 0x1.FEp127, 0x7FC0, 0x7F80},
    [TILEPOOL_F8E4M3] = {3, 7, 448, 0x7F, 0},
    [TILEPOOL_F8E5M2] = {2, 15, 57344, 0x7E, 0x7C},
    [TILEPOOL_F8E4M3FNUZ] = {3, 8, 240, 0x80, 0},
    [TILEPOOL_F8E5M2FNUZ] = {2, 16, 57344, 0x80, 0},
};

static uint64_t load_bits(tilepool_type type, const void *base, int64_t offset) {
    const int size = tp_type_size(type);
    uint64_t bits = 0;
    memcpy(&bits, (const char *)base + offset * size, (size_t)size);
    return bits;
}

static void store_bits(tilepool_type type, void *base, int64_t offset, uint64_t bits) {
    const int size = tp_type_size(type);
    memcpy((char *)base + offset * size, &bits, (size_t)size);
}

static unsigned sign_bit(tilepool_type type) {
    return tp_type_size(type) == 2 ? 0x8000 : 0x80;
}

/* Returns the exponent of the binade that holds a finite value. Subnormals share the lowest. */
static int binade(const narrow_float *format, double value) {
    const int lowest = 1 - format->bias;
    return value == 0 || ilogb(value) < lowest ? lowest : ilogb(value);
}

static double round_narrow(tilepool_type type, double value) {
    const narrow_float *format = &NARROW[type];
    if (isnan(value) || (isinf(value) && format->infinity))
        return value;
    if (isfinite(value)) {
        const double step = ldexp(1, binade(format, value) - format->mantissa_bits);
        value = rint(value / step) * step;
    }
    if (fabs(value) <= format->largest)
        return value;
    return copysign(tp_type_size(type) == 1 ? format->largest : INFINITY, value);
}

static unsigned encode_narrow(tilepool_type type, double rounded) {
    const narrow_float *format = &NARROW[type];
    const unsigned sign = signbit(rounded) ? sign_bit(type) : 0;
    if (isnan(rounded))
        return format->nan;
    if (isinf(rounded))
        return sign | format->infinity;
    if (rounded == 0)
        return sign == format->nan ? 0 : sign;
    /* A normal number's leading 1 carries into the exponent. */
    const int exponent = binade(format, rounded);
    return sign | (((unsigned)(exponent + format->bias - 1) << format->mantissa_bits) +
                   (unsigned)ldexp(fabs(rounded), format->mantissa_bits - exponent));
}

static double decode_narrow(tilepool_type type, unsigned bits) {
    const narrow_float *format = &NARROW[type];
    const unsigned magnitude = bits & ~sign_bit(type), one = 1U << format->mantissa_bits;
    const int exponent = (int)(magnitude / one);
    double value = ldexp(magnitude % one + (exponent ? one : 0),
                         (exponent ? exponent : 1) - format->bias - format->mantissa_bits);
    if (bits == format->nan || value > format->largest)
        value = format->infinity && magnitude == format->infinity ? INFINITY : NAN;
    return bits & sign_bit(type) ? -value : value;
}

long double tp_element_round_exactly(tilepool_type type, long double value) {
    if (type == TILEPOOL_F64)
        return (double)value;
    if (type == TILEPOOL_F32)
        return (float)value;
    if (tp_type_is_float(type))
        return round_narrow(type, (double)value);
    return isnan(value) ? 0 : fminl(fmaxl(rintl(value), INTEGERS[type].least), INTEGERS[type].most);
}

typedef union word {
    uint64_t bits;
    double f64;
    float f32;
    int64_t i64;
    int32_t i32;
    int16_t i16;
    int8_t i8;
} word;

long double tp_element_load_exactly(tilepool_type type, const void *base, int64_t offset) {
    const word element = {load_bits(type, base, offset)};
    switch (type) {
    case TILEPOOL_F64:
        return element.f64;
    case TILEPOOL_F32:
        return element.f32;
    case TILEPOOL_I8:
        return element.i8;
    case TILEPOOL_I16:
        return element.i16;
    case TILEPOOL_I32:
        return element.i32;
    case TILEPOOL_I64:
        return element.i64;
    case TILEPOOL_U8:
    case TILEPOOL_U16:
    case TILEPOOL_U32:
    case TILEPOOL_U64:
        return element.bits;
    case TILEPOOL_BOOL:
        return element.bits != 0;
    default:
        return decode_narrow(type, (unsigned)element.bits);
    }
}

void tp_element_store(tilepool_type type, void *base, int64_t offset, long double value) {
    const long double rounded = tp_element_round_exactly(type, value);
    word element = {0};
    if (type == TILEPOOL_F64)
        element.f64 = (double)rounded;
    else if (type == TILEPOOL_F32)
        element.f32 = (float)rounded;
    else if (tp_type_is_float(type))
        element.bits = encode_narrow(type, (double)rounded);
    else if (type == TILEPOOL_U64)
        element.bits = (uint64_t)rounded;
    else
        element.i64 = (int64_t)rounded;
    store_bits(type, base, offset, element.bits);
}

int64_t tp_index_load(tilepool_type type, const void *base, int64_t offset) {
    const word index = {load_bits(type, base, offset)};
    if (index.bits == UINT64_MAX >> (64 - 8 * tp_type_size(type)))
        return -1;
    return type == TILEPOOL_I32 ? index.i32 : (int64_t)index.bits;
}

void tp_index_store(tilepool_type type, void *base, int64_t offset, int64_t index) {
    store_bits(type, base, offset, (uint64_t)index);
}
