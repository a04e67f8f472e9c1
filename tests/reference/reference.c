/* The judge of the other tests: its conversions are right, and it notices a wrong result. */
#include "src/reference/reference.h"
#include "problems/names.h"
#include "problems/text.h"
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

/* numpy.pad gives these for four places on each side of 1 2 3. */
TEST(a_border_may_be_wider_than_its_axis) {
    static const struct {
        const char *border;
        float padded[11];
    } cases[] = {{"reflect", {3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1}},
                 {"mirror", {1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3}},
                 {"nearest", {1, 1, 1, 1, 1, 2, 3, 3, 3, 3, 3}},
                 {"wrap", {3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1}},
                 {"9", {9, 9, 9, 9, 1, 2, 3, 9, 9, 9, 9}}};
    for (int i = 0; i < COUNT(cases); i++) {
        float x[] = {1, 2, 3}, y[11], dy[11], dx[3] = {0};
        int64_t indices[11];
        for (int o = 0; o < 11; o++) {
            y[o] = cases[i].padded[o];
            dy[o] = (float)(1 << o);
            indices[o] = y[o] == 9 ? -1 : (int64_t)y[o] - 1;
            if (indices[o] >= 0)
                dx[indices[o]] += dy[o];
        }
        static const char *const modes[] = {"--output-index", "--grad", "--grad --op avg"};
        for (int mode = 0; mode < COUNT(modes); mode++) {
            tp_text line = {0};
            tp_append(&line, "%s --window 1 --pad 4 --border %s --shape 1x1x3", modes[mode],
                      cases[i].border);
            assert_ok(verify(
                line.chars,
                (tilepool_buffers){.x = x, .y = y, .indices = indices, .dy = dy, .dx = dx}, NULL));
        }
    }
}

/* The one window reads 7 7 3. */
TEST(an_element_read_twice_is_added_twice_and_selected_once) {
#define TWICE " --window 3 --pad-before 1 --border nearest --shape 1x1x2"
    float x[] = {7, 3}, dy[] = {6}, of_avg[] = {4, 2}, of_max[] = {6, 0};
    int64_t tap[] = {1};
    assert_ok(verify("--grad --op avg" TWICE, (tilepool_buffers){.dy = dy, .dx = of_avg}, NULL));
    const tilepool_buffers host = {.x = x, .indices = tap, .dy = dy, .dx = of_max};
    assert_ok(verify("--grad" TWICE, host, NULL));
    assert_ok(verify("--grad --index-mode window" TWICE, host, NULL));
    assert_fails(verify("--grad --index-mode plane" TWICE, host, NULL), TILEPOOL_FAILED,
                 "dx[0][0][0] is 6");
}

TEST(a_window_with_too_few_taps_is_filled_after_its_ending) {
#define FEW " --nan omit --window 2 --min-count 2 --scale 10 --shape 1x1x4"
    float x[] = {1, NAN, 3, 4}, y[] = {-7, 40}, dy[] = {NAN, 1}, dx[] = {0, 0, 5, 5};
    int64_t indices[] = {-1, 3};
    const tilepool_buffers host = {.x = x, .y = y, .indices = indices, .dy = dy, .dx = dx};
    assert_ok(verify("--output-index --fill -7" FEW, host, NULL));
    assert_fails(verify("--output-index" FEW, host, NULL), TILEPOOL_FAILED, "gives nan");
    assert_ok(verify("--grad --op avg" FEW, host, NULL));
}

TEST(a_deviation_must_be_accurate_far_from_zero) {
#define SPREAD " --ddof 1 --window 3 --rounding ceil --shape 1x1x7"
    float x[] = {4094, 4096, 4098, 0.1F, 0.1F, 0.1F, 5}, y[] = {2, 0, NAN};
    float dy[] = {1, 1, 1}, dx[] = {-0.5F, 0, 0.5F, 0, 0, 0, 0};
    const tilepool_buffers host = {.x = x, .y = y, .dy = dy, .dx = dx};
    assert_ok(verify("--op std" SPREAD, host, NULL));
    assert_ok(verify("--grad --op std" SPREAD, host, NULL));
    y[0] = 4;
    assert_ok(verify("--op var" SPREAD, host, NULL));
    y[0] = 4.1F; /* a difference of squares is off by ten times as much */
    assert_fails(verify("--op var" SPREAD, host, NULL), TILEPOOL_FAILED, "y[0][0][0]");
}

TEST(ranges_may_be_empty_overlap_and_leave_gaps) {
#define RANGES " --op avg --divisor window --ranges 4 --bounds-type i32 --shape 1x1x6"
    float x[] = {1, 3, 8, 9, 9, 9}, y[] = {2, 5.5F, 0, NAN}, dy[] = {2, 4, NAN, NAN};
    float dx[] = {1, 3, 2, 0, 0, NAN};
    const int32_t starts[] = {0, 1, 4}, ends[] = {2, 3, 4};
    tilepool_buffers host = {.x = x,
                             .y = y,
                             .dy = dy,
                             .dx = dx,
                             .starts = starts,
                             .ends = ends,
                             .count = 3,
                             .length = 5};
    assert_ok(verify(RANGES, host, NULL));
    assert_ok(verify("--grad" RANGES, host, NULL));
    host.length = 0;
    assert_fails(verify("--grad" RANGES, host, NULL), TILEPOOL_FAILED, "dx[0][0][5] is nan");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_values_have_their_formats_bits),
        cmocka_unit_test(every_narrow_pattern_but_nan_stores_back_as_itself),
        cmocka_unit_test(a_wrong_result_is_named),
        cmocka_unit_test(a_check_in_pieces_reaches_both_ends),
        cmocka_unit_test(a_border_may_be_wider_than_its_axis),
        cmocka_unit_test(an_element_read_twice_is_added_twice_and_selected_once),
        cmocka_unit_test(a_window_with_too_few_taps_is_filled_after_its_ending),
        cmocka_unit_test(a_deviation_must_be_accurate_far_from_zero),
        cmocka_unit_test(ranges_may_be_empty_overlap_and_leave_gaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
