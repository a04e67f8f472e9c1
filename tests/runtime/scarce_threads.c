/* Where OpenMP's sixteen threads cannot all be made, a run takes fewer. Here each needs 64 MB of
 * address space, which is the one limit on threads that binds root too. */
#include "tests/runtime/helpers.h"
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum { OUTPUTS = 1 << 18, ASKED_FOR = 16 };
static _Alignas(16) float x[2 * OUTPUTS], y[OUTPUTS];
static tilepool_plan *plan;

static void limit_room(rlim_t megabytes) {
    unsigned long pages = 0;
    FILE *sizes = fopen("/proc/self/statm", "r");
    require(sizes && fscanf(sizes, "%lu", &pages) == 1);
    fclose(sizes);
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur = megabytes ? pages * getpagesize() + (megabytes << 20) : limit.rlim_max;
    require(setrlimit(RLIMIT_AS, &limit) == 0);
}

/* Returns how many threads the process then has. */
static int run(void) {
    y[0] = y[OUTPUTS - 1] = 0;
    assert_ok(
        tilepool_run(plan, &(tilepool_buffers){.size = sizeof(tilepool_buffers), .x = x, .y = y}));
    assert_true(y[0] == 3 && y[OUTPUTS - 1] == 3);
    return count_entries("/proc/self/task");
}

/* The library tries for more threads only now and then. */
static int run_until_the_team_grows(void) {
    const int before = run();
    int threads = before;
    for (int i = 0; i < 2000 && threads == before; i++)
        threads = run();
    return threads;
}

TEST(a_run_takes_the_threads_that_it_can_get) {
    for (int i = 0; i < COUNT(x); i++)
        x[i] = 1.5f;
    tilepool_context *context = open_context(NULL);
    plan = make_plan(context, "--op sum --window 2 --shape 64x2x4096");
    limit_room(32);
    assert_int_equal(run(), 1);
    limit_room(400);
    assert_in_range(run_until_the_team_grows(), 2, 6);
    limit_room(0);
    assert_int_equal(run_until_the_team_grows(), ASKED_FOR);
    tilepool_plan_destroy(plan);
    tilepool_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_run_takes_the_threads_that_it_can_get)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
