/* The emulator takes the native paths that a chip's own shim takes, and gets right answers. */
#include "problems/flags.h"
#include "src/generator/generator.h"
#include "src/harness/harness.h"
#include "src/policy/schedule.h"
#include "src/system/file.h"
#include "src/system/process.h"
#include "tests/runtime/helpers.h"

/* The macros that choose a path in the kernel text, as a compiler with this one of its own sees
 * them. Widening bytes only works round a compiler's fault, and so has no model. */
static tp_text paths_of(const tp_key *key, const tp_chip *chip, const char *compilers_macro) {
    static const char *const starts[] = {"#define TP_NATIVE_", "#define TP_BITS_ARE_ORDERED 1",
                                         "#define tp_reciprocal_f32"};
    char *source, *macros, log[TP_OUTPUT_CAPACITY];
    size_t size;
    assert_ok(tp_generate(key, chip, &source));
    write_text("kernel.c", source);
    const char *const command[] = {
        C_COMPILER,      "-E",       "-dM", "-w",     "-D__clang_major__=22",
        compilers_macro, "kernel.c", "-o",  "macros", NULL};
    assert_ok(tp_process_run_for(command, 60, log));
    assert_ok(tp_file_read("macros", &macros, &size));
    tp_text found = {0};
    for (int i = 0; i < COUNT(starts); i++) {
        for (const char *at = macros; (at = strstr(at, starts[i])); at++) {
            const char *name = at + strlen("#define ");
            if (strncmp(name, "TP_NATIVE_WIDEN_8", strlen("TP_NATIVE_WIDEN_8")) != 0)
                tp_append(&found, "%.*s ", (int)strcspn(name, " ("), name);
        }
    }
    free(source);
    free(macros);
    return found;
}

static void assert_has_all(const tp_text *paths, tp_text wanted) {
    for (char *rest, *name = strtok_r(wanted.chars, " ", &rest); name;
         name = strtok_r(NULL, " ", &rest))
        assert_contains(paths->chars, name);
}

static void compare_paths(const char *chip_name, const char *compilers_macro, const char *type) {
    tp_text line =
        format("--window 2 --layout nhwc --shape 8x8x8x64 --pipeline span --type %s", type);
    tp_flags flags = {0};
    tp_described_job described;
    tp_chip chip;
    tp_schedule schedule;
    assert_ok(tp_flags_split(line.chars, &flags));
    assert_ok(tp_flags_describe(&flags, &described));
    assert_ok(tp_chip_find(chip_name, &chip));
    assert_ok(tp_schedule_job(&described.resolved, &chip, TP_FITTED, &schedule));
    const tp_text real = paths_of(&schedule.launch[0].key, &chip, compilers_macro);
    chip.emulated = true;
    const tp_text emulated = paths_of(&schedule.launch[0].key, &chip, "-DUNUSED");
    assert_contains(real.chars, "TP_NATIVE_TO_F16");
    assert_has_all(&emulated, real);
    assert_has_all(&real, emulated);
}

TEST(the_emulator_has_the_paths_of_each_chip) {
    static const char *const chips[][2] = {
        {"gfx942", "-D__gfx942__"},       {"gfx950", "-D__gfx950__"},
        {"gfx1100", "-D__GFX11__"},       {"gfx1201", "-D__GFX12__"},
        {"sm_75", "-D__CUDA_ARCH__=750"}, {"sm_90", "-D__CUDA_ARCH__=900"}};
    static const char *const types[] = {"f64", "f32", "bf16", "i16"};
    for (int chip = 0; chip < COUNT(chips); chip++)
        for (int type = 0; type < COUNT(types); type++)
            compare_paths(chips[chip][0], chips[chip][1], types[type]);
}

TEST(those_paths_are_right_on_nan_and_infinities) {
    static const char *const cases[][2] = {
        {"emu:sm_90", "--op max --type f16 --pipeline span"},
        {"emu:sm_90", "--op min --type bf16 --nan skip --pipeline span"},
        {"emu:sm_90", "--op absmax --type f16 --out-type bf16 --pipeline span"},
        {"emu:gfx950", "--op max --type bf16"},
        {"emu:gfx1201", "--op min --type f64"}};
    for (int i = 0; i < COUNT(cases); i++) {
        tilepool_context *context = open_context(OPTIONS(.device = cases[i][0]));
        tilepool_job *job;
        tp_harness harness;
        const tp_text line = format(
            "%s --window 3 --stride 2 --pad 1 --layout nhwc --shape 2x13x15x16", cases[i][1]);
        assert_ok(tilepool_job_parse(line.chars, &job));
        assert_ok(tp_harness_open(&harness, context, job, 0));
        tp_harness_fill(&harness, TP_DATA_SPECIAL, 1);
        assert_ok(tp_harness_run(&harness));
        assert_ok(tp_harness_verify(&harness, NULL));
        tp_harness_close(&harness);
        tilepool_job_destroy(job);
        tilepool_context_destroy(context);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_emulator_has_the_paths_of_each_chip),
        cmocka_unit_test(those_paths_are_right_on_nan_and_infinities)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
