#include "src/policy/generic_keys.h"

#include "problems/flags.h"
#include "problems/text.h"
#include "src/policy/schedule.h"

/* The keys are found by scheduling sample jobs. There is a shape for each axis that the lanes may
 * lie along, in each pipeline that has a generic form. The test `policy` looks for jobs that need
 * more. */
static const char *const SHAPES[] = {
    "--window 2 --layout nhwc --shape 1x64x8x8",
    "--window 2 --shape 1x1x8x8",
    "--window 2 --shape 4096x64x512x512",
    "--window global --shape 1x1x4096",
    "--window 64 --stride 9 --layout nhwc --shape 1x64x512x512",
    "--window global --layout nwc --shape 1x64x4096",
    "--window 4096 --stride 1 --shape 1x1x16384",
    "--window 4096 --stride 1 --layout nwc --shape 1x64x16384",
    NULL,
};
/* Each shape is tried with each type of lane, in each direction. */
static const char *const LANES[] = {
    "--op max",
    "--op avg",
    "--op sum",
    "--op sum --grad",
    "--op max --grad --output-index",
    "--op lp",
    "--op lp --grad",
    "--op sum --type f64",
    "--op sum --type f64 --grad",
    "--op var",
    "--op var --grad",
    "--type i64",
    "--unpool --type i64",
    NULL,
};
/* RoI pool has the same generic kernels as RoI align. */
static const char BOXES[] = "--roi-align 2 --max-boxes 1 --shape 1x1x8x8";
static const char *const LANES_OF_BOXES[] = {"", "--grad", "--type f64", "--type f64 --grad", NULL};

static int add_keys(const tp_chip *chip, const char *shape, const char *lanes, tp_key *keys,
                    int count) {
    tp_text line = {0};
    tp_flags flags = {.axis_order = "nchw"};
    tp_described_job described;
    tp_schedule schedule;
    tp_append(&line, "%s %s", shape, lanes);
    if (tp_flags_split(line.chars, &flags) || tp_flags_describe(&flags, &described) ||
        tp_schedule_job(&described.resolved, chip, TP_FOR_ANY_JOB, &schedule))
        return count;
    for (int i = 0; i < schedule.count && count < TP_MAX_GENERIC_KEYS; i++) {
        keys[count] = schedule.launch[i].key;
        int same = 0;
        while (!tp_keys_are_equal(&keys[same], &keys[count]))
            same++;
        count += same == count;
    }
    return count;
}

int tp_generic_keys(const tp_chip *chip, tp_key keys[TP_MAX_GENERIC_KEYS]) {
    int count = 0;
    for (const char *const *shape = SHAPES; *shape; shape++)
        for (const char *const *lanes = LANES; *lanes; lanes++)
            count = add_keys(chip, *shape, *lanes, keys, count);
    for (const char *const *lanes = LANES_OF_BOXES; *lanes; lanes++)
        count = add_keys(chip, BOXES, *lanes, keys, count);
    return count;
}
