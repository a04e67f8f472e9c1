/* Whatever happens to the disk cache costs a recompile, and never gives a wrong kernel. */
#include "src/cache/disk.h"
#include "src/system/file.h"
#include "tests/runtime/helpers.h"
#include <glob.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int set_up(void **state) {
    enter_scratch(state);
    use_remembering_compiler();
    return 0;
}

static const char *origin_with(const char *cache_dir, const char *line) {
    tilepool_context *context = open_context(OPTIONS(.cache_dir = cache_dir));
    const char *origin = verified_origin(context, line);
    tilepool_context_destroy(context);
    return origin;
}

#define assert_origin(cache_dir, origin)                                                           \
    assert_string_equal(origin_with(cache_dir, UNLISTED_LINE), origin)

static tp_text only_entry(const char *folder) {
    glob_t found;
    require(glob(format("%s/*", folder).chars, 0, NULL, &found) == 0 && found.gl_pathc == 1);
    const tp_text path = format("%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

TEST(only_a_named_folder_is_used) {
    assert_origin(NULL, "compiled");
    assert_origin(NULL, "compiled");
    assert_origin("a b/c", "compiled");
    setenv("TILEPOOL_CACHE_DIR", "a b/c", 1);
    assert_origin(NULL, "cache");
    assert_origin("", "compiled");
    unsetenv("TILEPOOL_CACHE_DIR");
    assert_int_equal(count_entries("tmp"), 0);
}

TEST(the_key_covers_compiler_and_chip) {
    assert_origin("key", "compiled");
    setenv("CC_VERSION", "2", 1);
    assert_origin("key", "compiled");
    unsetenv("CC_VERSION");
    assert_origin("key", "cache");
    static const char *const devices[] = {"emu:gfx90a", "emu:gfx942"};
    for (int i = 0; i < COUNT(devices); i++) {
        tilepool_context *context = open_context(OPTIONS(.device = devices[i], .cache_dir = "key"));
        assert_string_equal(verified_origin(context, UNLISTED_LINE), "compiled");
        tilepool_context_destroy(context);
    }
}

TEST(any_changed_or_missing_byte_is_noticed) {
    size_t size;
    char *entry = tp_disk_entry_make("the key", &(tp_code){.bytes = "code", .size = 4}, &size);
    assert_int_equal(tp_disk_entry_code_size(entry, size, "the key"), 4);
    assert_int_equal(tp_disk_entry_code_size(entry, size, "the keg"), 0);
    assert_int_equal(tp_disk_entry_code_size(entry, size, "key"), 0);
    for (size_t at = 0; at < size; at++) {
        assert_int_equal(tp_disk_entry_code_size(entry, at, "the key"), 0);
        entry[at] ^= 1;
        assert_int_equal(tp_disk_entry_code_size(entry, size, "the key"), 0);
        entry[at] ^= 1;
    }
    free(entry);
}

TEST(a_damaged_entry_is_replaced) {
    assert_origin("damaged", "compiled");
    origin_with("other", "--op sumsq --type f64 --window 2 --shape 3x2x12");
    const tp_text path = only_entry("damaged");
    for (int damage = 0; damage < 4; damage++) {
        if (damage < 2)
            require(truncate(path.chars, damage * 5000) == 0);
        else if (damage == 2)
            require(rename(only_entry("other").chars, path.chars) == 0);
        else
            require(unlink(path.chars) == 0 && mkfifo(path.chars, 0600) == 0);
        assert_origin("damaged", "compiled");
        assert_origin("damaged", "cache");
    }
}

TEST(a_folder_that_cannot_be_made_costs_a_compile) {
    write_text("file", "");
    for (int i = 0; i < 2; i++)
        assert_origin("file/cache", "compiled");
}

TEST(processes_can_share_a_folder) {
    enum { PROCESSES = 6 };
    for (int i = 0; i < PROCESSES; i++) {
        if (fork() == 0) {
            tilepool_context *context;
            _exit(tilepool_context_create(OPTIONS(.cache_dir = "shared/by/all"), &context) ||
                  try_line(context, UNLISTED_LINE, NULL));
        }
    }
    for (int i = 0, status; i < PROCESSES; i++) {
        assert_true(wait(&status) > 0);
        assert_int_equal(status, 0);
    }
    assert_int_equal(count_entries("shared/by/all"), 1);
    assert_origin("shared/by/all", "cache");
}

/* Past its limit on file size, a process is killed in the write, or else told that it failed. */
TEST(a_kill_or_a_full_disk_in_mid_write_keeps_the_old_entry) {
    static const char large[8192];
    tp_disk_store("limited", "key", &(tp_code){.bytes = "old", .size = 3});
    for (int killed = 0; killed < 2; killed++) {
        if (fork() == 0) {
            signal(SIGXFSZ, killed ? SIG_DFL : SIG_IGN);
            setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, 4096});
            tp_disk_store("limited", "key", &(tp_code){.bytes = large, .size = sizeof large});
            _exit(0);
        }
        int status;
        assert_true(wait(&status) > 0);
        assert_int_equal(WIFSIGNALED(status), killed);
        tp_code code;
        require(tp_disk_find("limited", "key", &code));
        assert_memory_equal(code.bytes, "old", code.size);
        free((void *)code.bytes);
        assert_int_equal(count_entries("limited"), 1 + killed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_named_folder_is_used),
        cmocka_unit_test(the_key_covers_compiler_and_chip),
        cmocka_unit_test(any_changed_or_missing_byte_is_noticed),
        cmocka_unit_test(a_damaged_entry_is_replaced),
        cmocka_unit_test(a_folder_that_cannot_be_made_costs_a_compile),
        cmocka_unit_test(processes_can_share_a_folder),
        cmocka_unit_test(a_kill_or_a_full_disk_in_mid_write_keeps_the_old_entry)};
    return cmocka_run_group_tests(tests, set_up, leave_scratch);
}
