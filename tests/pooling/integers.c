/* Integers are exact until they are rounded, once, and saturate. */
#include "tests/support/example.h"

#define I64_MAX "9223372036854775807"
#define I64_MIN "-9223372036854775808"
#define U64_MAX "18446744073709551615"
#define TIME "1700000000123456789" /* in nanoseconds; a double would end in 768 */

TEST(integers_round_to_even_and_saturate) {
    forward("--op avg --type i8 --window 2 --shape 1x1x8", "1 2 -1 -2 2 3 3 4", "2 -2 2 4", NULL);
    forward("--op sumsq --type i32 --out-type i32 --window 4 --shape 1x1x4", "-2147483648",
            "2147483647", NULL);
    forward("--op sumsq --type i32 --out-type i64 --window 4 --shape 1x1x8",
            "134217729 0 0 0 -2147483648 -2147483648 -2147483648 -2147483648",
            "18014398777917441 " I64_MAX, NULL);
}

TEST(selecting_among_i64_is_exact) {
    forward("--type i64 --window 2 --shape 1x1x6",
            "9007199254740992 9007199254740993 " I64_MAX " 9223372036854775806 " I64_MIN
            " " I64_MIN,
            "9007199254740993 " I64_MAX " " I64_MIN, "1 2 4");
    forward("--op absmax --type i64 --window 2 --shape 1x1x4",
            "9007199254740992 -9007199254740993 " I64_MAX " " I64_MIN, "9007199254740993 " I64_MAX,
            "1 3");
}

TEST(sixteen_bit_integers_keep_their_whole_range) {
    forward("--type u16 --window 2 --shape 1x1x4", "32767 32768 65535 0", "32768 65535", NULL);
    forward("--op avg --type u16 --window 2 --shape 1x1x4", "65535 65534 1 2", "65534 2", NULL);
    forward("--op sum --type i16 --out-type i32 --window global --shape 1x1x1025", "32767",
            "33586175", NULL);
}

TEST(u32_and_u64_keep_their_whole_range) {
    forward("--type u32 --window 2 --shape 1x1x2", "4000000001 7", "4000000001", NULL);
    forward("--op avg --type u32 --window 2 --shape 1x1x4", "4294967295 4294967293 1 2",
            "4294967294 2", NULL);
    forward("--op min --type u64 --window 2 --pad-after 2 --shape 1x1x4",
            U64_MAX " 18446744073709551613 9223372036854775809 5",
            "18446744073709551613 5 " U64_MAX, "1 3 -1");
    forward("--op avg --type u64 --window 2 --shape 1x1x4", U64_MAX " " U64_MAX " " U64_MAX " 2",
            U64_MAX " 9223372036854775808", NULL);
    forward("--type f64 --out-type u64 --window 1 --shape 1x1x5", "-1 nan 2.5 1e19 1e20",
            "0 0 2 10000000000000000000 " U64_MAX, NULL);
}

TEST(a_sum_of_i64_saturates_only_at_its_end) {
    forward("--op sum --type i64 --out-type i64 --window 3 --shape 1x1x9",
            I64_MAX " " I64_MAX " -" I64_MAX " " I64_MAX " 1 0 " I64_MIN " " I64_MIN " 5",
            I64_MAX " " I64_MAX " " I64_MIN, NULL);
    forward("--op sumsq --type i64 --out-type u64 --window 2 --shape 1x1x8",
            "-4294967295 1 4294967296 0 " I64_MIN " " I64_MIN " 4294967295 4294967295",
            "18446744065119617026 " U64_MAX " " U64_MAX " " U64_MAX, NULL);
}

TEST(a_mean_of_i64_is_exact_though_its_sum_overflows) {
    forward("--op avg --type i64 --window global --shape 1x1x1000", TIME, TIME, NULL);
    forward("--op avg --type i64 --window 2 --shape 1x1x6",
            I64_MAX " 9223372036854775806 " I64_MIN " -" I64_MAX " -3 0",
            "9223372036854775806 " I64_MIN " -2", NULL);
    forward("--op avg --type i64 --divisor -8589934592 --window 8 --shape 1x1x8", I64_MAX,
            "-8589934592", NULL);
    tp_check_line("--op avg --type i64 --out-type f64 --window 7 --stride 1 --shape 2x3x50");
}

TEST(both_words_of_a_sum_pass_through_the_workspace) {
    tp_check_line("--op avg --type i64 --window global --shape 2x3x100 --mask-shape 2x1x100 "
                  "--pipeline span:split=32");
}

TEST(a_clamp_keeps_every_digit_that_it_does_not_bound) {
    forward("--type i64 --clamp 0,inf --window 2 --shape 1x1x4", TIME " 5 -1 -2", TIME " 0", NULL);
    forward("--op sum --type u64 --out-type u64 --clamp 6.5,1e19 --window 2 --shape 1x1x6",
            TIME " 0 1 2 " U64_MAX " 1", TIME " 6 10000000000000000000", NULL);
}

TEST(an_empty_selection_is_the_end_of_the_outputs_range) {
    forward("--op min --type i64 --out-type u64 --window 1 --pad-after 1 --shape 1x1x2",
            I64_MAX " -1", I64_MAX " 0 " U64_MAX, NULL);
    forward("--type u64 --out-type f32 --window 1 --pad-after 1 --shape 1x1x1", "0", "0 -inf",
            "0 -1");
}

TEST(a_bool_is_an_integer_from_0_to_1) {
    const char *x = "0 0 0 1 1 1";
    forward("--op min --type bool --window 2 --pad-after 2 --shape 1x1x6", x, "0 0 1 1", NULL);
    forward("--op sum --type bool --out-type bool --window 2 --shape 1x1x6", x, "0 1 1", NULL);
    forward("--op avg --type bool --window 2 --shape 1x1x6", x, "0 0 1", NULL);
}

TEST(any_byte_but_0_is_true) {
    static const uint8_t x[8] = {255, 0, 0, 0, 2, 128, 0, 1};
    tp_case test;
    tp_case_open(&test, "--op avg --type bool --out-type f32 --window 4 --shape 1x1x8");
    memcpy(tp_harness_host(&test.harness, TP_BUFFER_X), x, sizeof x);
    assert_ok(tp_case_run(&test));
    const float *y = tp_harness_host(&test.harness, TP_BUFFER_Y);
    require(y[0] == 0.25 && y[1] == 0.75);
    tp_case_close(&test);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_round_to_even_and_saturate),
        cmocka_unit_test(selecting_among_i64_is_exact),
        cmocka_unit_test(sixteen_bit_integers_keep_their_whole_range),
        cmocka_unit_test(u32_and_u64_keep_their_whole_range),
        cmocka_unit_test(a_sum_of_i64_saturates_only_at_its_end),
        cmocka_unit_test(a_mean_of_i64_is_exact_though_its_sum_overflows),
        cmocka_unit_test(both_words_of_a_sum_pass_through_the_workspace),
        cmocka_unit_test(a_clamp_keeps_every_digit_that_it_does_not_bound),
        cmocka_unit_test(an_empty_selection_is_the_end_of_the_outputs_range),
        cmocka_unit_test(a_bool_is_an_integer_from_0_to_1),
        cmocka_unit_test(any_byte_but_0_is_true),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
