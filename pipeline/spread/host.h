/* The rules that gpu_host.c adds to spread's definition in host.c. */
#pragma once
#include "src/pass/pipeline.h"

enum { TP_SPREAD_MAX_GROUP = 16 }; /* a guess at how many packs are worth unrolling */

extern const tp_pipeline_def tp_pipeline_spread;

/* Whether gpu_irregular.h can run a backward pass with irregular windows. */
bool tp_spread_takes_irregular(const tp_pass *pass);

/* Returns how many of its windows fit shared memory, each with its terms in this many planes. */
int64_t tp_spread_shared_windows(const tp_pass *pass, int64_t planes);

/* Makes one row of a sample's planes if they are for gpu_small_planes.h. The second function says
 * whether the first did. */
tp_pass tp_spread_join_small_planes(const tp_pass *pass);

static inline bool tp_spread_has_small_planes(const tp_pass *pass) {
    return tp_output_extent(pass, TP_C) < tp_input_extent(pass, TP_C);
}

void tp_spread_choose_on_gpu(const tp_pass *pass, tp_choice *choice);
void tp_spread_lay_out_small_planes(const tp_pass *pass, int64_t group, tp_work_grid *work,
                                    tp_launch *launch);
void tp_spread_lay_out_irregular(const tp_pass *pass, int64_t group, tp_work_grid *work,
                                 tp_launch *launch);
