/* What an own operation and an ending cost, as ratios of time to the plain built-in job. Run it
 * from the project's folder. The arguments are a device, and a word that picks rows. */
#include "bench/measure.h"
#include "problems/flags.h"
#include "problems/op_file.h"
#include "problems/text.h"
#include "src/harness/harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

enum { ROUNDS = 15 };
static const double ROUND_SECONDS = 0.01;

/* The shapes are those of layers.txt. */
static const struct {
    const char *name, *window, *shape[2];
} LAYERS[] = {
    {"resnet-stem", "--window 3 --stride 2 --pad 1", {"16x64x112x112", "16x112x112x64"}},
    {"vgg-pool1", "--window 2", {"4x64x224x224", "4x224x224x64"}},
    {"googlenet-branch", "--window 3 --stride 1 --pad 1", {"32x512x14x14", "32x14x14x512"}},
    {"yolo-spp13", "--window 13 --stride 1 --pad 6", {"16x256x20x20", "16x20x20x256"}},
    {"upernet-pyramid", "--adaptive 6", {"16x768x16x16", "16x16x16x768"}},
    {"resnet-head", "--window global", {"64x2048x7x7", "64x7x7x2048"}},
};
static const char *const LAYOUTS[] = {"nchw", "nhwc"};

typedef struct extra {
    const char *name, *plain, *flags, *op_file;
} extra;

static const extra EXTRAS[] = {
    {"max, selects", "--op max", "", "bench/ops/max.h"},
    {"max, op_merge", "--op max", "", "bench/ops/merged_max.h"},
    {"sum, adds", "--op sum", "", "bench/ops/sum.h"},
    {"sum, op_merge", "--op sum", "", "bench/ops/merged_sum.h"},
    {"max, clamp", "--op max", "--op max --clamp 0,6", NULL},
    {"avg, scale, shift, clamp", "--op avg", "--op avg --scale 2 --shift 1 --clamp 0,6", NULL},
    {"avg, blend", "--op avg", "--op avg --blend 1", NULL},
};

typedef struct contender {
    char *source;
    tilepool_job *job;
    tp_harness harness;
} contender;

static void enter(contender *entry, tilepool_context *context, const char *layer, const char *flags,
                  const char *op_file) {
    tp_text line = {0};
    tp_append(&line, "%s %s", layer, flags);
    if (op_file)
        check(tp_op_file_read(op_file, &entry->source));
    check(tp_job_parse_with_op(line.chars, entry->source, op_file, &entry->job));
    check(tp_harness_open(&entry->harness, context, entry->job, 0));
    tp_harness_fill(&entry->harness, TP_DATA_SMOOTH, 1);
    check(tp_harness_run(&entry->harness));
}

static void leave(contender *entry) {
    tp_harness_close(&entry->harness);
    tilepool_job_destroy(entry->job);
    free(entry->source);
}

/* The two take turns on the same tensors, so that neither drift nor placement favours one. */
static double median_ratio(tilepool_context *context, const char *layer, const extra *added) {
    contender plain = {0}, other = {0};
    enter(&plain, context, layer, added->plain, NULL);
    enter(&other, context, layer, added->flags, added->op_file);
    other.harness.buffers.x = plain.harness.buffers.x;
    other.harness.buffers.y = plain.harness.buffers.y;
    double ratios[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double before = 0, after = 0;
        check(tp_harness_time(&plain.harness, ROUND_SECONDS, &before, NULL));
        check(tp_harness_time(&other.harness, ROUND_SECONDS, &after, NULL));
        ratios[round] = after / before;
    }
    leave(&plain);
    leave(&other);
    return median(ratios, ROUNDS);
}

int main(int count, char **arguments) {
    const tilepool_options options = {.size = sizeof options,
                                      .device = count > 1 ? arguments[1] : NULL};
    tilepool_context *context;
    check(tilepool_context_create(&options, &context));
    printf("| f32, nchw / nhwc |");
    for (int l = 0; l < COUNT(LAYERS); l++)
        printf(" %s |", LAYERS[l].name);
    printf(" geometric mean |\n|");
    for (int column = 0; column < COUNT(LAYERS) + 2; column++)
        printf(" --- |");
    for (const extra *added = EXTRAS; added < EXTRAS + COUNT(EXTRAS); added++) {
        if (count > 2 && !strstr(added->name, arguments[2]))
            continue;
        double logarithms = 0;
        printf("\n| %s |", added->name);
        for (int l = 0; l < COUNT(LAYERS); l++)
            for (int layout = 0; layout < COUNT(LAYOUTS); layout++) {
                tp_text layer = {0};
                tp_append(&layer, "%s --layout %s --shape %s", LAYERS[l].window, LAYOUTS[layout],
                          LAYERS[l].shape[layout]);
                const double ratio = median_ratio(context, layer.chars, added);
                logarithms += log(ratio);
                printf(" %.2f %s", ratio, layout ? "|" : "/");
                fflush(stdout);
            }
        printf(" %.2f |", exp(logarithms / (COUNT(LAYERS) * COUNT(LAYOUTS))));
    }
    printf("\n");
    tilepool_context_destroy(context);
    return 0;
}
