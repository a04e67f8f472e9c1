#include "python/native/aten_decisions.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PROBES = 16 };

/* A slot is filled once, by one exchange, which is safe across threads and forks. */
static tp_aten_decision *_Atomic table[TP_ATEN_CALLERS][TP_ATEN_SLOTS];
static _Atomic uint64_t unlisted_calls[TP_ATEN_CALLERS];

static uint64_t hash_of(const tp_aten_call *call) {
    uint64_t hash = 0;
    for (size_t offset = 0; offset < sizeof *call; offset += sizeof hash) {
        uint64_t word;
        memcpy(&word, (const char *)call + offset, sizeof word);
        hash = hash * 33 + word;
    }
    return ((hash ^ hash >> 32) * 0x9e3779b97f4a7c15) >> 32;
}

static tp_aten_decision *create(const tp_aten_call *call, void (*fill_in)(tp_aten_decision *)) {
    tp_aten_decision *decision = calloc(1, sizeof *decision);
    if (decision) {
        decision->call = *call;
        fill_in(decision);
    }
    return decision;
}

tp_aten_decision *tp_aten_decision_find(const tp_aten_call *call,
                                        void (*fill_in)(tp_aten_decision *)) {
    const uint64_t first = hash_of(call);
    tp_aten_decision *made = NULL;
    for (int probe = 0; probe < MAX_PROBES; probe++) {
        tp_aten_decision *_Atomic *slot = &table[call->caller][(first + probe) % TP_ATEN_SLOTS];
        tp_aten_decision *found = *slot;
        if (!found) {
            if (!made && !(made = create(call, fill_in)))
                return NULL;
            made->is_in_table = true;
            if (atomic_compare_exchange_strong(slot, &found, made))
                return made;
            made->is_in_table = false; /* Another thread filled the slot, with `found`. */
        }
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): its unions' members coincide
        if (memcmp(&found->call, call, sizeof *call) == 0) {
            tp_aten_decision_release(made);
            return found;
        }
    }
    unlisted_calls[call->caller]++;
    return made ? made : create(call, fill_in);
}

void tp_aten_decision_release(tp_aten_decision *decision) {
    if (!decision || decision->is_in_table)
        return;
    tp_aten_plan_destroy(&decision->plan);
    free(decision);
}

const tp_aten_decision *tp_aten_decision_at(tp_aten_caller caller, int slot) {
    return table[caller][slot];
}

uint64_t tp_aten_unlisted_calls(tp_aten_caller caller) {
    return unlisted_calls[caller];
}

void tp_aten_forget_decisions(void) {
    for (int caller = 0; caller < TP_ATEN_CALLERS; caller++) {
        for (int slot = 0; slot < TP_ATEN_SLOTS; slot++) {
            tp_aten_decision *decision = atomic_exchange(&table[caller][slot], NULL);
            if (decision)
                decision->is_in_table = false;
            tp_aten_decision_release(decision);
        }
        unlisted_calls[caller] = 0;
    }
}
