/* RoI pool and RoI align. TILEPOOL_TEST_SCALE above 1 runs every type in every layout. */
#include "src/plan/load.h"
#include "src/plan/plan.h"
#include "src/policy/schedule.h"
#include "src/reference/element.h"
#include "tests/support/example.h"
#include "tile/box_limits.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

/* These are NULL in a build without OpenMP. */
__attribute__((weak)) int omp_get_max_threads(void);
__attribute__((weak)) void omp_set_num_threads(int threads);

#define ALIGN "--roi-align 3x6 --max-boxes 24 "
#define POOL "--roi-pool 3x6 --max-boxes 24 --index-type i32 "
#define SCENE "--shape 2x12x19x37"

static bool on_cpu(void) {
    return tp_test_chip()->vendor == TP_VENDOR_CPU;
}

static bool is_thorough(void) {
    const char *scale = getenv("TILEPOOL_TEST_SCALE");
    return scale && atoi(scale) > 1;
}

/* Kernels take long to compile, and the emulated GPUs differ only in the widths of packs and
 * waves. */
static void skip_on_nvidia(void) {
    if (tp_test_chip()->vendor == TP_VENDOR_NVIDIA && tp_test_chip()->emulated && !is_thorough())
        skip();
}

static void check_boxes(const char *line, const double *boxes, int count) {
    tp_case test;
    tp_case_open(&test, "%s", line);
    tp_harness_set_boxes(&test.harness, boxes, count);
    assert_true(tp_case_passes(&test, 1));
    tp_case_close(&test);
}

/* ---- Values worked out from the semantics ---- */

/* x has one plane of 4x4, and so does dx. `input` is x or dy. */
static void check_box(const char *flags, const double corners[4], const char *input,
                      const double *result, int count) {
    tp_case test;
    tp_case_open(&test, "%s --max-boxes 1 --shape 1x1x4x4", flags);
    const bool backward = test.harness.job.backward;
    const double box[] = {0, corners[0], corners[1], corners[2], corners[3]};
    tp_harness_set_boxes(&test.harness, box, 1);
    tp_harness_fill(&test.harness, TP_DATA_SMOOTH, 1);
    tp_case_put(&test, backward ? TP_BUFFER_Y : TP_BUFFER_X, input);
    assert_ok(tp_case_run(&test));
    const void *got = tp_harness_host(&test.harness, backward ? TP_BUFFER_DX : TP_BUFFER_Y);
    for (int i = 0; i < count; i++)
        require_that(tp_element_load(TILEPOOL_F32, got, i) == result[i], "%s\nresult %d is %g",
                     test.line, i, tp_element_load(TILEPOOL_F32, got, i));
    assert_ok(tp_harness_verify(&test.harness, NULL));
    tp_case_close(&test);
}

#define CORNERS(...) ((const double[]){__VA_ARGS__})
#define GIVES(...) CORNERS(__VA_ARGS__), COUNT(CORNERS(__VA_ARGS__))

/* "..." is the ramp 4 * h + w, whose mean over samples is its value at their centre. */
TEST(worked_examples) {
    if (!on_cpu() && !is_thorough())
        skip();
    check_box("--roi-align 2", CORNERS(0, 0, 2, 2), "...", GIVES(2.5, 3.5, 6.5, 7.5));
    check_box("--roi-align 2 --aligned", CORNERS(0, 0, 4, 4), "...", GIVES(2.5, 4.5, 10.5, 12.5));
    check_box("--roi-align 1 --spatial-scale 0.25", CORNERS(4, 4, 12, 12), "...", GIVES(10));
    /* A box is at least one position long, unless it is aligned. Then it may have no samples. */
    check_box("--roi-align 1", CORNERS(1, 1, 1, 1), "...", GIVES(7.5));
    check_box("--roi-align 1 --aligned", CORNERS(1, 1, 1, 1), "...", GIVES(0));
    check_box("--roi-align 1x2 --aligned --sampling-ratio 2", CORNERS(3, 1, 1, 2), "...",
              GIVES(6, 5));
    /* Samples at -1 and at the extent are inside, and those beyond count as 0. */
    check_box("--roi-align 1x8 --sampling-ratio 1", CORNERS(-2.5, 0.5, 5.5, 1.5), "...",
              GIVES(0, 4, 4, 5, 6, 7, 7, 0));
    check_box("--roi-align 1 --sampling-ratio 1", CORNERS(0, 0, 1, 1),
              "1 1 nan inf  1 1 nan inf  nan nan nan nan  inf inf inf inf", GIVES(1));
    check_box("--roi-align 1 --grad --sampling-ratio 1", CORNERS(0, 0, 2.5, 1), "8",
              GIVES(0, 3, 1, 0, 0, 3, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0));

    /* Corners are rounded with halves away from 0, and both belong to the box. */
    const char *pool = "--roi-pool 2 --index-type i32";
    check_box(pool, CORNERS(0.5, 0.4, 2.5, 1.4), "...", GIVES(2, 3, 6, 7));
    check_box(pool, CORNERS(2, 2, 5, 5), "...", GIVES(15, 0, 0, 0));
    check_box(pool, CORNERS(0, 0, 3, 3), "nan 1 nan -inf  2 nan nan nan  0 0 0 0  0 0 0 inf",
              GIVES(2, -FLT_MAX, 0, INFINITY));
}

/* ---- Seeded boxes against the reference ---- */

static void check_align_options(const char *flags) {
    static const char *const options[] = {
        "--sampling-ratio 2",
        "--aligned --spatial-scale 0.3",
        "--sampling-ratio 5 --aligned --bounds-type f64",
    };
    for (int i = 0; i < COUNT(options); i++)
        tp_check_line(ALIGN "%s %s", options[i], flags);
}

TEST(channels_first) {
    skip_on_nvidia();
    check_align_options(SCENE);
    check_align_options(SCENE " --grad");
    tp_check_line(POOL SCENE);
    tp_check_line(POOL SCENE " --grad");
    if (!on_cpu())
        return;
    /* There are several tiles each way, and more bins and channels than a pack has. */
    tp_check_line(ALIGN "--grad --shape 2x19x35x67");
    tp_check_line(POOL "--grad --shape 2x19x35x67");
}

/* There are channels for whole groups of packs, and for part of one. */
TEST(channels_last) {
    check_align_options("--layout nhwc --shape 2x9x11x132");
    tp_check_line(ALIGN "--layout nhwc --out-layout nchw --shape 2x9x11x260 --type f16 --grad");
    if (!on_cpu())
        return;
    tp_check_line(POOL "--layout nhwc --shape 2x9x11x76 --type bf16");
    /* y as torchvision has it. A row of bins is longer than a pack. */
    tp_check_line("--roi-pool 2x19 --max-boxes 9 --output-index --layout nhwc --out-layout nchw "
                  "--shape 2x9x31x83");
    /* Its gradient, with bins that are large and that span several tiles. */
    tp_check_line(POOL "--grad --layout nhwc --out-layout nchw --shape 2x50x75x70");
}

TEST(roi_pool_finds_its_indices_again) {
    skip_on_nvidia();
    tp_check_line("--roi-pool 3x2 --max-boxes 9 --grad --type f64 --layout nhwc --shape 2x13x11x5");
}

/* The box is one bin, from row and column 1 up to `last`. It is 2x2 and then 6x6, because a CPU
 * compares the indices of a small bin and scatters those of a large one. */
TEST(an_index_outside_its_bin_has_no_effect) {
    skip_on_nvidia();
    enum { SIDE = 9 };
    tp_case test;
    tp_case_open(&test, "--roi-pool 1 --max-boxes 1 --grad --index-type i32 --shape 1x1x9x9");
    for (int last = 2; last <= 6; last += 4) {
        tp_harness_set_boxes(&test.harness, (const double[]){0, 1, 1, last, last}, 1);
        for (int index = -2; index < SIDE * SIDE + 2; index++) {
            *(float *)tp_harness_host(&test.harness, TP_BUFFER_Y) = 3;
            *(int32_t *)tp_harness_host(&test.harness, TP_BUFFER_INDICES) = index;
            assert_ok(tp_case_run(&test));
            const int h = index / SIDE, w = index % SIDE;
            const bool is_valid = h >= 1 && h <= last && w >= 1 && w <= last;
            const float *dx = tp_harness_host(&test.harness, TP_BUFFER_DX);
            for (int i = 0; i < SIDE * SIDE; i++)
                require_that(dx[i] == (is_valid && i == index ? 3 : 0), "index %d made dx[%d] %g",
                             index, i, dx[i]);
        }
    }
    tp_case_close(&test);
}

TEST(images_and_grids_of_any_size) {
    skip_on_nvidia();
    static const char *const sizes[] = {"1 --shape 1x12x1x1", "3x1 --shape 2x12x9x1",
                                        "1x3 --shape 2x12x1x9", "2 --shape 3x12x5x7",
                                        "11x40 --shape 1x12x4x33"};
    for (int i = 0; i < COUNT(sizes); i++) {
        tp_check_line("--max-boxes 7 --roi-align %s", sizes[i]);
        tp_check_line("--max-boxes 7 --roi-align %s --grad", sizes[i]);
    }
    /* A set of this many boxes has several words. */
    tp_check_line("--roi-align 2 --max-boxes 150 --shape 2x12x6x9 --grad");
}

TEST(every_type_and_layout) {
    static const char *const jobs[] = {ALIGN "--aligned",
                                       ALIGN "--sampling-ratio 2 --grad",
                                       "--roi-pool 4 --max-boxes 24",
                                       "--roi-pool 4 --max-boxes 24 --grad",
                                       "--roi-pool 4 --max-boxes 24 --output-index",
                                       "--roi-pool 4 --max-boxes 24 --index-type u16 --grad"};
    static const char *const tensors[] = {
        "--shape 2x21x18x35",
        "--shape 2x136x7x10 --out-layout nhwc",
        "--layout nhwc --shape 2x18x11x3",
        "--layout nhwc --shape 2x7x10x136 --out-layout nchw",
        "--layout nhwc --shape 2x6x9x264 --alignment 8",
        "--shape 2x6x9x11 --x-strides 2000,-300,25,2 --dx-strides 2000,-300,25,2",
    };
    static const char *const types[] = {"f32", "f64", "f16", "bf16"};
    if (!is_thorough())
        skip();
    for (int job = 0; job < COUNT(jobs); job++)
        for (int i = 0; i < COUNT(tensors); i++)
            for (int type = 0; type < COUNT(types); type++)
                if (type == 0 || (job + i) % 3 == type - 1)
                    tp_check_line("%s %s --type %s", jobs[job], tensors[i], types[type]);
}

/* ---- Unusual boxes ---- */

/* With adaptive sampling, each of these has up to 2^50 samples. */
TEST(the_largest_boxes_cost_only_what_the_image_does) {
    skip_on_nvidia();
    const double far = TP_MAX_CORNER;
    const double boxes[][TP_BOX_COLUMNS] = {{0, -far, -far, far, far},
                                            {1, 3, 2, far, far},
                                            {0, -far, -far, 20, 10},
                                            {1, far, far, -far, -far},
                                            {0, 5 - far / 2, 5 - far / 2, 5 + far / 2, 7 + far},
                                            {0, 0, 0, far + 2, 9},
                                            {0.5, 0, 0, 9, 9},
                                            {3e9, 0, 0, 9, 9}};
    static const char *const lines[] = {ALIGN SCENE, ALIGN SCENE " --aligned --grad", POOL SCENE,
                                        POOL SCENE " --grad"};
    for (int i = 0; i < COUNT(lines); i++)
        check_boxes(lines[i], *boxes, COUNT(boxes));
}

TEST(a_run_may_have_no_boxes_or_fewer_images) {
    skip_on_nvidia();
    for (int backward = 0; backward < 2; backward++) {
        tp_case test;
        tp_case_open(&test, ALIGN SCENE " --grad=%s", backward ? "yes" : "no");
        const double boxes[] = {1, 0, 0, 9, 9};
        tp_harness_set_boxes(&test.harness, boxes, 0);
        assert_true(tp_case_passes(&test, 1));
        if (!backward) {
            tp_harness_set_boxes(&test.harness, boxes, 1);
            test.harness.buffers.batch = test.harness.host_buffers.batch = 1;
            assert_true(tp_case_passes(&test, 1));
            assert_true(*(const float *)tp_harness_host(&test.harness, TP_BUFFER_Y) == 0);
        }
        tp_case_close(&test);
    }
}

/* ---- Bits, kernels and workspace ---- */

static void *copy_of_dx(tp_case *test) {
    const tp_storage *dx = &test->harness.storage[TP_BUFFER_DX];
    tp_harness_fill(&test->harness, TP_DATA_SMOOTH, 1);
    assert_ok(tp_case_run(test));
    void *copy = malloc(dx->bytes);
    require(copy);
    return memcpy(copy, dx->host, dx->bytes);
}

TEST(the_gradient_has_the_same_bits_on_any_number_of_threads) {
    if (!on_cpu() || !omp_set_num_threads) {
        skip();
        return;
    }
    tp_case test;
    tp_case_open(&test, "--roi-align 7 --max-boxes 300 --grad --shape 2x40x50x84");
    const int threads = omp_get_max_threads();
    omp_set_num_threads(1);
    void *alone = copy_of_dx(&test);
    omp_set_num_threads(3);
    void *together = copy_of_dx(&test);
    omp_set_num_threads(threads);
    assert_memory_equal(alone, together, test.harness.storage[TP_BUFFER_DX].bytes);
    free(alone);
    free(together);
    tp_case_close(&test);
}

static tilepool_status schedule_line(const char *line, tp_fit fit, tp_schedule *schedule) {
    tilepool_job *given;
    tp_job job;
    assert_ok(tilepool_job_parse(line, &given));
    assert_ok(tp_job_resolve(given, &job));
    tilepool_job_destroy(given);
    return tp_schedule_job(&job, tp_test_chip(), fit, schedule);
}

/* Tiering takes the generic kernel's place without a word, so the bits must be the same. */
TEST(generic_kernels_store_the_same_bits) {
    skip_on_nvidia();
    static const char *const jobs[] = {ALIGN SCENE, POOL SCENE, ALIGN SCENE " --grad",
                                       POOL SCENE " --grad"};
    for (int i = 0; i < (on_cpu() || is_thorough() ? COUNT(jobs) : 0); i++) {
        tp_case test;
        tp_case_open(&test, "%s", jobs[i]);
        tp_harness *harness = &test.harness;
        const tp_storage *result = &harness->storage[i < 2 ? TP_BUFFER_Y : TP_BUFFER_DX];
        tp_harness_fill(harness, TP_DATA_SMOOTH, 1);
        assert_ok(tp_case_run(&test));
        void *specialised = malloc(result->bytes);
        require(specialised);
        memcpy(specialised, result->host, result->bytes);

        assert_ok(schedule_line(jobs[i], TP_FOR_ANY_JOB, &harness->plan->schedule));
        assert_true(harness->plan->schedule.launch[harness->plan->schedule.main].key.generic);
        assert_ok(tp_load_kernels(harness->context, true, harness->plan));
        tp_harness_fill(harness, TP_DATA_SMOOTH, 1);
        assert_ok(tp_case_run(&test));
        assert_memory_equal(specialised, result->host, result->bytes);
        assert_true(tp_case_passes(&test, 2));
        free(specialised);
        tp_case_close(&test);
    }
}

static void schedule_layer(const char *flags, bool channels_last, const int size[4], int channels,
                           tp_schedule *schedule) {
    tp_text line = {0};
    tp_append(&line, "%s --max-boxes %d ", flags, size[3]);
    if (channels_last)
        tp_append(&line, "--layout nhwc --shape %dx%dx%dx%d", size[0], size[1], size[2], channels);
    else
        tp_append(&line, "--shape %dx%dx%dx%d", size[0], channels, size[1], size[2]);
    assert_ok(schedule_line(line.chars, TP_FITTED, schedule));
}

TEST(kernels_and_workspace_do_not_follow_the_sizes) {
    static const char *const layers[] = {"--roi-align 7 --sampling-ratio 2", "--roi-align 7 --grad",
                                         "--roi-pool 7 --index-type i32", "--roi-pool 7 --grad"};
    static const int sizes[][4] = {/* batch, height, width, boxes */
                                   {2, 200, 336, 1000}, {1, 7, 7, 1},   {16, 13, 21, 8192},
                                   {3, 2, 3, 77},       {1, 1, 500, 2}, {2, 801, 1333, 512}};
    static tp_schedule first, other;
    for (int i = 0; i < 2 * COUNT(layers); i++) {
        schedule_layer(layers[i / 2], i % 2, sizes[0], 256, &first);
        assert_true(on_cpu() || !first.launch[first.main].key.wide);
        for (int size = 1; size < COUNT(sizes); size++) {
            schedule_layer(layers[i / 2], i % 2, sizes[size], 256, &other);
            for (int launch = 0; launch < first.count; launch++)
                require_that(
                    tp_keys_are_equal(&first.launch[launch].key, &other.launch[launch].key),
                    "%s has another kernel at size %d", layers[i / 2], size);
        }
        schedule_layer(layers[i / 2], i % 2, sizes[0], 2, &other);
        assert_int_equal(first.workspace_bytes, other.workspace_bytes);
    }
}

TEST(jobs_too_large_for_the_tables_are_refused) {
    static tp_schedule schedule;
    assert_fails(schedule_line("--roi-pool 70000x1 --max-boxes 1 " SCENE, TP_FITTED, &schedule),
                 TILEPOOL_UNSUPPORTED, "2^16 bins");
    assert_fails(schedule_line(ALIGN "--shape 1x1x50000x50000", TP_FITTED, &schedule),
                 TILEPOOL_UNSUPPORTED, "2^31 positions");
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(worked_examples),
        cmocka_unit_test(channels_first),
        cmocka_unit_test(channels_last),
        cmocka_unit_test(roi_pool_finds_its_indices_again),
        cmocka_unit_test(an_index_outside_its_bin_has_no_effect),
        cmocka_unit_test(images_and_grids_of_any_size),
        cmocka_unit_test(every_type_and_layout),
        cmocka_unit_test(the_largest_boxes_cost_only_what_the_image_does),
        cmocka_unit_test(a_run_may_have_no_boxes_or_fewer_images),
        cmocka_unit_test(the_gradient_has_the_same_bits_on_any_number_of_threads),
        cmocka_unit_test(generic_kernels_store_the_same_bits),
        cmocka_unit_test(kernels_and_workspace_do_not_follow_the_sizes),
        cmocka_unit_test(jobs_too_large_for_the_tables_are_refused),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
