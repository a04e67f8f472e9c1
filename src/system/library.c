#include "src/system/library.h"

#include "problems/error.h"
#include "src/system/environment.h"
#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FLAGS = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE };

typedef struct loaded_query {
    const char *stem;
    char path[PATH_MAX];
} loaded_query;

/* Wheels rename what they bundle, as in libnvrtc-672ee683.so.11. But libnvrtc-builtins is another
 * library. */
static int match_loaded(struct dl_phdr_info *info, size_t size, void *user) {
    (void)size;
    loaded_query *query = user;
    const char *name = basename(info->dlpi_name);
    if (strncmp(name, query->stem, strlen(query->stem)) != 0)
        return 0;
    const char *rest = name + strlen(query->stem);
    if (*rest == '-')
        rest += 1 + strspn(rest + 1, "0123456789abcdef");
    if (strncmp(rest, ".so", 3) != 0)
        return 0;
    snprintf(query->path, sizeof query->path, "%s", info->dlpi_name);
    return 1;
}

typedef struct hunt {
    const tp_library_search *search;
    void *first, *suitable;
} hunt;

static void try_file(hunt *state, const char *path) {
    const tp_library_search *search = state->search;
    void *library = state->suitable ? NULL : dlopen(path, FLAGS);
    if (!state->first)
        state->first = library;
    if (library && (!search->suits || search->suits(library, search->need)))
        state->suitable = library;
}

/* An empty folder leaves the search to the loader. */
static void try_folder(hunt *state, const char *folder, int length, const char *below) {
    for (const char *const *version = state->search->versions; *version; version++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s%s%s.so%s", length, folder, below, state->search->stem,
                 *version);
        try_file(state, path);
    }
}

static int is_core_release(const struct dirent *entry) {
    return strncmp(entry->d_name, "core-", strlen("core-")) == 0;
}

/* ROCm's Core SDK has each release in core-X.Y, and may link core to the latest. */
static void try_core_releases(hunt *state, const char *root) {
    try_folder(state, root, (int)strlen(root), "/core/lib/");
    struct dirent **releases = NULL;
    for (int count = scandir(root, &releases, is_core_release, versionsort); count > 0; count--) {
        char below[sizeof "//lib/" + NAME_MAX];
        snprintf(below, sizeof below, "/%s/lib/", releases[count - 1]->d_name);
        try_folder(state, root, (int)strlen(root), below);
        free(releases[count - 1]);
    }
    free(releases);
}

static void try_root(hunt *state, const char *root) {
    if (root && !state->suitable) {
        try_folder(state, root, (int)strlen(root), "/lib/");
        try_folder(state, root, (int)strlen(root), "/lib64/");
        try_core_releases(state, root);
    }
}

tilepool_status tp_library_open(const tp_library_search *search, const void *neighbour,
                                void **library) {
    const char *named = tp_environment(search->variable);
    if (named) {
        *library = dlopen(named, FLAGS);
        return *library ? TILEPOOL_OK
                        : tp_fail(TILEPOOL_NO_DEVICE, "%s: %s", search->variable, dlerror());
    }
    hunt state = {.search = search};
    loaded_query loaded = {.stem = search->stem};
    if (dl_iterate_phdr(match_loaded, &loaded))
        try_file(&state, loaded.path);
    Dl_info info;
    if (neighbour && dladdr(neighbour, &info))
        try_folder(&state, info.dli_fname, (int)(basename(info.dli_fname) - info.dli_fname), "");
    if (search->root)
        try_root(&state, tp_environment(search->root));
    try_folder(&state, "", 0, "");
    try_root(&state, search->usual_root);
    if (!state.first)
        return tp_fail(TILEPOOL_NO_DEVICE, "%s.so was not found (%s can name it)", search->stem,
                       search->variable);
    *library = state.suitable ? state.suitable : state.first;
    return TILEPOOL_OK;
}

tilepool_status tp_library_function(void *library, const char *name, void *pointer) {
    void *function = dlsym(library, name);
    if (!function)
        return tp_fail(TILEPOOL_NO_DEVICE, "%s", dlerror());
    memcpy(pointer, &function, sizeof function);
    return TILEPOOL_OK;
}
