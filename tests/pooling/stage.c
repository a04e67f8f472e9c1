/* The edges of the tiles of `stage`. Little shared memory makes many tiles of small tensors, and
 * sizes are arguments, so each kernel is compiled once and runs a whole range of them. */
#include "src/plan/plan.h"
#include "tests/support/case.h"

#include <stdio.h>

#define SMALL "threads=64,shared=1024"

static void needs_gpu(void) {
    if (tp_test_chip()->vendor == TP_VENDOR_CPU)
        skip();
}

/* Requires that the line passes, and that its tiles are cut as the test means them to be. */
static void check_tiles(const char *problem, const char *shape, int runs_axis) {
    tp_case test;
    tp_case_open(&test, "%s --shape %s", problem, shape);
    const tp_launch *launch = &test.trial.plan->schedule.launch[0];
    require_that(launch->key.shared_bytes && launch->key.runs_axis == runs_axis &&
                     launch->units_per_sample > 1,
                 "%s has %d tiles with runs on axis %d", test.line, (int)launch->units_per_sample,
                 launch->key.runs_axis);
    require(tp_case_passes(&test, 1));
    tp_case_close(&test);
}

/* `shape` has a %d for each size from `first` on. Nine sizes put a run's ends at every place in a
 * chunk of 16-bit elements. */
static void sweep(const char *problem, const char *shape, int first, int runs_axis) {
    needs_gpu();
    for (int size = first; size < first + 9; size++) {
        char sized[64];
        snprintf(sized, sizeof sized, shape, size);
        check_tiles(problem, sized, runs_axis);
    }
}

TEST(tiles_of_planes_and_of_rows) {
    const char *forward = "--window 3 --stride 2 --pad 1 --type f16 --alignment 1 --output-index "
                          "--index-mode window --index-type u8 "
                          "--pipeline stage:width=1,columns=3,band=2," SMALL;
    sweep(forward, "2x23x5x%d", 3, 0);
    sweep(forward, "2x2x%dx21", 23, 0);
}

TEST(gradient_bands_start_in_the_padding) {
    const char *backward = "--grad --op absmax --window 3 --stride 2 --pad 1 --output-index "
                           "--alignment 1 --pipeline stage:columns=1,band=1," SMALL;
    sweep(backward, "2x2x%dx9", 15, 0);
}

TEST(rows_longer_than_a_tile_are_several_runs) {
    sweep("--op avg --window 3 --stride 1 --pad 1 --type bf16 --alignment 1 "
          "--pipeline stage:columns=3,band=1," SMALL,
          "1x2x4x%d", 200, TP_H);
}

TEST(slices_of_a_volume_are_several_runs) {
    sweep("--window 2 --pad 1 --rounding ceil --alignment 1 --pipeline stage:band=1," SMALL,
          "1x2x4x%dx13", 12, TP_D);
}

TEST(a_pack_of_planes_is_several_runs) {
    sweep("--window 3 --stride 1 --pad 1 --type f16 --pipeline stage:width=2,band=2," SMALL,
          "1x3x%dx17", 14, TP_C);
}

TEST(windows_that_skip_sources_or_lie_in_the_padding) {
    const char *window = "--op sum --window 2 --stride 5 --dilation 2 --pad 7 --alignment 1";
    char problem[256];
    for (int backward = 0; backward < 2; backward++) {
        snprintf(problem, sizeof problem, "%s --grad=%s --pipeline stage:band=1," SMALL, window,
                 backward ? "yes" : "no");
        sweep(problem, "1x2x%d", 400, 0);
    }
}

TEST(few_channels_and_one_byte_elements) {
    sweep("--window 2 --type u8 --layout nhwc --alignment 1 --pipeline stage:band=1," SMALL,
          "2x14x%dx3", 25, 0);
}

TEST(scanned_and_adaptive_windows) {
    sweep("--window 19 --stride 1 --pad 9 --output-index --pipeline stage:run=7," SMALL, "2x2x%d",
          150, 0);
    sweep("--op avg --adaptive 11x5 --pipeline stage:" SMALL, "1x3x%dx16", 20, 0);
    sweep("--op avg --adaptive 11x5 --grad --pipeline stage:width=4," SMALL, "1x3x%dx16", 20, 0);
}

TEST(gaps_and_reversed_rows_are_never_copied_over) {
    needs_gpu();
    check_tiles("--op avg --window 3 --stride 1 --pad 1 --type bf16 --alignment 1 --x-strides "
                "900,400,-41,1 --y-strides 1000,450,43,1 --pipeline stage:columns=3,band=1," SMALL,
                "2x2x9x37", TP_H);
}

/* Not staged, but the other way in which a GPU avoids partial packs. */
TEST(the_last_pack_of_odd_channels_steps_back) {
    for (int channels = 5; channels < 12; channels++) {
        tp_check_line("--window 3 --stride 2 --pad 1 --output-index --layout nhwc --shape 2x7x9x%d "
                      "--pipeline strip",
                      channels);
        tp_check_line("--op avg --window global --layout nhwc --shape 2x7x9x%d", 16 + channels);
    }
}

TEST(what_does_not_fit_is_refused) {
    needs_gpu();
    static const char *const lines[][2] = {
        {"--window global --shape 1x2x64x64 --pipeline stage:" SMALL, "fits 1024 bytes"},
        {"--window 2 --shape 1x2x8x8 --x-strides 256,128,16,2 --pipeline stage", "no gaps"},
        {"--window 2 --shape 1x2x8x8 --pipeline stage:shared=1000", "multiple of 16"}};
    for (int i = 0; i < COUNT(lines); i++) {
        tp_case test;
        assert_fails(tp_case_try_open(&test, TILEPOOL_KERNELS_COMPILE, lines[i][0]),
                     TILEPOOL_UNSUPPORTED, lines[i][1]);
        tp_case_close(&test);
    }
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiles_of_planes_and_of_rows),
        cmocka_unit_test(gradient_bands_start_in_the_padding),
        cmocka_unit_test(rows_longer_than_a_tile_are_several_runs),
        cmocka_unit_test(slices_of_a_volume_are_several_runs),
        cmocka_unit_test(a_pack_of_planes_is_several_runs),
        cmocka_unit_test(windows_that_skip_sources_or_lie_in_the_padding),
        cmocka_unit_test(few_channels_and_one_byte_elements),
        cmocka_unit_test(scanned_and_adaptive_windows),
        cmocka_unit_test(gaps_and_reversed_rows_are_never_copied_over),
        cmocka_unit_test(the_last_pack_of_odd_channels_steps_back),
        cmocka_unit_test(what_does_not_fit_is_refused),
    };
    (void)count;
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
