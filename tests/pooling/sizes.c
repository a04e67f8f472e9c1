/* The sizes at which 16-bit and 32-bit arithmetic breaks. */
#include "problems/tensor.h"
#include "src/reference/element.h"
#include "src/reference/walk.h"
#include "tests/support/case.h"

#include <sys/mman.h>

TEST(any_axis_may_pass_65535) {
    tp_check_line("--output-index --window 2 --shape 66000x1x2x2");
    tp_check_line("--output-index --window 2 --shape 1x66000x2x2");
    tp_check_line("--output-index --window 2 --shape 1x1x132000x2");
    tp_check_line("--output-index --window 2 --shape 1x1x2x132000");
    tp_check_line("--grad --op avg --window 2 --layout nhwc --shape 1x2x2x66000");
    tp_check_line("--grad --op avg --window 2 --layout nhwc --shape 1x66000x2x1");
    tp_check_line("--op avg --adaptive 66001 --shape 1x1x70000");
}

TEST(a_window_may_have_thousands_of_taps) {
    tp_check_line("--op avg --window 5000 --stride 700 --pad 300 --shape 1x2x9000");
    tp_check_line("--output-index --index-mode window --window 70 --stride 9 --shape 1x2x90x90");
    tp_check_line("--grad --op sum --window 60 --stride 4 --pad 20 --shape 1x1x50x50");
}

/* These would take hours if the taps in the padding were visited. */
TEST(a_huge_window_costs_only_its_real_taps) {
    tp_check_line("--op avg --divisor padded --window 1000000 --stride 1 --pad same-upper "
                  "--shape 1x2x5x6");
    tp_check_line("--grad --window 1000000 --stride 1 --pad same-upper --shape 1x2x5x6");
    tp_check_line("--output-index --window 3 --stride 1 --dilation 5000000000 --pad 5000000000 "
                  "--shape 1x2x5x6");
    tp_check_line("--op sum --window 2 --stride 281474976710656 --shape 1x2x500x300");
}

TEST(strides_may_be_zero_or_negative_and_pointers_barely_aligned) {
    tp_check_line("--window 3 --stride 2 --shape 2x3x9x40 --x-strides 0x360x-40x1 --alignment 1");
    tp_check_line("--type f16 --window 2 --layout nhwc --shape 1x6x6x32 --alignment 1");
    tp_check_line("--grad --op avg --window 2 --shape 2x3x8x8 --y-strides 0x0x0x0");
}

/* Lanes past a row may be read, but across the other layout they soon leave the tensor. A stray
 * read shows under AddressSanitizer. */
TEST(mixed_layouts_are_read_only_within_their_tensors) {
    tp_check_line("--grad --op sum --window 3 --stride 3 --dilation 3 --pad-before 1 "
                  "--shape 3x17x48 --out-layout nhwc %s",
                  tp_test_has_pipeline("rows") ? "--pipeline rows:width=4" : "");
}

/* A flipped tensor lies before its first element. AddressSanitizer judges this one too. */
TEST(flipped_tensors_are_read_only_within_themselves) {
    static const char *const problems[] = {
        "--op avg --adaptive 3x7", "--op avg --window 1x3 --stride 1 --pad 0x1",
        "--op avg --window 3x9 --stride 1 --pad 1x4 --pipeline scan"};
    for (int i = 0; i < COUNT(problems); i++)
        for (int rows = 2; rows <= 4; rows++) {
            tp_check_line("%s --shape 1x1x%dx10 --x-strides 0x0x10x-1", problems[i], rows);
            tp_check_line("%s --shape 1x1x%dx10 --x-strides 0x0x-10x1", problems[i], rows);
        }
}

/* A job whose tensors are reserved address space, of which only the touched pages cost memory. */
typedef struct sparse {
    tilepool_job *job;
    tp_job resolved;
    tilepool_plan *plan;
    tilepool_buffers buffers;
    char *memory;
} sparse;

static const size_t SLOT = (size_t)1 << 34; /* on each side of a tensor's first element */
enum { SEEDED = 1 << 16 };

/* Seeds the first and last elements, and those around number 2^31. The rest are zeros. */
static void seed(const tp_job *job, const tp_tensor *tensor, tilepool_type type, void *origin) {
    const int64_t elements = tp_tensor_elements(tensor);
    const int64_t starts[] = {0, elements - SEEDED, (INT64_C(1) << 31) - SEEDED / 2};
    uint64_t state = 1;
    for (int s = 0; s < (elements > INT32_MAX ? 3 : 1); s++) {
        tp_walk walk = tp_walk_start(tensor, job->spatial_rank,
                                     tp_nearest_layout(tensor, job->spatial_rank), starts[s]);
        for (int i = 0; i < SEEDED && walk.left; i++, tp_walk_next(&walk))
            tp_element_store(type, origin, walk.offset, (double)(1 + tp_random(&state) % 100));
    }
}

static void sparse_open(sparse *test, const char *line) {
    if (tp_test_chip()->vendor != TP_VENDOR_CPU && !tp_test_chip()->emulated)
        skip(); /* a GPU cannot reach this memory */
    test->memory = mmap(NULL, 10 * SLOT, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (test->memory == MAP_FAILED)
        skip();
    tilepool_plan_info info = {.size = sizeof info};
    assert_ok(tilepool_job_parse(line, &test->job));
    assert_ok(tp_job_resolve(test->job, &test->resolved));
    assert_ok(
        tilepool_plan_create(tp_test_context(TILEPOOL_KERNELS_COMPILE), test->job, &test->plan));
    assert_ok(tilepool_plan_describe(test->plan, &info));

    const tp_job *job = &test->resolved;
    char *x = test->memory + SLOT, *y = x + 2 * SLOT;
    test->buffers = (tilepool_buffers){.size = sizeof test->buffers,
                                       .x = x,
                                       .y = job->backward ? NULL : y,
                                       .dy = job->backward ? y : NULL,
                                       .indices = job->problem.output_index ? y + 2 * SLOT : NULL,
                                       .dx = job->backward ? y + 4 * SLOT : NULL,
                                       .workspace = y + 5 * SLOT,
                                       .workspace_bytes = info.workspace_bytes};
    seed(job, &job->x, job->problem.in_type, x);
    if (job->backward)
        seed(job, &job->y, job->problem.out_type, y);
}

static void sparse_close(sparse *test) {
    munmap(test->memory, 10 * SLOT);
    tilepool_plan_destroy(test->plan);
    tilepool_job_destroy(test->job);
}

static void check_sparse(const char *line) {
    sparse test;
    tp_coverage coverage = {.max_taps = 4000000};
    sparse_open(&test, line);
    assert_ok(tilepool_run(test.plan, &test.buffers));
    require_that(tp_reference_verify(test.job, &test.buffers, &coverage) == TILEPOOL_OK, "%s\n%s",
                 line, tilepool_error());
    assert_true(coverage.checked > 0);
    sparse_close(&test);
}

TEST(elements_may_lie_more_than_4_gb_apart) {
    check_sparse("--output-index --index-mode offset --type u8 --window 2 --shape 2x2x4x40 "
                 "--x-strides 4400000000x2200000000x40x1 --y-strides -4400000000x40x20x1");
    check_sparse("--op avg --window 3 --stride 1 --pad 1 --layout nhwc --shape 1x3x4x16 "
                 "--x-strides 0x-1100000000x16x1 --y-strides 0x64x1100000000x1");
    check_sparse("--grad --window 2 --stride 1 --shape 1x2x3x9 --x-strides 0x9x1100000000x1 "
                 "--y-strides 0x1100000000x8x1 --dx-strides 0x-2200000000x9x1");
}

TEST(an_input_may_have_more_than_2_to_the_31_elements) {
    check_sparse("--output-index --type u8 --window 3 --stride 32768 --shape 1x1x2147549187");
    check_sparse("--output-index --index-mode flat --type u8 --window 2 --stride 4096 "
                 "--layout nhwc --shape 1x8194x32770x16");
}

TEST(a_result_may_have_more_than_2_to_the_31_elements) {
    if (tp_test_chip()->vendor != TP_VENDOR_CPU)
        skip(); /* too slow to emulate whole: huge_grids runs the ends of such grids */
    check_sparse("--type u8 --window 1x2 --stride 1 --shape 1x1x46342x46343");
    check_sparse("--grad --op sum --type f8e4m3 --window 2 --layout nhwc --shape 3x2798x1000x256");
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_axis_may_pass_65535),
        cmocka_unit_test(a_window_may_have_thousands_of_taps),
        cmocka_unit_test(a_huge_window_costs_only_its_real_taps),
        cmocka_unit_test(strides_may_be_zero_or_negative_and_pointers_barely_aligned),
        cmocka_unit_test(mixed_layouts_are_read_only_within_their_tensors),
        cmocka_unit_test(flipped_tensors_are_read_only_within_themselves),
        cmocka_unit_test(elements_may_lie_more_than_4_gb_apart),
        cmocka_unit_test(an_input_may_have_more_than_2_to_the_31_elements),
        cmocka_unit_test(a_result_may_have_more_than_2_to_the_31_elements),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
