/* A compile that is slow, interrupted, forked under or given odd paths hangs nothing and leaves
 * nothing behind. */
#include "src/backend/backend.h"
#include "src/system/file.h"
#include "tests/runtime/helpers.h"
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Like gcc, it has a child and a temporary file. They hold the pipe `alive` open while they live.
 */
#define ENDLESS "touch \"$TMPDIR/part.o\"; exec 9>alive; sleep 600 & touch started; wait"

static int alive;

static int reset(void **state) {
    (void)state;
    alarm(120); /* a hang fails the test */
    use_remembering_compiler();
    setenv("TMPDIR", "tmp", 1);
    unsetenv("TILEPOOL_COMPILE_TIMEOUT");
    remove("started");
    mkfifo("alive", 0600);
    alive = open("alive", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return alive < 0;
}

static int await_nothing_left(void **state) {
    (void)state;
    char byte;
    while (read(alive, &byte, 1) != 0 || count_entries("tmp") > 0)
        usleep(1000);
    return close(alive);
}

static void await_compiler(void) {
    while (access("started", F_OK) != 0)
        usleep(1000);
}

static int ending_of(pid_t child) {
    int status;
    require(waitpid(child, &status, 0) == child);
    return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

TEST(a_compiler_has_a_time_limit_which_is_spent_once) {
    use_compiler(ENDLESS);
    tilepool_context *context = open_context(NULL);
    tilepool_plan *plan;
    setenv("TILEPOOL_COMPILE_TIMEOUT", "soon", 1);
    assert_fails(try_plan(context, OWN_KERNEL_LINE, &plan), TILEPOOL_INVALID, "'soon'");
    setenv("TILEPOOL_COMPILE_TIMEOUT", "0.5", 1);
    assert_fails(try_plan(context, OWN_KERNEL_LINE, &plan), TILEPOOL_FAILED, "in 0.5 seconds");
    setenv("TILEPOOL_COMPILE_TIMEOUT", "600", 1);
    assert_fails(try_plan(context, OWN_KERNEL_LINE, &plan), TILEPOOL_FAILED, "in 0.5 seconds");
    tilepool_context_destroy(context);
}

static void do_nothing(int number) {
    (void)number;
}

/* The child exits with 0 if planning says that it was interrupted. */
static int ending_after(int number, void (*on_interrupt)(int)) {
    use_compiler(ENDLESS);
    remove("started");
    const pid_t child = fork();
    if (child == 0) {
        signal(SIGINT, on_interrupt);
        _exit(try_line(open_context(NULL), UNLISTED_LINE, NULL) != TILEPOOL_FAILED ||
              !strstr(tilepool_error(), "interrupted"));
    }
    await_compiler();
    siginfo_t ended = {0};
    do { /* again, in case a handled one came before the wait */
        kill(child, number);
        usleep(20000);
    } while (waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && !ended.si_pid);
    return ending_of(child);
}

TEST(a_program_that_is_killed_takes_its_compiler_along) {
    assert_int_equal(ending_after(SIGINT, SIG_DFL), -SIGINT);
    assert_int_equal(ending_after(SIGKILL, SIG_DFL), -SIGKILL);
}

TEST(a_program_that_handles_ctrl_c_gets_control_back) {
    assert_int_equal(ending_after(SIGINT, do_nothing), 0);
}

TEST(other_signals_do_not_stop_a_compile) {
    use_compiler("kill -USR1 $PPID; sleep 0.05; kill -USR1 $PPID; sleep 0.05\n"
                 "exec \"" SOURCE_DIR "/tests/runtime/remembering_cc.sh\" \"$@\"");
    signal(SIGUSR1, do_nothing);
    tilepool_context *context = open_context(NULL);
    assert_string_equal(verified_origin(context, OWN_KERNEL_LINE), "compiled");
    tilepool_context_destroy(context);
}

static void *plan_on(void *context) {
    return try_line(context, OWN_KERNEL_LINE, NULL) == TILEPOOL_OK ? context : NULL;
}

/* The first call that matches waits until the child has ended. */
static void fork_during(const char *first_argument) {
    remove("started");
    write_text("held", "");
    write_text("cc", format("#!/bin/sh\ncase $1 in %s) mkdir started 2>/dev/null &&\n"
                            "while [ -e held ]; do sleep 0.01; done; esac\n"
                            "exec \"" SOURCE_DIR "/tests/runtime/remembering_cc.sh\" \"$@\"\n",
                            first_argument)
                         .chars);
    require(chmod("cc", 0700) == 0);
    setenv("TILEPOOL_CC", "./cc", 1);
    tilepool_context *context = open_context(NULL);
    pthread_t thread;
    require(pthread_create(&thread, NULL, plan_on, context) == 0);
    await_compiler();
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(!plan_on(context));
    }
    const int ending = ending_of(child);
    remove("held");
    void *planned;
    pthread_join(thread, &planned);
    assert_int_equal(ending, 0);
    assert_non_null(planned);
    tilepool_context_destroy(context);
}

TEST(a_child_can_plan_what_another_thread_was_compiling) {
    fork_during("--version");
    fork_during("-std=*");
}

/* gcc names the source beside each `asm` statement. */
TEST(no_name_of_a_folder_is_read_as_code_or_as_an_option) {
    static const char *const folders[] = {"a\" b'\n.error;`c` $d\\", "-x", "@file"};
    setenv("TILEPOOL_CC", C_COMPILER, 1);
    tp_device device;
    char identity[TP_IDENTITY_CAPACITY];
    assert_ok(tp_device_open("cpu", &device));
    assert_ok(device.backend->compiler(&device, identity));
    for (int i = 0; i < COUNT(folders); i++) {
        assert_ok(tp_folder_make(folders[i]));
        setenv("TMPDIR", folders[i], 1);
        tp_code code;
        assert_ok(device.backend->compile(&device, "void f(void) { __asm__(\"nop\"); }", &code));
        free((void *)code.bytes);
        assert_int_equal(rmdir(folders[i]), 0);
    }
    device.backend->close(&device);
}

int main(void) {
#define CASE(name) cmocka_unit_test_setup_teardown(name, reset, await_nothing_left)
    const struct CMUnitTest tests[] = {CASE(a_compiler_has_a_time_limit_which_is_spent_once),
                                       CASE(a_program_that_is_killed_takes_its_compiler_along),
                                       CASE(a_program_that_handles_ctrl_c_gets_control_back),
                                       CASE(other_signals_do_not_stop_a_compile),
                                       CASE(a_child_can_plan_what_another_thread_was_compiling),
                                       CASE(no_name_of_a_folder_is_read_as_code_or_as_an_option)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
