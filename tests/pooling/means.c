/* A mean is the correctly rounded quotient of its sum. The emulator's reciprocal is an ulp off. */
#include "problems/tensor.h"
#include "src/reference/element.h"
#include "tests/support/example.h"

#include <float.h>
#include <math.h>

enum { SUMS = 4096 };

static float any_float(uint64_t *seed) {
    const uint64_t bits = tp_random(seed);
    return ldexpf((float)(int32_t)bits, (int)(bits >> 32 & 127) - 96);
}

/* A window of one tap makes each input a sum. */
static void check_quotients(const char *direction, int divisor) {
    static const float edges[] = {INFINITY, -INFINITY, FLT_MAX, -FLT_MAX, 0, NAN};
    tp_case test;
    tp_case_open(&test, "%s --op avg --divisor %d --window 1 --shape 1x1x%d", direction, divisor,
                 SUMS);
    float *sums = tp_harness_host(&test.harness, *direction ? TP_BUFFER_Y : TP_BUFFER_X);
    const float *means = tp_harness_host(&test.harness, tp_result_buffer(&test.harness.job));
    uint64_t seed = (uint64_t)divisor;
    for (int i = 0; i < SUMS; i++)
        sums[i] = i < COUNT(edges) ? edges[i] : any_float(&seed);
    assert_ok(tp_case_run(&test));
    for (int i = 0; i < SUMS; i++) {
        const float wanted = (float)((double)sums[i] / divisor);
        require_that(means[i] == wanted || (isnan(wanted) && isnan(means[i])),
                     "%s\nthe mean of %a is %a, not %a", test.line, sums[i], means[i], wanted);
    }
    tp_case_close(&test);
}

TEST(any_sum_is_divided_exactly) {
    static const int divisors[] = {1, 3, -7, 49, 121, 4095, 65535, 16777213, 16777217};
    for (int i = 0; i < COUNT(divisors); i++)
        check_quotients("", divisors[i]);
    check_quotients("--grad", 121);
}

static void check_mean_of_ones(const char *line, const char *mask) {
    tp_case test;
    tp_case_open(&test, "--op avg %s", line);
    tp_case_put(&test, TP_BUFFER_X, "1");
    tp_case_put(&test, TP_BUFFER_MASK, mask);
    assert_ok(tp_case_run(&test));
    const tp_job *job = &test.harness.job;
    for (int64_t i = 0; i < tp_tensor_elements(&job->y); i++)
        require_that(tp_element_load(job->problem.out_type,
                                     tp_harness_host(&test.harness, TP_BUFFER_Y), i) == 1,
                     "%s\ny[%d] is not 1", test.line, (int)i);
    tp_case_close(&test);
}

TEST(the_mean_of_ones_is_one_whatever_counts_the_taps) {
    check_mean_of_ones("--window 11 --stride 1 --pad 10 --shape 1x2x23x37", NULL);
    check_mean_of_ones("--window global --type f64 --shape 1x3x7x7", NULL);
    check_mean_of_ones("--window global --shape 1x3x82 --mask-shape 1x1x82", "0 1");
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_sum_is_divided_exactly),
        cmocka_unit_test(the_mean_of_ones_is_one_whatever_counts_the_taps),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
