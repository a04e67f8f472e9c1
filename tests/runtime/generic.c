/* Every generic kernel that is built in for AMD chips gives right answers in the emulator. */
#include "src/plan/context.h"
#include "src/plan/plan.h"
#include "src/policy/generic_keys.h"
#include "tests/runtime/helpers.h"

static const char *const problems[] = {"--op max --output-index --type f16",
                                       "--op avg --type f64",
                                       "--op lp --p 3 --type bf16",
                                       "--op lp --p 3 --type f64",
                                       "--op sum --type i32 --out-type i32",
                                       "--op avg --type u64",
                                       "--op sumsq --type i8 --out-type i64",
                                       "--op min --type u8",
                                       "--op std --ddof 1 --type f16",
                                       "--grad --op var",
                                       "--op absmax --type i64 --output-index",
                                       "--unpool --type i64",
                                       "--grad --op max --type f32",
                                       "--grad --op avg --type f64",
                                       "--grad --op lp --p 3 --type f32",
                                       "--grad --op lp --p 3 --type f64"};
/* The last has coordinates that need 64 bits. */
static const char *const tensors[] = {"--stride 2 --shape 2x3x9x7",
                                      "--stride 2 --layout nhwc --shape 2x9x7x16",
                                      "--stride 2x5000000000 --shape 2x3x9x7"};

static tp_key used[256];
static int count;

static void check_line(tilepool_context *context, const char *line) {
    assert_string_equal(verified_origin(context, line), "generic");
    tilepool_plan *plan = make_plan(context, line);
    for (int launch = 0; launch < plan->schedule.count && count < COUNT(used); launch++)
        used[count++] = plan->schedule.launch[launch].key;
    tilepool_plan_destroy(plan);
}

TEST(each_is_used_and_right) {
    tilepool_context *context =
        open_context(OPTIONS(.device = "emu:gfx942", .kernels = TILEPOOL_KERNELS_GENERIC));
    for (int p = 0; p < COUNT(problems); p++)
        for (int t = 0; t < COUNT(tensors); t++)
            check_line(context, format("%s --window 3 --pad 1 %s", problems[p], tensors[t]).chars);
    check_line(context, "--op avg --type i32 --window global --shape 1x1x1100000"); /* past f64 */
    for (int i = 0; i < 4; i++)
        check_line(context,
                   format("--roi-%s 2 --max-boxes 5 --shape 2x3x9x7 --type %s --grad=%s",
                          i % 3 ? "align" : "pool", i / 2 ? "f64" : "f16", i % 2 ? "yes" : "no")
                       .chars);
    tp_key keys[TP_MAX_GENERIC_KEYS];
    for (int i = tp_generic_keys(&context->device.chip, keys) - 1; i >= 0; i--)
        require_that(memmem(used, count * sizeof *keys, &keys[i], sizeof *keys),
                     "no line uses generic kernel %d", i);
    tilepool_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_is_used_and_right)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
