/* The element, compute and index types. */
#ifndef TP_PROBLEM_TYPES_H
#define TP_PROBLEM_TYPES_H

#include <stdbool.h>
#include <tilepool/tilepool.h>

/* Returns the code by which kernels know the type (`tile/types.h`), or 0 for the default type. */
int tp_type_code(tilepool_type type);
/* Returns "default" for a code that no type has. */
const char *tp_code_name(int code);

const char *tp_type_name(tilepool_type type);
int tp_type_size(tilepool_type type);
bool tp_type_is_float(tilepool_type type);

/* Returns true if the type is a float, which rounds any number, or if it holds this integer. */
bool tp_type_takes(tilepool_type type, double number);

#endif
