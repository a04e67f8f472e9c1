/* sample_prelude FILE DIRECTION PIPELINE...: writes the prelude of a kernel of the first pipeline,
 * in that direction if it has it, and the constants that only the others have. gpu:NAME asks
 * for a pipeline's GPU kernel, though it has one for CPUs too. */
#include "problems/error.h"
#include "src/generator/generator.h"
#include "src/harness/sweep.h"
#include "src/policy/schedule.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The generator writes the operation in by itself; here its file is included like any other. */
static tilepool_status prelude_of(const tp_key *key, const tp_chip *chip, char **prelude) {
    char *source;
    TP_TRY(tp_generate(key, chip, &source));
    const int length = (int)(strstr(source, "#line ") - source);
    const int written = asprintf(prelude, "%.*s#define TP_OPERATION \"%s\"", length, source,
                                 tp_op_files[key->choices.op].file);
    free(source);
    return written < 0 ? tp_fail(TILEPOOL_NO_MEMORY, "out of memory") : TILEPOOL_OK;
}

static tilepool_status schedule_line(const char *line, const tp_chip *chip, tp_schedule *schedule) {
    tilepool_job *given;
    tp_job job;
    TP_TRY(tilepool_job_parse(line, &given));
    const tilepool_status status = tp_job_resolve(given, &job);
    tilepool_job_destroy(given);
    return status == TILEPOOL_OK ? tp_schedule_job(&job, chip, TP_FITTED, schedule) : status;
}

/* A GPU's kernel gets the emulator's shim, so that any C compiler reads it. */
static tilepool_status find_chip(const char *target, tp_chip *chip) {
    TP_TRY(tp_chip_find(target, chip));
    chip->emulated = chip->vendor != TP_VENDOR_CPU;
    return TILEPOOL_OK;
}

/* A job with boxes has several kernels, which are told apart by their folders. */
static tilepool_status generate_roi(const char *target, const char *folder, tp_mode mode,
                                    char **source) {
    tp_chip chip;
    tp_schedule schedule;
    tp_text line = {0};
    tp_append(&line, "--roi-align 7 --max-boxes 9 --shape 1x256x8x8%s",
              mode == TP_MODE_BACKWARD || strcmp(folder, "roi/sets") == 0 ? " --grad" : "");
    TP_TRY(find_chip(target, &chip));
    TP_TRY(schedule_line(line.chars, &chip, &schedule));
    int launch = 0;
    while (launch < schedule.main && strcmp(folder, schedule.launch[launch].key.folder) != 0)
        launch++;
    return prelude_of(&schedule.launch[launch].key, &chip, source);
}

static tilepool_status generate_on(const char *target, tp_pipeline pipeline, tp_mode first,
                                   char **source) {
    tp_chip chip;
    TP_TRY(find_chip(target, &chip));
    tp_sweep sweep = {.chip = &chip};
    tp_text line;
    for (int i = 0; i < TP_MODES; i++) {
        while (tp_sweep_next(&sweep, pipeline, (first + i) % TP_MODES, &line)) {
            tp_schedule schedule;
            TP_TRY(schedule_line(line.chars, &chip, &schedule));
            const tp_key *key = &schedule.launch[schedule.main].key;
            if (strcmp(key->pipeline, tp_pipeline_name(pipeline)) == 0)
                return prelude_of(key, &chip, source);
        }
    }
    return tp_fail(TILEPOOL_UNSUPPORTED, "it takes no job of src/harness/sweep.c");
}

static tilepool_status generate(const char *name, tp_mode first, char **source) {
    static const char *const targets[] = {"baseline", "gfx942", "sm_90"};
    const bool for_gpu = strncmp(name, "gpu:", strlen("gpu:")) == 0;
    name += for_gpu ? strlen("gpu:") : 0;
    if (strncmp(name, "roi", strlen("roi")) == 0)
        return generate_roi(targets[for_gpu], name, first, source);
    tp_pipeline pipeline = 0;
    while (pipeline < TP_PIPELINES && strcmp(name, tp_pipeline_name(pipeline)) != 0)
        pipeline++;
    if (pipeline == TP_PIPELINES)
        return tp_fail(TILEPOOL_INVALID, "it is not in pipeline/list.h");
    tilepool_status status = TILEPOOL_UNSUPPORTED;
    for (size_t i = for_gpu; i < sizeof targets / sizeof *targets && status == TILEPOOL_UNSUPPORTED;
         i++)
        status = generate_on(targets[i], pipeline, first, source);
    return status;
}

static void write_prelude(FILE *out, char *source, bool only_new_constants) {
    char name[64];
    for (char *line; (line = strsep(&source, "\n"));)
        if (!only_new_constants)
            fprintf(out, "%s\n", line);
        else if (sscanf(line, "#define %63s", name) == 1)
            fprintf(out, "#ifndef %s\n%s\n#endif\n", name, line);
}

int main(int count, char **arguments) {
    FILE *out = count > 3 ? fopen(arguments[1], "w") : NULL;
    if (!out)
        return fputs("usage: sample_prelude WRITABLE_FILE forward|backward PIPELINE...\n", stderr),
               2;
    const tp_mode first = strcmp(arguments[2], "backward") ? TP_MODE_FORWARD : TP_MODE_BACKWARD;
    for (int i = 3; i < count; i++) {
        char *source = NULL;
        if (generate(arguments[i], first, &source) != TILEPOOL_OK) {
            fprintf(stderr, "pipeline %s: %s\n", arguments[i], tilepool_error());
            fclose(out);
            remove(arguments[1]);
            return 1;
        }
        write_prelude(out, source, i > 3);
        free(source);
    }
    return fclose(out) != 0;
}
