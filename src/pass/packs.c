#include "src/pass/packs.h"

#include "src/policy/scan.h"

int tp_lane_axis(const tp_pass *pass, tp_pipeline pipeline) {
    if (pass->generic || pipeline == TP_PIPELINE_STRIP || tp_is_on_view(pipeline))
        return TP_C;
    if (pipeline == TP_PIPELINE_ROWS || pipeline == TP_PIPELINE_BINS ||
        (pipeline == TP_PIPELINE_SCAN && tp_scans_along_rows(pass)))
        return TP_W;
    const int axis = pass->contiguous_axis;
    if (pipeline == TP_PIPELINE_ROUTE || pipeline == TP_PIPELINE_SPREAD)
        return axis;
    if (!tp_axis_is_reduced(pass, axis)) {
        /* The windows of neighbouring adaptive outputs do not start evenly apart. */
        const bool uneven =
            pass->choices.adaptive && pass->choices.last_pass && pass->choices.indexing;
        return uneven ? TP_C : axis;
    }
    if (pipeline != TP_PIPELINE_SCAN && axis == TP_W)
        return TP_W;
    return axis != TP_H && !tp_axis_is_reduced(pass, TP_H) &&
                   tp_dest_extent(pass, TP_H) > tp_dest_extent(pass, TP_C)
               ? TP_H
               : TP_C;
}

bool tp_lanes_in_window(const tp_pass *pass, tp_pipeline pipeline) {
    return (pipeline == TP_PIPELINE_TILE || pipeline == TP_PIPELINE_SPAN) &&
           tp_axis_is_reduced(pass, tp_lane_axis(pass, pipeline));
}

bool tp_has_packs(const tp_pass *pass, bool lanes_in_window, int operand) {
    return pass->operand[operand].size &&
           (!lanes_in_window || (operand >= TP_DEST) == pass->backward);
}

bool tp_is_contiguous(const tp_operand *operand, int axis) {
    return operand->tensor.stride[axis] == 1 || operand->tensor.extent[axis] == 1;
}

/* NVIDIA's vector accesses must be aligned to their size, up to 16 bytes. */
bool tp_packs_are_aligned(const tp_pass *pass, tp_pipeline pipeline, int width) {
    const int lane_axis = tp_lane_axis(pass, pipeline);
    const bool in_window = tp_lanes_in_window(pass, pipeline);
    const tp_geometry *across = tp_geometry_on(pass, TP_W);
    if (pipeline == TP_PIPELINE_ROWS)
        return false;
    if (in_window && !pass->backward &&
        (pass->choices.adaptive || across->before % width ||
         (across->output > 1 && across->stride % width)))
        return false;
    for (int i = 0; i < TP_OPERANDS; i++) {
        const tp_operand *operand = &pass->operand[i];
        if (!tp_has_packs(pass, in_window, i) || !tp_is_contiguous(operand, lane_axis))
            continue;
        const int64_t bytes = tp_min(16, (int64_t)width * operand->size);
        if (operand->tensor.alignment < bytes)
            return false;
        for (int axis = 0; axis < TP_AXES; axis++)
            if (axis != lane_axis && operand->tensor.extent[axis] > 1 &&
                operand->tensor.stride[axis] * operand->size % bytes)
                return false;
    }
    return true;
}

int tp_widest_pack(const tp_pass *pass, tp_pipeline pipeline) {
    const tp_chip *chip = pass->chip;
    if (tp_is_on_view(pipeline) ||
        (tp_lanes_in_window(pass, pipeline) && tp_geometry_on(pass, TP_W)->dilation > 1))
        return 1;
    if (chip->vendor == TP_VENDOR_CPU)
        return chip->vector_bytes / pass->lane_bytes;
    if (pass->generic)
        return 1;
    const int size = pass->operand[pass->backward ? TP_DEST : TP_SOURCE].size;
    int width = (int)tp_min(chip->vector_bytes / size, 2 * chip->vector_bytes / pass->lane_bytes);
    while (width > 1 && chip->vendor == TP_VENDOR_NVIDIA && !pass->staged &&
           !tp_packs_are_aligned(pass, pipeline, width))
        width /= 2;
    return width;
}

static bool has_dense_pixels(const tp_operand *operand) {
    const tp_tensor *tensor = &operand->tensor;
    return !operand->size ||
           (tensor->stride[TP_C] == 1 && tensor->stride[TP_W] == tensor->extent[TP_C]);
}

tp_pass tp_with_channels_in_rows(const tp_pass *pass) {
    const int64_t channels = tp_dest_extent(pass, TP_C);
    const tp_geometry *g = tp_geometry_on(pass, TP_W);
    bool merges = pass->chip->vendor == TP_VENDOR_CPU && !pass->generic && channels > 1 &&
                  channels * pass->lane_bytes < pass->chip->vector_bytes &&
                  !pass->choices.adaptive && pass->choices.indexing <= TP_INDEX_IS_LABEL &&
                  g->stride == 1 &&
                  tp_max(tp_reach(g), g->dilation) <= TP_MOST_ROW_REACH / channels;
    for (int i = 0; i < TP_OPERANDS; i++)
        merges &= has_dense_pixels(&pass->operand[i]);
    if (!merges)
        return *pass;

    tp_pass merged = *pass;
    for (int i = 0; i < TP_OPERANDS; i++) {
        tp_tensor *tensor = &merged.operand[i].tensor;
        tensor->extent[TP_W] *= channels;
        tensor->extent[TP_C] = tensor->stride[TP_W] = 1;
    }
    tp_geometry *row = &merged.axis[2];
    row->input *= channels;
    row->output *= channels;
    row->dilation *= channels;
    row->before *= channels;
    row->after *= channels;
    merged.whole[2] = *row;
    merged.choices.dilated = 1;
    merged.contiguous_axis = TP_W;
    return merged;
}
