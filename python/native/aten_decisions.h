/* A hash table that remembers the policy's decision for each distinct call. It takes no lock. */
#ifndef TP_PYTHON_ATEN_DECISIONS_H
#define TP_PYTHON_ATEN_DECISIONS_H

#include "python/native/aten_plan.h"

typedef enum tp_aten_runner { TP_ATEN_PYTORCH, TP_ATEN_PLAN, TP_ATEN_OPERATOR } tp_aten_runner;

typedef struct tp_aten_decision {
    tp_aten_call call;
    tp_aten_runner runner;
    tp_aten_plan plan; /* empty unless the runner is TP_ATEN_PLAN */
    _Atomic uint64_t calls;
    bool is_in_table;
    char reason[160]; /* empty for a plan that is simply quicker */
} tp_aten_decision;

/* Each caller has this many slots, so that the functions cannot crowd out enable()'s report. */
enum { TP_ATEN_SLOTS = 4096 };

/* Returns the call's decision, or NULL if memory ran out. `fill_in` completes one that is new. When
 * the table is full, every call gets a new one. */
tp_aten_decision *tp_aten_decision_find(const tp_aten_call *call,
                                        void (*fill_in)(tp_aten_decision *));

/* Frees a decision unless the table keeps it. NULL is allowed. */
void tp_aten_decision_release(tp_aten_decision *decision);

/* Returns what a slot holds, or NULL. */
const tp_aten_decision *tp_aten_decision_at(tp_aten_caller caller, int slot);

/* Returns the number of calls that found the table full. */
uint64_t tp_aten_unlisted_calls(tp_aten_caller caller);

/* Empties the table, for tests. No decision may be in use. */
void tp_aten_forget_decisions(void);

#endif
