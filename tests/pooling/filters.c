/* Borders and least counts in each way that there is to read them. The sizes of a line mostly
 * share a kernel, and reach from less than the padding to several tiles. */
#include "tests/support/case.h"

static void check_sizes(const char *line, int channels) {
    static const int sizes[][2] = {{1, 19}, {37, 150}};
    for (int i = 0; i < COUNT(sizes); i++)
        tp_check_line("%s --stride 1 --layout nhwc --shape 2x%dx%dx%d", line, sizes[i][0],
                      sizes[i][1], channels);
}

static void only_on_a_cpu(void) {
    if (tp_test_chip()->vendor != TP_VENDOR_CPU)
        skip();
}

TEST(another_pipeline_takes_the_interior) {
    check_sizes("--op avg --grad --window 3 --pad 1 --border mirror", 1);
    check_sizes("--op max --grad --window 2x3 --pad 2 --border wrap", 8);
    check_sizes("--op sum --grad --window 13 --pad 6 --border nearest", 1);
}

TEST(small_windows) {
    only_on_a_cpu();
    check_sizes("--op avg --window 3 --pad 1 --border reflect --pipeline rows", 1);
    check_sizes("--op max --type u8 --window 3x4 --pad 2 --border wrap --pipeline rows", 3);
    check_sizes("--op min --window 3 --pad 1 --border 0.5 --output-index --pipeline rows", 1);
    check_sizes("--op avg --window 3 --pad 2 --border mirror --pipeline strip", 21);
    check_sizes("--op max --type f16 --window 2 --pad 1 --border 1 --pipeline strip", 21);
}

TEST(running_sums) {
    only_on_a_cpu();
    check_sizes("--op avg --type u8 --window 15 --pad 7 --border reflect", 3);
    check_sizes("--op avg --type i8 --window 5 --pad 2 --border -9", 1);
    check_sizes("--op avg --type u8 --window 9 --pad 4 --min-count 50 --fill 0", 1);
}

TEST(large_windows) {
    only_on_a_cpu();
    check_sizes("--op avg --window 15 --pad 7 --border mirror", 3);
    check_sizes("--op max --type u8 --window 15 --pad 7 --border 200", 1);
    check_sizes("--op std --window 11 --pad 5 --border 2", 1);
    check_sizes("--op max --window 11 --pad 5 --nan omit --min-count 70 --output-index", 17);
}

TEST(long_series) {
    only_on_a_cpu();
    static const char *const lines[] = {"--op avg --border wrap", "--op max --min-count 200",
                                        "--op var --nan omit --min-count 150"};
    for (int i = 0; i < COUNT(lines); i++)
        for (int length = 100; length <= 3000; length *= 30)
            tp_check_line("%s --window 300 --stride 1 --pad-before 299 --shape 1x1x%d", lines[i],
                          length);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_pipeline_takes_the_interior),
        cmocka_unit_test(small_windows),
        cmocka_unit_test(running_sums),
        cmocka_unit_test(large_windows),
        cmocka_unit_test(long_series),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
