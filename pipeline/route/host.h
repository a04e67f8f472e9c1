/* What route's host.c and gpu_host.c share. */
#pragma once
#include "src/pass/pipeline.h"

/* The kernels take indices apart and add coordinates in 32 bits, which sets these limits. */
enum { TP_ROUTE_COORD_LIMIT = 1 << 29, TP_ROUTE_INDEX_LIMIT = 1 << 30 };

/* An index within its plane, as a number with a digit for each of D, H and W. */
typedef struct tp_digits {
    int64_t weight[3];
    int64_t end; /* every valid index is below it */
    bool column_major;
    bool has_unit_weight; /* the last digit counts in ones */
} tp_digits;

/* Returns false if the indices are not such numbers, or too large. */
bool tp_find_digits(const tp_pass *pass, tp_digits *digits);

const char *tp_route_refusal_on_gpu(const tp_pass *pass);
bool tp_route_is_best_on_gpu(const tp_pass *pass);
int tp_route_scattered_axes(const tp_pass *pass, int axes[3]);
void tp_route_choose_on_gpu(const tp_pass *pass, tp_choice *choice);
void tp_route_lay_out_on_gpu(const tp_pass *pass, const tp_choice *choice, tp_work_grid *work,
                             tp_launch *launch);
