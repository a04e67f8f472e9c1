/* A launcher for a CPU, in C. Pragmas stand in for the flags that the library compiles with. */
#include "src/backend/parallel.h"
#include "src/launcher/prefix.h"
#include "src/launcher/target.h"

#include <inttypes.h>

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

/* The last level of the table has no name and needs no processor feature. */
static const level *level_of(const tp_chip *chip) {
    const level *found = LEVELS;
    while (found->name && strcmp(found->name, chip->name) != 0)
        found++;
    return found;
}

static void begin(FILE *out, const char *name, const tp_chip *chip) {
    const level *needs = level_of(chip);
    tp_text features = {0};
    for (const char *const *feature = needs->features; *feature; feature++)
        tp_append(&features, "%s%s", features.length ? "," : "", *feature);
    if (needs->name)
        fprintf(out,
                "#ifndef __x86_64__\n"
                "#error \"%s is for %s, on x86-64: generate it with --target baseline\"\n"
                "#endif\n",
                name, chip->name);
    fputs("#include <errno.h>\n"
          "#ifdef _OPENMP\n#include <omp.h>\n#endif\n"
          "#pragma GCC diagnostic push\n"
          "#pragma GCC diagnostic ignored \"-Wpsabi\"\n"
          "#ifdef __clang__\n"
          "#pragma GCC diagnostic ignored \"-Wpass-failed\"\n"
          "#pragma GCC diagnostic ignored \"-Wpragma-clang-attribute\"\n"
          "#pragma STDC FP_CONTRACT OFF\n",
          out);
    if (needs->name)
        fprintf(out,
                "#pragma clang attribute push(__attribute__((target(\"%s\"))), "
                "apply_to = function)\n",
                features.chars);
    for (const char *const *macro = needs->macros; *macro; macro++)
        fprintf(out, "#pragma push_macro(\"%1$s\")\n#ifndef %1$s\n#define %1$s 1\n#endif\n",
                *macro);
    fputs("#else\n"
          "#pragma GCC push_options\n"
          "#pragma GCC optimize(\"O2\", \"fp-contract=off\", \"no-math-errno\")\n",
          out);
    if (needs->name)
        fprintf(out, "#pragma GCC target(\"%s\")\n", features.chars);
    fputs("#endif\n", out);
}

static void end(FILE *out, const tp_chip *chip) {
    const level *needs = level_of(chip);
    fputs("#ifdef __clang__\n#pragma STDC FP_CONTRACT DEFAULT\n", out);
    if (needs->name)
        fputs("#pragma clang attribute pop\n", out);
    for (const char *const *macro = needs->macros; *macro; macro++)
        fprintf(out, "#pragma pop_macro(\"%s\")\n", *macro);
    fputs("#else\n#pragma GCC pop_options\n#endif\n#pragma GCC diagnostic pop\n", out);
}

static tilepool_status kernel(FILE *out, const tp_step *step, const char *source) {
    return tp_write_prefixed(out, step->prefix.chars, source);
}

static void check_chip(FILE *out, const tp_chip *chip) {
    for (const char *const *feature = level_of(chip)->features; *feature; feature++)
        fprintf(out, "    if (!__builtin_cpu_supports(\"%s\"))\n        return ENOTSUP;\n",
                *feature);
}

static void launch(FILE *out, const tp_step *step) {
    int64_t cost;
    if (__builtin_mul_overflow(step->batch, step->launch->cost_per_sample, &cost))
        cost = INT64_MAX;
    const int64_t useful =
        cost / TP_COST_PER_THREAD < step->items ? cost / TP_COST_PER_THREAD : step->items;
    fprintf(out,
            "        %stp_args typed;\n        __builtin_memcpy(&typed, args, sizeof typed);\n",
            step->prefix.chars);
    if (useful > 1)
        fprintf(
            out,
            "#ifdef _OPENMP\n"
            "        const long long threads = omp_get_max_threads(), items = %1$" PRId64 ";\n"
            "        const long long parts = threads < %2$" PRId64 " ? threads : %2$" PRId64 ";\n"
            "        const long long share = items / parts, longer = items %% parts;\n"
            "#pragma omp parallel for\n"
            "        for (long long part = 0; part < parts; part++) {\n"
            "            const long long begin = part * share + (part < longer ? part : longer);\n"
            "            %3$s(&typed, begin, begin + share + (part < longer));\n"
            "        }\n"
            "#else\n",
            step->items, useful, step->kernel.chars);
    fprintf(out, "        %s(&typed, 0, %" PRId64 ");\n%s", step->kernel.chars, step->items,
            useful > 1 ? "#endif\n" : "");
}

const tp_target tp_cpu_target = {.language = "C, for gcc or clang; link with -lm",
                                 .invalid = "EINVAL",
                                 .begin = begin,
                                 .end = end,
                                 .kernel = kernel,
                                 .check_chip = check_chip,
                                 .launch = launch};
