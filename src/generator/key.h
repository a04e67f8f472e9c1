/* Everything that is a constant in a kernel. Equal keys have equal bytes. */
#ifndef TP_KEY_H
#define TP_KEY_H

#include <stdint.h>

typedef struct tp_key {
    int32_t threads;      /* in a block */
    int32_t synchronises; /* uses barriers or shuffles */
} tp_key;

#endif
