#include "python/native/aten_context.h"

#include "src/plan/context.h"
#include <stdatomic.h>
#include <stdio.h>

enum { MAX_GPUS = 128 }; /* PyTorch's limit */

static tilepool_context *_Atomic contexts[TP_ATEN_TEST_MODES][1 + MAX_GPUS];

tilepool_status tp_aten_context(const tp_aten_call *call, tilepool_context **context) {
    tilepool_context *_Atomic *slot = &contexts[call->test_mode][1 + call->x.device];
    if ((*context = *slot))
        return TILEPOOL_OK;
    char gpu[32];
    snprintf(gpu, sizeof gpu, "%s:%d", call->on_rocm ? "hip" : "cuda", call->x.device);
    const char *host = call->test_mode == TP_ATEN_EMULATE_GPU ? "emu:gfx942" : "cpu";
    const tilepool_options options = {.size = sizeof options,
                                      .device = call->x.device == TP_ATEN_HOST ? host : gpu};
    tilepool_context *made = NULL;
    const tilepool_status status = tp_context_create_caching(&options, &made);
    if (status == TILEPOOL_OK && atomic_compare_exchange_strong(slot, context, made))
        *context = made;
    else
        tilepool_context_destroy(made);
    return status;
}
