/* Endings, masks, unpooling and own operations, in lines and in structs. */
#include "problems/ending.h"
#include "problems/flags.h"
#include "problems/text.h"
#include "tests/support/check.h"

#include <math.h>

#define LIFT_AND_FINISH                                                                            \
    "TP_FN op_state op_lift(const tp_args *a, tp_pack x) { return x; }\n"                          \
    "TP_FN tp_pack op_finish(const tp_args *a, op_state s) { return s; }\n"

static const char NO_SLOPE[] = "OP_PARAMETERS(gain, bias);\nOP_FACTS(adds);\n" LIFT_AND_FINISH;

/* The flags come after a shape and a window, which they may replace. */
static tilepool_status parse(const char *flags, const char *op_source, tilepool_job **job) {
    tp_text line = {0};
    tp_append(&line, "--shape 2x3x8x6 --window 2 %s", flags);
    return tp_job_parse_with_op(line.chars, op_source, op_source ? "mine.h" : NULL, job);
}

static tp_job resolved(const char *flags, const char *op_source) {
    tilepool_job *given = NULL;
    tp_job job;
    assert_ok(parse(flags, op_source, &given));
    assert_ok(tp_job_resolve(given, &job));
    tilepool_job_destroy(given);
    return job;
}

static void invalid_with(const char *op_source, const char *flags, const char *cause) {
    tilepool_job *job = NULL;
    assert_fails(parse(flags, op_source, &job), TILEPOOL_INVALID, cause);
    assert_null(job);
}

static void invalid(const char *flags, const char *cause) {
    invalid_with(NULL, flags, cause);
}

static const tilepool_window WINDOW = {.size = sizeof WINDOW, .length = {2, 2}};
static const tilepool_tensor X = {.size = sizeof X, .rank = 4, .extent = {2, 3, 8, 6}};
#define JOB(...) (&(tilepool_job){sizeof(tilepool_job), .window = &WINDOW, .x = &X, __VA_ARGS__})
#define PROBLEM(...) .problem = (&(tilepool_problem){sizeof(tilepool_problem), __VA_ARGS__})
#define ENDING(...) .ending = (&(tilepool_ending){sizeof(tilepool_ending), __VA_ARGS__})
#define TENSOR(...) (&(tilepool_tensor){sizeof(tilepool_tensor), __VA_ARGS__})

static void assert_line(const tilepool_job *job, const char *part) {
    char line[TILEPOOL_LINE_CAPACITY];
    assert_ok(tilepool_job_format(job, line, sizeof line));
    assert_contains(line, part);
}

static void assert_invalid(const tilepool_job *given, const char *cause) {
    tp_job job;
    assert_fails(tp_job_resolve(given, &job), TILEPOOL_INVALID, cause);
}

TEST(a_written_line_reads_back_as_itself) {
    static const char *const lines[] = {
        "--op avg --nan omit --type f16 --out-type u16 --window 2 --scale 0.1 --shift -3 --clamp "
        "-inf,6 --blend 1 --layout nhwc --shape 2x9x4 --mask-shape 2x9x1",
        "--grad --op sum --type f32 --window 2 --scale 0 --blend -0.25 --layout nchw --shape 2x4x9 "
        "--mask-shape 1x4x9 --mask-strides 0x-1x8 --alignment 16x16x16x16x4",
        "--unpool --op min --type i64 --output-index --window 2 --layout nchw --shape 1x1x4",
        "--op max --type bool --out-type i16 --window 2 --clamp 0,0 --layout nchw --shape 1x1x4",
        "--op own --op-parameters 0,2.5 --divisor 3 --type f32 --window 2 --layout nchw --shape "
        "1x1x4",
    };
    for (int i = 0; i < COUNT(lines); i++) {
        tilepool_job *job = NULL;
        char line[TILEPOOL_LINE_CAPACITY];
        assert_ok(tilepool_job_parse(lines[i], &job));
        assert_ok(tilepool_job_format(job, line, sizeof line));
        assert_string_equal(line, lines[i]);
        tilepool_job_destroy(job);
    }
}

TEST(an_endings_zeros_are_defaults_unless_they_are_given) {
    assert_line(JOB(ENDING(.given = 0)), "--window 2 --layout");
    assert_line(JOB(ENDING(.high = 6)), "--window 2 --clamp 0,6 --layout");
    assert_line(JOB(ENDING(.given = TILEPOOL_GIVEN_SCALE)), "--window 2 --scale 0 --layout");
    assert_line(JOB(ENDING(.given = TILEPOOL_GIVEN_CLAMP)), "--window 2 --clamp 0,0 --layout");
    const tp_job idle = resolved("--Scale=1 --shift -0 --clamp=-INF,Infinity --blend 0", NULL);
    assert_memory_equal(&idle.ending, &tp_no_ending, sizeof tp_no_ending);
}

TEST(a_wrong_ending_is_refused) {
    invalid("--scale half", "--scale 'half'");
    invalid("--scale 0,5", "--scale '0,5'");
    invalid("--shift inf", "shift is inf");
    invalid("--blend nan", "blend is nan");
    invalid("--clamp 6", "--clamp '6' is not two numbers");
    invalid("--clamp 6,0", "clamp is 6,0, but the low bound");
    invalid("--clamp nan,1", "cannot be NaN");
    invalid("--grad --shift 1", "shift does not go with a gradient");
    invalid("--grad --clamp 0,inf", "clamp does not go with a gradient");
    invalid("--unpool --scale 2", "unpooling takes no scale");
    assert_invalid(JOB(ENDING(.given = 4)), "ending.given is 4");
    assert_invalid(JOB(.ending = &(tilepool_ending){0}), "ending.size is 0");
}

TEST(a_mask_is_spread_over_x) {
    const tp_job job = resolved("--layout nhwc --mask-shape 2x1x8x1", NULL);
    assert_true(job.masked);
    assert_memory_equal(job.mask.extent, job.x.extent, sizeof job.x.extent);
    assert_memory_equal(job.mask.stride, ((int64_t[]){8, 0, 0, 0, 1}), sizeof job.mask.stride);
    assert_int_equal(job.mask.alignment, 1);
    assert_false(resolved("", NULL).masked);
}

TEST(a_wrong_mask_or_indices_get_both_shapes) {
    invalid("--layout nhwc --mask-shape 2x3x4x1", "shape 2x3x4x1, but x has 2x3x8x6");
    invalid("--mask-shape 8x6", "shape 8x6, but x has 2x3x8x6");
    invalid("--mask-strides 0x0x6x1", "needs --mask-shape");
    invalid("--unpool --mask-shape 1x1x8x6", "unpooling takes no mask");
    assert_invalid(JOB(.mask = TENSOR(.rank = 4, .extent = {2, 3, 4, 3})),
                   "mask has the shape 2x3x4x3, but x has the shape 2x3x8x6");
    assert_invalid(JOB(.mask = TENSOR(.rank = 2, .extent = {8, 6})), "shape 8x6, but x has");
    assert_invalid(JOB(.mask = TENSOR(.rank = 99)), "mask has rank 99");
    assert_invalid(
        JOB(.direction = TILEPOOL_UNPOOL, .indices = TENSOR(.rank = 4, .extent = {2, 3, 3, 3})),
        "indices has the shape 2x3x3x3 (N, C, spatial), but x and the window give 2x3x4x3");
}

TEST(unpooling_reads_indices_and_never_x) {
    const tp_job job = resolved("--unpool --op absmax --nan omit --type u8", NULL);
    assert_true(job.unpools && job.backward && job.problem.output_index);
    assert_false(tp_job_reads_x(&job));
    invalid("--unpool --op avg", "op avg selects no tap");
    invalid("--unpool --grad", "--unpool does not go with --grad");
}

TEST(omitting_nan_needs_x_and_means_nothing_to_a_sum_of_integers) {
    const tp_job gradient = resolved("--grad --op avg --nan omit", NULL);
    assert_true(tp_job_reads_x(&gradient));
    assert_int_equal(resolved("--nan omit --op lp --type i16", NULL).problem.nan,
                     TILEPOOL_NAN_PROPAGATE);
}

TEST(a_sum_of_integers_needs_its_out_type) {
    assert_int_equal(resolved("--op avg --type int64", NULL).problem.out_type, TILEPOOL_I64);
    assert_int_equal(resolved("--op sum --type f16", NULL).problem.out_type, TILEPOOL_F16);
    invalid("--op sum --type u8", "op sum of u8 needs an out_type");
    invalid("--op sumsq --type bool", "op sumsq of bool needs an out_type");

    const tp_job job = resolved("--op sum --type u8 --out-type u8", NULL);
    char line[TILEPOOL_LINE_CAPACITY];
    tp_job_line(&job, line);
    assert_contains(line, "--out-type u8");
    invalid("--grad --op sum --type bool", "in_type is bool");
}

TEST(an_own_operation_comes_beside_its_line) {
    const tp_job job = resolved("--op-parameters 0.5,-2", NO_SLOPE);
    char line[TILEPOOL_LINE_CAPACITY];
    tp_job_line(&job, line);
    assert_string_equal(line, "--op own --op-parameters 0.5,-2 --type f32 --window 2 --layout nchw "
                              "--shape 2x3x8x6");
    tilepool_job *outline = NULL;
    assert_ok(tilepool_job_parse(line, &outline));
    assert_invalid(outline, "op own needs its text");
    tilepool_job_destroy(outline);
    invalid("--op-file mine.h", "--op-file cannot be in a problem line");
    invalid("--OP_FILE=mine.h", "--op-file cannot be in a problem line");
}

TEST(an_own_operation_is_held_to_what_it_says) {
    invalid_with(NO_SLOPE, "--grad", "mine.h has no slope");
    invalid_with(NO_SLOPE, "--output-index", "mine.h selects no tap");
    invalid_with(NO_SLOPE, "--op avg", "does not go with an operation's file");
    invalid_with(NO_SLOPE, "--op-parameters 1,2,0", "3 values, but op mine.h takes 2");
    invalid_with(NO_SLOPE, "--op-parameters 1,2,3,4,5", "one to four numbers");
    invalid_with(NO_SLOPE, "--op-parameters inf", "each must be finite");
    invalid_with("\n\nOP_FACTS(add);\n" LIFT_AND_FINISH, "", "mine.h:3: a fact is one of");
    invalid_with(LIFT_AND_FINISH, "", "mine.h:3: the file ends without a function op_init");
    invalid("--op avg --op-parameters 1", "op avg takes 0");
    assert_invalid(JOB(PROBLEM(.op = TILEPOOL_AVG, .op_source = NO_SLOPE)), "op_source is set");
    assert_invalid(JOB(PROBLEM(.op_file = "mine.h")), "the library opens no file");
}

TEST(a_struct_of_the_first_release_is_not_read_past_its_end) {
    tilepool_job *job =
        JOB(PROBLEM(.op_source = NO_SLOPE, .op_parameters = {1}), ENDING(.scale = 2), .mask = &X);
    char line[TILEPOOL_LINE_CAPACITY];
    job->size = offsetof(tilepool_job, mask);
    ((tilepool_problem *)job->problem)->size = offsetof(tilepool_problem, op_source);
    assert_ok(tilepool_job_format(job, line, sizeof line));
    assert_string_equal(line, "--op max --type f32 --window 2 --layout nchw --shape 2x3x8x6");
}

TEST(what_a_compiler_would_miss_is_refused_with_its_line) {
#define ADDS "OP_FACTS(adds);\n" LIFT_AND_FINISH
    static const char *const mistakes[][2] = {
        {"\nTP_FN tp_pack f(tp_pack x) { return x;\n" ADDS, "2: this { is never closed"},
        {"TP_FN tp_pack f(tp_pack x) {\nreturn (x; }\n" ADDS, "2: this ( is never closed"},
        {"TP_FN tp_pack f(tp_pack x) {\nreturn x); }\n" ADDS, "2: this ) closes nothing"},
        {"\nstatic tp_pack f(tp_pack x) { return x; }" ADDS, "2: the function f must begin with"},
        {"#if 0\nOP_FACTS(divides);\n#endif\n" ADDS, "2: OP_FACTS is read without a preprocessor"},
        {"#define MEAN \\\n OP_FACTS(divides);\n" ADDS, "2: OP_FACTS is read without"},
        {"TP_FN tp_pack f(void) {\nconst tp_pack y = {-1e-3f}; return y; }" ADDS, "2: a scalar in"},
        {"TP_FN tp_pack f(tp_pack x) {\nreturn (tp_pack)(x > 2); }" ADDS, "2: a cast to a pack"}};
    for (int i = 0; i < COUNT(mistakes); i++)
        invalid_with(mistakes[i][0], "", mistakes[i][1]);

    const tp_job guarded = resolved(
        "", "#ifndef OP_H\n#define OP_H\n#if 0\nit's { not\n#endif\n// OP_FACTS(divides);\n" ADDS
            "\n#endif\n");
    assert_int_equal(guarded.op.facts, TP_ADDS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_written_line_reads_back_as_itself),
        cmocka_unit_test(an_endings_zeros_are_defaults_unless_they_are_given),
        cmocka_unit_test(a_wrong_ending_is_refused),
        cmocka_unit_test(a_mask_is_spread_over_x),
        cmocka_unit_test(a_wrong_mask_or_indices_get_both_shapes),
        cmocka_unit_test(unpooling_reads_indices_and_never_x),
        cmocka_unit_test(omitting_nan_needs_x_and_means_nothing_to_a_sum_of_integers),
        cmocka_unit_test(a_sum_of_integers_needs_its_out_type),
        cmocka_unit_test(an_own_operation_comes_beside_its_line),
        cmocka_unit_test(an_own_operation_is_held_to_what_it_says),
        cmocka_unit_test(a_struct_of_the_first_release_is_not_read_past_its_end),
        cmocka_unit_test(what_a_compiler_would_miss_is_refused_with_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
