/* The host's side of tile/window_map.h. It gives bounds on what the windows of a pass read, for any
 * kind of map. A pipeline that needs windows of one shape asks tp_is_regular; no other code asks
 * which kind a map is. */
#ifndef TP_WINDOW_MAP_H
#define TP_WINDOW_MAP_H

#include "src/pass/pass.h"

/* Fills in the pass's kind of map, its axes and what is known of its layer at other sizes. */
void tp_map_windows(const tp_job *job, tp_pass *pass);

/* Whether all windows have one shape and start evenly apart. */
static inline bool tp_is_regular(const tp_pass *pass) {
    return pass->choices.window_kind == TP_SLIDING;
}

/* A search of the ranges may count each as up to this many positions. */
enum { TP_MAX_RANGE_WEIGHT = 64 };

/* Whether the windows are ranges. The extents along W are then only the most that a run may have,
 * and they must sway neither a kernel's key nor the order in which it adds. */
static inline bool tp_bounds_are_data(const tp_pass *pass) {
    return pass->choices.window_kind == TP_RANGES;
}

/* Whether one window covers all of x. */
bool tp_pass_is_global(const tp_pass *pass);

/* Whether the pass is a forward global window along one axis, which can be reduced in parts. */
bool tp_can_split(const tp_pass *pass);

/* Whether the windows do more along an axis than copy it. */
bool tp_axis_is_reduced(const tp_pass *pass, int axis);

/* The most inputs that one output reduces along a spatial axis, at the pass's own size. */
int64_t tp_max_inputs_here(const tp_pass *pass, int axis);

/* The same at every size that the pass's kernel is to serve, and its product over the axes. */
int64_t tp_max_inputs_on(const tp_pass *pass, int axis);
int64_t tp_max_inputs(const tp_pass *pass);

/* The most positions of the input that `outputs` neighbouring outputs reach over. */
int64_t tp_inputs_spanned(const tp_pass *pass, int axis, int64_t outputs);

/* The same where the outputs may run on into the next plane, as if the axis went on. */
int64_t tp_inputs_spanned_unbounded(const tp_pass *pass, int axis, int64_t outputs);

/* How often a plain loop over each window would read an input, on average. */
double tp_overlap(const tp_pass *pass);

/* Whether a tap may lie outside x, and whether it may even lie past the declared padding. Both
 * hold if they do at any size that the pass's kernel is to serve. */
bool tp_may_read_padding(const tp_pass *pass);
bool tp_may_overhang_padding(const tp_pass *pass);

/* The sizes of an axis as a kernel takes them. */
tp_axis tp_axis_argument(const tp_geometry *g);

/* A bound on the numbers that the kernel's map works out along an axis, or INT64_MAX. */
int64_t tp_largest_in_map(const tp_pass *pass, const tp_geometry *g);

#endif
