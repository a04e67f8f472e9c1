/* Holds the user's own operation to a scalar run of the same file. */
#ifndef TP_OWN_H
#define TP_OWN_H

#include "src/reference/judge.h"
#include "src/trial/trial.h"

/* As tp_judge. It first refuses a merge whose result depends on how the taps are grouped, even if
 * the trial's own kernel groups them as the scalar run does. */
tilepool_status tp_judge_own(const tp_trial *trial, tp_evidence evidence, tp_coverage *coverage);

#endif
