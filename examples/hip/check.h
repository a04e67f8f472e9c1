// What the HIP examples do about errors, and about a machine without a GPU.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <hip/hip_runtime.h>
#include <tilepool/tilepool.h>

inline void check(hipError_t error) {
    if (error != hipSuccess) {
        std::fprintf(stderr, "HIP: %s\n", hipGetErrorString(error));
        std::exit(1);
    }
}

inline void check(tilepool_status status) {
    if (status != TILEPOOL_OK) {
        std::fprintf(stderr, "tilepool: %s\n", tilepool_error());
        std::exit(1);
    }
}

inline tilepool_context *open_first_gpu() {
    tilepool_options options = {};
    options.size = sizeof options;
    options.device = "hip:0";
    tilepool_context *context = nullptr;
    const tilepool_status status = tilepool_context_create(&options, &context);
    if (status == TILEPOOL_NO_DEVICE && !std::getenv("TILEPOOL_REQUIRE_GPU")) {
        std::printf("Skipped: %s\n", tilepool_error());
        std::exit(77);
    }
    check(status);
    return context;
}
