/* Compiled kernels in a folder, one file each. Whatever goes wrong there costs only a recompile.
 *
 * A key covers all that makes code safe to run: the chip, the source and the options. Which
 * compiler made the code is only in the file's name, so that a machine without that compiler can
 * still find it, and the entries of several compilers can lie side by side. */
#ifndef TP_DISK_H
#define TP_DISK_H

#include "src/backend/backend.h"
#include "src/generator/generator.h"

enum { TP_DISK_KEY_CAPACITY = TP_IDENTITY_CAPACITY + TP_PRELUDE_CAPACITY, TP_MAX_COMPILERS = 16 };

void tp_disk_key(const tp_chip *chip, const char *prelude, const char *source,
                 char key[TP_DISK_KEY_CAPACITY]);

/* A short digest of a compiler's identity. */
typedef uint32_t tp_compiler_tag;
tp_compiler_tag tp_compiler_tag_of(const char *identity);

/* The caller frees code->bytes. */
bool tp_disk_find(const char *folder, const char *key, tp_compiler_tag compiler, tp_code *code);
tilepool_status tp_disk_store(const char *folder, const char *key, tp_compiler_tag compiler,
                              const tp_code *code);

/* Lists the compilers for which tp_disk_find is worth trying, in a fixed order, and returns how
 * many there are. */
int tp_disk_compilers(const char *folder, const char *key,
                      tp_compiler_tag compilers[TP_MAX_COMPILERS]);

/* Returns true if the folder cannot be written. If nobody has that permission, it is true for root
 * too. */
bool tp_disk_is_read_only(const char *folder);

/* These take an open folder. Pruning removes entries, and what killed writers left of them, until
 * the rest fit. Those that were stored or marked longest ago go first. */
bool tp_disk_find_and_mark(int folder, const char *key, tp_compiler_tag compiler, tp_code *code);
void tp_disk_prune(int folder, int64_t max_bytes);

/* An entry is its code, its key, and a digest of the two. The caller frees it. */
char *tp_disk_entry_make(const char *key, const tp_code *code, size_t *size);

/* Returns how many of the entry's first bytes are code, or 0 if it is damaged or has another
 * key. */
size_t tp_disk_entry_code_size(const char *entry, size_t size, const char *key);

#endif
