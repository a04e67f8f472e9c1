/* Unpooling. A result starts with every bit set, so each zero here was written by the run. */
#include "tests/support/example.h"

TEST(a_value_goes_where_its_index_says) {
    worked("--unpool --window 2 --shape 1x1x3x5", .dy = "7 nan", .indices = "6 2",
           .result = "0 0 nan 0 0 0 7 0 0 0 0 0 0 0 0");
    worked("--unpool --window 2 --shape 1x1x3x5", .dy = "nan -inf", .indices = "-1 8",
           .result = "0 0 0 0 0 0 0 0 -inf 0 0 0 0 0 0");
}

TEST(the_last_of_overlapping_windows_wins) {
    const char *line = "--unpool --window 2 --stride 1 --shape 1x1x3x3";
    worked(line, .dy = "nan 9 3 -2", .indices = "4", .result = "0 0 0 0 -2 0 0 0 0");
    /* The order is row-major, and a value of 0 counts as any other. */
    worked(line, .dy = "1 2 3 4", .indices = "0 4 4 8", .result = "1 0 0 0 3 0 0 0 4");
    worked(line, .dy = "5 0 6 inf", .indices = "1 1 7 7", .result = "0 0 0 0 0 0 0 inf 0");
}

TEST(integers_arrive_exactly) {
    worked("--unpool --type i64 --window 2 --shape 1x1x4",
           .dy = "9007199254740993 -9223372036854775808", .indices = "1 2",
           .result = "0 9007199254740993 -9223372036854775808 0");
    worked("--unpool --type i8 --index-mode window --index-type u8 --window 2 --stride 1 "
           "--shape 1x1x4",
           .dy = "100 -128 127", .indices = "1 0 1", .result = "0 -128 0 127");
}

TEST(one_launch_unpools_any_window) {
    static const char *const lines[] = {
        "--window 2 --shape 2x3x7x75",
        "--window 3 --stride 2 --pad 1 --type bf16 --layout nhwc --shape 2x7x9x37",
        "--window 9 --stride 1 --pad 4 --type i16 --shape 1x2x11x37",
        "--adaptive 3x7 --type bool --shape 2x3x5x4",
    };
    for (int i = 0; i < COUNT(lines); i++) {
        tp_case test;
        tp_case_open(&test, "--unpool %s", lines[i]);
        assert_int_equal(tp_case_plan(&test).launches, 1);
        assert_true(tp_case_passes(&test, 1));
        tp_case_close(&test);
    }
}

/* If a window's choice lies in its neighbour and the neighbour's in it, they are the same tap. */
TEST(a_benchmarks_indices_are_those_of_a_pooling) {
    enum { WINDOW = 5, OUTPUTS = 200 };
    tp_case test;
    tp_case_open(&test, "--unpool --window %d --stride 1 --shape 1x1x%d", WINDOW,
                 OUTPUTS + WINDOW - 1);
    tp_harness_fill(&test.harness, TP_DATA_SMOOTH, 1);
    const int64_t *index = tp_harness_host(&test.harness, TP_BUFFER_INDICES);
    int taps_chosen = 0;
    for (int o = 0; o + 1 < OUTPUTS; o++) {
        assert_in_range(index[o], o, o + WINDOW - 1);
        assert_true(index[o] == index[o + 1] || index[o] == o || index[o + 1] == o + WINDOW);
        taps_chosen |= 1 << (index[o] - o);
    }
    assert_int_equal(taps_chosen, (1 << WINDOW) - 1);
    tp_case_close(&test);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_goes_where_its_index_says),
        cmocka_unit_test(the_last_of_overlapping_windows_wins),
        cmocka_unit_test(integers_arrive_exactly),
        cmocka_unit_test(one_launch_unpools_any_window),
        cmocka_unit_test(a_benchmarks_indices_are_those_of_a_pooling),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
