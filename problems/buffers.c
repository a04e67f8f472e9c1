#include "problems/buffers.h"

#include "problems/error.h"
#include "problems/overlap.h"

#define FIELD(name) #name, offsetof(tilepool_buffers, name)

void tp_list_buffers(const tp_job *job, int64_t workspace_bytes, tp_buffer_use uses[TP_BUFFERS]) {
    const tilepool_problem *problem = &job->problem;
    const bool forward = !job->backward;
    const tp_tensor workspace = {.extent = {1, 1, 1, 1, workspace_bytes},
                                 .stride = {0, 0, 0, 0, 1},
                                 .alignment = TP_DEFAULT_ALIGNMENT};
    const tp_buffer_use y = {FIELD(y), job->y, problem->out_type, .used = true, .written = true};
    const tp_buffer_use dy = {FIELD(dy), job->y, problem->out_type, .used = true};
    const tp_buffer_use table[TP_BUFFERS] = {
        [TP_BUFFER_X] = {FIELD(x), job->x, problem->in_type, .used = tp_job_reads_x(job)},
        [TP_BUFFER_Y] = forward ? y : dy,
        [TP_BUFFER_INDICES] = {FIELD(indices), job->indices, problem->index_type,
                               .used = problem->output_index != 0, .written = forward},
        [TP_BUFFER_DX] = {FIELD(dx), job->dx, problem->in_type, .used = !forward, .written = true},
        [TP_BUFFER_MASK] = {FIELD(mask), job->mask, TILEPOOL_U8, .used = job->masked},
        [TP_BUFFER_WORKSPACE] = {FIELD(workspace), workspace, TILEPOOL_U8,
                                 .used = workspace_bytes > 0, .written = true}};
    memcpy(uses, table, sizeof table);
}

static tp_placed place_of(const tp_buffer_use *use, const void *pointer, int64_t batch) {
    return (tp_placed){&use->tensor, pointer, tp_type_size(use->type), batch};
}

static tilepool_status check_disjoint(const tp_buffer_use uses[TP_BUFFERS],
                                      void *const pointers[TP_BUFFERS], int output, int other,
                                      int64_t batch) {
    const void *at = pointers[output], *other_at = pointers[other];
    if (at == other_at)
        return tp_fail(TILEPOOL_INVALID,
                       "%s and %s are both at %p, but pooling cannot be done in place",
                       uses[output].name, uses[other].name, at);
    const tp_overlap_verdict overlap = tp_mutual_overlap(place_of(&uses[output], at, batch),
                                                         place_of(&uses[other], other_at, batch));
    if (overlap == TP_DISJOINT)
        return TILEPOOL_OK;
    return tp_fail(overlap == TP_OVERLAPS ? TILEPOOL_INVALID : TILEPOOL_UNSUPPORTED,
                   "the output %s at %p and %s at %p %s, but pooling cannot be done in place",
                   uses[output].name, at, uses[other].name, other_at,
                   overlap == TP_OVERLAPS ? "overlap"
                                          : "interleave in too many ways to rule out an overlap");
}

tilepool_status tp_check_pointers(const tp_buffer_use uses[TP_BUFFERS],
                                  void *const pointers[TP_BUFFERS], int64_t batch) {
    for (int one = 0; one < TP_BUFFERS; one++) {
        const tp_buffer_use *use = &uses[one];
        if (!use->used)
            continue;
        if (!pointers[one])
            return tp_fail(TILEPOOL_INVALID, "%s is NULL, but this plan %s it", use->name,
                           use->written ? "writes" : "reads");
        if ((uintptr_t)pointers[one] & (use->tensor.alignment - 1))
            return tp_fail(TILEPOOL_INVALID,
                           "%s is at %p, but the plan was made for an alignment of %d bytes",
                           use->name, pointers[one], use->tensor.alignment);
        for (int other = 0; other < one; other++)
            if (uses[other].used && (use->written || uses[other].written))
                TP_TRY(use->written ? check_disjoint(uses, pointers, one, other, batch)
                                    : check_disjoint(uses, pointers, other, one, batch));
    }
    return TILEPOOL_OK;
}
