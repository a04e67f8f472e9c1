#include "tests/adapters/ramp.h"
#include <math.h>
#include <tilepool/ck_avg_pool3d_bwd.h>

static double dout[2][3][4][2];
static float din[3][6][7][2];

static tilepool_status describe(tilepool_call *call, tilepool_ck_instance instance,
                                int32_t dout_width) {
    return tilepool_ck_avg_pool3d_bwd(call, &instance, dout, din, I32(1, 2, 2, 3, dout_width),
                                      I32(1, 2, 3, 6, 7), I32(48, 1, 24, 8, 2),
                                      I32(252, 1, 84, 14, 2), I32(2, 2, 3), I32(1, 3, 2),
                                      I32(2, 2, 1), I32(0, 1, 2), I32(1, 3, 0));
}

static tilepool_ck_instance tuned(int32_t block, int32_t m_cluster, int32_t k_cluster,
                                  int32_t m_slice, int32_t k_slice, int32_t vector) {
    return (tilepool_ck_instance){TILEPOOL_F64, TILEPOOL_F32, TILEPOOL_F64, block, m_cluster,
                                  k_cluster,    m_slice,      k_slice,      vector};
}

/* dout is 12 (d+1) (h+1) (w+1), and 12 is the window's size, padding included. So din is the
 * product, over the axes, of the sum of o+1 over the windows o that cover the position. */
static void check_gradient(const char *device, tilepool_ck_instance instance) {
    for (int i = 0; i < 48; i++) {
        const int d = i / 24, h = i / 8 % 3, w = i / 2 % 4, c = i % 2;
        dout[d][h][w][c] = (c ? -12 : 12) * (d + 1) * (h + 1) * (w + 1);
    }
    memset(din, 0xff, sizeof din); /* NaN */
    tilepool_call call;
    assert_int_equal(describe(&call, instance, 4), TILEPOOL_OK);
    assert_int_equal(run_call(device, &call), 1);
    const float depth[3] = {1, 2, 1}, height[6] = {0, 1, 2, 0, 2, 3};
    const float width[7] = {3, 2, 5, 3, 7, 4, 4}, sign[2] = {1, -1};
    for (int i = 0; i < 252; i++) {
        const int d = i / 84, h = i / 14 % 6, w = i / 2 % 7, c = i % 2;
        assert_true(fabsf(din[d][h][w][c] - depth[d] * height[h] * width[w] * sign[c]) < 1e-5F);
    }
}

static void untuned_gradient_fills_din_in_one_launch(void **state) {
    (void)state;
    check_gradient("cpu", tuned(0, 0, 0, 0, 0, 0));
}

static void tuned_gradient_runs_at_both_wave_widths(void **state) {
    (void)state;
    check_gradient("emu:gfx942", tuned(256, 64, 4, 2, 1, 2));
    check_gradient("emu:gfx1100", tuned(256, 64, 4, 2, 1, 2));
}

static void tuning_integers_become_a_block_shape(void **state) {
    (void)state;
    const tilepool_ck_instance instances[] = {
        tuned(256, 256, 1, 4, 1, 4), tuned(256, 32, 8, 2, 3, 1), tuned(256, 2, 128, 1, 8, 1)};
    const tilepool_block_shape shapes[] = {{{4, 1}, {1024, 1}, {256, 1}, {4, 1}},
                                           {{4, 1}, {64, 24}, {16, 24}, {2, 3}},
                                           {{2, 2}, {2, 1024}, {1, 512}, {1, 8}}};
    for (int i = 0; i < 3; i++) {
        tilepool_call call;
        assert_int_equal(describe(&call, instances[i], 4), TILEPOOL_OK);
        assert_memory_equal(&call.problem.block_shape, &shapes[i], sizeof shapes[i]);
    }
}

static void bad_arguments_are_refused(void **state) {
    (void)state;
    tilepool_call call;
    assert_refused(describe(&call, tuned(0, 0, 0, 0, 0, 0), 3), &call, "y");
    assert_refused(describe(&call, tuned(256, 64, 2, 1, 1, 1), 4), &call, "block_size is 256");
    assert_refused(describe(&call, tuned(96, 96, 1, 1, 1, 1), 4), &call, "block_size is 96");
    assert_refused(describe(&call, tuned(192, 64, 3, 1, 1, 1), 4), &call, "cluster_size is 3");
    assert_refused(describe(&call, tuned(64, 64, 1, 2, 1, 4), 4), &call, "vector_size is 4");
    assert_refused(describe(&call, tuned(64, 64, 1, 1, 0, 1), 4), &call, "slice size is 0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(untuned_gradient_fills_din_in_one_launch),
        cmocka_unit_test(tuned_gradient_runs_at_both_wave_widths),
        cmocka_unit_test(tuning_integers_become_a_block_shape),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
