/* What a pipeline's host.c tells the policy, and the choice of a pipeline with its knobs.
 *
 * Each threshold of a pipeline says where it came from: "timed" on the CPU of docs/performance.md,
 * "counted" by the kernel report or in a kernel's assembly, or "a guess". */
#ifndef TP_PIPELINE_H
#define TP_PIPELINE_H

#include "src/generator/key.h"
#include "src/pass/window_map.h"

typedef enum tp_knob {
    TP_KNOB_WIDTH,   /* lanes in a pack */
    TP_KNOB_COLUMNS, /* outputs or windows side by side in one thread */
    TP_KNOB_BAND,    /* rows, or steps along a row, in one thread */
    TP_KNOB_GROUP,   /* packs or planes of channels in one thread */
    TP_KNOB_RUN,     /* packs of outputs in one thread, along the reduced axis */
    TP_KNOB_SPLIT,   /* taps in each part of a global window; a second pass joins them */
    TP_KNOB_THREADS, /* GPU: in a block */
    TP_KNOB_AHEAD,   /* CPU: elements from a load to its prefetch */
    TP_KNOB_STREAM,  /* CPU: kilobytes that a run must touch for results to bypass the cache */
    TP_KNOBS
} tp_knob;

#define TP_HAS(knob) (1U << TP_KNOB_##knob)
#define TP_USUAL_KNOBS (TP_HAS(WIDTH) | TP_HAS(THREADS) | TP_HAS(AHEAD) | TP_HAS(STREAM))

enum {
    TP_NO_LOOKAHEAD = 1,
    TP_MAX_LOOKAHEAD = 1 << 24,
    TP_USUAL_THREADS = 256,        /* a guess: a wave for each SIMD of a compute unit */
    TP_CACHED_KILOBYTES = 16 << 10 /* timed: a run that touches more leaves little in the cache */
};

typedef struct tp_pipeline_def tp_pipeline_def;
typedef struct tp_schedule tp_schedule;

/* How a pass is run. As text that is NAME[:k=v,...]. */
typedef struct tp_choice {
    const tp_pipeline_def *pipeline; /* NULL until it is chosen */
    int64_t knob[TP_KNOBS];          /* 0 until it is chosen */
    tilepool_block_shape block_shape;
} tp_choice;

static inline void tp_default_knob(tp_choice *choice, tp_knob knob, int64_t value) {
    if (choice->knob[knob] == 0)
        choice->knob[knob] = value;
}

typedef enum tp_packing {
    TP_PACKS_OF_OUTPUTS,   /* each lane is an output with a window of its own */
    TP_PACKS_IN_WINDOW,    /* likewise, but along a reduced axis the lanes share windows */
    TP_PACKS_OF_GRADIENTS, /* like the first, but along W it reads dy an element at a time */
    TP_NO_PACKS            /* it keeps single elements, and moves them in wide accesses */
} tp_packing;

/* Masks, endings and types come with the prologue and the epilogue. These features need help from
 * the pipeline itself. */
enum {
    TP_MANY_VALUES = 1,  /* it moves states only through tile/state.h, or value by value */
    TP_IN_ROW_ORDER = 2, /* it merges dy in row-major order, as unpooling must if windows overlap */
    TP_WINDOW_SLOPES = 4,     /* it calls tp_apply_slope for each pair of a window and its tap */
    TP_GENERIC_FORM = 8,      /* on a CPU its own constants are few, so it has generic kernels */
    TP_AXIS_BY_AXIS = 16,     /* in one launch it adds along W, then along H, then along D */
    TP_COMMON_FORM = 32,      /* with lanes along C, it also has those of tp_is_common_generic */
    TP_BOXES_AS_WINDOWS = 64, /* it runs RoI pooling, whose windows are not a map of each axis */
    TP_BOUNDS_AS_DATA =
        128,         /* it runs ranges, in an order that depends only on each one's length */
    TP_BORDERS = 256 /* it loads the padding through tile/border_terms.h */
};

/* The grid of one sample. `lay_out` gets it with one work item for each pack of outputs. */
typedef struct tp_work_grid {
    int64_t items[TP_AXES];
    int64_t max_packs[3]; /* the most packs of inputs that a pack reduces along D, H and W */
    int64_t chain;        /* the most terms that one thread adds in a row; long chains compensate */
    bool in_axis_order;   /* see tp_launch */
} tp_work_grid;

/* Makes one work item of every `count` along an axis. */
static inline void tp_join_items(tp_work_grid *work, int axis, int64_t count) {
    work->items[axis] = tp_ceil_div(work->items[axis], count);
}

/* Under ranges, the work items along W follow from the sizes of each run. Its positions and its
 * ranges each have a weight, and every `per_item` of their sum is one work item. */
typedef struct tp_run_items {
    int64_t position_weight, range_weight;
    int64_t per_item;     /* 0 without ranges */
    int64_t least_length; /* a shorter run does not need the launch */
} tp_run_items;

static inline int64_t tp_items_in_run(tp_run_items items, int64_t length, int64_t count) {
    return tp_ceil_div(length * items.position_weight + count * items.range_weight, items.per_item);
}

typedef struct tp_launch {
    tp_key key;
    tp_args args;                    /* without pointers, batch and work items */
    int32_t args_bytes;              /* that the kernel takes, from their start; a multiple of 8 */
    tp_binding binding[TP_OPERANDS]; /* those that it does not use have TP_BUFFER_NONE */
    int64_t items_per_sample;
    int64_t items_per_block; /* on a CPU a block is one work item */
    int64_t cost_per_sample; /* roughly the bytes touched, for deciding on threads */
    int64_t items_per_count, cost_per_count; /* the same for each of a run's ranges or boxes */
    tp_run_items run_items;
    /* Each sum goes along W from its first input to its last, and then likewise along H and D, by
     * plain additions. The gradient of a selection adds its windows' terms in row-major order. Any
     * two such launches round alike. */
    bool in_axis_order;
} tp_launch;

/* A pipeline on one kind of processor. Without `choose` it does not run there. */
typedef struct tp_rules {
    /* Whether it should have a pass that no pipeline before it in the list took. */
    bool (*is_best)(const tp_pass *pass);
    /* The default of the knob `split`, for a global window that can be split. */
    int64_t (*split)(const tp_pass *pass);
    /* With this, the gradient of a selection takes a launch for each axis that it lists, in that
     * order. It returns their number. */
    int (*scattered_axes)(const tp_pass *pass, int axes[3]);
    /* Fills in the knobs that are still 0. `width`, `threads`, `ahead` and `stream` may stay so,
     * and then become the widest pack, the usual threads, no prefetch and the cache's size. */
    void (*choose)(const tp_pass *pass, tp_choice *choice);
} tp_rules;

struct tp_pipeline_def {
    const char *name;   /* up to 15 letters */
    const char *folder; /* of its kernel, if that is not the folder of its own name */
    const char *purpose;
    unsigned knobs;
    unsigned supports;
    bool takes_block_shape;
    tp_packing packing;
    /* The axis that its packs lie along. NULL means C. */
    int (*lane_axis)(const tp_pass *pass);
    /* Optional, where it can take wider packs than tp_widest_pack allows. */
    int64_t (*widest_pack)(const tp_pass *pass);
    /* Why it cannot run a pass, to follow "pipeline NAME", or NULL. Optional. */
    const char *(*refusal)(const tp_pass *pass);
    tp_rules cpu, gpu;
    /* Says what a work item covers, and adds the kernel's own constants and arguments. */
    tilepool_status (*lay_out)(const tp_pass *pass, const tp_choice *choice, tp_work_grid *work,
                               tp_launch *launch);

    /* Optional: the same pass in the form that `choose` and `lay_out` are to see. */
    tp_pass (*reshape)(const tp_pass *pass);
    /* With these two, a pass becomes one pass for each axis. They say whether the pipeline runs
     * such a pass itself or leaves it to `span`, and whether W comes first. */
    bool (*takes_axis)(const tp_pass *pass);
    bool (*starts_across)(const tp_pass *pass);
    /* Optional: whether a pass stays whole all the same. */
    bool (*takes_all_axes)(const tp_pass *pass);
    /* Optional, for a pipeline that turns a pass into launches in a way of its own. */
    tilepool_status (*add_launches)(const tp_pass *pass, tp_choice *choice, tp_schedule *schedule);
};

static inline const tp_rules *tp_rules_on(const tp_pipeline_def *pipeline, const tp_chip *chip) {
    return chip->vendor == TP_VENDOR_CPU ? &pipeline->cpu : &pipeline->gpu;
}

static inline bool tp_has_knob(const tp_pipeline_def *pipeline, tp_knob knob) {
    return pipeline->knobs >> knob & 1;
}

#endif
