/* Every bit pattern of each 8-bit and 16-bit type, into and out of kernels with a window of 1. */
#include "problems/names.h"
#include "src/reference/element.h"
#include "tests/support/case.h"

#include <float.h>
#include <math.h>

static const tilepool_type TYPES[] = {TILEPOOL_F16,    TILEPOOL_BF16,       TILEPOOL_F8E4M3,
                                      TILEPOOL_F8E5M2, TILEPOOL_F8E4M3FNUZ, TILEPOOL_F8E5M2FNUZ,
                                      TILEPOOL_I8,     TILEPOOL_U8};

static int pattern_count(tilepool_type type) {
    return 1 << 8 * tp_type_size(type);
}

static void run_and_close(tp_case *test) {
    assert_ok(tp_case_run(test));
    require_that(tp_harness_verify(&test->harness, NULL) == TILEPOOL_OK, "%s\n%s", test->line,
                 tilepool_error());
    tp_case_close(test);
}

TEST(every_pattern_widens_exactly) {
    for (int t = 0; t < COUNT(TYPES); t++) {
        const int patterns = pattern_count(TYPES[t]), size = tp_type_size(TYPES[t]);
        tp_case test;
        tp_case_open(&test, "--type %s --out-type f32 --window 1 --layout nhwc --shape 1x%dx64",
                     tp_type_name(TYPES[t]), patterns / 64);
        for (int bits = 0; bits < patterns; bits++)
            memcpy((char *)tp_harness_host(&test.harness, TP_BUFFER_X) + bits * size, &bits, size);
        run_and_close(&test);
    }
}

/* A compute type gives a NaN its own bits, and rounding those to bf16 must not carry. */
TEST(a_nan_gradient_stays_nan_through_a_narrow_compute_type) {
    tp_case test;
    tp_case_open(&test, "--op sum --grad --type bf16 --compute-type f16 --window 2 --stride 1 "
                        "--layout nhwc --shape 1x3x16");
    tp_harness_fill(&test.harness, TP_DATA_SMOOTH, 1);
    const uint16_t nan = 0x7fff;
    memcpy(tp_harness_host(&test.harness, TP_BUFFER_Y), &nan, sizeof nan);
    run_and_close(&test);
}

/* Each value, the tie with the next one, the floats on either side of both, and the extremes. */
TEST(every_value_and_tie_narrows_to_nearest_even) {
    for (int t = 0; t < COUNT(TYPES); t++) {
        const int patterns = pattern_count(TYPES[t]);
        tp_case test;
        tp_case_open(&test, "--out-type %s --window 1 --layout nhwc --shape 1x%dx64",
                     tp_type_name(TYPES[t]), patterns / 8);
        float *x = tp_harness_host(&test.harness, TP_BUFFER_X);
        for (int bits = 0; bits < patterns; bits++, x += 8) {
            const float extremes[] = {INFINITY, -INFINITY, NAN, FLT_MAX, -FLT_MAX, FLT_TRUE_MIN};
            const double value = tp_element_load(TYPES[t], &bits, 0);
            double step = tp_element_load(TYPES[t], &(int){bits + 1}, 0) - value;
            if (!isfinite(step)) /* past the largest value the steps go on as before */
                step = value - tp_element_load(TYPES[t], &(int){bits - 1}, 0);
            for (int half = 0; half < 2; half++) {
                x[3 * half] = (float)(half ? value + step / 2 : value);
                x[3 * half + 1] = nextafterf(x[3 * half], INFINITY);
                x[3 * half + 2] = nextafterf(x[3 * half], -INFINITY);
            }
            x[6] = (float)(3 * value);
            x[7] = extremes[bits % COUNT(extremes)];
        }
        run_and_close(&test);
    }
}

/* On a CPU these are ranked as integers, each form of NaN in its own way. */
TEST(every_pair_of_8_bit_floats_selects_rightly) {
    static const char *const problems[] = {"--op max", "--op min --nan skip", "--op absmax"};
    if (tp_test_chip()->vendor != TP_VENDOR_CPU)
        skip();
    for (int i = 0; i < COUNT(TYPES) * COUNT(problems); i++) {
        const tilepool_type type = TYPES[i / COUNT(problems)];
        if (tp_type_size(type) != 1 || !tp_type_is_float(type))
            continue;
        tp_case test;
        tp_case_open(&test,
                     "%s --type %s --window 2 --pipeline span --layout nwc --shape 1x2x65536",
                     problems[i % COUNT(problems)], tp_type_name(type));
        unsigned char *x = tp_harness_host(&test.harness, TP_BUFFER_X);
        for (int pair = 0; pair < 1 << 16; pair++) {
            x[pair] = (unsigned char)pair;
            x[pair + (1 << 16)] = (unsigned char)(pair >> 8);
        }
        run_and_close(&test);
    }
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pattern_widens_exactly),
        cmocka_unit_test(a_nan_gradient_stays_nan_through_a_narrow_compute_type),
        cmocka_unit_test(every_value_and_tie_narrows_to_nearest_even),
        cmocka_unit_test(every_pair_of_8_bit_floats_selects_rightly),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
