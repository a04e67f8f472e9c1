// 3D max pooling with indices on an AMD GPU, in the program's own memory and stream.
#include "check.h"
#include "src/reference/reference.h"
#include <vector>

int main() {
    tilepool_context *context = open_first_gpu();

    tilepool_problem problem = {};
    problem.size = sizeof problem;
    problem.op = TILEPOOL_MAX;
    problem.output_index = 1;
    problem.index_type = TILEPOOL_I32;

    tilepool_window window = {};
    window.size = sizeof window;
    for (int axis = 0; axis < 3; axis++) {
        window.length[axis] = 3;
        window.stride[axis] = 2;
        window.pad_before[axis] = window.pad_after[axis] = 1;
    }

    const tilepool_tensor x = {sizeof x, 5, TILEPOOL_CHANNELS_LAST, 0, {2, 32, 16, 30, 30}, {}};
    tilepool_job job = {};
    job.size = sizeof job;
    job.problem = &problem;
    job.window = &window;
    job.x = &x;

    tilepool_plan *plan;
    tilepool_plan_info info = {};
    info.size = sizeof info;
    int64_t y_extent[5];
    check(tilepool_plan_create(context, &job, &plan));
    check(tilepool_plan_describe(plan, &info));
    check(tilepool_output_shape(&job, y_extent));

    size_t inputs = 1, outputs = 1;
    for (int axis = 0; axis < 5; axis++) {
        inputs *= x.extent[axis];
        outputs *= y_extent[axis];
    }
    std::vector<float> host_x(inputs), host_y(outputs);
    std::vector<int32_t> host_indices(outputs);
    for (size_t i = 0; i < inputs; i++)
        host_x[i] = float(i * 7919 % 1009) - 500;

    void *device_x;
    hipStream_t stream;
    tilepool_buffers buffers = {};
    buffers.size = sizeof buffers;
    check(hipStreamCreate(&stream));
    check(hipMalloc(&device_x, inputs * sizeof(float)));
    check(hipMalloc(&buffers.y, outputs * sizeof(float)));
    check(hipMalloc(&buffers.indices, outputs * sizeof(int32_t)));
    check(hipMalloc(&buffers.workspace, info.workspace_bytes));
    buffers.x = device_x;
    buffers.workspace_bytes = info.workspace_bytes;
    buffers.stream = stream;

    check(hipMemcpyHtoDAsync(device_x, host_x.data(), inputs * sizeof(float), stream));
    check(tilepool_run(plan, &buffers));
    check(hipMemcpyDtoHAsync(host_y.data(), buffers.y, outputs * sizeof(float), stream));
    check(hipMemcpyDtoHAsync(host_indices.data(), buffers.indices, outputs * sizeof(int32_t),
                             stream));
    check(hipStreamSynchronize(stream));

    tilepool_buffers host = {};
    host.size = sizeof host;
    host.x = host_x.data();
    host.y = host_y.data();
    host.indices = host_indices.data();
    check(tp_reference_verify(&job, &host, nullptr));
    std::printf("%s\nran by %s and matches the reference\n", info.line, info.pipeline);

    for (void *memory : {device_x, buffers.y, buffers.indices, buffers.workspace})
        check(hipFree(memory));
    check(hipStreamDestroy(stream));
    tilepool_plan_destroy(plan);
    tilepool_context_destroy(context);
}
