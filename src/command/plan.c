/* Prints the launches of one job or a list on any chip, and counts their kernels. */
#include "problems/digest.h"
#include "problems/error.h"
#include "src/command/command.h"
#include "src/generator/generator.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct survey {
    tp_chip chip;
    size_t problems, launches;
    uint64_t *digests; /* of each launch's kernel */
} survey;

static const char *plural(uint64_t count, const char *ending) {
    return count == 1 ? "" : ending;
}

static uint64_t digest_of(const tp_key *key) {
    char prelude[TP_PRELUDE_CAPACITY];
    tp_write_prelude(key, prelude);
    return tp_digest(prelude, strlen(prelude));
}

static void print_grid(const tp_launch *launch, const tp_chip *chip, int64_t batch, int64_t boxes) {
    const int64_t items = batch * launch->items_per_sample + boxes * launch->items_per_count;
    const int64_t blocks = tp_ceil_div(items, launch->items_per_block);
    if (chip->vendor == TP_VENDOR_CPU)
        printf("%" PRId64 " work item%s", items, plural(items, "s"));
    else
        printf("%" PRId64 " block%s of %d threads", blocks, plural(blocks, "s"),
               launch->key.threads);
}

static void print_use_of_workspace(const tp_launch *launch) {
    bool reads = false, writes = false;
    for (int operand = 0; operand < TP_OPERANDS; operand++) {
        if (launch->binding[operand].buffer != TP_BUFFER_WORKSPACE)
            continue;
        if (operand == TP_OUTPUT || operand == TP_OUTPUT_INDICES)
            writes = true;
        else
            reads = true;
    }
    printf("%s%s", reads ? ", reads workspace" : "", writes ? ", writes workspace" : "");
}

static tilepool_status add_launch(survey *all, const tp_launch *launch, int64_t batch,
                                  int64_t boxes) {
    uint64_t *more = reallocarray(all->digests, all->launches + 1, sizeof *more);
    if (!more)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    all->digests = more;
    const uint64_t digest = all->digests[all->launches++] = digest_of(&launch->key);

    char name[TP_KERNEL_NAME_CAPACITY];
    tp_kernel_name(&launch->key, name);
    printf("  launch     %s#%016" PRIx64 ", ", name, digest);
    print_grid(launch, &all->chip, batch, boxes);
    print_use_of_workspace(launch);
    putchar('\n');
    return TILEPOOL_OK;
}

static tilepool_status add_job(const tp_job *job, const tp_schedule *schedule, void *user) {
    survey *all = user;
    all->problems++;

    char line[TILEPOOL_LINE_CAPACITY];
    tp_job_line(job, line);
    printf("%s\n", line);
    printf("  pipeline   %s\n",
           schedule->count ? schedule->pipeline : "none, as x has no elements");
    printf("  workspace  %" PRId64 " bytes\n", schedule->workspace_bytes);
    const int64_t batch = job->x.extent[TP_N];
    if (schedule->sub_batch < batch)
        printf("  batches    %" PRId64 " of up to %" PRId64 " samples, each with these launches\n",
               tp_ceil_div(batch, schedule->sub_batch), schedule->sub_batch);
    for (int i = 0; i < schedule->count; i++)
        TP_TRY(add_launch(all, &schedule->launch[i], schedule->sub_batch, job->window.max_boxes));
    return TILEPOOL_OK;
}

static int ascending(const void *a, const void *b) {
    const uint64_t *one = a, *other = b;
    return (*one > *other) - (*one < *other);
}

static void print_totals(survey *all) {
    size_t kernels = 0;
    if (all->launches)
        qsort(all->digests, all->launches, sizeof *all->digests, ascending);
    for (size_t i = 0; i < all->launches; i++)
        kernels += i == 0 || all->digests[i] != all->digests[i - 1];
    printf("%s: %zu problem%s, %zu launch%s, %zu distinct kernel%s\n", all->chip.name,
           all->problems, plural(all->problems, "s"), all->launches, plural(all->launches, "es"),
           kernels, plural(kernels, "s"));
}

tilepool_status tp_verb_plan(tp_request *request) {
    survey all = {0};
    TP_TRY(tp_request_target(request, &all.chip));
    const tilepool_status status = tp_request_schedules(request, &all.chip, add_job, &all);
    if (status == TILEPOOL_OK)
        print_totals(&all);
    free(all.digests);
    return status;
}
