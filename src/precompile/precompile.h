/* The tool that turns problem lists into one object file with a table of kernels. Its three steps
 * run in a work folder, where kernels that have not changed stay from one build to the next. */
#ifndef TP_PRECOMPILE_H
#define TP_PRECOMPILE_H

#include "src/compiler/c_compiler.h"
#include "src/generator/generator.h"

enum { TP_MAX_CHIPS = 64 };

typedef struct tp_listed_kernel {
    const tp_chip *chip;
    tp_key key;
    char name[24];                               /* of its file, once it is built */
    char function[TP_KERNEL_NAME_CAPACITY + 24]; /* on a CPU, unlike that of any other table */
} tp_listed_kernel;

typedef struct tp_table_build {
    const char *symbol;
    tp_command cc, hipcc;   /* the programs, with any flags that the build adds */
    const char *rocprim;    /* the folder of its headers, or NULL */
    const char *op_file;    /* of the lines that say --op own, or NULL */
    char *op_text;          /* which their keys borrow */
    const char *list_level; /* the only CPU level that gets the lists' kernels, or NULL for all */
    bool has_own_line;
    int chip_count;
    tp_chip chips[TP_MAX_CHIPS];
    int count;
    tp_listed_kernel *kernels;
} tp_table_build;

tilepool_status tp_collect_generic(tp_table_build *table);

/* Adds each kernel that the policy can pick for a line of the list, at any batch. */
tilepool_status tp_collect_list(tp_table_build *table, const char *path);

tilepool_status tp_build_kernels(tp_table_build *table);

tilepool_status tp_link_table(const tp_table_build *table, const char *output);

#endif
