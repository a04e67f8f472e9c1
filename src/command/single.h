/* The layouts of a single picture or sequence, such as hwc. Each is one of the library's two
 * layouts without the axis N, and perhaps without C. Only the command knows of them. */
#ifndef TP_SINGLE_H
#define TP_SINGLE_H

#include "problems/flags.h"
#include "problems/text.h"

typedef struct tp_single {
    const char *name; /* NULL if --layout is none of these */
    int rank;         /* of a file or of --shape */
    int left_out;     /* how many leading axes of the library's layout that lacks */
    tp_text shape, mask_shape;
} tp_single;

/* If --layout is one of these, rewrites the flags for the library. They then borrow from `single`.
 */
tilepool_status tp_single_translate(tp_flags *flags, tp_single *single);

/* Fails unless the shape, which `what` has, has the layout's rank. */
tilepool_status tp_single_check_rank(const tp_single *single, const char *what, int rank,
                                     const char *shape);

/* Returns a shape as the library wants it, with a 1 for each axis that is left out. */
tp_text tp_single_whole_shape(const tp_single *single, const char *shape);

/* Returns a bit for each axis, in the layout's order, that a tensor's file lacks. y and the indices
 * keep their first axis if it counts boxes. */
unsigned tp_single_hidden_axes(const tp_single *single, const tp_job *job, bool is_output);

#endif
