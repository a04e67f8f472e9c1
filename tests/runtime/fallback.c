/* Where the machine keeps a kernel from being compiled, a generic one serves and the plan says why.
 */
#include "src/compiler/c_compiler.h"
#include "tests/runtime/helpers.h"
#include <unistd.h>

extern const tilepool_kernel_table generic_kernels;
static const tilepool_kernel_table *const tables[] = {&generic_kernels, NULL};

static void keep_reason(const tilepool_plan_info *info, void *reason) {
    *(tp_text *)reason = format("%s", info->fallback ? info->fallback : "(none)");
}

static void check_plan(tilepool_kernels kernels, const char *origin, const char *cause) {
    tp_text reason = {0};
    tilepool_context *context = open_context(
        OPTIONS(.kernels = kernels, .tables = tables, .log = keep_reason, .log_user = &reason));
    assert_string_equal(verified_origin(context, UNLISTED_LINE), origin);
    assert_contains(reason.chars, cause);
    tilepool_context_destroy(context);
    assert_int_equal(count_entries("tmp"), 0);
}

static void check_fallback(const char *cause) {
    check_plan(TILEPOOL_KERNELS_COMPILE, "generic", cause);
}

static int reset(void **state) {
    (void)state;
    use_remembering_compiler();
    return setenv("TMPDIR", "tmp", 1);
}

TEST(there_is_no_reason_where_nothing_failed) {
    check_plan(TILEPOOL_KERNELS_COMPILE, "compiled", "(none)");
    check_plan(TILEPOOL_KERNELS_GENERIC, "generic", "(none)");
}

TEST(a_temporary_folder_that_cannot_be_written) {
    write_text("file", "");
    static const char *const folders[] = {"gone", "file", "/proc"};
    for (int i = 0; i < COUNT(folders); i++) {
        setenv("TMPDIR", folders[i], 1);
        check_fallback(format("%s (TMPDIR)", folders[i]).chars);
    }
}

TEST(a_kernel_that_cannot_be_loaded) {
    use_compiler("for word; do case $word in *.so) echo >\"$word\" ;; esac; done");
    check_fallback("TMPDIR must allow execution");
}

TEST(a_compiler_that_is_missing_or_broken) {
    setenv("TILEPOOL_CC", "./absent", 1);
    check_fallback("TILEPOOL_CC: cannot run ./absent");
    use_compiler("echo 'cc1: error: bad value for -march'; exit 1");
    check_fallback("bad value for -march");
    use_compiler("kill -KILL $$");
    check_fallback("signal 9");
    use_compiler("exit 0");
    check_fallback("kernel.so");
}

TEST(a_compiler_that_never_ends) {
    use_compiler("exec sleep 600");
    setenv("TILEPOOL_COMPILE_TIMEOUT", "0.3", 1);
    check_fallback("did not finish in 0.3 seconds");
    unsetenv("TILEPOOL_COMPILE_TIMEOUT");
}

/* gcc cannot find its own parts then, but clang can. */
TEST(an_empty_environment) {
    char **kept = environ;
    environ = (char *[]){"TILEPOOL_CPU_LEVEL=baseline", NULL};
    tilepool_context *context = open_context(OPTIONS(.tables = tables));
    const tilepool_status status = try_line(context, UNLISTED_LINE, NULL);
    environ = kept;
    assert_ok(status);
    tilepool_context_destroy(context);
}

TEST(an_error_in_the_kernel_is_not_hidden) {
    use_compiler("echo 'tile/op.h:12:3: error: made to fail'; exit 1");
    tilepool_plan *plan;
    tilepool_context *context = open_context(OPTIONS(.tables = tables));
    assert_fails(try_plan(context, UNLISTED_LINE, &plan), TILEPOOL_FAILED, "made to fail");
    tilepool_context_destroy(context);
    assert_true(tp_log_blames_source("kernel.cu(12): error: made to fail"));
    assert_false(tp_log_blames_source("collect2: error: ld returned 1 exit status"));
    assert_false(tp_log_blames_source("clang-14: error: unable to execute command"));
}

int main(void) {
#define CASE(name) cmocka_unit_test_setup(name, reset)
    const struct CMUnitTest tests[] = {CASE(there_is_no_reason_where_nothing_failed),
                                       CASE(a_temporary_folder_that_cannot_be_written),
                                       CASE(a_kernel_that_cannot_be_loaded),
                                       CASE(a_compiler_that_is_missing_or_broken),
                                       CASE(a_compiler_that_never_ends),
                                       CASE(an_empty_environment),
                                       CASE(an_error_in_the_kernel_is_not_hidden)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
