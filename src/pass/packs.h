/* Where a pipeline's packs lie in the tensors, and how wide they may be. */
#ifndef TP_PACKS_H
#define TP_PACKS_H

#include "src/pass/pass.h"

/* These have no packs: a thread handles single elements, and the view moves them in runs. */
static inline bool tp_is_on_view(tp_pipeline pipeline) {
    return pipeline == TP_PIPELINE_PATCH || pipeline == TP_PIPELINE_CROSS;
}

/* The axis that a pipeline's packs lie along. */
int tp_lane_axis(const tp_pass *pass, tp_pipeline pipeline);

/* Whether `tile` or `span` would have packs along an axis that is reduced. */
bool tp_lanes_in_window(const tp_pass *pass, tp_pipeline pipeline);

/* Whether every pack is aligned to its size, or to 16 bytes. */
bool tp_packs_are_aligned(const tp_pass *pass, tp_pipeline pipeline, int width);

/* The widest pack that the chip and the tensors allow. */
int tp_widest_pack(const tp_pass *pass, tp_pipeline pipeline);

/* Whether an operand is read or written a pack at a time, and not as single elements. */
bool tp_has_packs(const tp_pass *pass, bool lanes_in_window, int operand);

bool tp_is_contiguous(const tp_operand *operand, int axis);

/* Channels too few to fill a CPU's pack are, at stride 1, one long row under a dilated window.
 * Any other job's pass comes back as it is. */
tp_pass tp_with_channels_in_rows(const tp_pass *pass);

#endif
