/* GPU kernels compile without warnings. Arguments: hipcc, hiprtc, clang or nvrtc; its program or
 * library; and a chip. In each direction it tries each operation, float type and pipeline, or with
 * TILEPOOL_TEST_ALL each pair of operation and type, and the generic kernels too. */
#include "problems/error.h"
#include "problems/flags.h"
#include "problems/op_file.h"
#include "problems/op_log.h"
#include "src/compiler/rtc.h"
#include "src/generator/generator.h"
#include "src/policy/generic_keys.h"
#include "src/policy/schedule.h"
#include "src/system/file.h"
#include "src/system/process.h"
#include "tests/runtime/helpers.h"
#include "tests/support/mistakes.h"
#include <dlfcn.h>
#include <stdio.h>

static const char *const ops[] = {
    "max --output-index", "min --nan skip", "absmax", "sum", "sumsq", "avg", "lp --p 3"};
static const char *const types[] = {"f32",    "f16",    "bf16",       "f64",
                                    "f8e4m3", "f8e5m2", "f8e4m3fnuz", "f8e5m2fnuz"};
static const char *const layers[] = {
    "--window 3 --stride 2 --pad 1 --layout nhwc --shape 8x56x56x64",
    "--window 2 --shape 8x3x57x57",
    "--window global --shape 8x64x28x28",
    "--window 2 --pad 1 --layout nhwc --shape 2x9x9x9x5",
    "--window 31 --stride 1 --pad 15 --shape 1x3x128x128",
    "--adaptive 6 --layout nhwc --shape 2x60x60x32",
    "--window 3 --stride 1 --pad 1 --shape 4x16x64x64",
    "--window 9 --shape 2x4x99x99 --block-shape 2x2,2x1024,1x512,1x8"};

static const char *compiler, *program;
static tp_chip chip;
static tp_rtc rtc;
static bool everything;

static bool uses(const char *name) {
    return strcmp(compiler, name) == 0;
}

static int set_up(void **state) {
    enter_scratch(state);
    setenv("HIP_PLATFORM", "amd", 1);
    if (!strstr(compiler, "rtc"))
        return 0;
    const char *variable = uses("hiprtc") ? "TILEPOOL_HIPRTC_LIBRARY" : "TILEPOOL_NVRTC_LIBRARY";
    const void *runtime = NULL;
    if (strstr(program, "libamdhip64") && !getenv(variable)) /* ROCm 5 has hiprtc in there */
        runtime = dlsym(dlopen(program, RTLD_NOW), "hipInit");
    else
        setenv(variable, program, 0);
    char identity[TP_IDENTITY_CAPACITY];
    assert_ok(tp_rtc_open(&chip, runtime, &rtc, identity));
    print_message("%s\n", identity);
    return 0;
}

/* Leaves what a compiler program makes in the file `output`. */
static void run_compiler(const char *source) {
    const tp_text target = format("--offload-arch=%s", chip.name);
    tp_command command = {0};
    TP_COMMAND_ADD(&command, program, target.chars, "-O3", "-Wall", "-Wextra", "-o", "output");
    if (uses("clang"))
        TP_COMMAND_ADD(&command, "-x", "hip", "--cuda-device-only", "-nogpuinc", "-nogpulib", "-S");
    else
        TP_COMMAND_ADD(&command, "--genco", "-std=c++17");
#ifdef ROCPRIM_DIR
    if (uses("hipcc") && strstr(source, "pipeline: tile"))
        TP_COMMAND_ADD(&command, "-DTILEPOOL_USE_ROCPRIM", "-idirafter", ROCPRIM_DIR);
#endif
    tp_add_strictness(source, &command);
    TP_COMMAND_ADD(&command, "kernel.hip");
    char log[TP_OUTPUT_CAPACITY];
    write_text("kernel.hip", source);
    assert_ok(tp_process_run(command.argument, log));
    if (strstr(log, "warning"))
        stop("%s\n", log);
}

static void compile(const tp_key *key) {
    char *source, *code;
    fflush(stdout); /* a compiler library may crash */
    assert_ok(tp_generate(key, &chip, &source));
    if (rtc.name) {
        bool warned;
        size_t size;
        assert_ok(tp_rtc_compile(&rtc, source, &warned, &code, &size));
        if (warned)
            stop("%s\n", tilepool_error());
        assert_memory_equal(code, "\177ELF", 4);
        free(code);
    } else {
        run_compiler(source);
    }
    free(source);
}

/* Compiles the line's main kernel, or with `everything` all of them. False if the policy refuses
 * the line. */
static bool compile_line_with(const char *op_source, const char *line) {
    tilepool_job *given;
    tp_job job;
    tp_schedule schedule;
    assert_ok(tp_job_parse_with_op(line, op_source, NULL, &given));
    assert_ok(tp_job_resolve(given, &job));
    if (tp_schedule_job(&job, &chip, TP_FITTED, &schedule) != TILEPOOL_OK) {
        tilepool_job_destroy(given);
        return false;
    }
    print_message("%s\n", line);
    for (int i = 0; i < schedule.count; i++)
        if (everything || i == schedule.main)
            compile(&schedule.launch[i].key);
    tilepool_job_destroy(given);
    return true;
}

static bool compile_line(const char *line) {
    return compile_line_with(NULL, line);
}

/* The counts of operations and types have no common factor, so `number` runs through all pairs.
 * TP_PIPELINES leaves the choice to the policy. */
static bool compile_case(const char *direction, int number, tp_pipeline pipeline) {
    for (int i = 0; i < COUNT(layers); i++) {
        tp_text line = format("%s--op %s --type %s %s", direction, ops[number % COUNT(ops)],
                              types[number % COUNT(types)],
                              layers[(number + number / COUNT(layers) + i) % COUNT(layers)]);
        if (pipeline != TP_PIPELINES)
            tp_append(&line, " --pipeline %s", tp_pipeline_name(pipeline));
        if (compile_line(line.chars))
            return true;
    }
    return false;
}

static void compile_direction(const char *direction) {
    enum { PAIRS = COUNT(ops) * COUNT(types) };
    const int first = (compiler[3] + chip.name[4]) % PAIRS; /* so that targets try other pairs */
    const int last = first + (everything ? PAIRS : COUNT(types));
    bool tried[TP_PIPELINES] = {false};
    for (int number = first; number < last; number++) {
        const tp_pipeline pipeline = number % TP_PIPELINES;
        if (compile_case(direction, number, pipeline))
            tried[pipeline] = true;
        else
            assert_true(compile_case(direction, number, TP_PIPELINES));
    }
    for (tp_pipeline pipeline = 0; pipeline < TP_PIPELINES; pipeline++)
        for (int number = first; number < last && !tried[pipeline]; number++)
            tried[pipeline] = compile_case(direction, number, pipeline);
    assert_true(tried[TP_PIPELINE_TILE] && tried[TP_PIPELINE_SPAN] && tried[TP_PIPELINE_PATCH] &&
                tried[TP_PIPELINE_CROSS] && tried[TP_PIPELINE_SCAN]);
    assert_true(tried[TP_PIPELINE_ROUTE] || !*direction);
}

TEST(forward) {
    compile_direction("");
}

TEST(backward) {
    compile_direction("--grad ");
}

/* clang 22 can loop for ever on these, for gfx11 and gfx12. */
TEST(single_bytes_become_floats) {
    assert_true(compile_line("--op sum --type f8e4m3 --window 2 --pad 1 --layout nhwc "
                             "--shape 2x9x9x9x5 --pipeline span"));
}

TEST(masks_endings_unpooling_and_integers) {
    static const char *const problems[] = {
        "--op avg --mask-shape 8x56x56x1 --type bf16 --scale 2 --blend 1",
        "--grad --op avg --nan omit",
        "--unpool --type i64",
        "--op avg --type u64 --clamp 0,inf",
        "--nan omit",
        "--op absmax --type i16 --clamp 0,6 --pipeline span",
        "--op min --type bool --mask-shape 8x56x56x64 --pipeline span"};
    for (int i = 0; i < COUNT(problems); i++)
        assert_true(compile_line(format("%s %s", problems[i], layers[0]).chars));
}

/* Each walk of `tile` and each form of `spread`. */
TEST(whole_axes) {
    static const char *const lines[] = {
        "--op avg --window global --type f16 --shape 2x8x7x7 --mask-shape 2x8x7x7",
        "--window global --output-index --type i8 --shape 2x3x7x7",
        "--op avg --adaptive 2 --type bf16 --layout nhwc --shape 2x40x40x64",
        "--grad --window global --output-index --type f16 --shape 2x19x7x7",
        "--grad --op avg --adaptive 6 --type f16 --shape 2x9x16x16"};
    for (int i = 0; i < COUNT(lines); i++)
        assert_true(compile_line(lines[i]));
}

/* Lanes along C and along W, in each direction. */
TEST(ranges) {
    static const char *const lines[] = {"--op avg --type bf16 --layout nwc --shape 1x9000x64",
                                        "--output-index --shape 1x1x9000",
                                        "--grad --output-index --layout nwc --shape 1x9000x64",
                                        "--grad --op avg --type f16 --shape 1x3x9000"};
    for (int i = 0; i < COUNT(lines); i++)
        assert_true(compile_line(format("--ranges 50 %s", lines[i]).chars));
}

/* A border is read in a launch after the main one. */
TEST(borders_and_counts) {
    static const char *const lines[] = {"--output-index --border reflect --layout nhwc",
                                        "--grad --op avg --border wrap",
                                        "--op std --nan omit --min-count 5 --border 1.5"};
    const bool before = everything;
    everything = true;
    for (int i = 0; i < COUNT(lines); i++)
        assert_true(compile_line(
            format("--window 3 --stride 1 --pad 1 --shape 2x16x16x16 %s", lines[i]).chars));
    everything = before;
}

TEST(own_operations) {
    static const char *const cases[][2] = {
        {"logsumexp", ""}, {"logsumexp", "--grad"}, {"variance", ""}, {"hinge", "--grad"}};
    for (int i = 0; i < COUNT(cases); i++) {
        char *text;
        assert_ok(tp_op_file_read(format(EXAMPLE_OPS "/%s.h", cases[i][0]).chars, &text));
        assert_true(compile_line_with(text, format("%s %s", cases[i][1], layers[i]).chars));
        free(text);
    }
    assert_true(compile_line_with(SCALARS_IN_STATES, layers[2]));
}

static void check_mistake(const char *op_source) {
    tilepool_job *given;
    tp_job job;
    tp_schedule schedule;
    char *source, *code;
    size_t size;
    assert_ok(tp_job_parse_with_op(layers[0], op_source, "op.h", &given));
    assert_ok(tp_job_resolve(given, &job));
    assert_ok(tp_schedule_job(&job, &chip, TP_FITTED, &schedule));
    assert_ok(tp_generate(&schedule.launch[0].key, &chip, &source));
    require_that(tp_rtc_compile(&rtc, source, NULL, &code, &size) == TP_BAD_SOURCE, "%s",
                 op_source);
    tp_op_shorten_error(&job.op);
    assert_contains(tilepool_error(), "op.h:3: ");
    free(source);
    tilepool_job_destroy(given);
}

TEST(mistakes_in_own_operations) {
    if (!rtc.name)
        skip();
    for (int i = 0; i < COUNT(MISTAKES); i++)
        check_mistake(MISTAKES[i]);
}

TEST(boxes) {
    const bool before = everything;
    everything = true; /* this job has both of the launches that prepare boxes */
    assert_true(compile_line("--roi-align 7 --max-boxes 9 --grad --shape 2x256x25x42"));
    everything = before;
    assert_true(compile_line("--roi-pool 7 --max-boxes 9 --output-index --type bf16 "
                             "--layout nhwc --shape 2x25x42x256"));
    if (!everything)
        return;
    assert_true(compile_line("--roi-align 7 --max-boxes 9 --type f16 --shape 2x256x25x42"));
    assert_true(compile_line("--roi-pool 7 --max-boxes 9 --grad --type f64 --shape 2x3x25x42"));
}

TEST(generic) {
    tp_key keys[TP_MAX_GENERIC_KEYS];
    const int count = tp_generic_keys(&chip, keys);
    for (int i = 0; i < (everything ? count : 1); i++)
        compile(&keys[i]);
}

TEST(the_resnet_stem_has_64_bytes_in_flight_without_scratch) {
    for (int type = 0; type < 2; type++) {
        assert_true(compile_line(
            format("--type %s --window 3 --stride 2 --pad 1 --layout nhwc --shape 256x112x112x64",
                   types[type])
                .chars));
        char *assembly;
        size_t size;
        assert_ok(tp_file_read("output", &assembly, &size));
        int bytes = 0;
        const char *wait = strstr(assembly, "vmcnt("), *load = "\tglobal_load_dwordx";
        for (const char *at = strstr(assembly, load); at && at < wait; at = strstr(at + 1, load))
            bytes += 4 * (at[strlen(load)] - '0');
        assert_true(bytes >= 64);
        assert_non_null(strstr(assembly, ".private_segment_fixed_size: 0\n"));
        free(assembly);
    }
}

int main(int argc, char **argv) {
    if (argc != 4 || tp_chip_find(argv[3], &chip) != TILEPOOL_OK)
        return 2;
    compiler = argv[1], program = argv[2];
    everything = getenv("TILEPOOL_TEST_ALL");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(forward),
        cmocka_unit_test(backward),
        cmocka_unit_test(masks_endings_unpooling_and_integers),
        cmocka_unit_test(whole_axes),
        cmocka_unit_test(ranges),
        cmocka_unit_test(borders_and_counts),
        cmocka_unit_test(boxes),
        cmocka_unit_test(own_operations),
        cmocka_unit_test(mistakes_in_own_operations),
        cmocka_unit_test(generic),
        cmocka_unit_test(single_bytes_become_floats),
        cmocka_unit_test(the_resnet_stem_has_64_bytes_in_flight_without_scratch)};
    if (!uses("clang") || strcmp(chip.name, "gfx942") != 0)
        cmocka_set_skip_filter("the_resnet_stem*");
    return cmocka_run_group_tests(tests, set_up, leave_scratch);
}
