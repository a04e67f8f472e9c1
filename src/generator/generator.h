/* Turns a kernel key into source: a prelude of constants, then the files of tile/ and pipeline/. */
#ifndef TP_GENERATOR_H
#define TP_GENERATOR_H

#include "src/generator/key.h"
#include "src/policy/chip.h"

/* The source's entry point is TP_KERNEL_NAME, which a build may define to link many together. */
#define TP_DEFAULT_KERNEL_NAME "tilepool_kernel"

enum { TP_PRELUDE_CAPACITY = 4096 };

/* The key as text. On one chip and one kernel text, equal preludes mean equal kernels. */
void tp_write_prelude(const tp_key *key, char prelude[TP_PRELUDE_CAPACITY]);

/* One self-contained source file, which the caller frees. */
tilepool_status tp_generate(const tp_key *key, const tp_chip *chip, char **source);

/* A digest of all the kernel text in this build. */
const char *tp_kernel_text_hash(void);

#endif
