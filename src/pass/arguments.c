#include "src/pass/arguments.h"

#include "problems/error.h"
#include "problems/job_limits.h"
#include "problems/tensor.h"
#include "problems/types.h"
#include "src/pass/define.h"
#include "src/pass/numerics.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* A few coordinates below this can be added in 32 bits. */
static const int64_t MAX_NARROW_COORD = INT64_C(1) << 29;

/* A bound on the offsets into an operand, those just outside it included. */
static int64_t largest_offset(const tp_view *view, const tp_tensor *tensor, const tp_pass *pass) {
    int64_t offset = 1024;
    for (int axis = 0; axis < TP_AXES; axis++) {
        const tp_geometry *g = axis >= TP_D ? tp_geometry_on(pass, axis) : NULL;
        /* A last tile may reach far past the axis. */
        const int64_t margin = g ? tp_min(g->before + g->after + tp_reach(g) + g->stride, 4096) +
                                       64 * tp_min(g->dilation, 32)
                                 : 0;
        offset +=
            tp_min(tp_saturating_product(tensor->extent[axis] + margin, llabs(view->stride[axis])),
                   TP_MAX_ELEMENTS);
    }
    return offset;
}

static tp_view view_of(const tp_tensor *tensor) {
    tp_view view = {0};
    /* Dense in any order of axes, with N outermost so that a smaller batch is dense too. An axis
     * may be shared. */
    int64_t sample = 1;
    for (int axis = TP_C; axis < TP_AXES; axis++)
        sample *= tensor->stride[axis] ? tensor->extent[axis] : 1;
    int64_t covered = 1;
    for (int round = TP_C; round < TP_AXES; round++)
        for (int axis = TP_C; axis < TP_AXES; axis++)
            if (tensor->stride[axis] == covered)
                covered *= tensor->extent[axis];
    if (covered == sample &&
        (tensor->extent[TP_N] == 1 || tensor->stride[TP_N] == sample || tensor->stride[TP_N] == 0))
        view.dense_sample = sample;
    for (int axis = 0; axis < TP_AXES; axis++)
        view.stride[axis] = tensor->extent[axis] > 1 ? tensor->stride[axis] : 0;
    return view;
}

void tp_place_views(const tp_pass *pass, tp_launch *launch) {
    tp_key *key = &launch->key;
    for (int i = 0; i < TP_OPERANDS; i++) {
        const tp_operand *operand = &pass->operand[i];
        /* One of no size that has a buffer is read only now and then, an element at a time. */
        const bool is_used = operand->binding.buffer != TP_BUFFER_NONE;
        if (!is_used && !pass->generic)
            continue;
        key->slots |= (uint64_t)key->views << 4 * i;
        tp_view *view = &launch->args.view[key->views++];
        if (!is_used)
            continue;
        *view = view_of(&operand->tensor);
        /* A run's inputs may end before the plan's do, so no over-read is safe. */
        if (i == TP_INPUT && tp_bounds_are_data(pass))
            view->dense_sample = 0;
        for (int axis = 0; axis < TP_AXES; axis++)
            view->step[axis] = (tp_u32)(view->stride[axis] * operand->size);
        launch->binding[i] = operand->binding;
        launch->binding[i].place = (int32_t)((char *)&view->base - (char *)&launch->args);
        key->choices.sizes =
            (tp_i32)((uint32_t)key->choices.sizes | (uint64_t)operand->size << 4 * i);
        launch->cost_per_sample +=
            tp_tensor_elements(&operand->tensor) / operand->tensor.extent[TP_N] * operand->size;
    }
    launch->args_bytes = (int32_t)(offsetof(tp_args, view) + key->views * sizeof(tp_view));
}

tilepool_status tp_fill_arguments(const tp_pass *pass, const tp_work_grid *work,
                                  tp_launch *launch) {
    const int64_t *max_packs = work->max_packs;
    tp_args *args = &launch->args;
    args->channels = tp_output_extent(pass, TP_C);
    args->bound_bytes = tp_bounds_are_data(pass) ? tp_type_size(pass->window.bounds_type) : 0;
    args->choices = launch->key.choices;
    memcpy(args->parameter, pass->parameter, sizeof args->parameter);
    args->scale = pass->ending.scale;
    args->shift = pass->ending.shift;
    args->low = tp_number_in_lanes(pass, pass->ending.low);
    args->high = tp_number_in_lanes(pass, pass->ending.high);
    args->min_count = pass->min_count;
    args->fill = tp_number_in_lanes(pass, pass->fill);
    args->border_constant = tp_number_in_lanes(pass, pass->window.border_number);
    args->border_copies = pass->taps_reduced_earlier;
    args->merged_channels = tp_divider_of(pass->merged_channels);
    args->blend = pass->ending.blend;
    args->divisor_number = pass->divisor_number;

    tp_axis whole[3];
    int64_t coord = tp_max(max_packs[0] * max_packs[1] * max_packs[2], args->channels);
    coord = tp_max(coord, launch->items_per_sample * tp_output_extent(pass, TP_N) / 2);
    for (int i = 0; i < 3; i++) {
        args->pass[i] = tp_axis_argument(&pass->axis[i]);
        whole[i] = tp_axis_argument(&pass->whole[i]);
        args->tap_stride[i] = tp_divider_of(pass->tap_stride[i]);
        const int64_t largest = tp_max(tp_largest_in_map(pass, &pass->axis[i]),
                                       tp_largest_in_map(pass, &pass->whole[i]));
        if (largest == INT64_MAX)
            return tp_fail(TILEPOOL_UNSUPPORTED,
                           "dilation %" PRId64 " with stride %" PRId64 " over %" PRId64
                           " elements overflows 64 bits",
                           pass->whole[i].dilation, pass->whole[i].stride, pass->whole[i].x_extent);
        coord = tp_max(coord, largest);
    }
    if (pass->generic || !pass->choices.first_pass || !pass->choices.last_pass)
        tp_declare(launch, "tp_axis whole[3]", whole, sizeof whole);
    if (pass->choices.indexing == TP_INDEX_FROM_NUMBERS ||
        (pass->choices.indexing && pass->choices.border))
        coord = tp_max(coord, pass->tap_stride[0] * pass->whole[0].length);
    for (int axis = 0; axis < TP_AXES; axis++) {
        args->item_count[axis] = tp_divider_of(work->items[axis]);
        args->index_stride[axis] = pass->index_stride[axis];
    }

    int64_t offset = 0;
    for (int i = 0; i < TP_OPERANDS; i++) {
        const tp_operand *operand = &pass->operand[i];
        const int scale = launch->key.unsigned_offsets ? operand->size : 1;
        const int64_t values = 1 + operand->more_values;
        if (launch->binding[i].buffer)
            offset = tp_max(offset,
                            scale * values *
                                largest_offset(tp_launch_view(launch, i), &operand->tensor, pass));
    }
    /* A CPU's offsets have 64 bits anyway. */
    launch->key.wide = pass->large_tensor || coord >= MAX_NARROW_COORD ||
                       (tp_on_cpu(pass) && tp_bounds_are_data(pass)) ||
                       (offset > INT32_MAX && pass->chip->vendor != TP_VENDOR_CPU);
    return TILEPOOL_OK;
}

/* Shrinks the planned grid to a run's own positions and ranges. Returns the run's cost. */
static int64_t fit_to_ranges(const tp_launch *launch, tp_run_sizes sizes, tp_args *args) {
    const tp_run_items rule = launch->run_items;
    tp_axis *axis = &args->pass[TP_W - TP_D];
    const double share = (double)(sizes.length + sizes.count) /
                         (double)(axis->x_extent.value + axis->y_extent.value);
    axis->x_extent = tp_divider_of(sizes.length);
    axis->y_extent = tp_divider_of(sizes.count);

    /* Only the gradient has something to store if there are no ranges. */
    const bool is_idle = sizes.length < rule.least_length || (rule.range_weight && !sizes.count);
    const int64_t along = is_idle ? 0 : tp_items_in_run(rule, sizes.length, sizes.count);
    args->item_count[TP_W] = tp_divider_of(along);
    args->items = sizes.batch * args->item_count[TP_C].value * along;

    const int64_t cost =
        tp_saturating_product(sizes.batch, (int64_t)(share * (double)launch->cost_per_sample));
    if (share < 1 && cost < (int64_t)TP_CACHED_KILOBYTES << 10)
        args->streaming_batch = INT64_MAX;
    return cost;
}

tp_grid tp_bind_arguments(const tp_launch *launch, void *const pointers[TP_BUFFERS], int64_t first,
                          tp_run_sizes sizes, tp_args *args) {
    memcpy(args, &launch->args, launch->args_bytes);
    for (const tp_binding *binding = launch->binding; binding < launch->binding + TP_OPERANDS;
         binding++)
        if (pointers[binding->buffer])
            *(void **)((char *)args + binding->place) =
                (char *)pointers[binding->buffer] + binding->offset + first * binding->sample_bytes;
    args->batch = sizes.batch;
    args->count = sizes.count;
    args->length = sizes.length;
    args->items = sizes.batch * launch->items_per_sample + sizes.count * launch->items_per_count;
    const int64_t cost = launch->run_items.per_item
                             ? fit_to_ranges(launch, sizes, args)
                             : tp_max(tp_saturating_product(sizes.batch, launch->cost_per_sample),
                                      tp_saturating_product(sizes.count, launch->cost_per_count));
    return (tp_grid){.blocks = tp_ceil_div(args->items, launch->items_per_block),
                     .threads = launch->key.threads,
                     .args_bytes = launch->args_bytes,
                     .cost = cost};
}
