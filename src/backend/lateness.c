#include "src/backend/lateness.h"

enum {
    LEAST_DELAY = 500 * 1000, /* more than waking a thread takes, and less than a time slice */
    TERM_PER_DELAY = 32,      /* so trying the team again costs a small share of the time */
    LONGEST_TERM = 1000 * 1000 * 1000,
    LEAST_RUNS_IN_TERM = 16 /* for a program whose runs are far apart */
};

static void start_term(tp_lateness *lateness, int64_t now) {
    lateness->term_start = now;
    lateness->runs = lateness->saved = 0;
}

bool tp_lateness_avoids_team(tp_lateness *lateness, int64_t now) {
    if (lateness->standing == TP_TEAM_TRUSTED)
        return false;
    if (++lateness->runs > LEAST_RUNS_IN_TERM &&
        now - lateness->term_start > lateness->term_length) {
        lateness->standing--;
        start_term(lateness, now);
    }
    return lateness->standing == TP_TEAM_AVOIDED;
}

/* An idle machine has delays too, so it takes a second one that outweighs the gains in between. */
void tp_lateness_note(tp_lateness *lateness, int64_t now, int64_t lost) {
    if (lost < LEAST_DELAY) {
        /* A caller that loses its own core for a while makes the gain look large. */
        lateness->saved += -lost < LEAST_DELAY ? -lost : LEAST_DELAY;
        return;
    }
    const bool is_loss = lateness->standing == TP_TEAM_WATCHED && lost > lateness->saved;
    lateness->standing = is_loss ? TP_TEAM_AVOIDED : TP_TEAM_WATCHED;
    lateness->term_length =
        lost < LONGEST_TERM / TERM_PER_DELAY ? lost * TERM_PER_DELAY : LONGEST_TERM;
    start_term(lateness, now);
}
