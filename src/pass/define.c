#include "src/pass/define.h"

#include <stdio.h>
#include <string.h>

/* A key that has overflowed is marked, and its launch then fails. */
static void overflow(tp_key *key) {
    key->constants = TP_MAX_CONSTANTS + 1;
}

static void add_constant(tp_key *key, const char *name, int letter, int64_t value) {
    if (key->constants >= TP_MAX_CONSTANTS || strlen(name) >= sizeof key->constant->name) {
        overflow(key);
        return;
    }
    tp_constant *constant = &key->constant[key->constants++];
    *constant = (tp_constant){.letter = letter, .value = (int32_t)value};
    memcpy(constant->name, name, strlen(name));
}

void tp_define(tp_launch *launch, const char *name, int64_t value) {
    add_constant(&launch->key, name, 0, value);
}

void tp_define_pair(tp_launch *launch, const char *name, const char *letters, int64_t first,
                    int64_t second) {
    add_constant(&launch->key, name, letters[0], first);
    add_constant(&launch->key, name, letters[1], second);
}

void tp_declare(tp_launch *launch, const char *declaration, const void *value, size_t bytes) {
    tp_key *key = &launch->key;
    const size_t unused_views = (TP_OPERANDS - key->views) * sizeof(tp_view);
    const size_t length = strlen(key->declarations), space = sizeof key->declarations - length;
    if (launch->args_bytes + unused_views + bytes > sizeof launch->args ||
        (size_t)snprintf(key->declarations + length, space, "%s;", declaration) >= space) {
        overflow(key);
        return;
    }
    memcpy((char *)&launch->args + launch->args_bytes, value, bytes);
    launch->args_bytes += (int32_t)bytes;
}
