/* The part of `tilepool check` that times layers of real networks beside a copy. */
#include "problems/error.h"
#include "src/command/check.h"
#include "src/command/messages.h"
#include "src/harness/harness.h"

#include <stdio.h>
#include <string.h>

static const double TIMING_SECONDS = 0.3;
static const int64_t MAX_VERIFIED_TAPS = 10000000;

#define STEM "--op max --window 3 --stride 2 --pad 1"

/* A GPU's batch makes x outgrow the 256 MB of an MI300X's last cache. */
static const struct layer {
    const char *name;
    int cpu_batch, gpu_batch;
    const char *sample, *flags;
} LAYERS[] = {
    {"ResNet stem", 16, 128, "64x112x112", STEM},
    {"ResNet stem with indices", 16, 128, "64x112x112", STEM " --output-index"},
    {"ResNet stem backward", 16, 128, "64x112x112", STEM " --output-index --grad"},
    {"ResNet stem", 16, 256, "112x112x64", STEM " --type f16 --layout nhwc"},
    {"ResNet head", 64, 1024, "2048x7x7", "--op avg --window global"},
    {"VGG 2x2 max", 8, 64, "64x224x224", "--op max --window 2 --type bf16"},
    {"DenseNet 2x2 average backward", 16, 256, "56x56x128",
     "--op avg --window 2 --layout nhwc --grad"},
    {"Inception 3x3 average", 32, 512, "768x17x17",
     "--op avg --window 3 --stride 1 --pad 1 --divisor padded"},
    {"EfficientNet squeeze", 32, 512, "112x112x32",
     "--op avg --window global --type f16 --layout nhwc"},
    {"YOLO 13x13 max", 32, 768, "256x20x20", "--op max --window 13 --stride 1 --pad 6"},
    {"PSPNet adaptive average", 1, 12, "2048x60x60", "--op avg --adaptive 6"},
    {"3D U-Net 2x2x2 max", 1, 6, "64x64x64x64", "--op max --window 2"},
};
enum { LAYER_COUNT = sizeof LAYERS / sizeof *LAYERS };

/* Adds the cells that follow the layer's problem. */
static tilepool_status measure(tp_harness *harness, tp_text *cells) {
    tilepool_plan_info info = {.size = sizeof info};
    double seconds = 0, copy_seconds = 0;
    TP_TRY(tilepool_plan_describe(harness->plan, &info));
    tp_harness_fill(harness, TP_DATA_SMOOTH, 1);
    TP_TRY(tp_harness_run(harness));
    TP_TRY(tp_harness_verify(harness, &(tp_coverage){.max_taps = MAX_VERIFIED_TAPS}));
    TP_TRY(tp_harness_time(harness, TIMING_SECONDS, &seconds, &copy_seconds));
    tp_append(cells, "`%s` | %.3f | %.1f | %.2f",
              strcmp(info.origin, "generic") ? info.pipeline : info.origin, seconds * 1e3,
              (double)tp_harness_traffic(harness) / 1e9 / seconds, copy_seconds / seconds);
    return TILEPOOL_OK;
}

static tilepool_status run_layer(tilepool_context *context, const char *line, tp_text *cells) {
    tilepool_job *job = NULL;
    tp_harness harness;
    TP_TRY(tilepool_job_parse(line, &job));
    tilepool_status status = tp_harness_open(&harness, context, job, 0);
    if (status == TILEPOOL_OK)
        status = measure(&harness, cells);
    tp_harness_close(&harness);
    tilepool_job_destroy(job);
    return status;
}

void tp_check_layers(tp_check *check, double deadline) {
    const tp_chip *chip = &check->context->device.chip;
    puts("\n## Layers beside a copy\n");
    if (chip->emulated) {
        puts("Not timed: times in the emulator say nothing of the GPU.");
        return;
    }
    puts("| layer | problem | pipeline | ms | GB/s | of a copy's speed |\n"
         "| --- | --- | --- | --: | --: | --: |");
    for (int done = 0; done < LAYER_COUNT; done++) {
        const struct layer *layer = &LAYERS[done];
        tp_text line = {0}, cells = {0};
        if (done && tp_check_elapsed(check) >= deadline) {
            printf("\nThere was no time for %d more; `--seconds` gives it.\n", LAYER_COUNT - done);
            return;
        }
        tp_append(&line, "%s --shape %dx%s", layer->flags,
                  chip->vendor == TP_VENDOR_CPU ? layer->cpu_batch : layer->gpu_batch,
                  layer->sample);
        fflush(stdout);
        tp_progress("%.0f s: timing layer %d of %d", tp_check_elapsed(check), done + 1,
                    LAYER_COUNT);
        const tp_outcome outcome =
            tp_check_record(check, line.chars, run_layer(check->context, line.chars, &cells));
        if (outcome != TP_RIGHT)
            tp_append(&cells, "%s | | |", outcome == TP_FAILED ? "**failed**" : "not run");
        tp_progress_clear();
        printf("| %s | `%s` | %s |\n", layer->name, line.chars, cells.chars);
    }
}
