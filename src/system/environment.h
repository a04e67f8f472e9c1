/* Reads the environment variables that configure the library. */
#ifndef TP_ENVIRONMENT_H
#define TP_ENVIRONMENT_H

#include <stdlib.h>

/* An empty variable counts as unset. In a set-user-ID program they all do, since they can name
 * code. */
static inline const char *tp_environment(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

#endif
