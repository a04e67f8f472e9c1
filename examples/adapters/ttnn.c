/* TTNN's MaxPool2dOp, on a 2x4 image of one channel flattened to (1, 1, 8, 1). */
#include "run_call.h"
#include <inttypes.h>
#include <tilepool/ttnn.h>

int main(void) {
    float image[8] = {1, 7, 2, 3, 4, 5, 6, 0};
    float output[3];
    const tilepool_ttnn_tensor input = {image, TILEPOOL_F32, {1, 1, 8, 1}};
    tilepool_ttnn_tensor result = {.data = output};
    const int32_t kernel_size[2] = {2, 2}, stride[2] = {2, 2}, dilation[2] = {1, 1};
    const int32_t padding[4] = {0, 1, 0, 0}; /* top, left, bottom, right */
    const int ceil_mode = 1;

    tilepool_call call;
    if (tilepool_ttnn_max_pool2d(&call, input, 1, 2, 4, 1, kernel_size, stride, padding, 4,
                                 dilation, ceil_mode, &result))
        return refused(&call);
    if (!run_call("cpu", &call))
        return EXIT_FAILURE;
    printf("%" PRId64 " rows: %g %g %g\n", result.shape[2], output[0], output[1], output[2]);
    return EXIT_SUCCESS;
}
