#include "tests/pooling/same_bits.h"

#include "problems/digest.h"
#include "problems/types.h"
#include "src/plan/tiering.h"

/* What replaces some of the floats in the inputs. Random bits bring subnormals and overflows. */
typedef enum oddity { NOTHING, ZEROS, NANS, RANDOM_BITS, ODDITIES } oddity;

static void add_oddities(tp_storage *storage, oddity kind, uint64_t *state) {
    const int size = tp_type_size(storage->type),
              mantissa = tp_digits_of(tp_type_code(storage->type));
    const uint64_t sign = UINT64_C(1) << (8 * size - 1),
                   exponent = (sign - 1) >> mantissa << mantissa;
    for (size_t at = storage->begin; kind != NOTHING && at < storage->end; at += size) {
        uint64_t bits = tp_random(state);
        const uint64_t draw = tp_random(state) % 16;
        if (kind == ZEROS)
            bits = draw < 3 ? 0 : sign;
        else if (kind == NANS)
            bits = (draw < 2 ? bits & sign : bits) | exponent;
        if (draw < (kind == ZEROS ? 15 : 5))
            memcpy(storage->host + at, &bits, size);
    }
}

static uint64_t digest_of_run(tp_harness *harness, const tilepool_plan *plan, oddity kind,
                              uint64_t seed) {
    tp_harness_fill(harness, TP_DATA_SMOOTH, seed);
    for (tp_storage *one = harness->storage; one < harness->storage + TP_BUFFERS; one++)
        if (one->tensor && tp_type_is_float(one->type))
            add_oddities(one, kind, &seed);
    tilepool_buffers buffers = harness->buffers;
    buffers.workspace_bytes = plan->schedule.workspace_bytes;
    buffers.workspace = malloc(buffers.workspace_bytes + 1);
    const tilepool_status status = tilepool_run(plan, &buffers);
    free(buffers.workspace);
    assert_ok(status);
    uint64_t digest = 0;
    for (const tp_storage *one = harness->storage; one < harness->storage + TP_BUFFERS; one++)
        if (one->written)
            digest ^= tp_digest(one->host + one->begin, one->end - one->begin);
    return digest;
}

bool tp_case_has_same_bits(tp_case *test, uint64_t seed, int *switches) {
    const tilepool_options no_cache = {.size = sizeof no_cache, .cache_dir = "off"};
    const tp_usage usage = {0};
    tilepool_context *empty;
    tilepool_plan *cold, *warm;
    assert_ok(tilepool_context_create(&no_cache, &empty));
    assert_ok(tp_plan_create(empty, test->job, &usage, &cold));
    assert_ok(tp_plan_create(test->harness.context, test->job, &usage, &warm));
    require(!warm->successor);
    *switches += cold->successor != NULL;

    oddity kind = NOTHING;
    while (kind < ODDITIES && digest_of_run(&test->harness, cold, kind, seed) ==
                                  digest_of_run(&test->harness, warm, kind, seed))
        kind++;
    if (kind < ODDITIES)
        print_error("%s (%s) and %s (%s) differ with oddity %d\n    %s\n", cold->pipeline,
                    cold->origin, warm->pipeline, warm->origin, (int)kind, test->line);
    tilepool_plan_destroy(cold);
    tilepool_plan_destroy(warm);
    tilepool_context_destroy(empty);
    return kind == ODDITIES;
}
