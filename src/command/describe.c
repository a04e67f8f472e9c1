/* The verbs that only describe: shape and devices. */
#include "problems/error.h"
#include "problems/tensor.h"
#include "problems/text.h"
#include "src/command/command.h"
#include "src/command/npy.h"

#include <stdio.h>

tilepool_status tp_verb_shape(tp_request *request) {
    tp_described_job described;
    request->flags.own.may_lack_parameters = true;
    TP_TRY(tp_request_job(request, &described));
    const tp_job *job = &described.resolved;
    const tilepool_layout layout =
        tp_request_layout(request, TP_FLAG_LAYOUT, TILEPOOL_CHANNELS_FIRST);
    const tp_array y = {job->y, job->spatial_rank,
                        tp_request_layout(request, TP_FLAG_OUT_LAYOUT, layout),
                        .hidden_axes = tp_single_hidden_axes(&request->single, job, true)};
    int64_t shape[5] = {0};
    const int rank = tp_array_shape(&y, shape);
    puts(tp_list_text(shape, rank).chars);
    return TILEPOOL_OK;
}

tilepool_status tp_verb_devices(tp_request *request) {
    for (tp_flag flag = 0; flag < TP_FLAGS; flag++)
        if (request->flags.value[flag])
            tp_warn("%s is ignored: `tilepool devices` has no job", tp_flag_names[flag].name);
    tilepool_device_info info = {.size = sizeof info};
    for (int number = 0; tilepool_device_describe(number, &info) == TILEPOOL_OK; number++)
        printf("%-12s%s%s\n", info.name, info.usable ? "" : "unavailable: ", info.description);
    return TILEPOOL_OK;
}
