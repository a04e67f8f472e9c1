/* Seeded data for a trial. */
#include "problems/names.h"
#include "src/reference/element.h"
#include "src/reference/exact.h"
#include "src/reference/walk.h"
#include "src/trial/trial.h"

#include <math.h>
#include <string.h>

/* Elements are drawn from a palette, because converting each one would take longer than the run. */
enum { PALETTE = 4096 };

/* SplitMix64. */
uint64_t tp_random(uint64_t *state) {
    uint64_t bits = *state += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

/* Integers use their whole range, unless a narrow compute type or a square would overflow. */
static double largest_value(const tilepool_problem *problem, tilepool_type type) {
    if (tp_type_is_float(type) ||
        (problem->compute_type && tp_type_size(problem->compute_type) < 4))
        return 4;
    if (type != TILEPOOL_I32)
        return type == TILEPOOL_U8 ? 256 : 130;
    const bool powers = problem->op == TILEPOOL_SUMSQ || problem->op == TILEPOOL_LP;
    return powers || problem->compute_type == TILEPOOL_I32 ? 300 : 0x1.02p31;
}

static void fill_values(const tp_job *job, tp_storage *storage, tp_data data, uint64_t *state) {
    static const double specials[] = {NAN, INFINITY, -INFINITY};
    static const unsigned rarities[] = {2, 16, 128, PALETTE};
    const tilepool_type type = storage->type;
    const double largest = largest_value(&job->problem, type);
    /* Where all values are negative, padding that counts as 0 shows. */
    const double centre = type == TILEPOOL_U8 || tp_random(state) % 3 ? 0 : -4;
    unsigned rarity[3];
    for (int s = 0; s < 3; s++)
        rarity[s] = rarities[tp_random(state) % 4];

    uint64_t palette[PALETTE] = {0};
    for (int i = 0; i < PALETTE; i++) {
        const double unit = ldexp((double)(tp_random(state) >> 11), -52) - 1;
        double value =
            (type == TILEPOOL_U8 ? fabs(unit) : unit) * (data == TP_DATA_SMOOTH ? largest : 3) +
            centre;
        if (data != TP_DATA_SMOOTH)
            value = rint(value);
        for (int s = 0; data == TP_DATA_SPECIAL && tp_type_is_float(type) && s < 3; s++)
            if (tp_random(state) % rarity[s] == 0)
                value = specials[s];
        tp_element_store(type, &palette[i], 0, value);
    }
    const size_t size = tp_type_size(type);
    for (size_t at = storage->begin; at < storage->end; at += size)
        memcpy(storage->host + at, &palette[tp_random(state) % PALETTE], size);
}

static void fill_indices(const tp_trial *trial, tp_data data, uint64_t *state) {
    const tp_job *job = &trial->job;
    const int rank = job->spatial_rank;
    const uint64_t indices = (uint64_t)tp_largest_index(job) + 3;
    for (tp_walk walk =
             tp_walk_start(&job->indices, rank, tp_nearest_layout(&job->indices, rank), 0);
         walk.left; tp_walk_next(&walk)) {
        const uint64_t bits = tp_random(state);
        const int64_t real = tp_some_index(job, walk.at, bits);
        /* Garbage: any bits, a tap of some other window, and a real tap's low bits alone. */
        const int64_t choices[8] = {(int64_t)bits,
                                    (int64_t)(bits % indices) - 1,
                                    real + (INT64_C(1) << 32),
                                    real + 65536,
                                    real,
                                    real,
                                    real,
                                    real};
        tp_index_store(job->problem.index_type, tp_trial_host(trial, TP_ROLE_INDICES), walk.offset,
                       data == TP_DATA_SPECIAL ? choices[tp_random(state) % 8] : real);
    }
}

void tp_trial_fill(tp_trial *trial, tp_data data, uint64_t seed) {
    for (tp_role role = 0; role < TP_ROLES; role++) {
        tp_storage *storage = &trial->storage[role];
        if (!storage->bytes)
            continue;
        if (storage->written || role == TP_ROLE_WORKSPACE)
            memset(storage->host + storage->begin, 0xFF, storage->end - storage->begin);
        else if (role == TP_ROLE_INDICES)
            fill_indices(trial, data, &seed);
        else
            fill_values(&trial->job, storage, data, &seed);
    }
}
