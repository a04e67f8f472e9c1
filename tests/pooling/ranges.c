/* Ranges: windows whose bounds are data. The first tests share a few kernels, and the random jobs
 * of the last run only with a TILEPOOL_TEST_SCALE above 1. */
#include "problems/text.h"
#include "problems/types.h"
#include "src/plan/plan.h"
#include "src/reference/element.h"
#include "tests/support/case.h"

#include <inttypes.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

/* Each takes the most ranges and the most positions. */
#define MEAN "--op avg --layout nwc --ranges %" PRId64 " --shape 1x%" PRId64 "x12"
#define SERIES "--op sum --ranges %" PRId64 " --shape 1x1x%" PRId64
#define GRADIENT "--grad --op avg --layout nwc --ranges %" PRId64 " --shape 1x%" PRId64 "x12"

enum { MAX_RANGES = 400 };

typedef struct ranges {
    int64_t count, length;
    int64_t start[MAX_RANGES], end[MAX_RANGES];
} ranges;

static void append(ranges *all, int64_t start, int64_t end) {
    require(all->count < MAX_RANGES);
    all->start[all->count] = start;
    all->end[all->count++] = end;
    all->length = tp_max(all->length, end);
}

static void append_next(ranges *all, int64_t taps) {
    append(all, all->length, all->length + taps);
}

static void set_ranges(tp_case *test, const ranges *all) {
    tp_harness_set_ranges(&test->harness, all->start, all->end, all->count, all->length);
}

/* How far TILEPOOL_TEST_SCALE is above its default. */
static int scale(void) {
    const char *given = getenv("TILEPOOL_TEST_SCALE");
    return given ? (int)tp_max(strtol(given, NULL, 10) - 1, 0) : 0;
}

static bool on_cpu(void) {
    return tp_test_chip()->vendor == TP_VENDOR_CPU;
}

/* The taps in a chunk. The launch that reduces them is the second. */
static int64_t chunk_of(const tp_case *test) {
    return test->harness.plan->schedule.launch[1].run_items.per_item;
}

static int64_t chunk_of_line(const char *format) {
    tp_case test;
    tp_case_open(&test, format, INT64_C(1), INT64_C(1));
    const int64_t chunk = chunk_of(&test);
    tp_case_close(&test);
    return chunk;
}

static void check_ranges(const char *format, const ranges *all) {
    tp_case test;
    tp_case_open(&test, format, all->count + 3, all->length + 100);
    set_ranges(&test, all);
    assert_true(tp_case_passes(&test, 1));
    tp_case_close(&test);
}

/* ---- Results ---- */

TEST(lengths_around_each_size_of_chunk_and_join) {
    static const char *const lines[] = {MEAN, SERIES, GRADIENT};
    static const int chunks[] = {0, 1, 2, 3, 64};
    for (int i = 0; i < COUNT(lines); i++) {
        const int64_t chunk = chunk_of_line(lines[i]);
        ranges all = {0};
        for (int k = 0; k < COUNT(chunks); k++)
            for (int more = k ? -1 : 0; more <= (k == COUNT(chunks) - 1 ? 0 : 1); more++)
                append_next(&all, chunks[k] * chunk + more);
        check_ranges(lines[i], &all);
    }
}

TEST(ranges_that_are_empty_start_together_or_roll) {
    static const char *const lines[] = {MEAN, SERIES, GRADIENT};
    ranges all = {0};
    for (int i = 0; i < 150; i++)
        append(&all, 5, 5);
    for (int64_t i = 0; i < 100; i++)
        append(&all, 9, 10 + 13 * i);
    for (int64_t i = 0; i < 100; i++)
        append(&all, 1400 + i, 1470 + i + i / 2);
    all.length += 700;
    for (int i = 0; i < COUNT(lines); i++)
        check_ranges(lines[i], &all);
}

TEST(indices_least_counts_masks_endings_and_own_operations) {
    static const char *const lines[] = {
        "--op max --output-index --min-count 900 --fill 0 --bounds-type i32 --ranges 5 --shape "
        "2x3x9000",
        "--grad --op min --type bf16 --layout nwc --ranges 40 --shape 2x1200x20",
        "--op avg --mask-shape 2x1500x1 --scale 2 --blend 1 --layout nwc --ranges 4 --shape "
        "2x1500x19",
        "--op-file examples/ops/logsumexp.h --grad --ranges 30 --shape 1x2x3000"};
    /* The emulated chips take turns, since they differ only in the widths of packs and waves. */
    const int first = tp_test_chip()->vendor == TP_VENDOR_NVIDIA;
    for (int i = first; i < COUNT(lines); i += on_cpu() ? 1 : 2)
        tp_check_line("%s", lines[i]);
}

/* A CPU keeps the states of so many channels in memory, and its last group overlaps the first. */
TEST(more_channels_than_a_group_holds) {
    if (!on_cpu())
        skip();
    tp_check_line("--op max --output-index --layout nwc --ranges 3 --shape 1x1100x1030");
    tp_check_line("--grad --op var --layout nwc --ranges 3 --shape 1x700x1030");
}

TEST(no_ranges_give_nothing_and_a_gradient_of_zeros) {
    const ranges none = {.length = 300};
    check_ranges(MEAN, &none);
    check_ranges(GRADIENT, &none);
}

TEST(a_sum_of_ten_million_taps_is_accurate) {
    if (!on_cpu() && !scale())
        skip();
    const int64_t taps = 10000000;
    const float term = 0.1F;
    tp_case test;
    tp_case_open(&test, SERIES, INT64_C(2), taps);
    float *x = tp_harness_host(&test.harness, TP_BUFFER_X);
    for (int64_t i = 0; i < taps; i++)
        x[i] = term;
    /* The second overlaps the first, which one work item therefore reduces alone. */
    tp_harness_set_ranges(&test.harness, (int64_t[]){0, 0}, (int64_t[]){taps, taps}, 2, 0);
    assert_ok(tp_harness_run(&test.harness));
    const float *y = tp_harness_host(&test.harness, TP_BUFFER_Y);
    assert_true(fabs(y[0] / (term * (double)taps) - 1) < 1e-5);
    assert_memory_equal(&y[0], &y[1], sizeof *y);
    tp_case_close(&test);
}

/* ---- Bits ---- */

enum { MAX_ROW_BYTES = 128 };

/* Gives one of the ranges values that depend only on their place in it, and copies out its result.
 * The plan is `slack` larger than the run. */
static void pool_among(tilepool_kernels kernels, const char *format, const ranges *all, int64_t own,
                       int64_t slack, unsigned char result[MAX_ROW_BYTES]) {
    tp_case test;
    tp_text line = {0};
    tp_append(&line, format, all->count + slack, all->length + slack);
    assert_ok(tp_case_try_open(&test, kernels, line.chars));
    set_ranges(&test, all);
    tp_harness_fill(&test.harness, TP_DATA_SMOOTH, (uint64_t)all->length);
    const tp_job *job = &test.harness.job;
    const int64_t channels = job->x.extent[TP_C];
    uint64_t state = 1;
    for (int64_t at = all->start[own] * channels; at < all->end[own] * channels; at++)
        tp_element_store(job->problem.in_type, tp_harness_host(&test.harness, TP_BUFFER_X), at,
                         ldexp((double)(tp_random(&state) >> 11), -52) - 1);
    assert_ok(tp_case_run(&test));
    const int64_t bytes = channels * tp_type_size(job->problem.out_type);
    memset(result, 0, MAX_ROW_BYTES);
    memcpy(result, (char *)tp_harness_host(&test.harness, TP_BUFFER_Y) + own * bytes, bytes);
    tp_case_close(&test);
}

static void check_same_bits(tilepool_kernels kernels, const char *format, int64_t taps) {
    ranges alone = {0}, packed = {0}, overlapped = {0};
    append_next(&alone, taps);
    static const int64_t before[] = {3, 0, 1100, 18};
    for (int i = 0; i < COUNT(before); i++)
        append_next(&packed, before[i]);
    append_next(&packed, taps);
    append_next(&packed, 700);
    append(&overlapped, 7, 7 + taps);
    append(&overlapped, 6 + taps, 9 + taps);

    unsigned char expected[MAX_ROW_BYTES], result[MAX_ROW_BYTES];
    pool_among(kernels, format, &alone, 0, 0, expected);
    pool_among(kernels, format, &packed, COUNT(before), 5000, result);
    require_that(!memcmp(expected, result, sizeof result), "%s: %" PRId64 " packed", format, taps);
    pool_among(kernels, format, &overlapped, 0, 1, result);
    require_that(!memcmp(expected, result, sizeof result), "%s: %" PRId64 " overlapped", format,
                 taps);
}

TEST(a_range_has_the_same_bits_alone_packed_and_overlapped) {
    static const char *const lines[] = {
        MEAN, SERIES, "--op var --layout nwc --ranges %" PRId64 " --shape 1x%" PRId64 "x3"};
    for (int i = 0; i < COUNT(lines) - !scale(); i++) {
        const int64_t chunk = chunk_of_line(lines[i]);
        check_same_bits(TILEPOOL_KERNELS_COMPILE, lines[i], 23);
        check_same_bits(TILEPOOL_KERNELS_COMPILE, lines[i], 5 * chunk + 7);
        check_same_bits(TILEPOOL_KERNELS_COMPILE, lines[i], 100 * chunk + 1);
        if (scale() || chunk < 64)
            check_same_bits(TILEPOOL_KERNELS_COMPILE, lines[i], 2100 * chunk + 3);
    }
}

TEST(the_generic_kernels_take_ranges_and_keep_their_bits) {
    static const char *const lines[] = {
        "--op avg --mask-shape 2x1x900 --ranges 9 --shape 2x5x900",
        "--grad --op max --bounds-type i32 --layout nwc --ranges 30 --shape 2x400x9"};
    for (int i = 0; i < COUNT(lines); i++) {
        tp_case test;
        const tilepool_status status = tp_case_try_open(&test, TILEPOOL_KERNELS_GENERIC, lines[i]);
        /* A build without precompiled kernels has none for the CPU. */
        if (status != TILEPOOL_OK && on_cpu()) {
            tp_case_close(&test);
            skip();
        }
        assert_ok(status);
        assert_string_equal(tp_case_plan(&test).origin, "generic");
        assert_true(tp_case_passes(&test, 1));
        tp_case_close(&test);
    }
    /* No other test leaves a specialised kernel for this in the cache. */
    static const char squares[] = "--op sumsq --shift 1 --ranges %" PRId64 " --shape 1x1x%" PRId64;
    for (int64_t taps = 5; taps < 2000; taps *= 7)
        check_same_bits(TILEPOOL_KERNELS_GENERIC, squares, taps);
}

/* ---- Bounds ---- */

TEST(bad_bounds_are_clamped) {
    static const char *const lines[] = {MEAN, SERIES, GRADIENT};
    static const int64_t wild[] = {-1, INT64_MIN, INT64_MAX, INT64_C(1) << 32, -(INT64_C(1) << 32)};
    uint64_t random = 1;
    for (int round = 0; round < 12 * (1 + scale()) * COUNT(lines); round++) {
        const char *line = lines[round % COUNT(lines)];
        const int64_t chunk = chunk_of_line(line);
        /* Most bounds are good, so that long ranges are split around the bad ones. */
        ranges all = {0};
        for (int i = 0; i < 12; i++)
            append_next(&all, (int64_t)(tp_random(&random) % (i % 3 ? 9 : 9 * chunk)) + 1);
        for (int spoiled = 0; spoiled <= round % 5; spoiled++) {
            const uint64_t place = tp_random(&random) % all.count, value = tp_random(&random);
            all.start[place] =
                value % 3 ? (int64_t)(value / 3 % all.length) : wild[value / 3 % COUNT(wild)];
            if (place > 0 && value % 2)
                all.end[place - 1] = all.start[place];
        }
        tp_case test;
        tp_case_open(&test, line, all.count, all.length + 50);
        set_ranges(&test, &all);
        tp_harness_fill(&test.harness, TP_DATA_SMOOTH, 1);
        assert_ok(tp_case_run(&test));
        /* A gradient cannot find the ranges over a position if their bounds decrease. */
        if (!test.harness.job.backward)
            assert_ok(tp_harness_verify(&test.harness, NULL));
        tp_case_close(&test);
    }
}

/* Memory that ends at a page which no one may touch. */
typedef struct fenced {
    char *pages, *at;
    size_t mapped;
} fenced;

static fenced fence(const void *from, size_t bytes) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), used = (bytes + page - 1) / page * page;
    char *pages =
        mmap(NULL, used + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(pages != MAP_FAILED && mprotect(pages + used, page, PROT_NONE) == 0);
    memcpy(pages + used - bytes, from, bytes);
    return (fenced){pages, pages + used - bytes, used + page};
}

TEST(a_run_touches_nothing_past_its_length_and_count) {
    if (!on_cpu() && !tp_test_chip()->emulated)
        skip();
    /* These counts keep each tensor aligned, though it ends with its page. */
    ranges all = {0};
    for (int64_t i = 1; i <= 64; i++)
        append_next(&all, i < 64 ? i : 32);
    all.end[63] = 1 << 20;
    static const char *const lines[] = {MEAN, SERIES, GRADIENT};
    for (int i = 0; i < COUNT(lines); i++) {
        tp_case test;
        tp_case_open(&test, lines[i], 10 * all.count, 10 * all.length);
        set_ranges(&test, &all);
        tp_harness_fill(&test.harness, TP_DATA_SMOOTH, 1);
        assert_ok(tp_case_run(&test));
        const tp_job *job = &test.harness.job;
        const size_t row = job->x.extent[TP_C] * sizeof(float);
        tilepool_buffers buffers = test.harness.buffers;
        const void *x = job->backward ? buffers.dx : buffers.x;
        const void *y = job->backward ? buffers.dy : buffers.y;
        const fenced copy[] = {fence(x, all.length * row), fence(y, all.count * row),
                               fence(all.start, all.count * sizeof(int64_t)),
                               fence(all.end, all.count * sizeof(int64_t))};
        buffers.x = buffers.dx = copy[0].at;
        buffers.dy = buffers.y = copy[1].at;
        buffers.starts = copy[2].at;
        buffers.ends = copy[3].at;
        const size_t bytes = (job->backward ? all.length : all.count) * row;
        memset(copy[!job->backward].at, 0xff, bytes);
        assert_ok(tilepool_run(test.harness.plan, &buffers));
        assert_memory_equal(copy[!job->backward].at, job->backward ? x : y, bytes);
        for (int k = 0; k < COUNT(copy); k++)
            munmap(copy[k].pages, copy[k].mapped);
        tp_case_close(&test);
    }
}

/* ---- Random jobs ---- */

#define ONE_OF(choices, state) (choices)[tp_random(state) % COUNT(choices)]

static tp_text random_line(uint64_t *state) {
    static const char *const operations[] = {"--op max",
                                             "--op max --output-index",
                                             "--op min --nan skip --index-mode flat",
                                             "--op absmax --index-mode offset --index-type i32",
                                             "--op max --nan omit",
                                             "--op sum",
                                             "--op sumsq",
                                             "--op avg",
                                             "--op avg --nan omit",
                                             "--op avg --divisor window",
                                             "--op avg --divisor 7",
                                             "--op avg --min-count 3 --fill 1",
                                             "--op max --output-index --min-count 9 --fill 0",
                                             "--op lp",
                                             "--op lp --p 3",
                                             "--op var --ddof 1",
                                             "--op std",
                                             "--op count --nan omit",
                                             "--op-file examples/ops/logsumexp.h",
                                             "--op-file examples/ops/range.h"};
    static const char *const types[] = {"f32", "f32", "f16", "bf16", "f64", "f8e4m3",
                                        "i8",  "u16", "i32", "i64",  "u64", "bool"};
    static const char *const directions[] = {"", "", "", "--grad", "--grad", "--unpool"};
    static const char *const extras[] = {"",
                                         "",
                                         "--bounds-type i32",
                                         "--scale 0.5 --blend 2",
                                         "--clamp -1,2",
                                         "",
                                         "--pipeline span"};
    static const int channels[] = {1, 1, 2, 3, 8, 19, 72, 300}, counts[] = {1, 2, 7, 60, 900};
    const int n = 1 + (int)(tp_random(state) % 2), c = ONE_OF(channels, state);
    const int w = 1 + (int)(tp_random(state) % (tp_random(state) % 4 ? 100000 / (n * c + 4) : 40));
    const bool last = tp_random(state) % 3;
    tp_text line = {0};
    tp_append(&line, "%s", ONE_OF(operations, state));
    tp_append(&line, " --type %s", ONE_OF(types, state));
    tp_append(&line, " %s", ONE_OF(directions, state));
    tp_append(&line, " %s", ONE_OF(extras, state));
    tp_append(&line, " --ranges %d --layout %s --shape %dx%dx%d", ONE_OF(counts, state),
              last ? "nwc" : "ncw", n, last ? w : c, last ? c : w);
    const int mask_channels = tp_random(state) % 2 ? 1 : c;
    if (tp_random(state) % 4 == 0)
        tp_append(&line, " --mask-shape %dx%dx%d", n, last ? w : mask_channels,
                  last ? mask_channels : w);
    const int step = tp_random(state) % 2 ? 2 : -1, rows = (last ? c : w) + 1;
    if (tp_random(state) % 5 == 0)
        tp_append(&line, " --x-strides %dx%dx%d", 4 * (w + 1) * (c + 1), step * rows, step);
    return line;
}

TEST(random_jobs) {
    if (!scale())
        skip();
    uint64_t random = (uint64_t)scale() << 8 | tp_test_chip()->vendor;
    int failures = 0;
    for (int valid = 0; valid < 20 * scale();) {
        const tp_text line = random_line(&random);
        tp_case test;
        tp_job job;
        const bool is_valid = tp_case_parse(&test, line.chars) == TILEPOOL_OK &&
                              tp_job_resolve(test.job, &job) == TILEPOOL_OK;
        tp_case_close(&test);
        if (!is_valid)
            continue;
        tp_case_open(&test, "%s", line.chars);
        failures += !tp_case_passes(&test, ++valid);
        tp_case_close(&test);
    }
    assert_int_equal(failures, 0);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lengths_around_each_size_of_chunk_and_join),
        cmocka_unit_test(ranges_that_are_empty_start_together_or_roll),
        cmocka_unit_test(indices_least_counts_masks_endings_and_own_operations),
        cmocka_unit_test(more_channels_than_a_group_holds),
        cmocka_unit_test(no_ranges_give_nothing_and_a_gradient_of_zeros),
        cmocka_unit_test(a_sum_of_ten_million_taps_is_accurate),
        cmocka_unit_test(a_range_has_the_same_bits_alone_packed_and_overlapped),
        cmocka_unit_test(the_generic_kernels_take_ranges_and_keep_their_bits),
        cmocka_unit_test(bad_bounds_are_clamped),
        cmocka_unit_test(a_run_touches_nothing_past_its_length_and_count),
        cmocka_unit_test(random_jobs),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
