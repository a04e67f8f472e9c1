/* The parts of a launcher that differ between HIP and a CPU. */
#ifndef TP_LAUNCHER_PLATFORM_H
#define TP_LAUNCHER_PLATFORM_H

#include "src/generator/kernel_text.h"
#include "src/launcher/contents.h"

#include <stdio.h>

typedef struct tp_platform {
    const char *language, *errors; /* for the header's comment */
    /* Files of text/: before all the kernels, after the host code, and the host code's own. */
    const char *begin, *end, *host_code;
    /* Around one kernel. What `before_text` writes is part of the kernel's text, and gets its
     * prefix. `roots` names what the host code uses of that text. */
    void (*open_kernel)(FILE *out, const tp_launcher_contents *contents, int number);
    const char *before_text, *after_text, *roots;
    void (*close_kernel)(FILE *out, const tp_launcher_contents *contents, int number);
    /* The function of a kernel that the host code calls. */
    tp_text (*function_of)(const tp_launcher_contents *contents, int number);
    /* Optional: further definitions that its host code needs. */
    void (*write_tables)(FILE *out, const tp_launcher_request *request);
} tp_platform;

extern const tp_platform tp_hip_platform, tp_cpu_platform;

/* The files that a launcher's host code is made of, which the build embeds. */
extern const tp_embedded_file tp_host_files[];

#endif
