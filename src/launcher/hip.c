/* A launcher for AMD chips, in HIP C++11, which is the default of older hipccs. */
#include "src/launcher/platform.h"

/* A target with more than this, which is gfx950, may have kernels that the other chips of its wave
 * width cannot hold. Code for its generic processor runs on it too. */
enum { USUAL_SHARED_BYTES = 64 << 10 };

/* A file is compiled once for the host and once for each chip. Only a chip that runs the kernel
 * gets its text. */
static void open_kernel(FILE *out, const tp_launcher_contents *contents, int number) {
    const tp_launcher_request *request = contents->request;
    int widths = 0;
    fputs("#if 0", out);
    for (int target = 0; target < request->targets; target++) {
        const tp_chip *chip = &request->chip[target];
        if (!(contents->kernel[number].targets >> target & 1) || widths & chip->wave_width)
            continue;
        if (chip->shared_bytes > USUAL_SHARED_BYTES) {
            fprintf(out, " || defined(__%s__) || defined(__gfx9_4_generic__)", chip->name);
        } else {
            fprintf(out, " || TILEPOOL_LAUNCHER_WAVE == %d", chip->wave_width);
            widths |= chip->wave_width;
        }
    }
    fputc('\n', out);
}

/* The host and the other chips need a kernel of the same name and size, which is never launched. */
static void close_kernel(FILE *out, const tp_launcher_contents *contents, int number) {
    fprintf(out,
            "#else\n"
            "struct %1$stp_args { unsigned long long words[%2$d]; };\n"
            "static __attribute__((global)) void %3$s(const %1$stp_args) { __builtin_trap(); }\n"
            "#endif\n",
            tp_kernel_prefix(contents, number).chars,
            contents->kernel[number].args_bytes / (int)sizeof(tp_u64),
            tp_kernel_entry(contents, number).chars);
}

static void write_tables(FILE *out, const tp_launcher_request *request) {
    (void)request;
    fprintf(out, "enum { TP_USUAL_SHARED_BYTES = %d };\n", USUAL_SHARED_BYTES);
}

const tp_platform tp_hip_platform = {
    .language = "HIP C++",
    .errors =
        "hipErrorInvalidValue for a bad pointer or extent,\n"
        " * hipErrorNoBinaryForGpu on a chip that it does not serve, hipErrorNotSupported for a\n"
        " * size that it has no kernel for, or the error of a launch",
    .begin = "src/launcher/text/hip_begin.h",
    .end = "src/launcher/text/hip_end.h",
    .host_code = "src/launcher/text/hip.h",
    .open_kernel = open_kernel,
    .before_text = "#define TP_WAVE_WIDTH TILEPOOL_LAUNCHER_WAVE\n",
    .after_text = "",
    .roots = "",
    .close_kernel = close_kernel,
    .function_of = tp_kernel_entry,
    .write_tables = write_tables};
