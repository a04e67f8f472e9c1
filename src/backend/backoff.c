#include "src/backend/backoff.h"

enum {
    MIN_DELAY = 500 * 1000, /* more than waking a thread takes, and less than a time slice */
    PERIOD_PER_DELAY = 32,  /* so trying the team again costs a small share of the time */
    LONGEST_PERIOD = 1000 * 1000 * 1000,
    MIN_RUNS_IN_PERIOD = 16 /* for a program whose runs are far apart */
};

static void start_period(tp_backoff *backoff, int64_t now) {
    backoff->period_start = now;
    backoff->runs = backoff->saved = 0;
}

bool tp_backoff_avoids_team(tp_backoff *backoff, int64_t now) {
    if (backoff->state == TP_TEAM_TRUSTED)
        return false;
    if (++backoff->runs > MIN_RUNS_IN_PERIOD &&
        now - backoff->period_start > backoff->period_length) {
        backoff->state--;
        start_period(backoff, now);
    }
    return backoff->state == TP_TEAM_AVOIDED;
}

/* An idle machine has delays too. So the team is given up only after a second delay that outweighs
 * what it gained since the first. */
void tp_backoff_note(tp_backoff *backoff, int64_t now, int64_t lost) {
    if (lost < MIN_DELAY) {
        /* A caller that loses its own core for a while makes the gain look large. */
        backoff->saved += -lost < MIN_DELAY ? -lost : MIN_DELAY;
        return;
    }
    const bool is_loss = backoff->state == TP_TEAM_WATCHED && lost > backoff->saved;
    backoff->state = is_loss ? TP_TEAM_AVOIDED : TP_TEAM_WATCHED;
    backoff->period_length =
        lost < LONGEST_PERIOD / PERIOD_PER_DELAY ? lost * PERIOD_PER_DELAY : LONGEST_PERIOD;
    start_period(backoff, now);
}
