/* No parameter of a problem or a run may be ignored. */
#include "problems/names.h"
#include "src/reference/element.h"
#include "tests/support/example.h"

/* The bytes that a run writes, from an input that is the same in any type. */
typedef struct outcome {
    tp_case test;
    unsigned char y[32], indices[32];
} outcome;

static void run(outcome *result, const char *flags, const char *change) {
    *result = (outcome){0};
    tp_case *test = &result->test;
    tp_case_open(test, "--window 2 --shape 1x1x8 %s %s", flags, change);
    tp_case_put(test, TP_BUFFER_X, "0.1 -3 nan 2 0x1p-30 1 5 7");
    assert_ok(tp_case_run(test));
    assert_ok(tp_harness_verify(&test->harness, NULL));
    const tp_storage *y = &test->harness.storage[TP_BUFFER_Y];
    const tp_storage *indices = &test->harness.storage[TP_BUFFER_INDICES];
    memcpy(result->y, y->host + y->begin, y->end - y->begin);
    if (indices->bytes)
        memcpy(result->indices, indices->host + indices->begin, indices->end - indices->begin);
}

TEST(each_parameter_but_the_block_shape_changes_the_result) {
    static const char *const changes[][2] = {
        {"--out-type f32", "--type f16"},
        {"", "--out-type f16"},
        {"--op sum --out-type f64 --compute-type f32", "--compute-type f64"},
        {"--output-index", "--index-type i32"},
        {"", "--op min"},
        {"", "--output-index"},
        {"", "--nan skip"},
    };
    for (int i = 0; i < COUNT(changes); i++) {
        outcome before, after;
        run(&before, changes[i][0], "");
        run(&after, changes[i][0], changes[i][1]);
        require_that(memcmp(before.y, after.y, sizeof after.y) != 0 ||
                         memcmp(before.indices, after.indices, sizeof after.indices) != 0,
                     "%s changes nothing", changes[i][1]);
        tp_case_close(&before.test);
        tp_case_close(&after.test);
    }
}

/* One thread adds the taps in order, and loses each small one. Many lanes add those up first. */
TEST(a_block_shape_changes_the_order_of_a_sum) {
    if (tp_test_chip()->vendor == TP_VENDOR_CPU)
        skip();
    const char *line = "--op sum --window global --shape 1x1x8 --block-shape";
    static const char *const shapes[] = {"1x1,64x1,64x1,1x1", "1x1,1x64,1x64,1x1"};
    float sums[2];
    for (int i = 0; i < COUNT(shapes); i++) {
        tp_case test;
        tp_case_open(&test, "%s %s --x-strides 1,1,2", line, shapes[i]);
        float *x = tp_harness_host(&test.harness, TP_BUFFER_X);
        for (int tap = 0; tap < 8; tap++)
            x[2 * tap] = tap ? 0x1p-24F : 1;
        assert_ok(tp_case_run(&test));
        assert_ok(tp_harness_verify(&test.harness, NULL));
        sums[i] = *(const float *)tp_harness_host(&test.harness, TP_BUFFER_Y);
        tp_case_close(&test);
    }
    assert_true(sums[0] != sums[1]);
}

static double sum_of(const char *flags, double first, double second) {
    tp_case test;
    tp_case_open(&test, "--op sum --window 2 --shape 1x1x2 %s", flags);
    const tilepool_problem *problem = &test.harness.job.problem;
    tp_element_store(problem->in_type, tp_harness_host(&test.harness, TP_BUFFER_X), 0, first);
    tp_element_store(problem->in_type, tp_harness_host(&test.harness, TP_BUFFER_X), 1, second);
    assert_ok(tp_case_run(&test));
    const double sum =
        tp_element_load(problem->out_type, tp_harness_host(&test.harness, TP_BUFFER_Y), 0);
    tp_case_close(&test);
    return sum;
}

TEST(a_sum_has_the_digits_of_its_compute_type) {
    assert_true(sum_of("--out-type f64 --compute-type f64", 0x1p30, 1) == 0x1p30 + 1);
    assert_true(sum_of("--out-type f64 --compute-type f32", 0x1p30, 1) == 0x1p30);
    assert_true(sum_of("--compute-type f16", 2048, 1) == 2048);
    assert_true(sum_of("--type i32 --out-type i32", 0x1p30, 1) == 0x1p30 + 1);
}

/* The guards show a store of the wrong width, and the markers one of the wrong value. */
TEST(narrow_index_types_hold_their_largest_index_and_the_marker) {
    tp_check_line("--output-index --index-type u8 --window 2 --pad 2 --shape 1x2x255");
    tp_check_line("--output-index --index-type u16 --window 2 --pad 2 --shape 1x1x65535");
}

static void check_smaller_batch(const char *line) {
    tp_case test;
    tp_case_open(&test, "%s", line);
    const tp_storage *result =
        &test.harness.storage[test.harness.job.backward ? TP_BUFFER_DX : TP_BUFFER_Y];
    const int64_t batch = result->tensor->extent[0];
    const size_t bytes = result->end - result->begin;
    const unsigned char *got = result->host + result->begin;
    unsigned char *whole = test_malloc(bytes);
    for (int64_t samples = batch; samples > 0; samples--) {
        const size_t written = bytes / batch * samples;
        test.harness.buffers.batch = samples;
        tp_harness_fill(&test.harness, TP_DATA_SMOOTH, 1);
        assert_ok(tp_case_run(&test));
        if (samples == batch)
            memcpy(whole, got, bytes);
        memset(whole + written, 0xFF, bytes - written);
        require_that(!memcmp(got, whole, bytes), "%s\ndiffers at a batch of %d", line,
                     (int)samples);
    }
    test_free(whole);
    tp_case_close(&test);
}

TEST(a_smaller_batch_gives_the_same_bits_and_leaves_the_rest) {
    check_smaller_batch("--op avg --window global --shape 3x2x150x150");
    check_smaller_batch("--op avg --window global --layout nhwc --shape 3x200x100x4");
    check_smaller_batch("--op avg --window global --shape 5x7x7x7");
    check_smaller_batch("--op avg --window 3 --stride 1 --pad 1 --shape 5x3x9x11");
    check_smaller_batch("--grad --window 3 --stride 2 --layout nhwc --shape 4x9x9x5");
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_parameter_but_the_block_shape_changes_the_result),
        cmocka_unit_test(a_block_shape_changes_the_order_of_a_sum),
        cmocka_unit_test(a_sum_has_the_digits_of_its_compute_type),
        cmocka_unit_test(narrow_index_types_hold_their_largest_index_and_the_marker),
        cmocka_unit_test(a_smaller_batch_gives_the_same_bits_and_leaves_the_rest),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
