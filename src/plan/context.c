#include "src/plan/context.h"

#include "problems/error.h"
#include "problems/names.h"
#include "problems/sized.h"
#include "src/cache/default_folder.h"
#include "src/system/environment.h"
#include <strings.h>

static tilepool_status read_options(const tilepool_options *given, tilepool_options *options) {
    if (given)
        TP_TRY(tp_read_sized("options", given, TP_SIZE_THROUGH(tilepool_options, log_user), options,
                             sizeof *options));
    if ((unsigned)options->kernels > TILEPOOL_KERNELS_PRECOMPILED)
        return tp_fail(TILEPOOL_INVALID, "kernels is %d, which is no tilepool_kernels",
                       (int)options->kernels);
    const char *no_compile = tp_environment("TILEPOOL_NO_COMPILE");
    int forbidden = false;
    if (no_compile)
        TP_TRY(tp_word_read("TILEPOOL_NO_COMPILE", tp_booleans, no_compile, &forbidden));
    if (forbidden && options->kernels == TILEPOOL_KERNELS_COMPILE)
        options->kernels = TILEPOOL_KERNELS_GENERIC;
    if (!options->device)
        options->device = "cpu";
    if (!options->tuning_file)
        options->tuning_file = tp_environment("TILEPOOL_TUNING");
    if (!options->cache_dir)
        options->cache_dir = tp_environment("TILEPOOL_CACHE_DIR");
    return TILEPOOL_OK;
}

static tilepool_status open_kernels(const tilepool_options *options, bool caches_unasked,
                                    tilepool_context *context) {
    char usual[PATH_MAX];
    const char *folder = options->cache_dir;
    if (options->kernels == TILEPOOL_KERNELS_PRECOMPILED ||
        (folder && (!*folder || strcasecmp(folder, "off") == 0)))
        folder = NULL;
    else if (!folder && caches_unasked && tp_default_folder_name(usual))
        folder = usual;
    TP_TRY(tp_kernels_open(&context->device, options->tables, folder, folder == usual,
                           &context->kernels));
    /* A caller who named no folder may need only precompiled kernels, and should not wait for
     * this. */
    if (folder && folder != usual && options->kernels == TILEPOOL_KERNELS_COMPILE)
        tp_kernels_find_compiler(context->kernels);
    return TILEPOOL_OK;
}

static tilepool_status create(const tilepool_options *given, bool caches_unasked,
                              tilepool_context **context) {
    if (!context)
        return tp_fail(TILEPOOL_INVALID, "context is NULL");
    tilepool_options options = {0};
    TP_TRY(read_options(given, &options));
    tilepool_context *made = malloc(sizeof *made);
    if (!made)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    *made = (tilepool_context){
        .allowed = options.kernels, .log = options.log, .log_user = options.log_user};
    tilepool_status status = tp_device_open(options.device, &made->device);
    if (status != TILEPOOL_OK) {
        free(made);
        return status;
    }
    status = open_kernels(&options, caches_unasked, made);
    if (status == TILEPOOL_OK && options.tuning_file && *options.tuning_file)
        status = tp_tuning_read(options.tuning_file, &made->device.chip, &made->tuning);
    if (status == TILEPOOL_OK)
        *context = made;
    else
        tilepool_context_destroy(made);
    return status;
}

tilepool_status tilepool_context_create(const tilepool_options *given, tilepool_context **context) {
    return create(given, false, context);
}

tilepool_status tp_context_create_caching(const tilepool_options *options,
                                          tilepool_context **context) {
    return create(options, true, context);
}

void tilepool_context_destroy(tilepool_context *context) {
    if (!context)
        return;
    tp_tuning_free(&context->tuning);
    tp_kernels_close(context->kernels);
    context->device.backend->close(&context->device);
    free(context);
}
