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
    /* A bit for each lane of the wave that has come to the same vote with `condition` true. Votes
     * are numbered in the order of the kernel's text. */
    unsigned long long (*vote)(int condition, int number);
    /* Reports one load or store of global memory. */
    void (*access)(const void *address, int bytes, int is_store);
    /* Reports that the thread passes a named place. */
    void (*mark)(const char *name);
} tp_emulator;

#endif
