/* A problem list: one problem line on each line of a file.
 *
 * `#` starts a comment. Blank lines, CRLF, a byte order mark and letter case make no difference.
 * A line stands for every combination of its alternatives. They are separated by `|`, or by commas
 * in a flag that takes no list: --type f32,f16 --grad=no,yes --window 2|3x3. With several layouts,
 * --shape is in the axis order of the first. A line that starts with a name and a colon, as in
 * `gfx942: --window 2 ...`, is only for that chip. */
#ifndef TP_LIST_H
#define TP_LIST_H

#include "problems/flags.h"

#include <stdio.h>

/* `chip` is in lower case, or NULL for a line that is for any. */
typedef tilepool_status tp_list_visitor(const tp_job *job, const char *chip, void *user);

/* Calls `visit` with each job. If reading or the visitor fails, the message begins with "path:line:
 * ". */
tilepool_status tp_list_read(const char *path, tp_list_visitor *visit, void *user);
tilepool_status tp_list_read_stream(const char *path, FILE *file, tp_list_visitor *visit,
                                    void *user);

/* Is called for a flag that none of its line's problems uses, with the reason from
 * tp_why_ignored. */
typedef void tp_list_warner(const char *path, long line, tp_flag flag, const char *reason);

/* `own` serves the lines that say `--op own`, which tp_list_read refuses. `warn` may be NULL. */
tilepool_status tp_list_read_with_op(const char *path, tp_own_op own, tp_list_visitor *visit,
                                     tp_list_warner *warn, void *user);

#endif
