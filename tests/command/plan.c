/* `tilepool plan` says what the library would launch, with no device and no compiler.
 * `tilepool compile` puts the same kernels in a cache. */
#include "problems/flags.h"
#include "src/policy/schedule.h"
#include "tests/command/scratch.h"

#include <stdio.h>
#include <unistd.h>

#define STEM "--window 3 --stride 2 --pad 1 --shape 8x64x112x112"

static void write_list(const char *text) {
    write_file("list.txt", text, strlen(text));
}

/* The name and digest of a launch of the latest output, counted from 0. */
static void kernel_of_launch(int number, char kernel[128]) {
    const char *at = output;
    for (int i = 0; i <= number; i++) {
        at = strstr(at + 1, "\n  launch ");
        require(at);
    }
    require(sscanf(at, " launch %127[^,]", kernel) == 1);
}

TEST(it_prints_the_schedule_without_a_compiler) {
    char line[] = STEM " --grad";
    tp_flags flags = {0};
    tp_described_job described;
    tp_chip chip;
    tp_schedule schedule;
    assert_ok(tp_chip_find("gfx942", &chip));
    assert_ok(tp_flags_split(line, &flags));
    assert_ok(tp_flags_describe(&flags, &described));
    assert_ok(tp_schedule_job(&described.resolved, &chip, TP_FITTED, &schedule));
    assert_int_equal(schedule.count, 2);

    setenv("TILEPOOL_CC", "/no/such/compiler", 1);
    succeeds("plan --target GFX942 " STEM " --grad");
    unsetenv("TILEPOOL_CC");
    char expected[128];
    snprintf(expected, sizeof expected, "  workspace  %d bytes\n", 8 * 64 * 56 * 56);
    assert_contains(output, expected);
    for (int i = 0; i < 2; i++) {
        const tp_launch *launch = &schedule.launch[i];
        snprintf(expected, sizeof expected, ", %d blocks of %d threads, %s workspace\n",
                 (int)tp_ceil_div(8 * launch->items_per_sample, launch->items_per_block),
                 launch->key.threads, i ? "reads" : "writes");
        assert_contains(output, expected);
    }
    assert_contains(output, "_max_f32_forward#");
    assert_contains(output, "_max_f32_backward#");
    assert_contains(output, "\ngfx942: 1 problem, 2 launches, 2 distinct kernels\n");
}

TEST(kernels_of_one_name_are_told_apart_and_counted_once) {
    char first[128], second[128], third[128];
    write_list("--window 2 --shape 8x64x56x56 --pipeline span\n"
               "--window 2 --shape 8x64x56x56 --pipeline span --output-index\n"
               "--window 2 --shape 9x64x56x56 --pipeline span\n"
               "--window 2 --shape 0x64x56x56\n"
               "gfx942: --window 2 --shape 8x64x56x56 --type f16\n");
    succeeds("plan list.txt --target sm_90");
    assert_contains(output, "\nsm_90: 4 problems, 3 launches, 2 distinct kernels\n");
    kernel_of_launch(0, first);
    kernel_of_launch(1, second);
    kernel_of_launch(2, third);
    assert_string_equal(first, third);
    assert_string_not_equal(first, second);
    assert_memory_equal(first, second, strcspn(first, "#") + 1);
    succeeds("plan list.txt --target gfx942");
    assert_contains(output, "\ngfx942: 5 problems, 4 launches, 3 distinct kernels\n");
}

TEST(it_follows_a_tuning_file_or_shows_the_generic_kernels) {
    write_list("gfx942: " STEM " --pipeline span\n");
    succeeds("plan --target gfx942 " STEM);
    assert_null(strstr(output, "tilepool_span_"));
    succeeds("plan --target gfx942 --tuning list.txt " STEM);
    assert_contains(output, "tilepool_span_max_f32_forward#");
    succeeds("plan --target gfx942 --no-compile " STEM);
    assert_contains(output, "_generic_f32_forward#");
    succeeds("plan --target cpu " STEM);
    assert_contains(output, " work items\n");
}

TEST(a_wrong_request_is_named) {
    refuses(2, "plan " STEM, "--target is missing");
    refuses(2, "plan --target vega " STEM, "vega");
    write_list("# nothing\n");
    refuses(2, "plan list.txt --target gfx942", "no problem");
    refuses(2, "plan list.txt --target gfx942 --type f16", "--type does not go");
    refuses(2, "plan list.txt --target gfx942 --indices", "--indices does not go");
    write_list("# a comment\n" STEM " --type f33\n");
    refuses(2, "plan list.txt --target gfx942", "list.txt:2:");
    refuses(2, "plan --target gfx942 --pipeline stirp " STEM, "'stirp' is not one of");
}

/* The file names every pipeline and knob of that release, for each of the three chips. */
TEST(a_tuning_file_of_an_earlier_release_opens_whole) {
    static const char *const chips[] = {"avx2", "gfx942", "sm_90"};
    assert_int_equal(symlink(RELEASED_TUNING, "list.txt"), 0);
    for (int i = 0; i < COUNT(chips); i++) {
        char words[256];
        snprintf(words, sizeof words, "plan list.txt --target %s", chips[i]);
        succeeds(words);
        assert_contains(output, i == 0 ? ": 9 problems, " : ": 11 problems, ");
        assert_contains(errors, "left to the policy: pipeline 'stage' is not one of");
        snprintf(words, sizeof words, "plan --tuning list.txt --target %s " STEM, chips[i]);
        succeeds(words);
    }
}

TEST(compile_fills_a_cache_for_a_program_that_may_not_compile) {
    write_x();
    write_list("--window 2 --shape 1x1x2x4|1x1x2x4 --pipeline span\n");
    refuses(2, "compile list.txt --target cpu", "--cache-dir");
    refuses(2, "compile list.txt --target cpu --cache-dir OFF", "--cache-dir");
    refuses(1, "compile list.txt --target cpu --cache-dir x.npy/kernels", "x.npy/kernels");
    succeeds("compile list.txt --target cpu --cache-dir kernels");
    assert_contains(output, ": 1 kernel compiled");
    succeeds("compile list.txt --target cpu --cache-dir kernels");
    assert_contains(output, ": 0 kernels compiled");
    succeeds(RUN "x.npy -o y.npy --pipeline span --no-compile --cache-dir kernels --verbose");
    assert_contains(errors, "(cache)");
    assert_y("y.npy");
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(it_prints_the_schedule_without_a_compiler),
        IN_SCRATCH(kernels_of_one_name_are_told_apart_and_counted_once),
        IN_SCRATCH(a_tuning_file_of_an_earlier_release_opens_whole),
        IN_SCRATCH(it_follows_a_tuning_file_or_shows_the_generic_kernels),
        IN_SCRATCH(a_wrong_request_is_named),
        IN_SCRATCH(compile_fills_a_cache_for_a_program_that_may_not_compile),
    };
    command_path = arguments[count - 1];
    return cmocka_run_group_tests(tests, NULL, NULL);
}
