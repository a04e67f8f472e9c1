/* `patch` and `cross` at the edges of their tiles. Each line must get the pipeline that it is there
 * for. */
#include "problems/tensor.h"
#include "src/plan/plan.h"
#include "src/reference/element.h"
#include "tests/support/case.h"

#include <math.h>
#include <stdio.h>

static void needs_gpu(void) {
    if (tp_test_chip()->vendor == TP_VENDOR_CPU)
        skip();
}

static void open_as(tp_case *test, tp_pipeline pipeline, const char *line) {
    needs_gpu();
    tp_case_open(test, "%s", line);
    const tp_schedule *schedule = &test->harness.plan->schedule;
    require_that(!strcmp(schedule->launch[schedule->main].key.pipeline, tp_pipeline_name(pipeline)),
                 "%s runs %s", line, schedule->pipeline);
}

static void check(tp_pipeline pipeline, const char *line) {
    tp_case test;
    open_as(&test, pipeline, line);
    require(tp_case_passes(&test, 1));
    tp_case_close(&test);
}

TEST(tiles_lack_outputs_and_meet_padding_on_every_side) {
    check(TP_PIPELINE_PATCH,
          "--window 3 --stride 2 --pad 1 --output-index --type f16 --alignment 1 "
          "--shape 2x3x13x21 --pipeline patch:columns=4,band=3");
    check(TP_PIPELINE_PATCH, "--window 3 --stride 2 --pad 1 --output-index --grad --type bf16 "
                             "--index-mode window --index-type u8 --alignment 1 --shape 2x3x13x21 "
                             "--pipeline patch:columns=6,band=4");
    check(TP_PIPELINE_PATCH, "--op avg --window 5 --stride 1 --pad-before 4x1 --pad-after 2x4 "
                             "--layout nhwc --type u8 --shape 2x7x10x3 "
                             "--pipeline patch:columns=4,band=3,group=3");
    check(TP_PIPELINE_PATCH, "--op min --nan skip --index-mode flat-colmajor --window 3 --stride 1 "
                             "--dilation 2 --pad 2 --shape 1x2x3x4");
}

TEST(tiles_of_a_dilated_window_are_interleaved) {
    check(TP_PIPELINE_PATCH,
          "--op avg --window 3 --stride 1 --dilation 3x2 --pad 4x1 --layout nhwc "
          "--shape 1x11x13x4 --pipeline patch:columns=2,band=3,group=2");
    check(TP_PIPELINE_PATCH,
          "--grad --index-type i32 --window 3 --stride 1 --dilation 2x3 --pad 2x1 "
          "--layout nhwc --shape 1x9x14x4 --pipeline patch:columns=3,band=2,group=2");
    /* The last tiles have no column, and a sanitizer sees whether they read an old result. */
    check(TP_PIPELINE_PATCH,
          "--op avg --blend 2 --window 3 --stride 1 --dilation 4 --pad 4 "
          "--layout nwc --shape 1x9x4 --pipeline patch:columns=2,band=1,group=2");
}

/* `shape` has a %d for the height, and one for the width. A layer has few kernels, so these compile
 * little. */
static void check_sizes(tp_pipeline pipeline, const char *layer, const char *shape, int least,
                        int most) {
    for (int width = least; width <= most; width++) {
        char line[256];
        const int length = snprintf(line, sizeof line, "%s --shape ", layer);
        snprintf(line + length, sizeof line - length, shape, least + width * 7 % 13, width);
        check(pipeline, line);
    }
}

TEST(a_layers_kernels_serve_every_size) {
    check_sizes(TP_PIPELINE_PATCH, "--window 3 --stride 2 --pad 1 --rounding ceil --type f16",
                "2x2x%dx%d", 1, 52);
    check_sizes(TP_PIPELINE_PATCH, "--grad --index-type i32 --window 3 --stride 2", "2x2x%dx%d", 3,
                18);
    check_sizes(TP_PIPELINE_PATCH, "--op avg --grad --window 4 --stride 3 --pad same-lower",
                "1x1x%dx%d", 1, 18);
    check_sizes(TP_PIPELINE_PATCH, "--op avg --adaptive 3 --layout nhwc", "1x%dx%dx2", 7, 20);
    check_sizes(TP_PIPELINE_CROSS, "--window 9 --stride 1 --pad 4 --output-index --grad",
                "1x2x%dx%d", 1, 13);
    check_sizes(TP_PIPELINE_CROSS, "--window 7 --stride 1 --pad 3 --output-index", "1x3x%dx%d", 1,
                20);
}

/* On NVIDIA these rows begin at an odd byte, and are read two bytes at a time. */
TEST(rows_of_bytes_begin_anywhere) {
    check(TP_PIPELINE_PATCH, "--window 7 --stride 1 --pad 3 --type u8 --shape 2x4x30");
    check(TP_PIPELINE_PATCH, "--window 5 --stride 1 --pad 1 --grad --shape 2x4x14x14");
}

TEST(a_last_window_may_begin_gigabytes_past_its_image) {
    check(TP_PIPELINE_PATCH, "--window 1x2 --stride 1000x1000 --rounding ceil-keep "
                             "--shape 1x1x2x600000");
}

TEST(windows_may_lie_wholly_in_the_padding) {
    check(TP_PIPELINE_PATCH, "--window 2 --stride 1 --pad 3 --output-index --shape 1x2x3x9");
    check(TP_PIPELINE_PATCH, "--window 2 --stride 1 --dilation 4 --pad 3 --shape 1x2x2x3");
    check(TP_PIPELINE_CROSS, "--window 7 --stride 1 --pad 8 --output-index --shape 1x2x3x9");
}

/* The line is from a tuning file, and its tile is as wide as its image. */
TEST(a_stored_shape_that_fits_no_more_gives_way_to_the_usual_one) {
    check(TP_PIPELINE_PATCH, "--op avg --adaptive 6 --shape 1x2x16x16 "
                             "--pipeline patch:columns=6,band=1,group=1");
    check(TP_PIPELINE_CROSS, "--window 31 --stride 1 --pad 15 --shape 1x1x40x40 "
                             "--pipeline cross:columns=40,band=40,threads=64");
}

TEST(slices_are_depths_and_adaptive_rows) {
    check(TP_PIPELINE_PATCH, "--grad --index-mode window --window 2 --stride 1 --shape 1x1x4x4x4");
    check(TP_PIPELINE_PATCH, "--window 3 --stride 1 --pad 1 --output-index --shape 1x2x4x5x9");
    check(TP_PIPELINE_PATCH, "--op avg --window 3 --stride 2x1x1 --pad 2x1x0 --shape 1x2x4x5x9");
    check(TP_PIPELINE_PATCH, "--op avg --grad --window 2 --stride 3x2x2 --pad 1 --layout nhwc "
                             "--shape 1x8x5x6x4");
    check(TP_PIPELINE_PATCH, "--adaptive 7x6 --output-index --type bf16 --shape 2x3x10x16");
    check(TP_PIPELINE_PATCH,
          "--op avg --adaptive 3x13x7 --grad --layout nhwc --shape 1x5x9x10x4 --pipeline patch");
}

/* Tiles that overlap store some results twice, so both must be the same. */
TEST(no_shape_of_patch_changes_the_order_of_a_sum) {
    tp_case small, large;
    open_as(&small, TP_PIPELINE_PATCH,
            "--op avg --window 3 --stride 1 --pad 1 --shape 1x2x9x11 "
            "--pipeline patch:columns=3,band=2");
    open_as(&large, TP_PIPELINE_PATCH,
            "--op avg --window 3 --stride 1 --pad 1 --shape 1x2x9x11 "
            "--pipeline patch:columns=4,band=5");
    for (int i = 0; i < 2; i++) {
        tp_case *test = i ? &large : &small;
        tp_harness_fill(&test->harness, TP_DATA_SMOOTH, 1);
        assert_ok(tp_case_run(test));
    }
    assert_memory_equal(tp_harness_host(&small.harness, TP_BUFFER_Y),
                        tp_harness_host(&large.harness, TP_BUFFER_Y),
                        tp_tensor_elements(&small.harness.job.y) * sizeof(float));
    tp_case_close(&small);
    tp_case_close(&large);
}

TEST(blocks_end_anywhere_in_a_plane_or_among_the_channels) {
    check(TP_PIPELINE_CROSS, "--window 9x13 --stride 1 --pad 4x6 --output-index --type f16 "
                             "--shape 1x2x23x131 --pipeline cross:columns=7,band=4,threads=64");
    check(TP_PIPELINE_CROSS, "--op avg --window 11 --stride 2 --pad 5 --grad --layout nhwc "
                             "--shape 1x21x47x19 --pipeline cross:threads=128");
    check(TP_PIPELINE_CROSS, "--op absmax --nan skip --index-mode window --window 12 --stride 1x2 "
                             "--pad 3 --shape 2x7x20x20 --pipeline cross");
}

/* The seeded indices are any taps, so these take many rounds. */
TEST(gradients_take_indices_that_no_pooling_made) {
    check(TP_PIPELINE_CROSS, "--grad --window 13 --stride 1 --pad 6 --index-mode window "
                             "--index-type u8 --shape 1x3x37x90");
    check(TP_PIPELINE_CROSS, "--grad --window 9x10 --stride 2x1 --pad 4 --index-mode sample "
                             "--layout nhwc --shape 2x19x20x5 --pipeline cross");
}

TEST(a_window_of_31_by_31_takes_one_launch_and_no_workspace) {
    static const char *const modes[] = {"--op avg --stride 3", "--stride 1 --output-index",
                                        "--stride 1 --output-index --grad"};
    for (int i = 0; i < COUNT(modes); i++) {
        tp_case test;
        char line[256] = "--window 31 --pad 15 --layout nhwc --shape 1x33x40x3 ";
        open_as(&test, TP_PIPELINE_CROSS, strncat(line, modes[i], 64));
        assert_int_equal(tp_case_plan(&test).launches, 1);
        assert_int_equal(tp_case_plan(&test).workspace_bytes, 0);
        require(tp_case_passes(&test, 1));
        tp_case_close(&test);
    }
}

/* Seeded data with NaNs has them in nearly every thread. Here x is `rest`, but for one NaN. */
static void check_lone_nans(tp_pipeline pipeline, const char *line, double rest) {
    tp_case test;
    open_as(&test, pipeline, line);
    const int64_t elements = tp_tensor_elements(&test.harness.job.x);
    for (int64_t nan = -1; nan < elements; nan += 1 + elements / 40) {
        for (int64_t i = 0; i < elements; i++)
            tp_element_store(test.harness.job.problem.in_type,
                             tp_harness_host(&test.harness, TP_BUFFER_X), i, i == nan ? NAN : rest);
        assert_ok(tp_case_run(&test));
        assert_ok(tp_harness_verify(&test.harness, NULL));
    }
    tp_case_close(&test);
}

TEST(no_nan_and_no_window_of_minus_infinity_is_lost) {
    check_lone_nans(TP_PIPELINE_PATCH, "--window 3 --stride 2 --pad 1 --shape 1x1x6x6", 1);
    check_lone_nans(TP_PIPELINE_PATCH,
                    "--window 3 --stride 1 --pad 2 --output-index --shape 1x1x5x7", -INFINITY);
    check_lone_nans(TP_PIPELINE_CROSS,
                    "--window 9 --stride 1 --pad 4 --shape 1x1x17x18 --pipeline cross", 1);
    check_lone_nans(
        TP_PIPELINE_CROSS,
        "--window 9 --stride 1 --pad 8 --output-index --shape 1x1x17x18 --pipeline cross",
        -INFINITY);
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiles_lack_outputs_and_meet_padding_on_every_side),
        cmocka_unit_test(tiles_of_a_dilated_window_are_interleaved),
        cmocka_unit_test(a_layers_kernels_serve_every_size),
        cmocka_unit_test(rows_of_bytes_begin_anywhere),
        cmocka_unit_test(a_last_window_may_begin_gigabytes_past_its_image),
        cmocka_unit_test(windows_may_lie_wholly_in_the_padding),
        cmocka_unit_test(a_stored_shape_that_fits_no_more_gives_way_to_the_usual_one),
        cmocka_unit_test(slices_are_depths_and_adaptive_rows),
        cmocka_unit_test(no_shape_of_patch_changes_the_order_of_a_sum),
        cmocka_unit_test(blocks_end_anywhere_in_a_plane_or_among_the_channels),
        cmocka_unit_test(gradients_take_indices_that_no_pooling_made),
        cmocka_unit_test(a_window_of_31_by_31_takes_one_launch_and_no_workspace),
        cmocka_unit_test(no_nan_and_no_window_of_minus_infinity_is_lost),
    };
    (void)count;
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
