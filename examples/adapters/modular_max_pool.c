/* Modular MAX's max_pool_gpu. On a GPU, pass a stream, device pointers and "hip:0". */
#include "run_call.h"
#include <tilepool/modular_max_pool.h>

int main(void) {
    float input[2][5] = {{1, 7, 2, 3, 8}, {4, 5, 6, 0, 1}};
    float output[3];
    const tilepool_modular_tensor x = {input, TILEPOOL_F32, {(const int64_t[]){1, 2, 5, 1}, 4}};
    const tilepool_modular_tensor y = {output, TILEPOOL_F32, {(const int64_t[]){1, 1, 3, 1}, 4}};
    const tilepool_modular_list filter = {(const int64_t[]){2, 2}, 2};
    const tilepool_modular_list strides = {(const int64_t[]){2, 2}, 2};
    const tilepool_modular_list dilations = {(const int64_t[]){1, 1}, 2};
    const tilepool_modular_list paddings = {(const int64_t[]){0, 0, 0, 0}, 4};
    const int ceil_mode = 1;

    tilepool_call call;
    if (tilepool_modular_max_pool_gpu(&call, NULL, x, filter, strides, dilations, paddings, y,
                                      ceil_mode))
        return refused(&call);
    if (!run_call("cpu", &call))
        return EXIT_FAILURE;
    printf("%g %g %g\n", output[0], output[1], output[2]);
    return EXIT_SUCCESS;
}
