/* A gradient may need something of the forward pass that the caller has not kept: the indices of a
 * selection, or each window's state, count or norm. A forward pass into the workspace finds it. */
#ifndef TP_RECOMPUTE_H
#define TP_RECOMPUTE_H

#include "src/policy/launches.h"

/* Appends that forward pass if the backward `pass` needs one, and makes `pass` read its result. */
tilepool_status tp_add_recomputation(const tp_job *job, tp_pass *pass, tp_schedule *schedule);

#endif
