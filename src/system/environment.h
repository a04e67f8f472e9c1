#ifndef TP_ENVIRONMENT_H
#define TP_ENVIRONMENT_H

#include <stdlib.h>

/* An empty variable counts as unset. So do all in a set-user-ID program, since they name code. */
static inline const char *tp_environment(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

#endif
