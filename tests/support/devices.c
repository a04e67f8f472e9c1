/* The devices under test. */
#include "src/plan/context.h"
#include "tests/support/case.h"

#include <stdio.h>

static const char *device;
static tilepool_context *contexts[TILEPOOL_KERNELS_PRECOMPILED + 1];

tilepool_context *tp_test_context(tilepool_kernels kernels) {
    /* A kernel from the cache would take a generic one's place. */
    const char *cache_dir = kernels == TILEPOOL_KERNELS_GENERIC ? "off" : NULL;
    const tilepool_options options = {
        .size = sizeof options, .kernels = kernels, .device = device, .cache_dir = cache_dir};
    if (!contexts[kernels])
        assert_ok(tilepool_context_create(&options, &contexts[kernels]));
    return contexts[kernels];
}

const tp_chip *tp_test_chip(void) {
    return &tp_test_context(TILEPOOL_KERNELS_COMPILE)->device.chip;
}

/* The policy is not asked, or a pipeline that it never ran would go unnoticed. */
bool tp_test_has_pipeline(const char *name) {
    static const char *const lacking[] = {[TP_VENDOR_CPU] = " tile patch cross ",
                                          [TP_VENDOR_AMD] = " box strip rows ",
                                          [TP_VENDOR_NVIDIA] = " box strip rows "};
    char word[32];
    snprintf(word, sizeof word, " %s ", name);
    return !strstr(lacking[tp_test_chip()->vendor], word);
}

int tp_test_on_devices(const struct CMUnitTest *tests, int count, char **arguments) {
    const char *given = getenv("TILEPOOL_TEST_DEVICES");
    char list[256], *rest = list;
    int failures = 0;
    snprintf(list, sizeof list, "%s", given && *given ? given : "cpu,emu:gfx942,emu:sm_90");
    if (arguments[1])
        cmocka_set_test_filter(arguments[1]);
    while ((device = strsep(&rest, ","))) {
        print_message("On %s\n", device);
        failures += _cmocka_run_group_tests(device, tests, count, NULL, NULL);
        for (int i = 0; i < COUNT(contexts); i++) {
            tilepool_context_destroy(contexts[i]);
            contexts[i] = NULL;
        }
    }
    return failures != 0;
}
