/* Scale, shift, clamp and blend. */
#include "tests/support/example.h"

TEST(a_result_is_scaled_shifted_clamped_and_then_blended) {
    worked("--scale 2 --shift 1 --clamp 0,6 --blend 10 --window 2 --shape 1x1x8",
           .x = "-3 -2 1 0 4 9 0 nan", .old = "1 2 3 4", .result = "10 23 36 nan");
    forward("--clamp 0,inf --window 2 --shape 1x1x8", "-3 -2 1 0 inf 9 nan 0", "0 1 inf nan", NULL);
}

TEST(zeros_are_values_and_not_defaults) {
    forward("--scale 0 --shift 3 --window 2 --shape 1x1x8", "...", "3", NULL);
    forward("--clamp 0,0 --window 2 --shape 1x1x8", "-2 -1 1 2", "0", NULL);
}

TEST(indices_are_those_of_the_result_before_its_ending) {
    forward("--scale -1 --clamp -2,2 --window 2 --pad-after 2 --shape 1x1x4", "1 0 5 7", "-1 -2 2",
            "0 3 -1");
}

TEST(a_nan_in_the_old_output_shows_only_with_blend) {
    worked("--scale 2 --blend 0 --window 2 --shape 1x1x8", .x = "...", .old = "nan inf",
           .result = "2 6 10 14");
    worked("--scale 2 --blend 1 --window 2 --shape 1x1x8", .x = "...", .old = "nan 1 inf 1",
           .result = "nan 7 inf 15");
}

TEST(an_integer_is_rounded_once_after_the_ending) {
    forward("--op avg --type i8 --out-type u8 --scale 4 --shift 100 --window 2 --shape 1x1x8",
            "0 1 -3 0 127 127 -128 0", "102 94 255 0", NULL);
    /* The ending brings a sum back from outside the type's range. */
    worked("--op sum --type i8 --out-type i8 --scale 0.25 --blend -1 --window 2 --shape 1x1x4",
           .x = "100 100 -128 -128", .old = "-100 6", .result = "127 -70");
}

TEST(a_gradient_is_scaled_and_blended_even_outside_every_window) {
    worked("--scale 2 --blend 3 --window 2 --stride 3 --shape 1x1x6", .indices = "1 3",
           .dy = "10 20", .old = "...", .result = "0 23 6 49 12 15");
    worked("--scale 2 --op avg --window 2 --stride 3 --shape 1x1x6", .dy = "10 20", .old = "nan",
           .result = "10 10 0 20 20 0");
}

/* No extent is a whole number of packs, so a last pack that steps back would blend twice. */
TEST(every_pipeline_blends_each_element_once) {
    static const char *const lines[][2] = {
        {"span", "--op avg --window global --layout nhwc --shape 2x3x3x37"},
        {"tile", "--op avg --window global --layout nhwc --shape 2x5x7x37"},
        {"strip", "--window 3 --stride 2 --pad 1 --layout nhwc --shape 2x7x9x37"},
        {"strip", "--grad --op avg --window 3 --stride 2 --layout nhwc --shape 2x7x9x37"},
        {"rows", "--window 3 --stride 2 --pad 1 --shape 2x2x5x73"},
        {"rows", "--grad --op avg --window 3 --stride 1 --pad 1 --shape 2x2x5x37"},
        {"scan", "--window 9 --stride 1 --pad 4 --shape 1x2x11x37"},
        {"scan", "--op avg --window 9 --stride 1 --pad 4 --layout nhwc --shape 1x11x10x37"},
        {"box", "--op avg --adaptive 3x19 --shape 2x2x5x45"},
        {"route", "--grad --output-index --window 9 --stride 1 --pad 4 --shape 1x2x11x37"},
        {"spread", "--grad --op avg --window global --shape 2x3x37"},
        {"spread", "--grad --op avg --window global --layout nwc --shape 2x3x37"},
        {"patch", "--window 3 --stride 2 --pad 1 --shape 2x2x9x37"},
        {"patch", "--grad --op avg --window 3 --stride 2 --layout nhwc --shape 2x7x9x37"},
        {"cross", "--window 9 --stride 1 --pad 4 --shape 1x2x19x37"},
    };
    for (int i = 0; i < COUNT(lines); i++) {
        if (!tp_test_has_pipeline(lines[i][0]))
            continue;
        tp_case test;
        tp_case_open(&test, "--scale 0.5 --blend 3 --pipeline %s %s", lines[i][0], lines[i][1]);
        require_that(tp_case_runs_on(&test, lines[i][0]) && tp_case_passes(&test, 1), "%s",
                     test.line);
        tp_case_close(&test);
    }
}

static bool share_kernels(const char *one, const char *other) {
    tp_case first, second;
    tp_case_open(&first, "--window 2 --shape 1x1x8 %s", one);
    tp_case_open(&second, "--window 2 --shape 1x1x8 %s", other);
    const bool shared = tp_cases_share_kernels(&first, &second);
    assert_int_equal(tp_case_plan(&first).launches, tp_case_plan(&second).launches);
    assert_true(tp_case_passes(&first, 1) && tp_case_passes(&second, 1));
    tp_case_close(&first);
    tp_case_close(&second);
    return shared;
}

TEST(an_endings_values_are_arguments_and_add_no_launch) {
    assert_true(share_kernels("--scale 2 --shift 1 --clamp 0,6 --blend 10",
                              "--scale -3 --shift 0.5 --clamp -1,1 --blend 0.25"));
    assert_true(share_kernels("", "--scale 1 --shift 0 --clamp -inf,inf --blend 0"));
    assert_false(share_kernels("", "--scale 2 --shift 1 --clamp 0,6 --blend 10"));
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_result_is_scaled_shifted_clamped_and_then_blended),
        cmocka_unit_test(zeros_are_values_and_not_defaults),
        cmocka_unit_test(indices_are_those_of_the_result_before_its_ending),
        cmocka_unit_test(a_nan_in_the_old_output_shows_only_with_blend),
        cmocka_unit_test(an_integer_is_rounded_once_after_the_ending),
        cmocka_unit_test(a_gradient_is_scaled_and_blended_even_outside_every_window),
        cmocka_unit_test(every_pipeline_blends_each_element_once),
        cmocka_unit_test(an_endings_values_are_arguments_and_add_no_launch),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
