// Captures a plan in a HIP graph, and replays it on new input.
#include "check.h"
#include <vector>

int main() {
    tilepool_context *context = open_first_gpu();
    int version;
    check(hipRuntimeGetVersion(&version));
    if (version < 60000000) {
        std::puts("Skipped: early ROCm releases do not capture the kernels of a loaded module.");
        return 77;
    }

    // Planning may compile and load kernels, so it comes before the capture.
    constexpr size_t inputs = 8 * 56 * 56 * 128, outputs = inputs / 4;
    tilepool_job *job;
    tilepool_plan *plan;
    check(tilepool_job_parse("--op avg --window 2 --layout nhwc --shape 8x56x56x128", &job));
    check(tilepool_plan_create(context, job, &plan));
    tilepool_job_destroy(job);

    void *x, *y;
    hipStream_t stream;
    check(hipMalloc(&x, inputs * sizeof(float)));
    check(hipMalloc(&y, outputs * sizeof(float)));
    check(hipStreamCreate(&stream));
    tilepool_buffers buffers = {};
    buffers.size = sizeof buffers;
    buffers.x = x;
    buffers.y = y;
    buffers.stream = stream;

    hipGraph_t graph;
    hipGraphExec_t replay;
    check(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    check(tilepool_run(plan, &buffers));
    check(hipStreamEndCapture(stream, &graph));
    check(hipGraphInstantiate(&replay, graph, nullptr, nullptr, 0));
    tilepool_plan_destroy(plan); // the graph needs only the context

    bool right = true;
    for (const float value : {1.5f, -4.0f}) {
        std::vector<float> host_x(inputs, value), host_y(outputs);
        check(hipMemcpyHtoDAsync(x, host_x.data(), inputs * sizeof(float), stream));
        check(hipGraphLaunch(replay, stream));
        check(hipMemcpyDtoHAsync(host_y.data(), y, outputs * sizeof(float), stream));
        check(hipStreamSynchronize(stream));
        right = right && host_y == std::vector<float>(outputs, value);
    }
    std::puts(right ? "both replays are right" : "a replay is wrong");

    check(hipGraphExecDestroy(replay));
    check(hipGraphDestroy(graph));
    check(hipStreamDestroy(stream));
    check(hipFree(x));
    check(hipFree(y));
    tilepool_context_destroy(context);
    return !right;
}
