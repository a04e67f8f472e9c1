/* A .npy file is read into a tensor of its shape and no further, or refused with its name. */
#include "src/command/npy.h"
#include "problems/job_limits.h"
#include "problems/tensor.h"
#include "tests/fuzz/target.h"

#include <stdlib.h>
#include <string.h>

static tilepool_status read_values(const tp_npy *npy) {
    int64_t extent[5] = {1, 1, 1, 1, 1}, room = 1;
    if (npy->rank < 3 || npy->rank > 5)
        return TILEPOOL_OK;
    for (int i = 0; i < npy->rank; i++) {
        extent[tp_axis_at(i, npy->rank - 2, TILEPOOL_CHANNELS_LAST)] = npy->shape[i];
        room = tp_saturating_product(room, npy->shape[i] ? npy->shape[i] : 1);
    }
    if (room > 1 << 20)
        return TILEPOOL_OK;
    const tp_tensor tensor = tp_dense_tensor(extent, npy->rank - 2, TILEPOOL_CHANNELS_LAST);
    const tp_array array = {tensor, npy->rank - 2, TILEPOOL_CHANNELS_LAST, TILEPOOL_F16,
                            .origin = malloc(2 * room)};
    tp_misfits misfits;
    const tilepool_status status = tp_npy_read(npy, &array, &misfits);
    free(array.origin);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    tp_npy npy;
    tilepool_status status = tp_npy_open_stream("x.npy", fmemopen((void *)bytes, size, "rb"), &npy);
    if (status == TILEPOOL_OK)
        status = read_values(&npy);
    if (status != TILEPOOL_OK && strncmp(tilepool_error(), "x.npy: ", 7) != 0)
        abort();
    tp_npy_close(&npy);
    return 0;
}
