/* The kernels inside the library, and what planning does without a compiler. */
#include "problems/list.h"
#include "src/cache/table.h"
#include "src/generator/generator.h"
#include "src/plan/context.h"
#include "src/plan/plan.h"
#include "tests/runtime/helpers.h"
#include <stdio.h>

#define STEM "--op max --window 3 --stride 2 --pad 1 --shape 2x64x112x112"

static bool is_built_in(const tp_chip *chip, const tp_key *key) {
    char prelude[TP_PRELUDE_CAPACITY];
    tp_code code;
    tp_write_prelude(key, prelude);
    return tp_table_find(&tp_builtin_kernels, chip, prelude, &code);
}

static tilepool_status check_every_batch(const tp_job *listed, const char *only, void *chip) {
    assert_null(only);
    tp_job job = *listed;
    tp_key known[TP_MOST_LAUNCHES] = {0};
    for (int batch = 1; batch <= 256; batch++) {
        job.x.extent[0] = job.y.extent[0] = job.indices.extent[0] = job.dx.extent[0] = batch;
        tp_schedule schedule;
        assert_ok(tp_schedule_job(&job, chip, false, &schedule));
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
        tp_key key;
        assert_ok(tp_chip_find(entry->chip, &chip));
        for (int number = 0; tp_generic_key(&chip, number, &key); number++)
            assert_true(is_built_in(&chip, &key));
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
    tilepool_context *context =
        open_context(OPTIONS(.kernels = TILEPOOL_KERNELS_GENERIC, .tuning_file = "tuning"));
    assert_string_equal(verified_origin(context, STEM), "precompiled");
    tilepool_context_destroy(context);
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
    if (!DEFAULT_LIST_IS_BUILT_IN) {
        puts("This build does not precompile the default list.");
        return SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_chip_has_each_listed_layer_and_generic_kernel),
        cmocka_unit_test(a_server_can_insist_on_listed_kernels),
        cmocka_unit_test(a_tuned_kernel_that_is_not_built_in_gives_way_to_one_that_is),
        cmocka_unit_test(a_table_of_another_release_is_never_used),
        cmocka_unit_test(without_a_compiler_the_generic_kernels_serve)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
