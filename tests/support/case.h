/* Runs problem lines on the devices under test, between guard bytes. */
#ifndef TP_CASE_H
#define TP_CASE_H

#include "src/harness/harness.h"
#include "tests/support/check.h"

/* Runs the tests once on each device in TILEPOOL_TEST_DEVICES, a list with commas whose default is
 * the CPU and an emulated GPU of each vendor, which also have each wave width. An argument picks
 * tests by a pattern of names. */
int tp_test_on_devices(const struct CMUnitTest *tests, int count, char **arguments);

/* On the present device. */
tilepool_context *tp_test_context(tilepool_kernels kernels);
const tp_chip *tp_test_chip(void);
bool tp_test_has_pipeline(const char *name);

typedef struct tp_case {
    char line[TILEPOOL_LINE_CAPACITY];
    char op_file[64], *op_source;
    tilepool_job *job;
    tp_harness harness;
} tp_case;

/* The line may begin with `--op-file PATH`, from the project's folder. Close the case even if these
 * fail. */
tilepool_status tp_case_parse(tp_case *test, const char *line);
tilepool_status tp_case_try_open(tp_case *test, tilepool_kernels kernels, const char *line);
__attribute__((format(printf, 2, 3))) void tp_case_open(tp_case *test, const char *format, ...);
void tp_case_close(tp_case *test);

/* Fails if the run changes any byte but the results' elements and the workspace. */
tilepool_status tp_case_run(tp_case *test);

/* Runs on each kind of seeded data, and compares with the reference. Prints a failure's line. */
bool tp_case_passes(tp_case *test, uint64_t seed);

tilepool_plan_info tp_case_plan(const tp_case *test);

/* A forced pipeline may hand a pass on to another, which says nothing of its own kernel. */
bool tp_case_runs_on(const tp_case *test, const char *pipeline);

bool tp_cases_share_kernels(const tp_case *one, const tp_case *other);

/* Opens a line, requires that it passes, and closes it. */
__attribute__((format(printf, 1, 2))) void tp_check_line(const char *format, ...);

#endif
