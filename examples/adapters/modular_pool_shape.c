/* Modular MAX's pool_shape_impl. It needs no device. */
#include <inttypes.h>
#include <tilepool/modular_pool_shape.h>

int main(void) {
    const tilepool_modular_list input = {(const int64_t[]){8, 112, 112, 64}, 4};
    const tilepool_modular_list filter = {(const int64_t[]){3, 3}, 2};
    const tilepool_modular_list strides = {(const int64_t[]){2, 2}, 2};
    const tilepool_modular_list dilations = {(const int64_t[]){1, 1}, 2};
    const tilepool_modular_list paddings = {(const int64_t[]){1, 1, 0, 0}, 4};
    const int ceil_mode = 1;

    tilepool_call call;
    int64_t shape[4];
    if (tilepool_modular_pool_shape(&call, input, filter, strides, dilations, paddings, ceil_mode,
                                    shape)) {
        fprintf(stderr, "%s\n", call.error);
        return 1;
    }
    printf("%" PRId64 "x%" PRId64 "x%" PRId64 "x%" PRId64 "\n", shape[0], shape[1], shape[2],
           shape[3]);
    return 0;
}
