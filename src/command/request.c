/* Turns the command's flags into its jobs and its device. */
#include "problems/error.h"
#include "problems/ignored.h"
#include "problems/names.h"
#include "src/command/command.h"
#include "src/plan/context.h"
#include "src/policy/stored_choice.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

tilepool_status tp_describe_and_warn(const tp_flags *flags, tp_described_job *described) {
    TP_TRY(tp_flags_describe(flags, described));
    for (tp_flag flag = 0; flag < TP_FLAGS; flag++) {
        const char *reason = tp_why_ignored(flags, &described->resolved, flag);
        if (reason)
            tp_warn("%s is ignored: %s", tp_flag_names[flag].name, reason);
    }
    return TILEPOOL_OK;
}

tp_flags tp_request_flags(const tp_request *request) {
    tp_flags flags = request->flags;
    if (!flags.value[TP_FLAG_OUTPUT_INDEX] && request->option[TP_OPTION_INDICES])
        flags.value[TP_FLAG_OUTPUT_INDEX] = "yes";
    if (request->option[TP_OPTION_LAUNCHER])
        flags.sum_default = TP_SUM_REFUSED;
    return flags;
}

tilepool_status tp_request_job(const tp_request *request, tp_described_job *described) {
    const tp_flags flags = tp_request_flags(request);
    return tp_describe_and_warn(&flags, described);
}

typedef struct list_reader {
    tp_list_visitor *visit;
    void *user;
    bool has_job, has_own_op;
} list_reader;

static tilepool_status visit_listed(const tp_job *job, const char *chip, void *user) {
    list_reader *reader = user;
    reader->has_job = true;
    reader->has_own_op = reader->has_own_op || job->problem.op == TILEPOOL_OWN;
    return reader->visit(job, chip, reader->user);
}

static void warn_of_flag(const char *path, long line, tp_flag flag, const char *reason) {
    tp_warn("%s:%ld: %s is ignored: %s", path, line, tp_flag_names[flag].name, reason);
}

tilepool_status tp_request_jobs(const tp_request *request, tp_list_visitor *visit, void *user) {
    const char *list = request->file;
    if (!list) {
        tp_described_job described;
        TP_TRY(tp_request_job(request, &described));
        return visit(&described.resolved, NULL, user);
    }
    for (tp_flag flag = 0; flag < TP_FLAGS; flag++)
        if (request->flags.value[flag])
            return tp_fail(TILEPOOL_INVALID, "%s does not go with a problem list; put it in %s",
                           tp_flag_names[flag].name, list);
    if (request->option[TP_OPTION_INDICES])
        return tp_fail(TILEPOOL_INVALID,
                       "--indices does not go with a problem list; put --output-index in %s", list);
    list_reader reader = {.visit = visit, .user = user};
    TP_TRY(tp_list_read_with_op(list, request->flags.own, visit_listed, warn_of_flag, &reader));
    if (request->op_text && !reader.has_own_op)
        tp_warn("--op-file is ignored: no line of %s says --op own", list);
    return reader.has_job ? TILEPOOL_OK : tp_fail(TILEPOOL_INVALID, "%s has no problem", list);
}

/* Features such as :xnack- change no kernel, so they are only checked for their form. */
static tilepool_status find_target(char *name, tp_chip *chip) {
    const char *bare = strsep(&name, ":");
    while (name) {
        const char *feature = strsep(&name, ":");
        const size_t letters = strspn(feature, "abcdefghijklmnopqrstuvwxyz");
        if (!letters ||
            (strcmp(feature + letters, "+") != 0 && strcmp(feature + letters, "-") != 0))
            return tp_fail(TILEPOOL_INVALID,
                           "--target: '%s' is not a feature such as xnack- or sramecc+", feature);
    }
    if (strcmp(bare, "cpu") != 0) {
        const tilepool_status status = tp_chip_find(bare, chip);
        return status == TILEPOOL_OK ? status : tp_fail(status, "--target: %s", tilepool_error());
    }
    tp_device device;
    TP_TRY(tp_device_open("cpu", &device));
    *chip = device.chip;
    device.backend->close(&device);
    return TILEPOOL_OK;
}

tilepool_status tp_request_targets(const tp_request *request, tp_chip *chips, int most,
                                   int *count) {
    const char *given = request->option[TP_OPTION_TARGET];
    tp_text names = {0};
    for (const char *letter = given ? given : ""; *letter; letter++)
        tp_append(&names, "%c", tp_lower(*letter));
    *count = 0;
    char *rest = NULL;
    for (char *name = strtok_r(names.chars, ",; ", &rest); name;
         name = strtok_r(NULL, ",; ", &rest)) {
        tp_chip chip;
        TP_TRY(find_target(name, &chip));
        bool is_new = true;
        for (int i = 0; i < *count; i++)
            is_new &= strcmp(chips[i].name, chip.name) != 0;
        if (is_new && *count == most)
            return most == 1
                       ? tp_fail(
                             TILEPOOL_INVALID,
                             "--target '%.100s' has several chips, which only gen --launcher takes",
                             given)
                       : tp_fail(TILEPOOL_UNSUPPORTED, "--target has over %d chips", most);
        if (is_new)
            chips[(*count)++] = chip;
    }
    return *count ? TILEPOOL_OK
                  : tp_fail(TILEPOOL_INVALID,
                            "--target is missing; give one such as gfx942, sm_90 or cpu");
}

tilepool_status tp_request_target(const tp_request *request, tp_chip *chip) {
    int count;
    return tp_request_targets(request, chip, 1, &count);
}

void tp_request_check_choice(const tp_request *request, const tp_chip *chip, tp_job *job) {
    if (request->file && tp_drop_unusable_choice(job, chip))
        tp_warn("%s: a line's choice is left to the policy: %s", request->file, tilepool_error());
}

typedef struct scheduler {
    const tp_request *request;
    const tp_chip *chip;
    tp_fit fit;
    tp_tuning tuning;
    tp_schedule_visitor *visit;
    void *user;
} scheduler;

static tilepool_status visit_scheduled(const tp_job *given, const char *only_chip, void *user) {
    const scheduler *self = user;
    if (only_chip && strcmp(only_chip, self->chip->name) != 0)
        return TILEPOOL_OK;
    tp_job job = *given;
    tp_schedule schedule;
    tp_passed_over passed_over;
    tp_request_check_choice(self->request, self->chip, &job);
    tp_tuning_apply(&self->tuning, &job, &passed_over);
    if (passed_over.reason[0])
        tp_warn("the tuned line for a job is passed over: %s", passed_over.reason);
    TP_TRY(tp_schedule_job(&job, self->chip, self->fit, &schedule));
    return self->visit(&job, &schedule, self->user);
}

tilepool_status tp_request_schedules(const tp_request *request, const tp_chip *chip,
                                     tp_schedule_visitor *visit, void *user) {
    const bool generic = request->option[TP_OPTION_NO_COMPILE];
    const char *tuning_file = request->option[TP_OPTION_TUNING];
    scheduler self = {.request = request,
                      .chip = chip,
                      .fit = generic ? TP_FOR_ANY_JOB : TP_FITTED,
                      .visit = visit,
                      .user = user};
    tilepool_status status = TILEPOOL_OK;
    if (tuning_file && !generic)
        status = tp_tuning_read(tuning_file, chip, &self.tuning);
    if (status == TILEPOOL_OK)
        status = tp_request_jobs(request, visit_scheduled, &self);
    tp_tuning_free(&self.tuning);
    return status;
}

tilepool_layout tp_request_layout(const tp_request *request, tp_flag flag, tilepool_layout usual) {
    const char *text = request->flags.value[flag];
    const tp_word *layout = text ? tp_word_find(tp_layouts, text) : NULL;
    return layout ? (tilepool_layout)layout->value : usual;
}

/* Each GPU backend, and the file that its vendor's driver makes when it finds a GPU. */
static const struct {
    const char *backend, *driver_file;
} GPUS[] = {{"hip", "/dev/kfd"}, {"cuda", "/dev/nvidiactl"}};

static const char *driver_file(const char *device) {
    for (size_t i = 0; i < sizeof GPUS / sizeof *GPUS; i++)
        if (!strncmp(device, GPUS[i].backend, strlen(GPUS[i].backend)))
            return GPUS[i].driver_file;
    return NULL;
}

static const char *default_device(tilepool_device_info *info) {
    for (int number = 0; tilepool_device_describe(number, info) == TILEPOOL_OK; number++) {
        const char *file = driver_file(info->name);
        if (!file)
            break;
        if (info->usable)
            return info->name;
        if (access(file, F_OK) == 0)
            tp_warn("there is a GPU, but %s is unusable: %s", info->name, info->description);
    }
    return "cpu";
}

/* Gives each kind of warning once, however many plans it applies to. */
static void warn_of_plan(const tilepool_plan_info *info, void *unused) {
    (void)unused;
    static bool warned_of_fallback, warned_of_tuning;
    if (info->passed_over && !warned_of_tuning)
        tp_warn("the tuned line for this job is passed over: %s", info->passed_over);
    if (info->fallback && !warned_of_fallback)
        tp_warn("using a slower, generic kernel: %s", info->fallback);
    warned_of_tuning = warned_of_tuning || info->passed_over;
    warned_of_fallback = warned_of_fallback || info->fallback;
}

static void log_plan(const tilepool_plan_info *info, void *device) {
    warn_of_plan(info, NULL);
    tp_progress_clear();
    fprintf(stderr, "tilepool: %s\ntilepool: on %s by %s (%s), launches %d, workspace %llu bytes\n",
            info->line, (const char *)device, info->pipeline, info->origin, info->launches,
            (unsigned long long)info->workspace_bytes);
}

tilepool_status tp_request_open(tp_request *request) {
    static tilepool_device_info info = {.size = sizeof info}; /* the log needs its name */
    const char *const *option = request->option;
    const char *device =
        option[TP_OPTION_DEVICE] ? option[TP_OPTION_DEVICE] : default_device(&info);
    const tilepool_options options = {
        .size = sizeof options,
        .kernels =
            option[TP_OPTION_NO_COMPILE] ? TILEPOOL_KERNELS_GENERIC : TILEPOOL_KERNELS_COMPILE,
        .device = device,
        .cache_dir = option[TP_OPTION_CACHE_DIR],
        .tuning_file = option[TP_OPTION_TUNING],
        .log = option[TP_OPTION_VERBOSE] ? log_plan : warn_of_plan,
        .log_user = (void *)device,
    };
    return tp_context_create_caching(&options, &request->context);
}
