/* A launcher for CPUs, in C. Pragmas stand in for the flags that the library compiles with. */
#include "src/launcher/platform.h"

typedef struct level {
    const char *name;
    const char *features[9];
    const char *macros[6]; /* that the kernel text asks for; clang's pragma does not set them */
} level;

static const level LEVELS[] = {
    {"avx2", {"avx2", "fma", "bmi2"}, {"__AVX2__", "__FMA__"}},
    {"avx512",
     {"avx2", "fma", "bmi2", "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"},
     {"__AVX2__", "__FMA__", "__AVX512BW__", "__BMI2__", "__AVX512VL__"}},
    {NULL, {NULL}, {NULL}}};

/* The last has no name, and needs nothing. */
static const level *level_of(const tp_chip *chip) {
    const level *found = LEVELS;
    while (found->name && strcmp(found->name, chip->name) != 0)
        found++;
    return found;
}

static void open_kernel(FILE *out, const tp_launcher_contents *contents, int number) {
    const level *needs = level_of(tp_chip_of_kernel(contents, number));
    if (!needs->name)
        return;
    tp_text features = {0};
    for (const char *const *feature = needs->features; *feature; feature++)
        tp_append(&features, "%s%s", features.length ? "," : "", *feature);
    fprintf(out,
            "#ifndef __x86_64__\n"
            "#error \"%s is for %s, on x86-64: generate it with --target baseline\"\n"
            "#endif\n"
            "#ifdef __clang__\n"
            "#pragma clang attribute push(__attribute__((target(\"%s\"))), apply_to = function)\n",
            contents->request->name, needs->name, features.chars);
    for (const char *const *macro = needs->macros; *macro; macro++)
        fprintf(out, "#pragma push_macro(\"%1$s\")\n#ifndef %1$s\n#define %1$s 1\n#endif\n",
                *macro);
    fprintf(out, "#else\n#pragma GCC push_options\n#pragma GCC target(\"%s\")\n#endif\n",
            features.chars);
}

static void close_kernel(FILE *out, const tp_launcher_contents *contents, int number) {
    const level *needs = level_of(tp_chip_of_kernel(contents, number));
    if (!needs->name)
        return;
    fputs("#ifdef __clang__\n#pragma clang attribute pop\n", out);
    for (const char *const *macro = needs->macros; *macro; macro++)
        fprintf(out, "#pragma pop_macro(\"%s\")\n", *macro);
    fputs("#else\n#pragma GCC pop_options\n#endif\n", out);
}

static tp_text function_of(const tp_launcher_contents *contents, int number) {
    tp_text name = tp_kernel_prefix(contents, number);
    tp_append(&name, "tp_run_items");
    return name;
}

/* The builtin takes only a literal, so this cannot be a table. */
static void write_tables(FILE *out, const tp_launcher_request *request) {
    fputs("static bool tp_processor_has_target(int target) {\n", out);
    for (int target = 0; target < request->targets; target++) {
        fprintf(out, "    if (target == %d", target);
        for (const char *const *feature = level_of(&request->chip[target])->features; *feature;
             feature++)
            fprintf(out, " && __builtin_cpu_supports(\"%s\")", *feature);
        fputs(")\n        return true;\n", out);
    }
    fputs("    return false;\n}\n", out);
}

const tp_platform tp_cpu_platform = {
    .language = "C, for gcc or clang; link with -lm",
    .errors = "EINVAL for a bad pointer or extent, or ENOTSUP on a\n"
              " * processor that lacks its instructions or for a size that it has no kernel for",
    .begin = "src/launcher/text/cpu_begin.h",
    .end = "src/launcher/text/cpu_end.h",
    .host_code = "src/launcher/text/cpu.h",
    .open_kernel = open_kernel,
    .before_text = "",
    /* Each kernel has a type of its own for its arguments. */
    .after_text = "static void tp_run_items(const void *given, tp_i64 begin, tp_i64 end) {\n"
                  "    tp_args args;\n"
                  "    __builtin_memcpy(&args, given, sizeof args);\n"
                  "    TP_KERNEL_NAME(&args, begin, end);\n"
                  "}\n",
    .roots = "tp_run_items",
    .close_kernel = close_kernel,
    .function_of = function_of,
    .write_tables = write_tables};
