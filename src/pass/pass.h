/* A pass is what one launch reduces: its operands, its windows and its choices. It says nothing yet
 * of the pipeline that will run it. Most jobs are one pass. */
#ifndef TP_PASS_H
#define TP_PASS_H

#include "problems/buffers.h"
#include "problems/window.h"
#include "src/chip/chip.h"
#include "tile/args.h"

/* Plain sums of this many terms, three passes deep, stay within the promised error. */
enum { TP_MAX_PLAIN_TERMS = 50 };

/* Where a kernel's operand lies, until a run brings the pointers. */
typedef struct tp_binding {
    tp_buffer buffer;
    int64_t offset; /* in bytes */
    int32_t place;  /* of its pointer in the arguments, in bytes */
    /* From one sample to the next. It is 0 in the workspace, which sub-batches share. */
    int64_t sample_bytes;
} tp_binding;

typedef struct tp_operand {
    tp_tensor tensor;
    int size;           /* of an element; 0 if the pass does not read or write it in packs */
    tp_binding binding; /* to no buffer if the pass does not use it at all */
    int more_values;    /* of a state, beyond the first */
} tp_operand;

/* The farthest that the windows of a layer reach past the ends of an axis, at any size. */
typedef struct tp_max_padding {
    int64_t before, after;
    bool overhangs; /* rounding up may take a window past the declared padding */
    bool varies;    /* `same` padding at a stride, which depends on the size */
} tp_max_padding;

typedef struct tp_pass {
    const tp_chip *chip;
    bool generic, backward;
    bool axis_order;   /* generic kernels are to add in the order of tp_launch.in_axis_order */
    bool any_size;     /* on a CPU, the key is to depend on no extent */
    bool edges_only;   /* it has only the outputs that its border changes */
    bool large_tensor; /* on a GPU, offsets need 64 bits; one kernel serves all such sizes */
    int spatial_axes;
    tilepool_window window;        /* of the job, for its border and the options of its bounds */
    tp_geometry axis[3];           /* of this pass */
    tp_geometry whole[3];          /* of the job */
    tp_max_padding max_padding[3]; /* of the job */
    /* `window_is_fixed` says that the window is the same at every size of the image and that one
     * GPU kernel is to serve them all, even one where the window happens to cover x. Only a large
     * window without padding, for which `may_be_global` is set, then counts as global. */
    bool window_is_fixed, may_be_global;
    tp_operand operand[TP_OPERANDS];
    int contiguous_axis; /* of x, or dx, and of partial results */
    int level;           /* which of the launches over ranges this is */
    int scattered_axis;  /* where a selection's gradient takes a launch for each axis */

    tp_operation op;
    tp_choices choices;
    int lane_bytes;
    bool float_lanes;
    bool exact_sums;
    int ordered_type;
    int indexing_without_border;
    bool column_major; /* the indices are, at every size of the layer */
    int64_t index_stride[TP_AXES], tap_stride[3];
    double divisor_number, parameter[TP_MAX_PARAMETERS];
    tilepool_ending ending;
    int64_t taps_reduced_earlier; /* by the passes before this one, for each of its inputs */
    int64_t min_count;
    double fill;
    int64_t merged_channels; /* that each pixel has along W, where a CPU has merged them; else 1 */
} tp_pass;

int64_t tp_input_extent(const tp_pass *pass, int axis);
int64_t tp_output_extent(const tp_pass *pass, int axis);
/* The elements of one sample. */
int64_t tp_input_elements(const tp_pass *pass);
int64_t tp_output_elements(const tp_pass *pass);

bool tp_strides_are_unsigned(const tp_pass *pass);
/* Whether it is the gradient of a selection, where each term of dy goes to just one element. */
bool tp_pass_scatters(const tp_pass *pass);
/* Whether it is a forward pass of an operation that selects. */
bool tp_pass_selects(const tp_pass *pass);
/* Whether each term costs a call, which is then most of the work. */
bool tp_calls_pow(const tp_pass *pass);
/* Whether the only kernel available is the generic `span` that takes every choice as an argument.
 * Its packs lie along C. */
bool tp_is_fully_generic(const tp_pass *pass);
/* Whether it is a generic max or average of f32, forward and without indices. Those are so common
 * that each has kernels of its own, in which only the geometry is an argument. */
bool tp_is_common_generic(const tp_pass *pass);
/* Whether it adds terms whose sums are not exact, so that the length of a chain matters. */
bool tp_sums_may_round(const tp_pass *pass);

static inline bool tp_pass_has(const tp_pass *pass, int any_of_facts) {
    return (pass->choices.facts & any_of_facts) != 0;
}

/* The values in a state, as tile/state.h lays it out. Backward has just a sum. */
static inline int tp_values(const tp_pass *pass) {
    const bool carries = !pass->float_lanes && tp_pass_has(pass, TP_ADDS);
    const bool keeps_count =
        pass->choices.counts || (pass->choices.empty_is_nan && tp_pass_has(pass, TP_DIVIDES)) ||
        (pass->choices.least_count == TP_COUNT_IN_STATE && !tp_pass_has(pass, TP_MOMENTS));
    return pass->backward ? 1 : (pass->op.values ? pass->op.values : 1 + carries) + keeps_count;
}

/* Whether states carry an argmax. */
static inline bool tp_pass_tracks_argmax(const tp_pass *pass) {
    return pass->backward ? pass->choices.replaces : pass->choices.indexing != TP_NO_INDICES;
}

/* Whether all the places along an axis are one element of a mask or a saved tensor. */
static inline bool tp_is_shared(const tp_pass *pass, int operand, int axis) {
    const tp_tensor *tensor = &pass->operand[operand].tensor;
    return (operand == TP_INPUT_MASK || operand == TP_OUTPUT_MASK || operand == TP_SAVED) &&
           tensor->stride[axis] == 0 && tensor->extent[axis] > 1;
}

static inline bool tp_on_cpu(const tp_pass *pass) {
    return pass->chip->vendor == TP_VENDOR_CPU;
}

static inline bool tp_needs_alignment(const tp_pass *pass) {
    return pass->chip->vendor == TP_VENDOR_NVIDIA;
}

/* The elements in one plane of x or dx. */
static inline int64_t tp_plane_elements(const tp_pass *pass) {
    return pass->axis[0].x_extent * pass->axis[1].x_extent * pass->axis[2].x_extent;
}

static inline const tp_geometry *tp_geometry_on(const tp_pass *pass, int axis) {
    return &pass->axis[axis - TP_D];
}

/* The positions from the first tap of a window to its last: its effective size. */
static inline int64_t tp_reach(const tp_geometry *axis) {
    return (axis->length - 1) * axis->dilation + 1;
}

static inline int64_t tp_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t tp_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t tp_ceil_div(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

/* The size of a part, if `all` is split as evenly as possible into the fewest parts of up to
 * `most`. */
static inline int64_t tp_evenly(int64_t all, int64_t most) {
    return tp_ceil_div(all, tp_ceil_div(all, most));
}

/* The most windows that are open at once, going along an axis. */
static inline int64_t tp_open_windows(const tp_geometry *axis) {
    return tp_ceil_div(tp_reach(axis), axis->stride);
}

/* The largest power of two up to n, which is at least 1. */
static inline int64_t tp_floor_pow2(int64_t n) {
    return INT64_C(1) << (63 - __builtin_clzll((unsigned long long)tp_max(n, 1)));
}

static inline int64_t tp_ceil_pow2(int64_t n) {
    return tp_floor_pow2(2 * n - 1);
}

#endif
