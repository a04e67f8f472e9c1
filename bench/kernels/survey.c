/* For each launch of a problem line on a GPU, prints one line of JSON: its grid, its source, and
 * the memory traffic that the emulator counts on a sample of its blocks. report.py reads it.
 *
 * A job over ranges reads their lengths from standard input, and one over boxes reads their rows. A
 * line holds one number. */
#include "problems/error.h"
#include "problems/tensor.h"
#include "src/backend/emu.h"
#include "src/generator/generator.h"
#include "src/harness/harness.h"
#include "src/plan/context.h"
#include "src/plan/plan.h"
#include "tile/box_limits.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLED_BLOCKS = 12, MAX_SAMPLED_ACCESSES = 1000000 };
enum {
    SAMPLED_BLOCKS_OF_BOUNDS = 96
}; /* of ranges and boxes, which differ far more from each other */

static void print_traffic(const char *name, const tp_traffic *traffic) {
    printf("\"%s\": {\"accesses\": %" PRId64 ", \"bytes\": %" PRId64 ", \"instructions\": %" PRId64
           ", \"line_requests\": %" PRId64 ", \"block_lines\": %" PRId64
           ", \"block_used_bytes\": %" PRId64 "}, ",
           name, traffic->accesses, traffic->bytes, traffic->instructions, traffic->line_requests,
           traffic->block_lines, traffic->block_used_bytes);
}

static void print_marks(const tp_mark_count *marks) {
    putchar('{');
    for (int i = 0; i < TP_MAX_MARKS && marks[i].name[0]; i++)
        printf("%s\"%s\": %" PRId64, i ? ", " : "", marks[i].name, marks[i].wave_passes);
    putchar('}');
}

static tilepool_status print_source(const tp_key *key, tp_chip chip) {
    char *source;
    chip.emulated = false;
    TP_TRY(tp_generate(key, &chip, &source));
    fputs("\"source\": \"", stdout);
    for (const char *letter = source; *letter; letter++)
        if (*letter == '"' || *letter == '\\' || *letter == '\n')
            printf("\\u%04x", *letter);
        else
            putchar(*letter);
    puts("\"}");
    free(source);
    return TILEPOOL_OK;
}

/* Blocks spread over the grid, at a prime step so that they fall on different parts of a plane. */
static int64_t sample_step(int64_t blocks, int64_t samples) {
    int64_t step = blocks > samples ? blocks / samples : 1;
    for (int64_t factor = 2; factor * factor <= step; factor++)
        if (step % factor == 0)
            step--, factor = 1;
    return step;
}

/* Runs a sample of the blocks, and prints the marks that each one passes. */
static tilepool_status run_sample(const tp_harness *harness, const tilepool_plan *plan,
                                  int64_t blocks, bool takes_all) {
    const bool has_bounds =
        tp_has_ranges(&harness->job.window) || tp_has_boxes(&harness->job.window);
    const int64_t samples = takes_all    ? blocks
                            : has_bounds ? SAMPLED_BLOCKS_OF_BOUNDS
                                         : SAMPLED_BLOCKS;
    const int64_t step = sample_step(blocks, samples);
    tp_emu_controls *controls = tp_emu_controls_of(harness->device);
    *controls = (tp_emu_controls){.line_bytes = TP_LINE_BYTES, .blocks = 1};
    fputs("\"marks\": [", stdout);
    for (int64_t block = step / 2; block < blocks && controls->blocks_run < samples &&
                                   (takes_all || controls->loads.accesses < MAX_SAMPLED_ACCESSES);
         block += step) {
        fputs(controls->blocks_run ? ", " : "", stdout);
        controls->first_block = block;
        memset(controls->mark, 0, sizeof controls->mark);
        TP_TRY(tilepool_run(plan, &harness->buffers));
        print_marks(controls->mark);
    }
    fputs("], ", stdout);
    return TILEPOOL_OK;
}

static tilepool_status survey_launch(const tp_harness *harness, int number, bool takes_all) {
    tilepool_plan alone = *harness->plan;
    const tp_launch *launch = &harness->plan->schedule.launch[number];
    alone.schedule.count = 1;
    alone.schedule.launch[0] = *launch;
    alone.kernel[0] = harness->plan->kernel[number];
    const int64_t batch = harness->job.x.extent[0];
    const int64_t items =
        batch * launch->items_per_sample + harness->job.window.max_boxes * launch->items_per_count;
    const int64_t blocks = (items + launch->items_per_block - 1) / launch->items_per_block;
    putchar('{');
    TP_TRY(run_sample(harness, &alone, blocks, takes_all));

    const tp_emu_controls *controls = tp_emu_controls_of(harness->device);
    const tp_key *key = &launch->key;
    printf("\"pipeline\": \"%s\", \"threads\": %d, \"wave_width\": %d, \"blocks\": %" PRId64
           ", \"blocks_run\": %" PRId64 ", \"bytes\": %" PRId64 ", \"job_bytes\": %" PRId64
           ", \"outputs\": %" PRId64 ", ",
           key->pipeline, key->threads, harness->device->chip.wave_width, blocks,
           controls->blocks_run, batch * launch->cost_per_sample, tp_harness_traffic(harness),
           tp_tensor_elements(&harness->job.y));
    printf("\"choice\": \"%s\", ", harness->plan->schedule.pipeline);
    print_traffic("loads", &controls->loads);
    print_traffic("stores", &controls->stores);
    return print_source(key, harness->device->chip);
}

/* The paths that a kernel takes are counted on zeros. A larger tensor is fresh pages anyway. */
static void clear_tensors(const tp_harness *harness) {
    enum { MAX_REUSED_BYTES = 32 << 20 };
    for (tp_buffer buffer = 0; buffer < TP_BUFFERS; buffer++)
        if (harness->storage[buffer].bytes && harness->storage[buffer].bytes <= MAX_REUSED_BYTES)
            memset(harness->storage[buffer].host, 0, harness->storage[buffer].bytes);
}

/* The later launches follow what the first has left in the workspace, so this runs the whole job.
 */
static tilepool_status lay_ranges(tp_harness *harness) {
    const int64_t count = harness->job.y.extent[TP_W];
    int64_t *offsets = calloc(count + 1, sizeof *offsets), known = 0;
    if (!offsets)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    for (char line[32]; known < count && fgets(line, sizeof line, stdin); known++)
        offsets[known + 1] = offsets[known] + strtoll(line, NULL, 10);
    tp_harness_set_ranges(harness, offsets, offsets + 1, count, 0);
    free(offsets);
    if (known < count)
        return tp_fail(TILEPOOL_INVALID, "standard input must have a line for each range's length");
    return harness->plan->schedule.count > 1 ? tilepool_run(harness->plan, &harness->buffers)
                                             : TILEPOOL_OK;
}

static tilepool_status lay_boxes(tp_harness *harness) {
    const int64_t count = harness->job.window.max_boxes, wanted = count * TP_BOX_COLUMNS;
    double *numbers = calloc(wanted, sizeof *numbers);
    if (!numbers)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    int64_t known = 0;
    for (char line[64]; known < wanted && fgets(line, sizeof line, stdin); known++)
        numbers[known] = strtod(line, NULL);
    tp_harness_set_boxes(harness, numbers, count);
    free(numbers);
    if (known < wanted)
        return tp_fail(TILEPOOL_INVALID, "standard input must have five lines for each box");
    return TILEPOOL_OK;
}

static tilepool_status survey(tilepool_context *context, const tilepool_job *job, bool takes_all) {
    tp_harness harness;
    tilepool_status status = tp_harness_open(&harness, context, job, 0);
    if (status == TILEPOOL_OK)
        clear_tensors(&harness);
    if (status == TILEPOOL_OK && tp_has_ranges(&harness.job.window))
        status = lay_ranges(&harness);
    const bool has_boxes = status == TILEPOOL_OK && tp_has_boxes(&harness.job.window);
    if (has_boxes)
        status = lay_boxes(&harness);
    /* The main launch over boxes reads all that the others write. */
    for (int i = 0; status == TILEPOOL_OK && i < harness.plan->schedule.count; i++)
        status =
            survey_launch(&harness, i, takes_all || (has_boxes && i < harness.plan->schedule.main));
    tp_harness_close(&harness);
    return status;
}

int main(int count, char **arguments) {
    const bool takes_all = count == 4 && strcmp(arguments[3], "--every-block") == 0;
    if (count != 3 + takes_all)
        return fputs("usage: survey CHIP 'PROBLEM LINE' [--every-block]\n", stderr), 2;
    char device[32];
    snprintf(device, sizeof device, "emu:%s", arguments[1]);
    const tilepool_options options = {.size = sizeof options, .device = device};
    tilepool_context *context = NULL;
    tilepool_job *job = NULL;
    const bool failed = tilepool_context_create(&options, &context) ||
                        tilepool_job_parse(arguments[2], &job) || survey(context, job, takes_all);
    if (failed)
        fprintf(stderr, "survey: %s\n", tilepool_error());
    tilepool_job_destroy(job);
    tilepool_context_destroy(context);
    return failed;
}
