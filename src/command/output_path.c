#include "src/command/output_path.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

/* This and the next three return false with errno set. */
static bool join(const char *folder, const char *name, char path[PATH_MAX]) {
    errno = ENAMETOOLONG;
    return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

static bool resolve_folder(const char *path, char folder[PATH_MAX], char resolved[PATH_MAX]) {
    char given[PATH_MAX];
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    snprintf(given, sizeof given, "%.*s.", (int)(name - path), path);
    return realpath(given, folder) && join(folder, name, resolved);
}

/* realpath would not do. It fails at a link whose target does not exist yet, and it follows
 * /proc/self/fd to a file's name. */
static bool follow_links(const char *given, char folder[PATH_MAX], tp_output_path *found) {
    char next[PATH_MAX];
    for (int links = 0; links < MAX_LINKS; links++) {
        char target[PATH_MAX] = "";
        if (!resolve_folder(links ? next : given, folder, found->path))
            return false;
        if (fnmatch("/proc/*/fd", folder, 0) == 0) {
            found->kind = TP_TO_STREAM;
            return true;
        }
        if (readlink(found->path, target, sizeof target - 1) < 0)
            return true;
        if (!join(target[0] == '/' ? "" : folder, target, next))
            return false;
    }
    errno = ELOOP;
    return false;
}

static bool take_descriptor(tp_output_path *found) {
    found->kind = TP_TO_DESCRIPTOR;
    found->descriptor = (int)strtol(strrchr(found->path, '/') + 1, NULL, 10);
    errno = EBADF;
    return found->exists && (fcntl(found->descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

static bool is_of_this_process(const char *folder) {
    char own[PATH_MAX];
    return realpath("/proc/self", own) && !strncmp(folder, own, strlen(own)) &&
           folder[strlen(own)] == '/';
}

bool tp_output_path_find(const char *path, tp_output_path *found) {
    char folder[PATH_MAX];
    *found = (tp_output_path){.kind = TP_TO_FILE};
    found->exists = stat(path, &found->status) == 0;
    if ((!found->exists && errno != ENOENT) || !follow_links(path, folder, found))
        return false;
    errno = EISDIR;
    if (found->exists && S_ISDIR(found->status.st_mode))
        return false;
    if (found->kind == TP_TO_STREAM && is_of_this_process(folder))
        return take_descriptor(found);
    if (found->exists && !S_ISREG(found->status.st_mode))
        found->kind = TP_TO_STREAM;
    return (!found->exists || access(path, W_OK) == 0) &&
           (found->kind != TP_TO_FILE || access(folder, W_OK) == 0);
}

bool tp_same_regular_file(const struct stat *a, const struct stat *b) {
    return S_ISREG(a->st_mode) && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool tp_same_output_path(const tp_output_path *a, const tp_output_path *b) {
    return a->exists && b->exists ? tp_same_regular_file(&a->status, &b->status)
                                  : !strcmp(a->path, b->path);
}
