/* ck_tile's pooling call with all eight parameters of PoolProblem. A block shape needs waves, so
 * this runs the GPU kernel in the emulator; on a GPU, pass device pointers and "hip:0". */
#include "run_call.h"
#include <tilepool/ck_tile.h>

int main(void) {
    const tilepool_problem problem = {
        .size = sizeof problem,
        .in_type = TILEPOOL_I8,
        .out_type = TILEPOOL_F32,
        .compute_type = TILEPOOL_F32,
        .index_type = TILEPOOL_I32,
        .op = TILEPOOL_ABSMAX,
        .output_index = 1,
        .nan = TILEPOOL_NAN_PROPAGATE,
        .block_shape = {.waves = {1, 1},
                        .block_tile = {128, 1},
                        .wave_tile = {128, 1},
                        .thread_tile = {2, 1}},
    };
    const int8_t input[2][4] = {{1, -7, 2, 3}, {4, 5, -6, 9}};
    float output[2];
    int32_t index[2];

    tilepool_call call;
    if (tilepool_ck_tile_pool(&call, &problem, 2, input, output, index,
                              (const int32_t[]){1, 2, 4, 1}, /* input shape, NHWC */
                              (const int32_t[]){1, 1, 2, 1}, /* output shape */
                              (const int32_t[]){8, 4, 1, 1}, /* input strides */
                              (const int32_t[]){2, 2, 1, 1}, /* output strides */
                              (const int32_t[]){2, 2},       /* window lengths */
                              (const int32_t[]){2, 2},       /* window strides */
                              (const int32_t[]){1, 1},       /* window dilations */
                              (const int32_t[]){0, 0},       /* left pads */
                              (const int32_t[]){0, 0}))      /* right pads */
        return refused(&call);
    if (!run_call("emu:gfx942", &call))
        return EXIT_FAILURE;
    printf("%g at %d, %g at %d\n", output[0], index[0], output[1], index[1]);
    return EXIT_SUCCESS;
}
