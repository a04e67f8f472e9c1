/* Contexts, plans and folders in a line each. Each fails the test if it cannot do its job. */
#ifndef TP_TEST_HELPERS_H
#define TP_TEST_HELPERS_H

#include "problems/text.h"
#include "tests/support/check.h"

enum { SKIPPED = 77 };

/* No table has a kernel for it, so planning it goes on to the disk cache and the compiler. */
#define UNLISTED_LINE "--op sumsq --window 2 --shape 3x2x12"
/* Nor can a generic kernel stand in for this one. */
#define OWN_KERNEL_LINE UNLISTED_LINE " --pipeline span"

#define OPTIONS(...) (&(tilepool_options){.size = sizeof(tilepool_options), __VA_ARGS__})

__attribute__((format(printf, 1, 2))) tp_text format(const char *pattern, ...);

tilepool_context *open_context(const tilepool_options *options);
tilepool_status try_plan(tilepool_context *context, const char *line, tilepool_plan **plan);
tilepool_plan *make_plan(tilepool_context *context, const char *line);
tilepool_plan_info plan_info(const tilepool_plan *plan);

/* Plans the line, runs it and compares with the reference. `origin` may be NULL. */
tilepool_status try_line(tilepool_context *context, const char *line, const char **origin);
const char *verified_origin(tilepool_context *context, const char *line);

/* A group's setup and teardown: a private working folder, whose `tmp` is TMPDIR. */
int enter_scratch(void **state);
int leave_scratch(void **state);

/* Until the folder is left, each source is compiled only once, however often it is asked for. */
void use_remembering_compiler(void);

/* Makes these lines of shell the C compiler. */
void use_compiler(const char *script);

void write_text(const char *path, const char *text);
int count_entries(const char *folder);

#endif
