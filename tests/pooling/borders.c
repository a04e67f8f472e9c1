/* Borders, which make the padding read real values. */
#include "tests/support/example.h"

TEST(each_rule_reads_what_scipy_reads_however_wide_the_padding) {
#define WIDE " --op sum --window 1 --pad 4 --shape 1x1x3"
    forward("--border reflect" WIDE, "1 2 3", "3 3 2 1 1 2 3 3 2 1 1", NULL);
    forward("--border mirror" WIDE, "1 2 3", "1 2 3 2 1 2 3 2 1 2 3", NULL);
    forward("--border nearest" WIDE, "1 2 3", "1 1 1 1 1 2 3 3 3 3 3", NULL);
    forward("--border wrap" WIDE, "1 2 3", "3 1 2 3 1 2 3 1 2 3 1", NULL);
    forward("--border -7" WIDE, "1 2 3", "-7 -7 -7 -7 1 2 3 -7 -7 -7 -7", NULL);
    forward("--border mirror --op sum --window 1 --pad 4 --shape 1x1x1", "5", "5", NULL);
}

TEST(a_quantised_average_pads_with_its_zero_point) {
    const char *line =
        "--op avg --type u8 --window 3 --stride 1 --pad 1 --border 128 --shape 1x1x4";
    forward(line, "128", "128", NULL);
    forward(line, "2 2 2 254", "44 2 86 128", NULL);
}

TEST(an_index_names_the_element_that_was_read) {
    forward("--window 3 --stride 1 --pad 1 --border wrap --shape 1x1x4", "1 5 2 9", "9 5 9 9",
            "3 1 3 3");
    /* A constant that comes first wins a tie, as any tap does. */
    forward("--window 3 --stride 1 --pad 1 --border 5 --shape 1x1x4", "1 5 2 3", "5 5 5 5",
            "-1 1 1 -1");
}

TEST(an_element_has_a_gradient_for_each_time_that_it_was_read) {
    backward("--op sum --window 3 --stride 1 --pad 1 --border nearest --shape 1x1x3", NULL,
             "1 10 100", "12 111 210");
    backward("--op avg --window 3 --stride 1 --pad 1 --border 7 --shape 1x1x3", NULL, "3 30 300",
             "11 111 110");
    backward("--window 3 --stride 1 --pad 1 --border wrap --shape 1x1x4", "1 5 2 9", "1 2 4 8",
             "0 2 0 13");
}

TEST(a_mask_hides_the_copies_of_an_element_too) {
    worked("--op avg --window 3 --stride 1 --pad 1 --border wrap --shape 1x1x4 --mask-shape 1x1x4",
           .x = "2 4 6 nan", .mask = "1 1 1 0", .result = "3 4 5 4");
}

/* Rounding up lets a window start at the last element, whose mirror image it does not hold. */
TEST(a_maximum_reads_a_mirror_that_reaches_out_of_its_window) {
    forward("--window 3 --stride 2 --pad 1 --rounding ceil --border mirror --shape 1x1x4",
            "1 2 9 4", "2 9 9", NULL);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rule_reads_what_scipy_reads_however_wide_the_padding),
        cmocka_unit_test(a_quantised_average_pads_with_its_zero_point),
        cmocka_unit_test(an_index_names_the_element_that_was_read),
        cmocka_unit_test(an_element_has_a_gradient_for_each_time_that_it_was_read),
        cmocka_unit_test(a_mask_hides_the_copies_of_an_element_too),
        cmocka_unit_test(a_maximum_reads_a_mirror_that_reaches_out_of_its_window),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
