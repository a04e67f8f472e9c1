/* Ranges and boxes in files, as people save them. */
#include "tests/command/scratch.h"

#include <math.h>

#define RANGES "run --device cpu --op sum --layout wc "
#define RANGES_GRAD "grad --device cpu --layout wc "
#define BOXES "run --device cpu --roi-pool 1 "

/* Four tokens of two channels. */
static void write_tokens(void) {
    write_npy("x.npy", "<f4", "4, 2", X);
    write_npy("o.npy", "<i8", "4,", DATA(int64_t, 0, 1, 1, 4));
}

static void write_boxes(void) {
    write_x();
    write_npy("b.npy", "<f4", "2, 5", DATA(float, 0, 0, 0, 1, 1, 0, 2, 0, 3, 0));
}

TEST(offsets_may_be_any_integers) {
    write_tokens();
    write_npy("i32.npy", "<i4", "4,", DATA(int32_t, 0, 1, 1, 4));
    write_npy("u8.npy", "|u1", "4,", DATA(uint8_t, 0, 1, 1, 4));
    write_npy("big.npy", ">u2", "4,", DATA(uint8_t, 0, 0, 0, 1, 0, 1, 0, 4));
    static const char *const lines[] = {
        RANGES "x.npy -o y.npy --offsets o.npy --verify", RANGES "x.npy -o y.npy --offsets i32.npy",
        RANGES "x.npy -o y.npy --offsets u8.npy", RANGES "x.npy -o y.npy --offsets big.npy",
        RANGES "x.npy -o y.npy --offsets o.npy --ranges 9 --verify"};
    for (int i = 0; i < COUNT(lines); i++) {
        succeeds(lines[i]);
        assert_npy("y.npy", "<f4", "3, 2", DATA(float, 1, 5, 0, 0, 13, 11));
    }
}

TEST(starts_and_ends_go_forward_and_back) {
    write_tokens();
    write_npy("s.npy", "<i8", "2,", DATA(int64_t, 0, 1));
    write_npy("e.npy", "<i2", "2,", DATA(int16_t, 2, 3));
#define BOTH "--starts s.npy --ends e.npy "
    succeeds(RANGES BOTH "--op max x.npy -o y.npy --indices i.npy");
    assert_npy("y.npy", "<f4", "2, 2", DATA(float, 2, 5, 3, 4));
    assert_npy("i.npy", "<i8", "2, 2", DATA(int64_t, 1, 0, 2, 2));
    succeeds(RANGES_GRAD BOTH "y.npy --shape 4x2 --indices i.npy -o dx.npy --ranges 5 --verify");
    assert_npy("dx.npy", "<f4", "4, 2", DATA(float, 0, 5, 2, 0, 3, 4, 0, 0));
    assert_string_equal(errors, "");
    write_npy("i.npy", "<i8", "2, 2", DATA(int64_t, 1, 0, 0, 2));
    refuses(2, "unpool --device cpu --layout wc " BOTH "y.npy --shape 4x2 --indices i.npy -o z.npy",
            "outside its own window");
}

TEST(there_may_be_no_range_or_box) {
    write_tokens();
    write_npy("one.npy", "<i8", "1,", DATA(int64_t, 0));
    write_npy("none.npy", "<f8", "0,", "", 0);
    succeeds(RANGES "x.npy -o y.npy --starts none.npy --ends none.npy");
    assert_npy("y.npy", "<f4", "0, 2", "", 0);
    succeeds(RANGES_GRAD "--op sum y.npy --input x.npy --offsets one.npy -o dx.npy --verify");
    assert_npy("dx.npy", "<f4", "4, 2", DATA(float, 0, 0, 0, 0, 0, 0, 0, 0));
    refuses(2, RANGES "x.npy -o y.npy --offsets none.npy", "N ranges have N + 1 offsets");
    write_x();
    write_npy("b.npy", "<f4", "0, 5", "", 0);
    succeeds(BOXES "x.npy -o y.npy --boxes b.npy");
    assert_npy("y.npy", "<f4", "0, 1, 1, 1", "", 0);
    refuses(2, "bench --roi-pool 1 --shape 1x1x2x4 --boxes none.npy", "no boxes to time");
}

TEST(bad_ranges_are_refused_with_their_place) {
    write_tokens();
    write_npy("back.npy", "<i8", "4,", DATA(int64_t, 0, 3, 2, 4));
    write_npy("long.npy", "<i8", "2,", DATA(int64_t, 0, 5));
    write_npy("minus.npy", "|i1", "2,", DATA(int8_t, -1, 2));
    write_npy("huge.npy", "<u8", "2,", DATA(uint64_t, 0, UINT64_MAX));
    write_npy("late.npy", "<i8", "4,", DATA(int64_t, 0, 2, 2, 4));
    write_npy("rows.npy", "<i8", "2, 2", DATA(int64_t, 0, 2, 2, 4));
    write_npy("real.npy", "<f4", "2,", DATA(float, 0, 2));
#define WITH RANGES "x.npy -o y.npy "
    refuses(2, WITH "--offsets back.npy", "back.npy: offsets[2] is 2, after 3");
    refuses(2, WITH "--offsets long.npy", "offsets[1] is 5, but it must be from 0 to 4");
    refuses(2, WITH "--offsets minus.npy", "offsets[0] is -1");
    refuses(2, WITH "--offsets huge.npy", "18446744073709551615");
    refuses(2, WITH "--starts late.npy --ends o.npy", "ends[1] is 1, before starts[1]");
    refuses(2, WITH "--starts o.npy --ends long.npy", "4 starts, but long.npy has 2 ends");
    refuses(2, WITH "--offsets rows.npy", "the shape is 2x2");
    refuses(2, WITH "--offsets real.npy", "the dtype is float32");
    refuses(2, WITH "--offsets o.npy --ranges 2", "3 ranges, but --ranges is 2");
    refuses(2, WITH "--offsets o.npy --window 2", "--window does not go with --offsets");
    refuses(2, WITH "--offsets o.npy --ends o.npy", "--offsets does not go with --ends");
    refuses(2, WITH "--starts o.npy", "--starts needs --ends");
    refuses(2, WITH "--ranges 3", "--offsets O.npy");
    refuses(2, RANGES "x.npy --offsets o.npy -o o.npy", "--offsets");
    refuses(2, "plan --shape 1x2x4 --offsets o.npy --target cpu", "has --ranges");
}

TEST(boxes_may_be_any_numbers) {
    write_boxes();
    write_npy("f64.npy", "<f8", "2, 5", DATA(double, 0, 0, 0, 1, 1, 0, 2, 0, 3, 0));
    write_header_and_data("i16.npy", 1, "{'descr': '<i2', 'fortran_order': True, 'shape': (2, 5)}",
                          DATA(int16_t, 0, 0, 0, 2, 0, 0, 1, 3, 1, 0));
    static const char *const lines[] = {BOXES "x.npy -o y.npy --boxes b.npy --verify",
                                        BOXES "x.npy -o y.npy --boxes f64.npy",
                                        BOXES "x.npy -o y.npy --boxes i16.npy --max-boxes 7"};
    for (int i = 0; i < COUNT(lines); i++) {
        succeeds(lines[i]);
        assert_npy("y.npy", "<f4", "2, 1, 1, 1", DATA(float, 5, 2));
    }
}

TEST(the_boxes_of_one_picture_keep_their_axis) {
    write_boxes();
    write_npy("x.npy", "<f4", "2, 4", X);
    succeeds(BOXES "--layout hw x.npy -o y.npy --boxes b.npy --indices i.npy");
    assert_npy("y.npy", "<f4", "2, 1, 1", DATA(float, 5, 2));
    succeeds("grad --device cpu --roi-pool 1 --layout hw y.npy --shape 2x4 --boxes b.npy "
             "--indices i.npy -o dx.npy --verify");
    assert_npy("dx.npy", "<f4", "2, 4", DATA(float, 0, 5, 2, 0, 0, 0, 0, 0));
    assert_string_equal(errors, "");
}

TEST(bad_boxes_are_refused_with_their_row) {
    write_boxes();
    write_npy("image.npy", "<f4", "2, 5", DATA(float, 0, 0, 0, 1, 1, 1, 0, 0, 1, 1));
    write_npy("nan.npy", "<f4", "1, 5", DATA(float, 0, 0, NAN, 1, 1));
    write_npy("four.npy", "<f4", "1, 4", DATA(float, 0, 0, 1, 1));
    refuses(2, BOXES "x.npy -o y.npy --boxes image.npy",
            "image.npy: the box in row 1 is of image 1");
    refuses(2, BOXES "x.npy -o y.npy --boxes nan.npy", "row 0 has the corner nan");
    refuses(2, BOXES "x.npy -o y.npy --boxes four.npy", "the shape is 1x4, but boxes are Kx5");
    refuses(2, BOXES "x.npy -o y.npy", "--roi-pool needs a file: --boxes");
    refuses(2, RUN "x.npy -o y.npy --boxes b.npy", "--boxes needs --roi-pool O or --roi-align O");
}

TEST(bench_takes_files_or_makes_bounds_up) {
    write_tokens();
    succeeds("bench --device cpu --op sum --layout wc --shape 4x2 --offsets o.npy --verify");
    assert_contains(output, "--ranges 3");
    assert_contains(output, "all 6 elements");
    succeeds("bench --device cpu --roi-align 2 --max-boxes 20 --shape 2x3x9x11 --verify");
    assert_contains(output, "all 240 elements");
}

TEST(an_own_operation_is_verified_over_ranges) {
    static const char text[] =
        "OP_FACTS(adds);\n"
        "TP_FN op_state op_lift(const tp_args *a, tp_pack x) { return x * x; }\n"
        "TP_FN tp_pack op_finish(const tp_args *a, op_state sum) { return sum; }";
    write_file("op.h", text, strlen(text));
    succeeds("bench --device cpu --op-file op.h --ranges 30 --min-count 2 --fill 7 --scale 3 "
             "--shape 1x2x200 --verify");
    assert_contains(output, "all 60 elements");
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {IN_SCRATCH(offsets_may_be_any_integers),
                                       IN_SCRATCH(starts_and_ends_go_forward_and_back),
                                       IN_SCRATCH(there_may_be_no_range_or_box),
                                       IN_SCRATCH(bad_ranges_are_refused_with_their_place),
                                       IN_SCRATCH(boxes_may_be_any_numbers),
                                       IN_SCRATCH(the_boxes_of_one_picture_keep_their_axis),
                                       IN_SCRATCH(bad_boxes_are_refused_with_their_row),
                                       IN_SCRATCH(bench_takes_files_or_makes_bounds_up),
                                       IN_SCRATCH(an_own_operation_is_verified_over_ranges)};
    if (count != 2)
        return 2;
    command_path = arguments[1];
    return cmocka_run_group_tests(tests, NULL, NULL);
}
