/* The flags of a problem line. flags.c splits a line into flags, and parse.c reads their values
 * into the public descriptors. */
#ifndef TP_FLAGS_H
#define TP_FLAGS_H

#include "problems/job.h"

/* Each flag, with its name and whether it is a switch. The values of SHAPE and of all flags after
 * it may hold commas. */
#define TP_EACH_FLAG(X)                                                                            \
    X(OP, "--op", false)                                                                           \
    X(TYPE, "--type", false)                                                                       \
    X(OUT_TYPE, "--out-type", false)                                                               \
    X(COMPUTE_TYPE, "--compute-type", false)                                                       \
    X(INDEX_TYPE, "--index-type", false)                                                           \
    X(INDEX_MODE, "--index-mode", false)                                                           \
    X(NAN, "--nan", false)                                                                         \
    X(DIVISOR, "--divisor", false)                                                                 \
    X(P, "--p", false)                                                                             \
    X(DDOF, "--ddof", false)                                                                       \
    X(MIN_COUNT, "--min-count", false)                                                             \
    X(FILL, "--fill", false)                                                                       \
    X(BORDER, "--border", false)                                                                   \
    X(RANGES, "--ranges", false)                                                                   \
    X(BOUNDS_TYPE, "--bounds-type", false)                                                         \
    X(MAX_BOXES, "--max-boxes", false)                                                             \
    X(SPATIAL_SCALE, "--spatial-scale", false)                                                     \
    X(SAMPLING_RATIO, "--sampling-ratio", false)                                                   \
    X(ALIGNED, "--aligned", true)                                                                  \
    X(ROUNDING, "--rounding", false)                                                               \
    X(LAYOUT, "--layout", false)                                                                   \
    X(OUT_LAYOUT, "--out-layout", false)                                                           \
    X(SCALE, "--scale", false)                                                                     \
    X(SHIFT, "--shift", false)                                                                     \
    X(BLEND, "--blend", false)                                                                     \
    X(GRAD, "--grad", true)                                                                        \
    X(UNPOOL, "--unpool", true)                                                                    \
    X(OUTPUT_INDEX, "--output-index", true)                                                        \
    X(SHAPE, "--shape", false)                                                                     \
    X(MASK_SHAPE, "--mask-shape", false)                                                           \
    X(OP_PARAMETERS, "--op-parameters", false)                                                     \
    X(CLAMP, "--clamp", false)                                                                     \
    X(WINDOW, "--window", false)                                                                   \
    X(STRIDE, "--stride", false)                                                                   \
    X(DILATION, "--dilation", false)                                                               \
    X(PAD, "--pad", false)                                                                         \
    X(PAD_BEFORE, "--pad-before", false)                                                           \
    X(PAD_AFTER, "--pad-after", false)                                                             \
    X(ADAPTIVE, "--adaptive", false)                                                               \
    X(ROI_POOL, "--roi-pool", false)                                                               \
    X(ROI_ALIGN, "--roi-align", false)                                                             \
    X(X_STRIDES, "--x-strides", false)                                                             \
    X(Y_STRIDES, "--y-strides", false)                                                             \
    X(INDEX_STRIDES, "--index-strides", false)                                                     \
    X(MASK_STRIDES, "--mask-strides", false)                                                       \
    X(DX_STRIDES, "--dx-strides", false)                                                           \
    X(ALIGNMENT, "--alignment", false)                                                             \
    X(BLOCK_SHAPE, "--block-shape", false)                                                         \
    X(PIPELINE, "--pipeline", false)

#define TP_FLAG_NUMBER(flag, name, is_switch) TP_FLAG_##flag,
typedef enum tp_flag { TP_EACH_FLAG(TP_FLAG_NUMBER) TP_FLAGS } tp_flag;
#undef TP_FLAG_NUMBER

typedef struct tp_flag_name {
    const char *name; /* with its dashes */
    bool is_switch;   /* alone it means "yes", and it takes a value only after = */
} tp_flag_name;

extern const tp_flag_name tp_flag_names[TP_FLAGS];

/* The user's own operation. It is code, so it is passed beside a problem line and never in it. */
typedef struct tp_own_op {
    const char *source, *file; /* as op_source and op_file; NULL for none */
    bool may_lack_text;       /* `--op own` without a source gives an outline: see tp_job_outline */
    bool may_lack_parameters; /* they are then 0, for those that want only a kernel or a shape */
} tp_own_op;

/* The output type of a job that has no --out-type and needs one (tp_wide_out_type). */
typedef enum tp_sum_default {
    TP_SUM_REFUSED,   /* for a caller who brings y, and so must know its type */
    TP_SUM_WIDENS,    /* for those that make y themselves */
    TP_SUM_KEEPS_TYPE /* in lists and tuning files, where lines were stored with that meaning */
} tp_sum_default;

/* The text of each flag, which is borrowed, or NULL if the flag was not given. Initialise it to
 * {0}. */
typedef struct tp_flags {
    const char *value[TP_FLAGS];
    const char *axis_order; /* the layout whose order --shape is in; default --layout */
    tp_own_op own;          /* a source implies `--op own`, and goes with no other */
    tp_sum_default sum_default;
} tp_flags;

/* Flags that a caller accepts in addition to those of a problem line. */
typedef struct tp_extra_flags {
    const tp_flag_name *names;
    const char **values;
    int count;
} tp_extra_flags;

/* Takes the flag at words[*at] and its value, and moves *at past them. `words` ends with NULL.
 * A later flag replaces an earlier one. `extra` may be NULL. */
tilepool_status tp_flags_take(tp_flags *flags, const tp_extra_flags *extra, char *const *words,
                              int *at);

/* Takes all the flags of a line, cutting it into words in place. */
tilepool_status tp_flags_split(char *line, tp_flags *flags);

/* Returns how many numbers --op-parameters holds. */
int tp_flags_parameter_count(const tp_flags *flags);

/* A job with its descriptors. It points into itself, so it must not be copied. */
typedef struct tp_described_job {
    tilepool_job job;
    tilepool_problem problem;
    tilepool_window window;
    tilepool_tensor x, y, indices, dx, mask;
    tilepool_ending ending;
    tp_job resolved;
} tp_described_job;

/* Reads the flags' values and checks the job. */
tilepool_status tp_flags_describe(const tp_flags *flags, tp_described_job *described);

/* Parses a line whose operation is `op_source`. The job borrows that text and `op_file`. If
 * op_source is NULL, this is the same as tilepool_job_parse. */
tilepool_status tp_job_parse_with_op(const char *line, const char *op_source, const char *op_file,
                                     tilepool_job **job);

#endif
