/* The layouts of a single picture or sequence. */
#include "tests/command/scratch.h"

TEST(every_file_of_a_picture_has_its_axes) {
    write_npy("x.npy", "<f4", "2, 4", X);
    write_npy("m.npy", "|b1", "1, 4", DATA(uint8_t, 1, 0, 1, 1));
    write_npy("old.npy", "<f4", "1, 2", DATA(float, 10, 20));
    succeeds(RUN
             "--layout hw x.npy --mask m.npy --blend 1 --prior old.npy -o y.npy --indices i.npy");
    assert_npy("y.npy", "<f4", "1, 2", DATA(float, 13, 28));
    assert_npy("i.npy", "<i8", "1, 2", DATA(int64_t, 4, 6));
    succeeds(GRAD "--layout HW y.npy --input x.npy --mask m.npy -o dx.npy");
    assert_npy("dx.npy", "<f4", "2, 4", DATA(float, 0, 0, 0, 0, 13, 0, 28, 0));
    succeeds(
        "unpool --device cpu --window 2 --layout hw y.npy --indices i.npy --shape 2x4 -o z.npy");
    assert_npy("z.npy", "<f4", "2, 4", DATA(float, 0, 0, 0, 0, 13, 0, 28, 0));
}

TEST(channels_may_lie_on_either_side) {
    write_npy("x.npy", "<f4", "2, 2, 2", X);
    succeeds(RUN "--layout hwc x.npy -o y.npy");
    assert_npy("y.npy", "<f4", "1, 1, 2", DATA(float, 8, 7));
    succeeds(RUN "--layout chw --out-layout hwc x.npy -o y.npy");
    assert_npy("y.npy", "<f4", "1, 1, 2", Y);
    write_header_and_data("x.npy", 1, "{'descr': '<f4', 'fortran_order': True, 'shape': (2,2,2)}",
                          X);
    succeeds(RUN "--layout hwc x.npy -o y.npy");
    assert_npy("y.npy", "<f4", "1, 1, 2", Y);
}

TEST(a_series_has_one_axis) {
    write_npy("x.npy", "<f4", "8,", X);
    succeeds(RUN "--layout w x.npy -o y.npy");
    assert_npy("y.npy", "<f4", "4,", DATA(float, 5, 2, 4, 8));
    refuses(2, RUN "x.npy -o y.npy", "--layout w");
}

TEST(shapes_have_the_layouts_axes) {
    succeeds("shape --window 2 --layout hwc --out-layout chw --shape 6x8x3");
    assert_string_equal(output, "3x3x4\n");
    succeeds("shape --roi-align 7 --max-boxes 9 --layout hwc --shape 6x8x3");
    assert_string_equal(output, "9x7x7x3\n");
    succeeds("gen --window 2 --layout hwc --shape ?x?x3 --target gfx942 --launcher f");
    assert_contains(output, "void *stream, int64_t h, int64_t w);");
    refuses(2, "shape --window 2 --layout hw --shape 1x6x8",
            "3 axes (1x6x8), but --layout hw has 2");
    refuses(2, "shape --window 2 --layout hw --out-layout hwc --shape 6x8",
            "does not have the axes");
    refuses(2, "shape --window 2 --out-layout hwc --shape 1x6x8", "does not have the axes");
    refuses(2, "shape --window 2 --layout hw --shape 6x8 --x-strides 8,1", "use nchw");
    write_x();
    refuses(2, RUN "--layout hwc x.npy -o y.npy", "x.npy has 4 axes (1x1x2x4), but --layout hwc");
}

TEST(three_axes_are_not_taken_for_four) {
    write_npy("x.npy", "<f4", "2, 2, 2", X);
    refuses(2, RUN "--layout nhwc x.npy -o y.npy", "write hwc for one picture, or nwc");
    refuses(2, GRAD "--op sum --layout nhwc x.npy --shape 2x4x2 -o dx.npy", "is ambiguous");
    succeeds(RUN "--layout nchw x.npy -o y.npy");
    assert_contains(errors, "write chw for one picture");
    succeeds(RUN "--layout channels-last x.npy -o y.npy");
    assert_npy("y.npy", "<f4", "2, 1, 2", DATA(float, 2, 5, 8, 7));
    assert_string_equal(errors, "");
    succeeds("shape --window 2 --layout nhwc --shape 2x2x2");
    assert_string_equal(output, "2x1x2\n");
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(every_file_of_a_picture_has_its_axes),
        IN_SCRATCH(channels_may_lie_on_either_side), IN_SCRATCH(a_series_has_one_axis),
        IN_SCRATCH(shapes_have_the_layouts_axes), IN_SCRATCH(three_axes_are_not_taken_for_four)};
    if (count != 2)
        return 2;
    command_path = arguments[1];
    return cmocka_run_group_tests(tests, NULL, NULL);
}
