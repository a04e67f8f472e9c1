/* A launcher for an AMD chip, in HIP C++11, which is the default of older hipccs. */
#include "problems/error.h"
#include "src/backend/backend.h"
#include "src/launcher/prefix.h"
#include "src/launcher/target.h"

#include <inttypes.h>

static void begin(FILE *out, const char *name, const tp_chip *chip) {
    fprintf(out,
            "#ifndef __HIP__\n"
            "#error \"%s is for %s: compile it as HIP, with hipcc or clang -x hip\"\n"
            "#endif\n"
            "#include <hip/hip_runtime_api.h>\n"
            "#pragma STDC FP_CONTRACT OFF\n",
            name, chip->name);
}

static void end(FILE *out, const tp_chip *chip) {
    (void)chip;
    fputs("#pragma STDC FP_CONTRACT DEFAULT\n", out);
}

/* A program may be built for several chips, with a launcher for each. Newer compilers have no macro
 * for the width of a wave. */
static tilepool_status kernel(FILE *out, const tp_step *step, const char *source) {
    const char *prefix = step->prefix.chars;
    fprintf(out,
            "#if !defined(__HIP_DEVICE_COMPILE__)\n"
            "#define %1$sWAVE %2$d\n"
            "#elif __clang_major__ < 19\n"
            "#define %1$sWAVE __AMDGCN_WAVEFRONT_SIZE\n"
            "#elif defined(__GFX8__) || defined(__GFX9__)\n"
            "#define %1$sWAVE 64\n"
            "#else\n"
            "#define %1$sWAVE 32\n"
            "#endif\n"
            "#if %1$sWAVE != %2$d /* the kernel's results would be wrong */\n"
            "struct %1$stp_args { unsigned long long words[%3$d]; };\n"
            "static __attribute__((global)) void %4$s(const %1$stp_args) { __builtin_trap(); }\n"
            "#else\n",
            prefix, step->chip->wave_width, step->launch->args_bytes / (int)sizeof(tp_u64),
            step->kernel.chars);
    TP_TRY(tp_write_prefixed(out, prefix, source));
    fputs("#endif\n", out);
    return TILEPOOL_OK;
}

static void check_chip(FILE *out, const tp_chip *chip) {
    (void)out, (void)chip; /* the runtime finds no code for a chip that was not compiled for */
}

static void launch(FILE *out, const tp_step *step) {
    const int threads = step->launch->key.threads;
    fprintf(
        out,
        "        void *parameters[] = {args};\n"
        "        const unsigned long long blocks = %1$" PRId64 ", most = %2$" PRId64 ";\n"
        "        for (unsigned long long first = 0; first < blocks; first += most) {\n"
        "            const dim3 grid((unsigned)(blocks - first < most ? blocks - first : most));\n"
        "            args[%3$d] = first;\n"
        "            const hipError_t error = hipLaunchKernel(\n"
        "                (const void *)%4$s,\n"
        "                grid, dim3(%5$d), parameters, 0, (hipStream_t)stream);\n"
        "            if (error != hipSuccess)\n"
        "                return (int)error;\n"
        "        }\n",
        tp_ceil_div(step->items, step->launch->items_per_block), tp_max_blocks(step->chip, threads),
        TP_WORD_OF(first_block), step->kernel.chars, threads);
}

const tp_target tp_hip_target = {.language = "HIP C++",
                                 .invalid = "(int)hipErrorInvalidValue",
                                 .begin = begin,
                                 .end = end,
                                 .kernel = kernel,
                                 .check_chip = check_chip,
                                 .launch = launch};
