/* The call that docs/moving.md puts in the place of MIOpen's. */
#include "tests/support/check.h"

static void pool(tilepool_context *context, const void *x, void *y, void *mask, void *stream) {
    tilepool_job *job = NULL;
    tilepool_plan *plan = NULL;
    tilepool_job_parse("--type f16 --shape 32x64x112x112 --op max --nan skip --window 3 --stride 2 "
                       "--pad 1 --output-index --index-mode window --index-type u8",
                       &job);
    tilepool_plan_create(context, job, &plan);
    tilepool_job_destroy(job);

    const tilepool_buffers buffers = {
        .size = sizeof buffers, .x = x, .y = y, .indices = mask, .stream = stream};
    tilepool_run(plan, &buffers);
    tilepool_plan_destroy(plan);
}

TEST(it_skips_nan_and_numbers_the_taps_as_miopen_does) {
    enum { OUTPUTS = 32 * 64 * 56 * 56, HALF_NAN = 0x7E00, HALF_ONE = 0x3C00 };
    static _Alignas(16) uint16_t x[4 * OUTPUTS], y[OUTPUTS];
    static _Alignas(16) uint8_t mask[OUTPUTS];
    tilepool_context *context = NULL;
    x[0] = HALF_NAN;
    x[112] = HALF_ONE;
    assert_ok(tilepool_context_create(NULL, &context));
    pool(context, x, y, mask, NULL);
    tilepool_context_destroy(context);
    assert_int_equal(y[0], HALF_ONE);
    assert_int_equal(mask[0], 7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_skips_nan_and_numbers_the_taps_as_miopen_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
