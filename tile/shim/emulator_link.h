/* What an emulated kernel sees of the emulator. The host includes this file too. */
#ifndef TP_EMULATOR_LINK_H
#define TP_EMULATOR_LINK_H

/* Each call is about the GPU thread that makes it. */
typedef struct tp_emulator {
    long long (*block)(void); /* within this launch */
    int (*thread)(void);
    /* The block's shared memory, poisoned when the block starts. */
    void *(*shared)(int bytes);
    void (*barrier)(int line);
    /* The value that lane `own ^ distance` of the wave brings. */
    unsigned (*shuffle)(unsigned value, int distance);
    /* Reports one load or store of global memory. */
    void (*access)(const void *address, int bytes, int is_store);
    /* Reports that the thread passes a named place. */
    void (*mark)(const char *name);
} tp_emulator;

#endif
