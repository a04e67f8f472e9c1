/* Every kernel's source defines the same macros, types and functions, each in its own way. C has no
 * namespaces and macros heed none, so kernels share a file by each having a prefix on its names. */
#ifndef TP_PREFIX_H
#define TP_PREFIX_H

#include <stdio.h>
#include <tilepool/tilepool.h>

/* Prefixes the names that start as tilepool's do, and whatever else the source defines outside a
 * function, such as an own operation's helpers. Lines stay where they are. */
tilepool_status tp_write_prefixed(FILE *out, const char *prefix, const char *source);

#endif
