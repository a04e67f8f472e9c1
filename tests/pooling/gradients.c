/* Backward, held to forward and to its promises. */
#include "problems/tensor.h"
#include "tests/support/case.h"

#include <math.h>

/* The dot product of y with dy, whose gradient is dx. */
static double loss(tp_case *forward, const double *dy) {
    const double *y = tp_harness_host(&forward->harness, TP_BUFFER_Y);
    double total = 0;
    assert_ok(tp_case_run(forward));
    for (int64_t i = 0; i < tp_tensor_elements(&forward->harness.job.y); i++)
        total += y[i] * dy[i];
    return total;
}

static void check_differences(const char *flags) {
    const double step = 1e-6;
    tp_case forward, backward;
    tp_case_open(&forward, "--type f64 %s", flags);
    tp_case_open(&backward, "--type f64 --grad %s", flags);
    tp_harness_fill(&backward.harness, TP_DATA_SMOOTH, 1);
    double *x = tp_harness_host(&forward.harness, TP_BUFFER_X);
    const double *dy = tp_harness_host(&backward.harness, TP_BUFFER_Y);
    const double *dx = tp_harness_host(&backward.harness, TP_BUFFER_DX);

    /* Distinct magnitudes, so that no step crosses a tie or 0. */
    const int elements = (int)tp_tensor_elements(&forward.harness.job.x);
    for (int i = 0; i < elements; i++)
        x[i] = (i * 37 % 101 + 10) * (i % 3 ? 0.02 : -0.02);
    if (tp_job_reads_x(&backward.harness.job))
        memcpy(tp_harness_host(&backward.harness, TP_BUFFER_X), x, elements * sizeof *x);
    assert_ok(tp_case_run(&backward));

    for (int i = 0; i < elements; i++) {
        const double value = x[i];
        x[i] = value + step;
        const double above = loss(&forward, dy);
        x[i] = value - step;
        const double slope = (above - loss(&forward, dy)) / (2 * step);
        x[i] = value;
        require_that(fabs(dx[i] - slope) < 1e-6, "%s\ndx[%d] is %.9g, but y changes by %.9g", flags,
                     i, dx[i], slope);
    }
    tp_case_close(&forward);
    tp_case_close(&backward);
}

TEST(backward_agrees_with_finite_differences) {
    check_differences("--op max --window 3 --stride 2 --pad 1 --shape 1x2x5x6");
    check_differences("--op min --adaptive 3x7 --layout nhwc --shape 1x5x4x3");
    check_differences("--op absmax --window 3 --stride 1 --dilation 2 --shape 2x2x11");
    check_differences("--op sum --window 2x3 --stride 1x2 --pad same-lower --shape 1x2x4x7");
    check_differences("--op sumsq --window global --layout nhwc --shape 2x3x3x4");
    check_differences("--op avg --window 2 --pad-before 1 --rounding ceil --shape 1x1x4x3x6");
    check_differences("--op lp --p 2.5 --window 3x2 --stride 1 --pad 1x0 --shape 1x2x4x5");
}

static void check_one_launch(const char *flags) {
    tp_case test;
    tp_case_open(&test, "--grad --window 3 --stride 2 %s", flags);
    assert_int_equal(tp_case_plan(&test).launches, 1);
    assert_int_equal(tp_case_plan(&test).workspace_bytes, 0);
    assert_true(tp_case_passes(&test, 1));
    tp_case_close(&test);
}

/* No window covers the last element of an even axis, and dx starts as NaN. */
TEST(small_windows_take_one_launch_and_no_zeroing) {
    check_one_launch("--op avg --divisor window --layout ndhwc --shape 2x8x9x10x8");
    check_one_launch("--output-index --index-mode window --index-type u8 --shape 2x3x10x37");
}

/* Half of the special data's indices are garbage. */
TEST(garbage_indices_contribute_nothing_in_any_mode) {
    static const char *const modes[] = {"plane", "window",        "offset",
                                        "flat",  "flat-colmajor", "sample"};
    for (int i = 0; i < COUNT(modes); i++)
        tp_check_line("--grad --output-index --index-mode %s --window 3 --stride 2 --pad 1 %s",
                      modes[i], i % 2 ? "--shape 2x3x9x21" : "--layout nhwc --shape 2x9x7x16");
}

/* Special data has NaN in x, and zeros in dy. */
TEST(only_elements_that_gather_nothing_ignore_a_nan_slope) {
    tp_check_line("--grad --op sumsq --type bf16 --window 5 --stride 7 --pad 3 --shape 3x3x105");
    tp_check_line("--grad --op absmax --window 7 --stride 1 --layout nhwc --shape 2x12x11x9");
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(backward_agrees_with_finite_differences),
        cmocka_unit_test(small_windows_take_one_launch_and_no_zeroing),
        cmocka_unit_test(garbage_indices_contribute_nothing_in_any_mode),
        cmocka_unit_test(only_elements_that_gather_nothing_ignore_a_nan_slope),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
