/* The shape of a patch. A layer has at most two, for small and for large batches. */
#ifndef TP_PATCH_H
#define TP_PATCH_H

#include "src/pass/choice.h"

/* Fills in the knobs that are still 0. Returns an estimate of the lane instructions for one sample,
 * or 0 if there is no such patch. */
double tp_choose_patch(const tp_pass *pass, tp_choice *choice);

tilepool_status tp_lay_out_patch(const tp_pass *pass, const tp_choice *choice, tp_key *key,
                                 int64_t per_unit[TP_AXES]);

#endif
