/* The folder in which the command and Python keep kernels when nobody names one. */
#ifndef TP_DEFAULT_FOLDER_H
#define TP_DEFAULT_FOLDER_H

#include "src/cache/disk.h"
#include <limits.h>

enum { TP_DEFAULT_FOLDER_BYTES = 256 << 20 };

/* Returns false if the user has no place for the folder. It creates nothing. */
bool tp_default_folder_name(char folder[PATH_MAX]);

/* These work like tp_disk_find and tp_disk_store, but ignore a folder that anyone else could write
 * to. The least recently used entries make way for a new one. */
bool tp_default_folder_find(const char *folder, const char *key, tp_compiler_tag compiler,
                            tp_code *code);
tilepool_status tp_default_folder_store(const char *folder, const char *key,
                                        tp_compiler_tag compiler, const tp_code *code);

#endif
