/* When runs do without their team, on a clock of the test's own. */
#include "src/backend/backoff.h"
#include "tests/support/check.h"

static const int64_t MICROSECOND = 1000, MILLISECOND = 1000000, SECOND = 1000000000;

typedef struct program {
    tp_backoff backoff;
    int64_t now;
} program;

/* Returns how many of the runs had the team, which loses `lost` each time. */
static int run(program *self, int runs, int64_t apart, int64_t lost) {
    int with_team = 0;
    for (int i = 0; i < runs; i++) {
        self->now += apart;
        if (tp_backoff_avoids_team(&self->backoff, self->now))
            continue;
        with_team++;
        self->now += lost;
        tp_backoff_note(&self->backoff, self->now, lost);
    }
    return with_team;
}

TEST(slow_wakes_and_rare_delays_keep_the_team) {
    program idle = {0};
    for (int round = 0; round < 5; round++) {
        assert_int_equal(run(&idle, 1, MICROSECOND, 4 * MILLISECOND), 1);
        assert_int_equal(run(&idle, 1000, MILLISECOND, 100 * MICROSECOND), 1000);
    }
}

TEST(so_do_delays_that_the_team_makes_up_for) {
    program idle = {0};
    for (int round = 0; round < 5; round++) {
        assert_int_equal(run(&idle, 1, MICROSECOND, MILLISECOND), 1);
        assert_int_equal(run(&idle, 100, 40 * MICROSECOND, -20 * MICROSECOND), 100);
    }
}

TEST(a_late_team_is_seldom_tried) {
    program busy = {0};
    assert_in_range(run(&busy, 100000, 20 * MICROSECOND, 4 * MILLISECOND), 3, 25);
    program seldom_running = {0};
    assert_in_range(run(&seldom_running, 200, SECOND, 4 * MILLISECOND), 3, 20);
}

TEST(the_team_is_back_a_second_after_any_delay) {
    program stopped = {0};
    run(&stopped, 2, MILLISECOND, 3600 * SECOND);
    assert_int_equal(run(&stopped, 1000, MILLISECOND, 0), 0);
    assert_int_equal(run(&stopped, 3000, MILLISECOND, 0), 3000);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(slow_wakes_and_rare_delays_keep_the_team),
                                       cmocka_unit_test(so_do_delays_that_the_team_makes_up_for),
                                       cmocka_unit_test(a_late_team_is_seldom_tried),
                                       cmocka_unit_test(the_team_is_back_a_second_after_any_delay)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
