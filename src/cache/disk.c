#include "src/cache/disk.h"

#include "problems/digest.h"
#include "problems/error.h"
#include "src/system/file.h"
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file's name is a digest of the key and the compiler's tag, both in hexadecimal, and then this
 * suffix. */
#define SUFFIX ".kernel"
#define HEXADECIMAL "0123456789abcdef"
enum { KEY_DIGITS = 10, TAG_DIGITS = 6, DIGITS = KEY_DIGITS + TAG_DIGITS };

static uint64_t short_digest(const char *text, int digits) {
    const uint64_t digest = tp_digest(text, strlen(text));
    return (digest ^ digest >> 4 * digits) & ((UINT64_C(1) << 4 * digits) - 1);
}

tp_compiler_tag tp_compiler_tag_of(const char *identity) {
    return (tp_compiler_tag)short_digest(identity, TAG_DIGITS);
}

/* The source names the release. The flags name the processor's instructions, and any sanitizer,
 * whose code would end a program that lacks it. */
void tp_disk_key(const tp_chip *chip, const char *prelude, const char *source,
                 char key[TP_DISK_KEY_CAPACITY]) {
    tp_command flags = {0};
    if (chip->vendor == TP_VENDOR_CPU || chip->emulated)
        tp_c_flags(chip, &flags);
    int length = snprintf(key, TP_DISK_KEY_CAPACITY, "%s%s %016" PRIx64, prelude, chip->name,
                          tp_digest(source, strlen(source)));
    for (int i = 0; i < flags.count && length < TP_DISK_KEY_CAPACITY; i++)
        length += snprintf(key + length, TP_DISK_KEY_CAPACITY - length, " %s", flags.argument[i]);
}

/* The key's length keeps it from matching the end of a longer one. */
typedef struct trailer {
    uint64_t key_bytes, digest;
} trailer;

char *tp_disk_entry_make(const char *key, const tp_code *code, size_t *size) {
    const size_t key_bytes = strlen(key), body = code->size + key_bytes;
    char *entry = malloc(body + sizeof(trailer));
    if (!entry)
        return NULL;
    char *end = mempcpy(mempcpy(entry, code->bytes, code->size), key, key_bytes);
    const trailer last = {key_bytes, tp_digest(entry, body)};
    memcpy(end, &last, sizeof last);
    *size = body + sizeof last;
    return entry;
}

size_t tp_disk_entry_code_size(const char *entry, size_t size, const char *key) {
    const size_t key_bytes = strlen(key);
    if (size < key_bytes + sizeof(trailer))
        return 0;
    const size_t body = size - sizeof(trailer), code_size = body - key_bytes;
    trailer last;
    memcpy(&last, entry + body, sizeof last);
    const bool whole = last.key_bytes == key_bytes && last.digest == tp_digest(entry, body);
    return whole && memcmp(entry + code_size, key, key_bytes) == 0 ? code_size : 0;
}

static bool entry_path(const char *folder, const char *key, tp_compiler_tag compiler,
                       char path[PATH_MAX]) {
    return snprintf(path, PATH_MAX, "%s/%0*" PRIx64 "%0*" PRIx32 SUFFIX, folder, KEY_DIGITS,
                    short_digest(key, KEY_DIGITS), TAG_DIGITS, compiler) < PATH_MAX;
}

static bool read_entry(int folder, const char *path, const char *key, tp_code *code) {
    char *entry;
    size_t size;
    if (tp_file_read_at(folder, path, &entry, &size) != TILEPOOL_OK)
        return false;
    size = tp_disk_entry_code_size(entry, size, key);
    if (size)
        *code = (tp_code){.bytes = entry, .size = size};
    else
        free(entry);
    return size > 0;
}

bool tp_disk_find(const char *folder, const char *key, tp_compiler_tag compiler, tp_code *code) {
    char path[PATH_MAX];
    return entry_path(folder, key, compiler, path) && read_entry(AT_FDCWD, path, key, code);
}

bool tp_disk_find_and_mark(int folder, const char *key, tp_compiler_tag compiler, tp_code *code) {
    char path[PATH_MAX];
    if (!entry_path(".", key, compiler, path) || !read_entry(folder, path, key, code))
        return false;
    utimensat(folder, path, NULL, 0);
    return true;
}

tilepool_status tp_disk_store(const char *folder, const char *key, tp_compiler_tag compiler,
                              const tp_code *code) {
    char path[PATH_MAX];
    if (!entry_path(folder, key, compiler, path))
        return tp_fail(TILEPOOL_FAILED, "the name of the cache's folder is too long");
    TP_TRY(tp_folder_make(folder));
    size_t size;
    char *entry = tp_disk_entry_make(key, code, &size);
    if (!entry)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    const tilepool_status status = tp_file_replace(path, entry, size);
    free(entry);
    return status;
}

static int ascending(const void *a, const void *b) {
    const tp_compiler_tag *one = a, *other = b;
    return (*one > *other) - (*one < *other);
}

int tp_disk_compilers(const char *folder, const char *key,
                      tp_compiler_tag compilers[TP_MAX_COMPILERS]) {
    char start[KEY_DIGITS + 1];
    snprintf(start, sizeof start, "%0*" PRIx64, KEY_DIGITS, short_digest(key, KEY_DIGITS));
    DIR *listing = opendir(folder);
    if (!listing)
        return 0;
    int count = 0;
    for (const struct dirent *file; count < TP_MAX_COMPILERS && (file = readdir(listing));) {
        const char *name = file->d_name;
        if (strncmp(name, start, KEY_DIGITS) == 0 && strspn(name, HEXADECIMAL) == DIGITS &&
            strcmp(name + DIGITS, SUFFIX) == 0)
            compilers[count++] = (tp_compiler_tag)strtoul(name + KEY_DIGITS, NULL, 16);
    }
    closedir(listing);
    qsort(compilers, count, sizeof *compilers, ascending);
    return count;
}

bool tp_disk_is_read_only(const char *folder) {
    struct stat facts;
    return stat(folder, &facts) == 0 && (!(facts.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) ||
                                         faccessat(AT_FDCWD, folder, W_OK, AT_EACCESS) != 0);
}

/* Matches the name of an entry, and of the temporary file that tp_file_replace makes for one. */
static int is_ours(const struct dirent *file) {
    const char *name = file->d_name;
    if (strspn(name, HEXADECIMAL) != DIGITS)
        return false;
    return strcmp(name + DIGITS, SUFFIX) == 0 ||
           (strncmp(name + DIGITS, SUFFIX ".", strlen(SUFFIX ".")) == 0 &&
            strlen(name + DIGITS) == strlen(SUFFIX ".XXXXXX"));
}

typedef struct listed_file {
    const char *name;
    int64_t bytes;
    time_t used;
} listed_file;

static int newest_first(const void *a, const void *b) {
    const listed_file *one = a, *other = b;
    return (one->used < other->used) - (one->used > other->used);
}

/* It needs no lock: a reader keeps a file that it has opened, and a missing one is compiled. */
void tp_disk_prune(int folder, int64_t max_bytes) {
    struct dirent **names;
    const int count = scandirat(folder, ".", &names, is_ours, NULL);
    if (count < 0)
        return;
    listed_file *files = malloc((count + 1) * sizeof *files);
    int listed = 0;
    for (int i = 0; files && i < count; i++) {
        struct stat facts;
        const char *name = names[i]->d_name;
        if (fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(facts.st_mode))
            files[listed++] = (listed_file){name, facts.st_size, facts.st_mtime};
    }
    if (listed)
        qsort(files, listed, sizeof *files, newest_first);
    for (int i = 0; i < listed; i++) {
        max_bytes -= max_bytes < 0 ? 0 : files[i].bytes;
        if (max_bytes < 0)
            unlinkat(folder, files[i].name, 0);
    }
    free(files);
    for (int i = 0; i < count; i++)
        free(names[i]);
    free(names);
}
