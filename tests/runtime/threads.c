/* Many threads plan and run on one context. CI also runs this under ThreadSanitizer. */
#include "tests/runtime/helpers.h"
#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 8, ROUNDS = 20 };

static tilepool_context *context;
static tilepool_plan *shared_plan;
static pthread_barrier_t start;
static atomic_int compiles, failures;

static void count_compiles(const tilepool_plan_info *info, void *user) {
    (void)user;
    compiles += strcmp(info->origin, "compiled") == 0;
}

static bool shared_plan_is_right(float value) {
    _Alignas(16) float x[72], y[36];
    for (int i = 0; i < COUNT(x); i++)
        x[i] = value;
    const tilepool_buffers buffers = {.size = sizeof buffers, .x = x, .y = y};
    return tilepool_run(shared_plan, &buffers) == TILEPOOL_OK && y[35] == 2 * value * value;
}

static bool error_is_this_threads(int batch) {
    const tilepool_buffers buffers = {.size = sizeof buffers, .batch = batch};
    return tilepool_run(shared_plan, &buffers) == TILEPOOL_INVALID &&
           strstr(tilepool_error(), format("batch is %d,", batch).chars);
}

static void *work(void *user) {
    static const char *const lines[] = {
        "--op sumsq --type f64 --window 2 --shape 3x2x12",
        "--op sumsq --type i32 --out-type i32 --window 2 --shape 3x2x12"};
    const int number = (int)(intptr_t)user;
    pthread_barrier_wait(&start);
    for (int round = 0; round < ROUNDS; round++)
        failures += try_line(context, lines[(number + round) % 2], NULL) != TILEPOOL_OK ||
                    !shared_plan_is_right((float)number) || !error_is_this_threads(100 + number);
    return NULL;
}

TEST(each_kernel_is_compiled_once_and_all_results_are_right) {
    context = open_context(OPTIONS(.log = count_compiles));
    shared_plan = make_plan(context, UNLISTED_LINE);
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (intptr_t i = 0; i < THREADS; i++)
        require(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(failures, 0);
    assert_int_equal(compiles, 3);
    tilepool_plan_destroy(shared_plan);
    tilepool_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kernel_is_compiled_once_and_all_results_are_right)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
