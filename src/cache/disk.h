/* Compiled kernels in a folder, one file each. Whatever goes wrong there costs only a recompile. */
#ifndef TP_DISK_H
#define TP_DISK_H

#include "src/backend/backend.h"

/* `key` is text that covers all that the code depends on. The caller frees code->bytes. */
bool tp_disk_find(const char *folder, const char *key, tp_code *code);
void tp_disk_store(const char *folder, const char *key, const tp_code *code);

/* These take an open folder. Pruning removes entries, and what killed writers left of them, until
 * the rest fit. Those that were stored or marked longest ago go first. */
bool tp_disk_find_and_mark(int folder, const char *key, tp_code *code);
void tp_disk_prune(int folder, int64_t most_bytes);

/* An entry is its code, its key, and a digest of the two. The caller frees it. */
char *tp_disk_entry_make(const char *key, const tp_code *code, size_t *size);

/* How many of the first bytes are code. 0 unless the entry is whole and has this key. */
size_t tp_disk_entry_code_size(const char *entry, size_t size, const char *key);

#endif
