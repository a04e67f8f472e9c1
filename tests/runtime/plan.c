/* Contexts, plans and runs, through the public API. */
#include "src/plan/plan.h"
#include "src/generator/generator.h"
#include "src/harness/harness.h"
#include "tests/runtime/helpers.h"
#include <sys/wait.h>
#include <unistd.h>

static tilepool_context *cpu;

static int set_up(void **state) {
    enter_scratch(state);
    use_remembering_compiler();
    cpu = open_context(NULL);
    return 0;
}

static int tear_down(void **state) {
    tilepool_context_destroy(cpu);
    return leave_scratch(state);
}

TEST(bad_options_are_named) {
    static const char *const devices[] = {"", "gpu", "cpu:1", "emu", "hip:x", "hip:-1", "emu:avx2"};
    tilepool_context *context = NULL;
    for (int i = 0; i < COUNT(devices); i++)
        assert_fails(tilepool_context_create(OPTIONS(.device = devices[i]), &context),
                     TILEPOOL_INVALID, "device");
    assert_fails(tilepool_context_create(OPTIONS(.kernels = 3), &context), TILEPOOL_INVALID,
                 "kernels is 3");
    assert_fails(tilepool_context_create(&(tilepool_options){0}, &context), TILEPOOL_INVALID,
                 "options.size");
    assert_fails(tilepool_context_create(NULL, NULL), TILEPOOL_INVALID, "context");
    setenv("TILEPOOL_HIP_LIBRARY", "./absent.so", 1);
    assert_fails(tilepool_context_create(OPTIONS(.device = "hip:0"), &context), TILEPOOL_NO_DEVICE,
                 "device hip:0: TILEPOOL_HIP_LIBRARY"); /* every build has both backends */
    setenv("TILEPOOL_CUDA_LIBRARY", "./absent.so", 1);
    assert_fails(tilepool_context_create(OPTIONS(.device = "cuda:0"), &context), TILEPOOL_NO_DEVICE,
                 "device cuda:0: TILEPOOL_CUDA_LIBRARY");
    assert_null(context);
}

TEST(the_cpu_level_can_be_lowered) {
    tp_device device;
    setenv("TILEPOOL_CPU_LEVEL", "sse9", 1);
    assert_fails(tp_device_open("cpu", &device), TILEPOOL_INVALID, "sse9");
    setenv("TILEPOOL_CPU_LEVEL", "Baseline", 1);
    assert_ok(tp_device_open("CPU", &device));
    unsetenv("TILEPOOL_CPU_LEVEL");
    assert_string_equal(device.chip.name, "baseline");
    device.backend->close(&device);
}

TEST(a_run_checks_its_buffers) {
    _Alignas(16) char memory[4][1024] = {0};
    tilepool_plan *plan = make_plan(cpu, "--grad --op max --window 2 --shape 2x2x8");
    const uint64_t needed = plan_info(plan).workspace_bytes;
    assert_in_range(needed, 1, sizeof memory[3]);
    const tilepool_buffers good = {.size = sizeof good,
                                   .x = memory[0],
                                   .dy = memory[1],
                                   .dx = memory[2],
                                   .workspace = memory[3],
                                   .workspace_bytes = needed};
#define assert_refused(field, value, message)                                                      \
    do {                                                                                           \
        tilepool_buffers bad = good;                                                               \
        bad.field = (value);                                                                       \
        assert_fails(tilepool_run(plan, &bad), TILEPOOL_INVALID, message);                         \
    } while (0)
    memory[2][0] = 1;
    assert_refused(size, 8, "buffers.size");
    assert_refused(reserved, 1, "reserved");
    assert_refused(x, NULL, "x is NULL");
    assert_refused(dy, NULL, "dy is NULL");
    assert_refused(dx, memory[2] + 4, "alignment of 16");
    assert_refused(dx, memory[0], "in place");
    assert_refused(dx, memory[0] + 112, "overlap");
    assert_refused(workspace, memory[1] + 16, "overlap");
    assert_refused(workspace, NULL, "workspace is NULL");
    assert_refused(workspace, memory[3] + 8, "alignment of 16");
    assert_refused(workspace_bytes, needed - 1, "workspace_bytes");
    assert_refused(batch, 3, "batch is 3");
    assert_refused(batch, -1, "batch is -1");
    assert_fails(tilepool_run(NULL, &good), TILEPOOL_INVALID, "plan");
    assert_int_equal(memory[2][0], 1);
    assert_ok(tilepool_run(plan, &good));
    assert_int_equal(memory[2][0], 0);
    tilepool_plan_destroy(plan);

    plan = make_plan(cpu, "--window 2 --shape 0x2x8");
    assert_ok(tilepool_run(plan, &(tilepool_buffers){.size = sizeof good}));
    tilepool_plan_destroy(plan);
}

static void remember(const tilepool_plan_info *info, void *text) {
    tp_append(text, "%s by %.4s, %d, %s;", info->line, info->pipeline,
              info->block_shape.block_tile[0], info->origin);
}

#define LAYER(batch) "--op sumsq --type f32 --window 2 --layout nchw --shape " #batch "x2x12"
#define SHAPED(rows) " --block-shape 1x1," #rows "x1," #rows "x1,2x1"

TEST(each_plan_is_logged) {
    tp_text log = {0};
    tilepool_context *context =
        open_context(OPTIONS(.device = "emu:gfx942", .log = remember, .log_user = &log));
    for (int i = 0; i < 2; i++)
        tilepool_plan_destroy(make_plan(context, UNLISTED_LINE SHAPED(128)));
    assert_string_equal(log.chars, LAYER(3) SHAPED(128) " by tile, 128, compiled;" //
                        LAYER(3) SHAPED(128) " by tile, 128, memory;");
    tilepool_context_destroy(context);
}

static void check_name(const tilepool_options *options, const char *line, const char *expected) {
    tilepool_context *context = open_context(options);
    tilepool_plan *plan = make_plan(context, line);
    char name[TP_KERNEL_NAME_CAPACITY];
    tp_kernel_name(&plan->schedule.launch[plan->schedule.main].key, name);
    assert_string_equal(name, expected);
    tilepool_plan_destroy(plan);
    tilepool_context_destroy(context);
}

TEST(a_kernel_is_named_after_its_pipeline_operation_type_and_direction) {
    check_name(NULL, OWN_KERNEL_LINE, "tilepool_span_sumsq_f32_forward");
    check_name(NULL,
               "--grad --op avg --type f16 --out-type f32 --window 2 --shape 1x1x4 --pipeline span",
               "tilepool_span_avg_f16_backward");
    check_name(OPTIONS(.device = "emu:gfx942", .kernels = TILEPOOL_KERNELS_GENERIC), UNLISTED_LINE,
               "tilepool_span_generic_f32_forward");
}

static int planned_rows(tilepool_context *context, const char *line) {
    tilepool_plan *plan = make_plan(context, line);
    const int rows = plan_info(plan).block_shape.block_tile[0];
    tilepool_plan_destroy(plan);
    return rows;
}

TEST(a_job_takes_the_choice_of_its_nearest_tuned_line) {
    write_text("tuning", "# tuned\r\n" LAYER(2) SHAPED(128) "\r\n\r\n" LAYER(64) SHAPED(256));
    tilepool_context *context =
        open_context(OPTIONS(.device = "emu:gfx942", .tuning_file = "tuning"));
    assert_int_equal(planned_rows(context, LAYER(1)), 128);
    assert_int_equal(planned_rows(context, LAYER(50) " --alignment 64"), 256);
    assert_int_equal(planned_rows(context, LAYER(64) SHAPED(128)), 128);
    tilepool_context_destroy(context);

    setenv("TILEPOOL_TUNING", "tuning", 1);
    context = open_context(NULL); /* cpu has no block shapes */
    verified_origin(context, LAYER(2));
    tilepool_context_destroy(context);
    write_text("tuning", "\n--window 0 --shape 1x1x4\n");
    assert_fails(tilepool_context_create(NULL, &context), TILEPOOL_INVALID, "tuning:2");
    write_text("tuning", "mi300: " LAYER(2) " --pipeline span\n");
    assert_fails(tilepool_context_create(NULL, &context), TILEPOOL_INVALID, "'mi300'");
    unsetenv("TILEPOOL_TUNING");
}

TEST(an_unknown_tuned_choice_is_left_to_the_policy) {
    static const char *const choices[][2] = {{"stirp", "'stirp' is not one of"},
                                             {"span:depth=2", "no setting 'depth'"}};
    for (int i = 0; i < COUNT(choices); i++) {
        write_text("tuning", format(LAYER(2) " --pipeline %s\n", choices[i][0]).chars);
        tilepool_context *context = open_context(OPTIONS(.tuning_file = "tuning"));
        verified_origin(context, LAYER(2));
        tilepool_plan *plan = make_plan(context, LAYER(2));
        assert_contains(plan_info(plan).passed_over, choices[i][1]);
        assert_contains(plan_info(plan).pipeline, format(" in place of %s", choices[i][0]).chars);
        tilepool_plan_destroy(plan);
        tilepool_context_destroy(context);
    }
}

TEST(a_line_for_another_chip_is_passed_over) {
    write_text("tuning", "gfx942: " LAYER(2) SHAPED(128) "\ngfx90a: " LAYER(2) SHAPED(256));
    tilepool_context *context =
        open_context(OPTIONS(.device = "emu:gfx942", .tuning_file = "tuning"));
    assert_int_equal(planned_rows(context, LAYER(2)), 128);
    tilepool_context_destroy(context);
}

TEST(the_line_to_precompile_has_the_tuned_choice) {
    write_text("tuning", LAYER(2) " --pipeline span:group=2");
    tilepool_plan *plan = NULL;
    tilepool_context *context =
        open_context(OPTIONS(.kernels = TILEPOOL_KERNELS_PRECOMPILED, .tuning_file = "tuning"));
    assert_fails(try_plan(context, LAYER(3), &plan), TILEPOOL_UNSUPPORTED,
                 LAYER(3) " --pipeline span:group=2");
    tilepool_context_destroy(context);
}

TEST(a_compiler_that_fails_is_quoted_and_leaves_nothing) {
    tilepool_plan *plan = NULL;
    tilepool_context *context = open_context(NULL);
    setenv("TILEPOOL_CC", "./absent", 1);
    assert_fails(try_plan(context, OWN_KERNEL_LINE, &plan), TILEPOOL_FAILED, "TILEPOOL_CC");
    use_remembering_compiler();
    setenv("CC_FAILS", "1", 1);
    assert_fails(try_plan(context, UNLISTED_LINE, &plan), TILEPOOL_FAILED, "error: made to fail");
    unsetenv("CC_FAILS");
    assert_null(plan);
    signal(SIGCHLD, SIG_IGN); /* as many servers do */
    assert_string_equal(verified_origin(context, UNLISTED_LINE), "compiled");
    signal(SIGCHLD, SIG_DFL);
    assert_int_equal(count_entries("tmp"), 0);
    tilepool_context_destroy(context);
}

TEST(a_forked_child_can_still_run) {
    static const char threaded[] = "--op sumsq --window 2 --shape 64x2x4096";
    verified_origin(cpu, threaded);
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(try_line(cpu, threaded, NULL));
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_options_are_named),
        cmocka_unit_test(the_cpu_level_can_be_lowered),
        cmocka_unit_test(a_run_checks_its_buffers),
        cmocka_unit_test(each_plan_is_logged),
        cmocka_unit_test(a_kernel_is_named_after_its_pipeline_operation_type_and_direction),
        cmocka_unit_test(a_job_takes_the_choice_of_its_nearest_tuned_line),
        cmocka_unit_test(an_unknown_tuned_choice_is_left_to_the_policy),
        cmocka_unit_test(a_line_for_another_chip_is_passed_over),
        cmocka_unit_test(the_line_to_precompile_has_the_tuned_choice),
        cmocka_unit_test(a_compiler_that_fails_is_quoted_and_leaves_nothing),
        cmocka_unit_test(a_forked_child_can_still_run)};
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
