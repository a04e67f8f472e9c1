#include "python/native/aten_job.h"

#include <string.h>

const tp_aten_operator tp_aten_operators[TP_ATEN_OPERATORS] = {
    {"max_pool2d_with_indices", "03456c", 2, TILEPOOL_MAX, false, false},
    {"max_pool3d_with_indices", "03456c", 3, TILEPOOL_MAX, false, false},
    {"max_pool2d_with_indices_backward", "103456c2", 2, TILEPOOL_MAX, false, true},
    {"max_pool3d_with_indices_backward", "103456c2", 3, TILEPOOL_MAX, false, true},
    {"avg_pool2d", "0345cpd", 2, TILEPOOL_AVG, false, false},
    {"avg_pool3d", "0345cpd", 3, TILEPOOL_AVG, false, false},
    {"avg_pool2d_backward", "10345cpd", 2, TILEPOOL_AVG, false, true},
    {"avg_pool3d_backward", "10345cpd", 3, TILEPOOL_AVG, false, true},
    {"adaptive_max_pool2d", "03", 2, TILEPOOL_MAX, true, false},
    {"adaptive_max_pool3d", "03", 3, TILEPOOL_MAX, true, false},
    {"adaptive_max_pool2d_backward", "102", 2, TILEPOOL_MAX, true, true},
    {"adaptive_max_pool3d_backward", "102", 3, TILEPOOL_MAX, true, true},
    {"_adaptive_avg_pool2d", "03", 2, TILEPOOL_AVG, true, false},
    {"_adaptive_avg_pool3d", "03", 3, TILEPOOL_AVG, true, false},
    {"_adaptive_avg_pool2d_backward", "10", 2, TILEPOOL_AVG, true, true},
    {"_adaptive_avg_pool3d_backward", "10", 3, TILEPOOL_AVG, true, true},
};

static const char unusual_arguments[] = "unusual arguments";

enum { LARGEST_ARGUMENT = 1 << 30 }; /* PyTorch narrows arguments to int. */

static bool read_list(const tp_aten_list *list, int rank, int64_t least, int64_t *values) {
    if (list->count != 1 && list->count != rank)
        return false;
    for (int axis = 0; axis < rank; axis++) {
        values[axis] = list->value[list->count == 1 ? 0 : axis];
        if (values[axis] < least || values[axis] > LARGEST_ARGUMENT)
            return false;
    }
    return true;
}

static const char *read_sliding(const tp_aten_call *call, tp_aten_job *described) {
    const tp_aten_operator *kind = &tp_aten_operators[call->number];
    const int rank = tp_aten_spatial_rank(call);
    tilepool_window *window = &described->window;
    window->rounding = call->ceil ? TILEPOOL_CEIL : TILEPOOL_FLOOR;
    if (!read_list(&call->size, rank, 1, window->length) ||
        !read_list(call->stride.count ? &call->stride : &call->size, rank, 1, window->stride) ||
        !read_list(&call->pad, rank, 0, window->pad_before) ||
        (kind->op == TILEPOOL_MAX && !read_list(&call->dilation, rank, 1, window->dilation)))
        return unusual_arguments;
    for (int axis = 0; axis < rank; axis++) {
        const int64_t pad = window->pad_after[axis] = window->pad_before[axis];
        const int64_t extent = described->x.extent[2 + axis];
        if (pad > window->length[axis] / 2 ||
            (kind->op == TILEPOOL_AVG && rank == 3 && window->length[axis] > extent))
            return unusual_arguments;
        described->may_meet_only_padding |= pad > 0 && window->dilation[axis] > extent;
    }
    if (kind->op == TILEPOOL_MAX)
        return NULL;
    described->problem.divisor = call->has_divisor  ? TILEPOOL_DIVISOR_NUMBER
                                 : call->counts_pad ? TILEPOOL_DIVISOR_PADDED
                                                    : TILEPOOL_DIVISOR_VALID;
    described->problem.divisor_number = call->divisor;
    const bool fits = call->divisor > 0 && call->divisor <= LARGEST_ARGUMENT;
    return call->has_divisor && !fits ? unusual_arguments : NULL;
}

static const char *read_adaptive(const tp_aten_call *call, tilepool_window *window) {
    const tp_aten_operator *kind = &tp_aten_operators[call->number];
    const int rank = tp_aten_spatial_rank(call);
    tp_aten_list outputs = call->size;
    if (kind->backward) {
        outputs.count = rank;
        for (int axis = 0; axis < rank; axis++)
            outputs.value[axis] = call->dy.extent[call->x.rank - rank + axis];
    }
    window->kind = TILEPOOL_ADAPTIVE;
    const bool valid = outputs.count == rank && read_list(&outputs, rank, 1, window->outputs);
    return valid ? NULL : unusual_arguments;
}

/* Adds an axis N to a tensor that has none. */
static tilepool_tensor as_batch(const tp_aten_tensor *given, int rank) {
    tilepool_tensor tensor = {.size = sizeof tensor,
                              .rank = rank + 2,
                              .layout = TILEPOOL_STRIDED,
                              .alignment = given->alignment,
                              .extent = {1},
                              .stride = {given->extent[0] * given->stride[0]}};
    const int added = tensor.rank - given->rank;
    memcpy(tensor.extent + added, given->extent, given->rank * sizeof(int64_t));
    memcpy(tensor.stride + added, given->stride, given->rank * sizeof(int64_t));
    return tensor;
}

static tilepool_tensor dense(const int64_t extent[5], int rank, bool channels_last) {
    tilepool_tensor tensor = {.size = sizeof tensor,
                              .rank = rank + 2,
                              .layout =
                                  channels_last ? TILEPOOL_CHANNELS_LAST : TILEPOOL_CHANNELS_FIRST};
    memcpy(tensor.extent, extent, tensor.rank * sizeof(int64_t));
    int64_t step = channels_last ? extent[1] : 1;
    for (int axis = rank + 1; axis > 1; axis--) {
        tensor.stride[axis] = step;
        step *= extent[axis];
    }
    tensor.stride[1] = channels_last ? 1 : step;
    tensor.stride[0] = channels_last ? step : step * extent[1];
    return tensor;
}

/* Turns an input into `plain`, if it differs at most in the strides of axes of 1. */
static bool simplify(tilepool_tensor *input, const tilepool_tensor *plain) {
    for (int axis = 0; axis < input->rank; axis++)
        if (input->extent[axis] > 1 && input->stride[axis] != plain->stride[axis])
            return false;
    input->layout = plain->layout;
    return true;
}

static const char *check_x(const tp_aten_call *call) {
    const tp_aten_operator *kind = &tp_aten_operators[call->number];
    const int rank = tp_aten_spatial_rank(call);
    const tp_aten_tensor *x = &call->x;
    const bool narrow = tp_aten_is_16_bit(x);
    if (!narrow && x->type != TILEPOOL_F32 && x->type != TILEPOOL_F64)
        return "not a usual float type";
    if (narrow && rank == 3 && kind->op == TILEPOOL_AVG && !kind->adaptive && !tp_aten_on_gpu(call))
        return "PyTorch may refuse the type";
    if (x->rank != rank + 1 && x->rank != rank + 2)
        return unusual_arguments;
    for (int axis = 0; axis < x->rank; axis++)
        if (x->extent[axis] == 0)
            return "an empty tensor";
    return NULL;
}

static void choose_layout(const tp_aten_call *call, tp_aten_job *described) {
    const tp_aten_operator *kind = &tp_aten_operators[call->number];
    const int rank = tp_aten_spatial_rank(call);
    const bool batched = call->x.rank == rank + 2;
    const bool keeps_layout = rank == 2 || (kind->op == TILEPOOL_MAX && !kind->adaptive);
    described->channels_last = batched && keeps_layout && call->x.suggests_channels_last;
    const tilepool_tensor plain = dense(described->x.extent, rank, described->channels_last);
    /* PyTorch's 3D operators may take one volume for a batch of images. */
    const bool mistakable = !batched && call->x.suggests_channels_last;
    described->has_usual_strides = simplify(&described->x, &plain) && !mistakable;
    if (kind->backward)
        described->x = plain;
}

/* Reads dy or the indices. dy may be a slice, as the gradient of a concatenation is. */
static const char *read_like_y(const tp_aten_call *call, const tp_aten_tensor *given,
                               tilepool_type type, tp_aten_job *described,
                               tilepool_tensor *tensor) {
    const tilepool_tensor plain = *tensor;
    if (given->type != (int32_t)type || given->device != call->x.device ||
        given->rank != call->x.rank)
        return unusual_arguments;
    *tensor = as_batch(given, plain.rank - 2);
    if (memcmp(tensor->extent, plain.extent, sizeof plain.extent) != 0)
        return unusual_arguments;
    const int innermost = described->channels_last ? 1 : plain.rank - 1;
    const bool is_slice = given == &call->dy && tensor->stride[innermost] == 1;
    if (!simplify(tensor, &plain) && !is_slice)
        described->has_usual_strides = false;
    return NULL;
}

static tp_aten_tensor shaped_like_x(const tp_aten_call *call, const tilepool_tensor *tensor) {
    tp_aten_tensor result = call->x;
    const int dropped = tensor->rank - result.rank;
    memcpy(result.extent, tensor->extent + dropped, result.rank * sizeof(int64_t));
    memcpy(result.stride, tensor->stride + dropped, result.rank * sizeof(int64_t));
    return result;
}

const char *tp_aten_describe(const tp_aten_call *call, tp_aten_job *described) {
    const tp_aten_operator *kind = &tp_aten_operators[call->number];
    const int rank = tp_aten_spatial_rank(call);
    const bool has_indices = kind->op == TILEPOOL_MAX && !call->drops_indices;
    const char *refusal = check_x(call);
    if (refusal)
        return refusal;
    *described =
        (tp_aten_job){.job = {.size = sizeof described->job,
                              .direction = kind->backward ? TILEPOOL_BACKWARD : TILEPOOL_FORWARD,
                              .problem = &described->problem,
                              .window = &described->window,
                              .x = &described->x},
                      .problem = {.size = sizeof described->problem,
                                  .in_type = call->x.type,
                                  .op = kind->op,
                                  .output_index = has_indices},
                      .window = {.size = sizeof described->window},
                      .x = as_batch(&call->x, rank)};
    refusal =
        kind->adaptive ? read_adaptive(call, &described->window) : read_sliding(call, described);
    if (refusal)
        return refusal;
    choose_layout(call, described);

    int64_t extent[5] = {0};
    if (tilepool_output_shape(&described->job, extent) != TILEPOOL_OK)
        return unusual_arguments;
    described->y = described->indices = dense(extent, rank, described->channels_last);
    described->result = shaped_like_x(call, kind->backward ? &described->x : &described->y);
    described->job.y = &described->y;
    described->job.indices = has_indices ? &described->indices : NULL;
    if (kind->backward)
        refusal = read_like_y(call, &call->dy, call->x.type, described, &described->y);
    if (kind->backward && has_indices && !refusal)
        refusal = read_like_y(call, &call->indices, TILEPOOL_I64, described, &described->indices);
    return refusal;
}
