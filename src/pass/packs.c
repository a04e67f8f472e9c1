#include "src/pass/packs.h"

#include "problems/job_limits.h"

enum { MIN_REGISTER_BYTES = 16 };
enum { MAX_MERGED_PLANE = 7, MIN_MERGED_PLANES = 16 }; /* timed */
enum { MIN_PACKS_FOR_TAIL = 4 }; /* a guess: with fewer, a partial pack is much of the work */

int tp_lane_axis(const tp_pass *pass, const tp_pipeline_def *pipeline) {
    return tp_is_fully_generic(pass) || !pipeline->lane_axis ? TP_C : pipeline->lane_axis(pass);
}

int tp_along_memory(const tp_pass *pass) {
    return pass->contiguous_axis;
}

int tp_along_memory_or_window(const tp_pass *pass) {
    return tp_axis_is_reduced(pass, pass->contiguous_axis) ? TP_W : tp_across_windows(pass);
}

int tp_across_windows(const tp_pass *pass) {
    if (!tp_axis_is_reduced(pass, pass->contiguous_axis)) {
        /* The windows of neighbouring irregular outputs do not start evenly apart. */
        const bool uneven =
            !tp_is_regular(pass) && pass->choices.last_pass && pass->choices.indexing;
        return uneven ? TP_C : pass->contiguous_axis;
    }
    const bool more_rows =
        tp_on_cpu(pass) && tp_output_extent(pass, TP_H) > tp_output_extent(pass, TP_C);
    return more_rows && !tp_axis_is_reduced(pass, TP_H) ? TP_H : TP_C;
}

bool tp_lanes_in_window(const tp_pass *pass, const tp_pipeline_def *pipeline) {
    return pipeline->packing == TP_PACKS_IN_WINDOW &&
           tp_axis_is_reduced(pass, tp_lane_axis(pass, pipeline));
}

bool tp_is_horizontal(const tp_pass *pass, const tp_pipeline_def *pipeline) {
    return tp_lanes_in_window(pass, pipeline) && !pass->backward;
}

bool tp_has_packs(const tp_pass *pass, bool lanes_in_window, int operand) {
    return pass->operand[operand].size &&
           (!lanes_in_window || (operand >= TP_OUTPUT) == pass->backward);
}

bool tp_is_contiguous(const tp_operand *operand, int axis) {
    return operand->tensor.stride[axis] == 1 || operand->tensor.extent[axis] == 1;
}

/* Whether every pack begins at a multiple of its size, or of 16 bytes. With `at_any_batch`, that is
 * also asked of the samples that a batch of one lacks. */
static bool are_aligned(const tp_pass *pass, const tp_pipeline_def *pipeline, int64_t width,
                        bool at_any_batch) {
    const int lane_axis = tp_lane_axis(pass, pipeline);
    const bool in_window = tp_lanes_in_window(pass, pipeline) ||
                           (pipeline->packing == TP_PACKS_OF_GRADIENTS && lane_axis == TP_W);
    const tp_geometry *across = tp_geometry_on(pass, TP_W);
    if (in_window && !pass->backward &&
        (!tp_is_regular(pass) || across->before % width ||
         (across->y_extent > 1 && across->stride % width)))
        return false;
    for (int i = 0; i < TP_OPERANDS; i++) {
        const tp_operand *operand = &pass->operand[i];
        if (!tp_has_packs(pass, in_window, i) || !tp_is_contiguous(operand, lane_axis))
            continue;
        const int64_t bytes = tp_min(TP_CHUNK_BYTES, width * operand->size);
        if (operand->tensor.alignment < bytes)
            return false;
        for (int axis = 0; axis < TP_AXES; axis++)
            if (axis != lane_axis &&
                (operand->tensor.extent[axis] > 1 || (axis == TP_N && at_any_batch)) &&
                operand->tensor.stride[axis] * operand->size % bytes)
                return false;
    }
    return true;
}

int tp_widest_pack(const tp_pass *pass, const tp_pipeline_def *pipeline) {
    const tp_chip *chip = pass->chip;
    if (pipeline->packing == TP_NO_PACKS ||
        (tp_is_horizontal(pass, pipeline) && pass->choices.border) ||
        (tp_lanes_in_window(pass, pipeline) && tp_geometry_on(pass, TP_W)->dilation > 1))
        return 1;
    if (chip->vendor == TP_VENDOR_CPU)
        return chip->vector_bytes / pass->lane_bytes;
    if (pass->generic)
        return 1;
    int width = (int)tp_full_gpu_pack(pass);
    while (width > 1 && tp_needs_alignment(pass) && !are_aligned(pass, pipeline, width, false))
        width /= 2;
    return width;
}

static int64_t shared_lanes(const tp_pass *pass, const tp_pipeline_def *pipeline) {
    const int axis = tp_lane_axis(pass, pipeline);
    return tp_min(tp_input_extent(pass, axis), tp_output_extent(pass, axis));
}

int64_t tp_cpu_lanes(const tp_pass *pass, const tp_pipeline_def *pipeline) {
    const int64_t lanes = shared_lanes(pass, pipeline);
    return tp_is_avx512(pass) ? tp_ceil_pow2(lanes) : tp_floor_pow2(lanes);
}

void tp_default_cpu_width(const tp_pass *pass, tp_choice *choice, int64_t lanes) {
    const int64_t widest = tp_widest_pack(pass, choice->pipeline);
    const int64_t useful = tp_max(lanes, MIN_REGISTER_BYTES / pass->lane_bytes);
    tp_default_knob(choice, TP_KNOB_WIDTH, pass->any_size ? widest : tp_min(widest, useful));
}

/* The widest pack up to `width` that is aligned and divides its axis, where a chip needs that. */
static int64_t aligned_width(const tp_pass *pass, const tp_pipeline_def *pipeline, int64_t width) {
    const int axis = tp_lane_axis(pass, pipeline);
    const int64_t grain =
        tp_is_horizontal(pass, pipeline)
            ? tp_gcd(tp_input_extent(pass, axis), tp_geometry_on(pass, axis)->length)
            : tp_output_extent(pass, axis);
    while (width > 1 && tp_needs_alignment(pass) &&
           (grain % width || !are_aligned(pass, pipeline, width, true)))
        width /= 2;
    return width;
}

int64_t tp_gpu_width(const tp_pass *pass, const tp_pipeline_def *pipeline) {
    const int axis = tp_lane_axis(pass, pipeline);
    const bool horizontal = tp_is_horizontal(pass, pipeline);
    const int64_t extent = horizontal ? tp_input_extent(pass, axis) : tp_output_extent(pass, axis);
    const int64_t fitting = aligned_width(
        pass, pipeline, tp_min(tp_widest_pack(pass, pipeline), tp_floor_pow2(extent)));
    if (axis == TP_C)
        return fitting;
    /* Along a spatial axis, each width is another kernel of the same layer. */
    if (tp_takes_any_alignment(pass) || (pass->large_tensor && horizontal && !tp_is_regular(pass)))
        return 1;
    int64_t full = tp_full_gpu_pack(pass);
    if (horizontal && pass->window_is_fixed) {
        const tp_geometry *g = tp_geometry_on(pass, axis);
        full = tp_needs_alignment(pass) ? tp_gcd(full, tp_gcd(g->length, g->stride))
                                        : tp_min(full, tp_floor_pow2(g->length));
    }
    if (horizontal && !tp_is_regular(pass) && 2 * tp_max_inputs_on(pass, axis) < full)
        return 1;
    if (fitting >= full)
        return full;
    if (!tp_pass_is_global(pass))
        return 1;
    return tp_needs_alignment(pass) && fitting < TP_EVEN_PLANE_PACK ? 1 : fitting;
}

void tp_default_gpu_width(const tp_pass *pass, tp_choice *choice, int64_t width) {
    const int64_t channels = tp_output_extent(pass, TP_C);
    const bool few = pass->contiguous_axis == TP_C && channels < MIN_PACKS_FOR_TAIL * width;
    tp_default_knob(choice, TP_KNOB_WIDTH, few ? tp_gcd(width, channels) : width);
}

bool tp_has_dense_pixels(const tp_pass *pass) {
    for (const tp_operand *o = pass->operand; o < pass->operand + TP_OPERANDS; o++)
        if (o->size &&
            (o->tensor.stride[TP_C] != 1 || o->tensor.stride[TP_W] != o->tensor.extent[TP_C]))
            return false;
    return true;
}

tp_pass tp_with_channels_in_rows(const tp_pass *pass) {
    const int64_t channels = tp_output_extent(pass, TP_C);
    const tp_geometry *g = tp_geometry_on(pass, TP_W);
    bool merges = tp_on_cpu(pass) && !tp_is_fully_generic(pass) && !pass->any_size &&
                  channels > 1 && channels * pass->lane_bytes < pass->chip->vector_bytes &&
                  tp_is_regular(pass) && pass->choices.indexing <= TP_INDEX_IS_ARGMAX &&
                  g->stride == 1 && !(pass->backward && pass->choices.border) &&
                  tp_max(tp_max(tp_reach(g), g->dilation), g->before + g->after) <=
                      TP_MAX_ELEMENTS / channels;
    if (!merges || !tp_has_dense_pixels(pass))
        return *pass;

    tp_pass merged = *pass;
    for (int i = 0; i < TP_OPERANDS; i++) {
        tp_tensor *tensor = &merged.operand[i].tensor;
        tensor->extent[TP_W] *= channels;
        tensor->extent[TP_C] = tensor->stride[TP_W] = 1;
    }
    tp_geometry *row = &merged.axis[2];
    row->x_extent *= channels;
    row->y_extent *= channels;
    row->dilation *= channels;
    row->before *= channels;
    row->after *= channels;
    merged.whole[2] = *row;
    merged.merged_channels = channels;
    merged.choices.dilated = 1;
    merged.contiguous_axis = TP_W;
    return merged;
}

tp_pass tp_with_planes_in_rows(const tp_pass *pass) {
    const int64_t channels = tp_output_extent(pass, TP_C), plane = pass->axis[2].x_extent;
    bool merges = tp_on_cpu(pass) && !pass->generic && !pass->any_size && pass->spatial_axes == 1 &&
                  tp_pass_is_global(pass) && plane > 1 && plane <= MAX_MERGED_PLANE &&
                  channels >= MIN_MERGED_PLANES && tp_is_regular(pass) &&
                  pass->choices.indexing <= TP_INDEX_IS_ARGMAX && pass->choices.first_pass;
    tp_pass merged = *pass;
    for (int i = 0; i < TP_OPERANDS && merges; i++) {
        tp_tensor *tensor = &merged.operand[i].tensor;
        const int64_t places = (i >= TP_OUTPUT) == pass->backward ? plane : 1;
        merges = !pass->operand[i].size ||
                 (tensor->stride[TP_C] == places && (places == 1 || tensor->stride[TP_W] == 1));
        tensor->extent[TP_W] = channels * places;
        tensor->extent[TP_C] = tensor->stride[TP_W] = 1;
    }
    merged.whole[2] = merged.axis[2] =
        (tp_geometry){channels * plane, channels, plane, plane, 1, 0, 0};
    return merges ? merged : *pass;
}
