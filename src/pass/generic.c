#include "src/pass/generic.h"

#include "src/generator/operations.h"
#include "src/pass/arguments.h"

tp_key tp_generic_key_like(const tp_key *key, const tp_chip *chip, bool channels_last) {
    const bool on_cpu = chip->vendor == TP_VENDOR_CPU;
    /* The rare kinds have one kernel each. On a CPU a pack of channels shares its divisions. */
    const bool wide = on_cpu || key->wide || !key->float_lanes;
    return (tp_key){.pipeline = "span",
                    .constant = {{.name = "GROUP", .value = 1}},
                    .constants = 1,
                    .declarations = TP_WHOLE_DECLARATION ";",
                    .threads = on_cpu ? 1 : TP_USUAL_THREADS,
                    .backward = key->backward,
                    .generic = 1,
                    .views = TP_OPERANDS,
                    .slots = 0x876543210,
                    .choices = {.facts = tp_generic_facts(), .counts = 1},
                    .lane_bytes = key->lane_bytes,
                    .float_lanes = key->float_lanes,
                    .width = on_cpu ? chip->vector_bytes / key->lane_bytes : 1,
                    .lane_axis = TP_C,
                    .tails = on_cpu,
                    .wide = wide,
                    .rank = 3,
                    .fastest_axis = !on_cpu && !wide && channels_last ? TP_C : TP_W,
                    .padded = 1};
}

bool tp_generic_key(const tp_chip *chip, int number, tp_key *key) {
    enum { KINDS = 32 };
    tp_key found[KINDS];
    int count = 0;
    for (int kind = 0; kind < KINDS; kind++) {
        const tp_key like = {.backward = kind & 1,
                             .lane_bytes = kind & 2 ? 8 : 4,
                             .wide = (kind & 4) != 0,
                             .float_lanes = (kind & 8) == 0};
        if (!like.float_lanes && like.lane_bytes == 4)
            continue;
        found[count] = tp_generic_key_like(&like, chip, kind & 16);
        int same = 0;
        while (!tp_keys_are_equal(&found[same], &found[count]))
            same++;
        count += same == count;
    }
    if (number < count)
        *key = found[number];
    return number < count;
}
