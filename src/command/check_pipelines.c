/* The part of `tilepool check` that compares each pipeline with the reference. */
#include "problems/error.h"
#include "src/command/check.h"
#include "src/command/messages.h"
#include "src/harness/harness.h"
#include "src/harness/sweep.h"

#include <stdio.h>
#include <string.h>

enum { MARGIN = 512, MARGIN_BYTE = 0xA5, MAX_ROUNDS = 16 };

static const char *const MODE_NAMES[TP_MODES] = {"forward", "with indices", "backward"};

typedef int tally[TP_MODES][TP_OUTCOMES];

static const char *row_name(int row) {
    return row == TP_ROW_OF_POLICY ? "the policy's choice" : tp_pipeline_name((tp_pipeline)row);
}

static tilepool_status check_margins(const tp_harness *harness) {
    for (tp_buffer buffer = 0; buffer < TP_BUFFERS; buffer++) {
        const tp_storage *storage = &harness->storage[buffer];
        for (size_t at = 0; at < storage->bytes; at++)
            if ((at < storage->begin || at >= storage->end) && storage->host[at] != MARGIN_BYTE)
                return tp_fail(TILEPOOL_FAILED, "a stray write landed beside %s",
                               harness->use[buffer].name);
    }
    return TILEPOOL_OK;
}

static tilepool_status verify_on_all_data(tp_harness *harness, uint64_t seed) {
    static const char *const names[TP_DATA_KINDS] = {"smooth data", "ties", "NaN and infinities"};
    for (tp_buffer buffer = 0; buffer < TP_BUFFERS; buffer++)
        if (harness->storage[buffer].bytes)
            memset(harness->storage[buffer].host, MARGIN_BYTE, harness->storage[buffer].bytes);
    for (tp_data data = 0; data < TP_DATA_KINDS; data++) {
        tp_harness_fill(harness, data, seed);
        if (tp_harness_run(harness) || tp_harness_verify(harness, NULL) || check_margins(harness))
            return tp_fail(TILEPOOL_FAILED, "on %s: %s", names[data], tilepool_error());
    }
    return TILEPOOL_OK;
}

static tilepool_status verify(tilepool_context *context, const char *line, uint64_t seed) {
    tilepool_job *job = NULL;
    tp_harness harness;
    TP_TRY(tilepool_job_parse(line, &job));
    tilepool_status status = tp_harness_open(&harness, context, job, MARGIN);
    if (status == TILEPOOL_OK)
        status = verify_on_all_data(&harness, seed);
    tp_harness_close(&harness);
    tilepool_job_destroy(job);
    return status;
}

static void print_cell(const int jobs[TP_OUTCOMES]) {
    tp_text cell = {0};
    if (jobs[TP_FAILED])
        tp_append(&cell, ", **%d failed**", jobs[TP_FAILED]);
    if (jobs[TP_RIGHT])
        tp_append(&cell, ", %d right", jobs[TP_RIGHT]);
    if (jobs[TP_NOT_RUN])
        tp_append(&cell, ", %d not run", jobs[TP_NOT_RUN]);
    printf(" %s |", cell.length ? cell.chars + 2 : "-");
}

static void print_table(tally rows[TP_SWEEP_ROWS]) {
    static const tally none;
    tp_text absent = {0};
    printf("\n## Pipelines against the reference\n\n| pipeline | %s | %s | %s |\n"
           "| --- | --- | --- | --- |\n",
           MODE_NAMES[0], MODE_NAMES[1], MODE_NAMES[2]);
    for (int row = 0; row < TP_SWEEP_ROWS; row++) {
        if (!memcmp(rows[row], none, sizeof none)) {
            tp_append(&absent, "%s%s", absent.length ? ", " : "", row_name(row));
            continue;
        }
        printf("| %s |", row_name(row));
        for (tp_mode mode = 0; mode < TP_MODES; mode++)
            print_cell(rows[row][mode]);
        putchar('\n');
    }
    if (absent.length)
        printf("\nAccepting none of the jobs on this device: %s.\n", absent.chars);
    fflush(stdout);
}

/* A round gives each pipeline a job in each mode, so however few there is time for, none is left
 * out. */
void tp_check_pipelines(tp_check *check, double deadline) {
    tp_sweep sweep = {.chip = &check->context->device.chip};
    tally rows[TP_SWEEP_ROWS] = {0};
    enum { CELLS = TP_SWEEP_ROWS * TP_MODES };
    for (int turn = 0; turn < MAX_ROUNDS * CELLS; turn++) {
        const int row = turn % CELLS / TP_MODES;
        const tp_mode mode = turn % TP_MODES;
        tp_text line;
        if (turn >= CELLS && tp_check_elapsed(check) >= deadline)
            break;
        if (!tp_sweep_next(&sweep, row, mode, &line))
            continue;
        tp_progress("%.0f s: round %d, verifying %s, %s", tp_check_elapsed(check), turn / CELLS + 1,
                    row_name(row), MODE_NAMES[mode]);
        const tilepool_status status = verify(check->context, line.chars, turn + 1);
        rows[row][mode][tp_check_record(check, line.chars, status)]++;
    }
    tp_progress_clear();
    print_table(rows);
}
