/* Turns a kernel key into source: a prelude of constants, then the pipeline's kernel.h with each
 * file that it includes written in. */
#ifndef TP_GENERATOR_H
#define TP_GENERATOR_H

#include "src/chip/chip.h"
#include "src/generator/key.h"

enum { TP_PRELUDE_CAPACITY = 4096, TP_KERNEL_NAME_CAPACITY = 96, TP_LONGEST_IDENTIFIER = 199 };

/* The source's entry point, such as tilepool_strip_max_f32_forward. Many keys share a name, so a
 * build that links kernels together defines TP_KERNEL_NAME to a longer one. A launcher also
 * defines TP_LINKAGE, as static. */
void tp_kernel_name(const tp_key *key, char name[TP_KERNEL_NAME_CAPACITY]);

/* Whether a name that the user gives may stand in generated C. */
bool tp_is_identifier(const char *name);

/* The key as text. On one chip and one kernel text, equal preludes mean equal kernels. */
void tp_write_prelude(const tp_key *key, char prelude[TP_PRELUDE_CAPACITY]);

/* One self-contained source file, which the caller frees. */
tilepool_status tp_generate(const tp_key *key, const tp_chip *chip, char **source);

/* A digest of all the kernel text in this build. */
const char *tp_kernel_text_hash(void);

#endif
