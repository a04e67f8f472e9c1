/* Constants and arguments that only some kernels have. */
#pragma once

#include "src/pass/pipeline.h"

/* The constant TP_<name>. Each value of it is another kernel. */
void tp_define(tp_launch *launch, const char *name, int64_t value);

/* TP_<name>_<letter>, for each of two letters. */
void tp_define_pair(tp_launch *launch, const char *name, const char *letters, int64_t first,
                    int64_t second);

/* Members of tp_args, of the type tp_i64, tp_divider or tp_axis, or arrays of those. */
void tp_declare(tp_launch *launch, const char *declaration, const void *value, size_t bytes);

/* The argument a-><name>, a tp_i64. The name is a literal. */
#define tp_argument(launch, name, value) tp_declare_integer(launch, "tp_i64 " name, value)

static inline void tp_declare_integer(tp_launch *launch, const char *declaration, tp_i64 value) {
    tp_declare(launch, declaration, &value, sizeof value);
}
