/* Problem lists. */
#include "problems/error.h"
#include "problems/list.h"
#include "problems/text.h"
#include "src/system/file.h"
#include "tests/support/check.h"

static tilepool_status collect(const tp_job *job, const char *chip, void *lines) {
    char line[TILEPOOL_LINE_CAPACITY];
    if (job->problem.in_type == TILEPOOL_F64)
        return tp_fail(TILEPOOL_UNSUPPORTED, "the visitor has no f64");
    tp_job_line(job, line);
    tp_append(lines, "%s%s%s\n", chip ? chip : "", chip ? ": " : "", line);
    return TILEPOOL_OK;
}

static tilepool_status read_bytes(const char *bytes, size_t size, tp_text *lines) {
    FILE *file = fmemopen((void *)bytes, size, "rb");
    require(file);
    *lines = (tp_text){0};
    const tilepool_status status = tp_list_read_stream("my list", file, collect, lines);
    fclose(file);
    return status;
}

TEST(a_list_of_the_first_release_means_the_same) {
    tp_text lines = {0};
    char *expected = NULL;
    size_t size = 0;
    assert_ok(tp_list_read(LISTS "/1.0.txt", collect, &lines));
    assert_ok(tp_file_read(LISTS "/1.0.expanded.txt", &expected, &size));
    assert_string_equal(lines.chars, expected);
    free(expected);
}

TEST(how_a_list_was_saved_makes_no_difference) {
    static const char *const lists[] = {
        "--window 2 --shape 1x1x4\n--window 3 --shape 1x1x4",
        "\xEF\xBB\xBF--window 2 --shape 1x1x4\r\n\r\n--window 3 --shape 1x1x4\r\n",
        "# --window 9\r--WINDOW 2 --Shape 1X1X4#two\r \t\r\t--window\t3 --shape=1,1,4 \r",
    };
    for (int i = 0; i < COUNT(lists); i++) {
        tp_text lines;
        assert_ok(read_bytes(lists[i], strlen(lists[i]), &lines));
        assert_string_equal(lines.chars,
                            "--op max --type f32 --window 2 --layout nchw --shape 1x1x4\n"
                            "--op max --type f32 --window 3 --layout nchw --shape 1x1x4\n");
    }
}

TEST(a_line_may_name_its_chip) {
    static const char list[] = " GFX942 :--window 2 --shape 1x1x4 --pipeline span:group=2\n";
    tp_text lines;
    assert_ok(read_bytes(list, strlen(list), &lines));
    assert_string_equal(lines.chars, "gfx942: --op max --type f32 --window 2 --layout nchw "
                                     "--shape 1x1x4 --pipeline span:group=2\n");
}

TEST(a_failure_has_its_file_line_and_cause) {
    static const char *const cases[][2] = {
        {"# one\r\n\r\n--window 2 --shape 1x1x4 --type f32,f17", "my list:3: --type 'f17'"},
        {"--window 2 --shape 1x1x4 --type f32,", "my list:1: --type ''"},
        {"\n--window 2 --shape 1x1x4 --type f32,f64", "my list:2: the visitor has no f64"},
        {"gfx942:\n", "my list:1: --shape is missing"},
        {"layers\n", "my list:1: 'layers' is not a flag"},
        {"--p ,,,,,,,,,,,,,,,, --op ,,,,,,,,,,,,,,,, --nan ,,,,,,,,,,,,,,,,", "more than 4096"},
    };
    tp_text lines = {0};
    for (int i = 0; i < COUNT(cases); i++) {
        assert_int_not_equal(read_bytes(cases[i][0], strlen(cases[i][0]), &lines), TILEPOOL_OK);
        assert_contains(tilepool_error(), cases[i][1]);
    }
    static char long_line[10000];
    memset(long_line, '-', sizeof long_line);
    assert_fails(read_bytes(long_line, sizeof long_line, &lines), TILEPOOL_INVALID, "longer than");
    assert_fails(read_bytes("\xFF\xFE-\0-\0", 6, &lines), TILEPOOL_INVALID, "UTF-8");
    assert_fails(tp_list_read(LISTS "/absent", collect, &lines), TILEPOOL_INVALID, "No such file");
    assert_fails(tp_list_read(LISTS, collect, &lines), TILEPOOL_FAILED, "Is a directory");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_of_the_first_release_means_the_same),
        cmocka_unit_test(how_a_list_was_saved_makes_no_difference),
        cmocka_unit_test(a_line_may_name_its_chip),
        cmocka_unit_test(a_failure_has_its_file_line_and_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
