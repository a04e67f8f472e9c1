#include "src/plan/tuning.h"

#include "problems/ending.h"
#include "problems/error.h"
#include "problems/list.h"
#include "problems/tensor.h"
#include "src/policy/choice.h"
#include "src/policy/stored_choice.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct tp_tuned {
    struct tp_tuned *earlier;
    tp_chip chip; /* that the line is for */
    int64_t batch;
    tilepool_block_shape block_shape;
    char pipeline[TP_PIPELINE_CAPACITY];
    char layer[];
} tp_tuned;

/* Writes the problem line without the parts in which a job may differ from its tuned line. */
static void write_layer(tp_job job, char layer[TILEPOOL_LINE_CAPACITY]) {
    tp_job_clear_choice(&job);
    memset(job.problem.op_parameters, 0, sizeof job.problem.op_parameters);
    job.op.parameters = 0;
    job.ending = tp_no_ending;
    job.mask.alignment = 1;
    tp_tensor *tensors[] = {&job.x, &job.y, &job.indices, &job.dx, &job.mask};
    for (size_t i = 0; i < sizeof tensors / sizeof *tensors; i++) {
        tensors[i]->extent[0] = 1;
        tensors[i]->stride[0] = 0;
        if (tensors[i]->alignment > TP_DEFAULT_ALIGNMENT)
            tensors[i]->alignment = TP_DEFAULT_ALIGNMENT;
    }
    tp_job_line(&job, layer);
}

static tilepool_status add_line(const tp_job *job, const char *only, void *user) {
    tp_tuning *tuning = user;
    tp_chip chip = *tuning->chip;
    if (only)
        TP_TRY(tp_chip_find(only, &chip));
    if (!tp_job_has_choice(job))
        return TILEPOOL_OK;
    char layer[TILEPOOL_LINE_CAPACITY];
    write_layer(*job, layer);
    tp_tuned *line = malloc(sizeof *line + strlen(layer) + 1);
    if (!line)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    line->earlier = tuning->last;
    line->chip = chip;
    line->batch = job->x.extent[0];
    line->block_shape = job->problem.block_shape;
    memcpy(line->pipeline, job->pipeline, sizeof line->pipeline);
    memcpy(line->layer, layer, strlen(layer) + 1);
    tuning->last = line;
    return TILEPOOL_OK;
}

tilepool_status tp_tuning_read(const char *path, const tp_chip *chip, tp_tuning *tuning) {
    tuning->chip = chip;
    const tilepool_status status =
        tp_list_read_with_op(path, (tp_own_op){.may_lack_text = true}, add_line, NULL, tuning);
    return status ? tp_fail(status, "tuning_file: %s", tilepool_error()) : status;
}

void tp_tuning_free(tp_tuning *tuning) {
    while (tuning->last) {
        tp_tuned *line = tuning->last;
        tuning->last = line->earlier;
        free(line);
    }
}

static bool is_for(const tp_tuned *line, const tp_chip *chip) {
    return strcmp(line->chip.name, chip->name) == 0;
}

/* A mistyped chip, such as gfx924, might be a real one, so it is reported only when a job matches
 * its line and no other. */
static void report_other_chip(const tp_tuning *tuning, const char *layer, tp_passed_over *report) {
    const tp_tuned *line = tuning->last;
    while (line && strcmp(line->layer, layer) != 0)
        line = line->earlier;
    if (line)
        snprintf(report->reason, sizeof report->reason, "it is for %s, and this chip is %s",
                 line->chip.name, tuning->chip->name);
}

static tp_job with_choice_of(const tp_tuned *line, tp_job job) {
    job.problem.block_shape = line->block_shape;
    memcpy(job.pipeline, line->pipeline, sizeof job.pipeline);
    return job;
}

static void report_unusable(const tp_tuned *line, const tp_job *job, tp_passed_over *report) {
    snprintf(report->reason, sizeof report->reason, "%s", tilepool_error());
    const tp_job tuned = with_choice_of(line, *job);
    tp_choice choice;
    const bool exists = tp_choice_of_job(&tuned, &line->chip, &choice) == TILEPOOL_OK;
    report->unknown_pipeline = exists || !line->pipeline[0] ? NULL : line->pipeline;
}

bool tp_tuning_apply(const tp_tuning *tuning, tp_job *job, tp_passed_over *report) {
    *report = (tp_passed_over){0};
    if (!tuning->last || tp_job_has_choice(job))
        return false;
    char layer[TILEPOOL_LINE_CAPACITY];
    write_layer(*job, layer);
    int64_t nearest = INT64_MAX;
    for (const tp_tuned *line = tuning->last; line; line = line->earlier) {
        const int64_t distance = llabs(line->batch - job->x.extent[0]);
        if (distance >= nearest || !is_for(line, tuning->chip) || strcmp(line->layer, layer) != 0)
            continue;
        tp_job tuned = with_choice_of(line, *job);
        if (tp_drop_unusable_choice(&tuned, tuning->chip)) {
            report_unusable(line, job, report);
        } else {
            *job = tuned;
            nearest = distance;
        }
    }
    if (nearest != INT64_MAX)
        *report = (tp_passed_over){0};
    else if (!report->reason[0])
        report_other_chip(tuning, layer, report);
    return nearest != INT64_MAX;
}
