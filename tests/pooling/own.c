/* The user's own operations. */
#include "problems/flags.h"
#include "problems/text.h"
#include "src/reference/element.h"
#include "tests/support/example.h"
#include "tests/support/mistakes.h"

#include <float.h>
#include <math.h>

#define LOGSUMEXP "--op-file examples/ops/logsumexp.h "
#define VARIANCE "--op-file examples/ops/variance.h "
#define RANGE "--op-file examples/ops/range.h "
#define HINGE "--op-file examples/ops/hinge.h "
#define CLOSEST "--op-file tests/pooling/ops/closest.h "

TEST(logsumexp_does_not_overflow) {
    const char *line = LOGSUMEXP "--window 2 --shape 1x1x8";
    /* A shift takes the large part away, so that the rest is held to its own digits. */
    forward(LOGSUMEXP "--type f64 --shift -1e4 --window 2 --shape 1x1x4", "1e4 1e4 9999 1e4",
            "0.69314718 0.31326169", NULL);
    forward(line, "1e4 1e4 -1e4 -1e4 0 0 1e4 -1e4", "10000.693 -9999.307 0.69314718 1e4", NULL);
    forward(line, "-inf -inf -inf 3 inf inf nan 1", "-inf 3 inf nan", NULL);
    backward(line, "1e4 1e4 9999 1e4 -1e4 1e4 -inf 0", "2", "1 1 0.53788284 1.46211716 0 2 0 2");
}

TEST(variance_counts_only_real_taps) {
    const char *line = VARIANCE "--window 3 --stride 2 --pad 1 --shape 1x1x5";
    forward(line, "1 3 5 10 4", "1 26/3 9", NULL);
    forward(line, "10001 10003 10005 10007 10001", "1 8/3 9", NULL);
    backward(line, "1 3 5 10 4", "1 3 2", "-1 -5 -2 14 -6");
    worked(VARIANCE "--nan omit --window 4 --shape 1x1x8 --mask-shape 1x1x8",
           .x = "1 nan inf 5 2 2 2 2", .mask = "1 1 0 1 0 0 0 0", .result = "4 0");
}

TEST(integers_are_computed_in_floats) {
    forward(RANGE "--type i8 --out-type u8 --window 3 --shape 1x1x6", "-128 0 127 5 5 5", "255 0",
            NULL);
}

TEST(an_operation_that_adds_may_take_the_divisor) {
    const char *line = HINGE "--op-parameters 2 --window 2 --pad-after 1 --shape 1x1x3";
    forward(line, "1 5 4", "1.5 2", NULL);
    backward(line, "1 5 4", "6", "0 3 6");
}

TEST(an_operation_that_selects_has_indices) {
    const char *line = CLOSEST "--op-parameters 5 --window 3 --shape 1x1x6";
    forward(line, "9 3 7 0 6 20", "2 1", "1 4");
    backward(line, "9 3 7 0 6 20", "10 20", "0 -10 0 0 20 0");
}

TEST(parameters_are_arguments_and_the_text_is_in_the_key) {
    tp_case one, other, another_text;
    tp_case_open(&one, HINGE "--op-parameters 2 --window 2 --pad-after 1 --shape 1x1x3");
    tp_case_open(&other, HINGE "--op-parameters -1 --window 2 --pad-after 1 --shape 1x1x3");
    assert_true(tp_cases_share_kernels(&one, &other));
    forward(other.line, "1 5 4", "4 5", NULL);

    /* The same name and facts, with the first tp_max turned into tp_min. */
    tilepool_job *job = NULL;
    char *verb = strstr(one.op_source, "tp_max");
    require(verb);
    verb[4] = 'i';
    verb[5] = 'n';
    another_text = (tp_case){0};
    assert_ok(tp_job_parse_with_op(one.line + strlen(HINGE), one.op_source, one.op_file, &job));
    assert_ok(tp_harness_open(&another_text.harness, one.harness.context, job, 0));
    another_text.job = job;
    tp_case_put(&another_text, TP_BUFFER_X, "1 5 4");
    assert_ok(tp_harness_run(&another_text.harness));
    assert_true(*(const float *)tp_harness_host(&another_text.harness, TP_BUFFER_Y) == -0.5F);
    tp_case_close(&another_text);
    tp_case_close(&other);
    tp_case_close(&one);
}

static double verb_by_libm(int verb, double x, double operand) {
    const double results[] = {isnan(x) ? INFINITY : fabs(x),
                              sqrt(x),
                              exp(x),
                              log(x),
                              pow(x, operand),
                              isnan(x) ? x : fmax(x, operand),
                              isnan(x) ? x : fmin(x, operand)};
    return results[verb];
}

/* A scalar run has the same verbs, so only libm can tell whether they are right. */
static void check_verb(tilepool_type type, int verb) {
    static const char values[] = "0 1 -1 0.5 0.999 1.001 2.5 -7.25 31 -80 88 90 -200 700 710 -800 "
                                 "1e-20 1e-40 1e20 inf -inf nan";
    enum { VALUES = 22 };
    const double operand = 1.5, tolerance = type == TILEPOOL_F64 ? 1e-13 : 1e-5;
    const double least = type == TILEPOOL_F64 ? DBL_MIN : FLT_MIN;
    tp_case test;
    tp_case_open(&test,
                 "--op-file tests/pooling/ops/verbs.h --op-parameters %d,%g --type %s --window 1 "
                 "--shape 1x1x%d",
                 verb, operand, tp_type_name(type), VALUES);
    tp_case_put(&test, TP_BUFFER_X, values);
    assert_ok(tp_case_run(&test));
    for (int i = 0; i < VALUES; i++) {
        const double x = tp_element_load(type, tp_harness_host(&test.harness, TP_BUFFER_X), i);
        const double got = tp_element_load(type, tp_harness_host(&test.harness, TP_BUFFER_Y), i);
        const double wanted = tp_element_round(type, verb_by_libm(verb, x, operand));
        require_that(isfinite(wanted) ? fabs(got - wanted) <= tolerance * fabs(wanted) + least
                                      : got == wanted || (isnan(got) && isnan(wanted)),
                     "%s\ngives %.17g for %g, not %.17g", test.line, got, x, wanted);
    }
    tp_case_close(&test);
}

TEST(the_verbs_equal_libm) {
    for (int verb = 0; verb <= 6; verb++) {
        check_verb(TILEPOOL_F32, verb);
        check_verb(TILEPOOL_F64, verb);
    }
}

TEST(a_state_of_several_values_crosses_lanes_and_launches) {
    tp_check_line(VARIANCE "--window 3 --stride 2 --pad 1 --layout nhwc --shape 2x7x9x37");
    tp_check_line(VARIANCE "--window 9 --stride 1 --pad 4 --shape 1x2x19x37");
    tp_check_line(VARIANCE "--window global --shape 1x2x150x150");
    tp_check_line(LOGSUMEXP "--grad --window 3 --stride 2 --pad 1 --shape 2x2x5x73");
}

TEST(a_merge_that_is_not_associative_is_caught) {
    tp_case test;
    /* Two taps merge in only one way, so this job's own result is beyond doubt. */
    tp_case_open(&test, "--op-file tests/pooling/ops/halving.h --window 2 --shape 1x1x8");
    tp_harness_fill(&test.harness, TP_DATA_SMOOTH, 1);
    assert_ok(tp_case_run(&test));
    assert_fails(tp_harness_verify(&test.harness, NULL), TILEPOOL_FAILED,
                 "op_merge of tests/pooling/ops/halving.h may not be associative");
    tp_case_close(&test);
}

TEST(a_wrong_result_is_caught) {
    tp_case test;
    tp_case_open(&test, VARIANCE "--window 3 --stride 2 --pad 1 --shape 1x1x5");
    tp_case_put(&test, TP_BUFFER_X, "1 3 5 10 4");
    assert_ok(tp_case_run(&test));
    ((float *)tp_harness_host(&test.harness, TP_BUFFER_Y))[2] = 9.01F;
    assert_fails(tp_harness_verify(&test.harness, NULL), TILEPOOL_FAILED, "y[0][0][2] is 9.01");
    tp_case_close(&test);
}

TEST(backward_needs_a_slope) {
    tp_case test;
    assert_fails(
        tp_case_try_open(&test, TILEPOOL_KERNELS_COMPILE, RANGE "--grad --window 2 --shape 1x1x8"),
        TILEPOOL_INVALID, "examples/ops/range.h has no slope");
    tp_case_close(&test);
}

static tilepool_status try_source(tp_case *test, const char *source) {
    *test = (tp_case){0};
    assert_ok(tp_job_parse_with_op("--window 2 --shape 1x1x4", source, "my ops/sum.h", &test->job));
    return tp_harness_open(&test->harness, tp_test_context(TILEPOOL_KERNELS_COMPILE), test->job, 0);
}

static void check_mistake(const char *source) {
    static const char place[] = "my ops/sum.h:3: ";
    tp_case test;
    require_that(try_source(&test, source) == TILEPOOL_FAILED &&
                     strncmp(tilepool_error(), place, strlen(place)) == 0 &&
                     !strchr(tilepool_error(), '\n'),
                 "%s\ngives: %s", source, tilepool_error());
    tp_case_close(&test);
}

TEST(a_mistake_is_told_in_one_line_with_its_own_file_and_line) {
    for (int i = 0; i < COUNT(MISTAKES); i++)
        check_mistake(MISTAKES[i]);
    check_mistake(WITH_LIFT("return x * tp_parameter(a, undeclared);"));
}

static void check_results(const char *source, float first, float second) {
    tp_case test;
    assert_ok(try_source(&test, source));
    tp_case_put(&test, TP_BUFFER_X, "1 2 4 100");
    assert_ok(tp_case_run(&test));
    const float *y = tp_harness_host(&test.harness, TP_BUFFER_Y);
    require_that(y[0] == first && y[1] == second, "%s\ngives %g and %g", source, y[0], y[1]);
    tp_case_close(&test);
}

TEST(a_scalar_in_a_state_fills_its_pack) {
    check_results(SCALARS_IN_STATES, 2.5F, 56);
    check_results(
        "OP_STATE(sum, count);\n"
        "TP_FN op_state op_init(const tp_args *a) { op_state s = {0}; return s; }\n"
        "TP_FN op_state op_lift(const tp_args *a, tp_pack x) {\n"
        "    return (op_state){.sum = x, .count = 1}; }\n"
        "TP_FN op_state op_merge(const tp_args *a, op_state x, op_state y) {\n"
        "    x.sum += y.sum, x.count += y.count; return x; }\n"
        "TP_FN tp_pack op_finish(const tp_args *a, op_state s) { return s.sum / s.count; }",
        1.5F, 52);
}

TEST(comparisons_work_wherever_they_make_sense) {
    check_results(WITH_LIFT("enum { TWO = 1 > 0 ? 1 << 1 : 0 }; const tp_ints low = x<=1e+0f;\n"
                            "#define IS(relation, y) (x relation (y))\n"
                            "for (int i = 0; i < TWO && a->batch >= 1; i++)\n"
                            "    x = tp_select(~low & (tp_select(x > 3, x, -x) < 0 | IS(>, 99)),\n"
                            "                  x /* > */ * 3, x);\n"
                            "return x;"),
                  7, 904);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(logsumexp_does_not_overflow),
        cmocka_unit_test(variance_counts_only_real_taps),
        cmocka_unit_test(integers_are_computed_in_floats),
        cmocka_unit_test(an_operation_that_adds_may_take_the_divisor),
        cmocka_unit_test(an_operation_that_selects_has_indices),
        cmocka_unit_test(parameters_are_arguments_and_the_text_is_in_the_key),
        cmocka_unit_test(the_verbs_equal_libm),
        cmocka_unit_test(a_state_of_several_values_crosses_lanes_and_launches),
        cmocka_unit_test(a_merge_that_is_not_associative_is_caught),
        cmocka_unit_test(a_wrong_result_is_caught),
        cmocka_unit_test(backward_needs_a_slope),
        cmocka_unit_test(a_mistake_is_told_in_one_line_with_its_own_file_and_line),
        cmocka_unit_test(a_scalar_in_a_state_fills_its_pack),
        cmocka_unit_test(comparisons_work_wherever_they_make_sense),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
