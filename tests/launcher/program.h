/* Generates launchers, compiles them all in one file with warnings as errors, and loads that. */
#ifndef TP_TEST_LAUNCHER_PROGRAM_H
#define TP_TEST_LAUNCHER_PROGRAM_H

#include "problems/buffers.h"
#include "problems/text.h"

#define STREAM ((void *)0x5700)

typedef struct launcher {
    const char *line;
    const char *targets;
} launcher;

/* Works in the current folder. `compiler` has the flags too, and is hipcc if `on_gpu`. */
void load_launchers(const launcher *launchers, int count, const char *const *compiler, bool on_gpu);
void unload_launchers(void);

/* `extents` has a value for each ? of the launcher's shape. The counts go to those that take them.
 */
int call_launcher(int number, void *const pointers[TP_BUFFERS], const int64_t *extents,
                  int64_t count, int64_t length);
int64_t workspace_of(int number, const int64_t *extents);

/* Whether the compiled file holds this kernel for a GPU. */
bool has_device_code(const char *kernel);

__attribute__((format(printf, 1, 2))) tp_text format(const char *pattern, ...);

#endif
