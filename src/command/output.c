#include "src/command/output.h"

#include "problems/error.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct draft {
    char path[PATH_MAX]; /* empty unless the draft exists */
    /* With links followed, so that they survive. Empty for a pipe or device. */
    char final[PATH_MAX];
    mode_t mode;
} draft;

/* Static, for the signal handler. They change only while its signals are blocked. */
static draft drafts[TP_MOST_OUTPUTS];
static pthread_t writer;
static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
enum { SIGNAL_COUNT = sizeof SIGNALS / sizeof *SIGNALS };

static void remove_drafts(void) {
    for (int i = 0; i < TP_MOST_OUTPUTS; i++)
        if (drafts[i].path[0])
            unlink(drafts[i].path);
}

static void remove_drafts_and_die(int number) {
    /* A thread of OpenMP or of a GPU's runtime takes the signals that the writer has blocked. */
    // NOLINTNEXTLINE(bugprone-signal-handler): pthread_equal only compares
    if (!pthread_equal(pthread_self(), writer)) {
        pthread_kill(writer, number);
        return;
    }
    remove_drafts();
    signal(number, SIG_DFL);
    raise(number);
}

static void mask_signals(int how) {
    sigset_t set;
    sigemptyset(&set);
    for (int i = 0; i < SIGNAL_COUNT; i++)
        sigaddset(&set, SIGNALS[i]);
    pthread_sigmask(how, &set, NULL);
}

static void catch_signals(void) {
    writer = pthread_self();
    signal(SIGXFSZ, SIG_IGN); /* a size limit becomes a failed write */
    for (int i = 0; i < SIGNAL_COUNT; i++)
        if (signal(SIGNALS[i], remove_drafts_and_die) == SIG_IGN)
            signal(SIGNALS[i], SIG_IGN);
}

/* This and the next two return false with errno set. */
static bool locate(const char *path, draft *output) {
    struct stat status;
    *output = (draft){0};
    if (stat(path, &status) == 0) {
        output->mode = status.st_mode & 0777;
        return !S_ISREG(status.st_mode) ||
               (access(path, W_OK) == 0 && realpath(path, output->final));
    }
    if (errno != ENOENT)
        return false;
    const mode_t mask = umask(0);
    umask(mask);
    output->mode = 0666 & ~mask;

    char given[PATH_MAX], folder[PATH_MAX];
    const char *slash = strrchr(path, '/');
    snprintf(given, sizeof given, "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
    if (!realpath(given, folder))
        return false;
    errno = ENAMETOOLONG;
    return snprintf(output->final, PATH_MAX, "%s/%s", folder, slash ? slash + 1 : path) < PATH_MAX;
}

static FILE *open_draft(draft *output) {
    char path[PATH_MAX];
    const int folder = (int)(strrchr(output->final, '/') - output->final);
    errno = ENAMETOOLONG;
    if (snprintf(path, sizeof path, "%.*s/.tilepool-XXXXXX", folder, output->final) >= PATH_MAX)
        return NULL;
    mask_signals(SIG_BLOCK);
    const int descriptor = mkstemp(path);
    if (descriptor >= 0) {
        memcpy(output->path, path, sizeof path);
        fchmod(descriptor, output->mode); /* some file systems have no modes */
    }
    mask_signals(SIG_UNBLOCK);
    return descriptor >= 0 ? fdopen(descriptor, "wb") : NULL;
}

static bool write_draft(const tp_output *wanted, draft *output) {
    FILE *file = output->final[0] ? open_draft(output) : fopen(wanted->path, "wb");
    if (!file)
        return false;
    wanted->write(file, wanted->content);
    const bool written =
        !ferror(file) && fflush(file) == 0 && (!output->final[0] || fsync(fileno(file)) == 0);
    const int cause = errno;
    if (fclose(file) != 0 && written)
        return false;
    errno = cause;
    return written;
}

static tilepool_status cannot_write(const char *path) {
    return tp_fail(TILEPOOL_FAILED, "%s: cannot write: %m", path);
}

static tilepool_status write_and_replace(int count, const tp_output outputs[]) {
    for (int i = 0; i < count; i++)
        if (!locate(outputs[i].path, &drafts[i]))
            return cannot_write(outputs[i].path);
    if (count == 2 && drafts[0].final[0] && !strcmp(drafts[0].final, drafts[1].final))
        return tp_fail(TILEPOOL_INVALID, "-o and --indices both name %s", outputs[1].path);
    catch_signals();
    for (int i = 0; i < count; i++)
        if (!write_draft(&outputs[i], &drafts[i]))
            return cannot_write(outputs[i].path);
    mask_signals(SIG_BLOCK);
    for (int i = count - 1; i >= 0; i--) {
        if (drafts[i].path[0] && rename(drafts[i].path, drafts[i].final) != 0)
            return cannot_write(outputs[i].path);
        drafts[i].path[0] = '\0';
    }
    return TILEPOOL_OK;
}

tilepool_status tp_outputs_write(int count, const tp_output outputs[]) {
    const tilepool_status status = write_and_replace(count, outputs);
    remove_drafts();
    mask_signals(SIG_UNBLOCK);
    return status;
}
