/* The judge of the other tests: its conversions are right, and it notices a wrong result. */
#include "src/reference/reference.h"
#include "problems/names.h"
#include "problems/types.h"
#include "src/reference/element.h"
#include "tests/support/check.h"

#include <math.h>

TEST(known_values_have_their_formats_bits) {
    static const struct {
        tilepool_type type;
        unsigned bits;
        double given, stored;
    } cases[] = {
        {TILEPOOL_F16, 0x3C00, 1 + 0x1p-11, 1},
        {TILEPOOL_F16, 0x3C02, 1 + 0x3p-11, 1 + 0x1p-9},
        {TILEPOOL_F16, 0x7BFF, 65519, 65504},
        {TILEPOOL_F16, 0xFC00, -65520, -INFINITY},
        {TILEPOOL_F16, 0x0001, 0x1.1p-25, 0x1p-24},
        {TILEPOOL_BF16, 0x4049, 3.14159, 3.140625},
        {TILEPOOL_F8E4M3, 0x7E, INFINITY, 448},
        {TILEPOOL_F8E4M3, 0x81, -0x1p-9, -0x1p-9},
        {TILEPOOL_F8E4M3, 0x7F, NAN, NAN},
        {TILEPOOL_F8E5M2, 0x7B, 1e9, 57344},
        {TILEPOOL_F8E5M2, 0xFC, -INFINITY, -INFINITY},
        {TILEPOOL_F8E4M3FNUZ, 0x40, 1, 1},
        {TILEPOOL_F8E4M3FNUZ, 0xFF, -1e9, -240},
        {TILEPOOL_F8E4M3FNUZ, 0x00, -1e-9, 0},
        {TILEPOOL_F8E5M2FNUZ, 0x01, 0x1p-17, 0x1p-17},
        {TILEPOOL_F8E5M2FNUZ, 0x80, NAN, NAN},
        {TILEPOOL_I8, 0xFE, -2.5, -2},
        {TILEPOOL_U8, 0x00, NAN, 0},
        {TILEPOOL_I32, 0x7FFFFFFF, 1e10, INT32_MAX},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        unsigned bits = 0;
        tp_element_store(cases[i].type, &bits, 0, cases[i].given);
        assert_int_equal(bits, cases[i].bits);
        const double value = tp_element_load(cases[i].type, &bits, 0);
        require(value == cases[i].stored || (isnan(value) && isnan(cases[i].stored)));
    }
}

TEST(every_narrow_pattern_but_nan_stores_back_as_itself) {
    static const int nans[] = {2046, 254, 2, 6, 1, 1};
    for (tilepool_type type = TILEPOOL_F16; type <= TILEPOOL_F8E5M2FNUZ; type++) {
        int found = 0;
        for (int bits = 0; bits < 1 << 8 * tp_type_size(type); bits++) {
            const double value = tp_element_load(type, &bits, 0);
            int stored = 0;
            tp_element_store(type, &stored, 0, value);
            require(isnan(value) || stored == bits);
            found += isnan(value) != 0;
        }
        assert_int_equal(found, nans[type - TILEPOOL_F16]);
    }
}

static tilepool_status verify(const char *line, tilepool_buffers host, tp_coverage *coverage) {
    tilepool_job *job = NULL;
    assert_ok(tilepool_job_parse(line, &job));
    const tilepool_status status = tp_reference_verify(job, &host, coverage);
    tilepool_job_destroy(job);
    return status;
}

TEST(a_wrong_result_is_named) {
    const char *max = "--output-index --window 2 --shape 1x1x4";
    const char *sum = "--op sum --window 2 --shape 1x1x4";
    float x[] = {1, 2, 4, 4}, y[] = {2, 4}, dx[] = {0, 2, 4, 0};
    int64_t indices[] = {1, 2};
    const tilepool_buffers host = {.x = x, .y = y, .indices = indices, .dy = y, .dx = dx};
    assert_ok(verify(max, host, NULL));
    assert_ok(verify("--grad --window 2 --shape 1x1x4", host, NULL));
    assert_fails(verify("--grad --op min --window 2 --shape 1x1x4", host, NULL), TILEPOOL_FAILED,
                 "dx[0][0][0] is 0");
    indices[1] = 3;
    assert_fails(verify(max, host, NULL), TILEPOOL_FAILED, "indices[0][0][1] is 3");
    y[0] = nextafterf(2, 3);
    assert_fails(verify(max, host, NULL), TILEPOOL_FAILED, "y[0][0][0]");

    y[0] = 3.00002F;
    y[1] = 8;
    assert_ok(verify(sum, host, NULL));
    y[0] = 3.00004F;
    assert_fails(verify(sum, host, NULL), TILEPOOL_FAILED, "the reference gives 3");
    y[0] = NAN;
    assert_fails(verify(sum, host, NULL), TILEPOOL_FAILED, "y[0][0][0] is nan");
}

TEST(a_check_in_pieces_reaches_both_ends) {
    static float x[100000], y[100000];
    const char *line = "--window 1 --shape 1x1x100000";
    const tilepool_buffers host = {.x = x, .y = y};
    tp_coverage coverage = {.max_taps = 2000};
    assert_ok(verify(line, host, &coverage));
    assert_in_range(coverage.checked, 500, 1000);
    y[99999] = 1;
    assert_fails(verify(line, host, &coverage), TILEPOOL_FAILED, "y[0][0][99999]");
    y[0] = 1;
    assert_fails(verify(line, host, &coverage), TILEPOOL_FAILED, "y[0][0][0]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_values_have_their_formats_bits),
        cmocka_unit_test(every_narrow_pattern_but_nan_stores_back_as_itself),
        cmocka_unit_test(a_wrong_result_is_named),
        cmocka_unit_test(a_check_in_pieces_reaches_both_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
