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

TEST(rows_split_and_weave_every_length) {
    sweep("--window 3 --stride 2 --pad 1 --output-index", "rows:band=2,", 4, "2x2x5x%d", 2, 5);
    sweep("--window 3 --stride 2 --pad 1 --output-index --grad", "rows:band=2,", 4, "2x2x5x%d", 2,
          5);
    sweep("--op min --window 2x4 --pad 1 --type bf16", "rows:", 2, "1x2x3x%d", 2, 5);
    sweep("--op avg --window 3 --stride 1 --pad 1 --type f16", "rows:", 4, "1x2x4x%d", 2, 3);
}

TEST(strips_take_every_count_of_channels) {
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

TEST(scans_end_anywhere_in_a_run) {
    sweep("--window 9 --stride 1 --pad 4 --output-index", "scan:run=4,", 4, "1x2x19x%d", 3, 2);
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

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_split_and_weave_every_length),
        cmocka_unit_test(strips_take_every_count_of_channels),
        cmocka_unit_test(spans_fold_and_spread_every_length),
        cmocka_unit_test(scans_end_anywhere_in_a_run),
        cmocka_unit_test(routes_cross_the_boxes_of_large_planes),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
