/* No parameter of a problem or a run may be ignored. */
#include "problems/names.h"
#include "src/generator/generator.h"
#include "src/policy/schedule.h"
#include "src/reference/element.h"
#include "tests/support/case.h"

#include <stdio.h>

static char *source_of(const char *flags, const char *change) {
    char line[256], *source = NULL;
    tilepool_job *job = NULL;
    tp_job resolved;
    tp_schedule schedule;
    snprintf(line, sizeof line, "--window 2 --shape 2x8x6x6 %s %s", flags, change);
    assert_ok(tilepool_job_parse(line, &job));
    assert_ok(tp_job_resolve(job, &resolved));
    assert_ok(tp_schedule_job(&resolved, tp_test_chip(), false, &schedule));
    assert_ok(tp_generate(&schedule.launch[schedule.main].key, tp_test_chip(), &source));
    tilepool_job_destroy(job);
    return source;
}

TEST(each_of_the_eight_parameters_changes_the_kernel) {
    static const char *const changes[][2] = {
        {"--out-type f32", "--type f16"},
        {"", "--out-type f16"},
        {"--op sum", "--compute-type f64"},
        {"--output-index", "--index-type i32"},
        {"", "--op min"},
        {"", "--output-index"},
        {"", "--nan skip"},
        {"--block-shape 1x1,128x1,128x1,2x1", "--block-shape 1x1,256x1,256x1,4x1"},
    };
    const int without_waves = tp_test_chip()->vendor == TP_VENDOR_CPU;
    for (int i = 0; i < COUNT(changes) - without_waves; i++) {
        char *before = source_of(changes[i][0], ""),
             *after = source_of(changes[i][0], changes[i][1]);
        require_that(strcmp(before, after) != 0, "%s changes nothing", changes[i][1]);
        free(before);
        free(after);
    }
}

static double sum_of(const char *flags, double first, double second) {
    tp_case test;
    tp_case_open(&test, "--op sum --window 2 --shape 1x1x2 %s", flags);
    const tilepool_problem *problem = &test.trial.job.problem;
    tp_element_store(problem->in_type, tp_trial_host(&test.trial, TP_ROLE_X), 0, first);
    tp_element_store(problem->in_type, tp_trial_host(&test.trial, TP_ROLE_X), 1, second);
    assert_ok(tp_case_run(&test));
    const double sum = tp_element_load(problem->out_type, tp_trial_host(&test.trial, TP_ROLE_Y), 0);
    tp_case_close(&test);
    return sum;
}

TEST(a_sum_has_the_digits_of_its_compute_type) {
    assert_true(sum_of("--out-type f64 --compute-type f64", 0x1p30, 1) == 0x1p30 + 1);
    assert_true(sum_of("--out-type f64 --compute-type f32", 0x1p30, 1) == 0x1p30);
    assert_true(sum_of("--compute-type f16", 2048, 1) == 2048);
    assert_true(sum_of("--type i32", 0x1p30, 1) == 0x1p30 + 1);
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
        &test.trial.storage[test.trial.job.backward ? TP_ROLE_DX : TP_ROLE_Y];
    const int64_t batch = result->tensor->extent[0];
    const size_t bytes = result->end - result->begin;
    const unsigned char *got = result->host + result->begin;
    unsigned char *whole = test_malloc(bytes);
    for (int64_t samples = batch; samples > 0; samples--) {
        const size_t written = bytes / batch * samples;
        test.trial.buffers.batch = samples;
        tp_trial_fill(&test.trial, TP_DATA_SMOOTH, 1);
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
        cmocka_unit_test(each_of_the_eight_parameters_changes_the_kernel),
        cmocka_unit_test(a_sum_has_the_digits_of_its_compute_type),
        cmocka_unit_test(narrow_index_types_hold_their_largest_index_and_the_marker),
        cmocka_unit_test(a_smaller_batch_gives_the_same_bits_and_leaves_the_rest),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
