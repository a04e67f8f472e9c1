/* Leaves out of a C text the declarations that nothing reaches, as a linker drops dead code. */
#ifndef TP_LAUNCHER_PRUNE_H
#define TP_LAUNCHER_PRUNE_H

#include <tilepool/tilepool.h>

/* Copies what can be reached from the names in `roots`, which may be any C text, and from each
 * top-level macro call, #include, #pragma or #error of `source`. Comments and the branches that
 * tp_resolve_conditionals rules out are left out too, and each #line becomes a comment that names
 * the file. The caller frees *pruned. */
tilepool_status tp_prune(const char *source, const char *roots, char **pruned);

#endif
