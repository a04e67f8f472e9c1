/* Global, adaptive and large separate windows on a GPU, and their gradients. Sizes are arguments of
 * these kernels, so each test takes a few kernels through the sizes at which their paths change. */
#include "tests/support/case.h"

/* `format` has one %d, for each of `sizes` up to a zero. */
static void sweep(const char *pipeline, const char *format, const int *sizes) {
    if (tp_test_chip()->vendor == TP_VENDOR_CPU)
        skip();
    for (; *sizes; sizes++) {
        tp_case test;
        tp_case_open(&test, format, *sizes);
        require_that(tp_case_runs_on(&test, pipeline), "%s does not run on %s", test.line,
                     pipeline);
        require(tp_case_passes(&test, (uint64_t)*sizes));
        tp_case_close(&test);
    }
}

#define SIZES(...) ((const int[]){__VA_ARGS__, 0})

/* From one lane to several waves. Eight planes are whole packs, which NVIDIA reads aligned. */
TEST(a_plane_has_any_length) {
    sweep("tile", "--op avg --window global --type f16 --shape 2x8x%d",
          SIZES(2, 5, 8, 9, 17, 49, 65, 257, 1031, 2051, 8200));
    sweep("tile", "--window global --output-index --shape 2x4x%d", SIZES(4, 5, 7, 49, 130, 4101));
    sweep("tile", "--window global --type bf16 --alignment 1 --shape 2x3x%d", SIZES(8, 9, 15, 49));
}

TEST(a_window_ends_anywhere_in_an_iteration) {
    sweep("tile", "--window global --output-index --shape 2x4x%d --block-shape 1x1,32x16,32x8,1x4",
          SIZES(29, 30, 31, 32, 33, 34));
    /* Three waves, and a thread tile of two packs. */
    sweep("tile", "--op avg --window global --shape 2x4x%d --block-shape 1x3,1x1536,1x512,1x8",
          SIZES(31, 1540));
}

TEST(the_last_part_of_a_split_may_be_shorter_than_a_pack) {
    sweep("tile", "--op avg --window global --type f16 --shape 2x8x%d --pipeline tile:split=64",
          SIZES(128, 129, 135, 137));
    sweep("tile", "--window global --output-index --shape 1x4x%d --pipeline tile:split=16",
          SIZES(32, 33, 35, 600));
}

TEST(masks_lie_as_the_planes_do_or_are_shared) {
    sweep("tile", "--op avg --window global --shape 2x4x%1$d --mask-shape 2x4x%1$d", SIZES(7, 50));
    sweep("tile", "--op avg --window global --shape 2x4x%1$d --mask-shape 2x1x%1$d", SIZES(7, 50));
    sweep(
        "tile",
        "--op avg --window global --type f16 --layout nwc --shape 2x%1$dx70 --mask-shape 2x%1$dx1",
        SIZES(1, 8, 9, 49, 200));
}

TEST(a_window_on_one_axis_may_be_cut_by_padding) {
    sweep("tile", "--window 9 --stride 4 --pad 10 --output-index --shape 1x4x%d --pipeline tile",
          SIZES(8, 13, 30));
    sweep("tile", "--op avg --adaptive 3 --shape 2x4x%d --pipeline tile", SIZES(13, 50, 701));
}

TEST(columns_end_anywhere_in_a_row) {
    sweep("tile", "--op avg --adaptive 3x2 --type f16 --shape 1x2x59x%d", SIZES(27, 33, 81, 600));
    sweep("tile", "--adaptive 2x3 --output-index --shape 1x2x41x%d", SIZES(40, 59));
    sweep("tile",
          "--window 17x20 --pad 3 --output-index --layout nhwc --shape 1x30x%dx6 "
          "--pipeline tile",
          SIZES(14, 41));
}

/* Packs of a gradient run from one plane into the next, and with 19 planes past the sample. */
TEST(a_gradient_crosses_planes) {
    sweep("spread", "--grad --op avg --window global --type f16 --shape 2x32x%d",
          SIZES(5, 8, 9, 49, 1025));
    sweep("spread", "--grad --window global --index-mode flat --blend 1 --shape 2x19x%d",
          SIZES(4, 5, 49));
}

/* Blocks end within a row, a plane and a sample. With 37 channels the last group is partial. */
TEST(adaptive_gradients_share_their_windows) {
    sweep("spread", "--grad --op avg --adaptive 7x6 --type f16 --shape 2x37x10x%d",
          SIZES(5, 7, 16, 60, 300));
    /* Planes so small that the rows of one block run through several groups of them. */
    sweep("spread", "--grad --adaptive 6 --output-index --type f16 --shape 2x64x5x%d", SIZES(13));
    sweep("spread", "--grad --adaptive 2x3x2 --output-index --shape 2x8x5x7x%d", SIZES(3, 21));
    sweep("span", "--grad --op avg --adaptive 3x4 --layout nhwc --shape 2x7x%dx52", SIZES(3, 9));
    sweep("span", "--grad --op avg --window 16 --pipeline span --shape 1x5x17x%d", SIZES(16, 35));
}

/* NVIDIA's aligned packs begin at other taps in each plane, but at the same in each sample. */
TEST(a_sample_has_the_same_bits_in_any_batch) {
    if (tp_test_chip()->vendor == TP_VENDOR_CPU)
        skip();
    enum { TAPS = 49, BATCH = 3 };
    for (int channels = 3; channels <= 4; channels++) {
        tp_case one, many;
        tp_case_open(&one, "--op sum --window global --shape 1x%dx%d", channels, TAPS);
        tp_case_open(&many, "--op sum --window global --shape %dx%dx%d", BATCH, channels, TAPS);
        tp_harness_fill(&one.harness, TP_DATA_SMOOTH, 1);
        float *x = tp_harness_host(&many.harness, TP_BUFFER_X);
        for (int n = 0; n < BATCH; n++)
            memcpy(x + (ptrdiff_t)n * channels * TAPS, tp_harness_host(&one.harness, TP_BUFFER_X),
                   sizeof *x * channels * TAPS);
        assert_ok(tp_case_run(&one));
        assert_ok(tp_case_run(&many));
        const float *y = tp_harness_host(&many.harness, TP_BUFFER_Y);
        for (int n = 0; n < BATCH; n++)
            assert_memory_equal(y + (ptrdiff_t)n * channels,
                                tp_harness_host(&one.harness, TP_BUFFER_Y), sizeof *y * channels);
        tp_case_close(&one);
        tp_case_close(&many);
    }
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plane_has_any_length),
        cmocka_unit_test(a_window_ends_anywhere_in_an_iteration),
        cmocka_unit_test(the_last_part_of_a_split_may_be_shorter_than_a_pack),
        cmocka_unit_test(masks_lie_as_the_planes_do_or_are_shared),
        cmocka_unit_test(a_window_on_one_axis_may_be_cut_by_padding),
        cmocka_unit_test(columns_end_anywhere_in_a_row),
        cmocka_unit_test(a_gradient_crosses_planes),
        cmocka_unit_test(adaptive_gradients_share_their_windows),
        cmocka_unit_test(a_sample_has_the_same_bits_in_any_batch),
    };
    (void)count;
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
