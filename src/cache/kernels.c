#include "src/cache/kernels.h"

#include "problems/error.h"
#include "src/cache/default_folder.h"
#include "src/cache/disk.h"
#include "src/cache/nearest_key.h"
#include "src/generator/generator.h"
#include "src/system/fork.h"
#include "src/system/wait.h"
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Work that one thread does while the others wait. After a failure it is tried again, unless it
 * timed out. */
typedef struct task {
    tp_lock lock;
    atomic_bool done;
    char *timed_out; /* the message */
} task;

/* Each key has its own task, so a compile holds up only the plans that need that kernel. */
typedef struct slot {
    struct slot *next;
    tp_key key; /* what it borrowed may be gone */
    task loading;
    void *kernel;
    void *owned_code; /* NULL for a table's */
    atomic_bool is_not_on_disk;
    _Atomic int64_t account;
} slot;

struct tp_kernels {
    tp_device *device;
    _Atomic(slot *) slots; /* only ever grows, at the front */
    char *cache_dir;
    bool (*find)(const char *folder, const char *key, tp_compiler_tag compiler, tp_code *code);
    tilepool_status (*store)(const char *folder, const char *key, tp_compiler_tag compiler,
                             const tp_code *code);
    task finding_compiler;
    char compiler[TP_IDENTITY_CAPACITY];
    const tilepool_kernel_table *tables[]; /* ends with NULL */
};

/* Returns true if the caller is to do the work and then call end_task. Otherwise `status` is the
 * result. */
static bool begin_task(task *work, tilepool_status *status) {
    *status = TILEPOOL_OK;
    if (work->done)
        return false;
    tp_lock_take(&work->lock);
    if (!work->done && !work->timed_out)
        return true;
    if (!work->done)
        *status = tp_fail(TILEPOOL_FAILED, "%s", work->timed_out);
    tp_lock_give(&work->lock);
    return false;
}

static tilepool_status end_task(task *work, tilepool_status status) {
    work->done = status == TILEPOOL_OK;
    if (status == TP_TIMED_OUT)
        work->timed_out = strdup(tilepool_error());
    tp_lock_give(&work->lock);
    return status == TP_TIMED_OUT ? TILEPOOL_FAILED : status;
}

tilepool_status tp_kernels_find_compiler(tp_kernels *kernels) {
    tp_device *device = kernels->device;
    tilepool_status status;
    if (!begin_task(&kernels->finding_compiler, &status))
        return status;
    return end_task(&kernels->finding_compiler,
                    device->backend->compiler(device, kernels->compiler));
}

tilepool_status tp_kernels_open(tp_device *device, const tilepool_kernel_table *const *tables,
                                const char *cache_dir, bool is_default, tp_kernels **kernels) {
    size_t count = 0;
    while (tables && tables[count])
        count++;
    tp_kernels *made = calloc(1, sizeof *made + (count + 2) * sizeof *made->tables);
    if (made && cache_dir)
        made->cache_dir = strdup(cache_dir);
    if (!made || (cache_dir && !made->cache_dir)) {
        free(made);
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    }
    made->device = device;
    made->find = is_default ? tp_default_folder_find : tp_disk_find;
    made->store = is_default ? tp_default_folder_store : tp_disk_store;
    for (size_t i = 0; i < count; i++)
        made->tables[i] = tables[i];
    made->tables[count] = &tp_builtin_kernels;
    *kernels = made;
    return TILEPOOL_OK;
}

void tp_kernels_close(tp_kernels *kernels) {
    if (!kernels)
        return;
    for (slot *entry = kernels->slots, *next; entry; entry = next) {
        next = entry->next;
        if (entry->kernel)
            kernels->device->backend->unload(kernels->device, entry->kernel);
        free(entry->loading.timed_out);
        free(entry->owned_code);
        free(entry);
    }
    free(kernels->finding_compiler.timed_out);
    free(kernels->cache_dir);
    free(kernels);
}

/* Finds or adds the key's slot. Returns NULL when out of memory. */
static slot *slot_for(tp_kernels *kernels, const tp_key *key) {
    slot *made = NULL, *first = kernels->slots;
    do {
        for (slot *entry = first; entry; entry = entry->next) {
            if (tp_keys_are_equal(&entry->key, key)) {
                free(made);
                return entry;
            }
        }
        made = made ? made : malloc(sizeof *made);
        if (!made)
            return NULL;
        *made = (slot){.next = first, .key = *key};
    } while (!atomic_compare_exchange_strong(&kernels->slots, &first, made));
    return made;
}

/* Takes ownership of the code, whether or not it loads. */
static tilepool_status load_owned(tp_device *device, slot *entry, const tp_code *code) {
    const tilepool_status status = device->backend->load(device, &entry->key, code, &entry->kernel);
    if (status == TILEPOOL_OK)
        entry->owned_code = (void *)code->bytes;
    else
        free((void *)code->bytes);
    return status;
}

static bool load_from_disk(tp_kernels *kernels, slot *entry, const char *key,
                           tp_compiler_tag compiler) {
    tp_code code;
    return kernels->find(kernels->cache_dir, key, compiler, &code) &&
           load_owned(kernels->device, entry, &code) == TILEPOOL_OK;
}

/* Tries the cached code of each compiler, since one's may be too new for this machine where
 * another's is not. If none loads, the earlier error stays. */
static bool load_any_compilers(tp_kernels *kernels, slot *entry, const char *key) {
    tp_text cause = {0};
    tp_append(&cause, "%s", tilepool_error());
    tp_compiler_tag compilers[TP_MAX_COMPILERS];
    const int count = tp_disk_compilers(kernels->cache_dir, key, compilers);
    for (int i = 0; i < count; i++)
        if (load_from_disk(kernels, entry, key, compilers[i]))
            return true;
    tp_set_error("%s", cause.chars);
    return false;
}

/* A new compiler makes its own entry, which rids a cache of an old compiler's faults. In a
 * read-only folder it would have to compile in every process, so any compiler's entry serves
 * there. */
static tilepool_status load_or_compile(tp_kernels *kernels, slot *entry, const char *key,
                                       const char *source, tp_origin *origin) {
    tp_device *device = kernels->device;
    const char *folder = kernels->cache_dir;
    TP_TRY(tp_kernels_find_compiler(kernels));
    const tp_compiler_tag compiler = tp_compiler_tag_of(kernels->compiler);
    *origin = TP_FROM_DISK;
    if (folder && (load_from_disk(kernels, entry, key, compiler) ||
                   (tp_disk_is_read_only(folder) && load_any_compilers(kernels, entry, key))))
        return TILEPOOL_OK;
    *origin = TP_FROM_COMPILER;
    tp_code code = {0};
    TP_TRY(device->backend->compile(device, source, &code));
    if (folder)
        kernels->store(folder, key, compiler, &code);
    return load_owned(device, entry, &code);
}

static bool find_in_tables(const tp_kernels *kernels, const char *prelude, tp_code *code) {
    for (const tilepool_kernel_table *const *table = kernels->tables; *table; table++)
        if (tp_table_find(*table, &kernels->device->chip, prelude, code))
            return true;
    return false;
}

/* Returns TILEPOOL_UNSUPPORTED if no table has the kernel. */
static tilepool_status load_from_tables(tp_kernels *kernels, slot *entry, const char *prelude) {
    tp_device *device = kernels->device;
    tp_code code;
    if (find_in_tables(kernels, prelude, &code))
        return device->backend->load(device, &entry->key, &code, &entry->kernel);
    return tp_fail(TILEPOOL_UNSUPPORTED, "compiling is forbidden");
}

static bool is_missing(tilepool_status status) {
    return status == TILEPOOL_UNSUPPORTED || status == TILEPOOL_FAILED || status == TP_TIMED_OUT ||
           status == TP_BAD_SOURCE;
}

static tilepool_status fill(tp_kernels *kernels, slot *entry, const tp_key *key, bool may_compile,
                            tp_origin *origin) {
    const tp_chip *chip = &kernels->device->chip;
    char prelude[TP_PRELUDE_CAPACITY], disk_key[TP_DISK_KEY_CAPACITY] = "";
    tp_write_prelude(&entry->key, prelude);
    *origin = TP_FROM_TABLE;
    /* A runtime that is older than the build's hipcc fails to load a table's kernel, but may still
     * be able to compile it. */
    tilepool_status status = load_from_tables(kernels, entry, prelude);
    if (!is_missing(status) || (!may_compile && !kernels->cache_dir))
        return status;

    char *source;
    TP_TRY(tp_generate(key, chip, &source));
    if (kernels->cache_dir)
        tp_disk_key(chip, prelude, source, disk_key);
    if (may_compile)
        status = load_or_compile(kernels, entry, disk_key, source, origin);
    free(source);
    if (!is_missing(status) || !kernels->cache_dir || !load_any_compilers(kernels, entry, disk_key))
        return status;
    *origin = TP_FROM_DISK;
    return TILEPOOL_OK;
}

tilepool_status tp_kernels_get(tp_kernels *kernels, const tp_key *key, bool may_compile,
                               void **kernel, tp_origin *origin) {
    slot *entry = slot_for(kernels, key);
    if (!entry)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    *origin = TP_FROM_MEMORY;
    tilepool_status status;
    if (begin_task(&entry->loading, &status))
        status = end_task(&entry->loading, fill(kernels, entry, key, may_compile, origin));
    if (status == TILEPOOL_OK)
        *kernel = entry->kernel;
    return status;
}

bool tp_kernels_is_precompiled(tp_kernels *kernels, const tp_key *key) {
    char prelude[TP_PRELUDE_CAPACITY];
    tp_code code;
    tp_write_prelude(key, prelude);
    return find_in_tables(kernels, prelude, &code);
}

static bool is_on_disk(const tp_kernels *kernels, const tp_key *key) {
    const tp_chip *chip = &kernels->device->chip;
    char prelude[TP_PRELUDE_CAPACITY], disk_key[TP_DISK_KEY_CAPACITY], *source;
    if (!kernels->cache_dir || tp_generate(key, chip, &source) != TILEPOOL_OK)
        return false;
    tp_write_prelude(key, prelude);
    tp_disk_key(chip, prelude, source, disk_key);
    free(source);
    tp_compiler_tag compilers[TP_MAX_COMPILERS];
    return tp_disk_compilers(kernels->cache_dir, disk_key, compilers) > 0;
}

bool tp_kernels_is_cached(tp_kernels *kernels, const tp_key *key) {
    slot *entry = slot_for(kernels, key);
    if (!entry)
        return false;
    if (entry->loading.done || tp_kernels_is_precompiled(kernels, key))
        return true;
    if (!entry->is_not_on_disk)
        entry->is_not_on_disk = !is_on_disk(kernels, key);
    return !entry->is_not_on_disk;
}

_Atomic int64_t *tp_kernels_account(tp_kernels *kernels, const tp_key *key) {
    slot *entry = slot_for(kernels, key);
    return entry ? &entry->account : NULL;
}

void tp_kernels_explain_absence(const tp_kernels *kernels, const tp_key *key, tp_text *text) {
    tp_explain_absence(kernels->tables, &kernels->device->chip, key, text);
}
