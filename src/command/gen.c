/* The verb gen, which prints a kernel's source or a launcher. */
#include "problems/error.h"
#include "problems/tensor.h"
#include "src/command/command.h"
#include "src/generator/generator.h"
#include "src/launcher/launcher.h"
#include "src/plan/tuning.h"
#include "src/policy/choice.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* A ? is read as this number, which no typed extent is. */
enum { FREE = -1 };
enum { USUAL_SIDE = 64, MAX_SIDE = 1 << 30 };

static tilepool_status take_tuned_choice(const tp_request *request, const tp_chip *chip,
                                         tp_job *job) {
    const char *path = request->option[TP_OPTION_TUNING];
    if (!path || request->option[TP_OPTION_NO_COMPILE])
        return TILEPOOL_OK;
    tp_tuning tuning = {0};
    const tilepool_status status = tp_tuning_read(path, chip, &tuning);
    tp_passed_over passed_over = {0};
    if (status == TILEPOOL_OK)
        tp_tuning_apply(&tuning, job, &passed_over);
    if (passed_over.reason[0])
        tp_warn("the tuned line for this job is passed over: %s", passed_over.reason);
    tp_tuning_free(&tuning);
    return status;
}

static tilepool_status generate_kernel(const tp_request *request, char **source) {
    tp_described_job described;
    tp_chip chip;
    tp_schedule schedule;
    TP_TRY(tp_request_job(request, &described));
    TP_TRY(tp_request_target(request, &chip));
    TP_TRY(take_tuned_choice(request, &chip, &described.resolved));
    const tp_fit fit = request->option[TP_OPTION_NO_COMPILE] ? TP_FOR_ANY_JOB : TP_FITTED;
    TP_TRY(tp_schedule_job(&described.resolved, &chip, fit, &schedule));
    if (!schedule.count)
        return tp_fail(TILEPOOL_INVALID, "--shape '%s' has no elements, so there is no kernel",
                       request->flags.value[TP_FLAG_SHAPE]);
    return tp_generate(&schedule.launch[schedule.main].key, &chip, source);
}

/* ---- Free extents ---- */

typedef struct shape {
    int rank;
    int64_t extent[5]; /* in the order in which they were typed */
} shape;

/* Its rank is 0 if the text is missing, or is not a list of extents and ? marks. */
static shape read_shape(const char *text) {
    shape read = {0};
    for (size_t length; text && read.rank < 5; text += length + 1) {
        length = strcspn(text, "xX,");
        tp_text part = {0};
        tp_append(&part, "%.*s", (int)length, text);
        const char *mark = part.chars + strspn(part.chars, " ");
        int64_t *extent = &read.extent[read.rank++];
        if (*mark == '?' && !mark[1 + strspn(mark + 1, " ")])
            *extent = FREE;
        else if (!tp_read_integers(part.chars, extent, 1) || *extent < 0)
            break;
        if (!text[length])
            return read;
    }
    return (shape){0};
}

static tilepool_status check_free_extents(const tp_request *request, const shape *x,
                                          const shape *mask) {
    static const tp_flag fixing[] = {TP_FLAG_X_STRIDES, TP_FLAG_Y_STRIDES, TP_FLAG_INDEX_STRIDES,
                                     TP_FLAG_DX_STRIDES, TP_FLAG_MASK_STRIDES};
    for (size_t i = 0; i < sizeof fixing / sizeof *fixing; i++)
        if (request->flags.value[fixing[i]])
            return tp_fail(TILEPOOL_INVALID,
                           "%s does not go with a ? in --shape, whose tensors are dense",
                           tp_flag_names[fixing[i]].name);
    if (request->option[TP_OPTION_TUNING])
        return tp_fail(TILEPOOL_INVALID,
                       "--tuning does not go with a ? in --shape, as a tuned line is for one size; "
                       "--pipeline forces a choice at all sizes");
    for (int i = 0; i < mask->rank && i < x->rank; i++)
        if (x->extent[i] == FREE && mask->extent[i] != FREE && mask->extent[i] != 1)
            return tp_fail(TILEPOOL_INVALID,
                           "--mask-shape has %" PRId64 " where --shape has ?; it must be ? or 1",
                           mask->extent[i]);
    return TILEPOOL_OK;
}

/* Reads the job with a batch of 2 and this side in place of each ?. */
static tilepool_status describe_at(tp_request request, shape x, shape mask, int64_t side,
                                   bool warns, tp_job *job) {
    for (int i = 0; i < x.rank; i++) {
        x.extent[i] = x.extent[i] != FREE ? x.extent[i] : i == 0 ? 2 : side;
        mask.extent[i] = mask.extent[i] != FREE ? mask.extent[i] : x.extent[i];
    }
    const tp_text x_text = tp_list_text(x.extent, x.rank),
                  mask_text = tp_list_text(mask.extent, mask.rank);
    request.flags.value[TP_FLAG_SHAPE] = x_text.chars;
    if (mask.rank)
        request.flags.value[TP_FLAG_MASK_SHAPE] = mask_text.chars;
    tp_described_job described;
    const tp_flags flags = tp_request_flags(&request);
    TP_TRY(warns ? tp_describe_and_warn(&flags, &described)
                 : tp_flags_describe(&flags, &described));
    *job = described.resolved;
    return TILEPOOL_OK;
}

/* Puts the user's own text in place of a flag's value. */
static void show_as_typed(char line[TILEPOOL_LINE_CAPACITY], const char *flag, const shape *typed) {
    const char *value = strstr(line, flag);
    if (!value)
        return;
    value += strlen(flag);
    tp_text text = {0};
    tp_append(&text, "%.*s", (int)(value - line), line);
    for (int i = 0; i < typed->rank; i++) {
        tp_append(&text, "%s", i ? "x" : "");
        tp_append(&text, typed->extent[i] == FREE ? "?" : "%" PRId64, typed->extent[i]);
    }
    tp_append(&text, "%s", value + strcspn(value, " "));
    memcpy(line, text.chars, TILEPOOL_LINE_CAPACITY);
}

static tilepool_status read_free_job(const tp_request *request, const shape *x,
                                     tp_launcher_request *launcher) {
    const shape mask = read_shape(request->flags.value[TP_FLAG_MASK_SHAPE]);
    const tilepool_layout layout =
        tp_request_layout(request, TP_FLAG_LAYOUT, TILEPOOL_CHANNELS_FIRST);
    TP_TRY(check_free_extents(request, x, &mask));
    for (int i = 0; i < x->rank; i++) {
        const int axis = tp_axis_at(i, x->rank - 2, layout);
        if (x->extent[i] == FREE && axis == TP_C)
            return tp_fail(TILEPOOL_UNSUPPORTED,
                           "--shape has ? for its channels, but their count decides the kernels; "
                           "generate a launcher for each count");
        if (x->extent[i] == FREE)
            launcher->free_axes[launcher->free_count++] = axis;
    }
    /* The window must fit, and narrow indices must not overflow. If no side does, a usual one gives
     * the message. */
    int64_t side = 2;
    while (side <= MAX_SIDE &&
           describe_at(*request, *x, mask, side, false, &launcher->job) != TILEPOOL_OK)
        side += tp_ceil_div(side, 8);
    TP_TRY(describe_at(*request, *x, mask, side <= MAX_SIDE ? side : USUAL_SIDE, true,
                       &launcher->job));
    tp_job_line(&launcher->job, launcher->line);
    show_as_typed(launcher->line, " --shape ", x);
    show_as_typed(launcher->line, " --mask-shape ", &mask);
    return TILEPOOL_OK;
}

static tilepool_status read_job(const tp_request *request, tp_launcher_request *launcher) {
    const char *text = request->flags.value[TP_FLAG_SHAPE];
    const shape x = read_shape(text);
    const bool has_mark = text && strchr(text, '?');
    if (has_mark && x.rank < 3)
        return tp_fail(TILEPOOL_INVALID,
                       "--shape '%.100s' is not 3 to 5 extents, each a number or ?", text);
    if (has_mark)
        return read_free_job(request, &x, launcher);
    tp_described_job described;
    TP_TRY(tp_request_job(request, &described));
    launcher->job = described.resolved;
    tp_job_line(&launcher->job, launcher->line);
    return TILEPOOL_OK;
}

static tilepool_status generate_launcher(const tp_request *request, char **source) {
    tp_launcher_request launcher = {.name = request->option[TP_OPTION_LAUNCHER],
                                    .generic = request->option[TP_OPTION_NO_COMPILE]};
    TP_TRY(read_job(request, &launcher));
    TP_TRY(tp_request_targets(request, launcher.chip, TP_MAX_TARGETS, &launcher.targets));
    for (int target = 0; target < launcher.targets; target++) {
        const tp_chip *chip = &launcher.chip[target];
        tp_job job = launcher.job;
        tp_schedule schedule;
        TP_TRY(take_tuned_choice(request, chip, &job));
        TP_TRY(tp_choice_of_job(&job, chip, &launcher.choice[target]));
        if (launcher.generic) /* This says why, if no generic kernel runs the job. */
            TP_TRY(tp_schedule_job(&job, chip, TP_FOR_ANY_JOB, &schedule));
    }
    return tp_launcher_write(&launcher, source);
}

tilepool_status tp_verb_gen(tp_request *request) {
    const bool is_launcher = request->option[TP_OPTION_LAUNCHER];
    request->flags.own.may_lack_parameters = !is_launcher;
    char *source = NULL;
    TP_TRY(is_launcher ? generate_launcher(request, &source) : generate_kernel(request, &source));
    fputs(source, stdout);
    free(source);
    return TILEPOOL_OK;
}
