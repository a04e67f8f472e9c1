#include "src/compiler/c_compiler.h"

#include "problems/error.h"
#include "src/system/environment.h"
#include "src/system/file.h"
#include "src/system/process.h"
#include "src/system/wait.h"
#include <stdio.h>
#include <string.h>

#ifdef __x86_64__
const char *const tp_cpu_levels[] = {"baseline", "avx2", "avx512", NULL};
static const char *const level_flags[] = {"-march=x86-64", "-march=x86-64-v3", "-march=x86-64-v4"};
#else
const char *const tp_cpu_levels[] = {"baseline", NULL};
static const char *const level_flags[] = {NULL};
#endif

void tp_command_add(tp_command *command, const char *const *arguments) {
    while (*arguments && command->count < TP_MAX_ARGUMENTS - 1)
        command->argument[command->count++] = *arguments++;
}

/* Sanitized kernels are neither optimised nor inlined, which makes them several times as quick to
 * compile and keeps every access that the source has. A CPU kernel gets only the checks of its
 * tensors, since the emulator makes the others on the same text. */
static void add_sanitizers(const tp_chip *chip, tp_command *command) {
    static const char sanitize[] = "-fsanitize=" TP_SANITIZERS;
    TP_COMMAND_ADD(command, sanitize, "-fno-sanitize-recover=all", "-g1");
    TP_COMMAND_ADD(command, "-O0", "-Dalways_inline=unused");
    if (chip->emulated)
        return;
#ifdef __clang__
    TP_COMMAND_ADD(command, "-fno-sanitize=undefined", "-mllvm", "-asan-stack=0");
#else
    TP_COMMAND_ADD(command, "-fno-sanitize=undefined", "--param=asan-stack=0");
#endif
}

void tp_c_flags(const tp_chip *chip, tp_command *command) {
    /* A contracted multiply-add would make the bits depend on the compiler and the level. */
    TP_COMMAND_ADD(command, "-std=gnu11", chip->emulated ? "-O1" : "-O2", "-fPIC", "-pipe",
                   "-fno-math-errno", "-ffp-contract=off", "-Wno-psabi");
    /* Without this, gcc copies a struct as large as a tp_coord through memory. clang ignores it. */
    TP_COMMAND_ADD(command, "--param=sra-max-scalarization-size-Ospeed=1024");
    for (int level = 0; tp_cpu_levels[level]; level++)
        if (strcmp(chip->name, tp_cpu_levels[level]) == 0)
            TP_COMMAND_ADD(command, level_flags[level]);
    if (sizeof TP_SANITIZERS > 1)
        add_sanitizers(chip, command);
}

void tp_add_strictness(const char *source, tp_command *command) {
    if (strstr(source, "/* own operation: "))
        TP_COMMAND_ADD(command, "-fno-lax-vector-conversions");
}

tilepool_status tp_compile_time_limit(double *seconds) {
    return tp_time_limit(sizeof TP_SANITIZERS > 1 ? 600 : 60, seconds);
}

static tilepool_status identify(const char *compiler, const tp_chip *chip,
                                char identity[TP_IDENTITY_CAPACITY]) {
    char version[TP_OUTPUT_CAPACITY];
    double seconds;
    TP_TRY(tp_compile_time_limit(&seconds));
    TP_TRY(tp_process_run_for((const char *[]){compiler, "--version", NULL}, seconds, version));
    int length = snprintf(identity, TP_IDENTITY_CAPACITY, "%.512s", version);
    tp_command flags = {0};
    tp_c_flags(chip, &flags);
    for (int i = 0; i < flags.count && length < TP_IDENTITY_CAPACITY; i++)
        length +=
            snprintf(identity + length, TP_IDENTITY_CAPACITY - length, " %s", flags.argument[i]);
    return TILEPOOL_OK;
}

tilepool_status tp_c_compiler_find(const tp_chip *chip, const char **compiler,
                                   char identity[TP_IDENTITY_CAPACITY]) {
    *compiler = tp_environment("TILEPOOL_CC");
    if (*compiler) {
        const tilepool_status status = identify(*compiler, chip, identity);
        if (status == TILEPOOL_UNSUPPORTED || status == TILEPOOL_FAILED)
            return tp_fail(TILEPOOL_FAILED, "TILEPOOL_CC: %s", tilepool_error());
        return status;
    }
    static const char *const usual[] = {TP_BUILD_COMPILER, "cc", "gcc", "clang"};
    for (size_t i = 0; i < sizeof usual / sizeof *usual; i++) {
        *compiler = usual[i];
        const tilepool_status status = identify(*compiler, chip, identity);
        if (status != TILEPOOL_UNSUPPORTED)
            return status;
    }
    return tp_fail(TILEPOOL_UNSUPPORTED, "no C compiler (cc, gcc or clang) is on the PATH");
}

/* gcc copies the source's name into its assembly unescaped, so the source gets a plain one. */
static tilepool_status write_source(const char *path, const char *source) {
    static const char name[] = "#line 1 \"kernel.c\"\n";
    const size_t size = strlen(name) + strlen(source);
    char *text = malloc(size + 1);
    if (!text)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    snprintf(text, size + 1, "%s%s", name, source);
    const tilepool_status status = tp_file_replace(path, text, size);
    free(text);
    return status;
}

static tilepool_status compile_in(const tp_process_group *group, const char *compiler,
                                  const tp_chip *chip, const char *source, char **object,
                                  size_t *size) {
    char input[PATH_MAX], output[PATH_MAX], log[TP_OUTPUT_CAPACITY] = "";
    double seconds;
    TP_TRY(tp_compile_time_limit(&seconds));
    snprintf(input, sizeof input, "%s/kernel.c", group->temp_dir);
    snprintf(output, sizeof output, "%s/kernel.so", group->temp_dir);
    TP_TRY(write_source(input, source));
    tp_command command = {0};
    TP_COMMAND_ADD(&command, compiler);
    tp_c_flags(chip, &command);
    tp_add_strictness(source, &command);
    TP_COMMAND_ADD(&command, "-shared", input, "-o", output, "-lm");
    const tilepool_status status = tp_process_group_run(group, command.argument, seconds, log);
    if (status != TILEPOOL_OK)
        return status == TILEPOOL_FAILED && tp_log_blames_source(log) ? TP_BAD_SOURCE : status;
    return tp_file_read(output, object, size);
}

tilepool_status tp_c_compile(const char *compiler, const tp_chip *chip, const char *source,
                             char **object, size_t *size) {
    tp_process_group group;
    TP_TRY(tp_process_group_open(&group, true));
    const tilepool_status status = compile_in(&group, compiler, chip, source, object, size);
    tp_process_group_close(&group);
    return status;
}

/* Looks for a line number before the word, as in "kernel.c:7:3: error" or NVRTC's
 * "kernel.cu(7): error". */
bool tp_log_blames_source(const char *log) {
    for (const char *at = strstr(log, ": error"); at; at = strstr(at + 1, ": error")) {
        const char *end = at > log && at[-1] == ')' ? at - 1 : at, *start = end;
        while (start > log && start[-1] >= '0' && start[-1] <= '9')
            start--;
        if (start < end && start > log && strchr(":(", start[-1]))
            return true;
    }
    return false;
}
