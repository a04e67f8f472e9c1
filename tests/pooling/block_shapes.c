/* A block shape that is given is obeyed or refused. */
#include "problems/block_shape.h"
#include "tests/support/case.h"

/* No step, a cross-lane and a cross-wave step, and a cross-lane step alone. */
static const char *const SHAPES[] = {"1x1,128x1,128x1,2x1", "2x2,2x1024,1x512,1x8",
                                     "4x1,128x128,32x128,8x8"};

static void check_each_shape(const char *flags, const char *const *sizes) {
    if (tp_test_chip()->vendor == TP_VENDOR_CPU)
        skip();
    for (int s = 0; s < COUNT(SHAPES); s++) {
        for (const char *const *size = sizes; *size; size++) {
            tp_case test;
            tp_case_open(&test, "%s %s --block-shape %s", flags, *size, SHAPES[s]);
            const tilepool_plan_info info = tp_case_plan(&test);
            assert_memory_equal(info.pipeline, "tile", 4);
            assert_string_equal(tp_block_shape_text(&info.block_shape).chars, SHAPES[s]);
            assert_true(tp_case_passes(&test, size - sizes));
            tp_case_close(&test);
        }
    }
}

/* One tap, and both sides of a wave tile's and a block tile's edge on M and on N. */
static const char *const EDGES[] = {"--shape 1x1x1",    "--shape 1x127x129", "--shape 1x129x127",
                                    "--shape 2x64x128", "--shape 1x3x513",   "--shape 1x2x1023",
                                    "--shape 1x1x1024", "--shape 1x3x2049",  NULL};

TEST(ties_go_by_tap_number_across_lanes_and_waves) {
    check_each_shape("--op max --output-index --window global", EDGES);
}

TEST(sums_merge_across_lanes_and_waves) {
    check_each_shape("--op avg --type f16 --window global", EDGES);
}

TEST(backward_gathers_across_lanes_and_waves) {
    check_each_shape("--grad --op avg --layout nhwc --stride 1",
                     (const char *[]){"--window 12x13 --pad 7 --shape 1x9x15x2",
                                      "--window 25x24 --pad 24 --shape 1x2x3x1", NULL});
}

TEST(small_windows_may_overlap_and_have_padding) {
    check_each_shape("--op min",
                     (const char *[]){"--window 3 --stride 2 --pad 1 --shape 2x3x9x11",
                                      "--window 2x5 --stride 1x3 --pad 1x4 --shape 1x2x6x7", NULL});
}

TEST(a_shape_that_cannot_run_is_refused) {
    const bool on_cpu = tp_test_chip()->vendor == TP_VENDOR_CPU;
    tp_case test;
    assert_int_not_equal(
        tp_case_try_open(&test, TILEPOOL_KERNELS_COMPILE,
                         on_cpu ? "--window 2 --shape 1x1x8 --block-shape 1x1,128x1,128x1,2x1"
                                : "--window 2 --shape 1x1x8 --block-shape 64x1,4096x1,64x1,1x1"),
        TILEPOOL_OK);
    assert_contains(tilepool_error(), on_cpu ? "emu" : "threads");
    tp_case_close(&test);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ties_go_by_tap_number_across_lanes_and_waves),
        cmocka_unit_test(sums_merge_across_lanes_and_waves),
        cmocka_unit_test(backward_gathers_across_lanes_and_waves),
        cmocka_unit_test(small_windows_may_overlap_and_have_padding),
        cmocka_unit_test(a_shape_that_cannot_run_is_refused),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
