/* Launchers, all in one file, compile without a warning and give the library's very bytes. A GPU's
 * launches go from the compiled host code to the emulator.
 * Arguments: the command, a file of jobs, the target, and the compiler with its flags. */
#include "problems/flags.h"
#include "problems/op_file.h"
#include "problems/text.h"
#include "src/backend/emu.h"
#include "src/generator/generator.h"
#include "src/harness/harness.h"
#include "src/plan/context.h"
#include "src/plan/plan.h"
#include "src/system/file.h"
#include "src/system/process.h"
#include "tests/command/scratch.h"
#include "tests/launcher/hip_runtime.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { MAX_JOBS = 64, HIP_INVALID_VALUE = 1, HIP_LAUNCH_FAILURE = 719 };

#define STREAM ((void *)0x5700)
#define HUGE_LINE "--type u8 --window 2 --shape 3x5x4000000x1024 --block-shape 1x1,64x1,64x1,1x1"

typedef int launcher(void *const pointers[TP_BUFFERS], void *stream);

static const char *target, *const *compiler;
static const char *lines[MAX_JOBS + 1];
static int job_count; /* for a GPU, HUGE_LINE follows them */
static bool on_gpu;
static tilepool_context *context;
static void *library;
static char *object;
static size_t object_size;

/* What the launches of a GPU are held to, and how far they have come. */
static struct {
    const tilepool_plan *plan;
    bool only_counts;
    int failing_call, calls, launch;
    int64_t blocks;
} seen;

__attribute__((format(printf, 1, 2))) static tp_text format(const char *pattern, ...) {
    tp_text text = {0};
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(text.chars, sizeof text.chars, pattern, arguments);
    va_end(arguments);
    return text;
}

int on_hip_launch(const hip_launch *given) {
    if (++seen.calls == seen.failing_call)
        return HIP_LAUNCH_FAILURE;
    require(seen.launch < seen.plan->schedule.count);
    const tp_launch *launch = &seen.plan->schedule.launch[seen.launch];
    char name[TP_KERNEL_NAME_CAPACITY];
    tp_kernel_name(&launch->key, name);
    assert_contains(given->kernel, format("_%d_%s", seen.launch, name).chars);
    const tp_text descriptor = format("%s.kd", given->kernel);
    require(memmem(object, object_size, descriptor.chars, strlen(descriptor.chars)));
    assert_ptr_equal(given->stream, STREAM);
    assert_int_equal(given->threads, launch->key.threads);

    tp_args args;
    memcpy(&args, given->args, launch->args_bytes);
    assert_int_equal(args.first_block, seen.blocks);
    seen.blocks += given->blocks;
    tp_device *device = &context->device;
    const tp_grid grid = {.blocks = given->blocks, .threads = (int)given->threads};
    if (!seen.only_counts)
        assert_ok(
            device->backend->launch(device, seen.plan->kernel[seen.launch], &grid, &args, NULL));
    const int64_t units = seen.plan->job.x.extent[0] * launch->items_per_sample;
    if (seen.blocks == tp_ceil_div(units, launch->items_per_block))
        seen.launch++, seen.blocks = 0;
    return 0;
}

/* Spells the documented signature out, so that another does not compile. */
static void write_caller(FILE *program, int number) {
    const bool backward = strstr(lines[number], "--grad") || strstr(lines[number], "--unpool");
    const bool masked = strstr(lines[number], "--mask-shape");
    const tp_text pointers =
        backward ? format("p[%d], p[%d], p[%d], p[%d]", TP_BUFFER_Y, TP_BUFFER_X, TP_BUFFER_INDICES,
                          TP_BUFFER_DX)
                 : format("p[%d], p[%d], p[%d]", TP_BUFFER_X, TP_BUFFER_Y, TP_BUFFER_INDICES);
    fprintf(program,
            "EXPORT long long bytes%1$d(void) { return job%1$d_workspace_bytes; }\n"
            "EXPORT int call%1$d(void *const *p, void *stream) {\n"
            "    int (*const typed)(%2$s, void *, void *%3$s) = job%1$d;\n"
            "    return typed(%4$s, p[%5$d], stream%6$s);\n}\n",
            number,
            backward ? "const void *, const void *, const void *, void *"
                     : "const void *, void *, void *",
            masked ? ", const void *" : "", pointers.chars, TP_BUFFER_WORKSPACE,
            masked ? format(", p[%d]", TP_BUFFER_MASK).chars : "");
}

static void write_program(const char *path) {
    FILE *program = fopen(path, "w");
    require(program);
    fprintf(program, "#define EXPORT %s\nint run(int pair) { return pair; }\n",
            on_gpu ? "extern \"C\"" : "");
    for (int i = 0; i < job_count + on_gpu; i++) {
        succeeds(format("gen %s --target %s --launcher job%d", lines[i], target, i).chars);
        write_file(format("job%d.h", i).chars, output, strlen(output));
        fprintf(program, "#include \"job%1$d.h\"\n#include \"job%1$d.h\"\n", i);
        write_caller(program, i);
    }
    require(fclose(program) == 0);
}

static int build(void **state) {
    enter_scratch(state);
    require(symlink(SOURCE_DIR "/tests", "tests") == 0);
    const char *program = on_gpu ? "program.cpp" : "program.c";
    write_program(program);
    tp_command command = {0};
    tp_command_add(&command, compiler);
    TP_COMMAND_ADD(&command, "-Wall", "-Wextra", "-Werror", "-fPIC", program, "-o");
    char log[TP_OUTPUT_CAPACITY];
    if (on_gpu) {
        TP_COMMAND_ADD(&command, "program.o", "-c");
        assert_ok(tp_process_run(command.argument, log));
        assert_ok(tp_file_read("program.o", &object, &object_size));
        command = (tp_command){0};
        TP_COMMAND_ADD(&command, C_COMPILER, "program.o", "-o");
    }
    TP_COMMAND_ADD(&command, "program.so", "-shared", "-lm");
    assert_ok(tp_process_run(command.argument, log));
    library = dlopen("./program.so", RTLD_NOW);
    require_that(library, "%s", dlerror());
    const tp_text device = on_gpu ? format("emu:%s", target) : format("cpu");
    assert_ok(tilepool_context_create(
        &(tilepool_options){.size = sizeof(tilepool_options), .device = device.chars}, &context));
    return 0;
}

static int clean_up(void **state) {
    tilepool_context_destroy(context);
    free(object);
    return leave_scratch(state);
}

static void *find(const char *stem, int number) {
    void *function = dlsym(library, format("%s%d", stem, number).chars);
    require(function);
    return function;
}

static int call(int number, void *const pointers[TP_BUFFERS]) {
    return ((launcher *)find("call", number))(pointers, STREAM);
}

typedef struct opened_job {
    char *op_text;
    tilepool_job *job;
    tp_harness harness;
    void *pointers[TP_BUFFERS];
} opened_job;

static void open_job(int number, opened_job *opened) {
    char op_file[128] = "";
    int skipped = 0;
    opened->op_text = NULL;
    if (sscanf(lines[number], "--op-file %127s%n", op_file, &skipped) == 1)
        assert_ok(tp_op_file_read(op_file, &opened->op_text));
    assert_ok(tp_job_parse_with_op(lines[number] + skipped, opened->op_text, NULL, &opened->job));
    assert_ok(tp_harness_open(&opened->harness, context, opened->job, 64));
    for (tp_buffer buffer = 0; buffer < TP_BUFFERS; buffer++)
        opened->pointers[buffer] = tp_harness_host(&opened->harness, buffer);
    memset(&seen, 0, sizeof seen);
    seen.plan = opened->harness.plan;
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

static void compare(int number, opened_job *opened, tp_data data) {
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
    assert_int_equal(call(number, opened->pointers), 0);
    require(!on_gpu || seen.launch == harness->plan->schedule.count);
    for (tp_buffer buffer = 0; buffer < TP_BUFFER_WORKSPACE; buffer++) {
        const tp_storage *storage = &harness->storage[buffer];
        require_that(!expected[buffer] ||
                         memcmp(expected[buffer], storage->host, storage->bytes) == 0,
                     "%s differs: %s", harness->use[buffer].name, lines[number]);
        free(expected[buffer]);
    }
}

TEST(results_are_the_librarys) {
    int max_launches = 0;
    for (int number = 0; number < job_count; number++) {
        opened_job opened;
        open_job(number, &opened);
        const tp_schedule *schedule = &opened.harness.plan->schedule;
        assert_int_equal(((long long (*)(void))find("bytes", number))(), schedule->workspace_bytes);
        max_launches = schedule->count > max_launches ? schedule->count : max_launches;
        compare(number, &opened, TP_DATA_SMOOTH);
        compare(number, &opened, TP_DATA_TIES);
        close_job(&opened);
    }
    assert_true(max_launches > 1);
}

TEST(bad_pointers_are_refused) {
    const int invalid = on_gpu ? HIP_INVALID_VALUE : EINVAL;
    for (int number = 0; number < job_count; number++) {
        opened_job opened;
        open_job(number, &opened);
        const tp_buffer result = tp_result_buffer(&opened.harness.job);
        for (tp_buffer buffer = 0; buffer < TP_BUFFERS && seen.plan->schedule.count; buffer++) {
            char *good = opened.pointers[buffer];
            if (!good)
                continue;
            void *const bad[] = {NULL, buffer == result ? NULL : opened.pointers[result],
                                 buffer == TP_BUFFER_MASK ? NULL : good + 4};
            for (int i = 0; i < COUNT(bad); i++) {
                opened.pointers[buffer] = bad[i];
                assert_int_equal(call(number, opened.pointers), invalid);
            }
            opened.pointers[buffer] = good;
        }
        assert_int_equal(seen.calls, 0);
        close_job(&opened);
    }
}

TEST(gpu_grids_are_split_and_stop_at_an_error) {
    tilepool_job *job;
    tilepool_plan plan;
    assert_ok(tilepool_job_parse(HUGE_LINE, &job));
    assert_ok(tp_job_resolve(job, &plan.job));
    tilepool_job_destroy(job);
    assert_ok(tp_schedule_job(&plan.job, &context->device.chip, TP_FITTED, &plan.schedule));
    void *const imaginary[TP_BUFFERS] = {
        [TP_BUFFER_X] = (void *)0x100000000000, [TP_BUFFER_Y] = (void *)0x200000000000};
    for (int failing_call = 0; failing_call < 2; failing_call++) {
        memset(&seen, 0, sizeof seen);
        seen.plan = &plan, seen.only_counts = true, seen.failing_call = failing_call;
        assert_int_equal(call(job_count, imaginary), failing_call ? HIP_LAUNCH_FAILURE : 0);
        assert_true(failing_call ? seen.calls == 1 : seen.calls > 1);
        assert_int_equal(seen.launch, failing_call ? 0 : plan.schedule.count);
    }
}

int main(int argc, char **argv) {
    static char *text;
    size_t size;
    if (argc < 5 || tp_file_read(argv[2], &text, &size) != TILEPOOL_OK)
        return 2;
    for (char *line = strtok(text, "\n"); line && job_count < MAX_JOBS; line = strtok(NULL, "\n"))
        lines[job_count++] = line;
    lines[job_count] = HUGE_LINE;
    command_path = argv[1], target = argv[3], compiler = (const char *const *)argv + 4;
    on_gpu = strcmp(target, "cpu") != 0;
    const struct CMUnitTest tests[] = {cmocka_unit_test(results_are_the_librarys),
                                       cmocka_unit_test(bad_pointers_are_refused),
                                       cmocka_unit_test(gpu_grids_are_split_and_stop_at_an_error)};
    if (!on_gpu)
        cmocka_set_skip_filter("gpu_*");
    return cmocka_run_group_tests(tests, build, clean_up);
}
