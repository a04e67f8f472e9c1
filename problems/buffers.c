#include "problems/buffers.h"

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
                               .used = problem->output_index, .written = forward},
        [TP_BUFFER_DX] = {FIELD(dx), job->dx, problem->in_type, .used = !forward, .written = true},
        [TP_BUFFER_MASK] = {FIELD(mask), job->mask, TILEPOOL_U8, .used = job->masked},
        [TP_BUFFER_WORKSPACE] = {FIELD(workspace), workspace, TILEPOOL_U8,
                                 .used = workspace_bytes > 0, .written = true}};
    memcpy(uses, table, sizeof table);
}
