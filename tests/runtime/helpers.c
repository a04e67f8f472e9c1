#include "tests/runtime/helpers.h"

#include "src/compiler/c_compiler.h"
#include "src/harness/harness.h"
#include "src/system/file.h"
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

tp_text format(const char *pattern, ...) {
    tp_text text;
    va_list arguments;
    va_start(arguments, pattern);
    text.length = vsnprintf(text.chars, sizeof text.chars, pattern, arguments);
    va_end(arguments);
    return text;
}

tilepool_context *open_context(const tilepool_options *options) {
    tilepool_context *context = NULL;
    assert_ok(tilepool_context_create(options, &context));
    return context;
}

tilepool_status try_plan(tilepool_context *context, const char *line, tilepool_plan **plan) {
    tilepool_job *job;
    assert_ok(tilepool_job_parse(line, &job));
    const tilepool_status status = tilepool_plan_create(context, job, plan);
    tilepool_job_destroy(job);
    return status;
}

tilepool_plan *make_plan(tilepool_context *context, const char *line) {
    tilepool_plan *plan = NULL;
    assert_ok(try_plan(context, line, &plan));
    return plan;
}

tilepool_plan_info plan_info(const tilepool_plan *plan) {
    tilepool_plan_info info = {.size = sizeof info};
    assert_ok(tilepool_plan_describe(plan, &info));
    return info;
}

tilepool_status try_line(tilepool_context *context, const char *line, const char **origin) {
    tilepool_job *job;
    tilepool_status status = tilepool_job_parse(line, &job);
    if (status != TILEPOOL_OK)
        return status;
    tp_harness harness;
    status = tp_harness_open(&harness, context, job, 0);
    if (status == TILEPOOL_OK) {
        if (origin)
            *origin = plan_info(harness.plan).origin;
        tp_harness_fill(&harness, TP_DATA_SMOOTH, 1);
        status = tp_harness_run(&harness);
    }
    if (status == TILEPOOL_OK)
        status = tp_harness_verify(&harness, NULL);
    tp_harness_close(&harness);
    tilepool_job_destroy(job);
    return status;
}

const char *verified_origin(tilepool_context *context, const char *line) {
    const char *origin = NULL;
    if (try_line(context, line, &origin) != TILEPOOL_OK)
        stop("%s: %s\n", line, tilepool_error());
    return origin;
}

static char scratch[TP_FOLDER_CAPACITY];

int enter_scratch(void **state) {
    (void)state;
    assert_ok(tp_temp_dir_make(scratch));
    require(chdir(scratch) == 0);
    assert_ok(tp_folder_make("tmp"));
    setenv("TMPDIR", format("%s/tmp", scratch).chars, 1);
    unsetenv("TILEPOOL_CACHE_DIR");
    unsetenv("TILEPOOL_NO_COMPILE");
    unsetenv("TILEPOOL_TUNING");
    return 0;
}

int leave_scratch(void **state) {
    (void)state;
    tp_temp_dir_remove(scratch);
    return 0;
}

void use_remembering_compiler(void) {
    setenv("TILEPOOL_CC", SOURCE_DIR "/tests/runtime/remembering_cc.sh", 1);
    setenv("REAL_CC", C_COMPILER, 1);
    setenv("REMEMBER_IN", scratch, 1);
}

void use_compiler(const char *script) {
    write_text("cc", format("#!/bin/sh\n[ \"$1\" = --version ] && exit\n%s\n", script).chars);
    require(chmod("cc", 0700) == 0);
    setenv("TILEPOOL_CC", "./cc", 1);
}

void write_text(const char *path, const char *text) {
    assert_ok(tp_file_replace(path, text, strlen(text)));
}

int count_entries(const char *folder) {
    glob_t found = {0};
    glob(format("%s/*", folder).chars, 0, NULL, &found);
    const int count = (int)found.gl_pathc;
    globfree(&found);
    return count;
}
