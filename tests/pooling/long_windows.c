/* Long, dilated and oddly indexed windows stay with the pipelines whose cost does not grow with
 * them, and axes are put in order before the policy looks. */
#include "tests/support/case.h"

#include <stdarg.h>
#include <stdio.h>

__attribute__((format(printf, 2, 3))) static void check_on(const char *pipeline, const char *format,
                                                           ...) {
    char line[TILEPOOL_LINE_CAPACITY];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    tp_case test;
    tp_case_open(&test, "%s", line);
    require_that(tp_case_runs_on(&test, pipeline), "%s\ndoes not run on %s", line, pipeline);
    assert_true(tp_case_passes(&test, 1));
    tp_case_close(&test);
}

static void only_on_cpu(void) {
    if (tp_test_chip()->vendor != TP_VENDOR_CPU)
        skip();
}

TEST(a_row_shares_the_middle_of_windows_that_reach_far) {
    only_on_cpu();
    static const char *const problems[] = {"--op avg", "--op min --output-index",
                                           "--op sum --grad"};
    /* Dilations below a pack, beyond it, and beyond what one unit covers. */
    static const int windows[][2] = {{700, 3}, {60, 37}, {9, 2100}};
    for (int i = 0; i < COUNT(problems); i++) {
        check_on("scan", "%s --window 2049 --stride 1 --pad 60 --shape 1x1x3000", problems[i]);
        for (int w = 0; w < COUNT(windows); w++)
            check_on("scan",
                     "%s --window %d --dilation %d --stride 1 --pad same-upper --shape 1x1x%d",
                     problems[i], windows[w][0], windows[w][1], w == 2 ? 17001 : 2201);
    }
    check_on("scan", "--op max --window 900 --stride 1 --layout nwc --shape 1x1300x3");
}

TEST(a_scan_across_rows_takes_a_dilation) {
    static const char *const problems[] = {"--op max --output-index", "--op avg --grad"};
    for (int i = 0; i < COUNT(problems); i++)
        for (int rows = 2; rows < 200; rows = 7 * rows + 3)
            check_on("scan",
                     "%s --window 21 --dilation 3 --stride 1 --pad 31 --layout nwc --shape 2x%dx19 "
                     "--pipeline scan",
                     problems[i], rows);
}

TEST(a_gradient_is_routed_by_any_indices) {
    only_on_cpu();
    static const char *const modes[] = {"window", "plane", "sample", "flat-colmajor"};
    for (int i = 0; i < COUNT(modes); i++)
        check_on(
            "route",
            "--grad --index-mode %s --window 7x9 --stride 1x2 --dilation 3x2 --pad 5 --shape %s",
            modes[i], i % 2 ? "2x3x31x43" : "2x31x43x19 --layout nhwc");
    check_on("route", "--grad --index-mode offset --window 8 --shape 1x2x30x30 --pipeline route "
                      "--x-strides 0x4000x100x3");
    check_on("route", "--grad --index-mode sample --window 3 --stride 700 --shape 1x2x1100000");
}

TEST(axes_of_one_element_and_of_a_global_window_may_lie_in_any_order) {
    tp_case flat, turned;
    tp_case_open(&flat, "--op avg --window global --shape 2x3x20x30");
    tp_case_open(&turned, "--op avg --window global --shape 2x3x20x30 --x-strides 1800x600x1x20");
    assert_true(tp_cases_share_kernels(&flat, &turned) && tp_case_passes(&turned, 1));
    tp_case_close(&flat);
    tp_case_close(&turned);

    tp_case_open(&flat, "--output-index --window 1x3 --stride 1x2 --shape 2x3x1x90");
    tp_case_open(&turned, "--output-index --window 3x1 --stride 2x1 --shape 2x3x90x1");
    assert_true(tp_cases_share_kernels(&flat, &turned) && tp_case_passes(&turned, 1));
    tp_case_close(&flat);
    tp_case_close(&turned);

    tp_check_line("--grad --op lp --window 3x1x1 --stride 2x1x1 --shape 2x3x40x1x1");
    tp_check_line("--op avg --window global --shape 3x37x1x1");
}

TEST(tiny_planes_become_one_long_row) {
    only_on_cpu();
    check_on("rows", "--op avg --window global --shape 3x37x1x2");
    check_on("rows", "--op lp --window global --grad --shape 3x37x2x2");
    check_on("rows", "--op absmax --window global --grad --shape 3x17x3");
    tp_check_line("--op avg --window global --shape 3x37x3 --x-strides 200x5x1");
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_shares_the_middle_of_windows_that_reach_far),
        cmocka_unit_test(a_scan_across_rows_takes_a_dilation),
        cmocka_unit_test(a_gradient_is_routed_by_any_indices),
        cmocka_unit_test(axes_of_one_element_and_of_a_global_window_may_lie_in_any_order),
        cmocka_unit_test(tiny_planes_become_one_long_row),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
