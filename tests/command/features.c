/* Masks, endings, unpooling, integers and own operations, as a user of the command meets them. */
#include "tests/command/scratch.h"

#include <math.h>
#include <stdio.h>

#define UNPOOL "unpool --device cpu --window 2 "

static void write_text(const char *path, const char *text) {
    write_file(path, text, strlen(text));
}

/* As an editor on Windows saves it. */
static void write_op(void) {
    write_text("op.h", "\xEF\xBB\xBFOP_PARAMETERS(gain);\r\nOP_FACTS(adds);\r\n"
                       "TP_FN op_state op_lift(const tp_args *a, tp_pack x) { return x * x; }\r\n"
                       "TP_FN tp_pack op_finish(const tp_args *a, op_state sum) {\r\n"
                       "    return sum * tp_parameter(a, gain);\r\n}");
}

static void write_mask(void) {
    write_npy("m.npy", "|b1", "1, 1, 1, 4", DATA(uint8_t, 1, 0, 0, 1));
}

TEST(a_mask_hides_taps_in_both_directions) {
    write_npy("x.npy", "<f4", "1, 1, 2, 4", DATA(float, 1, NAN, 9, 0, 3, 9, INFINITY, 7));
    write_mask();
    succeeds(RUN "--op avg x.npy --mask m.npy -o y.npy --verify");
    assert_npy("y.npy", "<f4", "1, 1, 1, 2", DATA(float, 2, 3.5F));
    succeeds(GRAD "--op avg y.npy --shape 1x1x2x4 --mask m.npy -o dx.npy");
    assert_npy("dx.npy", "<f4", "1, 1, 2, 4", DATA(float, 1, 0, 0, 1.75F, 1, 0, 0, 1.75F));
}

TEST(a_mask_is_in_the_layouts_axis_order) {
    write_npy("x.npy", "<f4", "1, 4, 2", X);
    write_header_and_data("m.npy", 1, "{'descr': '|u1', 'fortran_order': True, 'shape': (1,4,2)}",
                          DATA(uint8_t, 255, 0, 2, 0, 0, 1, 0, 1));
    succeeds(RUN "--layout nwc x.npy --mask m.npy -o y.npy");
    assert_npy("y.npy", "<f4", "1, 2, 2", DATA(float, 1, 0, 3, 7));
}

TEST(a_mask_may_be_of_any_integers) {
    write_npy("x.npy", "<f4", "1, 4, 2", X);
    write_npy("m.npy", "<i8", "1, 4, 2", DATA(int64_t, -1, 0, 256, 0, 0, INT64_MIN, 0, 1));
    succeeds(RUN "--layout nwc x.npy --mask m.npy -o y.npy");
    assert_npy("y.npy", "<f4", "1, 2, 2", DATA(float, 2, -INFINITY, -INFINITY, 7));
    assert_string_equal(errors, "");
}

TEST(a_wrong_mask_is_refused_with_both_shapes) {
    write_x();
    write_mask();
    write_npy("short.npy", "|b1", "1, 1, 1, 2", DATA(uint8_t, 1, 0));
    write_npy("scalar.npy", "|b1", "", DATA(uint8_t, 1));
    write_npy("weights.npy", "<f4", "1, 1, 2, 1", Y);
    refuses(2, RUN "x.npy -o y.npy --mask short.npy", "shape 1x1x1x2, but x has 1x1x2x4");
    refuses(2, RUN "x.npy -o y.npy --mask scalar.npy", "shape (), but x has 1x1x2x4");
    refuses(2, RUN "x.npy -o y.npy --mask weights.npy",
            "float32 of the shape 1x1x2x1, but x of the shape 1x1x2x4");
    refuses(2, RUN "x.npy -o y.npy --mask absent.npy", "absent.npy: cannot open");
    refuses(2, RUN "x.npy -o y.npy --mask-shape 1x1x2x4", "--mask M.npy");
    refuses(2, RUN "x.npy -o y.npy --mask m.npy --mask-shape 1x1x2x4", "--mask-shape is 1x1x2x4");
    refuses(2, "bench --window 2 --shape 1x1x2x4 --mask m.npy", "has --mask-shape");
    refuses(2, GRAD "--op sum --nan omit x.npy --shape 1x1x4x8 -o dx.npy", "under --nan omit");
}

TEST(an_ending_blends_with_the_prior_which_the_output_may_replace) {
    write_x();
    write_npy("y.npy", "<i2", "1, 1, 1, 2", DATA(int16_t, 100, 200));
    succeeds(RUN "x.npy --scale -1 --shift 6 --clamp -1,inf --blend 0.5 --prior y.npy -o y.npy "
                 "--verify");
    assert_npy("y.npy", "<f4", "1, 1, 1, 2", DATA(float, 51, 99));
    succeeds(GRAD "y.npy --input x.npy --scale 2 --blend 1 --prior x.npy -o dx.npy");
    assert_npy("dx.npy", "<f4", "1, 1, 2, 4", DATA(float, 1, 107, 2, 0, 3, 4, 206, 7));
}

TEST(a_blend_and_its_prior_need_each_other) {
    write_x();
    refuses(2, RUN "x.npy -o y.npy --blend 1", "--prior FILE.npy");
    refuses(2, RUN "x.npy -o y.npy --blend 1 --prior x.npy",
            "the prior has the shape 1x1x2x4, but the output has 1x1x1x2");
    succeeds(RUN "x.npy -o y.npy --blend 0 --prior absent.npy");
    assert_contains(errors, "warning: --prior is ignored");
    assert_y("y.npy");
}

TEST(unpooling_takes_the_flags_of_its_pooling) {
    write_npy("x.npy", "<i2", "1, 1, 1, 4", DATA(int16_t, -9, -300, 2, 7));
    write_mask();
#define POOLING "--op min --nan skip --window 1x2 --index-mode window --mask m.npy "
    succeeds(RUN POOLING "x.npy -o y.npy --indices i.npy --index-type u8");
    succeeds(UNPOOL POOLING "y.npy --indices i.npy --shape 1x1x1x4 -o back.npy --verify");
    assert_contains(errors, "warning: --mask is ignored");
    assert_npy("back.npy", "<i2", "1, 1, 1, 4", DATA(int16_t, -9, 0, 0, 7));
}

TEST(indices_of_another_job_do_not_pass_in_silence) {
    write_npy("y.npy", "<f4", "1, 1, 1, 2", Y);
    write_npy("i.npy", "<i8", "1, 1, 1, 2", DATA(int64_t, -1, 5));
    write_npy("long.npy", "<i8", "1, 1, 1, 3", DATA(int64_t, 0, 2, 4));
    refuses(2, UNPOOL "y.npy --indices i.npy --shape 1x1x2x4 -o x.npy",
            "i.npy: indices[0, 0, 0, 1] is 5");
    refuses(2, UNPOOL "y.npy --indices long.npy --shape 1x1x2x4 -o x.npy",
            "indices has the shape 1x1x1x3, but x and the window give 1x1x1x2");
    refuses(2, UNPOOL "y.npy --indices i.npy --shape 1x1x4x4 -o x.npy", ": y has the shape");
    refuses(2, UNPOOL "y.npy --indices i.npy -o x.npy", "--shape is missing");
    refuses(2, UNPOOL "y.npy --shape 1x1x2x4 -o x.npy", "--indices I.npy is missing");
    refuses(2, RUN "y.npy --unpool -o x.npy", "use `tilepool unpool`");
    succeeds(GRAD "y.npy --indices i.npy --shape 1x1x2x4 -o dx.npy");
    assert_contains(errors, "warning: i.npy: some of dy is dropped: indices[0, 0, 0, 1] is 5");
}

TEST(integers_travel_exactly) {
    const int64_t large = INT64_C(1) << 53;
    write_npy("x.npy", "<u8", "1, 1, 4", DATA(uint64_t, large, large + 1, 0, UINT64_MAX));
    succeeds(RUN "--type i64 x.npy -o y.npy");
    assert_contains(errors, "1 value does not fit i64; for example, 18446744073709551615 became "
                            "9223372036854775807");
    assert_npy("y.npy", "<i8", "1, 1, 2", DATA(int64_t, large + 1, INT64_MAX));
    succeeds(RUN "--op avg x.npy -o y.npy");
    assert_npy("y.npy", "<u8", "1, 1, 2", DATA(uint64_t, large, UINT64_C(1) << 63));
    write_npy("x.npy", "|b1", "1, 1, 4", DATA(uint8_t, 0, 0, 0, 255));
    succeeds(RUN "x.npy -o y.npy");
    assert_npy("y.npy", "|b1", "1, 1, 2", DATA(uint8_t, 0, 1));
}

TEST(a_sum_of_integers_widens_unless_its_type_is_named) {
    write_npy("x.npy", "|u1", "1, 1, 2", DATA(uint8_t, 200, 200));
    succeeds(RUN "--op sum x.npy -o y.npy");
    assert_npy("y.npy", "<i8", "1, 1, 1", DATA(int64_t, 400));
    succeeds(RUN "--op sum --out-type u8 x.npy -o y.npy");
    assert_npy("y.npy", "|u1", "1, 1, 1", DATA(uint8_t, 255));
    succeeds("gen --op sumsq --type u64 --window 2 --shape 1x1x4 --target cpu");
    assert_contains(output, "TP_OUTPUT_TYPE 0x4008 /* u64 */");
    refuses(2, "gen --op sum --type u8 --window 2 --shape 1x1x4 --target cpu --launcher add",
            "needs an out_type");
}

TEST(an_own_operation_runs_from_its_file) {
    write_x();
    write_op();
    succeeds(RUN "--op-file op.h --op-parameters 2 x.npy -o y.npy --verify");
    assert_npy("y.npy", "<f4", "1, 1, 1, 2", DATA(float, 102, 234));
    require(rename("op.h", "it's.h") == 0);
    succeeds("bench --device cpu --window 2 --shape 1x1x2x4 --op-file it's.h --op-parameters 0");
    assert_contains(output, "--op own --op-parameters 0 ");
    assert_contains(output, "--shape 1x1x2x4 --op-file 'it'\\''s.h'\n");
}

TEST(a_wrong_operation_is_refused_with_its_file) {
    write_x();
    write_op();
    write_text("bad.h", "\nOP_FACTS(adds;\n");
    refuses(2, RUN "--op-file bad.h x.npy -o y.npy", "bad.h:2: expected a list");
    refuses(2, RUN "--op-file op.h x.npy -o y.npy", "op.h:1: the parameter gain is not given");
    refuses(2, "gen --op-file op.h --window 2 --shape 1x1x4 --target cpu --launcher f", "gain");
    refuses(2, RUN "--op-file absent.h x.npy -o y.npy", "absent.h: cannot open");
    refuses(2, RUN "--op-file . x.npy -o y.npy", "Is a directory");
    refuses(2, RUN "--op-file x.npy x.npy -o y.npy", "x.npy has a zero byte");
    refuses(2, RUN "--op own x.npy -o y.npy", "--op-file");
    refuses(2, GRAD "--op-file op.h x.npy --shape 1x1x4x8 -o dx.npy",
            "--op-file op.h has no slope");
    refuses(2, "check --op-file op.h", "--op-file does not go");
}

TEST(no_list_or_tuning_file_brings_an_operation) {
    write_x();
    write_op();
    write_text("path.txt", "--op-file op.h --window 2 --shape 1x1x4\n");
    write_text("own.txt", "--op own --window 2 --shape 1x1x4\n");
    write_text("max.txt", "--window 2 --shape 1x1x4\n");
    refuses(2, "tune path.txt", "path.txt:1: --op-file cannot be in a problem line");
    refuses(2, RUN "x.npy -o y.npy --tuning path.txt", "--op-file cannot be in a problem line");
    refuses(2, "tune own.txt", "own.txt:1: op own needs its text");
    refuses(2, "tune max.txt --op-file op.h -o .", "warning: --op-file is ignored");
}

/* The mistake shows that the file got to the compiler, and ends the search at once. */
TEST(tune_gives_its_operation_to_the_lines_that_say_own) {
    write_text("typo.h", "OP_FACTS(adds);\n"
                         "TP_FN op_state op_lift(const tp_args *a, tp_pack x) { return x; }\n"
                         "TP_FN tp_pack op_finish(const tp_args *a, op_state s) { return z; }\n");
    write_text("own.txt", "--op own --window 2 --shape 1x1x4\n");
    refuses(1, "tune own.txt --device cpu --op-file typo.h -o tuned.txt", "typo.h:3:");
}

TEST(a_tuned_line_serves_any_ending_and_parameters) {
    write_op();
#define LAYER "--window 2 --shape 1x4x16x16 "
#define GEN "gen --target gfx942 --tuning tuned.txt --op-file op.h " LAYER
    write_text("tuned.txt", "--op own --op-parameters 1 --scale 3 " LAYER "--pipeline span\n");
    succeeds(GEN "--op-parameters 2 --clamp 0,6");
    assert_contains(output, "pipeline: span");
    succeeds(GEN "--mask-shape 1x1x16x16");
    assert_null(strstr(output, "pipeline: span"));
}

TEST(a_tuned_line_that_is_passed_over_says_why) {
    write_x();
    write_text("tuned.txt", "gfx924: --window 2 --shape 1x1x2x4 --pipeline span\n"
                            "gfx942: --window 2 --shape 1x1x2x4 --pipeline span\n");
    succeeds("gen --target gfx942 --tuning tuned.txt --window 2 --shape 1x1x2x4");
    assert_string_equal(errors, "");
    write_text("tuned.txt", "gfx924: --window 2 --shape 1x1x2x4 --pipeline span\n");
    succeeds("gen --target gfx942 --tuning tuned.txt --window 2 --shape 1x1x2x4");
    assert_contains(errors, "passed over: it is for gfx924, and this chip is gfx942");
    write_text("tuned.txt", "--window 2 --shape 1x1x2x4 --pipeline tile\n");
    succeeds(RUN "x.npy -o y.npy --tuning tuned.txt");
    assert_contains(errors, "passed over: pipeline tile needs waves");
}

TEST(no_output_replaces_a_file_that_says_what_to_do) {
    write_x();
    write_mask();
    write_op();
    write_npy("y.npy", "<f4", "1, 1, 1, 2", Y);
    write_npy("i.npy", "<i8", "1, 1, 1, 2", DATA(int64_t, 1, 6));
    refuses(2, RUN "x.npy --mask m.npy -o ./m.npy", "-o ./m.npy is the same file as --mask m.npy");
    refuses(2, RUN "x.npy --mask m.npy -o y.npy --indices m.npy", "same file as --mask");
    refuses(2, GRAD "y.npy --input x.npy --mask m.npy -o m.npy", "same file as --mask");
    refuses(2, RUN "x.npy --blend 1 --prior y.npy -o new.npy --indices y.npy", "as --prior");
    refuses(2, RUN "x.npy --op-file op.h --op-parameters 1 -o op.h", "same file as --op-file");
    refuses(2, "tune --window 2 --shape 1x1x4 --op-file op.h --op-parameters 1 -o op.h",
            "same file as --op-file");
    refuses(2, UNPOOL "y.npy --indices i.npy --shape 1x1x2x4 -o i.npy", "same file as --indices");
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_mask_hides_taps_in_both_directions),
        IN_SCRATCH(a_mask_is_in_the_layouts_axis_order),
        IN_SCRATCH(a_wrong_mask_is_refused_with_both_shapes),
        IN_SCRATCH(an_ending_blends_with_the_prior_which_the_output_may_replace),
        IN_SCRATCH(a_blend_and_its_prior_need_each_other),
        IN_SCRATCH(unpooling_takes_the_flags_of_its_pooling),
        IN_SCRATCH(indices_of_another_job_do_not_pass_in_silence),
        IN_SCRATCH(integers_travel_exactly),
        IN_SCRATCH(a_sum_of_integers_widens_unless_its_type_is_named),
        IN_SCRATCH(a_mask_may_be_of_any_integers),
        IN_SCRATCH(an_own_operation_runs_from_its_file),
        IN_SCRATCH(a_wrong_operation_is_refused_with_its_file),
        IN_SCRATCH(no_list_or_tuning_file_brings_an_operation),
        IN_SCRATCH(tune_gives_its_operation_to_the_lines_that_say_own),
        IN_SCRATCH(a_tuned_line_serves_any_ending_and_parameters),
        IN_SCRATCH(a_tuned_line_that_is_passed_over_says_why),
        IN_SCRATCH(no_output_replaces_a_file_that_says_what_to_do),
    };
    command_path = arguments[count - 1];
    return cmocka_run_group_tests(tests, NULL, NULL);
}
