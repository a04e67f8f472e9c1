/* What an emulated kernel sees of the emulator. The host includes this file too. */
#ifndef TP_EMULATOR_LINK_H
#define TP_EMULATOR_LINK_H

typedef struct tp_emulator {
    long long block; /* within this launch */
    int thread;      /* the one that is running now */
    /* The block's shared memory, poisoned when the block starts. */
    void *(*shared)(struct tp_emulator *self, int bytes);
    void (*barrier)(struct tp_emulator *self, int line);
    /* The value that lane `own ^ distance` of the wave brings. */
    unsigned (*shuffle)(struct tp_emulator *self, unsigned value, int distance);
    /* Reports one load or store of global memory. Null unless traffic is being counted. */
    void (*access)(struct tp_emulator *self, const void *address, int bytes, int is_store);
} tp_emulator;

#endif
