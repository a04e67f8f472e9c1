/* Fills a harness's tensors with seeded data. */
#include "problems/names.h"
#include "problems/overlap.h"
#include "src/harness/harness.h"
#include "src/reference/element.h"
#include "src/reference/exact.h"
#include "src/reference/walk.h"
#include "tile/types.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Elements are drawn from a palette, because converting each one would take longer than the run. */
enum { PALETTE = 4096 };

/* The generator is SplitMix64. */
uint64_t tp_random(uint64_t *state) {
    uint64_t bits = *state += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

static bool is_unsigned(tilepool_type type) {
    return type != TILEPOOL_BOOL && tp_form_of(tp_type_code(type)) == TP_UNSIGNED;
}

/* Integers use their whole range, unless a narrow compute type or a square would overflow. */
static double largest_value(const tilepool_problem *problem, tilepool_type type) {
    if (tp_type_is_float(type) ||
        (problem->compute_type && tp_type_size(problem->compute_type) < 4))
        return 4;
    const int bits = 8 * tp_type_size(type);
    const bool powers = problem->op == TILEPOOL_SUMSQ || problem->op == TILEPOOL_LP;
    if ((bits > 16 && powers) || (bits > 8 && problem->compute_type == TILEPOOL_I32))
        return 300;
    return is_unsigned(type) ? ldexp(1, bits) : ldexp(0x1.02p0, bits - 1);
}

/* All-negative values expose padding that counts as 0. Values around 2^60 expose a detour through
 * f64. */
static double centre_of(tilepool_type type, tp_data data, uint64_t *state) {
    if (is_unsigned(type))
        return type == TILEPOOL_U64 && data != TP_DATA_SMOOTH ? 0x1p63 : 0;
    const bool negative = tp_random(state) % 3 == 0;
    if (type == TILEPOOL_I64 && data != TP_DATA_SMOOTH)
        return negative ? -0x1p60 : 0x1p60;
    return negative ? -4 : 0;
}

static void fill_values(const tp_job *job, tp_storage *storage, tp_data data, bool with_gaps,
                        uint64_t *state) {
    static const double specials[] = {NAN, INFINITY, -INFINITY};
    static const uint8_t true_bytes[] = {1, 1, 2, 0xFF};
    static const unsigned rarities[] = {2, 16, 128, PALETTE};
    const tilepool_type type = storage->type;
    const double largest = data == TP_DATA_SMOOTH ? largest_value(&job->problem, type) : 3;
    const double centre = centre_of(type, data, state);
    unsigned rarity[3];
    for (int s = 0; s < 3; s++)
        rarity[s] = rarities[tp_random(state) % 4];

    uint64_t palette[PALETTE] = {0};
    for (int i = 0; i < PALETTE; i++) {
        const long double unit = ldexpl(tp_random(state), -63) - 1;
        long double value = (is_unsigned(type) ? fabsl(unit) : unit) * largest + centre;
        if (data != TP_DATA_SMOOTH)
            value = rintl(value);
        /* Booleans are half set, mostly set or mostly clear, because a window of the first kind is
         * seldom uniform. */
        if (type == TILEPOOL_BOOL)
            value = unit > (data == TP_DATA_SMOOTH ? 0 : data == TP_DATA_TIES ? -0.85 : 0.85);
        for (int s = 0; data == TP_DATA_SPECIAL && tp_type_is_float(type) && s < 3; s++)
            if (tp_random(state) % rarity[s] == 0)
                value = specials[s];
        if (with_gaps && tp_type_is_float(type) && i % 4 == 0)
            value = NAN;
        tp_element_store(type, &palette[i], 0, value);
        if (type == TILEPOOL_BOOL)
            palette[i] *= true_bytes[i % 4];
    }
    const size_t size = tp_type_size(type);
    for (size_t at = storage->begin; at < storage->end; at += size)
        memcpy(storage->host + at, &palette[tp_random(state) % PALETTE], size);
}

/* Hides single elements, blocks and whole planes, so that windows of any size may have no tap. */
static void fill_mask(const tp_harness *harness, uint64_t *state) {
    static const uint8_t bytes[8] = {0, 0, 1, 1, 1, 2, 0x80, 0xFF};
    uint8_t *mask = tp_harness_host(harness, TP_BUFFER_MASK);
    const tp_tensor distinct = tp_mask_as_stored(&harness->job.mask);
    for (tp_walk walk = tp_walk_start(&distinct, 3, TILEPOOL_CHANNELS_FIRST, 0); walk.left;
         tp_walk_next(&walk)) {
        const int64_t *at = walk.at, plane = at[0] * distinct.extent[1] + at[1];
        const int64_t block = plane + at[2] / 4 + 2 * (at[3] / 6) + at[4] / 6;
        mask[walk.offset] = plane % 7 == 2 || block % 5 == 1 ? 0 : bytes[tp_random(state) % 8];
    }
}

static bool may_overlap_itself(tp_tensor tensor) {
    for (int a = 0; a < 5; a++) {
        if (tensor.extent[a] > 1 && !tensor.stride[a])
            return true;
        tensor.stride[a] = llabs(tensor.stride[a]);
    }
    return tp_self_overlap(&tensor) != TP_DISJOINT;
}

/* An element that also stands where the mask is not 0 must keep its value. */
static void poison_under_mask(const tp_harness *harness, uint64_t *state) {
    static const double poisons[4] = {NAN, 1e37, -1e37, INFINITY};
    const tp_job *job = &harness->job;
    const uint8_t *mask = tp_harness_host(harness, TP_BUFFER_MASK);
    unsigned char *x = tp_harness_host(harness, TP_BUFFER_X);
    const int size = tp_type_size(job->problem.in_type);
    if (!x || may_overlap_itself(job->x))
        return;
    uint64_t palette[4] = {0};
    for (int i = 0; i < 4; i++)
        tp_element_store(job->problem.in_type, &palette[i], 0, poisons[i]);
    const int rank = job->spatial_rank;
    for (tp_walk walk = tp_walk_start(&job->x, rank, tp_nearest_layout(&job->x, rank), 0);
         walk.left; tp_walk_next(&walk))
        if (!mask[tp_offset(&job->mask, walk.at)])
            memcpy(x + walk.offset * size, &palette[tp_random(state) % 4], size);
}

static void fill_indices(const tp_harness *harness, tp_data data, uint64_t *state) {
    const tp_job *job = &harness->job;
    const int rank = job->spatial_rank;
    const uint64_t indices = (uint64_t)tp_largest_index(job) + 3, seed = tp_random(state);
    const tp_reference inputs = {.job = job, .host = harness->host_buffers};
    const tp_tensor in_run = tp_harness_in_run(harness, TP_BUFFER_INDICES);
    for (tp_walk walk = tp_walk_start(&in_run, rank, tp_nearest_layout(&job->indices, rank), 0);
         walk.left; tp_walk_next(&walk)) {
        const uint64_t bits = tp_random(state);
        const int64_t real = data == TP_DATA_SMOOTH && !inputs.host.boxes
                                 ? tp_pooled_index(&inputs, walk.at, seed)
                                 : tp_some_index(&inputs, walk.at, bits);
        /* The garbage is random bits, a tap of some other window, or only the low bits of a real
         * tap. */
        const int64_t choices[8] = {(int64_t)bits,
                                    (int64_t)(bits % indices) - 1,
                                    real + (INT64_C(1) << 32),
                                    real + 65536,
                                    real,
                                    real,
                                    real,
                                    real};
        tp_index_store(job->problem.index_type, tp_harness_host(harness, TP_BUFFER_INDICES),
                       walk.offset, data == TP_DATA_SPECIAL ? choices[tp_random(state) % 8] : real);
    }
}

void tp_harness_fill(tp_harness *harness, tp_data data, uint64_t seed) {
    const tp_job *job = &harness->job;
    if (!harness->keeps_bounds)
        tp_harness_fill_bounds(harness, data, seed);
    for (tp_buffer buffer = 0; buffer < TP_BUFFERS; buffer++) {
        tp_storage *storage = &harness->storage[buffer];
        const bool blended = job->ending.blend && buffer == tp_result_buffer(job);
        if (storage->begin == storage->end || tp_holds_bounds(buffer))
            continue;
        if ((storage->written && !blended) || buffer == TP_BUFFER_WORKSPACE)
            memset(storage->host + storage->begin, 0xFF, storage->end - storage->begin);
        else if (buffer == TP_BUFFER_MASK)
            fill_mask(harness, &seed);
        else if (buffer != TP_BUFFER_INDICES)
            fill_values(job, storage, data,
                        buffer == TP_BUFFER_X && job->problem.nan == TILEPOOL_NAN_OMIT, &seed);
    }
    if (job->masked)
        poison_under_mask(harness, &seed);
    if (job->backward && job->problem.output_index)
        fill_indices(harness, data, &seed);
}
