/* Whole files, and private folders for the ones that a compiler or the loader must see. */
#ifndef TP_FILE_H
#define TP_FILE_H

#include <limits.h>
#include <tilepool/tilepool.h>

/* Reads a regular file of up to 256 MB. The caller frees *bytes, which a zero byte follows. */
tilepool_status tp_file_read(const char *path, char **bytes, size_t *size);

/* The same, for a path that starts in an open folder. */
tilepool_status tp_file_read_at(int folder, const char *path, char **bytes, size_t *size);

/* Others see the old file or the whole new one, whatever becomes of this process. */
tilepool_status tp_file_replace(const char *path, const void *bytes, size_t size);

/* Makes a folder and those above it, if they are missing. */
tilepool_status tp_folder_make(const char *path);
tilepool_status tp_folder_make_private(const char *path); /* only this user can enter new ones */

/* Writes a file under TMPDIR, whose name this process has never used. The caller removes it. */
tilepool_status tp_temporary_write(const void *bytes, size_t size, char path[PATH_MAX]);

enum { TP_FOLDER_CAPACITY = PATH_MAX - NAME_MAX - 1 }; /* leaves room for any file's name */

/* Makes a new folder under TMPDIR that only this user can enter. */
tilepool_status tp_scratch_make(char folder[TP_FOLDER_CAPACITY]);
void tp_scratch_remove(const char *folder);

/* The two halves of tp_scratch_make. */
tilepool_status tp_scratch_name(char folder[TP_FOLDER_CAPACITY]);
tilepool_status tp_scratch_make_named(const char *folder);

#endif
