#include "tests/adapters/ramp.h"
#include <math.h>
#include <tilepool/modular_max_pool.h>

#define LIST(...)                                                                                  \
    ((tilepool_modular_list){(const int64_t[]){__VA_ARGS__},                                       \
                             sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t)})

static float x[3][6][7][2], y[4][4][2];

static tilepool_status pool(tilepool_call *call, tilepool_modular_list y_shape, int ceil_mode) {
    const tilepool_modular_tensor input = {x, TILEPOOL_F32, LIST(1, 6, 7, 2)};
    const tilepool_modular_tensor output = {y, TILEPOOL_F32, y_shape};
    return tilepool_modular_max_pool_gpu(call, NULL, input, LIST(2, 3), LIST(3, 2), LIST(2, 1),
                                         LIST(1, 3, 2, 0), output, ceil_mode);
}

static void max_pool_rounds_down(void **state) {
    (void)state;
    tilepool_call call;
    assert_int_equal(pool(&call, LIST(1, 3, 4, 2), 0), TILEPOOL_OK);
    assert_true(run_call("cpu", &call));
    assert_memory_equal(y, ramp_plane_max, sizeof ramp_plane_max);
}

static void ceil_mode_keeps_a_window_of_padding(void **state) {
    (void)state;
    tilepool_call call;
    memset(y, 0, sizeof y);
    assert_int_equal(pool(&call, LIST(1, 4, 4, 2), 1), TILEPOOL_OK);
    assert_true(run_call("cpu", &call));
    assert_memory_equal(y, ramp_plane_max, sizeof ramp_plane_max);
    for (int i = 0; i < 8; i++)
        assert_true(y[3][i / 2][i % 2] == -INFINITY);
}

static void max_pool_refuses_a_wrong_output(void **state) {
    (void)state;
    tilepool_call call;
    assert_refused(pool(&call, LIST(1, 3, 4, 2), 1), &call, "y");
    assert_refused(pool(&call, LIST(3, 4, 2), 0), &call, "output's rank is 3");
}

static void shape_is_nhwc(void **state) {
    (void)state;
    const int64_t expected[2][4] = {{5, 3, 4, 9}, {5, 4, 5, 9}};
    for (int ceil_mode = 0; ceil_mode < 2; ceil_mode++) {
        tilepool_call call;
        int64_t shape[4];
        assert_int_equal(tilepool_modular_pool_shape(&call, LIST(5, 6, 8, 9), LIST(2, 3),
                                                     LIST(3, 2), LIST(2, 1), LIST(1, 3, 2, 0),
                                                     ceil_mode, shape),
                         TILEPOOL_OK);
        assert_memory_equal(shape, expected[ceil_mode], sizeof shape);
    }
}

static void shape_refuses_ranks_lengths_and_empty_outputs(void **state) {
    (void)state;
    const struct {
        int argument;
        tilepool_modular_list list;
        const char *words;
    } cases[] = {
        {0, LIST(1, 6, 7), "rank is 3"}, {0, LIST(1, 2, 6, 7, 2), "rank is 5"},
        {1, LIST(2), "filter is 1"},     {2, LIST(1, 1, 1), "strides is 3"},
        {3, LIST(1), "dilations is 1"},  {4, LIST(0, 0), "paddings is 2"},
        {2, LIST(1, 0), "stride is 0"},  {3, LIST(0, 1), "dilation is 0"},
        {1, LIST(7, 2), "window"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        tilepool_modular_list lists[5] = {LIST(1, 6, 7, 2), LIST(2, 2), LIST(1, 1), LIST(1, 1),
                                          LIST(0, 0, 0, 0)};
        lists[cases[i].argument] = cases[i].list;
        tilepool_call call;
        int64_t shape[4] = {-1};
        assert_refused(tilepool_modular_pool_shape(&call, lists[0], lists[1], lists[2], lists[3],
                                                   lists[4], 0, shape),
                       &call, cases[i].words);
        assert_int_equal(shape[0], -1);
    }
}

int main(void) {
    ramp_fill(x);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(max_pool_rounds_down),
        cmocka_unit_test(ceil_mode_keeps_a_window_of_padding),
        cmocka_unit_test(max_pool_refuses_a_wrong_output),
        cmocka_unit_test(shape_is_nhwc),
        cmocka_unit_test(shape_refuses_ranks_lengths_and_empty_outputs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
