/* The rules that gpu_host.c adds to scan's definition in host.c. */
#pragma once
#include "src/pass/pipeline.h"

/* Returns the one axis that a pass reduces, or -1. */
static inline int tp_scan_axis(const tp_pass *pass) {
    for (int axis = TP_D; axis <= TP_W; axis++)
        if (tp_axis_is_reduced(pass, axis))
            return axis;
    return -1;
}

bool tp_scan_is_best_on_gpu(const tp_pass *pass);
bool tp_scan_takes_axis_on_gpu(const tp_pass *pass, int axis);
void tp_scan_choose_on_gpu(const tp_pass *pass, tp_choice *choice);
void tp_scan_lay_out_on_gpu(const tp_pass *pass, const tp_choice *choice, tp_work_grid *work,
                            tp_launch *launch);
