/* Renames what a C text declares, so that several texts can share one file. */
#ifndef TP_LAUNCHER_PREFIX_H
#define TP_LAUNCHER_PREFIX_H

#include <stdio.h>
#include <tilepool/tilepool.h>

/* Writes `source` with the prefix before each name that it declares outside its functions, and
 * before each name that begins as tilepool's own do. */
tilepool_status tp_write_prefixed(FILE *out, const char *prefix, const char *source);

/* The same for one .c file of several that are to be joined. Only its private names get the prefix:
 * those that it declares, and that do not begin as tilepool's shared ones do. */
tilepool_status tp_write_private_prefixed(FILE *out, const char *prefix, const char *source);

#endif
