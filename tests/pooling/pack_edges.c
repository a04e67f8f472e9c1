/* The ends of packs, bands, runs and boxes. Sizes are arguments, so each kernel is compiled once
 * and runs every size that puts an end somewhere else. */
#include "src/plan/context.h"
#include "tests/support/case.h"

#include <stdio.h>

static bool on_cpu(void) {
    return tp_test_chip()->vendor == TP_VENDOR_CPU;
}

/* With TILEPOOL_TEST_VECTOR_BYTES, a CPU runs the packs of a level that it lacks, in portable code.
 */
static int lanes_of(int lane_bytes) {
    tp_chip *chip = &tp_test_context(TILEPOOL_KERNELS_COMPILE)->device.chip;
    const char *bytes = getenv("TILEPOOL_TEST_VECTOR_BYTES");
    if (bytes && on_cpu())
        chip->vector_bytes = (int32_t)strtol(bytes, NULL, 10);
    return chip->vendor == TP_VENDOR_NVIDIA ? 1 : chip->vector_bytes / lane_bytes;
}

/* `pipeline` ends in a place for the width, and `shape` has a %d for each size from `first` on. */
static void sweep(const char *problem, const char *pipeline, int lane_bytes, const char *shape,
                  int first, int packs) {
    const int width = lanes_of(lane_bytes);
    for (int size = first; size <= first + packs * width + 1; size++) {
        char sized[64];
        snprintf(sized, sizeof sized, shape, size);
        tp_check_line("%s --alignment 1 --pipeline %swidth=%d --shape %s", problem, pipeline, width,
                      sized);
    }
}

TEST(rows_interleave_every_length) {
    if (!on_cpu())
        skip();
    sweep("--window 3 --stride 2 --pad 1 --output-index", "rows:band=2,", 4, "2x2x5x%d", 2, 5);
    sweep("--window 3 --stride 2 --pad 1 --output-index --grad", "rows:band=2,", 4, "2x2x5x%d", 2,
          5);
    sweep("--op min --window 2x4 --pad 1 --type bf16", "rows:", 2, "1x2x3x%d", 2, 5);
    sweep("--op avg --window 3 --stride 1 --pad 1 --type f16", "rows:", 4, "1x2x4x%d", 2, 3);
}

TEST(strips_take_every_count_of_channels) {
    if (!on_cpu())
        skip();
    sweep("--window 3 --stride 1 --pad 1 --layout nhwc --type i8", "strip:columns=2,group=2,", 1,
          "2x3x5x%d", 2, 3);
    sweep("--op avg --window 3 --stride 2 --grad --layout nhwc --type bf16", "strip:band=2,", 4,
          "2x7x8x%d", 2, 2);
}

TEST(spans_fold_and_spread_every_length) {
    sweep("--window global --output-index --index-mode window --index-type u8", "span:group=2,", 4,
          "2x3x%d", 2, 3);
    sweep("--op avg --adaptive 2x7 --grad", "span:group=2,", 4, "1x3x3x%d", 2, 3);
}

TEST(spans_take_every_count_of_planes_and_channels) {
    if (!on_cpu())
        skip();
    sweep("--op avg --window global --type bf16", "span:group=4,", 4, "2x%dx37", 2, 1);
    sweep("--window 2x9 --output-index --index-mode flat", "span:group=4,", 4, "2x%dx4x19", 2, 1);
    sweep("--window global --output-index --layout nwc", "span:group=2,", 4, "2x71x%d", 2, 4);
    sweep("--op sum --adaptive 2 --layout nwc", "span:group=8,", 4, "1x5x%d", 60, 4);
}

/* Planes, and places in a run, each fill their packs to every extent. */
TEST(boxes_transpose_every_count_of_planes_and_positions) {
    if (!on_cpu())
        skip();
    static const char *const problems[] = {
        "--window 3 --stride 2 --pad 1 --output-index --index-mode flat --type bf16",
        "--window 3 --stride 2 --pad 1 --output-index --index-mode flat --grad",
        "--op avg --adaptive 3x7 --grad --type f16"};
    for (int i = 0; i < COUNT(problems); i++) {
        sweep(problems[i], "box:", 4, "3x%dx3x5", 2, 2);
        sweep(problems[i], "box:", 4, "2x19x2x%d", 2, 4);
        tp_check_line("%s --pipeline box --shape 2x19x70x1", problems[i]);
        tp_check_line("%s --pipeline box --shape 2x19x70x2", problems[i]);
    }
    sweep("--op avg --window 7x9 --stride 1x2 --pad 3 --layout nhwc", "box:", 4, "2x11x13x%d", 2,
          2);
}

TEST(boxes_cut_large_planes_along_every_axis) {
    if (!on_cpu())
        skip();
    static const char *const shapes[] = {"1x3x2x3x700", "1x3x2x300x5", "1x3x41x17x13",
                                         "1x3x2x30x9 --x-strides 0x900x400x11x1"};
    for (int i = 0; i < COUNT(shapes); i++) {
        tp_check_line(
            "--window 2x7x8 --stride 1 --pad 1x8x3 --output-index --pipeline box --shape %s",
            shapes[i]);
        tp_check_line("--window 2x3x3 --stride 1x2x1 --dilation 1x3x2 --pad 0x3x2 --index-mode "
                      "window --grad --pipeline box --shape %s",
                      shapes[i]);
    }
}

TEST(spreads_end_anywhere_in_a_band_or_group) {
    if (tp_test_chip()->vendor == TP_VENDOR_NVIDIA)
        skip();
    sweep("--op avg --window global --grad --type bf16", "spread:band=2,", 4, "2x3x%d", 2, 4);
    sweep("--window global --grad --output-index --index-mode window", "spread:band=2,", 4,
          "2x3x%d", 2, 4);
    sweep("--op absmax --window global --grad --output-index --layout nhwc",
          "spread:band=4,group=2,", 4, "2x3x3x%d", 2, 4);
    /* Rows with gaps are no single axis. */
    tp_check_line("--window global --grad --output-index --index-mode window --pipeline spread "
                  "--shape 2x3x4x19 --dx-strides 300,100,23,1");
}

TEST(scans_end_anywhere_in_a_run) {
    sweep("--window 9 --stride 1 --pad 4 --output-index", "scan:run=4,", 4, "1x2x19x%d", 3, 2);
}

TEST(scans_along_rows_end_anywhere_in_a_pack) {
    if (!on_cpu())
        skip();
    sweep("--op avg --window 3x11 --stride 1 --pad 2x7 --grad", "scan:run=2,", 4, "2x1x3x%d", 2, 4);
    sweep("--window 13 --stride 1 --dilation 2 --pad 12 --index-mode window", "scan:run=2,", 4,
          "2x2x%d", 2, 4);
    tp_check_line("--op avg --window 2048 --stride 1 --pad 3 --shape 1x2x4300");
    tp_check_line("--op avg --window 2049 --stride 1 --pad 3 --shape 1x2x2300");
}

TEST(few_channels_become_one_long_row) {
    if (!on_cpu())
        skip();
    const char *problem = "--layout nhwc --stride 1 --pad-before 1x4 --pad-after 2x1";
    sweep("--op avg --layout nhwc --window 3 --stride 1 --pad 2", "rows:", 4, "2x3x%dx3", 2, 2);
    tp_check_line("%s --window 2x5 --index-mode window --grad --shape 2x5x23x2", problem);
    tp_check_line("%s --window 9x7 --index-mode window --grad --shape 2x8x23x3", problem);
    tp_check_line("%s --window 9x7 --op avg --divisor padded --pipeline scan --shape 2x8x23x3",
                  problem);
    tp_check_line("%s --window 9x7 --index-mode window --pipeline scan --shape 2x8x23x3", problem);
}

TEST(adaptive_windows_and_long_strides_take_every_length) {
    if (!on_cpu())
        skip();
    sweep("--op avg --adaptive 3x9", "box:", 4, "2x2x5x%d", 2, 5);
    sweep("--window 2x5 --stride 3x6 --pad 1x6 --rounding ceil", "rows:", 4, "1x2x5x%d", 2, 7);
    tp_check_line("--op avg --adaptive 40x300 --pipeline box --shape 1x2x70x700");
    tp_check_line("--op avg --adaptive 3 --pipeline box --shape 2x700x5x5");
}

/* Results pass the cache only where every pack is an aligned line, so widths of both kinds run. */
TEST(streamed_results_are_the_same) {
    if (!on_cpu())
        skip();
    for (int size = 31; size <= 33; size++) {
        tp_check_line("--window 2 --alignment 64 --pipeline rows:stream=1 --shape 2x2x6x%d",
                      2 * size);
        tp_check_line("--op avg --window 2 --grad --layout nhwc --alignment 64 --pipeline "
                      "strip:stream=1 --shape 2x6x5x%d",
                      size);
    }
}

TEST(routes_cross_the_boxes_of_large_planes) {
    if (!on_cpu())
        skip();
    const char *problem = "--grad --output-index --window 9 --stride 1 --pad 4";
    sweep(problem, "route:", 4, "2x2x9x%d", 9, 1);
    tp_check_line("%s --pipeline route --shape 1x1x150x131", problem);
    tp_check_line(
        "%s --pipeline route --index-mode window --index-type u8 --layout nhwc --shape 1x70x61x5",
        problem);
}

TEST(the_last_pack_of_odd_channels_steps_back) {
    for (int channels = 5; channels < 12; channels++) {
        tp_check_line(
            "--window 3 --stride 2 --pad 1 --output-index --layout nhwc --shape 2x7x9x%d %s",
            channels, on_cpu() ? "--pipeline strip" : "");
        tp_check_line("--op avg --window global --layout nhwc --shape 2x7x9x%d", 16 + channels);
    }
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_interleave_every_length),
        cmocka_unit_test(strips_take_every_count_of_channels),
        cmocka_unit_test(spans_fold_and_spread_every_length),
        cmocka_unit_test(spans_take_every_count_of_planes_and_channels),
        cmocka_unit_test(boxes_transpose_every_count_of_planes_and_positions),
        cmocka_unit_test(boxes_cut_large_planes_along_every_axis),
        cmocka_unit_test(spreads_end_anywhere_in_a_band_or_group),
        cmocka_unit_test(scans_end_anywhere_in_a_run),
        cmocka_unit_test(scans_along_rows_end_anywhere_in_a_pack),
        cmocka_unit_test(few_channels_become_one_long_row),
        cmocka_unit_test(adaptive_windows_and_long_strides_take_every_length),
        cmocka_unit_test(streamed_results_are_the_same),
        cmocka_unit_test(routes_cross_the_boxes_of_large_planes),
        cmocka_unit_test(the_last_pack_of_odd_channels_steps_back),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
