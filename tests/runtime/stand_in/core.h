/* The vendor-neutral part of the stand-in. Its results are numbers that both vendors share. */
#ifndef TP_STAND_IN_CORE_H
#define TP_STAND_IN_CORE_H

#include "tests/runtime/stand_in/stand_in.h"
#include <elf.h>

enum { OK = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NO_DEVICE = 100, UNKNOWN = 999 };

typedef struct code_facts {
    int gpu;
    size_t argument_bytes;
    unsigned threads; /* that the kernel declares; 0 if unknown */
    const char *image;
} code_facts;

extern stand_in stand_in_state;

/* Each vendor's own: reads a code object, and knows its limits. */
int inspect_code(const char *image, code_facts *found);
bool has_kernel(const char *image, const char *name);
extern const void *const end_of_parameters;
unsigned long long max_blocks(unsigned threads);

int misuse(const char *what);
#define EXPECT(condition)                                                                          \
    if (!(condition))                                                                              \
    return misuse(#condition)

/* Counts a call, and fails it if its turn has come. */
int core_call(void);
#define COUNTED(result) (core_call() ? UNKNOWN : (int)(result))

/* The first whose name starts so. */
const Elf64_Shdr *elf_section(const char *image, const char *start);

int core_set_current(int gpu);
int core_load(void *handle, const void *image);
int core_function(void *handle, void *loaded, const char *name);
int core_launch(void *function, const unsigned grid[3], const unsigned block[3], unsigned shared,
                void *stream, void **parameters, void **extra);
/* Memory and events. `handle` is where their address goes. */
int core_allocate(void *handle, size_t bytes);
int core_release(void *held);
int core_copy(void *to, const void *from, size_t bytes);
int core_hold(void);
int core_wait(void);

#endif
