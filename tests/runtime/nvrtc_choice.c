/* Of the NVRTCs under CUDA_PATH, 12 and 13, the newest that suits the driver and the chip is taken.
 */
#include "src/compiler/rtc.h"
#include "tests/runtime/helpers.h"

static char identity[TP_IDENTITY_CAPACITY];

static tilepool_status choose(const char *name, int driver_major) {
    tp_chip chip;
    tp_rtc rtc;
    assert_ok(tp_chip_find(name, &chip));
    return tp_rtc_open_for_driver(&chip, NULL, driver_major, &rtc, identity);
}

TEST(the_newest_that_suits_is_taken) {
    unsetenv("TILEPOOL_NVRTC_LIBRARY");
    assert_ok(choose("sm_90", 13));
    assert_contains(identity, "nvrtc 13.0");
    assert_ok(choose("sm_90", 12)); /* though the process has loaded 13 by now */
    assert_contains(identity, "nvrtc 12.0");
    assert_ok(choose("sm_70", 13));
    assert_contains(identity, "nvrtc 12.0");
}

TEST(one_that_is_too_new_is_explained) {
    setenv("TILEPOOL_NVRTC_LIBRARY", format("%s/lib/libnvrtc.so.13", getenv("CUDA_PATH")).chars, 1);
    assert_fails(choose("sm_90", 12), TILEPOOL_UNSUPPORTED, "the driver is for CUDA 12");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_newest_that_suits_is_taken),
                                       cmocka_unit_test(one_that_is_too_new_is_explained)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
