// Max pooling with a fused ReLU6, then a global log-sum-exp, by kernels that are compiled here.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <hip/hip_runtime.h>
#include <vector>

#include <head.h>
#include <stem.h>

constexpr int PLANES = 2 * 8, SIDE = 56, POOLED_SIDE = 28;

static void check(int error) {
    if (error != hipSuccess) {
        std::fprintf(stderr, "HIP: %s\n", hipGetErrorString(hipError_t(error)));
        std::exit(1);
    }
}

static double expected(const float *plane) {
    double sum = 0;
    for (int row = 0; row < SIDE; row += 2)
        for (int column = 0; column < SIDE; column += 2) {
            float largest = 0;
            for (int h = std::max(row - 1, 0); h <= row + 1; h++)
                for (int w = std::max(column - 1, 0); w <= column + 1; w++)
                    largest = std::max(largest, plane[h * SIDE + w]);
            sum += std::exp(std::min(largest, 6.0f));
        }
    return std::log(sum);
}

int main() {
    int gpus = 0;
    if ((hipGetDeviceCount(&gpus) != hipSuccess || !gpus) && !std::getenv("TILEPOOL_REQUIRE_GPU")) {
        std::puts("Skipped: there is no GPU.");
        return 77;
    }
    std::vector<float> host_x(PLANES * SIDE * SIDE), host_y(PLANES);
    for (size_t i = 0; i < host_x.size(); i++)
        host_x[i] = float(i * 7919 % 1009) / 50 - 13;

    // Launches on one stream can share a workspace.
    void *x, *pooled, *y, *workspace;
    hipStream_t stream;
    check(hipStreamCreate(&stream));
    check(hipMalloc(&x, host_x.size() * sizeof(float)));
    check(hipMalloc(&pooled, PLANES * POOLED_SIDE * POOLED_SIDE * sizeof(float)));
    check(hipMalloc(&y, host_y.size() * sizeof(float)));
    check(hipMalloc(&workspace, std::max<size_t>(stem_workspace_bytes, head_workspace_bytes)));

    check(hipMemcpyHtoDAsync(x, host_x.data(), host_x.size() * sizeof(float), stream));
    check(stem(x, pooled, nullptr, workspace, stream));
    check(head(pooled, y, nullptr, workspace, stream));
    check(hipMemcpyDtoHAsync(host_y.data(), y, host_y.size() * sizeof(float), stream));
    check(hipStreamSynchronize(stream));

    bool right = true;
    for (int plane = 0; plane < PLANES; plane++)
        right = right && std::abs(host_y[plane] - expected(&host_x[plane * SIDE * SIDE])) < 1e-4;
    std::puts(right ? "both layers are right" : "a layer is wrong");

    for (void *memory : {x, pooled, y, workspace})
        check(hipFree(memory));
    check(hipStreamDestroy(stream));
    return !right;
}
