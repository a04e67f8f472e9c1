/* Fills in a kernel's arguments and its grid. The library and every launcher run this same code. */
#ifndef TP_ARGUMENTS_H
#define TP_ARGUMENTS_H

#include "src/pass/divider.h"
#include "src/pass/grid.h"
#include "src/pass/pipeline.h"

/* Gives each operand that the kernel reads or writes a view and a binding, and finds the cost. */
void tp_place_views(const tp_pass *pass, tp_launch *launch);

static inline const tp_view *tp_launch_view(const tp_launch *launch, int operand) {
    return &launch->args.view[launch->key.slots >> 4 * operand & 15];
}

/* The rest of the common arguments, and whether the key needs 64-bit coordinates. */
tilepool_status tp_fill_arguments(const tp_pass *pass, const tp_work_grid *work, tp_launch *launch);

/* Completes the arguments for one run from the sample `first` on, and returns
 * the grid. `pointers` has the address of each buffer. */
tp_grid tp_bind_arguments(const tp_launch *launch, void *const pointers[TP_BUFFERS], int64_t first,
                          tp_run_sizes sizes, tp_args *args);

#endif
