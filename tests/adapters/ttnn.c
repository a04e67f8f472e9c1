#include "tests/adapters/ramp.h"
#include <tilepool/ttnn.h>

static float x[3][6][7][2], y[3 * 3 * 4][2];
static const tilepool_ttnn_tensor batch_of_three = {x, TILEPOOL_F32, {1, 1, 126, 2}};
static tilepool_ttnn_tensor result = {.data = y};

static tilepool_status pool(tilepool_call *call, tilepool_ttnn_tensor input, const int32_t *padding,
                            int padding_count, int ceil_mode) {
    memset(y, 0, sizeof y);
    return tilepool_ttnn_max_pool2d(call, input, 3, 6, 7, 2, I32(2, 3), I32(3, 2), padding,
                                    padding_count, I32(2, 1), ceil_mode, &result);
}

/* The result must be the first `rows` and the last `columns` of the ramp's windows. */
static void check(const int32_t *padding, int padding_count, int ceil_mode, int rows, int columns) {
    tilepool_call call;
    assert_int_equal(pool(&call, batch_of_three, padding, padding_count, ceil_mode), TILEPOOL_OK);
    const int count = 3 * rows * columns;
    const int64_t shape[4] = {1, 1, count, 2};
    assert_memory_equal(result.shape, shape, sizeof shape);
    assert_true(run_call("cpu", &call));
    for (int i = 0; i < count; i++) {
        const float *plane = ramp_plane_max[i / columns % rows][4 - columns + i % columns];
        const int sample = i / (rows * columns);
        assert_true(y[i][0] == plane[0] + (float)(100 * sample));
        assert_true(y[i][1] == plane[1] - (float)(100 * sample));
    }
}

static void four_pads_are_top_left_bottom_right(void **state) {
    (void)state;
    check(I32(1, 2, 3, 0), 4, 0, 3, 4);
}

static void two_pads_are_height_and_width(void **state) {
    (void)state;
    check(I32(1, 0), 2, 0, 2, 3);
}

static void ceil_mode_adds_only_a_window_that_starts_in_the_input(void **state) {
    (void)state;
    check(I32(1, 0), 2, 1, 3, 3);
    check(I32(1, 2, 3, 0), 4, 1, 3, 4);
}

static void bad_arguments_are_refused(void **state) {
    (void)state;
    tilepool_call call;
    assert_refused(pool(&call, batch_of_three, I32(1, 1, 1), 3, 0), &call, "padding is 3");
    assert_refused(pool(&call, batch_of_three, I32(-1, 0), 2, 0), &call, "-1");
    const tilepool_ttnn_tensor unflattened = {x, TILEPOOL_F32, {3, 6, 7, 2}};
    const tilepool_ttnn_tensor one_image = {x, TILEPOOL_F32, {1, 1, 42, 2}};
    const tilepool_ttnn_tensor too_wide = {x, TILEPOOL_F32, {1, 1, 126, 32}};
    assert_refused(pool(&call, unflattened, I32(0, 0), 2, 0), &call, "input is 3");
    assert_refused(pool(&call, one_image, I32(0, 0), 2, 0), &call, "shape[2] is 42");
    assert_refused(pool(&call, too_wide, I32(0, 0), 2, 0), &call, "shape[3] is 32");
}

int main(void) {
    ramp_fill(x);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(four_pads_are_top_left_bottom_right),
        cmocka_unit_test(two_pads_are_height_and_width),
        cmocka_unit_test(ceil_mode_adds_only_a_window_that_starts_in_the_input),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
