// tilepool's header comes before HIP's, and is compiled for the host and for the GPU.
#include "../own_kernels.c"

__global__ void clear(tilepool_type *type) {
    type[threadIdx.x] = TILEPOOL_TYPE_DEFAULT;
}
