/* Explains why a user's tables lack a kernel, by comparing its key with the nearest one that they
 * have. */
#ifndef TP_NEAREST_KEY_H
#define TP_NEAREST_KEY_H

#include "problems/text.h"
#include "src/cache/table.h"

/* Appends a clause that starts with "; ", or nothing if `tables` has none of the user's. */
void tp_explain_absence(const tilepool_kernel_table *const *tables, const tp_chip *chip,
                        const tp_key *key, tp_text *text);

#endif
