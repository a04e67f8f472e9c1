/* Makes a compiler's log about the user's own operation readable. */
#ifndef TP_OP_LOG_H
#define TP_OP_LOG_H

#include "problems/operation.h"

/* Call it after TP_BAD_SOURCE. It shortens the message to the compiler's first error, at its line
 * in the operation's file. */
void tp_op_shorten_error(const tp_operation *operation);

#endif
