#include "src/policy/candidates.h"

#include <string.h>

enum { FIRST_RUN_TRIED = 8 }; /* a guess */

/* Powers of two on M and N. What scales the waves or the wave tile scales the block tile too. */
static const struct {
    int waves[2], wave_tile[2], repeats[2];
} SHAPE_MOVES[] = {
    {.wave_tile = {-1, 1}}, {.waves = {-1, 1}},  {.waves = {0, 1}},
    {.waves = {1, 0}},      {.repeats = {0, 1}},
};

static tp_job with_choice(const tp_job *job, const tp_choice *choice) {
    tp_job chosen = *job;
    tp_choice_text(choice, chosen.pipeline);
    chosen.problem.block_shape = choice->block_shape;
    return chosen;
}

tp_job tp_job_with_choice(const tp_job *job, const tp_schedule *schedule) {
    tp_job chosen = *job;
    memcpy(chosen.pipeline, schedule->pipeline, sizeof chosen.pipeline);
    chosen.problem.block_shape = schedule->block_shape;
    return chosen;
}

int tp_pipeline_candidates(const tp_job *job, tp_job candidates[TP_MAX_CANDIDATES]) {
    for (tp_pipeline pipeline = 0; pipeline < TP_PIPELINES; pipeline++)
        candidates[pipeline] = with_choice(job, &(tp_choice){.pipeline = tp_pipelines[pipeline]});
    return TP_PIPELINES;
}

static int64_t scaled(int64_t value, int power) {
    return power < 0 ? value >> -power : value << power;
}

static tp_choice with_moved_shape(tp_choice choice, size_t move, int sign) {
    tilepool_block_shape *shape = &choice.block_shape;
    for (int i = 0; i < 2; i++) {
        const int waves = sign * SHAPE_MOVES[move].waves[i];
        const int wave_tile = sign * SHAPE_MOVES[move].wave_tile[i];
        const int repeats = sign * SHAPE_MOVES[move].repeats[i];
        shape->waves[i] = scaled(shape->waves[i], waves);
        shape->wave_tile[i] = scaled(shape->wave_tile[i], wave_tile);
        shape->block_tile[i] = scaled(shape->block_tile[i], waves + wave_tile + repeats);
    }
    return choice;
}

int tp_nearby_candidates(const tp_job *job, const tp_chip *chip,
                         tp_job candidates[TP_MAX_CANDIDATES]) {
    tp_choice choice;
    int count = 0;
    if (tp_choice_of_job(job, chip, &choice) != TILEPOOL_OK || !choice.pipeline)
        return 0;
    /* The passes for single axes each choose their own run, so the text may name none. */
    if (choice.pipeline->takes_axis)
        tp_default_knob(&choice, TP_KNOB_RUN, FIRST_RUN_TRIED);
    for (int sign = -1; sign <= 1; sign += 2) {
        for (tp_knob knob = 0; knob < TP_KNOBS; knob++) {
            tp_choice moved = choice;
            moved.knob[knob] = scaled(choice.knob[knob], sign);
            if (moved.knob[knob] && tp_has_knob(choice.pipeline, knob))
                candidates[count++] = with_choice(job, &moved);
        }
        for (size_t move = 0; move < sizeof SHAPE_MOVES / sizeof *SHAPE_MOVES; move++) {
            const tp_choice moved = with_moved_shape(choice, move, sign);
            if (choice.pipeline->takes_block_shape)
                candidates[count++] = with_choice(job, &moved);
        }
    }
    return count;
}
