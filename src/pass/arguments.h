/* The run-time half of a launch. */
#ifndef TP_ARGUMENTS_H
#define TP_ARGUMENTS_H

#include "src/pass/pass.h"

tp_divider tp_divider_of(int64_t value);

/* Also fills in the bindings, the cost, and whether the key needs 64-bit coordinates. */
tilepool_status tp_fill_arguments(const tp_pass *pass, const int64_t units[TP_AXES],
                                  const int64_t visits[3], tp_launch *launch);

#endif
