#include "src/policy/stored_choice.h"

#include "problems/block_shape.h"
#include "src/policy/schedule.h"

bool tp_job_has_choice(const tp_job *job) {
    return job->pipeline[0] || tp_block_shape_given(&job->problem.block_shape);
}

void tp_job_clear_choice(tp_job *job) {
    job->pipeline[0] = '\0';
    job->problem.block_shape = (tilepool_block_shape){0};
}

bool tp_drop_unusable_choice(tp_job *job, const tp_chip *chip) {
    tp_schedule schedule;
    if (!tp_job_has_choice(job) || tp_schedule_job(job, chip, TP_FITTED, &schedule) == TILEPOOL_OK)
        return false;
    tp_job_clear_choice(job);
    return true;
}
