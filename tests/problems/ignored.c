/* Which flags a job makes no use of. */
#include "problems/ignored.h"
#include "problems/text.h"
#include "tests/support/check.h"

static void assert_ignores(const char *typed, const char *expected) {
    tp_text line = {0}, ignored = {0};
    tp_flags flags = {0};
    tp_described_job described;
    tp_append(&line, "--shape 1x2x8 %s", typed);
    assert_ok(tp_flags_split(line.chars, &flags));
    assert_ok(tp_flags_describe(&flags, &described));
    for (tp_flag flag = 0; flag < TP_FLAGS; flag++)
        if (tp_why_ignored(&flags, &described.resolved, flag))
            tp_append(&ignored, "%s%s", ignored.length ? " " : "", tp_flag_names[flag].name);
    require_that(!strcmp(ignored.chars, expected), "%s ignores '%s'", typed, ignored.chars);
}

TEST(a_flag_without_effect_is_named) {
    assert_ignores("--window 2 --op avg --nan skip --p 3", "--nan --p");
    assert_ignores("--window 2 --op lp --nan SKIP --divisor 3", "--nan --divisor");
    assert_ignores("--window 2 --op max --divisor valid --p 2", "--divisor --p");
    assert_ignores("--window 2 --op min --compute-type f16", "--compute-type");
    assert_ignores("--window 2 --output-index=no --index-type u8 --index-mode flat",
                   "--index-type --index-mode");
    assert_ignores("--window 2 --index-strides 8x4x1 --dx-strides 16x8x1",
                   "--index-strides --dx-strides");
    assert_ignores("--window 2 --op avg --ddof 1", "--ddof");
    assert_ignores("--window 2 --fill 0", "--fill");
    assert_ignores("--window 2 --border wrap", "--border");
    assert_ignores("--window global --rounding ceil", "--rounding");
    assert_ignores("--adaptive 3 --rounding floor", "--rounding");
    assert_ignores("--window 2 --pad same-upper --rounding ceil", "--rounding");
    assert_ignores("--window 2 --pad 1 --pad-before 0 --pad-after 2", "--pad");
    assert_ignores("--window 2 --out-layout nhwc --y-strides 8x4x1", "--out-layout");
}

TEST(a_flag_with_effect_is_not) {
    assert_ignores("--window 2 --op avg --nan propagate --divisor 3 --compute-type f64", "");
    assert_ignores("--window 2 --op lp --p 3 --rounding ceil --pad 1 --pad-after 0", "");
    assert_ignores("--window 2 --op absmax --nan skip --index-type u8 --index-strides 8x4x1", "");
    assert_ignores("--window 2 --grad --compute-type f64 --dx-strides 16x8x1", "");
    assert_ignores("--window 2 --pad same-lower --pad-before 0 --pad-after 0", "");
    assert_ignores("--window 2 --out-layout nhwc", "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flag_without_effect_is_named),
        cmocka_unit_test(a_flag_with_effect_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
