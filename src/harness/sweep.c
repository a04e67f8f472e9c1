#include "src/harness/sweep.h"

#include "problems/flags.h"
#include "src/policy/schedule.h"

#include <limits.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* These are channels first, and small enough for the emulator. Odd sizes leave packs partly
 * outside. */
static const char *const WINDOWS[] = {
    "--window 3 --stride 2 --pad 1 --shape 2x19x23x37",
    "--window 2 --shape 2x16x24x32",
    "--window global --shape 3x72x7x7",
    "--window 13 --stride 1 --pad 6 --shape 1x16x20x20",
    "--adaptive 6 --shape 2x24x16x20",
    "--window 3 --stride 1 --pad 1 --shape 1x8x6x14x16",
    "--window 3 --stride 2 --rounding ceil --shape 2x7x1000",
    "--window 3 --stride 1 --pad 1 --shape 2x32x14x14",
    "--window global --shape 1x2x131x257",
    "--window 31 --stride 1 --pad 15 --shape 1x3x33x45",
    "--window 2 --rounding ceil --shape 2x5x7x9x11",
    "--window 5x3 --stride 3x1 --dilation 2 --pad 2 --shape 2x12x29x24",
    "--adaptive 3x4x7 --shape 1x9x5x11x5",
    "--window 25 --stride 2 --pad 12 --shape 2x8x520",
    "--window 4 --shape 1x8x56x56",
    "--window global --shape 2x40x304",
    "--ranges 23 --shape 1x40x500",
    "--roi-align 7 --sampling-ratio 2 --spatial-scale 0.25 --max-boxes 12 --shape 2x19x20x27",
    "--window 5 --stride 1 --pad 2 --border reflect --shape 2x3x21x37",
    "--roi-pool 3x4 --max-boxes 15 --shape 2x24x17x22",
    "--window 40 --stride 1 --pad-before 39 --min-count 9 --shape 1x12x300",
    "--ranges 5 --bounds-type i32 --shape 2x3x9000",
};
static const char *const LAYOUTS[] = {"nchw", "nhwc"};
static const char *const TYPES[] = {"f32", "f16", "bf16"};
static const char *const OPERATIONS[TP_MODES][6] = {
    [TP_MODE_FORWARD] = {"--op max", "--op avg", "--op min --nan skip", "--op avg --divisor padded",
                         "--op lp", "--op std --ddof 1"},
    [TP_MODE_INDICES] = {"--op max --output-index", "--op max --index-mode window --index-type u8",
                         "--op max --index-type i32", "--op min --nan skip --index-mode flat",
                         "--op absmax --index-mode offset --index-type i32",
                         "--op max --nan omit --output-index"},
    [TP_MODE_BACKWARD] = {"--grad --op max --output-index", "--grad --op avg", "--grad --op max",
                          "--grad --op max --index-mode window --index-type u8",
                          "--grad --op avg --divisor padded", "--grad --op var"},
};

static const int VALUES[TP_TRAITS] = {COUNT(WINDOWS), COUNT(LAYOUTS), COUNT(TYPES),
                                      COUNT(OPERATIONS[0])};
enum { JOBS = COUNT(WINDOWS) * COUNT(LAYOUTS) * COUNT(TYPES) * COUNT(OPERATIONS[0]) };
_Static_assert(COUNT(WINDOWS) <= TP_MAX_TRAIT_VALUES && (int)JOBS <= TP_MAX_SWEEP_JOBS,
               "a sweep must have room to count them");

static int value_of(int job, int trait) {
    for (int earlier = 0; earlier < trait; earlier++)
        job /= VALUES[earlier];
    return job % VALUES[trait];
}

static int uses_of(const tp_trait_uses *uses, int job) {
    int sum = 0;
    for (int trait = 0; trait < TP_TRAITS; trait++)
        sum += uses->count[trait][value_of(job, trait)];
    return sum;
}

/* Returns true if the job is valid and the row's pipeline accepts it on this chip. */
static bool accepts(const tp_chip *chip, int row, tp_mode mode, int job, tp_text *line) {
    tp_text words = {0};
    tp_flags flags = {.axis_order = LAYOUTS[0]};
    tp_described_job described;
    tp_schedule schedule;
    tp_append(&words, "%s --layout %s --type %s %s", WINDOWS[value_of(job, 0)],
              LAYOUTS[value_of(job, 1)], TYPES[value_of(job, 2)],
              OPERATIONS[mode][value_of(job, 3)]);
    if (row != TP_ROW_OF_POLICY)
        flags.value[TP_FLAG_PIPELINE] = tp_pipeline_name((tp_pipeline)row);
    if (tp_flags_split(words.chars, &flags) || tp_flags_describe(&flags, &described) ||
        tp_schedule_job(&described.resolved, chip, TP_FITTED, &schedule))
        return false;
    tp_job_line(&described.resolved, words.chars);
    *line = (tp_text){0};
    tp_append(line, "%s", words.chars);
    return true;
}

/* Returns the job whose traits this cell has used least, or -1 if it has had them all. The whole
 * sweep's uses break ties. */
static int newest_job(const tp_sweep *sweep, int row, tp_mode mode) {
    int newest = -1, least = INT_MAX;
    for (int job = 0; job < JOBS; job++) {
        const int uses =
            (uses_of(&sweep->cell[row][mode].uses, job) << 16) + uses_of(&sweep->uses, job);
        if (!sweep->cell[row][mode].spent[job] && uses < least) {
            newest = job;
            least = uses;
        }
    }
    return newest;
}

bool tp_sweep_next(tp_sweep *sweep, int row, tp_mode mode, tp_text *line) {
    for (int job = 0; (job = newest_job(sweep, row, mode)) >= 0;) {
        sweep->cell[row][mode].spent[job] = true;
        if (!accepts(sweep->chip, row, mode, job, line))
            continue;
        for (int trait = 0; trait < TP_TRAITS; trait++) {
            sweep->cell[row][mode].uses.count[trait][value_of(job, trait)]++;
            sweep->uses.count[trait][value_of(job, trait)]++;
        }
        return true;
    }
    return false;
}
