/* Precompiled kernels. A table is constant data, which the precompile tool writes. */
#ifndef TP_TABLE_H
#define TP_TABLE_H

#include "src/backend/backend.h"

/* This is a macro so that the tool can write the same declarations into a table's source.
 * `text_hash` must stay first, because it identifies a table of another release, which is read no
 * further. */
#define TP_TABLE_TYPES                                                                             \
    struct tp_table_entry {                                                                        \
        const char *chip, *prelude;                                                                \
        const void *bytes;                                                                         \
        unsigned long size;                                                                        \
        void (*function)(void);                                                                    \
    };                                                                                             \
    struct tilepool_kernel_table {                                                                 \
        const char *text_hash;                                                                     \
        const struct tp_table_entry *entries; /* up to one without a chip */                       \
    };
TP_TABLE_TYPES

extern const tilepool_kernel_table tp_builtin_kernels;

bool tp_table_is_current(const tilepool_kernel_table *table);

bool tp_table_has_chip(const tilepool_kernel_table *table, const tp_chip *chip);

bool tp_table_find(const tilepool_kernel_table *table, const tp_chip *chip, const char *prelude,
                   tp_code *code);

#endif
