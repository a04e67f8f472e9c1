#include "src/policy/choice.h"

#include "problems/block_shape.h"
#include "problems/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    int64_t most;
} KNOBS[TP_KNOBS] = {
    [TP_KNOB_WIDTH] = {"width", 64},
    [TP_KNOB_COLUMNS] = {"columns", 64},
    [TP_KNOB_BAND] = {"band", 4096},
    [TP_KNOB_GROUP] = {"group", 4096},
    [TP_KNOB_RUN] = {"run", 128},
    [TP_KNOB_SPLIT] = {"split", INT64_C(1) << 48},
    [TP_KNOB_THREADS] = {"threads", 1024},
    [TP_KNOB_AHEAD] = {"ahead", TP_MAX_LOOKAHEAD},
    [TP_KNOB_STREAM] = {"stream", INT64_C(1) << 40},
};

tp_text tp_knob_names(const tp_pipeline_def *pipeline) {
    tp_text names = {0};
    for (tp_knob knob = 0; knob < TP_KNOBS; knob++)
        if (tp_has_knob(pipeline, knob))
            tp_append(&names, "%s%s", names.length ? ", " : "", KNOBS[knob].name);
    return names;
}

static tilepool_status read_name(const char *name, tp_choice *choice) {
    tp_text names = {0};
    for (int i = 0; i < TP_PIPELINES; i++) {
        choice->pipeline = tp_pipelines[i];
        if (strcmp(name, choice->pipeline->name) == 0)
            return TILEPOOL_OK;
        tp_append(&names, "%s%s", i ? ", " : "", choice->pipeline->name);
    }
    return tp_fail(TILEPOOL_INVALID, "pipeline '%s' is not one of %s", name, names.chars);
}

static tilepool_status read_knob(char *setting, tp_choice *choice) {
    const char *name = strsep(&setting, "="), *pipeline = choice->pipeline->name;
    for (tp_knob knob = 0; knob < TP_KNOBS; knob++) {
        if (!tp_has_knob(choice->pipeline, knob) || strcmp(name, KNOBS[knob].name) != 0)
            continue;
        int64_t *value = &choice->knob[knob];
        if (!setting || !tp_read_integers(setting, value, 1) || *value < 1 ||
            *value > KNOBS[knob].most)
            return tp_fail(TILEPOOL_INVALID, "pipeline %s: %s is '%s'; it must be 1 to %" PRId64,
                           pipeline, name, setting ? setting : "", KNOBS[knob].most);
        return TILEPOOL_OK;
    }
    return tp_fail(TILEPOOL_INVALID, "pipeline %s has no setting '%s', only %s", pipeline, name,
                   tp_knob_names(choice->pipeline).chars);
}

static const tp_pipeline_def *taker_of_block_shapes(void) {
    int i = 0;
    while (!tp_pipelines[i]->takes_block_shape)
        i++;
    return tp_pipelines[i];
}

tilepool_status tp_choice_of_job(const tp_job *job, const tp_chip *chip, tp_choice *choice) {
    *choice = (tp_choice){.block_shape = job->problem.block_shape};
    const bool has_shape = tp_block_shape_given(&choice->block_shape);
    char text[TP_PIPELINE_CAPACITY], *rest = text;
    memcpy(text, job->pipeline, sizeof text);
    if (text[0])
        TP_TRY(read_name(strsep(&rest, ":"), choice));
    else if (has_shape)
        choice->pipeline = taker_of_block_shapes();
    else
        return TILEPOOL_OK;
    while (job->pipeline[0] && rest)
        TP_TRY(read_knob(strsep(&rest, ","), choice));

    const char *name = choice->pipeline->name;
    if (has_shape && !choice->pipeline->takes_block_shape)
        return tp_fail(TILEPOOL_INVALID, "block_shape is for the %s pipeline, not for %s",
                       taker_of_block_shapes()->name, name);
    const tp_knob foreign = chip->vendor == TP_VENDOR_CPU ? TP_KNOB_THREADS
                            : choice->knob[TP_KNOB_AHEAD] ? TP_KNOB_AHEAD
                                                          : TP_KNOB_STREAM;
    if (choice->knob[foreign])
        return tp_fail(TILEPOOL_UNSUPPORTED, "pipeline %s: %s is no setting for %s", name,
                       KNOBS[foreign].name, chip->name);
    if (chip->vendor == TP_VENDOR_CPU && !choice->pipeline->cpu.choose)
        return tp_fail(
            TILEPOOL_UNSUPPORTED,
            "%s%s needs waves, and cpu has none; the device emu:gfx942 runs it without a GPU",
            has_shape ? "block_shape" : "pipeline ", has_shape ? "" : name);
    if (!tp_rules_on(choice->pipeline, chip)->choose)
        return tp_fail(TILEPOOL_UNSUPPORTED, "pipeline %s is for cpu", name);
    return TILEPOOL_OK;
}

void tp_choice_text(const tp_choice *choice, char text[TP_PIPELINE_CAPACITY]) {
    tp_text line = {0};
    tp_append(&line, "%s", choice->pipeline->name);
    char separator = ':';
    for (tp_knob knob = 0; knob < TP_KNOBS; knob++) {
        if (choice->knob[knob] == 0 || !tp_has_knob(choice->pipeline, knob))
            continue;
        tp_append(&line, "%c%s=%" PRId64, separator, KNOBS[knob].name, choice->knob[knob]);
        separator = ',';
    }
    snprintf(text, TP_PIPELINE_CAPACITY, "%.*s", TP_PIPELINE_CAPACITY - 1, line.chars);
}
