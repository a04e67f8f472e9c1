/* The host code of `hip` and `cuda`, on a stand-in runtime with the vendor's real compiler.
 * Arguments: the backend, a chip, the stand-in library, the compiler's variable and its library. */
#include "src/cache/table.h"
#include "src/generator/generator.h"
#include "src/plan/context.h"
#include "src/plan/plan.h"
#include "src/system/file.h"
#include "src/system/library.h"
#include "src/system/process.h"
#include "tests/runtime/helpers.h"
#include "tests/runtime/stand_in/stand_in.h"
#include <dlfcn.h>
#include <unistd.h>

static const char *backend, *chip_name, *stand_in_path, *compiler_variable;
static tp_text compiler_library;
static stand_in *runtime;
static tilepool_context *emulator;
static tp_schedule schedule; /* of the plan that is about to run */

static int load_stand_in(void **state) {
    enter_scratch(state);
    void *library = dlopen(stand_in_path, RTLD_NOW); /* no variable names it: it is just there */
    require(library);
    runtime = dlsym(library, "stand_in_state");
    emulator = open_context(OPTIONS(.device = format("emu:%s", chip_name).chars));
    return 0;
}

static int unload_stand_in(void **state) {
    tilepool_context_destroy(emulator);
    return leave_scratch(state);
}

static void become(const char *name) {
    tp_chip chip;
    assert_ok(tp_chip_find(name, &chip));
    *runtime = (stand_in){.gpus = STAND_IN_GPUS, .chip = name, .wave_width = chip.wave_width};
}

static int reset(void **state) {
    (void)state;
    become(chip_name);
    setenv(compiler_variable, compiler_library.chars, 1);
    return 0;
}

static int check_clean(void **state) {
    (void)state;
    assert_string_equal(runtime->misuse, "");
    assert_int_equal(runtime->held, 0);
    assert_int_equal(runtime->last_error, 0);
    return 0;
}

/* Kernels stay in the cache from test to test. */
static tilepool_context *open_gpu(int number) {
    return open_context(
        OPTIONS(.device = format("%s:%d", backend, number).chars, .cache_dir = "cache"));
}

static void emulate(const stand_in_launch *launch) {
    void *kernel;
    tp_origin origin;
    const tp_key *key = &schedule.launch[(runtime->launches - 1) % schedule.count].key;
    assert_ok(tp_kernels_get(emulator->kernels, key, true, &kernel, &origin));
    const tp_grid grid = {.blocks = launch->blocks, .threads = (int)launch->threads};
    assert_ok(
        emulator->device.backend->launch(&emulator->device, kernel, &grid, &launch->args, NULL));
}

TEST(results_are_right_when_the_launches_are_emulated) {
    static const char *const lines[] = {
        UNLISTED_LINE, "--grad --op min --window 3 --stride 2 --layout nhwc --shape 2x9x9x8"};
    tilepool_context *context = open_gpu(1);
    runtime->execute = emulate;
    for (int i = 0; i < COUNT(lines); i++) {
        tilepool_plan *plan = make_plan(context, lines[i]);
        assert_string_equal(plan_info(plan).origin, "compiled");
        schedule = plan->schedule;
        tilepool_plan_destroy(plan);
        runtime->launches = 0;
        assert_string_equal(verified_origin(context, lines[i]), "memory");
        assert_int_equal(runtime->launches, schedule.count);
    }
    tilepool_context_destroy(context);
}

/* Nothing is executed, so any aligned addresses serve. */
static tilepool_buffers imaginary_buffers(void) {
    return (tilepool_buffers){.size = sizeof(tilepool_buffers),
                              .x = (void *)0x100000000000,
                              .y = (void *)0x200000000000,
                              .stream = (void *)0x5700};
}

TEST(a_run_only_launches_on_its_gpu_and_the_callers_stream) {
    const tilepool_buffers buffers = imaginary_buffers();
    for (int gpu = 0; gpu < STAND_IN_GPUS; gpu++) {
        const int callers = runtime->current = 1 - gpu;
        tilepool_context *context = open_gpu(gpu);
        tilepool_plan *plan = make_plan(context, UNLISTED_LINE);
        assert_int_equal(runtime->current, callers);
        runtime->heavy_calls = runtime->launches = 0;
        assert_ok(tilepool_run(plan, &buffers));
        tilepool_plan_destroy(plan); /* a captured graph still needs the kernel */
        assert_int_equal(runtime->heavy_calls, 0);
        assert_int_equal(runtime->launches, 1);
        assert_int_equal(runtime->launch[0].gpu, gpu);
        assert_ptr_equal(runtime->launch[0].stream, buffers.stream);
        tilepool_context_destroy(context);
        assert_int_equal(runtime->current, callers);
    }
}

TEST(a_huge_grid_takes_several_launches) {
    tilepool_context *context = open_gpu(0);
    const int64_t batch = strcmp(backend, "hip") == 0 ? 1 << 4 : 1 << 11;
    tilepool_plan *plan = make_plan(
        context, format("--op max --type u8 --window 2 --shape %lldx65536x65536 --block-shape "
                        "1x1,64x1,64x1,1x1",
                        (long long)batch)
                     .chars);
    const tilepool_buffers buffers = imaginary_buffers();
    assert_ok(tilepool_run(plan, &buffers));
    assert_in_range(runtime->launches, 2, STAND_IN_MAX_LAUNCHES);
    int64_t blocks = 0;
    for (int i = 0; i < runtime->launches; i++) {
        assert_int_equal(runtime->launch[i].args.first_block, blocks);
        blocks += runtime->launch[i].blocks;
    }
    assert_int_equal(blocks, batch * 65536 * 32768 / 64);
    tilepool_plan_destroy(plan);
    tilepool_context_destroy(context);
}

TEST(gpus_are_listed_and_missing_ones_explained) {
    tilepool_device_info info = {.size = sizeof info};
    const tp_text second = format("%s:1", backend);
    for (int number = 0; strcmp(info.name, second.chars) != 0; number++)
        assert_ok(tilepool_device_describe(number, &info));
    assert_true(info.usable);
    assert_string_equal(info.description,
                        format("Stand-in 1, %s, 104 compute units", chip_name).chars);

    tilepool_context *context = NULL;
    assert_fails(
        tilepool_context_create(OPTIONS(.device = format("%s:2", backend).chars), &context),
        TILEPOOL_NO_DEVICE, second.chars);
    runtime->wave_width = 16;
    assert_fails(tilepool_context_create(OPTIONS(.device = backend), &context),
                 TILEPOOL_UNSUPPORTED, "waves of 16");
    runtime->gpus = 0;
    assert_fails(tilepool_context_create(OPTIONS(.device = backend), &context), TILEPOOL_NO_DEVICE,
                 "no device");
    assert_null(context);
}

static int compute_units(const char *chip) {
    become(chip);
    tp_device device;
    assert_ok(tp_device_open(backend, &device));
    device.backend->close(&device);
    return device.chip.compute_units;
}

TEST(hip_counts_pairs_of_compute_units_on_rdna) {
    unsetenv("GPU_ENABLE_WGP_MODE");
    assert_int_equal(compute_units("gfx942"), STAND_IN_COMPUTE_UNITS);
    assert_int_equal(compute_units("gfx1100"), 2 * STAND_IN_COMPUTE_UNITS);
    setenv("GPU_ENABLE_WGP_MODE", "0", 1);
    assert_int_equal(compute_units("gfx1100"), STAND_IN_COMPUTE_UNITS);
}

TEST(cuda_refuses_a_compiler_that_is_newer_than_the_driver) {
    runtime->driver_version = 10020;
    tilepool_context *context = open_context(OPTIONS(.device = backend));
    tilepool_plan *plan;
    assert_fails(try_plan(context, UNLISTED_LINE, &plan), TILEPOOL_UNSUPPORTED, "is for CUDA 10");
    tilepool_context_destroy(context);
}

TEST(a_chip_without_kernels_or_compiler_says_what_to_do) {
    const bool amd = strcmp(backend, "hip") == 0;
    become(amd ? "gfx1299" : "sm_999");
    tilepool_plan *plan;
    for (int missing = 0; missing < 2; missing++) {
        if (missing)
            setenv(compiler_variable, "./absent.so", 1);
        tilepool_context *context = open_gpu(0);
        assert_fails(try_plan(context, UNLISTED_LINE, &plan), TILEPOOL_UNSUPPORTED,
                     missing ? "absent.so" : "does not know");
        assert_contains(tilepool_error(), amd ? "-DGPU_TARGETS=gfx1299" : "tilepool compile");
        tilepool_context_destroy(context);
    }
}

/* The stand-in, under another name, is only in the newer of two releases. */
TEST(a_library_is_found_in_the_newest_release_of_the_core_sdk) {
    const tp_library_search search = {"libvendor", "TILEPOOL_VENDOR_LIBRARY",
                                      .usual_root = "./rocm", .versions = {".7"}};
    Dl_info other;
    void *library;
    require(dladdr((const void *)_assert_true, &other));
    assert_ok(tp_folder_make("rocm/core-7.14/lib"));
    assert_ok(tp_folder_make("rocm/core-10.0/lib"));
    require(symlink(other.dli_fname, "rocm/core-7.14/lib/libvendor.so.7") == 0);
    require(symlink(stand_in_path, "rocm/core-10.0/lib/libvendor.so.7") == 0);
    assert_ok(tp_library_open(&search, NULL, &library));
    assert_ptr_equal(dlsym(library, "stand_in_state"), runtime);
}

TEST(a_compiler_that_never_ends_is_left_behind) {
    setenv(compiler_variable, stand_in_path, 1);
    setenv("TILEPOOL_COMPILE_TIMEOUT", "0.1", 1);
    runtime->compiler_hangs = true;
    runtime->code = "";
    runtime->code_size = 1;
    tilepool_context *context = open_gpu(0);
    const int held = runtime->held;
    tilepool_plan *plan;
    assert_fails(try_plan(context, OWN_KERNEL_LINE, &plan), TILEPOOL_FAILED, "did not finish");
    unsetenv("TILEPOOL_COMPILE_TIMEOUT");
    while (runtime->held == held) /* until the compiler has its program */
        usleep(1000);
    tilepool_context_destroy(context);
    runtime->compiler_hangs = false;
    while (runtime->held)
        usleep(1000);
}

TEST(a_cache_that_was_filled_without_a_gpu_serves_without_a_compiler) {
    char log[TP_OUTPUT_CAPACITY];
    const char *const compile[] = {TILEPOOL_COMMAND, "compile",     "list.txt", "--target",
                                   chip_name,        "--cache-dir", "shipped",  NULL};
    write_text("list.txt", UNLISTED_LINE "\n");
    assert_ok(tp_process_run_for(compile, 600, log));
    setenv(compiler_variable, "/no/such/library", 1);
    tilepool_context *context = open_context(OPTIONS(.device = backend, .cache_dir = "shipped"));
    tilepool_plan *plan = make_plan(context, UNLISTED_LINE);
    assert_string_equal(plan_info(plan).origin, "cache");
    tilepool_plan_destroy(plan);
    tilepool_context_destroy(context);
}

static tilepool_status do_nothing(void *user) {
    (void)user;
    return TILEPOOL_OK;
}

static tilepool_status use_gpu(tilepool_context **context) {
    if (!*context) {
        const tilepool_status status = tilepool_context_create(OPTIONS(.device = backend), context);
        if (status != TILEPOOL_OK)
            return status;
    }
    runtime->current = 1;
    const tilepool_status status = try_line(*context, OWN_KERNEL_LINE, NULL);
    tp_device *device = &(*context)->device;
    double seconds = 0;
    if (status != TILEPOOL_OK)
        return status;
    if (device->backend->time(device, do_nothing, NULL, &seconds) != TILEPOOL_OK)
        return TILEPOOL_FAILED;
    assert_true(seconds == 0.25);
    return TILEPOOL_OK;
}

TEST(each_vendor_call_fails_in_turn) {
    tilepool_context *context = open_gpu(0);
    tilepool_plan *plan = make_plan(context, OWN_KERNEL_LINE);
    schedule = plan->schedule;
    char *source;
    tp_code code;
    assert_ok(tp_generate(&schedule.launch[0].key, &context->device.chip, &source));
    assert_ok(context->device.backend->compile(&context->device, source, &code));
    tilepool_plan_destroy(plan);
    tilepool_context_destroy(context);
    setenv(compiler_variable, stand_in_path, 1);

    int errors = 0;
    for (int turn = 1, calls = 1; turn <= calls; turn++) {
        become(chip_name);
        runtime->code = code.bytes;
        runtime->code_size = code.size;
        runtime->execute = emulate;
        runtime->failing_call = turn;
        context = NULL;
        if (use_gpu(&context) != TILEPOOL_OK) {
            errors++;
            assert_contains(tilepool_error(), "made to fail");
            assert_ok(use_gpu(&context));
        }
        calls = runtime->calls;
        runtime->failing_call = 0;
        tilepool_context_destroy(context);
        check_clean(NULL);
    }
    assert_true(errors >= 30);
    free((void *)code.bytes);
    free(source);
}

TEST(every_built_in_code_object_loads) {
    int loaded = 0;
    const struct tp_table_entry *entry = tp_builtin_kernels.entries;
    for (; strcmp(backend, "hip") == 0 && entry && entry->chip; entry++) {
        if (entry->function)
            continue;
        become(entry->chip);
        runtime->takes_any_name = true;
        tp_device device;
        void *kernel;
        assert_ok(tp_device_open("hip", &device));
        const tp_code code = {.bytes = entry->bytes, .size = entry->size};
        if (device.backend->load(&device, &(tp_key){.pipeline = "span", .generic = 1}, &code,
                                 &kernel) != TILEPOOL_OK)
            stop("%s\n%s", runtime->misuse, entry->prelude);
        device.backend->unload(&device, kernel);
        device.backend->close(&device);
        loaded++;
    }
    if (!loaded)
        skip();
    runtime->takes_any_name = false;
    tilepool_context *context =
        open_context(OPTIONS(.device = "hip", .kernels = TILEPOOL_KERNELS_GENERIC));
    tilepool_plan *plan = make_plan(context, UNLISTED_LINE);
    assert_string_equal(plan_info(plan).origin, "generic");
    const tilepool_buffers buffers = imaginary_buffers();
    assert_ok(tilepool_run(plan, &buffers));
    tilepool_plan_destroy(plan);
    tilepool_context_destroy(context);
}

int main(int argc, char **argv) {
    if (argc != 6)
        return 2;
    backend = argv[1], chip_name = argv[2], stand_in_path = argv[3], compiler_variable = argv[4];
    compiler_library = format("%s", getenv(argv[4]) ? getenv(argv[4]) : argv[5]);
#define CASE(name) cmocka_unit_test_setup_teardown(name, reset, check_clean)
    const struct CMUnitTest tests[] = {
        CASE(results_are_right_when_the_launches_are_emulated),
        CASE(a_run_only_launches_on_its_gpu_and_the_callers_stream),
        CASE(a_huge_grid_takes_several_launches),
        CASE(gpus_are_listed_and_missing_ones_explained),
        CASE(hip_counts_pairs_of_compute_units_on_rdna),
        CASE(cuda_refuses_a_compiler_that_is_newer_than_the_driver),
        CASE(a_chip_without_kernels_or_compiler_says_what_to_do),
        CASE(a_cache_that_was_filled_without_a_gpu_serves_without_a_compiler),
        CASE(a_library_is_found_in_the_newest_release_of_the_core_sdk),
        CASE(a_compiler_that_never_ends_is_left_behind),
        CASE(each_vendor_call_fails_in_turn),
        CASE(every_built_in_code_object_loads)};
    cmocka_set_skip_filter(strcmp(backend, "hip") == 0 ? "cuda_*" : "hip_*");
    return cmocka_run_group_tests(tests, load_stand_in, unload_stand_in);
}
