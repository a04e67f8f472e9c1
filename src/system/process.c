#include "src/system/process.h"

#include "problems/error.h"
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns an errno. */
static int start(const char *const *arguments, int log, pid_t *child) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, log, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, log, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    const int error =
        posix_spawnp(child, arguments[0], &files, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

tilepool_status tp_process_run(const char *const *arguments, char output[TP_OUTPUT_CAPACITY]) {
    /* A pipe would never end if another thread forked while it was open. */
    const int log = memfd_create("tilepool-log", MFD_CLOEXEC);
    if (log < 0)
        return tp_fail(TILEPOOL_FAILED, "cannot run %s: %s", arguments[0], strerror(errno));
    pid_t child;
    const int error = start(arguments, log, &child);
    int status = 0; /* stays so in a program that ignores SIGCHLD, which only the result can tell */
    if (!error)
        (void)TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    const ssize_t length = pread(log, output, TP_OUTPUT_CAPACITY - 1, 0);
    output[length > 0 ? length - (output[length - 1] == '\n') : 0] = '\0';
    close(log);
    if (error)
        return tp_fail(error == ENOENT || error == EACCES ? TILEPOOL_UNSUPPORTED : TILEPOOL_FAILED,
                       "cannot run %s: %s", arguments[0], strerror(error));
    if (WIFSIGNALED(status))
        return tp_fail(TILEPOOL_FAILED, "%s was ended by signal %d", arguments[0],
                       WTERMSIG(status));
    if (status != 0)
        return tp_fail(TILEPOOL_FAILED, "%s failed with exit status %d:\n%s", arguments[0],
                       WEXITSTATUS(status), output);
    return TILEPOOL_OK;
}
