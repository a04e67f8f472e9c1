/* The emulator's models of one vendor's instructions, against what the manuals say. */
#include "tests/support/check.h"

#include <math.h>

#define TP_FN static inline
#include "tile/shim/emulator_instructions.h"

#define assert_bits(value, bits) assert_int_equal(tp_bits_of_float(value), bits)

enum { F16_INFINITY = 0x7c00, BF16_INFINITY = 0x7f80, SIGN = 0x8000 };

/* From the formats' definitions. Infinity counts as the next power of two, as it does in rounding.
 */
static double value_of(int bits, int digits, int bias) {
    const int exponent = bits >> digits, fraction = bits & ((1 << digits) - 1);
    return ldexp(fraction + (exponent ? 1 << digits : 0),
                 (exponent ? exponent : 1) - bias - digits);
}

static void check_rounding(tp_u16 (*narrow)(float), int infinity, int digits, int bias) {
    for (int bits = 0; bits < infinity; bits++) {
        const double low = value_of(bits, digits, bias);
        const float tie = (float)((low + value_of(bits + 1, digits, bias)) / 2);
        assert_int_equal(narrow((float)-low), SIGN | bits);
        assert_int_equal(narrow(nextafterf(tie, 0)), bits);
        assert_int_equal(narrow(tie), bits + bits % 2);
        assert_int_equal(narrow(nextafterf(tie, INFINITY)), bits + 1);
    }
    assert_int_equal(narrow(-INFINITY), SIGN | infinity);
}

TEST(every_16_bit_float_and_tie_converts_to_nearest_even) {
    check_rounding(tp_f16_of_float, F16_INFINITY, 10, 15);
    check_rounding(tp_bf16_of_float, BF16_INFINITY, 7, 127);
    for (int bits = 0; bits < F16_INFINITY; bits++)
        assert_bits(tp_float_of_f16(SIGN | bits), tp_bits_of_float((float)-value_of(bits, 10, 15)));
    assert_true(tp_float_of_f16(F16_INFINITY) == INFINITY);
}

TEST(a_nan_is_quietened_on_amd_and_canonical_on_nvidia) {
    const float signalling = tp_float_of_bits(0xff800001);
    assert_int_equal(tp_f16_of_float(signalling), TP_SM ? 0x7fff : 0xfe00);
    assert_int_equal(tp_bf16_of_float(signalling), TP_SM ? 0x7fff : 0xffc0);
    assert_bits(tp_float_of_f16(0xfc01), TP_SM ? 0x7fffffff : 0xffc02000);
    assert_bits(tp_maximum_f32(1, signalling), TP_SM ? 0x7fffffff : 0xffc00001);
    assert_bits(tp_larger_number(1, signalling), TP_SM ? 0x3f800000 : 0xffc00001);
    assert_true(tp_larger_number(NAN, -INFINITY) == -INFINITY);
    assert_true(isnan(tp_maximum_f64(1, NAN)));
    assert_int_equal(tp_maximum_16(0xfe00, 0x3c00, TP_F16), 0x7fff);
    assert_int_equal(tp_maximum_16(0xfe00, 0xbf80, TP_BF16), 0xbf80);
}

TEST(plus_zero_is_above_minus_zero) {
    for (int first = 0; first < 2; first++) {
        const float x = first ? 0.0f : -0.0f;
        assert_bits(tp_larger_number(x, -x), 0);
        assert_bits(tp_maximum_f32(x, -x), 0);
        assert_int_equal(tp_maximum_16(first * SIGN, !first * SIGN, TP_F16), 0);
    }
}

TEST(the_reciprocal_is_wrong_by_up_to_an_ulp_either_way) {
    int above = 0, below = 0;
    for (int count = 1; count <= 4096; count++) {
        const float given = tp_reciprocal_f32((float)count);
        const double ulps = (given - 1.0 / count) / ldexp(1, ilogb(1.0 / count) - 23);
        assert_true(count & (count - 1) ? fabs(ulps) > 0.5 && fabs(ulps) < 1 : ulps == 0);
        assert_true(tp_reciprocal_f32((float)-count) == -given);
        above += ulps > 0;
        below += ulps < 0;
    }
    assert_true(above > 1000 && below > 1000);
    assert_bits(tp_reciprocal_f32(-0x1p127f), 0x80000000);
    assert_true(tp_reciprocal_f32(-0.0f) == -INFINITY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_16_bit_float_and_tie_converts_to_nearest_even),
        cmocka_unit_test(a_nan_is_quietened_on_amd_and_canonical_on_nvidia),
        cmocka_unit_test(plus_zero_is_above_minus_zero),
        cmocka_unit_test(the_reciprocal_is_wrong_by_up_to_an_ulp_either_way)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
