#include "src/backend/emulator/traffic.h"

#include "problems/error.h"
#include <stdlib.h>

/* A fragment is the part of an access that lies in one cache line. These are its fields. */
enum { IS_STORE, PLACE, THREAD, TIME, WAVE, PASS, LINE, FIELDS };
typedef struct tp_fragment {
    uint64_t field[FIELDS];
    uint64_t mask; /* of the line's bytes */
    bool starts_access;
} tp_fragment;

/* These are orders to sort by. Each lists fields and ends with FIELDS. */
static const int by_time[] = {IS_STORE, PLACE, THREAD, TIME, FIELDS};
static const int by_thread[] = {IS_STORE, PLACE, THREAD, FIELDS};
static const int by_instruction[] = {IS_STORE, PLACE, WAVE, PASS, FIELDS};
static const int by_request[] = {IS_STORE, PLACE, WAVE, PASS, LINE, FIELDS};
static const int by_line[] = {IS_STORE, LINE, FIELDS};

static int compare(const void *left, const void *right, void *order) {
    const tp_fragment *a = left, *b = right;
    for (const int *field = order; *field != FIELDS; field++)
        if (a->field[*field] != b->field[*field])
            return a->field[*field] < b->field[*field] ? -1 : 1;
    return 0;
}

static void sort(tp_trace *trace, const int *order) {
    qsort_r(trace->fragments, trace->count, sizeof(tp_fragment), compare, (void *)order);
}

static bool starts_group(const tp_trace *trace, size_t i, const int *order) {
    return i == 0 || compare(&trace->fragments[i - 1], &trace->fragments[i], (void *)order) != 0;
}

tilepool_status tp_trace_add(tp_trace *trace, const void *place, int thread, const void *address,
                             int bytes, bool is_store) {
    const uint64_t start = (uintptr_t)address, end = start + bytes, line_bytes = trace->line_bytes;
    /* One function may make accesses of several sizes, which a GPU has an instruction each for. */
    const uint64_t instruction = (uint64_t)(uintptr_t)place << 8 ^ (uint64_t)bytes;
    for (uint64_t at = start, size; at < end; at += size) {
        if (trace->count == trace->capacity) {
            const size_t capacity = 2 * trace->capacity + 1024;
            tp_fragment *grown = realloc(trace->fragments, capacity * sizeof *grown);
            if (!grown)
                return tp_fail(TILEPOOL_NO_MEMORY, "out of memory while counting traffic");
            trace->fragments = grown;
            trace->capacity = capacity;
        }
        const uint64_t within = at % line_bytes;
        size = end - at < line_bytes - within ? end - at : line_bytes - within;
        trace->fragments[trace->count] =
            (tp_fragment){.field = {[IS_STORE] = is_store,
                                    [PLACE] = instruction,
                                    [THREAD] = thread,
                                    [TIME] = trace->count,
                                    [WAVE] = thread / trace->wave_width,
                                    [LINE] = at / line_bytes},
                          .mask = UINT64_MAX >> (64 - size) << within,
                          .starts_access = at == start};
        trace->count++;
    }
    return TILEPOOL_OK;
}

static void number_passes(tp_trace *trace) {
    sort(trace, by_time);
    uint64_t pass = 0;
    for (size_t i = 0; i < trace->count; i++) {
        pass = starts_group(trace, i, by_thread) ? 0 : pass + trace->fragments[i].starts_access;
        trace->fragments[i].field[PASS] = pass;
    }
}

void tp_trace_count(tp_trace *trace, tp_traffic *loads, tp_traffic *stores) {
    if (trace->count == 0)
        return;
    number_passes(trace);
    sort(trace, by_request);
    for (size_t i = 0; i < trace->count; i++) {
        const tp_fragment *fragment = &trace->fragments[i];
        tp_traffic *traffic = fragment->field[IS_STORE] ? stores : loads;
        traffic->accesses += fragment->starts_access;
        traffic->bytes += __builtin_popcountll(fragment->mask);
        traffic->instructions += starts_group(trace, i, by_instruction);
        traffic->line_requests += starts_group(trace, i, by_request);
    }
    sort(trace, by_line);
    uint64_t seen = 0; /* of the present line */
    for (size_t i = 0; i < trace->count; i++) {
        tp_traffic *traffic = trace->fragments[i].field[IS_STORE] ? stores : loads;
        const bool is_new = starts_group(trace, i, by_line);
        const uint64_t before = is_new ? 0 : seen;
        seen = before | trace->fragments[i].mask;
        traffic->block_lines += is_new;
        traffic->block_used_bytes += __builtin_popcountll(seen ^ before);
    }
    trace->count = 0;
}
