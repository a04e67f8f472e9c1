/* Loads vendor libraries at run time, so that one binary starts on any machine. */
#ifndef TP_LIBRARY_H
#define TP_LIBRARY_H

#include <stdbool.h>
#include <tilepool/tilepool.h>

typedef struct tp_library_search {
    const char *stem;     /* "libamdhip64" */
    const char *variable; /* of the environment; it names the one file to use */
    const char *root;     /* the variable that names the vendor's folder, or NULL */
    const char *usual_root;
    const char *versions[5];                        /* suffixes after ".so", newest first */
    bool (*suits)(void *library, const void *need); /* NULL if any does */
    const void *need;
} tp_library_search;

/* Takes the variable's file, else the library that the process has loaded, else the first that is
 * found beside the code at `neighbour` (may be NULL), under the root, or by the loader. One that
 * does not suit is taken only if none does. It is never unloaded, since these libraries leave
 * threads and exit handlers behind. TILEPOOL_NO_DEVICE when there is none. */
tilepool_status tp_library_open(const tp_library_search *search, const void *neighbour,
                                void **library);

/* Stores the address of a function in the function pointer at `pointer`. */
tilepool_status tp_library_function(void *library, const char *name, void *pointer);

#endif
