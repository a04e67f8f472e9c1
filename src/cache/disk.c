#include "src/cache/disk.h"

#include "src/system/digest.h"
#include "src/system/file.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static bool entry_path(const char *folder, const char *key, char path[PATH_MAX]) {
    return snprintf(path, PATH_MAX, "%s/%016" PRIx64 ".kernel", folder,
                    tp_digest(key, strlen(key))) < PATH_MAX;
}

bool tp_disk_find(const char *folder, const char *key, tp_code *code) {
    char path[PATH_MAX], *entry;
    size_t size;
    if (!entry_path(folder, key, path) || tp_file_read(path, &entry, &size) != TILEPOOL_OK)
        return false;
    size = tp_disk_entry_code_size(entry, size, key);
    if (size)
        *code = (tp_code){.bytes = entry, .size = size};
    else
        free(entry);
    return size > 0;
}

void tp_disk_store(const char *folder, const char *key, const tp_code *code) {
    char path[PATH_MAX];
    size_t size;
    char *entry = tp_disk_entry_make(key, code, &size);
    if (entry && entry_path(folder, key, path) && tp_folder_make(folder) == TILEPOOL_OK)
        tp_file_replace(path, entry, size);
    free(entry);
}
