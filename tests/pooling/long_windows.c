/* Long, dilated and oddly indexed windows stay with the pipelines whose cost does not grow with
 * them, and axes are put in order before the policy looks. */
#include "src/backend/emu.h"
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

static bool on_cpu(void) {
    return tp_test_chip()->vendor == TP_VENDOR_CPU;
}

static void only_on_cpu(void) {
    if (!on_cpu())
        skip();
}

static void only_on_gpus(void) {
    if (on_cpu())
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
    check_on("scan", "--op max --window 17 --stride 1 --layout nwc --shape 2x44x3");
    check_on("scan", "--op avg --window 97 --stride 1 --pad 200 --shape 1x2x333");
    check_on("scan", "--op avg --window 30001 --stride 1 --shape 1x1x34200");
}

static void check_running_sums(const char *flags, const char *shape) {
    tp_case test;
    tp_case_open(&test, "%s --shape %s", flags, shape);
    require_that(tp_case_runs_on(&test, "scan") && tp_case_plan(&test).launches == 1,
                 "%s\ntakes no running sums", test.line);
    assert_true(tp_case_passes(&test, 1));
    tp_case_close(&test);
}

TEST(running_sums_of_integers_are_exact) {
    only_on_cpu();
    /* Even windows have ties. The shapes have several tiles, several bands, and empty windows. */
    const char *rgb = "--op avg --type u8 --layout nhwc --window 6x8 --stride 1 --pad 9";
    check_running_sums(rgb, "2x70x45x3");
    check_running_sums(rgb, "1x3x701x3");
    check_running_sums("--op avg --type u16 --window 12x30 --stride 1 --pad 7", "1x2x53x171");
    check_running_sums("--op avg --type i16 --window 14 --stride 1 --pad 1", "1x1x17x150");
    check_running_sums("--op avg --type u8 --layout nhwc --window 2 --rounding ceil", "1x9x1403x3");
    check_running_sums("--op avg --type i8 --window 3 --stride 2 --pad 1", "1x2x71x263");
    check_running_sums("--op sum --type i8 --out-type i64 --window 300 --stride 1", "2x2x1500");
    check_running_sums("--op avg --type u8 --out-type f32 --layout nhwc --window 7 --stride 1 "
                       "--pad 3 --divisor padded --blend 0.5",
                       "1x9x50x3");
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

TEST(a_gpu_scans_long_windows_along_and_across_memory) {
    only_on_gpus();
    static const char *const lines[] = {
        /* Several groups in a team; then a group of several waves. */
        "--output-index --window 3x37 --stride 1 --pad 1x20 --shape 2x2x5x300 --pipeline scan",
        "--op avg --window 1500 --stride 1 --pad 700 --shape 1x1x3600",
        /* A walk over several tiles. */
        "--op max --output-index --window 700 --stride 1 --pad 650 --layout nwc --shape 1x900x5",
        /* Strides: some windows stored, sums copied, and inputs spread out. */
        "--op avg --type f64 --window 40x200 --stride 2x7 --pad 19x99 --shape 1x1x23x500",
        "--op avg --grad --window 47x200 --stride 4x7 --pad 30x99 --shape 1x1x30x900",
        "--op sum --grad --window 90 --stride 4 --dilation 6 --pad 300 --shape 1x2x700"};
    for (int i = 0; i < COUNT(lines); i++)
        check_on("scan", "%s", lines[i]);
}

/* How often the emulator saw a wave give up on a run of slots, with this kind of indices. */
static int64_t times_mixed(tp_case *test, tp_data data) {
    tp_emu_controls *controls = tp_emu_controls_of(test->harness.device);
    *controls = (tp_emu_controls){.line_bytes = TP_LINE_BYTES};
    tp_harness_fill(&test->harness, data, 1);
    assert_ok(tp_case_run(test));
    int64_t times = 0;
    for (int i = 0; i < TP_MAX_MARKS; i++)
        if (strcmp(controls->mark[i].name, "mixed") == 0)
            times = controls->mark[i].wave_passes;
    *controls = (tp_emu_controls){0};
    return times;
}

TEST(a_gpu_gathers_by_a_plain_loop_only_for_indices_that_no_pooling_made) {
    if (!tp_test_chip()->emulated)
        skip();
    tp_case test;
    tp_case_open(&test, "--grad --op absmax --output-index --window 4x5x6 --stride 1x2x1 --pad 2 "
                        "--shape 1x2x9x11x13 --pipeline route");
    assert_true(tp_case_passes(&test, 1));
    assert_int_equal(times_mixed(&test, TP_DATA_SMOOTH), 0);
    assert_int_not_equal(times_mixed(&test, TP_DATA_SPECIAL), 0);
    tp_case_close(&test);
}

TEST(a_gradient_is_routed_along_a_long_window) {
    check_on("route", "--grad --output-index --window 700 --stride 1 --pad 350 --shape 1x2x1100");
}

TEST(a_gradient_is_routed_by_any_indices) {
    static const char *const modes[] = {"window", "plane", "sample", "flat-colmajor"};
    for (int i = 0; i < COUNT(modes); i++)
        check_on(
            "route",
            "--grad --index-mode %s --window 7x9 --stride 1x2 --dilation 3x2 --pad 5 --shape %s%s",
            modes[i], i % 2 ? "2x3x31x43" : "2x31x43x19 --layout nhwc",
            on_cpu() ? "" : " --pipeline route");
    check_on("route", "--grad --index-mode offset --window 8 --shape 1x2x30x30 --pipeline route "
                      "--x-strides 0x4000x100x3");
    if (on_cpu())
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
    /* On a GPU they are two layers, and each keeps its own kernels. */
    assert_true(tp_test_chip()->vendor != TP_VENDOR_CPU || tp_cases_share_kernels(&flat, &turned));
    assert_true(tp_case_passes(&turned, 1));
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
        cmocka_unit_test(running_sums_of_integers_are_exact),
        cmocka_unit_test(a_scan_across_rows_takes_a_dilation),
        cmocka_unit_test(a_gpu_scans_long_windows_along_and_across_memory),
        cmocka_unit_test(a_gpu_gathers_by_a_plain_loop_only_for_indices_that_no_pooling_made),
        cmocka_unit_test(a_gradient_is_routed_along_a_long_window),
        cmocka_unit_test(a_gradient_is_routed_by_any_indices),
        cmocka_unit_test(axes_of_one_element_and_of_a_global_window_may_lie_in_any_order),
        cmocka_unit_test(tiny_planes_become_one_long_row),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
