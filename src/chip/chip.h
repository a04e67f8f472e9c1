/* What the policy knows about a processor. */
#ifndef TP_CHIP_H
#define TP_CHIP_H

#include <stdbool.h>
#include <tilepool/tilepool.h>

typedef enum tp_vendor { TP_VENDOR_CPU, TP_VENDOR_AMD, TP_VENDOR_NVIDIA } tp_vendor;

/* Four waves of 64 on each SIMD of a compute unit. */
enum { TP_THREADS_TO_FILL_UNIT = 1024 };

typedef struct tp_chip {
    char name[16]; /* gfx942, sm_90, or a CPU level: baseline, avx2, avx512 */
    tp_vendor vendor;
    int32_t wave_width; /* 1 on a CPU */
    int32_t compute_units;
    int32_t shared_bytes;  /* the most that a block may use */
    int32_t block_threads; /* the most that a block may have */
    int32_t vector_bytes;  /* of the widest load */
    bool emulated;         /* the same policy, but kernels get the emulator's shim */
} tp_chip;

/* The most blocks that one launch on a GPU may have. HIP counts a grid's threads in 32 bits. */
static inline int64_t tp_max_blocks(const tp_chip *chip, int threads) {
    return chip->vendor == TP_VENDOR_AMD ? UINT32_MAX / threads : INT32_MAX;
}

/* Any well-formed gfx or sm name is found: one that is not in the table gets its family's facts. */
tilepool_status tp_chip_find(const char *name, tp_chip *chip);

#endif
