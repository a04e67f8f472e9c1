/* Masks, and NaN as missing data. Lines repeat, since each new one is a kernel to compile. */
#include "tests/support/example.h"

TEST(what_lies_under_a_mask_never_shows) {
    const char *line = "--window 3 --shape 1x1x9 --mask-shape 1x1x9";
    worked(line, .x = "9 1 2 nan -5 inf 3 nan nan", .mask = "0 1 255 0 2 0 1 0 0",
           .result = "2 -5 3", .indices = "2 4 6");
    /* The last real NaN wins, and a masked tap does not tie with -inf. */
    worked(line, .x = "nan 1 nan -inf -inf -inf 7 7 7", .mask = "1 1 0 0 0 1 0 1 1",
           .result = "nan -inf 7", .indices = "0 5 7");
    worked("--op lp --window 3 --shape 1x1x6 --mask-shape 1x1x6", .x = "3 nan 4 3e-30 1e38 4e-30",
           .mask = "1 0 1", .result = "5 5e-30");
    worked("--op min --type i8 --window 2 --shape 1x1x4 --mask-shape 1x1x4",
           .x = "-128 127 127 -128", .mask = "0 1 1 0", .result = "127", .indices = "1 2");
}

TEST(a_window_that_is_all_masked_has_no_tap) {
    worked("--window 3 --shape 1x1x9 --mask-shape 1x1x9", .x = "1 nan inf", .mask = "0",
           .result = "-inf", .indices = "-1");
    worked("--op min --type i8 --window 2 --shape 1x1x4 --mask-shape 1x1x4", .x = "5", .mask = "0",
           .result = "127", .indices = "-1");
    worked("--op lp --window 3 --shape 1x1x6 --mask-shape 1x1x6", .x = "nan", .mask = "0",
           .result = "0");
}

TEST(only_the_valid_divisor_leaves_masked_taps_out) {
    const char *x = "2 nan 4 inf 9 6 1 1", *mask = "1 0 1 0 0 1 0 0";
    worked("--op avg --window 3 --rounding ceil --shape 1x1x8 --mask-shape 1x1x8", .x = x,
           .mask = mask, .result = "3 6 0");
    worked("--op avg --divisor padded --window 3 --rounding ceil --shape 1x1x8 --mask-shape 1x1x8",
           .x = x, .mask = mask, .result = "2 2 0");
}

TEST(a_mask_is_shared_along_its_axes_of_extent_one) {
    worked("--op avg --window global --layout nwc --shape 2x3x2 --mask-shape 2x3x1", .x = "...",
           .mask = "1 1 0 0 0 1", .result = "1 2 10 11");
    worked("--op sum --window 2 --shape 2x2x2x2 --mask-shape 1x2x2x1", .x = "...",
           .mask = "1 0 0 1", .result = "1 13 17 29");
    tp_check_line("--op sum --window 2 --shape 0x2x2x900 --mask-shape 1x2x2x900");
}

TEST(a_masked_tap_has_no_gradient) {
    worked("--op avg --window 3 --stride 2 --shape 1x1x7 --mask-shape 1x1x7", .dy = "6 3 nan",
           .mask = "1 0 1 1 0 0 0", .result = "3 0 4.5 1.5 0 0 0");
    worked("--window 2 --shape 1x1x6 --mask-shape 1x1x6", .x = "nan 1 2 9 5 5", .dy = "10 20 nan",
           .mask = "0 1 1 0 0 0", .result = "0 10 20 0 0 0");
    /* Not even if an index names it. */
    worked("--window 2 --shape 1x1x4 --mask-shape 1x1x4", .indices = "0 3", .dy = "10 20",
           .mask = "0 1", .result = "0 0 0 20");
    worked("--op lp --window 3 --shape 1x1x3 --mask-shape 1x1x3", .x = "3 nan -4", .dy = "1",
           .mask = "1 0 1", .result = "0.6 0 -0.8");
}

TEST(omit_masks_nan_in_every_operation) {
    const char *x = "3 nan -4 nan nan nan";
    forward("--nan omit --op avg --window 3 --shape 1x1x6", x, "-0.5 nan", NULL);
    forward("--nan omit --op lp --window 3 --shape 1x1x6", x, "5 0", NULL);
    forward("--nan omit --window 3 --shape 1x1x6", x, "3 nan", "0 -1");
    backward("--nan omit --op avg --window 3 --shape 1x1x6", x, "4 nan", "2 0 2 0 0 0");
    /* A NaN that the sum itself makes is no missing datum. */
    forward("--nan omit --op avg --window 3 --shape 1x1x6", "inf nan -inf 1 2 3", "nan 2", NULL);
    forward("--nan skip --op avg --window 3 --shape 1x1x6", x, "nan", NULL);
}

TEST(under_omit_an_empty_window_is_missing_and_no_other) {
    const char *x = "nan nan -inf nan 0 nan";
    forward("--nan omit --window 2 --pad-after 2 --shape 1x1x6", x, "nan -inf 0 nan", NULL);
    forward("--nan omit --op absmax --type f16 --window 2 --shape 1x1x6", x, "nan inf 0", NULL);
    forward("--nan omit --op avg --divisor window --clamp -1,1 --window 2 --shape 1x1x6", x,
            "nan -1 0", NULL);
    forward("--nan omit --op min --type i64 --window 1 --pad-after 1 --shape 1x1x1", "7", "7 0",
            NULL);
    tp_check_line("--nan omit --window 3 --stride 2 --pad 1 --shape 2x3x9x37");
}

TEST(omit_and_a_mask_both_hide_taps) {
    worked("--nan omit --op avg --window 4 --shape 1x1x4 --mask-shape 1x1x4", .x = "1 nan 100 5",
           .mask = "1 1 0 1", .result = "3");
}

TEST(the_parts_of_a_long_window_count_their_own_taps) {
    tp_check_line("--op avg --window global --pipeline span:split=5 --layout nwc --shape 2x700x19 "
                  "--mask-shape 2x700x1");
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_lies_under_a_mask_never_shows),
        cmocka_unit_test(a_window_that_is_all_masked_has_no_tap),
        cmocka_unit_test(only_the_valid_divisor_leaves_masked_taps_out),
        cmocka_unit_test(a_mask_is_shared_along_its_axes_of_extent_one),
        cmocka_unit_test(a_masked_tap_has_no_gradient),
        cmocka_unit_test(omit_masks_nan_in_every_operation),
        cmocka_unit_test(under_omit_an_empty_window_is_missing_and_no_other),
        cmocka_unit_test(omit_and_a_mask_both_hide_taps),
        cmocka_unit_test(the_parts_of_a_long_window_count_their_own_taps),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
