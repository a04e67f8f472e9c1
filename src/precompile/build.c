/* Compiles a table's kernels, on all cores. */
#include "problems/digest.h"
#include "problems/error.h"
#include "problems/text.h"
#include "src/compiler/rtc.h"
#include "src/generator/generator.h"
#include "src/precompile/precompile.h"
#include "src/system/environment.h"
#include "src/system/file.h"
#include "src/system/process.h"
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct queue {
    tp_table_build *table;
    char cc_version[TP_OUTPUT_CAPACITY], hipcc_version[TP_OUTPUT_CAPACITY];
    atomic_int next;
    atomic_bool failed;
    tp_text cause;
} queue;

#define ROCPRIM_FOLDER "include"

/* A folder that holds only the chosen rocPRIM can be searched first, even if that lies among the
 * system's headers. And hipcc, which hands its arguments to a shell, never sees the real path. */
static tilepool_status link_rocprim(const char *headers) {
    char target[PATH_MAX + sizeof "/rocprim"];
    snprintf(target, sizeof target, "%s/rocprim", headers);
    TP_TRY(tp_folder_make(ROCPRIM_FOLDER));
    unlink(ROCPRIM_FOLDER "/rocprim");
    if (symlink(target, ROCPRIM_FOLDER "/rocprim") != 0)
        return tp_fail(TILEPOOL_FAILED, "cannot link to %s: %m", target);
    return TILEPOOL_OK;
}

/* Only a kernel that reduces across lanes pays for headers, which take most of the time. A user's
 * own operation does without them, because it is compiled with -fno-lax-vector-conversions, which
 * some of ROCm's headers fail. */
static void add_amd_flags(const tp_table_build *table, const tp_key *key, tp_command *command) {
    TP_COMMAND_ADD(command, "-x", "hip", "--cuda-device-only", "-c");
    tp_command_add(command, tp_amd_options);
    if (table->rocprim && key->joins_lanes && key->choices.op != TILEPOOL_OWN)
        TP_COMMAND_ADD(command, "-DTILEPOOL_USE_ROCPRIM", "-I", ROCPRIM_FOLDER,
                       "--system-header-prefix=rocprim/");
    else
        TP_COMMAND_ADD(command, "-nogpuinc");
}

static tilepool_status build_source(const queue *work, tp_listed_kernel *kernel,
                                    const char *source) {
    const tp_table_build *table = work->table;
    const bool cpu = kernel->chip->vendor == TP_VENDOR_CPU;
    tp_command command = cpu ? table->cc : table->hipcc;
    tp_text target = {0}, recipe = {0}, input = {0}, partial = {0};
    if (cpu) {
        tp_c_flags(kernel->chip, &command);
        TP_COMMAND_ADD(&command, "-fvisibility=hidden", "-Wno-unused-command-line-argument", "-c");
    } else {
        tp_append(&target, "--offload-arch=%s", kernel->chip->name);
        TP_COMMAND_ADD(&command, target.chars);
        add_amd_flags(table, &kernel->key, &command);
    }
    tp_add_strictness(source, &command);

    tp_append(&recipe, "%s %" PRIx64 " %.512s", table->symbol, tp_digest(source, strlen(source)),
              cpu ? work->cc_version : work->hipcc_version);
    if (!cpu && table->rocprim)
        tp_append(&recipe, " %" PRIx64, tp_digest(table->rocprim, strlen(table->rocprim)));
    for (int i = 0; i < command.count; i++)
        tp_append(&recipe, " %s", command.argument[i]);
    snprintf(kernel->name, sizeof kernel->name, "k%016" PRIx64 ".o",
             tp_digest(recipe.chars, recipe.length));
    char shared_name[TP_KERNEL_NAME_CAPACITY];
    tp_kernel_name(&kernel->key, shared_name);
    snprintf(kernel->function, sizeof kernel->function, "%s_%.17s", shared_name, kernel->name);
    if (access(kernel->name, R_OK) == 0)
        return TILEPOOL_OK;

    if (cpu) {
        tp_append(&target, "-DTP_KERNEL_NAME=%s", kernel->function);
        TP_COMMAND_ADD(&command, target.chars);
    }
    tp_append(&input, "%.17s.%s", kernel->name, cpu ? "c" : "hip");
    tp_append(&partial, "%.17s.part", kernel->name);
    TP_COMMAND_ADD(&command, input.chars, "-o", partial.chars);
    char log[TP_OUTPUT_CAPACITY];
    TP_TRY(tp_file_replace(input.chars, source, strlen(source)));
    TP_TRY(tp_process_run(command.argument, log));
    if (*log)
        fprintf(stderr, "%s\n", log);
    if (rename(partial.chars, kernel->name) != 0)
        return tp_fail(TILEPOOL_FAILED, "%s wrote no %s", command.argument[0], partial.chars);
    remove(input.chars);
    return TILEPOOL_OK;
}

static void *worker(void *user) {
    queue *work = user;
    for (int i = work->next++; i < work->table->count && !work->failed; i = work->next++) {
        tp_listed_kernel *kernel = &work->table->kernels[i];
        char *source = NULL;
        if ((tp_generate(&kernel->key, kernel->chip, &source) ||
             build_source(work, kernel, source)) &&
            !atomic_exchange(&work->failed, true))
            tp_append(&work->cause, "a kernel for %s: %s", kernel->chip->name, tilepool_error());
        free(source);
        if (i && i % 25 == 0)
            fprintf(stderr, "  %d of %d\n", i, work->table->count);
    }
    return NULL;
}

static int worker_count(void) {
    const char *asked = tp_environment("CMAKE_BUILD_PARALLEL_LEVEL");
    cpu_set_t cores;
    if (asked)
        return (int)strtol(asked, NULL, 10);
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

static tilepool_status ask_version(tp_command program, char version[TP_OUTPUT_CAPACITY]) {
    TP_COMMAND_ADD(&program, "--version");
    return tp_process_run(program.argument, version);
}

tilepool_status tp_build_kernels(tp_table_build *table) {
    queue work = {.table = table};
    TP_TRY(ask_version(table->cc, work.cc_version));
    if (table->rocprim)
        TP_TRY(link_rocprim(table->rocprim));
    if (table->hipcc.count) {
        tp_command hipcc = table->hipcc; /* without a chip it would look for a GPU */
        TP_COMMAND_ADD(&hipcc, "--offload-arch=gfx90a");
        TP_TRY(ask_version(hipcc, work.hipcc_version));
    }
    enum { MAX_HELPERS = 63 };
    pthread_t helpers[MAX_HELPERS];
    int started = 0;
    while (started < worker_count() - 1 && started < MAX_HELPERS &&
           pthread_create(&helpers[started], NULL, worker, &work) == 0)
        started++;
    worker(&work);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    return work.failed ? tp_fail(TILEPOOL_FAILED, "%s", work.cause.chars) : TILEPOOL_OK;
}
