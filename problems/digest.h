/* A hash for the names of files and for checking their contents. */
#ifndef TP_DIGEST_H
#define TP_DIGEST_H

#include <stddef.h>
#include <stdint.h>

/* The hash is 64-bit FNV-1a. It detects accidents, but not forgeries. */
static inline uint64_t tp_digest(const void *bytes, size_t size) {
    uint64_t digest = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++)
        digest = (digest ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return digest;
}

#endif
