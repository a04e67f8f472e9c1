/* Small cases with values worked out from the semantics, where pooling tends to go wrong. */
#include "tests/support/example.h"

#include <math.h>
#include <stdio.h>

TEST(ceil_drops_a_window_that_starts_past_the_input) {
    forward("--window 1 --stride 2 --rounding ceil --shape 1x1x6x7", "...",
            "0 2 4 6 14 16 18 20 28 30 32 34", NULL);
    forward("--op avg --divisor padded --window 2 --pad 1 --rounding ceil --shape 1x1x5",
            "1 2 3 4 5", "0.5 2.5 4.5", NULL);
    forward("--window 2 --pad 1 --rounding ceil-keep --shape 1x1x5", "1 2 3 4 5", "1 3 5 -inf",
            "0 2 4 -1");
}

TEST(each_divisor_counts_its_own_taps) {
    forward("--op avg --divisor padded --window 2 --rounding ceil --shape 1x1x5", "1 2 3 4 5",
            "1.5 3.5 5", NULL);
    forward("--op avg --divisor window --window 2 --rounding ceil --shape 1x1x5", "1 2 3 4 5",
            "1.5 3.5 2.5", NULL);
    forward("--op avg --divisor -4 --window 2 --shape 1x1x4", "1 2 3 4", "-3/4 -7/4", NULL);
    forward("--op avg --window 3 --stride 2 --pad 1 --shape 1x1x4", "1 2 3 4", "1.5 3", NULL);
    forward("--op avg --window 5 --stride 1 --pad 2 --shape 1x1x5", "1", "1", NULL);
    forward("--op avg --divisor padded --window 7 --stride 3 --pad-after 3 --rounding ceil "
            "--shape 1x1x9",
            "1 2 3 4 5 6 7 8 9", "4 39/7 4", NULL);
    forward("--op avg --divisor padded --window 3 --stride 1 --pad-before 1 --pad-after 2 "
            "--shape 1x1x2",
            "3 6", "3 3 2", NULL);
}

TEST(dilation_counts_from_the_padding) {
    forward("--op avg --divisor padded --window 3 --stride 2 --pad 1 --dilation 2 --rounding ceil "
            "--shape 1x1x6",
            "1 2 3 4 5 6", "2 4 5", NULL);
    forward("--window 2 --stride 1 --pad 1 --dilation 2 --shape 1x1x9", "1 9 2 8 3 7 4 6 5",
            "9 2 9 3 8 4 7 5 6", "1 2 1 4 3 6 5 8 7");
    forward("--window 1 --dilation 2147483647 --rounding ceil --shape 2x3x4x4", "...", "...", NULL);
}

TEST(a_window_may_miss_the_input) {
    forward("--window 2 --dilation 3 --pad 1 --shape 1x1x2", "-1 -2", "-inf", "-1");
    forward("--op avg --window 2 --dilation 3 --pad 1 --shape 1x1x2", "1 2", "0", NULL);
}

TEST(padding_never_wins) {
    forward("--window 3 --stride 1 --pad 2 --shape 1x1x3", "-1 -2 -3", "-1 -1 -1 -2 -3", NULL);
    forward("--type i8 --window 3 --stride 1 --pad 1 --shape 1x1x2x2", "-5", "-5", NULL);
    forward("--window 13 --stride 1 --pad 6 --shape 1x4x12x20", "...", NULL, NULL);
}

TEST(same_padding_puts_the_odd_element_on_its_side) {
    forward("--window 2 --pad same-upper --shape 1x1x3", "1 2 3", "2 3", NULL);
    forward("--window 2 --pad same-lower --shape 1x1x3", "1 2 3", "1 3", NULL);
}

TEST(the_first_of_equals_wins_even_at_the_lowest_value) {
    forward("--window 3 --shape 1x1x3", "7", "7", "0");
    forward("--window 3 --shape 1x1x6", "-0 0 -1 0 -0 -1", "0", "0 3");
    forward("--window 2 --shape 1x1x2x4", "-inf", "-inf", "0 2");
    forward("--type i8 --window 2 --shape 1x1x4", "-128", "-128", "0 2");
}

TEST(the_last_nan_wins_unless_skipped) {
    forward("--window 4 --shape 1x1x4", "1 nan 3 nan", "nan", "3");
    forward("--nan skip --window 4 --shape 1x1x4", "1 nan 3 nan", "3", "2");
    forward("--nan skip --window 2 --shape 1x1x2", "nan", "-inf", "-1");
    forward("--window 2 --shape 1x1x4x4x4", "nan", "nan", "21 23 29 31 53 55 61 63");
    /* With 19 channels, each one meets one NaN of this cycle, the last few in a partial pack. */
    forward("--type f64 --window 2 --layout nhwc --shape 1x2x2x19", "1 nan 2 3", "nan", NULL);
}

TEST(long_sums_keep_their_digits) {
    forward("--op avg --type f16 --window global --shape 1x1x410x400", "0.5", "0.5", NULL);
    forward("--op avg --window global --shape 1x2x410x400", "0.1", "0.1", NULL);
    forward("--op avg --window global --layout nhwc --shape 1x410x400x8", "0.1", "0.1", NULL);
}

/* Each of the small terms is lost if it is added to the 1, and that on both axes. */
TEST(sums_by_axis_keep_their_digits) {
    enum { TAPS = 128, SIDE = TAPS + 1, CHANNELS = 16 };
    tp_case test;
    tp_case_open(&test,
                 "--op sum --window %d --stride 1 --layout nhwc --pipeline scan "
                 "--shape 1x%dx%dx%d",
                 TAPS, SIDE, SIDE, CHANNELS);
    float(*x)[SIDE][CHANNELS] = tp_harness_host(&test.harness, TP_BUFFER_X);
    tp_case_put(&test, TP_BUFFER_X, "0");
    for (int i = 0; i < TAPS; i++)
        x[TAPS - 1][i][0] = x[i][TAPS - 1][0] = i == TAPS - 1 ? 1 : 0x1p-24F;
    assert_ok(tp_case_run(&test));
    const float *y = tp_harness_host(&test.harness, TP_BUFFER_Y);
    assert_true(fabs(y[0] - (1 + 2 * (TAPS - 1) * 0x1p-24)) < 1e-5);
    tp_case_close(&test);
}

TEST(what_left_a_window_leaves_no_trace) {
    forward("--op sum --window 9 --stride 1 --shape 1x1x12", "1e30 nan 1 1 1 1 1 1 1 1 1 1",
            "nan nan 9 9", NULL);
}

TEST(norms_take_magnitudes_in_a_wide_type) {
    forward("--op lp --type f16 --window 2 --shape 1x1x2", "300 400", "500", NULL);
    forward("--op lp --p 1.5 --window 2 --shape 1x1x2", "-3 4", "5.58425", NULL);
}

TEST(adaptive_windows_overlap_and_repeat) {
    forward("--op avg --adaptive 3 --shape 1x1x5", "1 2 3 4 5", "1.5 3 4.5", NULL);
    forward("--op avg --adaptive 5 --shape 1x1x2", "2 4", "2 2 3 4 4", NULL);
}

/* Each 2x3 plane has its largest element at row 1, column 1, which is tap 6 of the padded window.
 */
TEST(each_index_mode_names_the_same_tap) {
    static const char *const modes[][2] = {{"plane", "4"},          {"window", "6"},
                                           {"flat", "4 10 16 22"},  {"sample", "8 9"},
                                           {"offset", "8 9 20 21"}, {"flat-colmajor", "3 9 15 21"}};
    for (int i = 0; i < COUNT(modes); i++) {
        char line[128];
        snprintf(line, sizeof line,
                 "--index-mode %s --window 2x4 --pad-before 0x1 --layout nhwc --shape 2x2x3x2",
                 modes[i][0]);
        forward(line, "0 0 1 1 2 2 3 3 9 9 5 5", "9", modes[i][1]);
    }
}

TEST(an_empty_batch_does_nothing) {
    forward("--window 2 --stride 50 --shape 0x1x49", "0", NULL, "0");
    backward("--op avg --window 2 --shape 2x0x4", "0", "0", NULL);
}

TEST(an_average_spreads_dy_by_each_windows_divisor) {
    backward("--op avg --divisor padded --window 3 --stride 2 --rounding ceil --shape 1x1x6", "0",
             "1", "1/3 1/3 2/3 1/3 5/6 1/2");
    backward("--op avg --divisor padded --type f64 --window 2 --stride 1 --pad 1 --layout nhwc "
             "--shape 1x4x4x2",
             "0", "1", "1");
    backward("--op avg --divisor window --window 1 --stride 2 --layout ndhwc --shape 1x3x3x3x4",
             "0", "1", NULL);
    backward("--op avg --divisor window --window 4 --dilation 2 --layout ndhwc "
             "--shape 1x16x16x16x8",
             "0", "...", NULL);
}

TEST(only_the_selected_tap_gets_dy) {
    backward("--window 3 --shape 1x1x3", "7", "1", "1 0 0");
    backward("--window 3 --shape 1x1x3", "1 5 2", "inf", "0 inf 0");
    worked("--window 2 --pad 2 --shape 1x1x2", .indices = "-1 0 -1", .dy = "10 20 30",
           .result = "20 0");
    /* Each index names a tap of the other window. */
    worked("--window 2 --shape 1x1x4", .indices = "2 1", .dy = "10 20", .result = "0");
}

TEST(a_norm_has_no_slope_at_zero) {
    backward("--op lp --window 2 --shape 1x1x4", "0 0 3 -4", "1", "0 0 0.6 -0.8");
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ceil_drops_a_window_that_starts_past_the_input),
        cmocka_unit_test(each_divisor_counts_its_own_taps),
        cmocka_unit_test(dilation_counts_from_the_padding),
        cmocka_unit_test(a_window_may_miss_the_input),
        cmocka_unit_test(padding_never_wins),
        cmocka_unit_test(same_padding_puts_the_odd_element_on_its_side),
        cmocka_unit_test(the_first_of_equals_wins_even_at_the_lowest_value),
        cmocka_unit_test(the_last_nan_wins_unless_skipped),
        cmocka_unit_test(long_sums_keep_their_digits),
        cmocka_unit_test(sums_by_axis_keep_their_digits),
        cmocka_unit_test(what_left_a_window_leaves_no_trace),
        cmocka_unit_test(norms_take_magnitudes_in_a_wide_type),
        cmocka_unit_test(adaptive_windows_overlap_and_repeat),
        cmocka_unit_test(each_index_mode_names_the_same_tap),
        cmocka_unit_test(an_empty_batch_does_nothing),
        cmocka_unit_test(an_average_spreads_dy_by_each_windows_divisor),
        cmocka_unit_test(only_the_selected_tap_gets_dy),
        cmocka_unit_test(a_norm_has_no_slope_at_zero),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
