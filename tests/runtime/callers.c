/* Results do not depend on the calling thread's stack or its floating-point mode. OpenMP's own
 * threads have small stacks here too. */
#include "tests/runtime/helpers.h"
#include <fenv.h>
#include <float.h>
#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>
#ifdef __x86_64__
#include <pmmintrin.h>
#endif

enum { SMALL_STACK = 128 << 10, GAP = 1 << 20 };

/* The kernels with the largest frames, on one thread and on several. */
static const char *const deep_lines[] = {
    "--grad --op max --window 31 --stride 1 --shape 1x1x40x40 --pipeline route",
    "--grad --op max --window 31 --stride 1 --shape 2x4x64x64 --pipeline route",
    "--op max --output-index --type f64 --window 31 --stride 1 --shape 1x4x9000 --pipeline scan"};
static tp_text failure;

static void plan_and_run_deep_lines(void) {
    tilepool_context *context = open_context(OPTIONS(.cache_dir = "cache"));
    for (int i = 0; i < COUNT(deep_lines); i++)
        if (try_line(context, deep_lines[i], NULL) != TILEPOOL_OK)
            tp_append(&failure, "%s: %s\n", deep_lines[i], tilepool_error());
    tilepool_context_destroy(context);
}

static void *on_thread(void *user) {
    plan_and_run_deep_lines();
    return user;
}

TEST(a_thread_with_a_small_stack) {
    pthread_attr_t settings;
    pthread_t thread;
    pthread_attr_init(&settings);
    require(pthread_attr_setstacksize(&settings, SMALL_STACK) == 0);
    require(pthread_attr_setguardsize(&settings, GAP) == 0);
    require(pthread_create(&thread, &settings, on_thread, NULL) == 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&settings);
    assert_string_equal(failure.chars, "");
}

TEST(a_coroutine_with_a_small_stack) {
    char *memory = mmap(NULL, GAP + SMALL_STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(mprotect(memory + GAP, SMALL_STACK, PROT_READ | PROT_WRITE) == 0);
    ucontext_t home, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = memory + GAP, .ss_size = SMALL_STACK};
    coroutine.uc_link = &home;
    makecontext(&coroutine, plan_and_run_deep_lines, 0);
    swapcontext(&home, &coroutine);
    munmap(memory, GAP + SMALL_STACK);
    assert_string_equal(failure.chars, "");
}

static void flush_to_zero(void) {
#ifdef __x86_64__
    _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
#elif defined(__aarch64__)
    femode_t mode;
    fegetmode(&mode);
    mode |= 1 << 24;
    fesetmode(&mode);
#endif
}

static void round_up(void) {
    fesetround(FE_UPWARD);
}

static void trap(void) {
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_UNDERFLOW | FE_OVERFLOW | FE_INVALID);
}

enum { OUTPUTS = 1 << 15 };
static _Alignas(16) float x[3 * OUTPUTS], usual[OUTPUTS], y[OUTPUTS];

static void average(tilepool_context *context, float *out) {
    tilepool_plan *plan = make_plan(context, "--op avg --window 3 --shape 8x4x3072");
    assert_ok(tilepool_run(
        plan, &(tilepool_buffers){.size = sizeof(tilepool_buffers), .x = x, .y = out}));
    tilepool_plan_destroy(plan);
}

static void *average_on_new_threads(void *context) {
    average(context, y);
    return NULL;
}

static void check_modes(const char *device) {
    for (int i = 0; i < COUNT(x); i++)
        x[i] = (float)(i % 1009 + 1) / 7 * (i / 3 % 2 ? 1 : FLT_MIN / 1024);
    tilepool_context *context = open_context(OPTIONS(.device = device));
    average(context, usual);
    assert_true(usual[0] > 0 && usual[0] < FLT_MIN);
    void (*const changes[])(void) = {flush_to_zero, round_up, trap};
    for (int i = 0; i < COUNT(changes); i++) {
        changes[i]();
        const int rounding = fegetround();
        average(context, y);
        assert_int_equal(fegetround(), rounding);
        assert_memory_equal(y, usual, sizeof y);
        pthread_t thread; /* it and its team inherit the mode */
        require(pthread_create(&thread, NULL, average_on_new_threads, context) == 0);
        pthread_join(thread, NULL);
        fesetenv(FE_DFL_ENV);
        assert_memory_equal(y, usual, sizeof y);
    }
    tilepool_context_destroy(context);
}

TEST(any_floating_point_mode_gives_the_same_bits_and_is_kept) {
    check_modes("cpu");
    check_modes("emu:gfx942");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_with_a_small_stack),
        cmocka_unit_test(a_coroutine_with_a_small_stack),
        cmocka_unit_test(any_floating_point_mode_gives_the_same_bits_and_is_kept)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
