/* Facts about types and operations, and the names that text gives to each enum. */
#ifndef TP_NAMES_H
#define TP_NAMES_H

#include <stdbool.h>
#include <tilepool/tilepool.h>

int tp_type_size(tilepool_type type);
bool tp_type_is_float(tilepool_type type);
bool tp_op_selects(tilepool_op op);

const char *tp_type_name(tilepool_type type);
const char *tp_op_name(tilepool_op op);

#endif
