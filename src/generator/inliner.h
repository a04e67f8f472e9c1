/* Writes files of the project as one text, each included file where it is first named. */
#ifndef TP_INLINER_H
#define TP_INLINER_H

#include "src/generator/kernel_text.h"
#include "src/generator/key.h"

#include <stdio.h>
#include <tilepool/tilepool.h>

enum { TP_PATH_CAPACITY = 128, TP_MAX_INLINED_FILES = 256 };

typedef struct tp_inliner {
    FILE *out;
    const tp_embedded_file *more_files; /* beside tp_kernel_files; may be NULL */

    /* A kernel's text also says `#include MACRO`. The macro is a path in `defines`, except for
     * TP_OPERATION, which `write_operation` writes for `key`. */
    const char *defines;
    const tp_key *key;
    void (*write_operation)(const struct tp_inliner *inliner);

    const char *written[TP_MAX_INLINED_FILES]; /* the paths so far */
    int count;
} tp_inliner;

/* Returns NULL if the table has no such file. */
const tp_embedded_file *tp_find_file(const tp_embedded_file *table, const char *path);

/* Writes an embedded file, unless it has been written before. An `#if` around an `#include` is not
 * looked at. `#line` marks lead a compiler's messages to the real files. */
tilepool_status tp_inline_file(tp_inliner *to, const char *path);

/* The same for a text that stands in for the file at `path`, which must outlive the inliner. */
tilepool_status tp_inline_text(tp_inliner *to, const char *path, const char *text);

#endif
