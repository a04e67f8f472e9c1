/* Decides the `#if` lines that depend only on a text's own macros, as unifdef does. */
#ifndef TP_LAUNCHER_CONDITIONALS_H
#define TP_LAUNCHER_CONDITIONALS_H

#include <tilepool/tilepool.h>

/* Copies `source` without the branches that cannot be taken. A name that begins with TP_ or tp_ is
 * known to be undefined until the text defines it. Any other may be the compiler's, and a condition
 * whose value depends on one stays as it is. The caller frees *resolved. */
tilepool_status tp_resolve_conditionals(const char *source, char **resolved);

#endif
