/* The verbs that run nothing: shape, gen and devices. */
#include "problems/error.h"
#include "problems/tensor.h"
#include "problems/text.h"
#include "src/command/command.h"
#include "src/generator/generator.h"
#include "src/launcher/launcher.h"
#include "src/plan/tuning.h"

#include <stdio.h>
#include <stdlib.h>

tilepool_status tp_verb_shape(tp_request *request) {
    tp_described_job described;
    request->flags.own.may_lack_parameters = true;
    TP_TRY(tp_request_job(request, &described));
    const tp_job *job = &described.resolved;
    const tilepool_layout layout =
        tp_request_layout(request, TP_FLAG_LAYOUT, TILEPOOL_CHANNELS_FIRST);
    int64_t shape[5] = {0};
    tp_in_layout_order(job->y.extent, job->spatial_rank,
                       tp_request_layout(request, TP_FLAG_OUT_LAYOUT, layout), shape);
    puts(tp_list_text(shape, 2 + job->spatial_rank).chars);
    return TILEPOOL_OK;
}

static tilepool_status take_tuned_choice(const char *path, const tp_chip *chip, tp_job *job) {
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

tilepool_status tp_verb_gen(tp_request *request) {
    tp_described_job described;
    tp_chip chip;
    tp_schedule schedule;
    char *source = NULL;
    request->flags.own.may_lack_parameters = !request->option[TP_OPTION_LAUNCHER];
    TP_TRY(tp_request_job(request, &described));
    TP_TRY(tp_request_target(request, &chip));
    const bool generic = request->option[TP_OPTION_NO_COMPILE];
    if (request->option[TP_OPTION_TUNING] && !generic)
        TP_TRY(take_tuned_choice(request->option[TP_OPTION_TUNING], &chip, &described.resolved));
    const char *launcher = request->option[TP_OPTION_LAUNCHER];
    const tp_fit fit = generic ? TP_FOR_ANY_JOB : launcher ? TP_WHOLE_BATCH : TP_FITTED;
    TP_TRY(tp_schedule_job(&described.resolved, &chip, fit, &schedule));
    if (launcher)
        TP_TRY(tp_launcher_write(launcher, &described.resolved, &chip, &schedule, &source));
    else if (schedule.count)
        TP_TRY(tp_generate(&schedule.launch[schedule.main].key, &chip, &source));
    else
        return tp_fail(TILEPOOL_INVALID, "--shape '%s' has no elements, so there is no kernel",
                       request->flags.value[TP_FLAG_SHAPE]);
    fputs(source, stdout);
    free(source);
    return TILEPOOL_OK;
}

tilepool_status tp_verb_devices(tp_request *request) {
    for (tp_flag flag = 0; flag < TP_FLAGS; flag++)
        if (request->flags.value[flag])
            tp_warn("%s is ignored: `tilepool devices` has no job", tp_flag_names[flag].name);
    tilepool_device_info info = {.size = sizeof info};
    for (int number = 0; tilepool_device_describe(number, &info) == TILEPOOL_OK; number++)
        printf("%-12s%s%s\n", info.name, info.usable ? "" : "unavailable: ", info.description);
    return TILEPOOL_OK;
}
