/* Fills a disk cache with the kernels of one job or a list, for a chip that need not be here. */
#include "problems/error.h"
#include "src/cache/disk.h"
#include "src/command/command.h"
#include "src/compiler/rtc.h"
#include "src/policy/sizes.h"

#include <stdlib.h>
#include <strings.h>

enum { MAX_SEEN = 32 };

typedef struct filler {
    const char *folder;
    tp_chip chip;
    const char *c_compiler; /* for a CPU */
    tp_rtc rtc;             /* for a GPU */
    tp_compiler_tag compiler;
    int compiled;
    tp_key seen[MAX_SEEN]; /* for the present layer, whose sizes mostly share them */
    int seen_count;
} filler;

static tilepool_status find_compiler(filler *self) {
    char identity[TP_IDENTITY_CAPACITY];
    TP_TRY(self->chip.vendor == TP_VENDOR_CPU
               ? tp_c_compiler_find(&self->chip, &self->c_compiler, identity)
               : tp_rtc_open(&self->chip, NULL, &self->rtc, identity));
    self->compiler = tp_compiler_tag_of(identity);
    return TILEPOOL_OK;
}

static tilepool_status add_source(filler *self, const char *key, const char *source) {
    tp_code code = {0};
    if (tp_disk_find(self->folder, key, self->compiler, &code)) {
        free((void *)code.bytes);
        return TILEPOOL_OK;
    }
    char *bytes;
    TP_TRY(self->chip.vendor == TP_VENDOR_CPU
               ? tp_c_compile(self->c_compiler, &self->chip, source, &bytes, &code.size)
               : tp_rtc_compile(&self->rtc, source, NULL, &bytes, &code.size));
    code.bytes = bytes;
    self->compiled++;
    const tilepool_status status = tp_disk_store(self->folder, key, self->compiler, &code);
    free(bytes);
    return status;
}

static tilepool_status add_kernel(filler *self, const tp_key *kernel) {
    char prelude[TP_PRELUDE_CAPACITY], key[TP_DISK_KEY_CAPACITY], *source;
    tp_write_prelude(kernel, prelude);
    TP_TRY(tp_generate(kernel, &self->chip, &source));
    tp_disk_key(&self->chip, prelude, source, key);
    const tilepool_status status = add_source(self, key, source);
    free(source);
    return status;
}

static tilepool_status add_if_new(filler *self, const tp_key *kernel) {
    for (int i = 0; i < self->seen_count; i++)
        if (tp_keys_are_equal(&self->seen[i], kernel))
            return TILEPOOL_OK;
    if (self->seen_count < MAX_SEEN)
        self->seen[self->seen_count++] = *kernel;
    return add_kernel(self, kernel);
}

static tilepool_status add_size(const tp_job *job, void *user) {
    filler *self = user;
    tp_schedule schedule;
    if (tp_schedule_job(job, &self->chip, TP_FITTED, &schedule) != TILEPOOL_OK)
        return TILEPOOL_OK; /* planning would refuse it too */
    for (int i = 0; i < schedule.count; i++)
        TP_TRY(add_if_new(self, &schedule.launch[i].key));
    return TILEPOOL_OK;
}

/* On a GPU a job stands for its layer at every size, as it does in a precompiled list. */
static tilepool_status add_job(const tp_job *job, const tp_schedule *schedule, void *user) {
    filler *self = user;
    self->seen_count = 0;
    for (int i = 0; i < schedule->count; i++)
        TP_TRY(add_if_new(self, &schedule->launch[i].key));
    const bool is_generic = schedule->count && schedule->launch[schedule->main].key.generic;
    return self->chip.vendor == TP_VENDOR_CPU || is_generic ? TILEPOOL_OK
                                                            : tp_visit_sizes(job, add_size, self);
}

tilepool_status tp_verb_compile(tp_request *request) {
    filler self = {.folder = request->option[TP_OPTION_CACHE_DIR]};
    if (!self.folder || !*self.folder || strcasecmp(self.folder, "off") == 0)
        return tp_fail(TILEPOOL_INVALID, "--cache-dir must name the folder to fill");
    TP_TRY(tp_request_target(request, &self.chip));
    TP_TRY(find_compiler(&self));
    TP_TRY(tp_request_schedules(request, &self.chip, add_job, &self));
    printf("%s: %d kernel%s compiled into %s\n", self.chip.name, self.compiled,
           self.compiled == 1 ? "" : "s", self.folder);
    return TILEPOOL_OK;
}
