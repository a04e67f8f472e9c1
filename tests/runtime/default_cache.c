/* The cache that the command and Python keep unasked. */
#include "src/cache/default_folder.h"
#include "src/cache/disk.h"
#include "src/plan/context.h"
#include "src/system/file.h"
#include "tests/runtime/helpers.h"
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

static const tp_code code = {.bytes = "code", .size = 4};
static char here[PATH_MAX];

static int set_up(void **state) {
    enter_scratch(state);
    use_remembering_compiler();
    require(getcwd(here, sizeof here));
    return 0;
}

static void set_path(const char *variable, const char *name) {
    setenv(variable, format("%s/%s", here, name).chars, 1);
}

static const char *origin_with(const char *cache_dir) {
    tilepool_context *context;
    assert_ok(tp_context_create_caching(OPTIONS(.cache_dir = cache_dir), &context));
    const char *origin = verified_origin(context, UNLISTED_LINE);
    tilepool_context_destroy(context);
    return origin;
}

static bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

static bool has(const char *folder, const char *key) {
    tp_code found = {0};
    const bool has_it = tp_default_folder_find(folder, key, 0, &found);
    free((void *)found.bytes);
    return has_it;
}

static void set_time(const char *path, time_t second) {
    const struct timespec times[] = {{.tv_sec = second}, {.tv_sec = second}};
    require(utimensat(AT_FDCWD, path, times, 0) == 0);
}

/* With a hole, so it takes no room. */
static void write_large(const char *path, off_t bytes, time_t second) {
    write_text(path, "");
    require(truncate(path, bytes) == 0);
    set_time(path, second);
}

TEST(it_is_private_and_the_library_does_not_use_it) {
    set_path("XDG_CACHE_HOME", "new/caches");
    tilepool_context *context = open_context(NULL);
    assert_string_equal(verified_origin(context, UNLISTED_LINE), "compiled");
    tilepool_context_destroy(context);
    assert_false(exists("new"));
    assert_string_equal(origin_with(NULL), "compiled");
    assert_string_equal(origin_with(NULL), "cache");
    struct stat facts;
    require(stat("new/caches/tilepool", &facts) == 0);
    assert_int_equal(facts.st_mode & 0777, 0700);
}

TEST(home_serves_without_an_absolute_xdg_cache_home) {
    char folder[PATH_MAX];
    setenv("HOME", here, 1);
    setenv("XDG_CACHE_HOME", "relative", 1);
    require(tp_default_folder_name(folder));
    assert_string_equal(folder, format("%s/.cache/tilepool", here).chars);
    unsetenv("XDG_CACHE_HOME");
    set_path("HOME", "missing");
    assert_false(tp_default_folder_name(folder));
    unsetenv("HOME");
    assert_string_equal(origin_with(NULL), "compiled");
}

TEST(it_can_be_off_or_elsewhere) {
    set_path("XDG_CACHE_HOME", "unused");
    origin_with("Off");
    origin_with("named");
    setenv("TILEPOOL_CACHE_DIR", "OFF", 1);
    origin_with(NULL);
    unsetenv("TILEPOOL_CACHE_DIR");
    assert_false(exists("unused") || exists("Off") || exists("OFF"));
    assert_int_equal(count_entries("named"), 1);
}

TEST(one_that_cannot_be_made_costs_a_compile) {
    write_text("file", "");
    set_path("XDG_CACHE_HOME", "file");
    assert_string_equal(origin_with(NULL), "compiled");
}

TEST(a_new_context_runs_no_compiler_and_makes_no_folder) {
    set_path("XDG_CACHE_HOME", "early");
    write_text("cc", "#!/bin/sh\ntouch \"$REMEMBER_IN/ran\"\nexit 1\n");
    require(chmod("cc", 0700) == 0);
    set_path("TILEPOOL_CC", "cc");
    tilepool_context *context;
    assert_ok(tp_context_create_caching(NULL, &context));
    assert_false(exists("ran") || exists("early"));
    assert_int_not_equal(try_line(context, OWN_KERNEL_LINE, NULL), TILEPOOL_OK);
    assert_true(exists("ran"));
    tilepool_context_destroy(context);
    use_remembering_compiler();
}

static void assert_passed_over(const char *folder) {
    assert_false(has(folder, "first"));
    tp_default_folder_store(folder, "second", 0, &code);
    assert_int_equal(count_entries(folder), 1);
}

TEST(a_folder_that_others_can_write_is_passed_over) {
    tp_default_folder_store("open", "first", 0, &code);
    assert_true(has("open", "first"));
    require(chmod("open", 0770) == 0);
    assert_passed_over("open");
    require(chmod("open", 01707) == 0);
    assert_passed_over("open");
}

TEST(another_users_folder_or_home_is_passed_over) {
    tp_default_folder_store("theirs", "first", 0, &code);
    if (chown("theirs", geteuid() + 1, -1) != 0)
        skip(); /* only root can give a folder away */
    assert_passed_over("theirs");
    char folder[PATH_MAX];
    unsetenv("XDG_CACHE_HOME");
    set_path("HOME", "theirs");
    assert_false(tp_default_folder_name(folder));
}

TEST(the_entries_that_were_used_longest_ago_make_way) {
    tp_default_folder_store("full", "old but used", 0, &code);
    glob_t found;
    require(glob("full/*", 0, NULL, &found) == 0);
    set_time(found.gl_pathv[0], 1);
    globfree(&found);
    assert_true(has("full", "old but used"));
    const off_t half = TP_DEFAULT_FOLDER_BYTES / 2;
    write_large("full/notes.kernel", half, 1);
    write_large("full/0123456789abcdef.kernel.old", half, 1);
    write_large("full/0123456789abcdef.kernel.a1B2c3", half, 2);
    write_large("full/0123456789abcdef.kernel", half, 3);
    write_large("full/fedcba9876543210.kernel", half, 4);
    tp_disk_store("full", "as if the user had named the folder", 0, &code);
    assert_int_equal(count_entries("full"), 7);
    tp_default_folder_store("full", "new", 0, &code);
    assert_false(exists("full/0123456789abcdef.kernel.a1B2c3"));
    assert_false(exists("full/0123456789abcdef.kernel"));
    assert_int_equal(count_entries("full"), 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_private_and_the_library_does_not_use_it),
        cmocka_unit_test(home_serves_without_an_absolute_xdg_cache_home),
        cmocka_unit_test(it_can_be_off_or_elsewhere),
        cmocka_unit_test(one_that_cannot_be_made_costs_a_compile),
        cmocka_unit_test(a_new_context_runs_no_compiler_and_makes_no_folder),
        cmocka_unit_test(a_folder_that_others_can_write_is_passed_over),
        cmocka_unit_test(another_users_folder_or_home_is_passed_over),
        cmocka_unit_test(the_entries_that_were_used_longest_ago_make_way)};
    return cmocka_run_group_tests(tests, set_up, leave_scratch);
}
