/* The choices that tuning tries. Each is the job with a pipeline and a block shape of its own; some
 * will be refused, or come to the same launches as another. */
#ifndef TP_CANDIDATES_H
#define TP_CANDIDATES_H

#include "src/policy/choice.h"
#include "src/policy/schedule.h"

enum { TP_MAX_CANDIDATES = 2 * TP_KNOBS + 16 + TP_PIPELINES };

/* The job with all that its schedule chose written into it. */
tp_job tp_job_with_choice(const tp_job *job, const tp_schedule *schedule);

/* Each pipeline, with its settings left to the policy. Returns their count. */
int tp_pipeline_candidates(const tp_job *job, tp_job candidates[TP_MAX_CANDIDATES]);

/* The job's choice with one setting, or one part of its block shape, halved or doubled. */
int tp_nearby_candidates(const tp_job *job, const tp_chip *chip,
                         tp_job candidates[TP_MAX_CANDIDATES]);

#endif
