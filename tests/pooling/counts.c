/* The least count, and the operations that count their taps: count, var and std. */
#include "tests/support/example.h"

TEST(a_window_with_too_few_taps_is_filled_and_has_no_index) {
    const char *rolling = "--window 3 --stride 1 --pad-before 2 --min-count 2 --nan omit "
                          "--shape 1x1x6";
    forward(rolling, "1 2 nan nan 5 4", "nan 2 2 nan nan 5", "-1 1 1 -1 -1 4");
    /* The fill is stored as it is, without the ending. */
    forward("--op sum --type u8 --out-type u8 --window 2 --pad 1 --min-count 2 --fill 255 "
            "--scale 2 --shape 1x1x4",
            "1 2 3 4", "255 10 255", NULL);
    forward("--op lp --nan omit --window 3 --min-count 2 --fill 0 --shape 1x1x6",
            "3 nan 4 nan 5 nan", "5 0", NULL);
}

TEST(a_filled_window_has_no_gradient) {
    backward("--op avg --nan omit --window 2 --min-count 2 --shape 1x1x4", "1 2 3 nan", "4 nan",
             "2 2 0 0");
    backward("--window 2 --pad 1 --min-count 2 --shape 1x1x4", "1 2 3 4", "nan 5 inf", "0 0 5 0");
}

TEST(count_counts_the_real_taps) {
    forward("--op count --out-type i32 --nan omit --window 3 --pad 2 --shape 1x1x5",
            "1 nan 3 inf nan", "1 2 0", NULL);
}

TEST(a_range_is_counted_exactly_past_the_integers_of_f32) {
    if (tp_test_chip()->emulated)
        skip(); /* it would take minutes */
    tp_check_line("--op count --type u8 --out-type i64 --ranges 1 --shape 1x1x16777217");
}

/* A difference of squares would give 0 or 8 here in f32. */
TEST(a_variance_is_accurate_far_from_zero) {
    const char *x = "10001 10002 10003 7 7 7";
    forward("--op var --ddof 1 --window 3 --shape 1x1x6", x, "1 0", NULL);
    forward("--op std --ddof 2 --nan omit --window 3 --shape 1x1x6", "1 nan 3 -2 0 2",
            "nan 2.828427", NULL);
}

TEST(a_window_of_equal_taps_sends_nothing_back_through_its_deviation) {
    backward("--op std --ddof 1 --window 3 --shape 1x1x6", "1 2 3 7 7 7", "2 nan", "-1 0 1 0 0 0");
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_with_too_few_taps_is_filled_and_has_no_index),
        cmocka_unit_test(a_filled_window_has_no_gradient),
        cmocka_unit_test(count_counts_the_real_taps),
        cmocka_unit_test(a_range_is_counted_exactly_past_the_integers_of_f32),
        cmocka_unit_test(a_variance_is_accurate_far_from_zero),
        cmocka_unit_test(a_window_of_equal_taps_sends_nothing_back_through_its_deviation),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
