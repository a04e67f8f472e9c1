/* Collects the keys of the kernels that a table needs. */
#include "problems/error.h"
#include "problems/list.h"
#include "problems/tensor.h"
#include "src/policy/generic_keys.h"
#include "src/policy/schedule.h"
#include "src/policy/sizes.h"
#include "src/policy/stored_choice.h"
#include "src/precompile/precompile.h"
#include <stdlib.h>
#include <string.h>

/* Batches are tried one by one up to here, and then in steps of 3%. */
enum { EVERY_BATCH = 256 };
static const int64_t MAX_ELEMENTS = INT64_C(1) << 38; /* more than any GPU holds */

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
    tp_key keys[TP_MAX_GENERIC_KEYS];
    for (const tp_chip *chip = table->chips; chip < table->chips + table->chip_count; chip++)
        for (int i = 0, count = tp_generic_keys(chip, keys); i < count; i++)
            TP_TRY(add(table, chip, &keys[i]));
    return TILEPOOL_OK;
}

/* The kernels that a table collects for one chip. */
typedef struct collector {
    tp_table_build *table;
    const tp_chip *chip;
    tp_fit fit;
} collector;

static tilepool_status add_job(const tp_job *job, void *user) {
    const collector *into = user;
    tp_schedule schedule;
    if (tp_schedule_job(job, into->chip, into->fit, &schedule) != TILEPOOL_OK)
        return TILEPOOL_OK; /* planning would refuse it too */
    for (int i = 0; i < schedule.count; i++)
        TP_TRY(add(into->table, into->chip, &schedule.launch[i].key));
    return TILEPOOL_OK;
}

static tilepool_status add_batches(tp_job job, collector *into) {
    const int64_t sample = tp_tensor_elements(&job.x) / tp_max(job.x.extent[TP_N], 1);
    for (int64_t batch = 1; sample && batch <= MAX_ELEMENTS / sample;
         batch += batch < EVERY_BATCH ? 1 : batch / 32) {
        job.x.extent[TP_N] = job.dx.extent[TP_N] = job.mask.extent[TP_N] = batch;
        if (!tp_has_boxes(&job.window))
            job.y.extent[TP_N] = job.indices.extent[TP_N] = batch;
        TP_TRY(add_job(&job, into));
    }
    return TILEPOOL_OK;
}

/* On a GPU a layer has a few kernels for all sizes. On a CPU it gets those for the line's size, and
 * those that serve any size. */
static tilepool_status add_layer(tp_table_build *table, const tp_chip *chip, const tp_job *job) {
    collector fitted = {table, chip, TP_FITTED}, any_size = {table, chip, TP_FOR_ANY_SIZE};
    TP_TRY(add_job(job, &fitted));
    TP_TRY(add_batches(*job, &fitted));
    return chip->vendor == TP_VENDOR_CPU ? add_job(job, &any_size)
                                         : tp_visit_sizes(job, add_job, &fitted);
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

static tilepool_status check_runs(const tp_table_build *table, const tp_job *job,
                                  const char *only) {
    return only ? check_chip_runs(only, job) : check_some_chip_runs(table, job);
}

/* A problem that no chip runs fails the build. A choice that none can follow only gets a warning.
 */
static tilepool_status check_line(const tp_table_build *table, tp_job job, const char *only) {
    if (check_runs(table, &job, only) == TILEPOOL_OK)
        return TILEPOOL_OK;
    if (tp_job_has_choice(&job))
        fprintf(stderr, "warning: a line's choice is left to the policy: %s\n", tilepool_error());
    tp_job_clear_choice(&job);
    return check_runs(table, &job, only);
}

static bool gets_lists(const tp_table_build *table, const tp_chip *chip) {
    return chip->vendor != TP_VENDOR_CPU || !table->list_level ||
           strcmp(table->list_level, chip->name) == 0;
}

static tilepool_status add_line(const tp_job *listed, const char *only, void *user) {
    tp_table_build *table = user;
    table->has_own_line |= listed->problem.op == TILEPOOL_OWN;
    TP_TRY(check_line(table, *listed, only));
    for (const tp_chip *chip = table->chips; chip < table->chips + table->chip_count; chip++) {
        if ((only && strcmp(only, chip->name) != 0) || !gets_lists(table, chip))
            continue;
        tp_job job = *listed;
        tp_drop_unusable_choice(&job, chip);
        TP_TRY(add_layer(table, chip, &job));
    }
    return TILEPOOL_OK;
}

tilepool_status tp_collect_list(tp_table_build *table, const char *path) {
    const tp_own_op own = {.source = table->op_text, .file = table->op_file};
    return tp_list_read_with_op(path, own, add_line, NULL, table);
}
