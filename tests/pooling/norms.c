/* lp neither overflows nor underflows on the way to a result that its type can hold. */
#include "src/backend/emu.h"
#include "src/reference/element.h"
#include "src/reference/walk.h"
#include "tests/support/case.h"

#include <math.h>
#include <stdio.h>

static bool on_cpu(void) {
    return tp_test_chip()->vendor == TP_VENDOR_CPU;
}

/* A few generic kernels serve every type and power. */
static void needs_generic_kernels(void) {
    if (!PRECOMPILED && !tp_test_chip()->emulated)
        skip();
}

/* `expected` holds the norm of one window of two taps, and then its gradient. */
static void check_pair(const char *flags, const double x[2], double dy, const double expected[3]) {
    for (int backward = 0; backward < 2; backward++) {
        char line[256];
        snprintf(line, sizeof line, "--op lp --window 2 --shape 1x1x2 --grad=%s %s",
                 backward ? "yes" : "no", flags);
        tp_case test;
        assert_ok(tp_case_try_open(&test, TILEPOOL_KERNELS_GENERIC, line));
        const tilepool_type type = test.harness.job.problem.in_type;
        for (int i = 0; i < 2; i++)
            tp_element_store(type, tp_harness_host(&test.harness, TP_BUFFER_X), i, x[i]);
        tp_element_store(type, tp_harness_host(&test.harness, TP_BUFFER_Y), 0, dy);
        assert_ok(tp_case_run(&test));
        assert_ok(tp_harness_verify(&test.harness, NULL));
        for (int i = 0; i <= backward; i++) {
            const double wanted = expected[backward + i];
            const double got = tp_element_load(
                type, tp_harness_host(&test.harness, backward ? TP_BUFFER_DX : TP_BUFFER_Y), i);
            const double share = type == TILEPOOL_F64 ? 1e-13 : 1e-6;
            require_that(isinf(wanted) ? got == wanted : fabs(got - wanted) <= share * fabs(wanted),
                         "%s\ngives %.17g for %g and %g, not %.17g", line, got, x[0], x[1], wanted);
        }
        tp_case_close(&test);
    }
}

#define LIST(...) ((const double[]){__VA_ARGS__})

TEST(worked_norms_and_their_gradients) {
    needs_generic_kernels();
    check_pair("", LIST(3e19, -4e19), 1, LIST(5e19, 0.6, -0.8));
    check_pair("", LIST(3e-30, 4e-30), 1, LIST(5e-30, 0.6, 0.8));
    check_pair("", LIST(0x3p-149, 0x4p-149), 1, LIST(0x5p-149, 0.6, 0.8));
    check_pair("", LIST(0, -0.0), 1, LIST(0, 0, 0));
    /* The gradient fits where the norm does not, and where dy over the norm does not. */
    check_pair("", LIST(2.4e38, 3.2e38), 1, LIST(INFINITY, 0.6, 0.8));
    check_pair("", LIST(3e-10, 4e-10), 1e35, LIST(5e-10, 0.6e35, 0.8e35));
    check_pair("", LIST(3e10, 4e10), 1e-35, LIST(5e10, 0.6e-35, 0.8e-35));
    check_pair("--compute-type f16", LIST(300, 400), 1, LIST(500, 0.6, 0.8));
    check_pair("--type f64", LIST(3e300, 4e300), 1, LIST(5e300, 0.6, 0.8));
    /* The taps' ratio is below every f64, and its root is not. */
    check_pair("--type f64 --p 1.5", LIST(1e300, 1e-100), 1, LIST(1e300, 1, 1e-200));
    check_pair("--type f64 --p 50", LIST(2e300, 1e300), 1, LIST(2e300, 1, 0x1p-49));
    check_pair("--type f64 --p 0.5", LIST(1e308, 1e308), 1, LIST(INFINITY, 2, 2));
    check_pair("--type f64 --p 0.5", LIST(0x1p-1074, 0x1p-1074), 1, LIST(0x1p-1072, 2, 2));
}

/* A gradient raises x over the norm to the power of p - 1, which magnifies any error in either. */
TEST(gradients_stay_accurate_at_high_powers) {
    needs_generic_kernels();
    for (int i = 0; i < 8; i++) {
        const double x = 1 + i / 16.0, y = x + 0x1p-10, share = pow(x / y, 1000);
        const double norm = y * pow(1 + share, 0.001);
        check_pair("--p 1000", LIST(x, y), 1, LIST(norm, pow(x / norm, 999), pow(y / norm, 999)));
    }
}

/* Powers of two, as shares of a type's exponents: the top, squares that overflow, the middle,
 * squares that underflow, subnormal numbers, and zeros. */
static const double SIZES[] = {1, 0.55, 0, -0.55, -1.04, -INFINITY};
enum { MIDDLE = 2, TINY = 3, ZEROS = 5, MIXED = COUNT(SIZES) };

/* dy stays positive, since infinite terms of both signs have no sum to agree on. */
static void resize(tp_harness *harness, tp_buffer buffer, int size) {
    const tp_storage *storage = &harness->storage[buffer];
    const int exponents = storage->type == TILEPOOL_F64   ? 1020
                          : storage->type == TILEPOOL_F16 ? 12
                                                          : 124;
    void *base = tp_harness_host(harness, buffer);
    uint64_t state = buffer;
    int now = size % MIXED;
    for (tp_walk walk = tp_walk_start(storage->tensor, 3, TILEPOOL_CHANNELS_FIRST, 0); walk.left;
         tp_walk_next(&walk)) {
        if (size == MIXED && tp_random(&state) % 16 == 0)
            now = (int)(tp_random(&state) % MIXED);
        const double value =
            tp_element_load(storage->type, base, walk.offset) * exp2(SIZES[now] * exponents);
        tp_element_store(storage->type, base, walk.offset,
                         buffer == TP_BUFFER_Y ? fabs(value) : value);
    }
}

static void run_sized(tp_case *test, int x_size, int dy_size) {
    tp_harness_fill(&test->harness, TP_DATA_SMOOTH, 1);
    resize(&test->harness, TP_BUFFER_X, x_size);
    if (test->harness.job.backward)
        resize(&test->harness, TP_BUFFER_Y, dy_size);
    require_that(tp_case_run(test) == TILEPOOL_OK &&
                     tp_harness_verify(&test->harness, NULL) == TILEPOOL_OK,
                 "%s\n%s, with x of size %d and dy of size %d", test->line, tilepool_error(),
                 x_size, dy_size);
}

static void check_sizes(tilepool_kernels kernels, const char *flags, const char *more,
                        int min_launches) {
    char line[256];
    tp_case test;
    snprintf(line, sizeof line, "--op lp %s %s", flags, more);
    require_that(tp_case_try_open(&test, kernels, line) == TILEPOOL_OK, "%s\n%s", line,
                 tilepool_error());
    require_that(tp_case_plan(&test).launches >= min_launches, "%s has too few passes", line);
    for (int size = 0; size <= MIXED; size++) {
        run_sized(&test, size, MIDDLE);
        if (test.harness.job.backward)
            run_sized(&test, size, MIXED);
    }
    tp_case_close(&test);
}

TEST(every_type_and_power) {
    needs_generic_kernels();
    static const char *const types[] = {"f32",
                                        "bf16",
                                        "f16",
                                        "f64",
                                        "f32 --compute-type f32",
                                        "f64 --compute-type f32",
                                        "f16 --compute-type f16",
                                        "bf16 --compute-type bf16"};
    static const double powers[] = {0.1, 1, 1.5, 2, 3, 50};
    for (int type = 0; type < COUNT(types); type++) {
        /* Below 1, the root magnifies a narrow sum's roundings past the reference's allowance. */
        for (int power = strstr(types[type], "compute") ? 1 : 0; power < COUNT(powers); power++) {
            char flags[128];
            snprintf(flags, sizeof flags,
                     "--type %s --p %g --window 3x2 --stride 2x1 --pad 1 --shape 1x3x5x6",
                     types[type], powers[power]);
            check_sizes(TILEPOOL_KERNELS_GENERIC, flags, "", 1);
            check_sizes(TILEPOOL_KERNELS_GENERIC, flags, "--grad", 2);
        }
    }
}

static void check_compiled(const char *flags, int min_launches) {
    check_sizes(TILEPOOL_KERNELS_COMPILE, flags, "", min_launches);
}

/* A gradient runs the forward pipeline too, for its norms. */
TEST(every_pipeline) {
    if (on_cpu()) {
        check_compiled("--window 3 --stride 2 --pad 1 --shape 2x2x7x21 --pipeline rows", 1);
        check_compiled("--grad --window 2 --stride 1 --layout nhwc --type bf16 --shape 1x4x5x19 "
                       "--pipeline strip",
                       2);
        check_compiled("--adaptive 2x7 --type f64 --shape 1x2x5x10 --pipeline box", 1);
        check_compiled("--grad --window global --p 3 --shape 2x3x9x11 --pipeline spread", 2);
    } else {
        check_compiled("--window global --p 3 --shape 2x3x9x11 --pipeline tile", 1);
        check_compiled("--window 3 --stride 2 --pad 1 --shape 2x2x7x21", 1);
        check_compiled("--grad --window 2 --stride 1 --layout nhwc --type bf16 --shape 1x4x5x19",
                       2);
        check_compiled("--grad --window 3 --stride 2 --pad 1 --shape 1x2x25x21", 2);
    }
}

TEST(windows_that_overlap_much_keep_every_magnitude) {
    if (!on_cpu())
        skip();
    check_compiled("--grad --window 8 --stride 1 --pad 3 --shape 1x1x30x45", 2);
    check_compiled("--window 8 --stride 1 --pad 3 --shape 1x1x30x45", 1);
}

TEST(plans_of_several_passes) {
    check_compiled("--window global --shape 2x2x300 --pipeline span:split=64", 2);
    check_compiled("--grad --window 5 --stride 1 --pad 2 --shape 2x2x9x13 --pipeline scan", 3);
}

static int64_t bytes_loaded(tp_case *test, int x_size) {
    tp_emu_controls *controls = tp_emu_controls_of(test->harness.device);
    *controls = (tp_emu_controls){.line_bytes = 64};
    run_sized(test, x_size, MIDDLE);
    const int64_t bytes = controls->loads.bytes;
    *controls = (tp_emu_controls){0};
    return bytes;
}

TEST(windows_of_zeros_are_read_once) {
    if (!tp_test_chip()->emulated)
        skip();
    tp_case test;
    tp_case_open(&test, "--op lp --grad --window 2 --stride 1 --layout nhwc --type bf16 "
                        "--shape 1x4x5x19");
    const int64_t usual = bytes_loaded(&test, MIDDLE);
    assert_int_equal(bytes_loaded(&test, ZEROS), usual);
    assert_true(bytes_loaded(&test, TINY) > usual);
    tp_case_close(&test);
}

/* A CPU works these powers out on whole packs, over all the exponents of f32. */
TEST(powers_are_right_at_every_magnitude) {
    enum { PAIRS = 4000 };
    static const double powers[] = {1.0625, 1.5, 3, 3.7, 4, 4.5};
    if (!on_cpu())
        skip();
    for (int i = 0; i < 2 * COUNT(powers); i++) {
        tp_case test;
        tp_case_open(
            &test,
            "--op lp --p %g --grad=%s --window 2 --pipeline span --layout nwc --shape 1x2x%d",
            powers[i / 2], i % 2 ? "yes" : "no", PAIRS);
        float *x = tp_harness_host(&test.harness, TP_BUFFER_X),
              *dy = tp_harness_host(&test.harness, TP_BUFFER_Y);
        for (int pair = 0; pair < PAIRS; pair++) {
            x[pair] = (float)exp2(-149 + 276.0 * pair / PAIRS);
            x[pair + PAIRS] = pair % 3 ? -0.7F * x[pair] : 0;
            dy[pair] = 1;
        }
        assert_ok(tp_case_run(&test));
        require_that(tp_harness_verify(&test.harness, NULL) == TILEPOOL_OK, "%s\n%s", test.line,
                     tilepool_error());
        tp_case_close(&test);
    }
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_stay_accurate_at_high_powers),
        cmocka_unit_test(worked_norms_and_their_gradients),
        cmocka_unit_test(every_type_and_power),
        cmocka_unit_test(every_pipeline),
        cmocka_unit_test(windows_that_overlap_much_keep_every_magnitude),
        cmocka_unit_test(plans_of_several_passes),
        cmocka_unit_test(powers_are_right_at_every_magnitude),
        cmocka_unit_test(windows_of_zeros_are_read_once),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
