#include "src/pass/choice.h"

#include "problems/block_shape.h"
#include "problems/error.h"
#include "problems/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define IN(name) (1U << TP_PIPELINE_##name)
#define ON_VIEW (IN(PATCH) | IN(CROSS))

static const struct {
    const char *name;
    unsigned pipelines;
    int64_t most;
} KNOBS[TP_KNOBS] = {
    [TP_KNOB_WIDTH] = {"width", ~0U, 64},
    [TP_KNOB_COLUMNS] = {"columns", IN(STRIP) | IN(STAGE) | ON_VIEW, 64},
    [TP_KNOB_BAND] = {"band", IN(STAGE) | IN(STRIP) | IN(ROWS) | IN(SPREAD) | ON_VIEW, 4096},
    [TP_KNOB_GROUP] = {"group", IN(SPAN) | IN(STRIP) | IN(SPREAD) | IN(PATCH), 4096},
    [TP_KNOB_RUN] = {"run", IN(SCAN) | IN(STAGE), 128},
    [TP_KNOB_SPLIT] = {"split", IN(TILE) | IN(SPAN), INT64_C(1) << 48},
    [TP_KNOB_THREADS] = {"threads", ~IN(TILE), 1024},
    [TP_KNOB_AHEAD] = {"ahead", ~IN(TILE), 1 << 24},
    [TP_KNOB_ARGUMENTS] = {"arguments", IN(TILE), 1},
    [TP_KNOB_SHARED] = {"shared", IN(STAGE), 1 << 20},
    [TP_KNOB_STREAM] = {"stream", ~(IN(TILE) | IN(STAGE)), INT64_C(1) << 40},
};

static bool has_knob(tp_pipeline pipeline, int knob) {
    return (KNOBS[knob].pipelines >> pipeline) & 1;
}

static tilepool_status read_name(const char *name, tp_choice *choice) {
    tp_text names = {0};
    for (tp_pipeline pipeline = 0; pipeline < TP_PIPELINES; pipeline++) {
        choice->pipeline = pipeline;
        if (strcmp(name, tp_pipeline_name(pipeline)) == 0)
            return TILEPOOL_OK;
        tp_append(&names, "%s%s", pipeline ? ", " : "", tp_pipeline_name(pipeline));
    }
    return tp_fail(TILEPOOL_INVALID, "pipeline '%s' is not one of %s", name, names.chars);
}

static tilepool_status read_knob(char *setting, tp_choice *choice) {
    const char *name = strsep(&setting, "=");
    const char *pipeline = tp_pipeline_name(choice->pipeline);
    tp_text names = {0};
    for (int knob = 0; knob < TP_KNOBS; knob++) {
        if (!has_knob(choice->pipeline, knob))
            continue;
        tp_append(&names, "%s%s", names.length ? ", " : "", KNOBS[knob].name);
        if (strcmp(name, KNOBS[knob].name) != 0)
            continue;
        int64_t *value = &choice->knob[knob];
        if (!setting || !tp_read_integers(setting, value, 1) || *value < 1 ||
            *value > KNOBS[knob].most)
            return tp_fail(TILEPOOL_INVALID, "pipeline %s: %s is '%s'; it must be 1 to %" PRId64,
                           pipeline, name, setting ? setting : "", KNOBS[knob].most);
        return TILEPOOL_OK;
    }
    return tp_fail(TILEPOOL_INVALID, "pipeline %s has no setting '%s', only %s", pipeline, name,
                   names.chars);
}

tilepool_status tp_choice_of_job(const tp_job *job, const tp_chip *chip, tp_choice *choice) {
    *choice = (tp_choice){.pipeline = TP_PIPELINES, .block_shape = job->problem.block_shape};
    char text[TP_PIPELINE_CAPACITY], *rest = text;
    memcpy(text, job->pipeline, sizeof text);
    if (text[0])
        TP_TRY(read_name(strsep(&rest, ":"), choice));
    while (job->pipeline[0] && rest)
        TP_TRY(read_knob(strsep(&rest, ","), choice));

    const bool has_shape = tp_block_shape_given(&choice->block_shape);
    if (has_shape && job->pipeline[0] && choice->pipeline != TP_PIPELINE_TILE)
        return tp_fail(TILEPOOL_INVALID, "block_shape is for the tile pipeline, not for %s",
                       tp_pipeline_name(choice->pipeline));
    if (has_shape)
        choice->pipeline = TP_PIPELINE_TILE;
    const tp_knob foreign = chip->vendor == TP_VENDOR_CPU ? TP_KNOB_THREADS
                            : choice->knob[TP_KNOB_AHEAD] ? TP_KNOB_AHEAD
                                                          : TP_KNOB_STREAM;
    if (choice->knob[foreign])
        return tp_fail(TILEPOOL_UNSUPPORTED, "pipeline %s: %s is no setting for %s",
                       tp_pipeline_name(choice->pipeline), KNOBS[foreign].name, chip->name);
    if ((choice->pipeline == TP_PIPELINE_TILE || choice->pipeline == TP_PIPELINE_STAGE) &&
        chip->vendor == TP_VENDOR_CPU)
        return tp_fail(
            TILEPOOL_UNSUPPORTED,
            "%s%s needs waves, and cpu has none; the device emu:gfx942 runs it without a GPU",
            has_shape ? "block_shape" : "pipeline ",
            has_shape ? "" : tp_pipeline_name(choice->pipeline));
    return TILEPOOL_OK;
}

void tp_choice_text(const tp_choice *choice, char text[TP_PIPELINE_CAPACITY]) {
    tp_text line = {0};
    tp_append(&line, "%s", tp_pipeline_name(choice->pipeline));
    char separator = ':';
    for (int knob = 0; knob < TP_KNOBS; knob++) {
        if (choice->knob[knob] == 0 || !has_knob(choice->pipeline, knob))
            continue;
        tp_append(&line, "%c%s=%" PRId64, separator, KNOBS[knob].name, choice->knob[knob]);
        separator = ',';
    }
    snprintf(text, TP_PIPELINE_CAPACITY, "%.*s", TP_PIPELINE_CAPACITY - 1, line.chars);
}
