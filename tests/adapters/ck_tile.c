#include "tests/adapters/ramp.h"
#include <tilepool/ck_tile.h>

static float x[3][6][7][2];
static const tilepool_problem max_with_index = {
    .size = sizeof max_with_index, .index_type = TILEPOOL_I32, .output_index = 1};

static tilepool_status pool_plane(tilepool_call *call, float *y, int32_t *index,
                                  const int32_t *y_shape, const int32_t *y_strides,
                                  const int32_t *window_strides) {
    return tilepool_ck_tile_pool(call, &max_with_index, 2, x, y, index, I32(1, 6, 7, 2), y_shape,
                                 I32(84, 14, 2, 1), y_strides, I32(2, 3), window_strides, I32(2, 1),
                                 I32(1, 2), I32(3, 0));
}

static void max_2d_gives_offsets_in_the_outputs_strides(void **state) {
    (void)state;
    /* Channels first, and one element off the usual alignment. */
    _Alignas(16) float y[1 + 24];
    int32_t index[24];
    tilepool_call call;
    assert_int_equal(pool_plane(&call, y + 1, index, I32(1, 3, 4, 2), I32(24, 4, 1, 12), I32(3, 2)),
                     TILEPOOL_OK);
    assert_true(run_call("cpu", &call));
    const int32_t offsets[24] = {14, 18, 22, 26, 56, 60, 64, 68, 70, 74, 78, 82,
                                 15, 15, 19, 23, 29, 29, 33, 37, 71, 71, 75, 79};
    assert_memory_equal(index, offsets, sizeof offsets);
    for (int i = 0; i < 24; i++)
        assert_true(y[1 + i] == ramp_plane_max[i / 4 % 3][i % 4][i / 12]);
}

static void max_3d_obeys_a_block_shape(void **state) {
    (void)state;
    const tilepool_problem problem = {.size = sizeof problem,
                                      .block_shape = {{1, 1}, {128, 1}, {128, 1}, {2, 1}}};
    float y[2][3][4][2];
    tilepool_call call;
    assert_int_equal(tilepool_ck_tile_pool(&call, &problem, 3, x, y, NULL, I32(1, 3, 6, 7, 2),
                                           I32(1, 2, 3, 4, 2), I32(252, 84, 14, 2, 1),
                                           I32(48, 24, 8, 2, 1), I32(2, 2, 3), I32(1, 3, 2),
                                           I32(2, 2, 1), I32(0, 1, 2), I32(1, 3, 0)),
                     TILEPOOL_OK);
    assert_true(run_call("emu:gfx942", &call));
    const float depth_part[2][2] = {{200, 0}, {100, -100}};
    for (int d = 0; d < 2; d++)
        for (int i = 0; i < 24; i++)
            assert_true(y[d][i / 8][i / 2 % 4][i % 2] ==
                        depth_part[d][i % 2] + ramp_plane_max[i / 8][i / 2 % 4][i % 2]);
}

static void bad_arguments_are_refused(void **state) {
    (void)state;
    tilepool_call call;
    assert_refused(pool_plane(&call, NULL, NULL, I32(1, 3, 5, 2), I32(30, 10, 2, 1), I32(3, 2)),
                   &call, "y");
    assert_refused(pool_plane(&call, NULL, NULL, I32(1, 3, 4, 2), I32(24, 8, 2, 1), I32(3, 0)),
                   &call, "stride is 0");
    assert_refused(tilepool_ck_tile_pool(&call, &max_with_index, 4, x, NULL, NULL, NULL, NULL, NULL,
                                         NULL, NULL, NULL, NULL, NULL, NULL),
                   &call, "window_rank is 4");
}

int main(void) {
    ramp_fill(x);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(max_2d_gives_offsets_in_the_outputs_strides),
        cmocka_unit_test(max_3d_obeys_a_block_shape),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
