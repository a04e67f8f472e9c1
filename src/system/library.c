#include "src/system/library.h"

#include "problems/error.h"
#include "src/system/environment.h"
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

enum { FLAGS = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE };

typedef struct loaded_query {
    const char *stem;
    char path[PATH_MAX];
} loaded_query;

/* Wheels rename what they bundle, as in libnvrtc-672ee683.so.11, but "-builtins" is another. */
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

/* An empty folder leaves the search to the loader. */
static void *open_in(const tp_library_search *search, const char *folder, int length,
                     const char *below) {
    void *library = NULL;
    for (const char *const *version = search->versions; *version && !library; version++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s%s%s.so%s", length, folder, below, search->stem, *version);
        library = dlopen(path, FLAGS);
    }
    return library;
}

static void *open_under(const tp_library_search *search, const char *root) {
    if (!root)
        return NULL;
    void *library = open_in(search, root, (int)strlen(root), "/lib/");
    return library ? library : open_in(search, root, (int)strlen(root), "/lib64/");
}

tilepool_status tp_library_open(const tp_library_search *search, const void *neighbour,
                                void **library) {
    const char *named = tp_environment(search->variable);
    if (named) {
        *library = dlopen(named, FLAGS);
        return *library ? TILEPOOL_OK
                        : tp_fail(TILEPOOL_NO_DEVICE, "%s: %s", search->variable, dlerror());
    }
    loaded_query loaded = {.stem = search->stem};
    void *found = dl_iterate_phdr(match_loaded, &loaded) ? dlopen(loaded.path, FLAGS) : NULL;
    Dl_info info;
    if (!found && neighbour && dladdr(neighbour, &info))
        found =
            open_in(search, info.dli_fname, (int)(basename(info.dli_fname) - info.dli_fname), "");
    if (!found && search->root)
        found = open_under(search, tp_environment(search->root));
    if (!found)
        found = open_in(search, "", 0, "");
    if (!found)
        found = open_under(search, search->usual_root);
    if (!found)
        return tp_fail(TILEPOOL_NO_DEVICE, "%s.so was not found (%s can name it)", search->stem,
                       search->variable);
    *library = found;
    return TILEPOOL_OK;
}

tilepool_status tp_library_function(void *library, const char *name, void *pointer) {
    void *function = dlsym(library, name);
    if (!function)
        return tp_fail(TILEPOOL_NO_DEVICE, "%s", dlerror());
    memcpy(pointer, &function, sizeof function);
    return TILEPOOL_OK;
}
