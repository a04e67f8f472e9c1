/* Where a pipeline's packs lie in the tensors, and how wide they may and should be. */
#ifndef TP_PACKS_H
#define TP_PACKS_H

#include "src/pass/pipeline.h"

enum {
    TP_EVEN_PLANE_PACK = 4, /* divides any plane with two even sides */
    TP_LOADS_IN_FLIGHT = 4  /* by a GPU's thread; a guess from bandwidth times latency */
};

int tp_lane_axis(const tp_pass *pass, const tp_pipeline_def *pipeline);

/* Values for a definition's `lane_axis`. */
int tp_along_memory(const tp_pass *pass);
/* The contiguous axis if it is not reduced, and else the longer of H and C that is not. */
int tp_across_windows(const tp_pass *pass);
/* The same, but it stays on a contiguous axis that is reduced. For TP_PACKS_IN_WINDOW. */
int tp_along_memory_or_window(const tp_pass *pass);

/* Whether the packs lie along an axis that is reduced; forward then reduces horizontally. */
bool tp_lanes_in_window(const tp_pass *pass, const tp_pipeline_def *pipeline);
bool tp_is_horizontal(const tp_pass *pass, const tp_pipeline_def *pipeline);

/* Whether an operand is read or written a pack at a time, and not as single elements. */
bool tp_has_packs(const tp_pass *pass, bool lanes_in_window, int operand);

bool tp_is_contiguous(const tp_operand *operand, int axis);

/* The widest pack that the chip and the tensors allow. */
int tp_widest_pack(const tp_pass *pass, const tp_pipeline_def *pipeline);

/* The most lanes that both the inputs and the outputs fill, as a power of two. Two
 * overlapping packs cost less than part of a wider one, unless there are masks to move it with. */
int64_t tp_cpu_lanes(const tp_pass *pass, const tp_pipeline_def *pipeline);

/* On a CPU, defaults the width to `lanes`, a power of two, as far as registers allow. */
void tp_default_cpu_width(const tp_pass *pass, tp_choice *choice, int64_t lanes);

/* Whether a size is too rare for a kernel of its own where it happens to be aligned: a large
 * tensor, or a global window whose mean needs wider lanes than the layer's others. */
static inline bool tp_takes_any_alignment(const tp_pass *pass) {
    const bool is_widened = pass->lane_bytes == 8 && pass->whole[2].length > INT64_C(1) << 24;
    return tp_needs_alignment(pass) && (pass->large_tensor || is_widened);
}

/* On a GPU, the widest pack that the tensors fill, of the few that a layer has over all sizes: a
 * full one and one element, and for a global window some between. The second defaults the width to
 * such a one. */
int64_t tp_gpu_width(const tp_pass *pass, const tp_pipeline_def *pipeline);
void tp_default_gpu_width(const tp_pass *pass, tp_choice *choice, int64_t width);

/* The bytes of x or dx in a pack of this width. */
static inline int64_t tp_pack_bytes(const tp_pass *pass, int64_t width) {
    return width * pass->operand[pass->backward ? TP_OUTPUT : TP_INPUT].size;
}

/* On a GPU, the elements of the widest access, as far as their states fit the registers of two. */
static inline int64_t tp_full_gpu_pack(const tp_pass *pass) {
    const int64_t bytes = pass->chip->vector_bytes;
    return tp_min(bytes / tp_max(tp_pack_bytes(pass, 1), 1), 2 * bytes / pass->lane_bytes);
}

/* AVX-512 has twice the registers, and stores part of one in an instruction. */
static inline bool tp_is_avx512(const tp_pass *pass) {
    return pass->chip->vector_bytes == 64;
}

/* Whether, in every operand, the pixels of a row follow each other with no gaps. */
bool tp_has_dense_pixels(const tp_pass *pass);

/* Channels too few to fill a CPU's pack are, at stride 1, one long row under a dilated window.
 * Any other job's pass comes back as it is. */
tp_pass tp_with_channels_in_rows(const tp_pass *pass);

/* Likewise, planes of a few elements under a global window are one long row under a sliding one. */
tp_pass tp_with_planes_in_rows(const tp_pass *pass);

static inline bool tp_planes_make_row(const tp_pass *pass) {
    return tp_with_planes_in_rows(pass).axis[2].y_extent != pass->axis[2].y_extent;
}

#endif
