/* Who runs a call: the fixed rule, and a table of its answers. Needs neither a lock nor Python. */
#ifndef TP_PYTHON_ATEN_ROUTE_H
#define TP_PYTHON_ATEN_ROUTE_H

#include "python/native/aten_call.h"

typedef struct tp_aten_route {
    tp_aten_call call;
    tilepool_plan *plan; /* NULL if the call is PyTorch's */
    tp_aten_tensor result;
    int64_t workspace_bytes;
    _Atomic uint64_t calls;
    bool kept; /* in the table, for good */
    char reason[160];
} tp_aten_route;

enum { TP_ATEN_SLOTS = 4096 };

/* The answer depends on nothing but the call, and the kernels that can be had. NULL if memory ran
 * out. */
tp_aten_route *tp_aten_route_find(const tp_aten_call *call);

/* Adds a call to the report. Takes NULL. */
void tp_aten_route_count(tp_aten_route *route);

/* Takes NULL. */
void tp_aten_route_release(tp_aten_route *route);

/* What a slot of the table holds, or NULL. */
const tp_aten_route *tp_aten_route_at(int slot);

/* The calls that the table had no room for. Each was planned anew. */
uint64_t tp_aten_unlisted_calls(void);

/* Empties the table, for tests. No route may be in use. */
void tp_aten_forget_routes(void);

/* `inputs` are in the order of a call's tensors. `results` are y and its indices, or dx, and then
 * the workspace. */
tilepool_status tp_aten_route_run(const tp_aten_route *route, const void *const inputs[3],
                                  void *const results[3], void *stream, int threads);

#endif
