/* Verifies the user's own operation against a scalar run of the same file. */
#ifndef TP_OWN_H
#define TP_OWN_H

#include "src/harness/harness.h"
#include "src/reference/compare.h"

/* Works like tp_compare. It first refuses a merge whose result depends on how the taps are grouped,
 * even if the harness's kernel groups them as the scalar run does. */
tilepool_status tp_compare_own(const tp_harness *harness, tp_results results,
                               tp_coverage *coverage);

#endif
