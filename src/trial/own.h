/* Holds the user's own operation to a scalar run of the same file. */
#ifndef TP_OWN_H
#define TP_OWN_H

#include "src/reference/compare.h"
#include "src/trial/trial.h"

/* As tp_compare. It first refuses a merge whose result depends on how the taps are grouped, even if
 * the trial's own kernel groups them as the scalar run does. */
tilepool_status tp_compare_own(const tp_trial *trial, tp_results results, tp_coverage *coverage);

#endif
