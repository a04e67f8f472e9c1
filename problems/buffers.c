#include "problems/buffers.h"

#include "problems/error.h"
#include "problems/overlap.h"
#include "tile/box_limits.h"

#define FIELD(name) #name, offsetof(tilepool_buffers, name)

/* Bounds are a dense list, and need only their elements' alignment. */
static tp_tensor list_of_bounds(const tp_job *job, int64_t columns) {
    const tp_tensor list = {.extent = {1, 1, 1, tp_max_count(&job->window), columns},
                            .stride = {0, 0, 0, columns, 1},
                            .alignment = tp_type_size(job->window.bounds_type)};
    return list;
}

static void mark_run_axes(const tp_job *job, tp_buffer_use uses[TP_BUFFERS]) {
    enum { FIRST = 1 << 0, ROWS = 1 << 3, LAST = 1 << 4 };
    const bool ranges = tp_has_ranges(&job->window), boxes = tp_has_boxes(&job->window);
    for (int buffer = TP_BUFFER_X; buffer < TP_BUFFER_WORKSPACE; buffer++) {
        tp_buffer_use *use = &uses[buffer];
        if (buffer >= TP_BUFFER_STARTS) {
            use->count_axes = ROWS;
        } else if (buffer == TP_BUFFER_Y || buffer == TP_BUFFER_INDICES) {
            use->batch_axes = boxes ? 0 : FIRST;
            use->count_axes = boxes ? FIRST : ranges ? LAST : 0;
        } else {
            use->batch_axes = FIRST;
            use->length_axes = ranges ? LAST : 0;
        }
    }
}

void tp_list_buffers(const tp_job *job, int64_t workspace_bytes, tp_buffer_use uses[TP_BUFFERS]) {
    const tilepool_problem *problem = &job->problem;
    const bool forward = !job->backward;
    const tp_tensor workspace = {.extent = {1, 1, 1, 1, workspace_bytes},
                                 .stride = {0, 0, 0, 0, 1},
                                 .alignment = TP_DEFAULT_ALIGNMENT};
    const tp_buffer_use y = {FIELD(y), job->y, problem->out_type, .used = true, .written = true};
    const tp_buffer_use dy = {FIELD(dy), job->y, problem->out_type, .used = true};
    const tilepool_window *window = &job->window;
    const tp_tensor ranges = list_of_bounds(job, 1), boxes = list_of_bounds(job, TP_BOX_COLUMNS);
    const tp_buffer_use table[TP_BUFFERS] = {
        [TP_BUFFER_X] = {FIELD(x), job->x, problem->in_type, .used = tp_job_reads_x(job)},
        [TP_BUFFER_Y] = forward ? y : dy,
        [TP_BUFFER_INDICES] = {FIELD(indices), job->indices, problem->index_type,
                               .used = problem->output_index != 0, .written = forward},
        [TP_BUFFER_DX] = {FIELD(dx), job->dx, problem->in_type, .used = !forward, .written = true},
        [TP_BUFFER_MASK] = {FIELD(mask), job->mask, TILEPOOL_U8, .used = job->masked},
        [TP_BUFFER_STARTS] = {FIELD(starts), ranges, window->bounds_type,
                              .used = tp_has_ranges(window)},
        [TP_BUFFER_ENDS] = {FIELD(ends), ranges, window->bounds_type,
                            .used = tp_has_ranges(window)},
        [TP_BUFFER_BOXES] = {FIELD(boxes), boxes, window->bounds_type,
                             .used = tp_has_boxes(window)},
        [TP_BUFFER_WORKSPACE] = {FIELD(workspace), workspace, TILEPOOL_U8,
                                 .used = workspace_bytes > 0, .written = true}};
    memcpy(uses, table, sizeof table);
    mark_run_axes(job, uses);
}

tp_run_sizes tp_planned_sizes(const tp_job *job) {
    const tp_run_sizes sizes = {job->x.extent[0], tp_max_count(&job->window), job->x.extent[4]};
    return sizes;
}

tp_tensor tp_tensor_in_run(const tp_buffer_use *use, tp_run_sizes sizes) {
    tp_tensor tensor = use->tensor;
    for (int a = 0; a < 5; a++)
        tensor.extent[a] = use->batch_axes >> a & 1    ? sizes.batch
                           : use->count_axes >> a & 1  ? sizes.count
                           : use->length_axes >> a & 1 ? sizes.length
                                                       : tensor.extent[a];
    return tensor;
}

static tilepool_status check_disjoint(const tp_buffer_use uses[TP_BUFFERS],
                                      const tp_placed placed[TP_BUFFERS], int output, int other) {
    const void *at = placed[output].origin, *other_at = placed[other].origin;
    if (at == other_at)
        return tp_fail(TILEPOOL_INVALID,
                       "%s and %s are both at %p, but pooling cannot be done in place",
                       uses[output].name, uses[other].name, at);
    const tp_overlap_verdict overlap = tp_mutual_overlap(placed[output], placed[other]);
    if (overlap == TP_DISJOINT)
        return TILEPOOL_OK;
    return tp_fail(overlap == TP_OVERLAPS ? TILEPOOL_INVALID : TILEPOOL_UNSUPPORTED,
                   "the output %s at %p and %s at %p %s, but pooling cannot be done in place",
                   uses[output].name, at, uses[other].name, other_at,
                   overlap == TP_OVERLAPS ? "overlap"
                                          : "interleave in too many ways to rule out an overlap");
}

tilepool_status tp_check_pointers(const tp_buffer_use uses[TP_BUFFERS],
                                  void *const pointers[TP_BUFFERS], tp_run_sizes sizes) {
    tp_tensor tensors[TP_BUFFERS];
    tp_placed placed[TP_BUFFERS];
    for (int one = 0; one < TP_BUFFERS; one++) {
        const tp_buffer_use *use = &uses[one];
        placed[one].origin = NULL;
        if (!use->used || (use->count_axes && sizes.count == 0))
            continue;
        if (!pointers[one])
            return tp_fail(TILEPOOL_INVALID, "%s is NULL, but this plan %s it", use->name,
                           use->written ? "writes" : "reads");
        if ((uintptr_t)pointers[one] & (use->tensor.alignment - 1))
            return tp_fail(TILEPOOL_INVALID,
                           "%s is at %p, but the plan was made for an alignment of %d bytes",
                           use->name, pointers[one], use->tensor.alignment);
        tensors[one] = tp_tensor_in_run(use, sizes);
        placed[one] = (tp_placed){&tensors[one], pointers[one], tp_type_size(use->type),
                                  tensors[one].extent[0]};
        for (int other = 0; other < one; other++)
            if (placed[other].origin && (use->written || uses[other].written))
                TP_TRY(use->written ? check_disjoint(uses, placed, one, other)
                                    : check_disjoint(uses, placed, other, one));
    }
    return TILEPOOL_OK;
}
