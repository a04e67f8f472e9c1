/* Reads and writes whole files, and makes the temporary files and directories that a compiler or
 * the loader needs. */
#ifndef TP_FILE_H
#define TP_FILE_H

#include <limits.h>
#include <tilepool/tilepool.h>

/* Reads a regular file of up to 256 MB. The caller frees *bytes, which ends with an extra zero
 * byte. */
tilepool_status tp_file_read(const char *path, char **bytes, size_t *size);

/* Reads a file whose path is relative to an open folder. */
tilepool_status tp_file_read_at(int folder, const char *path, char **bytes, size_t *size);

/* Replaces a file atomically. Others see the old file or the whole new one, even if this process
 * dies. */
tilepool_status tp_file_replace(const char *path, const void *bytes, size_t size);

/* Makes a folder and those above it, if they are missing. */
tilepool_status tp_folder_make(const char *path);
tilepool_status tp_folder_make_private(const char *path); /* only this user can enter new ones */

/* Writes a file under TMPDIR, whose name this process has never used. The caller removes it. */
tilepool_status tp_temporary_write(const void *bytes, size_t size, char path[PATH_MAX]);

enum { TP_FOLDER_CAPACITY = PATH_MAX - NAME_MAX - 1 }; /* leaves room for any file's name */

/* Makes a new directory under TMPDIR that only this user can enter. */
tilepool_status tp_temp_dir_make(char folder[TP_FOLDER_CAPACITY]);
void tp_temp_dir_remove(const char *folder);

/* These are the two halves of tp_temp_dir_make, for a caller that needs the name first. */
tilepool_status tp_temp_dir_name(char folder[TP_FOLDER_CAPACITY]);
tilepool_status tp_temp_dir_make_named(const char *folder);

#endif
