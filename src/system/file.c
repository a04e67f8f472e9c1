#include "src/system/file.h"

#include "problems/error.h"
#include "src/system/environment.h"
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 256 << 20 };

static tilepool_status read_open_file(int file, const char *path, char **bytes, size_t *size) {
    struct stat facts;
    if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_size > MAX_FILE_BYTES)
        return tp_fail(TILEPOOL_FAILED, "%s is not a regular file of up to 256 MB", path);
    char *buffer = malloc(facts.st_size + 1);
    if (!buffer)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory while reading %s", path);
    if (read(file, buffer, facts.st_size) != facts.st_size) {
        free(buffer);
        return tp_fail(TILEPOOL_FAILED, "cannot read all of %s", path);
    }
    buffer[facts.st_size] = '\0';
    *bytes = buffer;
    *size = facts.st_size;
    return TILEPOOL_OK;
}

tilepool_status tp_file_read_at(int folder, const char *path, char **bytes, size_t *size) {
    /* O_NONBLOCK keeps a named pipe from blocking the open. */
    const int file = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return tp_fail(TILEPOOL_FAILED, "cannot read %s: %s", path, strerror(errno));
    const tilepool_status status = read_open_file(file, path, bytes, size);
    close(file);
    return status;
}

tilepool_status tp_file_read(const char *path, char **bytes, size_t *size) {
    return tp_file_read_at(AT_FDCWD, path, bytes, size);
}

static bool write_all(int file, const char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(file, bytes + done, size - done);
        if (written < 0)
            return false;
        done += written;
    }
    return true;
}

/* `path` ends with XXXXXX, which becomes a new file's name. On failure errno says why. */
static bool write_new(char *path, const void *bytes, size_t size) {
    const int file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        return false;
    const bool written = write_all(file, bytes, size) && fchmod(file, 0644) == 0;
    if (close(file) == 0 && written)
        return true;
    const int cause = errno;
    unlink(path);
    errno = cause;
    return false;
}

tilepool_status tp_file_replace(const char *path, const void *bytes, size_t size) {
    char temporary[PATH_MAX + sizeof ".XXXXXX"];
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
    const bool written = write_new(temporary, bytes, size);
    if (written && rename(temporary, path) == 0)
        return TILEPOOL_OK;
    tp_set_error("cannot write %s: %s", path, strerror(errno));
    if (written)
        unlink(temporary);
    return TILEPOOL_FAILED;
}

static tilepool_status make_folders(const char *path, mode_t mode) {
    char part[PATH_MAX];
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        snprintf(part, sizeof part, "%.*s", (int)(end - path), path);
        if (mkdir(part, mode) != 0 && errno != EEXIST)
            return tp_fail(TILEPOOL_FAILED, "cannot make the folder %s: %s", part, strerror(errno));
    }
    return TILEPOOL_OK;
}

tilepool_status tp_folder_make(const char *path) {
    return make_folders(path, 0777);
}

tilepool_status tp_folder_make_private(const char *path) {
    return make_folders(path, 0700);
}

static const char *temporary_folder(void) {
    const char *named = tp_environment("TMPDIR");
    return named ? named : "/tmp";
}

tilepool_status tp_temporary_write(const void *bytes, size_t size, char path[PATH_MAX]) {
    static atomic_uint files;
    snprintf(path, PATH_MAX, "%s/tilepool-%u-XXXXXX", temporary_folder(), files++);
    if (!write_new(path, bytes, size))
        return tp_fail(TILEPOOL_FAILED, "cannot write a file in %s (TMPDIR): %s",
                       temporary_folder(), strerror(errno));
    return TILEPOOL_OK;
}

static tilepool_status no_scratch(void) {
    return tp_fail(TILEPOOL_FAILED, "cannot make a folder in %s (TMPDIR): %s", temporary_folder(),
                   strerror(errno));
}

/* An absolute path cannot be taken for a program's option. */
tilepool_status tp_temp_dir_name(char folder[TP_FOLDER_CAPACITY]) {
    char parent[PATH_MAX];
    unsigned long long random;
    if (!realpath(temporary_folder(), parent) || getentropy(&random, sizeof random) != 0)
        return no_scratch();
    errno = ENAMETOOLONG;
    if (snprintf(folder, TP_FOLDER_CAPACITY, "%s/tilepool-%016llx", parent, random) >=
        TP_FOLDER_CAPACITY)
        return no_scratch();
    return TILEPOOL_OK;
}

tilepool_status tp_temp_dir_make_named(const char *folder) {
    return mkdir(folder, 0700) == 0 ? TILEPOOL_OK : no_scratch();
}

tilepool_status tp_temp_dir_make(char folder[TP_FOLDER_CAPACITY]) {
    TP_TRY(tp_temp_dir_name(folder));
    return tp_temp_dir_make_named(folder);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    remove(path);
    return 0;
}

void tp_temp_dir_remove(const char *folder) {
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}
