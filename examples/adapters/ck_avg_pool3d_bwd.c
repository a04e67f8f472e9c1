/* Composable Kernel's 3D average backward at window 3, stride 2: one launch, and no zeroing. Its
 * tuning integers make a block shape, which needs waves, so this runs in the emulator. */
#include "run_call.h"
#include <tilepool/ck_avg_pool3d_bwd.h>

int main(void) {
    const tilepool_ck_instance instance = {
        TILEPOOL_F32, TILEPOOL_F32, TILEPOOL_F32, 64, 64, 1, 1, 1, 1};
    const float dout[2] = {27, 54};
    float din[3][3][5];

    tilepool_call call;
    if (tilepool_ck_avg_pool3d_bwd(&call, &instance, dout, din,
                                   (const int32_t[]){1, 1, 1, 1, 2},   /* dout lengths, NCDHW */
                                   (const int32_t[]){1, 1, 3, 3, 5},   /* din lengths */
                                   (const int32_t[]){2, 1, 2, 2, 1},   /* dout strides */
                                   (const int32_t[]){45, 1, 15, 5, 1}, /* din strides */
                                   (const int32_t[]){3, 3, 3},         /* window lengths */
                                   (const int32_t[]){2, 2, 2},         /* window strides */
                                   (const int32_t[]){1, 1, 1},         /* window dilations */
                                   (const int32_t[]){0, 0, 0},         /* left pads */
                                   (const int32_t[]){0, 0, 0}))        /* right pads */
        return refused(&call);
    const int launches = run_call("emu:gfx942", &call);
    if (!launches)
        return EXIT_FAILURE;
    const float *row = din[0][0];
    printf("%g %g %g %g %g in %d launch\n", row[0], row[1], row[2], row[3], row[4], launches);
    return EXIT_SUCCESS;
}
