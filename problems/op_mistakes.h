/* Mistakes in the user's own operation, each told in one line that begins with its file and line.
 * Compilers find most of them. Checked here are those that some compiler takes in silence, or
 * blames on the kernel text that follows the user's. */
#ifndef TP_OP_MISTAKES_H
#define TP_OP_MISTAKES_H

#include "problems/operation.h"
#include "problems/token.h"

/* TILEPOOL_INVALID, for what is wrong at a token of the operation's text. */
__attribute__((format(printf, 3, 4))) tilepool_status
tp_op_mistake(const tp_operation *operation, tp_token at, const char *format, ...);

/* Its statements must have been read. */
tilepool_status tp_op_check_text(const tp_operation *operation);

/* If tilepool_error() holds a compiler's errors, leaves the first, at its line of the operation. */
void tp_op_shorten_error(const tp_operation *operation);

#endif
