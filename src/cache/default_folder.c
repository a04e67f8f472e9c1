#include "src/cache/default_folder.h"

#include "src/cache/disk.h"
#include "src/system/environment.h"
#include "src/system/file.h"
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Under sudo HOME may still be the caller's, who could not use what root left there. */
static bool is_home(const char *path) {
    struct stat facts;
    return path && *path == '/' && stat(path, &facts) == 0 &&
           (facts.st_uid == geteuid() || facts.st_uid == 0);
}

bool tp_default_folder_name(char folder[PATH_MAX]) {
    const char *caches = tp_environment("XDG_CACHE_HOME"), *home = tp_environment("HOME");
    if (caches && *caches == '/') /* XDG has a relative path ignored */
        return snprintf(folder, PATH_MAX, "%s/tilepool", caches) < PATH_MAX;
    return is_home(home) && snprintf(folder, PATH_MAX, "%s/.cache/tilepool", home) < PATH_MAX;
}

/* Negative unless only this user can write there. Entries are read and removed through the
 * descriptor, so no other folder can take this one's place after the check. */
static int open_if_private(const char *folder) {
    const int opened = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat facts;
    if (opened < 0 || (fstat(opened, &facts) == 0 && facts.st_uid == geteuid() &&
                       !(facts.st_mode & (S_IWGRP | S_IWOTH))))
        return opened;
    close(opened);
    return -1;
}

bool tp_default_folder_find(const char *folder, const char *key, tp_code *code) {
    const int opened = open_if_private(folder);
    if (opened < 0)
        return false;
    const bool found = tp_disk_find_and_mark(opened, key, code);
    close(opened);
    return found;
}

void tp_default_folder_store(const char *folder, const char *key, const tp_code *code) {
    const int opened = tp_folder_make_private(folder) == TILEPOOL_OK ? open_if_private(folder) : -1;
    if (opened < 0)
        return;
    tp_disk_store(folder, key, code);
    tp_disk_prune(opened, TP_DEFAULT_FOLDER_BYTES);
    close(opened);
}
