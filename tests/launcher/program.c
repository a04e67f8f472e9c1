#include "tests/launcher/program.h"

#include "src/compiler/c_compiler.h"
#include "src/system/file.h"
#include "src/system/process.h"
#include "tests/command/scratch.h"

#include <dlfcn.h>
#include <stdio.h>

static void *library;
static char *object;
static size_t object_size;

tp_text format(const char *pattern, ...) {
    tp_text text = {0};
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(text.chars, sizeof text.chars, pattern, arguments);
    va_end(arguments);
    return text;
}

/* Spells the documented signatures out, so that others do not compile. */
static void write_callers(FILE *program, int number, const char *line) {
    const bool backward = strstr(line, "--grad") || strstr(line, "--unpool");
    tp_text types = {0}, values = {0}, extents = {0};
    if (backward) {
        tp_append(&types, "const void *, const void *, const void *, void *");
        tp_append(&values, "p[%d], p[%d], p[%d], p[%d]", TP_BUFFER_Y, TP_BUFFER_X,
                  TP_BUFFER_INDICES, TP_BUFFER_DX);
    } else {
        tp_append(&types, "const void *, void *, void *");
        tp_append(&values, "p[%d], p[%d], p[%d]", TP_BUFFER_X, TP_BUFFER_Y, TP_BUFFER_INDICES);
    }
    tp_append(&types, ", void *, void *");
    tp_append(&values, ", p[%d], stream", TP_BUFFER_WORKSPACE);
    if (strstr(line, "--mask-shape")) {
        tp_append(&types, ", const void *");
        tp_append(&values, ", p[%d]", TP_BUFFER_MASK);
    }
    if (strstr(line, "--ranges")) {
        const bool has_length = !strstr(line, "x?");
        tp_append(&types, ", const void *, const void *, int64_t%s", has_length ? ", int64_t" : "");
        tp_append(&values, ", p[%d], p[%d], count%s", TP_BUFFER_STARTS, TP_BUFFER_ENDS,
                  has_length ? ", length" : "");
    }
    if (strstr(line, "--max-boxes")) {
        tp_append(&types, ", const void *, int64_t");
        tp_append(&values, ", p[%d], count", TP_BUFFER_BOXES);
    }
    int count = 0;
    for (const char *at = strstr(line, " --shape "); (at = strchr(at + 1, '?')); count++) {
        tp_append(&types, ", int64_t");
        tp_append(&values, ", e[%d]", count);
        tp_append(&extents, "%se[%d]", count ? ", " : "", count);
    }
    fprintf(
        program,
        "EXPORT int64_t bytes%1$d(const int64_t *e) { return (void)e, job%1$d_workspace%2$s; }\n"
        "EXPORT int call%1$d(void *const *p, void *stream, const int64_t *e,\n"
        "                    int64_t count, int64_t length) {\n"
        "    int (*const typed)(%3$s) = job%1$d;\n"
        "    return (void)e, (void)count, (void)length, typed(%4$s);\n}\n",
        number, count ? format("(%s)", extents.chars).chars : "_bytes", types.chars, values.chars);
}

static void write_program(const char *path, const launcher *launchers, int count, bool on_gpu) {
    FILE *program = fopen(path, "w");
    require(program);
    fputs(on_gpu ? "#include \"tests/launcher/hip_devices.h\"\n#define EXPORT extern \"C\"\n"
                 : "#define EXPORT\n",
          program);
    fputs("int run(int pair) { return pair; }\n", program);
    for (int i = 0; i < count; i++) {
        succeeds(format("gen %s --target %s --launcher job%d", launchers[i].line,
                        launchers[i].targets, i)
                     .chars);
        write_file(format("job%d.h", i).chars, output, strlen(output));
        fprintf(program, "#include \"job%1$d.h\"\n#include \"job%1$d.h\"\n", i);
        write_callers(program, i, launchers[i].line);
    }
    require(fclose(program) == 0);
}

void load_launchers(const launcher *launchers, int count, const char *const *compiler,
                    bool on_gpu) {
    const char *program = on_gpu ? "program.cpp" : "program.c";
    write_program(program, launchers, count, on_gpu);
    tp_command command = {0};
    tp_command_add(&command, compiler);
    TP_COMMAND_ADD(&command, "-Wall", "-Wextra", "-Werror", "-fPIC", program, "-o");
    char log[TP_OUTPUT_CAPACITY];
    if (on_gpu) {
        TP_COMMAND_ADD(&command, "program.o", "-c");
        assert_ok(tp_process_run(command.argument, log));
        assert_ok(tp_file_read("program.o", &object, &object_size));
        command = (tp_command){0};
        TP_COMMAND_ADD(&command, C_COMPILER, "program.o", "-o");
    }
    TP_COMMAND_ADD(&command, "program.so", "-shared", "-lm");
    assert_ok(tp_process_run(command.argument, log));
    library = dlopen("./program.so", RTLD_NOW);
    require_that(library, "%s", dlerror());
}

void unload_launchers(void) {
    free(object);
}

static void *find(const char *stem, int number) {
    void *function = dlsym(library, format("%s%d", stem, number).chars);
    require(function);
    return function;
}

int call_launcher(int number, void *const pointers[TP_BUFFERS], const int64_t *extents,
                  int64_t count, int64_t length) {
    typedef int caller(void *const *pointers, void *stream, const int64_t *extents, int64_t count,
                       int64_t length);
    return ((caller *)find("call", number))(pointers, STREAM, extents, count, length);
}

int64_t workspace_of(int number, const int64_t *extents) {
    return ((int64_t(*)(const int64_t *))find("bytes", number))(extents);
}

bool has_device_code(const char *kernel) {
    const tp_text descriptor = format("%s.kd", kernel);
    return memmem(object, object_size, descriptor.chars, strlen(descriptor.chars));
}
