/* A line of a precompiled list serves other counts of ranges and boxes, and other sizes. Nothing is
 * compiled. */
#include "src/policy/schedule.h"
#include "src/precompile/precompile.h"
#include "tests/command/scratch.h"

static bool holds_kernels(const tp_table_build *table, const char *line, tp_fit fit) {
    tilepool_job *parsed;
    tp_job job;
    tp_schedule schedule;
    assert_ok(tilepool_job_parse(line, &parsed));
    assert_ok(tp_job_resolve(parsed, &job));
    tilepool_job_destroy(parsed);
    assert_ok(tp_schedule_job(&job, table->chips, fit, &schedule));
    for (int launch = 0; launch < schedule.count; launch++) {
        bool is_held = false;
        for (int i = 0; i < table->count; i++)
            is_held |= tp_keys_are_equal(&table->kernels[i].key, &schedule.launch[launch].key);
        if (!is_held)
            return false;
    }
    return true;
}

/* The first of `sizes` is listed, and the others must be served too. */
static void check_layer(const char *layer, const char *const sizes[3]) {
    static const char *const chips[] = {"avx2", "gfx942"};
    static tp_table_build table;
    for (int i = 0; i < 2 * COUNT(chips); i++) {
        table = (tp_table_build){.chip_count = 1};
        assert_ok(tp_chip_find(chips[i / 2], table.chips));
        for (int size = 0; size < 3; size++) {
            tp_text line = {0};
            tp_append(&line, "%s%s %s", i % 2 ? "--grad " : "", layer, sizes[size]);
            if (size == 0) {
                write_file("list.txt", line.chars, line.length);
                assert_ok(tp_collect_list(&table, "list.txt"));
                assert_in_range(table.count, 1, 12);
            }
            require_that(holds_kernels(&table, line.chars, TP_FITTED) ||
                             holds_kernels(&table, line.chars, TP_FOR_ANY_SIZE),
                         "%s on %s", line.chars, table.chips->name);
        }
        free(table.kernels);
    }
}

TEST(ranges) {
    check_layer("--op avg --type bf16 --layout nwc",
                (const char *[]){"--ranges 256 --shape 1x60000x1024", "--ranges 1 --shape 1x7x1024",
                                 "--ranges 90001 --bounds-type i32 --shape 3x100003x1024"});
}

TEST(boxes) {
    static const char *const sizes[] = {"--max-boxes 1000 --shape 2x256x200x336",
                                        "--max-boxes 1 --spatial-scale 0.25 --shape 1x256x25x42",
                                        "--max-boxes 8191 --shape 16x256x99x167"};
    check_layer("--roi-align 7 --sampling-ratio 2", sizes);
    check_layer("--roi-pool 7 --output-index", sizes);
}

TEST(borders_and_counts) {
    static const char *const sizes[] = {"--shape 1x8x64x64", "--shape 5x8x64x64",
                                        "--shape 2x8x301x77"};
    check_layer("--op avg --window 3 --stride 1 --pad 1 --border reflect", sizes);
    check_layer("--op std --ddof 1 --nan omit --min-count 2 --window 2", sizes);
}

int main(void) {
    const struct CMUnitTest tests[] = {IN_SCRATCH(ranges), IN_SCRATCH(boxes),
                                       IN_SCRATCH(borders_and_counts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
