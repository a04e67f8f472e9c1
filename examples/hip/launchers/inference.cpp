// An inference loop over batches of images of different sizes. Each goes through max pooling with a
// fused ReLU6, and then a global log-sum-exp. All the kernels are compiled with this file.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <hip/hip_runtime.h>
#include <vector>

#include <head.h>
#include <stem.h>

constexpr int CHANNELS = 8;

struct Batch {
    int images, height, width;
    int planes() const {
        return images * CHANNELS;
    }
    int pooled_height() const {
        return (height + 1) / 2;
    }
    int pooled_width() const {
        return (width + 1) / 2;
    }
};

const Batch BATCHES[] = {{2, 56, 56}, {1, 120, 160}, {3, 33, 47}, {4, 7, 5}, {1, 97, 13}};

static void check(int error) {
    if (error != hipSuccess) {
        std::fprintf(stderr, "HIP: %s\n", hipGetErrorString(hipError_t(error)));
        std::exit(1);
    }
}

// The device's memory, which is allocated once, for the largest batch.
struct Buffers {
    void *x, *pooled, *y, *workspace;
};

static Buffers allocate() {
    size_t elements = 0, planes = 0, workspace_bytes = 0;
    for (const Batch &b : BATCHES) {
        elements = std::max<size_t>(elements, b.planes() * b.height * b.width);
        planes = std::max<size_t>(planes, b.planes());
        // Launches on one stream can share a workspace.
        workspace_bytes = std::max({workspace_bytes, stem_workspace(b.images, b.height, b.width),
                                    head_workspace(b.images, b.pooled_height(), b.pooled_width())});
    }
    Buffers device;
    check(hipMalloc(&device.x, elements * sizeof(float)));
    check(hipMalloc(&device.pooled, elements * sizeof(float)));
    check(hipMalloc(&device.y, planes * sizeof(float)));
    check(hipMalloc(&device.workspace, workspace_bytes));
    return device;
}

static std::vector<float> infer(const Batch &b, std::vector<float> &x, const Buffers &device,
                                hipStream_t stream) {
    std::vector<float> y(b.planes());
    check(hipMemcpyHtoDAsync(device.x, x.data(), x.size() * sizeof(float), stream));
    check(stem(device.x, device.pooled, nullptr, device.workspace, stream, b.images, b.height,
               b.width));
    check(head(device.pooled, device.y, nullptr, device.workspace, stream, b.images,
               b.pooled_height(), b.pooled_width()));
    check(hipMemcpyDtoHAsync(y.data(), device.y, y.size() * sizeof(float), stream));
    check(hipStreamSynchronize(stream));
    return y;
}

static double expected(const Batch &b, const float *plane) {
    double sum = 0;
    for (int row = 0; row < b.height; row += 2)
        for (int column = 0; column < b.width; column += 2) {
            float largest = 0;
            for (int h = std::max(row - 1, 0); h < std::min(row + 2, b.height); h++)
                for (int w = std::max(column - 1, 0); w < std::min(column + 2, b.width); w++)
                    largest = std::max(largest, plane[h * b.width + w]);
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
    const Buffers device = allocate();
    hipStream_t stream;
    check(hipStreamCreate(&stream));

    bool all_right = true;
    for (const Batch &b : BATCHES) {
        std::vector<float> x(b.planes() * b.height * b.width);
        for (size_t i = 0; i < x.size(); i++)
            x[i] = float(i * 7919 % 1009) / 50 - 13;
        const std::vector<float> y = infer(b, x, device, stream);

        bool right = true;
        for (int plane = 0; plane < b.planes(); plane++)
            right =
                right && std::abs(y[plane] - expected(b, &x[plane * b.height * b.width])) < 1e-4;
        std::printf("%dx%dx%dx%d: %s\n", b.images, CHANNELS, b.height, b.width,
                    right ? "right" : "wrong");
        all_right = all_right && right;
    }

    for (void *memory : {device.x, device.pooled, device.y, device.workspace})
        check(hipFree(memory));
    check(hipStreamDestroy(stream));
    return !all_right;
}
