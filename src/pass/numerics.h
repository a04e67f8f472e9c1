/* Which type the lanes of a pack hold, and how an argmax becomes an index. */
#ifndef TP_NUMERICS_H
#define TP_NUMERICS_H

#include "src/pass/pass.h"

/* Fills in the pass's lanes, tap strides and numeric choices. */
void tp_choose_numerics(const tp_job *job, tp_pass *pass);

/* Sets how an argmax becomes an index, and the tap strides for that. Returns a bound on the tap
 * indices. */
int64_t tp_set_indexing(tp_pass *pass, int indexing);

/* A bound, a fill or a border's constant as the kernel takes it. Where the lanes hold the elements'
 * own bits, that is the bits of the nearest element. */
double tp_number_in_lanes(const tp_pass *pass, double number);

#endif
