#include "tests/support/example.h"

#include "problems/names.h"
#include "src/reference/element.h"

#include <math.h>

static long double next_value(const char *list, const char **cursor, int64_t number) {
    char *end = NULL;
    if (!strcmp(list, "..."))
        return number;
    long double value = strtold(number && **cursor ? *cursor : list, &end);
    if (*end == '/')
        value /= strtold(end + 1, &end);
    *cursor = end;
    return value;
}

static int64_t stored_elements(const tp_storage *storage) {
    return storage->tensor ? (int64_t)(storage->end - storage->begin) / tp_type_size(storage->type)
                           : 0;
}

void tp_case_put(const tp_case *test, tp_buffer buffer, const char *list) {
    const tp_storage *storage = &test->harness.storage[buffer];
    void *host = tp_harness_host(&test->harness, buffer);
    const char *cursor = list;
    for (int64_t i = 0; list && i < stored_elements(storage); i++) {
        const long double value = next_value(list, &cursor, i);
        if (buffer == TP_BUFFER_INDICES)
            tp_index_store(storage->type, host, i, (int64_t)value);
        else
            tp_element_store(storage->type, host, i, value);
    }
}

static void expect(const tp_case *test, tp_buffer buffer, const char *list) {
    const tp_storage *storage = &test->harness.storage[buffer];
    const void *host = tp_harness_host(&test->harness, buffer);
    const char *cursor = list;
    for (int64_t i = 0; list && i < stored_elements(storage); i++) {
        const long double wanted = next_value(list, &cursor, i);
        const long double got = buffer == TP_BUFFER_INDICES
                                    ? tp_index_load(storage->type, host, i)
                                    : tp_element_load_exactly(storage->type, host, i);
        require_that(got == wanted || (isnan(got) && isnan(wanted)) ||
                         (tp_type_is_float(storage->type) && fabsl(got / wanted - 1) < 1e-5),
                     "%s\n%s[%d] is %.19Lg, not %.19Lg", test->line, test->harness.use[buffer].name,
                     (int)i, got, wanted);
    }
}

void tp_check_example(tp_example example) {
    tp_case test;
    tp_case_open(&test, "%s%s%s", example.line,
                 example.dy && !strstr(example.line, "--unpool") ? " --grad" : "",
                 example.indices ? " --output-index" : "");
    const tp_buffer result = tp_result_buffer(&test.harness.job);
    tp_harness_fill(&test.harness, TP_DATA_SMOOTH, 0);
    tp_case_put(&test, TP_BUFFER_X, example.x);
    tp_case_put(&test, TP_BUFFER_MASK, example.mask);
    tp_case_put(&test, TP_BUFFER_Y, example.dy);
    tp_case_put(&test, TP_BUFFER_INDICES, example.dy ? example.indices : NULL);
    tp_case_put(&test, result, example.old);
    assert_ok(tp_case_run(&test));
    expect(&test, result, example.result);
    expect(&test, TP_BUFFER_INDICES, example.indices);
    require_that(tp_harness_verify(&test.harness, NULL) == TILEPOOL_OK, "%s\n%s", test.line,
                 tilepool_error());
    tp_case_close(&test);
}
