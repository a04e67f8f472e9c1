/* The kernels that are loaded on a device. They come from memory, from precompiled tables, from the
 * disk cache or from the compiler, in that order, and stay until the set is closed. */
#ifndef TP_KERNELS_H
#define TP_KERNELS_H

#include "problems/text.h"
#include "src/backend/backend.h"

typedef enum tp_origin { TP_FROM_MEMORY, TP_FROM_TABLE, TP_FROM_DISK, TP_FROM_COMPILER } tp_origin;

typedef struct tp_kernels tp_kernels;

/* `tables` ends with NULL. It and `cache_dir` may be NULL, and are copied. `is_default` says
 * that the folder is tp_default_folder_name's. */
tilepool_status tp_kernels_open(tp_device *device, const tilepool_kernel_table *const *tables,
                                const char *cache_dir, bool is_default, tp_kernels **kernels);
void tp_kernels_close(tp_kernels *kernels); /* takes NULL */

/* Finds the compiler now, so that the first plan need not. */
tilepool_status tp_kernels_find_compiler(tp_kernels *kernels);

/* Any thread may call it. It returns TILEPOOL_UNSUPPORTED if the kernel is neither precompiled nor
 * on disk, and compiling is forbidden or there is no compiler for it. */
tilepool_status tp_kernels_get(tp_kernels *kernels, const tp_key *key, bool may_compile,
                               void **kernel, tp_origin *origin);

bool tp_kernels_is_precompiled(tp_kernels *kernels, const tp_key *key);

/* Whether the kernel is loaded or has an entry on disk. The disk is searched once for each key. */
bool tp_kernels_is_cached(tp_kernels *kernels, const tp_key *key);

/* Returns a counter that starts at 0 and is shared by all who ask with this key, or NULL when out
 * of memory. It lasts until the set is closed. */
_Atomic int64_t *tp_kernels_account(tp_kernels *kernels, const tp_key *key);

/* If the user gave tables, appends why they do not have the kernel. */
void tp_kernels_explain_absence(const tp_kernels *kernels, const tp_key *key, tp_text *text);

#endif
