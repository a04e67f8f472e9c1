#include "tests/support/case.h"

#include "problems/error.h"
#include "problems/flags.h"
#include "problems/names.h"
#include "problems/op_file.h"
#include "src/plan/plan.h"
#include "src/reference/walk.h"

#include <limits.h>
#include <stdio.h>

/* Under AddressSanitizer a kernel may not even read the margins. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION ASAN_POISON_MEMORY_REGION
#endif

enum { MARGIN = 512 };

static const tp_case *running;

/* AddressSanitizer calls this before it reports, so that the report comes with its line. */
__attribute__((visibility("default"))) void __asan_on_error(void) {
    if (running)
        fprintf(stderr, "--device %s %s\n", running->harness.device->name, running->line);
}

tilepool_status tp_case_parse(tp_case *test, const char *line) {
    *test = (tp_case){0};
    snprintf(test->line, sizeof test->line, "%s", line);
    char path[PATH_MAX];
    int flags_start = 0;
    if (sscanf(line, "--op-file %63s%n", test->op_file, &flags_start) != 1)
        return tilepool_job_parse(line, &test->job);
    snprintf(path, sizeof path, "%s/%s", PROJECT_FOLDER, test->op_file);
    TP_TRY(tp_op_file_read(path, &test->op_source));
    return tp_job_parse_with_op(line + flags_start, test->op_source, test->op_file, &test->job);
}

tilepool_status tp_case_try_open(tp_case *test, tilepool_kernels kernels, const char *line) {
    TP_TRY(tp_case_parse(test, line));
    TP_TRY(tp_harness_open(&test->harness, tp_test_context(kernels), test->job, MARGIN));
    uint64_t state = 0;
    for (tp_buffer buffer = 0; buffer < TP_BUFFERS; buffer++)
        for (size_t at = 0; at < test->harness.storage[buffer].bytes; at++)
            test->harness.storage[buffer].host[at] = (unsigned char)tp_random(&state);
    return TILEPOOL_OK;
}

static void open_formatted(tp_case *test, const char *format, va_list arguments) {
    char line[TILEPOOL_LINE_CAPACITY];
    vsnprintf(line, sizeof line, format, arguments);
    require_that(tp_case_try_open(test, TILEPOOL_KERNELS_COMPILE, line) == TILEPOOL_OK, "%s\n%s",
                 line, tilepool_error());
}

void tp_case_open(tp_case *test, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    open_formatted(test, format, arguments);
    va_end(arguments);
}

void tp_case_close(tp_case *test) {
    tp_harness_close(&test->harness);
    tilepool_job_destroy(test->job);
    free(test->op_source);
}

tilepool_plan_info tp_case_plan(const tp_case *test) {
    tilepool_plan_info info = {.size = sizeof info};
    assert_ok(tilepool_plan_describe(test->harness.plan, &info));
    return info;
}

bool tp_case_runs_on(const tp_case *test, const char *pipeline) {
    const tp_schedule *schedule = &test->harness.plan->schedule;
    for (int i = schedule->main; i < schedule->count; i++) {
        const tp_key *key = &schedule->launch[i].key;
        if (!strcmp(pipeline, key->pipeline))
            return true;
    }
    return false;
}

bool tp_cases_share_kernels(const tp_case *one, const tp_case *other) {
    const tp_schedule *a = &one->harness.plan->schedule, *b = &other->harness.plan->schedule;
    bool same = a->count == b->count;
    for (int i = 0; same && i < a->count; i++)
        same = tp_keys_are_equal(&a->launch[i].key, &b->launch[i].key);
    return same;
}

/* Carries over into `before` what the run was allowed to change. */
static bool only_results_changed(const tp_harness *harness, tp_buffer buffer,
                                 unsigned char *before) {
    const tp_storage *storage = &harness->storage[buffer];
    const int size = tp_type_size(storage->type);
    if (buffer == TP_BUFFER_WORKSPACE)
        memcpy(before + storage->begin, storage->host + storage->begin,
               storage->end - storage->begin);
    const tp_tensor in_run = tp_harness_in_run(harness, buffer);
    if (storage->written)
        for (tp_walk walk = tp_walk_start(&in_run, 3, TILEPOOL_CHANNELS_FIRST, 0); walk.left;
             tp_walk_next(&walk)) {
            const size_t at = storage->origin + walk.offset * size;
            memcpy(before + at, storage->host + at, size);
        }
    return !memcmp(before, storage->host, storage->bytes);
}

tilepool_status tp_case_run(tp_case *test) {
    unsigned char *before[TP_BUFFERS] = {0};
    for (tp_buffer buffer = 0; buffer < TP_BUFFERS; buffer++) {
        const tp_storage *storage = &test->harness.storage[buffer];
        if (!storage->bytes)
            continue;
        before[buffer] = malloc(storage->bytes);
        require_that(before[buffer], "out of memory for %zu bytes", storage->bytes);
        memcpy(before[buffer], storage->host, storage->bytes);
        if (storage->host == storage->device) {
            ASAN_POISON_MEMORY_REGION(storage->host, storage->begin);
            ASAN_POISON_MEMORY_REGION(storage->host + storage->end, storage->bytes - storage->end);
        }
    }
    running = test;
    tilepool_status status = tp_harness_run(&test->harness);
    running = NULL;
    for (tp_buffer buffer = 0; buffer < TP_BUFFERS; buffer++) {
        ASAN_UNPOISON_MEMORY_REGION(test->harness.storage[buffer].host,
                                    test->harness.storage[buffer].bytes);
        if (before[buffer] && !only_results_changed(&test->harness, buffer, before[buffer]))
            status = tp_fail(TILEPOOL_FAILED, "a stray write hit the memory of %s",
                             test->harness.use[buffer].name);
        free(before[buffer]);
    }
    return status;
}

bool tp_case_passes(tp_case *test, uint64_t seed) {
    const tp_job *job = &test->harness.job;
    /* A norm that is not finite has no gradient to agree on. */
    const tp_data kinds =
        job->backward && job->problem.op == TILEPOOL_LP ? TP_DATA_SPECIAL : TP_DATA_KINDS;
    for (tp_data data = 0; data < kinds; data++) {
        tp_harness_fill(&test->harness, data, seed);
        if (tp_case_run(test) == TILEPOOL_OK &&
            tp_harness_verify(&test->harness, NULL) == TILEPOOL_OK)
            continue;
        print_error("%s\n    on data of kind %d: ", tilepool_error(), (int)data);
        const tilepool_plan_info info = tp_case_plan(test);
        print_error("%s, %s\n    --device %s %s\n", info.pipeline, info.origin,
                    test->harness.device->name, test->line);
        return false;
    }
    return true;
}

void tp_check_line(const char *format, ...) {
    tp_case test;
    va_list arguments;
    va_start(arguments, format);
    open_formatted(&test, format, arguments);
    va_end(arguments);
    const bool passed = tp_case_passes(&test, 1);
    tp_case_close(&test);
    assert_true(passed);
}
