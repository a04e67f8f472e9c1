/* The host's side of tile/border.h. */
#ifndef TP_BORDER_H
#define TP_BORDER_H

#include "src/pass/pass.h"

/* Sets the pass's border, unless the job gives the same results without one. */
void tp_choose_border(const tp_job *job, tp_pass *pass);

/* Whether the pass may be taken one axis at a time. */
bool tp_border_is_separable(const tp_pass *pass);

#endif
