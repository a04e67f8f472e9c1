#include "src/cache/default_folder.h"

#include "problems/error.h"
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

/* Opens the folder, or returns a negative number if anyone else could write there. Entries are read
 * and removed through the descriptor, so no other folder can take this one's place after the
 * check. */
static int open_if_private(const char *folder) {
    const int opened = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat facts;
    if (opened < 0 || (fstat(opened, &facts) == 0 && facts.st_uid == geteuid() &&
                       !(facts.st_mode & (S_IWGRP | S_IWOTH))))
        return opened;
    close(opened);
    return -1;
}

bool tp_default_folder_find(const char *folder, const char *key, tp_compiler_tag compiler,
                            tp_code *code) {
    const int opened = open_if_private(folder);
    if (opened < 0)
        return false;
    const bool found = tp_disk_find_and_mark(opened, key, compiler, code);
    close(opened);
    return found;
}

tilepool_status tp_default_folder_store(const char *folder, const char *key,
                                        tp_compiler_tag compiler, const tp_code *code) {
    TP_TRY(tp_folder_make_private(folder));
    const int opened = open_if_private(folder);
    if (opened < 0)
        return tp_fail(TILEPOOL_FAILED, "%s is not this user's alone", folder);
    const tilepool_status status = tp_disk_store(folder, key, compiler, code);
    tp_disk_prune(opened, TP_DEFAULT_FOLDER_BYTES);
    close(opened);
    return status;
}
