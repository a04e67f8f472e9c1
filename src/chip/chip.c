#include "src/chip/chip.h"

#include "problems/error.h"

#include <stdio.h>
#include <string.h>

enum { KIB = 1024 };

/* name, vendor, wave width, compute units, shared bytes, block threads, vector bytes */
static const tp_chip CHIPS[] = {
    {"baseline", TP_VENDOR_CPU, 1, 1, 0, 1, 16, false},
    {"avx2", TP_VENDOR_CPU, 1, 1, 0, 1, 32, false},
    {"avx512", TP_VENDOR_CPU, 1, 1, 0, 1, 64, false},
    {"gfx908", TP_VENDOR_AMD, 64, 120, 64 * KIB, 1024, 16, false},
    {"gfx90a", TP_VENDOR_AMD, 64, 110, 64 * KIB, 1024, 16, false},
    {"gfx942", TP_VENDOR_AMD, 64, 304, 64 * KIB, 1024, 16, false},
    {"gfx950", TP_VENDOR_AMD, 64, 256, 160 * KIB, 1024, 16, false},
    {"gfx1030", TP_VENDOR_AMD, 32, 80, 64 * KIB, 1024, 16, false},
    {"gfx1100", TP_VENDOR_AMD, 32, 96, 64 * KIB, 1024, 16, false},
    {"gfx1201", TP_VENDOR_AMD, 32, 64, 64 * KIB, 1024, 16, false},
    {"sm_80", TP_VENDOR_NVIDIA, 32, 108, 48 * KIB, 1024, 16, false},
    {"sm_90", TP_VENDOR_NVIDIA, 32, 132, 48 * KIB, 1024, 16, false},
};

/* Whether `name` is the prefix, a decimal digit, and more of `digits` up to `count` in all. */
static bool is_named(const char *name, const char *prefix, size_t count, const char *digits) {
    const size_t length = strlen(prefix);
    return strncmp(name, prefix, length) == 0 && strspn(name + length, "0123456789") > 0 &&
           strspn(name + length, digits) == count && name[length + count] == '\0';
}

/* The listed chip whose facts serve for another of its family. */
static const char *family_of(const char *name) {
    if (is_named(name, "gfx", 3, "0123456789abcdef"))
        return "gfx90a";
    if (is_named(name, "gfx", 4, "0123456789abcdef"))
        return "gfx1030";
    if (is_named(name, "sm_", 2, "0123456789") || is_named(name, "sm_", 3, "0123456789"))
        return "sm_80";
    return "";
}

static const tp_chip *listed(const char *name) {
    for (size_t i = 0; i < sizeof CHIPS / sizeof *CHIPS; i++)
        if (strcmp(CHIPS[i].name, name) == 0)
            return &CHIPS[i];
    return NULL;
}

tilepool_status tp_chip_find(const char *name, tp_chip *chip) {
    const tp_chip *found = listed(name) ? listed(name) : listed(family_of(name));
    if (!found)
        return tp_fail(TILEPOOL_INVALID,
                       "chip '%.40s' is not a name such as gfx942, gfx1100 or sm_90", name);
    *chip = *found;
    snprintf(chip->name, sizeof chip->name, "%s", name);
    return TILEPOOL_OK;
}
