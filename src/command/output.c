#include "src/command/output.h"

#include "problems/error.h"
#include "src/command/output_path.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct draft {
    tp_output_path to;
    char path[PATH_MAX]; /* of the file that will replace it; empty unless that exists */
    bool appended;       /* to a descriptor's regular file, whose former size is in `to` */
} draft;

/* These are static so that the signal handler sees them. They change only while its signals are
 * blocked. */
static draft drafts[TP_MAX_OUTPUTS];
static pthread_t writer;
static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
enum { SIGNAL_COUNT = sizeof SIGNALS / sizeof *SIGNALS };

/* Truncates what was written to a descriptor, unless another process has since added to the
 * file. */
static void take_back(const tp_output_path *to) {
    struct stat now;
    if (fstat(to->descriptor, &now) == 0 && now.st_size == lseek(to->descriptor, 0, SEEK_CUR) &&
        ftruncate(to->descriptor, to->status.st_size) == 0)
        lseek(to->descriptor, 0, SEEK_END);
}

static void remove_drafts(void) {
    for (int i = 0; i < TP_MAX_OUTPUTS; i++) {
        if (drafts[i].path[0])
            unlink(drafts[i].path);
        if (drafts[i].appended)
            take_back(&drafts[i].to);
    }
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

static mode_t mode_for(const tp_output_path *to) {
    const mode_t mask = umask(0);
    umask(mask);
    return to->exists ? to->status.st_mode & 0777 : 0666 & ~mask;
}

/* This and the next two fail with errno set. */
static FILE *open_draft(draft *output) {
    char path[PATH_MAX];
    const char *final = output->to.path;
    const int folder = (int)(strrchr(final, '/') - final);
    errno = ENAMETOOLONG;
    if (snprintf(path, sizeof path, "%.*s/.tilepool-XXXXXX", folder, final) >= PATH_MAX)
        return NULL;
    mask_signals(SIG_BLOCK);
    const int descriptor = mkstemp(path);
    if (descriptor >= 0) {
        memcpy(output->path, path, sizeof path);
        fchmod(descriptor, mode_for(&output->to)); /* some file systems have no modes */
    }
    mask_signals(SIG_UNBLOCK);
    return descriptor >= 0 ? fdopen(descriptor, "wb") : NULL;
}

/* Opening its path anew would lose its position, and whether it appends. */
static FILE *open_descriptor(draft *output) {
    tp_output_path *to = &output->to;
    mask_signals(SIG_BLOCK);
    output->appended = fstat(to->descriptor, &to->status) == 0 && S_ISREG(to->status.st_mode) &&
                       (fcntl(to->descriptor, F_GETFL) & O_APPEND ||
                        lseek(to->descriptor, 0, SEEK_CUR) == to->status.st_size);
    mask_signals(SIG_UNBLOCK);
    const int copy = dup(to->descriptor);
    return copy >= 0 ? fdopen(copy, "wb") : NULL;
}

static bool write_draft(const tp_output *wanted, draft *output) {
    const tp_output_path *to = &output->to;
    FILE *file = to->kind == TP_TO_FILE ? open_draft(output)
                 : to->kind == TP_TO_DESCRIPTOR
                     ? open_descriptor(output)
                     : fopen(wanted->path, S_ISREG(to->status.st_mode) ? "ab" : "wb");
    if (!file)
        return false;
    wanted->write(file, wanted->content);
    const bool written =
        !ferror(file) && fflush(file) == 0 && (to->kind != TP_TO_FILE || fsync(fileno(file)) == 0);
    const int cause = errno;
    if (fclose(file) != 0 && written)
        return false;
    errno = cause;
    return written;
}

static tilepool_status cannot_write(const char *path) {
    return tp_fail(TILEPOOL_FAILED, "%s: cannot write: %m", path);
}

tilepool_status tp_output_spares(const char *flag, const char *output, const char *name,
                                 const char *input) {
    struct stat read, written;
    if (output && input && stat(input, &read) == 0 && stat(output, &written) == 0 &&
        tp_same_regular_file(&read, &written))
        return tp_fail(TILEPOOL_INVALID,
                       "%s %s is the same file as %s %s, which it would overwrite", flag, output,
                       name, input);
    return TILEPOOL_OK;
}

tilepool_status tp_outputs_check(const char *output, const char *indices) {
    tp_output_path first, second;
    if (!tp_output_path_find(output, &first))
        return cannot_write(output);
    if (!indices)
        return TILEPOOL_OK;
    if (!tp_output_path_find(indices, &second))
        return cannot_write(indices);
    if (tp_same_output_path(&first, &second))
        return tp_fail(TILEPOOL_INVALID, "-o %s and --indices %s both name the same file", output,
                       indices);
    return TILEPOOL_OK;
}

static tilepool_status write_and_replace(int count, const tp_output outputs[]) {
    for (int i = 0; i < count; i++)
        if (!tp_output_path_find(outputs[i].path, &drafts[i].to))
            return cannot_write(outputs[i].path);
    catch_signals();
    /* Files come first, since what a pipe has been given cannot be taken back. */
    for (int streams = 0; streams <= 1; streams++)
        for (int i = 0; i < count; i++)
            if ((drafts[i].to.kind != TP_TO_FILE) == streams &&
                !write_draft(&outputs[i], &drafts[i]))
                return cannot_write(outputs[i].path);
    mask_signals(SIG_BLOCK);
    for (int i = count - 1; i >= 0; i--) {
        if (drafts[i].path[0] && rename(drafts[i].path, drafts[i].to.path) != 0)
            return cannot_write(outputs[i].path);
        drafts[i].path[0] = '\0';
    }
    for (int i = 0; i < count; i++)
        drafts[i].appended = false;
    return TILEPOOL_OK;
}

tilepool_status tp_outputs_write(int count, const tp_output outputs[]) {
    const tilepool_status status = write_and_replace(count, outputs);
    mask_signals(SIG_BLOCK);
    remove_drafts();
    memset(drafts, 0, sizeof drafts);
    mask_signals(SIG_UNBLOCK);
    return status;
}
