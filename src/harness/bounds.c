/* Gives a harness its ranges or boxes: seeded ones, or its owner's. */
#include "src/harness/harness.h"
#include "src/reference/element.h"
#include "tile/box_limits.h"

#include <math.h>

static void set_counts(tp_harness *harness, int64_t count, int64_t length) {
    harness->buffers.count = harness->host_buffers.count = count;
    harness->buffers.length = harness->host_buffers.length = length;
}

static void store(const tp_harness *harness, tp_buffer buffer, int64_t at, long double value) {
    tp_element_store(harness->storage[buffer].type, tp_harness_host(harness, buffer), at, value);
}

/* Returns a number between 0 and 1. */
static double uniform(uint64_t *state) {
    return ldexp((double)(tp_random(state) >> 11) + 0.5, -53);
}

/* Returns a number from 0 to `most`. */
static int64_t up_to(int64_t most, uint64_t *state) {
    return (int64_t)(tp_random(state) % ((uint64_t)most + 1));
}

/* Returns a range's share of x, before scaling. Awkward ones may be empty, or dwarf the others. */
static double weight_of(bool awkward, int64_t count, uint64_t *state) {
    const double weight = 0.04 + uniform(state);
    if (!awkward)
        return weight;
    if (up_to(count, state) == 0)
        return weight * (double)count / 2;
    return tp_random(state) % 6 == 0 ? 0 : weight * weight;
}

/* Cuts x into ranges. Awkward ones then end up to two mean lengths early or late. */
static void fill_ranges(tp_harness *harness, tp_data data, uint64_t *state) {
    const bool awkward = data != TP_DATA_SMOOTH;
    int64_t count = harness->job.y.extent[4], length = harness->job.x.extent[4];
    if (data == TP_DATA_SPECIAL) {
        count -= up_to(count / 2, state);
        length -= up_to(length / 2, state);
    }
    set_counts(harness, count, data == TP_DATA_SPECIAL ? length : 0);

    /* An awkward run has a gap before its first range and after its last. */
    const double gap = awkward ? uniform(state) / 4 : 0;
    uint64_t weights = tp_random(state), again = weights;
    double total = 2 * gap, sum = gap;
    for (int64_t range = 0; range < count; range++)
        total += weight_of(awkward, count, &weights);
    const int64_t most_moved = count ? 2 * length / count + 1 : 0;
    for (int64_t range = 0, end = 0; range < count; range++) {
        const int64_t start = llround(sum / total * (double)length);
        sum += weight_of(awkward, count, &again);
        int64_t wanted = llround(sum / total * (double)length);
        if (awkward && tp_random(state) % 3 == 0)
            wanted += up_to(2 * most_moved, state) - most_moved;
        wanted = wanted < start ? start : wanted > length ? length : wanted;
        end = wanted > end ? wanted : end;
        store(harness, TP_BUFFER_STARTS, range, start);
        store(harness, TP_BUFFER_ENDS, range, end);
    }
}

typedef enum box_kind {
    PROPOSAL,
    WHOLE_NUMBERS, /* its samples fall on positions, and its corners on ties */
    TINY,
    OVERHANGING,
    MISSING,
    INVERTED,
    BOX_KINDS
} box_kind;

/* Places one side of a box, in positions of x. A proposal takes from 1/24 to 1/2 of the axis,
 * evenly on a logarithmic scale. */
static void place_side(box_kind kind, double extent, double share, uint64_t *state, double *low,
                       double *high) {
    const double size = kind == TINY          ? floor(3 * uniform(state)) * uniform(state) / 2
                        : kind == OVERHANGING ? extent * (0.25 + 1.5 * uniform(state))
                                              : extent * share * exp2(uniform(state) - 0.5);
    *low = kind == OVERHANGING ? uniform(state) * (extent + size) - size
           : kind == MISSING   ? (tp_random(state) % 2 ? extent : -size - 2) + 2 * uniform(state)
                               : uniform(state) * (extent - size);
    *high = kind == INVERTED ? *low - size : *low + size;
    if (kind == WHOLE_NUMBERS) {
        *low = rint(2 * *low) / 2;
        *high = *low + ceil(2 * size);
    }
}

static void spoil(double box[TP_BOX_COLUMNS], int64_t samples, uint64_t *state) {
    static const double bad[] = {NAN, INFINITY, -INFINITY, 1e30, -1e30};
    if (tp_random(state) % 3 == 0)
        box[TP_BOX_SAMPLE] = tp_random(state) % 2 ? -1 : (double)samples;
    else
        box[tp_random(state) % TP_BOX_COLUMNS] = bad[tp_random(state) % (sizeof bad / sizeof *bad)];
}

static void fill_boxes(tp_harness *harness, tp_data data, uint64_t *state) {
    const tp_job *job = &harness->job;
    const int64_t *extent = job->x.extent, most = job->y.extent[0];
    const int64_t count = data == TP_DATA_SPECIAL ? most - up_to(most / 3, state) : most;
    const double scale = job->window.spatial_scale;
    set_counts(harness, count, 0);
    for (int64_t row = 0; row < count; row++) {
        const box_kind kind = data == TP_DATA_SMOOTH ? PROPOSAL : tp_random(state) % BOX_KINDS;
        const double share = pow(12, uniform(state)) / 24;
        double box[TP_BOX_COLUMNS] = {(double)up_to(extent[0] - 1, state)};
        place_side(kind, (double)extent[4], share, state, &box[TP_BOX_LEFT], &box[TP_BOX_RIGHT]);
        place_side(kind, (double)extent[3], share, state, &box[TP_BOX_TOP], &box[TP_BOX_BOTTOM]);
        if (data == TP_DATA_SPECIAL && tp_random(state) % 4 == 0)
            spoil(box, extent[0], state);
        for (int i = 0; i < TP_BOX_COLUMNS; i++)
            store(harness, TP_BUFFER_BOXES, row * TP_BOX_COLUMNS + i, i ? box[i] / scale : box[i]);
    }
}

void tp_harness_fill_bounds(tp_harness *harness, tp_data data, uint64_t seed) {
    /* Each kind of data gets other bounds, and none share the values' sequence. */
    uint64_t state = tp_random(&seed) + data;
    if (harness->use[TP_BUFFER_STARTS].used)
        fill_ranges(harness, data, &state);
    else if (harness->use[TP_BUFFER_BOXES].used)
        fill_boxes(harness, data, &state);
}

void tp_harness_keep_bounds(tp_harness *harness, int64_t count, int64_t length) {
    set_counts(harness, count, length);
    harness->keeps_bounds = true;
}

void tp_harness_set_ranges(tp_harness *harness, const int64_t *starts, const int64_t *ends,
                           int64_t count, int64_t length) {
    for (int64_t range = 0; range < count; range++) {
        store(harness, TP_BUFFER_STARTS, range, starts[range]);
        store(harness, TP_BUFFER_ENDS, range, ends[range]);
    }
    tp_harness_keep_bounds(harness, count, length);
}

void tp_harness_set_boxes(tp_harness *harness, const double *boxes, int64_t count) {
    for (int64_t i = 0; i < count * TP_BOX_COLUMNS; i++)
        store(harness, TP_BUFFER_BOXES, i, boxes[i]);
    tp_harness_keep_bounds(harness, count, 0);
}
