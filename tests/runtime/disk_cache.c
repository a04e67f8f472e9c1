/* Whatever happens to the disk cache costs a recompile, and never gives a wrong kernel. */
#include "src/cache/disk.h"
#include "src/plan/plan.h"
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

/* Of a line that no generic kernel can stand in for. "missing" if its own cannot be had. */
static const char *own_origin(const tilepool_options *options) {
    tilepool_context *context = open_context(options);
    const char *origin = "missing";
    tilepool_plan *plan = NULL;
    if (try_plan(context, OWN_KERNEL_LINE, &plan) == TILEPOOL_OK) {
        origin = plan_info(plan).origin;
        verified_origin(context, OWN_KERNEL_LINE);
    }
    tilepool_plan_destroy(plan);
    tilepool_context_destroy(context);
    return origin;
}

#define assert_own_origin(origin, ...) assert_string_equal(own_origin(OPTIONS(__VA_ARGS__)), origin)

TEST(a_moved_folder_serves_where_nothing_can_be_compiled) {
    static const char *const devices[] = {"cpu", "emu:sm_90"};
    for (int i = 0; i < COUNT(devices); i++)
        assert_own_origin("compiled", .device = devices[i], .cache_dir = "filled");
    require(rename("filled", "shipped") == 0);
    for (int i = 0; i < COUNT(devices); i++) {
        setenv("TILEPOOL_CC", "/no/such/compiler", 1);
        assert_own_origin("missing", .device = devices[i]);
        assert_own_origin("cache", .device = devices[i], .cache_dir = "shipped");
        use_compiler("exit 1");
        assert_own_origin("cache", .device = devices[i], .cache_dir = "shipped");
    }
    assert_own_origin("missing", .device = "emu:sm_80", .cache_dir = "shipped");
    use_remembering_compiler();
}

TEST(with_compiling_off_the_folder_serves_and_no_compiler_runs) {
    assert_own_origin("compiled", .cache_dir = "warm");
    write_text("cc", "#!/bin/sh\ntouch \"$REMEMBER_IN/ran\"\n");
    require(chmod("cc", 0700) == 0);
    setenv("TILEPOOL_CC", "./cc", 1);
    assert_own_origin("cache", .cache_dir = "warm", .kernels = TILEPOOL_KERNELS_GENERIC);
    assert_own_origin("missing", .cache_dir = "cold", .kernels = TILEPOOL_KERNELS_GENERIC);
    assert_contains(tilepool_error(), "compiling is forbidden");
    /* This mode is how a program finds the gaps in its lists, which a cache must not hide. */
    assert_own_origin("missing", .cache_dir = "warm", .kernels = TILEPOOL_KERNELS_PRECOMPILED);
    assert_int_not_equal(access("ran", F_OK), 0);
    use_remembering_compiler();
}

TEST(another_compiler_uses_a_read_only_folder_as_it_is) {
    assert_own_origin("compiled", .cache_dir = "fixed");
    require(chmod("fixed", 0555) == 0);
    setenv("CC_VERSION", "2", 1);
    assert_own_origin("cache", .cache_dir = "fixed");
    require(chmod("fixed", 0755) == 0);
    assert_own_origin("compiled", .cache_dir = "fixed");
    unsetenv("CC_VERSION");
}

TEST(code_that_does_not_load_gives_way_to_another_compilers) {
    tilepool_context *context = open_context(OPTIONS(.cache_dir = "mixed"));
    tilepool_plan *plan = make_plan(context, OWN_KERNEL_LINE);
    const tp_key *kernel = &plan->schedule.launch[0].key;
    char prelude[TP_PRELUDE_CAPACITY], key[TP_DISK_KEY_CAPACITY], *source;
    tp_write_prelude(kernel, prelude);
    assert_ok(tp_generate(kernel, &plan->device->chip, &source));
    tp_disk_key(&plan->device->chip, prelude, source, key);
    assert_ok(tp_disk_store("mixed", key, 0, &(tp_code){.bytes = "too new", .size = 7}));
    tp_compiler_tag compilers[TP_MAX_COMPILERS];
    assert_int_equal(tp_disk_compilers("mixed", key, compilers), 2);
    assert_int_equal(compilers[0], 0);
    assert_own_origin("cache", .cache_dir = "mixed", .kernels = TILEPOOL_KERNELS_GENERIC);

    /* Another release has other source. */
    assert_contains(source, TILEPOOL_VERSION);
    *strstr(source, TILEPOOL_VERSION) ^= 1;
    tp_disk_key(&plan->device->chip, prelude, source, key);
    assert_int_equal(tp_disk_compilers("mixed", key, compilers), 0);
    free(source);
    tilepool_plan_destroy(plan);
    tilepool_context_destroy(context);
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
    tp_disk_store("limited", "key", 0, &(tp_code){.bytes = "old", .size = 3});
    for (int killed = 0; killed < 2; killed++) {
        if (fork() == 0) {
            signal(SIGXFSZ, killed ? SIG_DFL : SIG_IGN);
            setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, 4096});
            tp_disk_store("limited", "key", 0, &(tp_code){.bytes = large, .size = sizeof large});
            _exit(0);
        }
        int status;
        assert_true(wait(&status) > 0);
        assert_int_equal(WIFSIGNALED(status), killed);
        tp_code code;
        require(tp_disk_find("limited", "key", 0, &code));
        assert_memory_equal(code.bytes, "old", code.size);
        free((void *)code.bytes);
        assert_int_equal(count_entries("limited"), 1 + killed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_named_folder_is_used),
        cmocka_unit_test(the_key_covers_compiler_and_chip),
        cmocka_unit_test(a_moved_folder_serves_where_nothing_can_be_compiled),
        cmocka_unit_test(with_compiling_off_the_folder_serves_and_no_compiler_runs),
        cmocka_unit_test(another_compiler_uses_a_read_only_folder_as_it_is),
        cmocka_unit_test(code_that_does_not_load_gives_way_to_another_compilers),
        cmocka_unit_test(any_changed_or_missing_byte_is_noticed),
        cmocka_unit_test(a_damaged_entry_is_replaced),
        cmocka_unit_test(a_folder_that_cannot_be_made_costs_a_compile),
        cmocka_unit_test(processes_can_share_a_folder),
        cmocka_unit_test(a_kill_or_a_full_disk_in_mid_write_keeps_the_old_entry)};
    return cmocka_run_group_tests(tests, set_up, leave_scratch);
}
