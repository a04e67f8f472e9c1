/* Each allocation and system call of the library fails in turn. The linker sends them here. */
#include "src/harness/harness.h"
#include "tests/runtime/helpers.h"
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static int calls, failing_call;
static void *live[256]; /* what the library has allocated */

static bool fails(void) {
    if (++calls != failing_call)
        return false;
    errno = ENOMEM;
    return true;
}

static void *swap_live(void *old, void *new) {
    for (int i = 0; i < COUNT(live); i++)
        if (live[i] == old)
            return live[i] = new;
    return new;
}

#define WRAP(type, name, parameters, failure, result)                                              \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        return fails() ? (failure) : (result);                                                     \
    }

/* clang-format off */
WRAP(void *, malloc, (size_t n), NULL, swap_live(NULL, __real_malloc(n)))
WRAP(void *, calloc, (size_t m, size_t n), NULL, swap_live(NULL, __real_calloc(m, n)))
WRAP(void *, realloc, (void *p, size_t n), NULL, swap_live(p, __real_realloc(p, n)))
WRAP(char *, strdup, (const char *s), NULL, swap_live(NULL, __real_strdup(s)))
WRAP(int, posix_memalign, (void **p, size_t a, size_t n), ENOMEM,
     __real_posix_memalign(p, a, n) || !swap_live(NULL, *p))
WRAP(void *, mmap, (void *p, size_t n, int a, int b, int c, off_t d), MAP_FAILED,
     __real_mmap(p, n, a, b, c, d))
WRAP(void *, dlopen, (const char *s, int f), __real_dlopen("./absent.so", f), __real_dlopen(s, f))
WRAP(int, mkdir, (const char *s, mode_t m), -1, __real_mkdir(s, m))
WRAP(int, pipe2, (int *p, int f), -1, __real_pipe2(p, f))
WRAP(int, mkostemp, (char *s, int f), -1, __real_mkostemp(s, f))
WRAP(int, memfd_create, (const char *s, unsigned f), -1, __real_memfd_create(s, f))
WRAP(int, rename, (const char *a, const char *b), -1, __real_rename(a, b))
WRAP(ssize_t, write, (int f, const void *p, size_t n), -1, __real_write(f, p, n))
WRAP(int, posix_spawnp, (pid_t *p, const char *s, void *f, void *a, void *v, void *e), ENOMEM,
     __real_posix_spawnp(p, s, f, a, v, e))
/* clang-format on */

void __real_free(void *memory);
void __wrap_free(void *memory) {
    swap_live(memory, NULL);
    __real_free(memory);
}

static int set_up(void **state) {
    enter_scratch(state);
    use_remembering_compiler();
    write_text("tuning", "--window 2 --shape 1x1x8 --pipeline tile\n");
    return 0;
}

static tilepool_status use(const tilepool_options *options, tilepool_context **context,
                           const char *line) {
    const tilepool_status status =
        *context ? TILEPOOL_OK : tilepool_context_create(options, context);
    return status == TILEPOOL_OK ? try_line(*context, line, NULL) : status;
}

static void fail_each_call(const char *device, const char *line, bool warm_cache) {
    const int files = count_entries("/proc/self/fd");
    int errors = 0;
    for (int turn = 0, total = 1; turn <= total; turn++) {
        const tp_text cache = format("cache-%s-%d", device, warm_cache ? 0 : turn);
        const tilepool_options *options =
            OPTIONS(.device = device, .cache_dir = cache.chars, .tuning_file = "tuning");
        tilepool_context *context = NULL;
        calls = 0;
        failing_call = turn;
        const tilepool_status status = use(options, &context, line);
        failing_call = 0;
        total = turn ? total : calls;
        if (status != TILEPOOL_OK) {
            if (status != TILEPOOL_NO_MEMORY && status != TILEPOOL_FAILED)
                stop("call %d gave status %d: %s\n", turn, status, tilepool_error());
            assert_true(strstr(tilepool_error(), "memory") || strstr(tilepool_error(), "cannot"));
            errors++;
            assert_ok(use(options, &context, line));
        }
        tilepool_context_destroy(context);
        for (int i = 0; i < COUNT(live); i++)
            if (live[i])
                stop("memory leaks when call %d fails: %s\n", turn, tilepool_error());
        assert_int_equal(count_entries("tmp"), 0);
        assert_int_equal(count_entries("/proc/self/fd"), files);
    }
    assert_true(errors >= 10);
}

TEST(on_cpu) {
    fail_each_call("cpu", OWN_KERNEL_LINE, false);
    fail_each_call("cpu", OWN_KERNEL_LINE, true);
}

TEST(on_the_emulator) {
    fail_each_call("emu:gfx942", UNLISTED_LINE " --block-shape 2x2,2x1024,1x512,1x8", false);
}

TEST(running_makes_none_of_these_calls) {
    tilepool_context *context = open_context(NULL);
    tilepool_job *job;
    tp_harness harness;
    assert_ok(tilepool_job_parse("--grad --op max --window 2 --shape 8x16x64x64", &job));
    assert_ok(tp_harness_open(&harness, context, job, 0));
    tp_harness_fill(&harness, TP_DATA_SMOOTH, 1);
    assert_ok(tilepool_run(harness.plan, &harness.buffers)); /* the first makes threads */
    calls = 0;
    assert_ok(tilepool_run(harness.plan, &harness.buffers));
    assert_int_equal(calls, 0);
    assert_ok(tp_harness_verify(&harness, NULL));
    tp_harness_close(&harness);
    tilepool_job_destroy(job);
    tilepool_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(on_cpu), cmocka_unit_test(on_the_emulator),
                                       cmocka_unit_test(running_makes_none_of_these_calls)};
    return cmocka_run_group_tests(tests, set_up, leave_scratch);
}
