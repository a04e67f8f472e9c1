/* `tilepool check`, and the sweep of jobs behind it. */
#include "src/harness/sweep.h"
#include "tests/command/scratch.h"

#include <fcntl.h>
#include <unistd.h>

static int count_in(const char *text, const char *part) {
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

/* The rows of the pipelines that the device has, which all others are said to lack. */
static int count_pipeline_rows(const char *every_row_has) {
    const char *absent = strstr(output, "Accepting none");
    int rows = 0;
    for (tp_pipeline pipeline = 0; pipeline < TP_PIPELINES; pipeline++) {
        tp_text start = {0}, row = {0};
        tp_append(&start, "\n| %s |", tp_pipeline_name(pipeline));
        const char *found = strstr(output, start.chars), *from = found ? found + 1 : absent;
        require(from);
        tp_append(&row, "%.*s", (int)strcspn(from, "\n"), from);
        assert_contains(row.chars, found ? every_row_has : tp_pipeline_name(pipeline));
        rows += found != NULL;
    }
    return rows;
}

TEST(a_sound_device_passes_and_a_pipe_gets_no_progress) {
    succeeds("check --device emu:gfx942 --seconds 0");
    assert_string_equal(errors, "");
    assert_contains(output, "- version: " TILEPOOL_VERSION "\n");
    assert_contains(output, "- chip: gfx942\n");
    assert_contains(output, "| the policy's choice | 1 right | 1 right | 1 right |");
    require(count_pipeline_rows("1 right") > 1);
    assert_contains(output, "Not timed");
    assert_contains(output, "**Passed**");
}

TEST(wrong_kernels_fail_it_and_a_terminal_gets_progress) {
    char shown[4096] = "";
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
    require(terminal >= 0 && unlockpt(terminal) == 0);
    errors_descriptor = open(ptsname(terminal), O_WRONLY | O_NOCTTY | O_NONBLOCK);
    use_faulty_compiler("idle");
    assert_int_equal(finish(start("check --device cpu --seconds 0")), 1);
    require(read(terminal, shown, sizeof shown - 1) > 0);
    assert_contains(shown, "round 1, verifying");
    assert_null(strchr(output, '\r'));
    assert_contains(output, "**Failed**");
    assert_contains(output, "but the reference gives");
    require(count_in(output, "**1 failed**") > TP_MODES);
    require(count_pipeline_rows(" | ") > 1);
    assert_contains(output, "| ResNet stem | `--op max");
    assert_contains(output, "no time for 11 more");
}

TEST(what_cannot_be_compiled_is_not_said_to_pass) {
    succeeds("check --device emu:gfx942 --seconds 0 --no-compile --cache-dir off");
    assert_contains(output, "| the policy's choice | 1 right | 1 right | 1 right |");
    require(count_pipeline_rows("1 not run") > 1);
    assert_contains(output, "**Incomplete**");
    assert_contains(output, "compiling is forbidden");
}

TEST(it_takes_no_job) {
    refuses(2, "check --window 2", "--window does not go");
    refuses(2, "check --seconds soon", "--seconds 'soon'");
    refuses(2, "check --seconds=-1", "--seconds '-1'");
    refuses(2, "devices --seconds 1", "--seconds does not go");
    refuses(1, "check --device hip:999", "hip:999");
}

TEST(three_rounds_of_a_sweep_vary_the_layout_and_type) {
    tp_chip chip;
    assert_ok(tp_chip_find("gfx942", &chip));
    tp_sweep sweep = {.chip = &chip};
    tp_text lines = {0}, line;
    for (int round = 0; round < 3; round++) {
        require(tp_sweep_next(&sweep, TP_ROW_OF_POLICY, TP_MODE_BACKWARD, &line));
        tp_append(&lines, "%s\n", line.chars);
    }
    assert_int_equal(count_in(lines.chars, "--grad"), 3);
    assert_in_range(count_in(lines.chars, "nchw"), 1, 2);
    assert_int_equal(count_in(lines.chars, " f32"), 1);
    assert_int_equal(count_in(lines.chars, " f16"), 1);
}

/* A pipeline that no job suits would never be checked. */
TEST(every_pipeline_accepts_a_job_on_some_chip) {
    static const char *const chips[] = {"baseline", "gfx942", "gfx1100", "sm_90"};
    for (int row = 0; row < TP_PIPELINES; row++) {
        tp_text forced = {0}, line = {0};
        tp_append(&forced, "--pipeline %s", tp_pipeline_name(row));
        for (int i = 0; i < COUNT(chips) * TP_MODES && !line.length; i++) {
            tp_chip chip;
            assert_ok(tp_chip_find(chips[i / TP_MODES], &chip));
            tp_sweep_next(&(tp_sweep){.chip = &chip}, row, i % TP_MODES, &line);
        }
        assert_contains(line.chars, forced.chars);
    }
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_sound_device_passes_and_a_pipe_gets_no_progress),
        IN_SCRATCH(wrong_kernels_fail_it_and_a_terminal_gets_progress),
        IN_SCRATCH(what_cannot_be_compiled_is_not_said_to_pass),
        IN_SCRATCH(it_takes_no_job),
        cmocka_unit_test(three_rounds_of_a_sweep_vary_the_layout_and_type),
        cmocka_unit_test(every_pipeline_accepts_a_job_on_some_chip),
    };
    command_path = arguments[count - 1];
    return cmocka_run_group_tests(tests, NULL, NULL);
}
