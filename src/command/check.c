/* Verifies and times a device, and prints a report in Markdown. */
#include "src/command/check.h"
#include "problems/error.h"
#include "src/command/command.h"

#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

static const int64_t USUAL_SECONDS = 120;
/* These are shares of the time allowed. The rest is for timing, or is left spare. */
static const double SHARE_OF_PIPELINES = 0.6, SHARE_OF_BOTH = 0.95;

double tp_check_elapsed(const tp_check *check) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec - check->start;
}

tp_outcome tp_check_record(tp_check *check, const char *line, tilepool_status status) {
    const bool cannot_run = status == TILEPOOL_UNSUPPORTED || status == TILEPOOL_NO_MEMORY;
    const tp_outcome outcome = status == TILEPOOL_OK ? TP_RIGHT
                               : cannot_run          ? TP_NOT_RUN
                                                     : TP_FAILED;
    const int earlier = check->jobs[outcome]++;
    if (outcome == TP_NOT_RUN && !earlier)
        tp_append(&check->why_not_run, "%s", tilepool_error());
    if (outcome == TP_FAILED && earlier < TP_MAX_LISTED_FAILURES) {
        tp_append(&check->failure[earlier].line, "%s", line);
        tp_append(&check->failure[earlier].cause, "%s", tilepool_error());
    }
    return outcome;
}

typedef struct runtime {
    const char *stem;
    char path[PATH_MAX];
} runtime;

static int take_if_runtime(struct dl_phdr_info *loaded, size_t size, void *user) {
    (void)size;
    runtime *wanted = user;
    return strstr(loaded->dlpi_name, wanted->stem) && realpath(loaded->dlpi_name, wanted->path);
}

/* The full name of a GPU's library has its release and build, or for CUDA the driver's. */
static void print_runtime(const tp_chip *chip) {
    runtime gpu = {chip->vendor == TP_VENDOR_AMD ? "libamdhip64" : "libcuda.", "unknown"};
    dl_iterate_phdr(take_if_runtime, &gpu);
    printf("- runtime: %s\n", chip->emulated                  ? "the lane emulator"
                              : chip->vendor == TP_VENDOR_CPU ? "the host's threads"
                                                              : gpu.path);
}

static void print_setting(tp_device *device, bool may_compile) {
    struct utsname system = {0};
    char compiler[TP_IDENTITY_CAPACITY] = "none may be used";
    uname(&system);
    if (may_compile && device->backend->compiler(device, compiler) != TILEPOOL_OK)
        snprintf(compiler, sizeof compiler, "none: %s", tilepool_error());
    printf("# tilepool check\n\n- version: %s\n- device: %s (%s)\n- chip: %s\n", tilepool_version(),
           device->name, device->description, device->chip.name);
    print_runtime(&device->chip);
    printf("- compiler: %.*s\n- system: %s %s, %s\n", (int)strcspn(compiler, "\n"), compiler,
           system.sysname, system.release, system.machine);
    fflush(stdout); /* a GPU's fault may end the process */
}

static tilepool_status print_result(const tp_check *check) {
    const int right = check->jobs[TP_RIGHT], failed = check->jobs[TP_FAILED];
    const int not_run = check->jobs[TP_NOT_RUN];
    printf("\n## Result\n\n**%s** after %.0f s. Jobs: %d right, %d failed, %d not run.\n",
           failed    ? "Failed"
           : not_run ? "Incomplete"
                     : "Passed",
           tp_check_elapsed(check), right, failed, not_run);
    if (not_run)
        printf("\nWhy the first was not run:\n\n```text\n%s\n```\n", check->why_not_run.chars);
    if (failed > TP_MAX_LISTED_FAILURES)
        printf("\nThe first %d failures:\n", TP_MAX_LISTED_FAILURES);
    for (int i = 0; i < failed && i < TP_MAX_LISTED_FAILURES; i++)
        printf("\n```text\n--device %s %s\n%s\n```\n", check->context->device.name,
               check->failure[i].line.chars, check->failure[i].cause.chars);
    fflush(stdout);
    if (failed)
        return tp_fail(TILEPOOL_FAILED, "%d of %d jobs failed", failed, right + failed);
    return right ? TILEPOOL_OK
                 : tp_fail(TILEPOOL_FAILED, "no job could run: %s", check->why_not_run.chars);
}

tilepool_status tp_verb_check(tp_request *request) {
    for (tp_flag flag = 0; flag < TP_FLAGS; flag++)
        if (request->flags.value[flag])
            return tp_fail(TILEPOOL_INVALID,
                           "%s does not go with `tilepool check`; `tilepool bench --verify` checks "
                           "a job of yours",
                           tp_flag_names[flag].name);
    const char *given = request->option[TP_OPTION_SECONDS];
    int64_t seconds = USUAL_SECONDS;
    if (given && (!tp_read_integers(given, &seconds, 1) || seconds < 0))
        return tp_fail(TILEPOOL_INVALID, "--seconds '%s' is not a whole number, 0 or more", given);

    tp_check check = {0};
    check.start = tp_check_elapsed(&check);
    TP_TRY(tp_request_open(request));
    check.context = request->context;
    print_setting(&check.context->device, check.context->allowed == TILEPOOL_KERNELS_COMPILE);
    tp_check_pipelines(&check, SHARE_OF_PIPELINES * (double)seconds);
    tp_check_layers(&check, SHARE_OF_BOTH * (double)seconds);
    return print_result(&check);
}
