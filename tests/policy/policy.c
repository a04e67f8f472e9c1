/* What holds for the policy's choices on every chip. Nothing is compiled. */
#include "src/generator/generator.h"
#include "src/generator/operations.h"
#include "src/harness/sweep.h"
#include "src/policy/candidates.h"
#include "src/policy/generic_keys.h"
#include "tests/support/check.h"

#include <stdlib.h>
#include <string.h>

#define STEM "--window 3 --stride 2 --pad 1 --shape 2x8x30x30"

static const char *const CHIPS[] = {"baseline", "gfx942", "gfx1100", "sm_90"};

static tp_job job_of(const char *line) {
    tilepool_job *given;
    tp_job job;
    assert_ok(tilepool_job_parse(line, &given));
    assert_ok(tp_job_resolve(given, &job));
    tilepool_job_destroy(given);
    return job;
}

static tilepool_status schedule_line(const char *target, const char *line, tp_schedule *schedule) {
    tp_chip chip;
    assert_ok(tp_chip_find(target, &chip));
    const tp_job job = job_of(line);
    return tp_schedule_job(&job, &chip, TP_FITTED, schedule);
}

static bool same_launches(const tp_schedule *one, const tp_schedule *other) {
    bool same = one->count == other->count;
    for (int i = 0; same && i < one->count; i++) {
        const tp_launch *a = &one->launch[i], *b = &other->launch[i];
        same = a->args_bytes == b->args_bytes && !memcmp(&a->args, &b->args, a->args_bytes) &&
               tp_keys_are_equal(&a->key, &b->key);
    }
    return same;
}

TEST(the_text_of_a_choice_forces_the_same_launches) {
    for (int i = 0; i < COUNT(CHIPS) * TP_MODES; i++) {
        tp_chip chip;
        assert_ok(tp_chip_find(CHIPS[i / TP_MODES], &chip));
        tp_sweep sweep = {.chip = &chip};
        for (int round = 0; round < 32; round++) {
            tp_text line;
            tp_schedule chosen, forced;
            require(tp_sweep_next(&sweep, TP_ROW_OF_POLICY, i % TP_MODES, &line));
            const tp_job job = job_of(line.chars);
            assert_ok(tp_schedule_job(&job, &chip, TP_FITTED, &chosen));
            const tp_job again = tp_job_with_choice(&job, &chosen);
            assert_ok(tp_schedule_job(&again, &chip, TP_FITTED, &forced));
            require_that(same_launches(&chosen, &forced), "%s on %s, as %s", line.chars, chip.name,
                         chosen.pipeline);
        }
    }
}

TEST(every_job_has_its_generic_kernels) {
    static const char *const chips[] = {"baseline", "avx2", "avx512", "gfx942"};
    for (int i = 0; i < COUNT(chips) * TP_MODES; i++) {
        tp_chip chip;
        tp_key keys[TP_MAX_GENERIC_KEYS];
        assert_ok(tp_chip_find(chips[i / TP_MODES], &chip));
        const int count = tp_generic_keys(&chip, keys);
        assert_in_range(count, 6, TP_MAX_GENERIC_KEYS - 1);
        tp_sweep sweep = {.chip = &chip};
        for (tp_text line; tp_sweep_next(&sweep, TP_ROW_OF_POLICY, i % TP_MODES, &line);) {
            const tp_job job = job_of(line.chars);
            if (!tp_op_is_generic(job.problem.op))
                continue;
            tp_schedule schedule;
            assert_ok(tp_schedule_job(&job, &chip, TP_FOR_ANY_JOB, &schedule));
            for (int launch = 0; launch < schedule.count; launch++) {
                int found = 0;
                while (found < count &&
                       !tp_keys_are_equal(&keys[found], &schedule.launch[launch].key))
                    found++;
                require_that(found < count, "%s on %s", line.chars, chip.name);
            }
        }
    }
}

/* The cost of the others grows with the window, or with the part of each pack that is empty. */
TEST(each_kind_of_layer_gets_its_pipeline_on_a_cpu) {
    static const char *const cases[][2] = {
        {"box", "--window 2 --shape 4x512x4x4"},
        {"box", "--window 3 --stride 2 --grad --output-index --shape 400x4x7x7"},
        {"box", "--op avg --adaptive 6 --grad --shape 2x96x20x20"},
        {"box", "--window 13 --stride 1 --pad 6 --output-index --layout nhwc --shape 2x20x20x256"},
        {"box", "--op avg --adaptive 224 --shape 8x3x512x512"},
        {"span", "--op avg --adaptive 7 --shape 8x3x512x512"},
        {"rows", "--window 5 --shape 16x128x8000"},
        {"rows", "--window 3 --stride 1 --pad 1 --shape 4x512x28x28"},
        {"scan", "--window 31 --stride 1 --shape 1x3x500x500"}};
    for (int i = 0; i < 2 * COUNT(cases); i++) {
        tp_schedule schedule;
        assert_ok(schedule_line(i % 2 ? "avx2" : "avx512", cases[i / 2][1], &schedule));
        require_that(!strcmp(schedule.launch[0].key.pipeline, cases[i / 2][0]), "%s runs on %s",
                     cases[i / 2][1], schedule.pipeline);
    }
}

TEST(an_unknown_name_in_a_job_is_an_error_that_lists_the_known_ones) {
    tp_schedule schedule;
    assert_fails(schedule_line("sm_90", STEM " --pipeline stage", &schedule), TILEPOOL_INVALID,
                 "'stage' is not one of roi, segment, spread, ");
    assert_fails(schedule_line("sm_90", STEM " --pipeline span:shared=2", &schedule),
                 TILEPOOL_INVALID, "no setting 'shared', only width");
}

TEST(a_refusal_names_its_cause) {
    static const char *const cases[][3] = {
        {"baseline", STEM " --pipeline patch", "needs waves"},
        {"sm_90", STEM " --type f64 --pipeline patch", "computes in f32"},
        {"gfx942", STEM " --pipeline segment", "is for ranges"},
        {"gfx942", STEM " --pipeline roi", "is for boxes"},
        {"sm_90", "--roi-pool 2 --max-boxes 4 --shape 1x1x8x8 --pipeline span", "not pool boxes"},
        {"baseline", "--ranges 4 --shape 1x1x40 --pipeline box", "does not pool ranges"},
        {"gfx942", STEM " --pipeline strip", "is for cpu"},
        {"baseline", STEM " --grad --pipeline scan", "shares partial sums"},
        {"baseline", STEM " --pipeline strip:columns=9", "columns is 9; it must be up to 8"},
        {"baseline", "--window 17 --shape 1x1x40 --pipeline rows", "reaches up to 16"}};
    for (int i = 0; i < COUNT(cases); i++) {
        tp_schedule schedule;
        assert_fails(schedule_line(cases[i][0], cases[i][1], &schedule), TILEPOOL_UNSUPPORTED,
                     cases[i][2]);
    }
}

/* The cost of the others grows with the window. */
TEST(a_gpu_takes_a_long_window_one_axis_at_a_time) {
    static const struct {
        const char *pipeline, *line;
        int launches;
    } cases[] = {
        {"scan", "--op avg --window 3000 --stride 1 --shape 1x2x9000", 1},
        {"scan", "--op avg --window 3000 --stride 7 --grad --layout nwc --shape 1x9000x8", 1},
        {"scan", "--window 3x101 --stride 1 --dilation 2 --shape 1x2x300x300", 2},
        {"scan", "--op lp --window 31 --stride 2 --shape 1x2x64x64", 2},
        {"route", "--grad --output-index --window 300 --stride 1 --shape 1x2x900", 1},
        {"route", "--grad --index-mode flat-colmajor --window 101 --stride 2 --shape 1x2x300x300",
         2},
        {"route", "--grad --op absmax --output-index --window 21 --stride 1 --shape 1x2x40x40x40",
         3}};
    for (int i = 0; i < 2 * COUNT(cases); i++) {
        tp_schedule schedule;
        assert_ok(schedule_line(i % 2 ? "sm_90" : "gfx942", cases[i / 2].line, &schedule));
        assert_int_equal(schedule.count, cases[i / 2].launches);
        for (int launch = 0; launch < schedule.count; launch++)
            assert_string_equal(schedule.launch[launch].key.pipeline, cases[i / 2].pipeline);
    }
}

/* A server's batches differ on every call, and a small plan must round as a large one does. */
TEST(the_kernels_for_ranges_depend_on_neither_count) {
    static const char *const chips[] = {"baseline", "avx512", "gfx942", "sm_90"};
    static const char *const layers[] = {"--op avg --type bf16 --layout nwc --shape 1x%dx8",
                                         "--op avg --type u8 --shape 1x1x%d",
                                         "--op max --output-index --shape 1x3x%d",
                                         "--op lp --layout nwc --shape 1x%dx3",
                                         "--grad --op max --layout nwc --shape 1x%dx8",
                                         "--grad --op avg --shape 1x2x%d",
                                         "--grad --op std --layout nwc --shape 1x%dx8",
                                         "--op avg --min-count 3 --layout nwc --shape 1x%dx32"};
    static const int sizes[][2] = {{9, 500}, {1, 1},      {1, 2},         {1, 70001},
                                   {3, 1},   {70000, 40}, {500, 20000000}};
    for (int i = 0; i < COUNT(chips) * COUNT(layers); i++) {
        tp_schedule first, other;
        for (int size = 0; size < COUNT(sizes); size++) {
            tp_text line = {0};
            tp_schedule *schedule = size ? &other : &first;
            tp_append(&line, layers[i % COUNT(layers)], sizes[size][1]);
            tp_append(&line, " --ranges %d --bounds-type i%d", sizes[size][0], size % 2 ? 32 : 64);
            assert_ok(schedule_line(chips[i / COUNT(layers)], line.chars, schedule));
            for (int launch = 0; launch < schedule->count; launch++) {
                const tp_key *key = &schedule->launch[launch].key;
                require_that(tp_keys_are_equal(key, &first.launch[0].key) ||
                                 tp_keys_are_equal(key, &first.launch[first.main].key),
                             "%s on %s", line.chars, chips[i / COUNT(layers)]);
            }
        }
    }
}

TEST(a_kernel_takes_only_its_own_arguments) {
    tp_schedule span, indexed, rows;
    assert_ok(schedule_line("baseline", STEM " --pipeline span", &span));
    assert_ok(schedule_line("baseline", STEM " --pipeline span --output-index", &indexed));
    assert_ok(schedule_line("baseline", STEM " --pipeline rows", &rows));
    const size_t least = offsetof(tp_args, view) + 2 * sizeof(tp_view);
    assert_int_equal(span.launch[0].args_bytes, least);
    assert_int_equal(indexed.launch[0].args_bytes, least + sizeof(tp_view));
    assert_int_equal(rows.launch[0].args_bytes, least + 2 * sizeof(tp_i64));
}

TEST(a_source_holds_only_its_own_files) {
    tp_chip chip;
    tp_schedule schedule;
    char *source;
    assert_ok(tp_chip_find("gfx942", &chip));
    assert_ok(schedule_line("gfx942", STEM, &schedule));
    assert_ok(tp_generate(&schedule.launch[0].key, &chip, &source));
    const char *mark = "#line 1 \"tile/pack.h\"", *first = strstr(source, mark);
    require(first);
    assert_null(strstr(first + 1, mark));
    assert_non_null(strstr(source, "#line 1 \"tile/shim/amd.h\""));
    assert_null(strstr(source, "\"tile/shim/cpu.h\""));
    assert_null(strstr(source, "\"pipeline/cross/kernel.h\""));
    assert_null(strstr(source, "#include \""));
    free(source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_text_of_a_choice_forces_the_same_launches),
        cmocka_unit_test(every_job_has_its_generic_kernels),
        cmocka_unit_test(each_kind_of_layer_gets_its_pipeline_on_a_cpu),
        cmocka_unit_test(an_unknown_name_in_a_job_is_an_error_that_lists_the_known_ones),
        cmocka_unit_test(a_refusal_names_its_cause),
        cmocka_unit_test(a_gpu_takes_a_long_window_one_axis_at_a_time),
        cmocka_unit_test(the_kernels_for_ranges_depend_on_neither_count),
        cmocka_unit_test(a_kernel_takes_only_its_own_arguments),
        cmocka_unit_test(a_source_holds_only_its_own_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
