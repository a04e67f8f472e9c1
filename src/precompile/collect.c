/* Which kernels a table needs. */
#include "problems/error.h"
#include "problems/list.h"
#include "src/policy/generic_keys.h"
#include "src/policy/schedule.h"
#include "src/precompile/precompile.h"
#include <stdlib.h>
#include <string.h>

/* Batches are tried one by one up to here, and then in steps of 3%. */
enum { EVERY_BATCH = 256 };
static const int64_t most_elements = INT64_C(1) << 38; /* more than any GPU holds */

static tilepool_status add(tp_table_build *table, const tp_chip *chip, const tp_key *key) {
    for (int i = table->count - 1; i >= 0; i--)
        if (table->kernels[i].chip == chip && tp_keys_are_equal(&table->kernels[i].key, key))
            return TILEPOOL_OK;
    tp_listed_kernel *grown = realloc(table->kernels, (table->count + 1) * sizeof *grown);
    if (!grown)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    table->kernels = grown;
    grown[table->count++] = (tp_listed_kernel){.chip = chip, .key = *key};
    return TILEPOOL_OK;
}

tilepool_status tp_collect_generic(tp_table_build *table) {
    tp_key keys[TP_MOST_GENERIC_KEYS];
    for (const tp_chip *chip = table->chips; chip < table->chips + table->chip_count; chip++)
        for (int i = 0, count = tp_generic_keys(chip, keys); i < count; i++)
            TP_TRY(add(table, chip, &keys[i]));
    return TILEPOOL_OK;
}

static tilepool_status add_batch(tp_table_build *table, const tp_chip *chip, tp_job job,
                                 int64_t batch, tp_fit fit) {
    job.x.extent[0] = job.y.extent[0] = job.indices.extent[0] = job.dx.extent[0] = batch;
    tp_schedule schedule;
    if (tp_schedule_job(&job, chip, fit, &schedule) != TILEPOOL_OK)
        return TILEPOOL_OK; /* planning would refuse it too */
    for (int i = 0; i < schedule.count; i++)
        TP_TRY(add(table, chip, &schedule.launch[i].key));
    return TILEPOOL_OK;
}

static int64_t largest_batch(const tp_job *job) {
    int64_t sample = 1;
    for (int axis = 1; axis < 5; axis++)
        sample *= job->x.extent[axis];
    return sample ? most_elements / sample : 0;
}

static tilepool_status check_chip_runs(const char *name, const tp_job *job) {
    tp_chip chip;
    tp_schedule schedule;
    TP_TRY(tp_chip_find(name, &chip));
    return tp_schedule_job(job, &chip, TP_FITTED, &schedule);
}

/* A line that suits one kind of chip must not fail a build for another. */
static tilepool_status check_some_chip_runs(const tp_table_build *table, const tp_job *job) {
    static const char *const kinds[] = {"avx512", "gfx1100", "gfx942"};
    enum { KINDS = sizeof kinds / sizeof *kinds };
    tilepool_status status = TILEPOOL_INVALID;
    for (int i = 0; i < table->chip_count + KINDS && status != TILEPOOL_OK; i++)
        status = check_chip_runs(i < KINDS ? kinds[i] : table->chips[i - KINDS].name, job);
    return status;
}

static tilepool_status add_line(const tp_job *job, const char *only, void *user) {
    tp_table_build *table = user;
    table->has_own_line |= job->problem.op == TILEPOOL_OWN;
    TP_TRY(only ? check_chip_runs(only, job) : check_some_chip_runs(table, job));
    const int64_t largest = largest_batch(job);
    for (const tp_chip *chip = table->chips; chip < table->chips + table->chip_count; chip++) {
        if (only && strcmp(only, chip->name) != 0)
            continue;
        TP_TRY(add_batch(table, chip, *job, job->x.extent[0], TP_FITTED));
        TP_TRY(add_batch(table, chip, *job, job->x.extent[0], TP_FOR_ANY_SIZE));
        for (int64_t batch = 1; batch <= largest; batch += batch < EVERY_BATCH ? 1 : batch / 32)
            TP_TRY(add_batch(table, chip, *job, batch, TP_FITTED));
    }
    return TILEPOOL_OK;
}

tilepool_status tp_collect_list(tp_table_build *table, const char *path) {
    const tp_own_op own = {.source = table->op_text, .file = table->op_file};
    return tp_list_read_with_op(path, own, add_line, NULL, table);
}
