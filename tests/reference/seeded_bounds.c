/* The harness's ranges and boxes are as varied as the tests that rely on them assume. */
#include "problems/bounds.h"
#include "src/harness/harness.h"
#include "tests/support/check.h"
#include "tile/box_limits.h"

typedef struct opened {
    tilepool_context *context;
    tilepool_job *job;
    tp_harness harness;
} opened;

static void open_line(opened *test, const char *line) {
    assert_ok(tilepool_context_create(NULL, &test->context));
    assert_ok(tilepool_job_parse(line, &test->job));
    assert_ok(tp_harness_open(&test->harness, test->context, test->job, 0));
}

static void close_line(opened *test) {
    tp_harness_close(&test->harness);
    tilepool_job_destroy(test->job);
    tilepool_context_destroy(test->context);
}

TEST(ranges_are_valid_and_of_every_kind) {
    opened test;
    open_line(&test, "--op sum --ranges 200 --shape 1x1x9000");
    const tilepool_buffers *run = &test.harness.host_buffers;
    const int64_t *starts = run->starts, *ends = run->ends;
    for (tp_data data = 0; data < TP_DATA_KINDS; data++) {
        tp_harness_fill(&test.harness, data, 1);
        assert_ok(tp_check_ranges(starts, ends, TILEPOOL_I64, run->count,
                                  run->length ? run->length : 9000));
        int empty = 0, overlaps = 0, gaps = starts[0] > 0;
        for (int64_t i = 1; i < run->count; i++) {
            empty += starts[i] == ends[i];
            overlaps += starts[i] < ends[i - 1];
            gaps += starts[i] > ends[i - 1];
        }
        if (data == TP_DATA_SMOOTH)
            require(!empty && !overlaps && !gaps && ends[199] == 9000);
        else
            require(empty && overlaps && gaps);
        require((run->count < 200 && run->length > 0) == (data == TP_DATA_SPECIAL));
    }
    tp_harness_set_ranges(&test.harness, (int64_t[]){5}, (int64_t[]){7}, 1, 8);
    tp_harness_fill(&test.harness, TP_DATA_TIES, 2);
    require(starts[0] == 5 && ends[0] == 7 && run->count == 1 && run->length == 8);
    close_line(&test);
}

TEST(boxes_are_of_every_kind) {
    opened test;
    open_line(&test, "--roi-pool 2 --spatial-scale 0.5 --max-boxes 200 --shape 2x1x50x50");
    const tilepool_buffers *run = &test.harness.host_buffers;
    for (tp_data data = 0; data < TP_DATA_KINDS; data++) {
        tp_harness_fill(&test.harness, data, 1);
        assert_int_equal(tp_check_boxes(run->boxes, TILEPOOL_F32, run->count, 2, 0.5),
                         data == TP_DATA_SPECIAL ? TILEPOOL_INVALID : TILEPOOL_OK);
        int tiny = 0, overhanging = 0, missing = 0;
        for (int64_t row = 0; row < run->count; row++) {
            const float *box = (const float *)run->boxes + row * TP_BOX_COLUMNS;
            const float left = box[TP_BOX_LEFT], right = box[TP_BOX_RIGHT];
            tiny += right >= left && right - left < 2;
            overhanging += left < 0 && right > 0;
            missing += right < 0 || left > 100;
        }
        require(data == TP_DATA_SMOOTH ? !tiny && !overhanging && !missing
                                       : tiny && overhanging && missing);
    }
    close_line(&test);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(ranges_are_valid_and_of_every_kind),
                                       cmocka_unit_test(boxes_are_of_every_kind)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
