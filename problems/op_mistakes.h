/* Looks for mistakes in the user's own operation before it is compiled. Compilers find most
 * mistakes. Those checked here are the ones that some compiler accepts in silence, or blames on the
 * kernel text that follows the user's. */
#ifndef TP_OP_MISTAKES_H
#define TP_OP_MISTAKES_H

#include "problems/operation.h"

/* The operation must come from tp_operation_of. A message begins with the file and line. */
tilepool_status tp_op_check_text(const tp_operation *operation);

#endif
