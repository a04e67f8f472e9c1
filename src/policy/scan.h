/* What the `scan` pipeline can run. */
#ifndef TP_SCAN_H
#define TP_SCAN_H

#include "src/pass/choice.h"

/* Whether a scan of W would have its packs along W, which only a CPU's does. */
bool tp_scans_along_rows(const tp_pass *pass);

/* The axis of a pass that `scan` can run, or -1. */
int tp_scan_axis(const tp_pass *pass);

/* The packs of destinations in a unit. Across rows they are no more than the window's taps. */
int64_t tp_scan_run(const tp_pass *pass, const tp_choice *choice);

#endif
