/* The C compiler, which builds the kernels of `cpu` and `emu`. */
#ifndef TP_C_COMPILER_H
#define TP_C_COMPILER_H

#include "src/chip/chip.h"

enum { TP_MAX_ARGUMENTS = 48, TP_IDENTITY_CAPACITY = 1024 };

/* A command line under construction. It starts as zeros, so it always ends with NULL. */
typedef struct tp_command {
    int count;
    const char *argument[TP_MAX_ARGUMENTS];
} tp_command;

void tp_command_add(tp_command *command, const char *const *arguments);
#define TP_COMMAND_ADD(command, ...) tp_command_add(command, (const char *[]){__VA_ARGS__, NULL})

/* The CPU chips of this processor family, lowest first. The list ends with NULL. */
extern const char *const tp_cpu_levels[];

/* Adds the flags for a chip's kernels, which are the same ahead of time and at run time. */
void tp_c_flags(const tp_chip *chip, tp_command *command);

/* If the source has the user's own operation, adds the flag without which clang takes the bits of a
 * mask for a pack. Other kernels may have lanes of one byte, which do not compile with it. */
void tp_add_strictness(const char *source, tp_command *command);

/* Finds TILEPOOL_CC, or else a compiler on the PATH. `identity` gets its version and the flags.
 * Returns TILEPOOL_UNSUPPORTED if there is none. */
tilepool_status tp_c_compiler_find(const tp_chip *chip, const char **compiler,
                                   char identity[TP_IDENTITY_CAPACITY]);

/* Makes a shared object, which the caller frees. Returns TP_BAD_SOURCE if the source is at fault.
 */
tilepool_status tp_c_compile(const char *compiler, const tp_chip *chip, const char *source,
                             char **object, size_t *size);

/* Gives the time that planning waits for any compiler. */
tilepool_status tp_compile_time_limit(double *seconds);

/* Returns true if a compiler's log has an error at a line of the source. Compilers exit in the same
 * way for that as for a full disk, so only the log tells TP_BAD_SOURCE from TILEPOOL_FAILED. */
bool tp_log_blames_source(const char *log);

#endif
