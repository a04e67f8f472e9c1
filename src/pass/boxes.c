#include "src/pass/boxes.h"

#include "src/pass/window_map.h"

/* All timed. The unit of cost is one merge of two states in the buffer. */
enum {
    COST_TO_MOVE = 2,
    COST_TO_TRANSPOSE = 4,
    COST_OF_ROW = 48,
    COST_OF_BOX = 64,
    MIN_SHARED_OVERLAP = 5 /* along one axis, for prefixes and suffixes to pay */
};

/* Returns how many of a box's last axes are contiguous, both in an operand and in its indices. It
 * is 0 if the operand is not to be transposed. */
static int64_t flat_axes(const tp_pass *pass, int operand, const int64_t outputs[3]) {
    const bool has_values = pass->operand[operand].size != 0;
    if (operand == TP_OUTPUT && has_values && pass->choices.output_type == TP_NO_TYPE)
        return 0; /* A saved tensor holds all the values of a state. */
    if (pass->operand[operand + !has_values].tensor.stride[TP_C] == 1 &&
        tp_output_extent(pass, TP_C) > 1)
        return 0;
    int64_t elements = 1, axes = 0;
    for (int axis = TP_W; axis >= TP_D; axis--) {
        const int64_t extent = pass->operand[operand].tensor.extent[axis];
        for (const tp_operand *o = &pass->operand[operand]; o <= &pass->operand[operand + 1]; o++)
            if (o->size && extent > 1 && o->tensor.stride[axis] != elements)
                return elements > 1 ? axes : 0;
        axes++;
        elements *= extent;
        if (outputs[axis - TP_D] < tp_output_extent(pass, axis))
            break;
    }
    return elements > 1 ? axes : 0;
}

bool tp_box_uses_prefix_suffix(const tp_pass *pass, int axis) {
    const int64_t inputs = tp_input_extent(pass, axis), outputs = tp_output_extent(pass, axis);
    return !pass->axis_order && tp_geometry_on(pass, axis)->dilation == 1 &&
           tp_max_inputs_on(pass, axis) * outputs >= MIN_SHARED_OVERLAP * tp_max(inputs, outputs);
}

/* A transpose moves whole packs, however short a row is. */
static double cost_to_move(const int64_t size[3], int64_t axes, int64_t width) {
    int64_t row = 1;
    for (int i = 0; i < 3; i++)
        row *= i < axes ? size[2 - i] : 1;
    const int64_t rows = tp_volume(size) / row;
    if (axes == 0)
        return (double)(COST_TO_MOVE * rows);
    const int64_t transposed = row < width ? 2 * width : tp_ceil_div(row, width) * width;
    return (double)(rows * (COST_OF_ROW + COST_TO_TRANSPOSE * transposed));
}

/* Returns the cost of the work between loading and storing, and finds the most states that each of
 * the two buffers holds meanwhile. */
static double cost_to_reduce(const tp_pass *pass, const tp_boxes *boxes, int64_t states[2]) {
    int64_t side[3] = {boxes->inputs[0], boxes->inputs[1], boxes->inputs[2]};
    states[0] = tp_volume(side);
    states[1] = tp_pass_scatters(pass) ? tp_volume(boxes->outputs) : 0;
    double cost = (double)states[1] * (double)(1 + tp_max_inputs(pass));
    const int reduced_axes = tp_pass_scatters(pass) ? 0 : pass->spatial_axes;
    for (int i = 2; i >= 0 && i >= 3 - reduced_axes; i--) {
        const int64_t before = tp_volume(side);
        side[i] = boxes->outputs[i];
        const int64_t after = tp_volume(side);
        states[1 - i % 2] = tp_max(states[1 - i % 2], after);
        cost += (double)(tp_box_uses_prefix_suffix(pass, TP_D + i)
                             ? 2 * (before + after)
                             : after * (1 + tp_max_inputs_on(pass, TP_D + i)));
    }
    return cost;
}

static tp_boxes boxes_of(const tp_pass *pass, const int64_t outputs[3], int64_t width) {
    tp_boxes boxes = {.flat_input_axes = flat_axes(pass, TP_INPUT, outputs),
                      .flat_output_axes = flat_axes(pass, TP_OUTPUT, outputs),
                      .loads_percent = 100};
    double count = 1;
    for (int i = 0; i < 3; i++) {
        const int64_t extent = tp_input_extent(pass, TP_D + i);
        const double tiles = (double)tp_ceil_div(tp_output_extent(pass, TP_D + i), outputs[i]);
        boxes.outputs[i] = outputs[i];
        boxes.inputs[i] =
            3 - i < boxes.flat_input_axes ? extent : tp_inputs_spanned(pass, TP_D + i, outputs[i]);
        if (boxes.inputs[i] > (pass->backward ? TP_MAX_BOX_SIDE : TP_BOX_BYTES))
            return boxes;
        boxes.loads_percent *= tiles * (double)boxes.inputs[i] / (double)extent;
        count *= tiles;
    }
    int64_t states[2];
    const double cost = COST_OF_BOX + cost_to_move(boxes.inputs, boxes.flat_input_axes, width) +
                        cost_to_reduce(pass, &boxes, states) +
                        cost_to_move(outputs, boxes.flat_output_axes, width);
    const int64_t packs_in_state = tp_values(pass) + (pass->choices.indexing != TP_NO_INDICES);
    /* A short row is transposed whole, and a group of rows is reduced whole. */
    const int64_t slack = tp_max(width, TP_MAX_ROWS_AT_ONCE);
    boxes.second_buffer = states[0] + slack;
    const int64_t bytes =
        (boxes.second_buffer + states[1] + slack) * packs_in_state * width * pass->lane_bytes;
    if (bytes <= TP_BOX_BYTES)
        boxes.cost = count * cost;
    return boxes;
}

static int64_t first_side(const tp_pass *pass, int axis) {
    return tp_evenly(tp_output_extent(pass, axis), TP_MAX_BOX_SIDE);
}

static int64_t next_side(int64_t side) {
    return side > 1 ? tp_ceil_div(side, 2) : 0;
}

/* Tries every way to halve the axes. */
tp_boxes tp_cheapest_boxes(const tp_pass *pass, int64_t width) {
    tp_boxes best = {0};
    for (int64_t d = first_side(pass, TP_D); d > 0; d = next_side(d)) {
        for (int64_t h = first_side(pass, TP_H); h > 0; h = next_side(h)) {
            for (int64_t w = first_side(pass, TP_W); w > 0; w = next_side(w)) {
                const tp_boxes boxes = boxes_of(pass, (int64_t[]){d, h, w}, width);
                if (boxes.cost > 0 && (best.cost == 0 || boxes.cost < best.cost))
                    best = boxes;
            }
        }
    }
    return best;
}
