/* The kernels inside the library, and what planning does without a compiler. */
#include "problems/list.h"
#include "src/cache/table.h"
#include "src/generator/generator.h"
#include "src/plan/context.h"
#include "src/plan/plan.h"
#include "src/policy/generic_keys.h"
#include "src/policy/sizes.h"
#include "tests/runtime/helpers.h"
#include <stdio.h>

#define STEM "--op max --window 3 --stride 2 --pad 1 --shape 2x64x112x112"

static bool is_built_in(const tp_chip *chip, const tp_key *key) {
    char prelude[TP_PRELUDE_CAPACITY];
    tp_code code;
    tp_write_prelude(key, prelude);
    return tp_table_find(&tp_builtin_kernels, chip, prelude, &code);
}

/* On a GPU the image changes with the batch. */
static tilepool_status check_every_batch(const tp_job *listed, const char *only, void *chip) {
    assert_null(only);
    tp_job job = *listed;
    tp_key known[TP_MAX_LAUNCHES] = {0};
    for (int batch = 1; batch <= 256; batch++) {
        job.x.extent[0] = job.y.extent[0] = job.indices.extent[0] = job.dx.extent[0] = batch;
        const int64_t image[3] = {1, 2 + batch * 37 % 300, 1 + batch};
        if (((const tp_chip *)chip)->vendor != TP_VENDOR_CPU)
            assert_true(tp_job_resized(listed, batch, image, &job));
        tp_schedule schedule;
        assert_ok(tp_schedule_job(&job, chip, TP_FITTED, &schedule));
        for (int i = 0; i < schedule.count; i++) {
            const tp_key *key = &schedule.launch[i].key;
            assert_true(tp_keys_are_equal(key, &known[i]) || is_built_in(chip, key));
            known[i] = *key;
        }
    }
    return TILEPOOL_OK;
}

TEST(each_chip_has_each_listed_layer_and_generic_kernel) {
    tp_text seen = {0};
    for (const struct tp_table_entry *entry = tp_builtin_kernels.entries; entry->chip; entry++) {
        if (strstr(seen.chars, format("<%s>", entry->chip).chars))
            continue;
        tp_append(&seen, "<%s>", entry->chip);
        tp_chip chip;
        tp_key keys[TP_MAX_GENERIC_KEYS];
        assert_ok(tp_chip_find(entry->chip, &chip));
        for (int i = 0, count = tp_generic_keys(&chip, keys); i < count; i++)
            assert_true(is_built_in(&chip, &keys[i]));
        assert_ok(tp_list_read(SOURCE_DIR "/problems/precompiled.txt", check_every_batch, &chip));
    }
    for (const char *const *level = tp_cpu_levels; *level; level++)
        assert_contains(seen.chars, *level);
}

TEST(a_server_can_insist_on_listed_kernels) {
    for (const char *const *level = tp_cpu_levels; *level; level++) {
        setenv("TILEPOOL_CPU_LEVEL", *level, 1);
        tilepool_context *context = open_context(OPTIONS(.kernels = TILEPOOL_KERNELS_PRECOMPILED));
        assert_string_equal(verified_origin(context, STEM), "precompiled");
        for (int batch = 1; batch <= 256; batch++)
            tilepool_plan_destroy(make_plan(
                context,
                format("--window 3 --stride 2 --pad 1 --shape %dx64x112x112", batch).chars));
        tilepool_plan *plan;
        assert_fails(try_plan(context, UNLISTED_LINE, &plan), TILEPOOL_UNSUPPORTED,
                     "\n--op sumsq --type f32 --window 2 --layout nchw --shape 3x2x12");
        tilepool_context_destroy(context);
    }
    unsetenv("TILEPOOL_CPU_LEVEL");
}

TEST(the_usual_layers_train_at_any_size_without_a_compiler) {
    static const char *const windows[] = {"2",
                                          "3 --stride 1 --pad 1",
                                          "3 --stride 1",
                                          "3 --stride 2 --pad 1",
                                          "3 --stride 2",
                                          "3 --stride 2 --rounding ceil",
                                          "global"};
    static const char *const problems[] = {
        "--op max",        "--op max --output-index",   "--op max --output-index --grad",
        "--op max --grad", "--op avg --divisor window", "--op avg --divisor window --grad"};
    static const int sizes[][3] = {{3, 9, 41}, {37, 5, 7}, {272, 13, 7}}; /* C, H, W */
    tilepool_context *context = open_context(OPTIONS(.kernels = TILEPOOL_KERNELS_PRECOMPILED));
    const bool is_listed = HAS_TRAINING_LIST && context->device.chip.vector_bytes >= 32;
    for (int i = 0; is_listed && i < COUNT(windows) * COUNT(problems) * COUNT(sizes) * 4; i++) {
        const int *size = sizes[i / 4 % COUNT(sizes)], layer = i / 4 / COUNT(sizes);
        const tp_text shape = i % 2 ? format("nhwc --shape 2x%dx%dx%d", size[1], size[2], size[0])
                                    : format("nchw --shape 2x%dx%dx%d", size[0], size[1], size[2]);
        verified_origin(context,
                        format("%s --window %s --type %s --layout %s",
                               problems[layer % COUNT(problems)], windows[layer / COUNT(problems)],
                               i & 2 ? "bf16" : "f32", shape.chars)
                            .chars);
    }
    tilepool_context_destroy(context);
    if (!is_listed)
        skip();
}

/* Of each pipeline that has a generic form, with its lanes along W and along C. */
TEST(generic_kernels_are_right_for_large_windows) {
    static const char *const windows[] = {"--window 41 --stride 1 --pad 9", "--window global",
                                          "--window 9 --stride 4"};
    static const char *const problems[] = {"--op min --type f16 --output-index",
                                           "--op sum --type i8 --out-type f32",
                                           "--op absmax --grad --type bf16", "--op sumsq --grad"};
    tilepool_context *context = open_context(OPTIONS(.kernels = TILEPOOL_KERNELS_GENERIC));
    for (int i = 0; i < COUNT(windows) * COUNT(problems) * 2; i++) {
        const tp_text line =
            format("%s %s %s", problems[i / 2 % COUNT(problems)], windows[i / 2 / COUNT(problems)],
                   i % 2 ? "--layout nhwc --shape 1x43x50x19" : "--shape 1x2x43x70");
        assert_string_equal(verified_origin(context, line.chars), "generic");
    }
    tilepool_context_destroy(context);
}

static void check_generic_fallback(void) {
    tilepool_context *context = open_context(NULL);
    assert_string_equal(verified_origin(context, STEM), "precompiled");
    assert_string_equal(verified_origin(context, UNLISTED_LINE), "generic");
    tilepool_context_destroy(context);
}

TEST(without_a_compiler_the_generic_kernels_serve) {
    setenv("TILEPOOL_NO_COMPILE", "1", 1);
    check_generic_fallback();
    unsetenv("TILEPOOL_NO_COMPILE");
    unsetenv("TILEPOOL_CC");
    setenv("PATH", "tmp", 1);
    check_generic_fallback();
}

TEST(a_tuned_kernel_that_is_not_built_in_gives_way_to_one_that_is) {
    write_text("tuning", STEM " --pipeline span:group=2");
    const tilepool_kernels modes[] = {TILEPOOL_KERNELS_GENERIC, TILEPOOL_KERNELS_PRECOMPILED};
    for (int i = 0; i < COUNT(modes); i++) {
        tilepool_context *context =
            open_context(OPTIONS(.kernels = modes[i], .tuning_file = "tuning"));
        assert_string_equal(verified_origin(context, STEM), "precompiled");
        tilepool_context_destroy(context);
    }
}

TEST(a_table_of_another_release_is_never_used) {
    const tilepool_kernel_table stale = {"another", NULL}, *tables[] = {&stale, NULL};
    tilepool_context *context =
        open_context(OPTIONS(.kernels = TILEPOOL_KERNELS_PRECOMPILED, .tables = tables));
    tilepool_plan *plan;
    assert_fails(try_plan(context, UNLISTED_LINE, &plan), TILEPOOL_UNSUPPORTED, "another release");
    tilepool_context_destroy(context);
}

int main(void) {
    if (!HAS_PRECOMPILED_LIST) {
        puts("This build does not precompile the default list.");
        return SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_chip_has_each_listed_layer_and_generic_kernel),
        cmocka_unit_test(a_server_can_insist_on_listed_kernels),
        cmocka_unit_test(the_usual_layers_train_at_any_size_without_a_compiler),
        cmocka_unit_test(generic_kernels_are_right_for_large_windows),
        cmocka_unit_test(a_tuned_kernel_that_is_not_built_in_gives_way_to_one_that_is),
        cmocka_unit_test(a_table_of_another_release_is_never_used),
        cmocka_unit_test(without_a_compiler_the_generic_kernels_serve)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
