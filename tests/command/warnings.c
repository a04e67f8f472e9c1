/* What the command goes on with, but does not pass over in silence. */
#include "tests/command/scratch.h"

#include <math.h>

static void warns(const char *words, const char *warning) {
    succeeds(words);
    assert_contains(errors, "tilepool: warning: ");
    assert_contains(errors, warning);
}

static void is_silent(const char *words) {
    succeeds(words);
    assert_string_equal(errors, "");
}

TEST(every_verb_warns_of_a_flag_that_does_not_apply) {
    write_x();
    warns(RUN "--op max --divisor 3 x.npy -o y.npy", "--divisor is ignored: only avg divides");
    assert_y("y.npy");
    warns(RUN "--index-mode flat x.npy -o y.npy", "--index-mode is ignored");
    is_silent(RUN "--index-mode flat x.npy -o y.npy --indices i.npy");
    warns(GRAD "--op max --p 3 y.npy --input x.npy -o dx.npy", "--p is ignored");
    warns("shape --op avg --nan skip --window 2 --shape 1x1x4", "--nan is ignored");
    assert_string_equal(output, "1x1x2\n");
    warns("gen --window global --rounding ceil --shape 1x1x4 --target gfx942", "--rounding is");
    warns("bench --device cpu --op max --p 1 --window 2 --shape 1x1x2x4", "--p is ignored");
    warns("devices --window 2", "--window is ignored");
    refuses(2, "tune --op max --p 1 --window 2 --shape 1x1x4 -o .", "warning: --p is ignored");
}

TEST(a_list_warns_of_a_flag_that_none_of_its_alternatives_uses) {
    static const char list[] = "--op max,avg,min --divisor 3 --window 2 --shape 1x1x4\n"
                               "--op max,avg --p 3 --window 2 --shape 1x1x4\n";
    write_file("list.txt", list, sizeof list - 1);
    refuses(2, "tune list.txt -o .", "warning: list.txt:2: --p is ignored");
    assert_null(strstr(errors, "--divisor"));
}

TEST(values_that_do_not_fit_are_counted) {
    write_npy("x.npy", "<u4", "1, 1, 2", DATA(uint32_t, 7, 4000000000));
    warns(RUN "x.npy -o y.npy --type i32",
          "x.npy: 1 value does not fit i32; for example, 4000000000 became 2147483647");
    assert_npy("y.npy", "<i4", "1, 1, 1", DATA(int32_t, INT32_MAX));
    write_npy("x.npy", "<i8", "1, 1, 4",
              DATA(int64_t, INT32_MIN, INT64_MIN + 1, INT32_MAX, 1L << 31));
    warns(RUN "x.npy -o y.npy --type i32",
          "2 values do not fit i32; for example, -9223372036854775807");
    write_npy("x.npy", "<u8", "1, 1, 2", DATA(uint64_t, 0, UINT64_MAX));
    warns(RUN "x.npy -o y.npy --type i32", "18446744073709551615");
    write_npy("x.npy", "|i1", "1, 1, 2", DATA(int8_t, 3, -1));
    warns(RUN "x.npy -o y.npy --type u8", "-1 became 0");
    write_npy("x.npy", "<f4", "1, 1, 4", DATA(float, NAN, 255.5F, INFINITY, 1));
    warns(RUN "x.npy -o y.npy --type u8", "3 values do not fit u8; for example, nan became 0");
}

TEST(a_float_type_has_a_range_too) {
    write_npy("x.npy", "<f4", "1, 1, 6", DATA(float, 460, 500, 65519, 1e9F, -INFINITY, NAN));
    warns(RUN "x.npy -o y.npy --type f16", "1 value does not fit f16");
    warns(RUN "x.npy -o y.npy --type f8e4m3",
          "4 values do not fit f8e4m3; for example, 500 became 448");
}

TEST(rounding_is_no_misfit) {
    write_npy("x.npy", "<f4", "1, 1, 4", DATA(float, -0.4F, 0.5F, 255.4F, 1e-30F));
    is_silent(RUN "x.npy -o y.npy --type u8");
    is_silent(RUN "x.npy -o y.npy --type f16");
}

/* On the emulator, whose generic kernels every build has. */
TEST(a_failed_compile_is_survived_and_explained) {
    write_x();
    use_faulty_compiler("picky");
    warns(RUN "--device emu:gfx942 x.npy -o y.npy", "generic kernel");
    assert_contains(errors, "no room on the disk");
    assert_y("y.npy");
    is_silent(RUN "--device emu:gfx942 x.npy -o y.npy --no-compile");
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(every_verb_warns_of_a_flag_that_does_not_apply),
        IN_SCRATCH(a_list_warns_of_a_flag_that_none_of_its_alternatives_uses),
        IN_SCRATCH(values_that_do_not_fit_are_counted),
        IN_SCRATCH(a_float_type_has_a_range_too),
        IN_SCRATCH(rounding_is_no_misfit),
        IN_SCRATCH(a_failed_compile_is_survived_and_explained),
    };
    command_path = arguments[count - 1];
    return cmocka_run_group_tests(tests, NULL, NULL);
}
