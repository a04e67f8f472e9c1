/* What the `bins` pipeline can run, and its boxes. */
#ifndef TP_BINS_H
#define TP_BINS_H

#include "src/pass/pass.h"

/* The outputs along W whose windows lie within two packs of this width, or 0 if it cannot run. */
int64_t tp_bins_in_pack(const tp_pass *pass, int64_t width);

tilepool_status tp_lay_out_bins(const tp_pass *pass, tp_launch *launch, int64_t per_unit[TP_AXES]);

#endif
