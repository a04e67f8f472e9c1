#include "src/system/process.h"

#include "problems/error.h"
#include "src/system/wait.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BUILD_STEP_SECONDS = 900, NO_FILE = -1 };

/* The guard leads the group. Its input ends only if this process dies. The temporary directory is
 * its $1. */
static const char guard_script[] = "read -r line; trap '' TERM; kill 0; "
                                   "[ -z \"$1\" ] || command -p rm -rf -- \"$1\"; kill -s KILL 0";

static void redirect(posix_spawn_file_actions_t *files, int file, int stream) {
    if (file == NO_FILE)
        posix_spawn_file_actions_addopen(files, stream, "/dev/null", O_RDWR, 0);
    else
        posix_spawn_file_actions_adddup2(files, file, stream);
}

/* The program joins the group of `leader`, or starts a new group if that is 0. */
static tilepool_status start(const char *const *arguments, char *const *environment, int input,
                             int output, pid_t leader, pid_t *child) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    /* In a program that has closed its own streams, a given file may have the number of one. */
    if (input != NO_FILE)
        redirect(&files, input, STDIN_FILENO);
    redirect(&files, output, STDOUT_FILENO);
    redirect(&files, output, STDERR_FILENO);
    if (input == NO_FILE)
        redirect(&files, input, STDIN_FILENO);

    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t settings;
    posix_spawnattr_init(&settings);
    posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                            POSIX_SPAWN_SETSIGDEF);
    posix_spawnattr_setpgroup(&settings, leader);
    posix_spawnattr_setsigmask(&settings, &none);
    posix_spawnattr_setsigdefault(&settings, &all);
    const int error =
        posix_spawnp(child, arguments[0], &files, &settings, (char *const *)arguments, environment);
    posix_spawnattr_destroy(&settings);
    posix_spawn_file_actions_destroy(&files);
    if (error)
        return tp_fail(error == ENOENT || error == EACCES ? TILEPOOL_UNSUPPORTED : TILEPOOL_FAILED,
                       "cannot run %s: %s", arguments[0], strerror(error));
    return TILEPOOL_OK;
}

static void end_group(const tp_process_group *group) {
    kill(-group->guard, SIGKILL);
    while (TEMP_FAILURE_RETRY(waitpid(-group->guard, NULL, 0)) > 0)
        continue;
}

/* The guard starts before the directory is made and ends after it is removed, so the directory is
 * never left behind. */
tilepool_status tp_process_group_open(tp_process_group *group, bool with_temp_dir) {
    group->temp_dir[0] = '\0';
    if (with_temp_dir)
        TP_TRY(tp_temp_dir_name(group->temp_dir));
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return tp_fail(TILEPOOL_FAILED, "cannot make a pipe: %s", strerror(errno));
    group->guard_input = ends[1];
    const char *arguments[] = {"/bin/sh", "-c", guard_script, "tilepool", group->temp_dir, NULL};
    tilepool_status status = start(arguments, (char *[]){NULL}, ends[0], NO_FILE, 0, &group->guard);
    close(ends[0]);
    if (status == TILEPOOL_OK && with_temp_dir) {
        status = tp_temp_dir_make_named(group->temp_dir);
        if (status != TILEPOOL_OK)
            end_group(group);
    }
    if (status != TILEPOOL_OK)
        close(group->guard_input);
    return status;
}

void tp_process_group_close(tp_process_group *group) {
    if (group->temp_dir[0])
        tp_temp_dir_remove(group->temp_dir);
    end_group(group);
    if (group->temp_dir[0]) /* a program that was still running may have written more */
        tp_temp_dir_remove(group->temp_dir);
    close(group->guard_input);
}

/* The program gets this process's environment with the group's TMPDIR. It also gets the C locale,
 * so that a compiler's log is in the English that tp_log_blames_source reads. */
static tilepool_status start_in(const tp_process_group *group, const char *const *arguments,
                                int log, pid_t *child) {
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    char **environment = calloc(count + 3, sizeof *environment);
    if (!environment)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    char temporary[sizeof "TMPDIR=" + TP_FOLDER_CAPACITY];
    snprintf(temporary, sizeof temporary, "TMPDIR=%s", group->temp_dir);
    environment[kept++] = "LC_ALL=C";
    if (group->temp_dir[0])
        environment[kept++] = temporary;
    const size_t own = kept;
    for (size_t i = 0; i < count; i++) {
        bool replaced = false;
        for (size_t j = 0; j < own; j++)
            replaced |= strncmp(environ[i], environment[j], strcspn(environment[j], "=") + 1) == 0;
        if (!replaced)
            environment[kept++] = environ[i];
    }
    const tilepool_status status = start(arguments, environment, NO_FILE, log, group->guard, child);
    free(environment);
    return status;
}

typedef struct child {
    pid_t id;
    int status; /* stays 0 in a program that ignores SIGCHLD, which only the result can tell */
} child;

static bool has_ended(void *user) {
    child *program = user;
    return waitpid(program->id, &program->status, WNOHANG) != 0;
}

tilepool_status tp_process_group_run(const tp_process_group *group, const char *const *arguments,
                                     double seconds, char output[TP_OUTPUT_CAPACITY]) {
    /* A pipe would never end if another thread forked while it was open. */
    const int log = memfd_create("tilepool-log", MFD_CLOEXEC);
    if (log < 0)
        return tp_fail(TILEPOOL_FAILED, "cannot run %s: %s", arguments[0], strerror(errno));
    child program = {0};
    tilepool_status status = start_in(group, arguments, log, &program.id);
    if (status == TILEPOOL_OK)
        status = tp_wait(arguments[0], seconds, has_ended, &program);
    const ssize_t length = pread(log, output, TP_OUTPUT_CAPACITY - 1, 0);
    output[length > 0 ? length - (output[length - 1] == '\n') : 0] = '\0';
    close(log);
    TP_TRY(status);
    if (WIFSIGNALED(program.status))
        return tp_fail(TILEPOOL_FAILED, "%s was ended by signal %d", arguments[0],
                       WTERMSIG(program.status));
    if (program.status != 0)
        return tp_fail(TILEPOOL_FAILED, "%s failed with exit status %d%s%s", arguments[0],
                       WEXITSTATUS(program.status), *output ? ":\n" : "", output);
    return TILEPOOL_OK;
}

tilepool_status tp_process_run_for(const char *const *arguments, double seconds,
                                   char output[TP_OUTPUT_CAPACITY]) {
    tp_process_group group;
    TP_TRY(tp_process_group_open(&group, false));
    const tilepool_status status = tp_process_group_run(&group, arguments, seconds, output);
    tp_process_group_close(&group);
    return status;
}

tilepool_status tp_process_run(const char *const *arguments, char output[TP_OUTPUT_CAPACITY]) {
    double seconds;
    TP_TRY(tp_time_limit(BUILD_STEP_SECONDS, &seconds));
    return tp_process_run_for(arguments, seconds, output);
}
