/* Constants and arguments that only some kernels have. */
#pragma once

#include "src/pass/pipeline.h"

/* The constant TP_<name>. Each value of it is another kernel. */
void tp_define(tp_launch *launch, const char *name, int64_t value);

/* TP_<name>_<letter>, for each of two letters. */
void tp_define_pair(tp_launch *launch, const char *name, const char *letters, int64_t first,
                    int64_t second);

/* A member of tp_args, of whole 64-bit words. */
void tp_declare(tp_launch *launch, const char *declaration, const void *value, size_t bytes);

/* The argument a-><name>, a tp_i64. The name is a literal. */
#define tp_argument(launch, name, value)                                                           \
    tp_declare(launch, "tp_i64 " name, &(tp_i64){value}, sizeof(tp_i64))
