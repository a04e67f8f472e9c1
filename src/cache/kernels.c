#include "src/cache/kernels.h"

#include "problems/error.h"
#include "src/cache/disk.h"
#include "src/cache/table.h"
#include "src/generator/generator.h"
#include "src/system/digest.h"
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each key has its own lock, so a compile holds up only the plans that need that kernel. */
typedef struct slot {
    struct slot *next;
    tp_key key;
    pthread_mutex_t lock;
    void *kernel;     /* NULL until it is loaded */
    void *owned_code; /* NULL for a table's */
} slot;

struct tp_kernels {
    tp_device *device;
    _Atomic(slot *) slots; /* only ever grows, at the front */
    char *cache_dir;
    pthread_mutex_t compiler_lock;
    char compiler[TP_IDENTITY_CAPACITY];   /* empty until one is found */
    const tilepool_kernel_table *tables[]; /* ends with NULL */
};

static tilepool_status find_compiler(tp_kernels *kernels) {
    tilepool_status status = TILEPOOL_OK;
    pthread_mutex_lock(&kernels->compiler_lock);
    if (!kernels->compiler[0]) {
        status = kernels->device->backend->compiler(kernels->device, kernels->compiler);
        if (status != TILEPOOL_OK)
            kernels->compiler[0] = '\0';
    }
    pthread_mutex_unlock(&kernels->compiler_lock);
    return status;
}

tilepool_status tp_kernels_open(tp_device *device, const tilepool_kernel_table *const *tables,
                                const char *cache_dir, tp_kernels **kernels) {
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
    pthread_mutex_init(&made->compiler_lock, NULL);
    for (size_t i = 0; i < count; i++)
        made->tables[i] = tables[i];
    made->tables[count] = &tp_builtin_kernels;
    /* The cache's keys name the compiler. Asking it now keeps that time out of the first plan. */
    if (cache_dir)
        find_compiler(made);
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
        pthread_mutex_destroy(&entry->lock);
        free(entry->owned_code);
        free(entry);
    }
    pthread_mutex_destroy(&kernels->compiler_lock);
    free(kernels->cache_dir);
    free(kernels);
}

/* NULL when out of memory. */
static slot *slot_for(tp_kernels *kernels, const tp_key *key) {
    slot *made = NULL, *first = kernels->slots;
    do {
        for (slot *entry = first; entry; entry = entry->next) {
            if (memcmp(&entry->key, key, sizeof *key) == 0) {
                free(made);
                return entry;
            }
        }
        made = made ? made : malloc(sizeof *made);
        if (!made)
            return NULL;
        *made = (slot){.next = first, .key = *key, .lock = PTHREAD_MUTEX_INITIALIZER};
    } while (!atomic_compare_exchange_strong(&kernels->slots, &first, made));
    return made;
}

/* Takes the code, whether or not it loads. */
static tilepool_status load_owned(tp_device *device, slot *entry, const tp_code *code) {
    const tilepool_status status = device->backend->load(device, &entry->key, code, &entry->kernel);
    if (status == TILEPOOL_OK)
        entry->owned_code = (void *)code->bytes;
    else
        free((void *)code->bytes);
    return status;
}

static tilepool_status build(tp_kernels *kernels, slot *entry, const char *prelude,
                             const char *source, tp_origin *origin) {
    tp_device *device = kernels->device;
    tp_code code = {0};
    char key[TP_IDENTITY_CAPACITY + TP_PRELUDE_CAPACITY + 128];
    if (kernels->cache_dir) {
        snprintf(key, sizeof key, "%s %s %016" PRIx64 "\n%s\n%s", device->backend->name,
                 device->chip.name, tp_digest(source, strlen(source)), kernels->compiler, prelude);
        *origin = TP_FROM_DISK;
        if (tp_disk_find(kernels->cache_dir, key, &code) &&
            load_owned(device, entry, &code) == TILEPOOL_OK)
            return TILEPOOL_OK;
    }
    *origin = TP_FROM_COMPILER;
    TP_TRY(device->backend->compile(device, source, &code));
    if (kernels->cache_dir)
        tp_disk_store(kernels->cache_dir, key, &code);
    return load_owned(device, entry, &code);
}

static tilepool_status fill(tp_kernels *kernels, slot *entry, bool may_compile, tp_origin *origin) {
    tp_device *device = kernels->device;
    char prelude[TP_PRELUDE_CAPACITY];
    tp_write_prelude(&entry->key, prelude);
    bool stale = false;
    for (const tilepool_kernel_table **table = kernels->tables; *table; table++) {
        tp_code code;
        *origin = TP_FROM_TABLE;
        if (tp_table_find(*table, &device->chip, prelude, &code)) {
            /* A runtime that is older than the build's hipcc may still compile its own. */
            const tilepool_status status =
                device->backend->load(device, &entry->key, &code, &entry->kernel);
            if (status != TILEPOOL_FAILED || !may_compile || device->chip.vendor == TP_VENDOR_CPU)
                return status;
            break;
        }
        stale |= *table != &tp_builtin_kernels && !tp_table_is_current(*table);
    }
    if (!may_compile)
        return tp_fail(TILEPOOL_UNSUPPORTED, "compiling is forbidden%s",
                       stale ? "; a table in the options is from another release of tilepool" : "");
    TP_TRY(find_compiler(kernels));
    char *source;
    TP_TRY(tp_generate(&entry->key, &device->chip, &source));
    const tilepool_status status = build(kernels, entry, prelude, source, origin);
    free(source);
    return status;
}

tilepool_status tp_kernels_get(tp_kernels *kernels, const tp_key *key, bool may_compile,
                               void **kernel, tp_origin *origin) {
    slot *entry = slot_for(kernels, key);
    if (!entry)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    *origin = TP_FROM_MEMORY;
    pthread_mutex_lock(&entry->lock);
    const tilepool_status status =
        entry->kernel ? TILEPOOL_OK : fill(kernels, entry, may_compile, origin);
    *kernel = entry->kernel;
    pthread_mutex_unlock(&entry->lock);
    return status;
}
