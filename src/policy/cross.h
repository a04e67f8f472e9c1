/* The shape of a block of `cross`. It never depends on the batch. */
#ifndef TP_CROSS_H
#define TP_CROSS_H

#include "src/pass/choice.h"

/* Fills in the knobs that are still 0. Returns an estimate of the lane instructions for one sample,
 * or 0 if there is no such block. */
double tp_choose_cross(const tp_pass *pass, tp_choice *choice);

tilepool_status tp_lay_out_cross(const tp_pass *pass, const tp_choice *choice, tp_launch *launch,
                                 int64_t per_unit[TP_AXES]);

#endif
