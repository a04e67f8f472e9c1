/* A miss in the user's own table says what differs. */
#include "src/cache/table.h"
#include "src/generator/generator.h"
#include "src/plan/context.h"
#include "tests/runtime/helpers.h"

#define LAYER " --window 2 --shape 3x2x12 --pipeline span"

static char preludes[2][TP_PRELUDE_CAPACITY];
static struct tp_table_entry entries[3];

static void list(int number, const tp_chip *chip, const char *line) {
    tilepool_job *given;
    tp_job job;
    tp_schedule schedule;
    assert_ok(tilepool_job_parse(line, &given));
    assert_ok(tp_job_resolve(given, &job));
    tilepool_job_destroy(given);
    assert_ok(tp_schedule_job(&job, chip, TP_FITTED, &schedule));
    tp_write_prelude(&schedule.launch[0].key, preludes[number]);
    entries[number] = (struct tp_table_entry){.chip = chip->name, .prelude = preludes[number]};
}

TEST(a_miss_names_what_differs_from_the_nearest_kernel) {
    const tilepool_kernel_table table = {tp_kernel_text_hash(), entries},
                                *tables[] = {&table, NULL};
    tilepool_context *context =
        open_context(OPTIONS(.kernels = TILEPOOL_KERNELS_PRECOMPILED, .tables = tables));
    list(0, &context->device.chip, "--grad --op max --type f64" LAYER);
    list(1, &context->device.chip, "--op sum" LAYER);
    tilepool_plan *plan;
    assert_fails(try_plan(context, "--op sumsq" LAYER, &plan), TILEPOOL_UNSUPPORTED,
                 "needs a kernel with (OPERATION \"tile/ops/sumsq.h\", ");
    assert_contains(tilepool_error(),
                    "nearest in the options' tables has (OPERATION \"tile/ops/sum.h\", ");
    assert_contains(tilepool_error(), "\n--op sumsq");
    entries[0].chip = entries[1].chip = "gfx942";
    assert_fails(try_plan(context, "--op sumsq" LAYER, &plan), TILEPOOL_UNSUPPORTED,
                 "no kernel at all for");
    tilepool_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_miss_names_what_differs_from_the_nearest_kernel)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
