/* When a plan that follows the rule of src/plan/tiering.h compiles. A compile is counted by the
 * entry that it leaves in the cache. No kernel runs here, so the tensors may be large. */
#include "src/plan/tiering.h"
#include "problems/error.h"
#include "tests/runtime/helpers.h"

/* No list has these layers. A generic kernel has the bits of the first two, and not of a norm. */
#define SELECTION "--op min --type f64 --window 2x1 --stride 1"
#define SUM "--op sumsq --window 3 --stride 1"
#define NORM "--op lp --window 2"

static const tp_usage in_python = {0}, in_the_command = {.runs_once = true};

static tilepool_status try_by_rule(tilepool_context *context, const tp_usage *usage,
                                   const char *line, tilepool_plan **plan) {
    tilepool_job *job;
    assert_ok(tilepool_job_parse(line, &job));
    const tilepool_status status = tp_plan_create(context, job, usage, plan);
    tilepool_job_destroy(job);
    return status;
}

static tilepool_plan *by_rule(tilepool_context *context, const char *line) {
    tilepool_plan *plan = NULL;
    assert_ok(try_by_rule(context, &in_python, line, &plan));
    return plan;
}

/* In a new context, as a new process would have it. */
static const char *first_origin(const tilepool_options *options, const tp_usage *usage,
                                const char *line) {
    tilepool_context *context = open_context(options);
    tilepool_plan *plan = NULL;
    const tilepool_status status = try_by_rule(context, usage, line, &plan);
    require_that(status == TILEPOOL_OK || status == TP_DECLINED, "%s", tilepool_error());
    const char *origin = plan ? plan->origin : "declined";
    tilepool_plan_destroy(plan);
    tilepool_context_destroy(context);
    return origin;
}

enum { NEVER = 1000000 };

/* Returns the number of the first run that the stand-in does not do. */
static int run_until_switch(const tilepool_plan *plan) {
    for (int run = 1; run < NEVER; run++) {
        const tilepool_plan *runner;
        assert_ok(tp_tiered_next(plan, &runner));
        if (runner != plan)
            return run;
    }
    return NEVER;
}

TEST(a_kernel_is_compiled_once_it_has_paid_and_then_found_in_the_cache) {
    const tilepool_options *options = OPTIONS(.cache_dir = "paid");
    tilepool_context *context = open_context(options);
    tilepool_plan *plan = by_rule(context, SUM " --shape 1x1x256x256");
    assert_string_equal(plan->origin, "generic");
    assert_null(plan_info(plan).fallback);
    assert_int_equal(count_entries("paid"), 0);
    assert_in_range(run_until_switch(plan), 100, 10000);
    assert_int_equal(run_until_switch(plan), 1);
    assert_int_equal(count_entries("paid"), 1);
    tilepool_plan_destroy(plan);
    tilepool_context_destroy(context);
    assert_string_equal(first_origin(options, &in_the_command, SUM " --shape 1x1x256x256"),
                        "cache");
}

TEST(images_of_many_sizes_pay_together) {
    tilepool_context *context = open_context(OPTIONS(.cache_dir = "sizes"));
    int height = 1000;
    for (; height < 1200 && count_entries("sizes") == 0; height++) {
        tilepool_plan *plan =
            by_rule(context, format(SELECTION " --shape 1x1x%dx999", height).chars);
        const tilepool_plan *runner;
        assert_ok(tp_tiered_next(plan, &runner));
        tilepool_plan_destroy(plan);
    }
    assert_in_range(height, 1002, 1199);
    tilepool_context_destroy(context);
}

TEST(one_large_run_pays_at_once) {
    assert_string_equal(
        first_origin(OPTIONS(.cache_dir = "off"), &in_the_command, SUM " --shape 1x1x20000x20000"),
        "compiled");
}

TEST(where_bits_would_differ_the_job_alone_decides) {
    const char *small = NORM " --shape 1x1x64x64", *large = NORM " --shape 1x1x1024x1024";
    const tilepool_options *options = OPTIONS(.cache_dir = "alone");
    assert_string_equal(first_origin(options, &in_the_command, large), "generic");
    assert_string_equal(first_origin(options, &in_python, large), "compiled");
    assert_string_equal(first_origin(options, &in_python, large), "cache");
    assert_string_equal(first_origin(options, &in_the_command, large), "generic");
    assert_string_equal(
        first_origin(OPTIONS(.cache_dir = "alone", .kernels = TILEPOOL_KERNELS_GENERIC), &in_python,
                     large),
        "generic");

    tilepool_context *context = open_context(options);
    tilepool_plan_destroy(make_plan(context, small));
    tilepool_plan *plan = by_rule(context, small);
    assert_string_equal(plan->origin, "generic");
    assert_int_equal(run_until_switch(plan), NEVER);
    tilepool_plan_destroy(plan);
    tilepool_context_destroy(context);
}

TEST(a_quicker_rival_keeps_a_small_job_whatever_the_cache_holds) {
    const char *line = SUM " --shape 1x1x256x256";
    const tilepool_options *options = OPTIONS(.cache_dir = "rival");
    const tp_usage quick = {.rival_time = 1e3}, slow = {.rival_time = 1e8};
    assert_string_equal(first_origin(options, &quick, line), "declined");
    assert_string_equal(first_origin(options, &slow, line), "generic");
    assert_string_equal(first_origin(options, NULL, line), "compiled");
    assert_string_equal(first_origin(options, &quick, line), "declined");
    assert_string_equal(first_origin(options, &slow, line), "cache");
}

TEST(a_compile_that_fails_is_reported_once_and_the_stand_in_stays) {
    use_compiler("exit 1");
    tilepool_context *context = open_context(OPTIONS(.cache_dir = "off"));
    tilepool_plan *plan = by_rule(context, SUM " --shape 1x1x256x256");
    int failures = 0;
    for (int run = 0; run < 20000; run++) {
        const tilepool_plan *runner;
        failures += tp_tiered_next(plan, &runner) != TILEPOOL_OK;
        assert_ptr_equal(runner, plan);
    }
    assert_int_equal(failures, 1);
    tilepool_plan_destroy(plan);
    tilepool_context_destroy(context);
}

static int prepare(void **state) {
    (void)state;
    use_remembering_compiler();
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_kernel_is_compiled_once_it_has_paid_and_then_found_in_the_cache,
                               prepare),
        cmocka_unit_test_setup(images_of_many_sizes_pay_together, prepare),
        cmocka_unit_test_setup(one_large_run_pays_at_once, prepare),
        cmocka_unit_test_setup(where_bits_would_differ_the_job_alone_decides, prepare),
        cmocka_unit_test_setup(a_quicker_rival_keeps_a_small_job_whatever_the_cache_holds, prepare),
        cmocka_unit_test(a_compile_that_fails_is_reported_once_and_the_stand_in_stays)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
