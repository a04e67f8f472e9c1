/* Launchers give the library's very bytes, at fixed sizes and at any size. A GPU's launches go from
 * the compiled host code to the emulator.
 * Arguments: the command, the targets, and the compiler with its flags. */
#include "problems/flags.h"
#include "problems/op_file.h"
#include "src/generator/generator.h"
#include "src/harness/harness.h"
#include "src/pass/arguments.h"
#include "src/plan/context.h"
#include "src/plan/plan.h"
#include "tests/command/scratch.h"
#include "tests/launcher/hip_runtime.h"
#include "tests/launcher/program.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { HIP_INVALID_VALUE = 1, HIP_NO_BINARY_FOR_GPU = 209, HIP_LAUNCH_FAILURE = 719 };
enum {
    RANGES = 7,
    BOXES,
    FIXED_JOBS,
    IMAGES = FIXED_JOBS,
    TOKENS,
    PACKED,
    PROPOSALS,
    HUGE_GRID,
    ONE_CHIP,
    LAUNCHERS
};

static launcher launchers[LAUNCHERS] = {
    {.line = "--window 3 --stride 2 --pad 1 --output-index --layout nhwc --shape 5x28x28x16"},
    {.line = "--op avg --type f16 --window 3 --scale 0.3 --shift 1 --clamp 0,6 --blend 0.7 "
             "--mask-shape 2x1x9 --shape 2x3x9"},
    {.line = "--unpool --window 2 --index-type i32 --shape 2x3x8x8"},
    {.line = "--op-file tests/launcher/helpers.h --op-parameters 0.3 --grad --window global "
             "--mask-shape 1x1x40 --shape 2x8x40"},
    {.line = "--window 2 --shape 0x3x8x8"},
    {.line = "--op avg --type i8 --window 2 --scale 0.75 --shape 1x1x8"},
    {.line = "--op std --ddof 1 --nan omit --min-count 7 --fill -2 --window 3 --stride 1 --pad 1 "
             "--border 0.5 --shape 2x3x7x9"},
    [RANGES] =
        {.line = "--grad --op avg --ranges 9 --bounds-type i32 --mask-shape 1x1x90 --shape 2x3x90"},
    [BOXES] =
        {.line =
             "--grad --roi-align 3 --sampling-ratio 2 --spatial-scale 0.25 --aligned --max-boxes 9 "
             "--layout nhwc --shape 2x12x15x8"},
    [PACKED] = {.line = "--op sum --ranges 11 --layout nwc --shape 1x?x16"},
    [PROPOSALS] = {.line = "--roi-pool 2 --max-boxes 7 --output-index --shape ?x4x?x?"},
    [IMAGES] = {.line = "--op avg --window 3 --stride 2 --pad 1 --layout nhwc --shape ?x?x?x20"},
    [TOKENS] = {.line =
                    "--op avg --window global --layout nwc --mask-shape ?x4500x1 --shape ?x4500x8"},
    [HUGE_GRID] =
        {.line = "--type u8 --window 2 --block-shape 1x1,64x1,64x1,1x1 --shape 3x5x4000000x1024"},
    [ONE_CHIP] = {.line = "--window 2 --shape 1x1x8"}};

/* On a CPU this layer has a dozen kernels, which would take too long to compile. */
static const char STEM[] = "--window 3 --stride 2 --pad 1 --type f16 --shape ?x6x?x?";

static const char *const *compiler;
static bool on_gpu;
static char *chips[2];
static int chip_count;
static tilepool_context *contexts[2];

/* What the launches of a GPU are held to, and how far they have come. */
static struct {
    const tilepool_plan *plan;
    void *const *pointers;
    int64_t count, length; /* of the run; 0 for the plan's length */
    bool only_counts;
    int failing_call, calls, launch;
    int64_t blocks;
} seen;

/* Each kernel of a launcher stands for one key of the library's. */
static struct {
    const char *name;
    tp_key key;
} met[128];
static int met_count;

static void meet_kernel(const char *name, const tp_key *key) {
    char library_name[TP_KERNEL_NAME_CAPACITY];
    tp_kernel_name(key, library_name);
    assert_contains(name, library_name);
    require(has_device_code(name));
    int i = 0;
    while (i < met_count && met[i].name != name)
        i++;
    require(i < COUNT(met));
    if (i == met_count)
        met[met_count].name = name, met[met_count++].key = *key;
    require(tp_keys_are_equal(&met[i].key, key));
}

int on_hip_launch(const hip_launch *given) {
    if (++seen.calls == seen.failing_call)
        return HIP_LAUNCH_FAILURE;
    require(seen.launch < seen.plan->schedule.count);
    const tp_launch *launch = &seen.plan->schedule.launch[seen.launch];
    meet_kernel(given->kernel, &launch->key);
    assert_ptr_equal(given->stream, STREAM);
    assert_int_equal(given->threads, launch->key.threads);

    tp_args args, expected;
    tp_run_sizes sizes = tp_planned_sizes(&seen.plan->job);
    sizes.count = seen.count;
    sizes.length = seen.length ? seen.length : sizes.length;
    const tp_grid whole = tp_bind_arguments(launch, seen.pointers, 0, sizes, &expected);
    expected.first_block = seen.blocks;
    memcpy(&args, given->args, launch->args_bytes);
    assert_memory_equal(&args, &expected, launch->args_bytes);

    tp_device *device = &contexts[mock_device]->device;
    const tp_grid grid = {.blocks = given->blocks, .threads = (int)given->threads};
    if (!seen.only_counts)
        assert_ok(
            device->backend->launch(device, seen.plan->kernel[seen.launch], &grid, &args, NULL));
    seen.blocks += given->blocks;
    if (seen.blocks == whole.blocks)
        seen.launch++, seen.blocks = 0;
    return 0;
}

static void use_chip(int number) {
    mock_device = number;
    mock_wave_width = contexts[number]->device.chip.wave_width;
    snprintf(mock_chip, sizeof mock_chip, "%s:xnack-", chips[number]);
}

static int build(void **state) {
    enter_scratch(state);
    require(symlink(SOURCE_DIR "/tests", "tests") == 0);
    load_launchers(launchers, on_gpu ? LAUNCHERS : HUGE_GRID, compiler, on_gpu);
    for (int i = 0; i < chip_count; i++) {
        const tp_text device = format("%s%s", on_gpu ? "emu:" : "", chips[i]);
        assert_ok(tilepool_context_create(
            &(tilepool_options){.size = sizeof(tilepool_options), .device = device.chars},
            &contexts[i]));
    }
    return 0;
}

static int clean_up(void **state) {
    for (int i = 0; i < chip_count; i++)
        tilepool_context_destroy(contexts[i]);
    unload_launchers();
    return leave_scratch(state);
}

/* ---- One job of a launcher, as the library runs it ---- */

typedef struct opened_job {
    int number;
    const int64_t *extents;
    tp_text line;
    char *op_text;
    tilepool_job *job;
    tp_harness harness;
    void *pointers[TP_BUFFERS];
} opened_job;

/* The tensors of a job with free extents are only as aligned as a float is. */
static void open_job(int number, const int64_t *extents, opened_job *opened) {
    *opened = (opened_job){.number = number, .extents = extents};
    int next = 0;
    for (const char *letter = launchers[number].line; *letter; letter++) {
        next = *letter == ' ' ? 0 : next;
        if (*letter == '?' && extents)
            tp_append(&opened->line, "%" PRId64, extents[next++]);
        else
            tp_append(&opened->line, "%c", *letter);
    }
    tp_append(&opened->line, "%s", extents ? " --alignment 4" : "");
    char op_file[128] = "";
    int skipped = 0;
    if (sscanf(opened->line.chars, "--op-file %127s%n", op_file, &skipped) == 1)
        assert_ok(tp_op_file_read(op_file, &opened->op_text));
    assert_ok(
        tp_job_parse_with_op(opened->line.chars + skipped, opened->op_text, NULL, &opened->job));
    assert_ok(tp_harness_open(&opened->harness, contexts[mock_device], opened->job, 64));
    for (tp_buffer buffer = 0; buffer < TP_BUFFERS; buffer++)
        opened->pointers[buffer] = tp_harness_host(&opened->harness, buffer);
    memset(&seen, 0, sizeof seen);
    seen.plan = opened->harness.plan;
    seen.pointers = opened->pointers;
    seen.count = opened->harness.buffers.count;
}

static int call(int number, void *const pointers[TP_BUFFERS], const int64_t *extents) {
    return call_launcher(number, pointers, extents, seen.count, seen.length);
}

static void close_job(opened_job *opened) {
    tp_harness_close(&opened->harness);
    tilepool_job_destroy(opened->job);
    free(opened->op_text);
}

static void fill(tp_harness *harness, tp_data data) {
    for (const tp_storage *one = harness->storage; one < harness->storage + TP_BUFFERS; one++)
        if (one->bytes)
            memset(one->host, 0xa5, one->bytes);
    tp_harness_fill(harness, data, 7);
}

static void compare(opened_job *opened, tp_data data) {
    tp_harness *harness = &opened->harness;
    void *expected[TP_BUFFERS] = {0};
    fill(harness, data);
    assert_ok(tp_harness_run(harness));
    for (tp_buffer buffer = 0; buffer < TP_BUFFER_WORKSPACE; buffer++)
        if (harness->storage[buffer].bytes) {
            require(expected[buffer] = malloc(harness->storage[buffer].bytes));
            memcpy(expected[buffer], harness->storage[buffer].host, harness->storage[buffer].bytes);
        }
    fill(harness, data);
    seen.launch = 0;
    seen.count = harness->buffers.count;
    seen.length = harness->buffers.length;
    assert_int_equal(call(opened->number, opened->pointers, opened->extents), 0);
    require(!on_gpu || seen.launch == harness->plan->schedule.count);
    for (tp_buffer buffer = 0; buffer < TP_BUFFER_WORKSPACE; buffer++) {
        const tp_storage *storage = &harness->storage[buffer];
        require_that(!expected[buffer] ||
                         memcmp(expected[buffer], storage->host, storage->bytes) == 0,
                     "%s differs: %s", harness->use[buffer].name, opened->line.chars);
        free(expected[buffer]);
    }
}

/* Compares on each chip, and returns the most launches that one of them takes. */
static int compare_on_each_chip(int number, const int64_t *extents) {
    int64_t launches = 0, workspace_bytes = 0;
    for (int chip = 0; chip < chip_count; chip++) {
        opened_job opened;
        use_chip(chip);
        open_job(number, extents, &opened);
        launches = tp_max(launches, seen.plan->schedule.count);
        workspace_bytes = tp_max(workspace_bytes, seen.plan->schedule.workspace_bytes);
        compare(&opened, TP_DATA_SMOOTH);
        if (!extents)
            compare(&opened, TP_DATA_TIES);
        if (number == RANGES || number == BOXES) /* with fewer than they are planned for */
            compare(&opened, TP_DATA_SPECIAL);
        close_job(&opened);
    }
    assert_int_equal(workspace_of(number, extents), workspace_bytes);
    return (int)launches;
}

/* ---- The tests ---- */

TEST(fixed_shapes_give_the_librarys_bytes) {
    int64_t launches = 0;
    for (int number = 0; number < FIXED_JOBS; number++)
        launches = tp_max(launches, compare_on_each_chip(number, NULL));
    assert_true(launches > 1);
}

/* From 1 to 2 to the power of `bits`, with small extents as likely as large ones. */
static int64_t draw(uint64_t *seed, int bits) {
    const uint64_t range = UINT64_C(2) << tp_random(seed) % bits;
    return (int64_t)(1 + tp_random(seed) % range);
}

TEST(one_header_gives_them_at_any_size) {
    uint64_t seed = 1;
    const int met_before = met_count;
    for (int i = 0; i < 50; i++)
        compare_on_each_chip(IMAGES, (int64_t[]){draw(&seed, 2), draw(&seed, 7), draw(&seed, 7)});
    assert_true(!on_gpu || met_count - met_before > 1);
    /* A long sequence is reduced in parts, so the workspace grows with the batch. */
    for (int64_t batch = 1; batch < 4; batch += 2)
        assert_int_equal(compare_on_each_chip(TOKENS, &batch), 2);
}

TEST(ranges_and_boxes_run_at_any_size_too) {
    uint64_t seed = 2;
    for (int i = 0; i < 8; i++) {
        compare_on_each_chip(PACKED, (int64_t[]){draw(&seed, 14)});
        compare_on_each_chip(PROPOSALS,
                             (int64_t[]){draw(&seed, 2), draw(&seed, 6), draw(&seed, 6)});
    }
}

TEST(counts_past_the_plan_are_refused) {
    static const int64_t bad[][3] = {{RANGES, -1, 0}, {RANGES, 10, 0}, {RANGES, 9, -1},
                                     {RANGES, 9, 91}, {BOXES, -1, 0},  {BOXES, 10, 0}};
    for (int i = 0; i < COUNT(bad); i++) {
        opened_job opened;
        open_job((int)bad[i][0], NULL, &opened);
        assert_int_equal(call_launcher(opened.number, opened.pointers, NULL, bad[i][1], bad[i][2]),
                         on_gpu ? HIP_INVALID_VALUE : EINVAL);
        assert_int_equal(seen.calls, 0);
        close_job(&opened);
    }
}

TEST(bad_extents_are_refused) {
    const int64_t large = INT64_C(1) << 40;
    const int64_t bad[][3] = {{-1, 8, 8},        {1, 0, 8},         {1, 8, -8},
                              {1, large, large}, {INT64_MAX, 8, 8}, {1, INT64_MAX, 1},
                              {INT64_MIN, 8, 8}};
    opened_job opened;
    open_job(IMAGES, (int64_t[]){1, 8, 8}, &opened);
    for (int i = 0; i < COUNT(bad); i++) {
        assert_int_equal(call(IMAGES, opened.pointers, bad[i]),
                         on_gpu ? HIP_INVALID_VALUE : EINVAL);
        assert_int_equal(workspace_of(IMAGES, bad[i]), 0);
    }
    assert_int_equal(call(IMAGES, opened.pointers, (int64_t[]){0, 8, 8}), 0);
    assert_int_equal(seen.calls, 0);
    close_job(&opened);
}

TEST(bad_pointers_are_refused) {
    for (int number = 0; number < FIXED_JOBS; number++) {
        opened_job opened;
        open_job(number, NULL, &opened);
        const tp_buffer result = tp_result_buffer(&opened.harness.job);
        for (tp_buffer buffer = 0; buffer < TP_BUFFERS && seen.plan->schedule.count; buffer++) {
            char *good = opened.pointers[buffer];
            if (!good)
                continue;
            const bool has_bytes = tp_type_size(opened.harness.use[buffer].type) == 1;
            void *const bad[] = {NULL, buffer == result ? NULL : opened.pointers[result],
                                 has_bytes ? NULL : good + 1};
            for (int i = 0; i < COUNT(bad); i++) {
                opened.pointers[buffer] = bad[i];
                assert_int_equal(call(number, opened.pointers, NULL),
                                 on_gpu ? HIP_INVALID_VALUE : EINVAL);
            }
            opened.pointers[buffer] = good;
        }
        assert_int_equal(seen.calls, 0);
        close_job(&opened);
    }
}

TEST(gpu_of_another_wave_width_gets_an_error) {
    opened_job opened;
    use_chip(1);
    open_job(ONE_CHIP, NULL, &opened);
    assert_int_equal(call(ONE_CHIP, opened.pointers, NULL), HIP_NO_BINARY_FOR_GPU);
    assert_int_equal(seen.calls, 0);
    close_job(&opened);
    use_chip(0);
    open_job(ONE_CHIP, NULL, &opened);
    compare(&opened, TP_DATA_SMOOTH);
    close_job(&opened);
}

TEST(gpu_grids_are_split_and_stop_at_an_error) {
    tilepool_job *job;
    tilepool_plan plan;
    use_chip(0);
    assert_ok(tilepool_job_parse(launchers[HUGE_GRID].line, &job));
    assert_ok(tp_job_resolve(job, &plan.job));
    tilepool_job_destroy(job);
    assert_ok(tp_schedule_job(&plan.job, &contexts[0]->device.chip, TP_FITTED, &plan.schedule));
    void *const imaginary[TP_BUFFERS] = {
        [TP_BUFFER_X] = (void *)0x100000000000, [TP_BUFFER_Y] = (void *)0x200000000000};
    for (int failing_call = 0; failing_call < 2; failing_call++) {
        memset(&seen, 0, sizeof seen);
        seen.plan = &plan, seen.pointers = imaginary;
        seen.only_counts = true, seen.failing_call = failing_call;
        assert_int_equal(call(HUGE_GRID, imaginary, NULL), failing_call ? HIP_LAUNCH_FAILURE : 0);
        assert_true(failing_call ? seen.calls == 1 : seen.calls > 1);
        assert_int_equal(seen.launch, failing_call ? 0 : plan.schedule.count);
    }
}

int main(int argc, char **argv) {
    if (argc < 4)
        return 2;
    command_path = argv[1], compiler = (const char *const *)argv + 3;
    const tp_text targets = format("%s", argv[2]);
    for (char *chip = strtok(argv[2], ","); chip && chip_count < COUNT(chips);
         chip = strtok(NULL, ","))
        chips[chip_count++] = chip;
    on_gpu = chip_count > 1;
    for (int i = 0; i < LAUNCHERS; i++)
        launchers[i].targets = i < HUGE_GRID ? targets.chars : chips[0];
    if (on_gpu)
        launchers[IMAGES].line = STEM;
    else
        cmocka_set_skip_filter("gpu_*");
    const struct CMUnitTest tests[] = {cmocka_unit_test(fixed_shapes_give_the_librarys_bytes),
                                       cmocka_unit_test(one_header_gives_them_at_any_size),
                                       cmocka_unit_test(ranges_and_boxes_run_at_any_size_too),
                                       cmocka_unit_test(counts_past_the_plan_are_refused),
                                       cmocka_unit_test(bad_extents_are_refused),
                                       cmocka_unit_test(bad_pointers_are_refused),
                                       cmocka_unit_test(gpu_of_another_wave_width_gets_an_error),
                                       cmocka_unit_test(gpu_grids_are_split_and_stop_at_an_error)};
    return cmocka_run_group_tests(tests, build, clean_up);
}
