/* Fills in the arguments that every kernel takes. */
#ifndef TP_ARGUMENTS_H
#define TP_ARGUMENTS_H

#include "src/pass/divider.h"
#include "src/pass/pipeline.h"

/* Gives each operand that the kernel reads or writes a view and a binding, and finds the cost. */
void tp_place_views(const tp_pass *pass, tp_launch *launch);

static inline const tp_view *tp_launch_view(const tp_launch *launch, int operand) {
    return &launch->args.view[launch->key.slots >> 4 * operand & 15];
}

/* The rest of the common arguments, and whether the key needs 64-bit coordinates. */
tilepool_status tp_fill_arguments(const tp_pass *pass, const tp_work *work, tp_launch *launch);

#endif
