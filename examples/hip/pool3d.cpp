// 3D max pooling with indices on an AMD GPU, in the program's own memory and stream.
#include "check.h"
#include <algorithm>
#include <vector>

constexpr int N = 2, C = 32, D = 16, H = 30, W = 30, LENGTH = 3, STRIDE = 2, PAD = 1;

// Where in its plane the first largest tap of a window lies. `x` points to the plane's first
// element.
static int largest_tap(const float *x, int out_d, int out_h, int out_w) {
    const int d0 = out_d * STRIDE - PAD, h0 = out_h * STRIDE - PAD, w0 = out_w * STRIDE - PAD;
    int best = -1;
    for (int d = std::max(d0, 0); d < std::min(d0 + LENGTH, D); d++)
        for (int h = std::max(h0, 0); h < std::min(h0 + LENGTH, H); h++)
            for (int w = std::max(w0, 0); w < std::min(w0 + LENGTH, W); w++)
                if (const int tap = (d * H + h) * W + w; best < 0 || x[tap * C] > x[best * C])
                    best = tap;
    return best;
}

// All three tensors have their channels last.
static bool is_right(const float *x, const float *y, const int32_t *indices,
                     const int64_t y_extent[5]) {
    bool right = true;
    for (int n = 0; n < N; n++, x += D * H * W * C)
        for (int d = 0; d < y_extent[2]; d++)
            for (int h = 0; h < y_extent[3]; h++)
                for (int w = 0; w < y_extent[4]; w++)
                    for (int c = 0; c < C; c++, y++, indices++) {
                        const int tap = largest_tap(x + c, d, h, w);
                        right = right && *indices == tap && *y == x[tap * C + c];
                    }
    return right;
}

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
        window.length[axis] = LENGTH;
        window.stride[axis] = STRIDE;
        window.pad_before[axis] = window.pad_after[axis] = PAD;
    }

    const tilepool_tensor x = {sizeof x, 5, TILEPOOL_CHANNELS_LAST, 0, {N, C, D, H, W}, {}};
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

    const bool right = is_right(host_x.data(), host_y.data(), host_indices.data(), y_extent);
    std::printf("%s\nran by %s and is %s\n", info.line, info.pipeline, right ? "right" : "wrong");

    for (void *memory : {device_x, buffers.y, buffers.indices, buffers.workspace})
        check(hipFree(memory));
    check(hipStreamDestroy(stream));
    tilepool_plan_destroy(plan);
    tilepool_context_destroy(context);
    return !right;
}
