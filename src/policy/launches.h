/* Turns a pass into launches. That is usually one. A pipeline may instead reduce one axis at a
 * time, or a global window in parts, with the partial results in the workspace. One that reads
 * no border may leave the edges of the output to a further launch. */
#ifndef TP_LAUNCHES_H
#define TP_LAUNCHES_H

#include "src/pass/launch.h"
#include "src/policy/pipelines.h"

enum { TP_MAX_LAUNCHES = 8 };

struct tp_schedule {
    int count; /* 0 for an empty tensor */
    int main;  /* the launch that does most of the work */
    tp_launch launch[TP_MAX_LAUNCHES];
    /* A run takes the batch in sub-batches of this many samples, each through all the launches and
     * the same workspace, so that a GPU's offsets keep to 32 bits. */
    int64_t sub_batch;
    int64_t workspace_bytes;
    uint32_t
        consulted; /* a bit for each pipeline that was given a pass, even if it left it to `span` */
    tp_choice choice;                    /* of the main launch */
    char pipeline[TP_PIPELINE_CAPACITY]; /* as NAME[:k=v,...], which forces the same choice */
    tilepool_block_shape block_shape;
};

/* Reserves a dense tensor in the workspace, with `values` elements of `size` bytes at each place.
 * One axis is contiguous, and the rest are in the usual order. */
tp_operand tp_borrow_workspace(tp_schedule *schedule, const int64_t extent[TP_AXES],
                               int contiguous_axis, int size, int values);

/* Fills in what `choice` leaves open, and appends the launches of the pass. */
tilepool_status tp_add_pass(const tp_pass *pass, tp_choice *choice, tp_schedule *schedule);

#endif
