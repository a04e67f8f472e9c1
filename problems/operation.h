/* An operation is a file of kernel text: one of `tile/ops/`, or the user's own. The host reads only
 * the statements before its first function. */
#ifndef TP_OPERATION_H
#define TP_OPERATION_H

#include "problems/names.h"
#include "problems/token.h"
#include "tile/facts.h"

enum { TP_MAX_OP_BYTES = 1 << 20 }; /* of the text, with its ending zero */

typedef struct tp_operation {
    const char *file, *text; /* the user's last only as long as the call that brought them */
    int values;              /* in OP_STATE; 0 if the state is a plain pack */
    int parameters;          /* in OP_PARAMETERS */
    int facts;               /* in OP_FACTS */
    uint64_t digest;         /* of the user's text; 0 for a built-in operation */
} tp_operation;

/* Reads the statements of problem->op's built-in file, or of problem->op_source. */
tilepool_status tp_operation_of(const tilepool_problem *problem, tp_operation *operation);

/* Returns the number of the line of the operation's text in which `place` lies. */
int tp_op_line_of(const tp_operation *operation, const char *place);

/* Returns TILEPOOL_INVALID, with a message that begins with the file and line of the token. */
__attribute__((format(printf, 3, 4))) tilepool_status
tp_op_mistake(const tp_operation *operation, tp_token at, const char *format, ...);

/* Fails if the operation has more than `given` OP_PARAMETERS, and names the first one that is
 * missing. */
tilepool_status tp_op_require_parameters(const tp_operation *operation, int given);

static inline bool tp_op_has(const tp_operation *operation, int any_of_facts) {
    return (operation->facts & any_of_facts) != 0;
}

static inline bool tp_op_selects(const tp_operation *operation) {
    return tp_op_has(operation, TP_SELECTS);
}

static inline bool tp_op_has_gradient(const tp_operation *operation) {
    return tp_op_has(operation, TP_SLOPE | TP_TAP_SLOPE | TP_UNIT_SLOPE | TP_NORM);
}

const char *tp_op_name(tilepool_op op);

/* It is indexed by tilepool_op. The build generates it and `tp_ops` from `tile/ops/`. */
extern const tp_operation tp_op_files[];

#endif
