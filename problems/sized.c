#include "problems/sized.h"

#include "problems/error.h"

#include <string.h>

/* A larger size means that the field was never set. No later release will have such a struct. */
enum { MAX_BYTES = 4096 };

static tilepool_status read_size(const char *name, const void *given, size_t first_size,
                                 size_t size, uint32_t *given_size) {
    if (!given)
        return tp_fail(TILEPOOL_INVALID, "%s is NULL", name);
    memcpy(given_size, given, sizeof *given_size);
    if (*given_size < first_size || *given_size > MAX_BYTES)
        return tp_fail(TILEPOOL_INVALID, "%s.size is %u; set it to sizeof the struct, %zu", name,
                       *given_size, size);
    return TILEPOOL_OK;
}

tilepool_status tp_write_sized(const char *name, void *given, size_t first_size, const void *own,
                               size_t size) {
    uint32_t given_size = 0;
    TP_TRY(read_size(name, given, first_size, size, &given_size));
    memcpy(given, own, given_size < size ? given_size : size);
    memcpy(given, &given_size, sizeof given_size);
    return TILEPOOL_OK;
}

tilepool_status tp_read_sized(const char *name, const void *given, size_t first_size, void *copy,
                              size_t size) {
    uint32_t given_size = 0;
    TP_TRY(read_size(name, given, first_size, size, &given_size));
    for (size_t at = size; at < given_size; at++)
        if (((const unsigned char *)given)[at])
            return tp_fail(TILEPOOL_UNSUPPORTED,
                           "%s sets a field at byte %zu, which tilepool %s does not know", name, at,
                           TILEPOOL_VERSION);
    memset(copy, 0, size);
    memcpy(copy, given, given_size < size ? given_size : size);
    const uint32_t own_size = (uint32_t)size;
    memcpy(copy, &own_size, sizeof own_size);
    return TILEPOOL_OK;
}
