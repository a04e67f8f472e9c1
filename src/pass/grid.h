/* How much work one launch of a kernel has. */
#ifndef TP_GRID_H
#define TP_GRID_H

#include <stdint.h>

typedef struct tp_grid {
    int64_t blocks; /* any number: the backend splits what one launch cannot hold */
    int32_t threads;
    int32_t args_bytes; /* that the kernel takes; the rest of its tp_args is not set */
    int64_t cost;       /* roughly the bytes touched, for deciding on CPU threads */
} tp_grid;

/* One CPU thread finishes less work than this sooner than it could wake another. */
enum { TP_COST_PER_THREAD = 48 << 10 };

#endif
