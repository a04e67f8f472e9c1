/* Why a user's tables have no kernel for a key. */
#ifndef TP_MISS_H
#define TP_MISS_H

#include "problems/text.h"
#include "src/cache/table.h"

/* Appends a clause that starts with "; ", or nothing if `tables` has none of the user's. */
void tp_explain_miss(const tilepool_kernel_table *const *tables, const tp_chip *chip,
                     const tp_key *key, tp_text *text);

#endif
