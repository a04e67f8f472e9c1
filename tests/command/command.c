/* The command, as a user runs it. */
#include "tests/command/scratch.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

TEST(run_and_grad_go_there_and_back) {
    write_npy("my x.npy", "<f4", "1, 1, 2, 4", X);
    succeeds(RUN "--op Max my~x.npy -o my~y.npy --indices=i.npy --verify --verbose");
    assert_contains(errors, "--shape 1x1x2x4");
    assert_y("my y.npy");
    assert_npy("i.npy", "<i8", "1, 1, 1, 2", DATA(int64_t, 1, 6));
    succeeds(GRAD "my~y.npy --input my~x.npy -o dx.npy");
    assert_npy("dx.npy", "<f4", "1, 1, 2, 4", DATA(float, 0, 5, 0, 0, 0, 0, 8, 0));
    succeeds(GRAD "--shape 1x1x2x4 --indices i.npy -o dx2.npy -- my~y.npy");
    assert_npy("dx2.npy", "<f4", "1, 1, 2, 4", DATA(float, 0, 5, 0, 0, 0, 0, 8, 0));
}

TEST(files_are_in_their_layouts_axis_order) {
    write_npy("x.npy", "<f4", "1, 4, 2", X);
    succeeds(RUN "--layout NWC x.npy -o y.npy");
    assert_npy("y.npy", "<f4", "1, 2, 2", DATA(float, 2, 5, 8, 7));
    succeeds(RUN "--layout nwc --out-layout ncw x.npy -o y.npy");
    assert_npy("y.npy", "<f4", "1, 2, 2", DATA(float, 2, 8, 5, 7));
}

TEST(any_npy_of_the_same_values_gives_the_same_result) {
    write_header_and_data("x.npy", 2, "{'descr': '<f4', 'fortran_order': True, 'shape': (1,1,2,4)}",
                          DATA(float, 1, 3, 5, 4, 2, 8, 0, 7));
    succeeds(RUN "x.npy -o fortran.npy");
    assert_y("fortran.npy");
    write_header_and_data(
        "x.npy", 3, "{\"shape\": (1L, 1L, 2L, 4L,), \"fortran_order\": False, \"descr\": \">f4\"}",
        DATA(uint32_t, 0x803F, 0xA040, 0x40, 0, 0x4040, 0x8040, 0x41, 0xE040));
    succeeds(RUN "x.npy -o swapped.npy");
    assert_y("swapped.npy");
    write_npy("x.npy", "<i2", "1, 1, 2, 4", DATA(int16_t, -300, 5, 2, 0, 3, 4, 8, -1));
    succeeds(RUN "--type float32 x.npy -o converted.npy");
    assert_y("converted.npy");
}

TEST(bf16_travels_as_f32_and_an_empty_batch_as_a_header) {
    write_npy("x.npy", "<f4", "1, 1, 2", DATA(float, 3.14159F, 0));
    succeeds(RUN "--type bf16 x.npy -o y.npy");
    assert_npy("y.npy", "<f4", "1, 1, 1", DATA(float, 3.140625F));
    write_npy("x.npy", "|u1", "0, 3, 8", "", 0);
    succeeds(RUN "x.npy -o y.npy");
    assert_npy("y.npy", "|u1", "0, 3, 4", "", 0);
}

TEST(a_file_that_cannot_be_read_is_named_for_what_it_is) {
    static const char *const arrays[][3] = {
        {"<f4", "1, 1, 9", "x.npy: truncated"},
        {"<f4", "1000000, 1000, 1000", "needs 4000000000000 bytes"},
        {"<f4", "99999999999999999999, 2, 2", "truncated"},
        {"<f4", "1, -1, 8", "damaged"},
        {"<c8", "1, 1, 4", "unsupported dtype '<c8' (complex64)"},
        {"|O", "1, 1, 4", "(object)"},
        {"<f4", "2, 4", "x.npy has rank 2"},
        {"<f4", "", "x.npy has rank 0"},
        {"<f4", "1, 1, 0", "empty spatial axis"},
    };
    for (int i = 0; i < COUNT(arrays); i++) {
        write_npy("x.npy", arrays[i][0], arrays[i][1], X);
        refuses(2, RUN "x.npy -o y.npy", arrays[i][2]);
    }
    static const char *const files[][2] = {
        {"", "it is empty"},
        {"1,2,3\n4,5,6\n", "not a .npy file"},
        {"PK\3\4", ".npz"},
        {"\x93NUM", "truncated"},
        {"\x93NUMPY\4\1", "version 4.1"},
        {"\x93NUMPY\2\1\xFF\xFF\xFF\xFF", "claims 4294967295 bytes"},
    };
    for (int i = 0; i < COUNT(files); i++) {
        write_file("x.npy", files[i][0], strlen(files[i][0]));
        refuses(2, RUN "x.npy -o y.npy", files[i][1]);
    }
    write_header_and_data("x.npy", 1, "{'descr': [('a', '<f4')]}", X);
    refuses(2, RUN "x.npy -o y.npy", "structured");
    refuses(2, RUN "absent.npy -o y.npy", "absent.npy: cannot open: No such file");
    refuses(1, RUN ". -o y.npy", "Is a directory");
}

TEST(a_wrong_request_names_its_flag) {
    write_x();
    refuses(2, "", "Usage");
    refuses(2, "pool", "run, grad, unpool, shape, gen, plan, compile, bench");
    refuses(2, RUN "x.npy", "-o is missing");
    refuses(2, RUN "-o y.npy", "X.npy is missing");
    refuses(2, RUN "x.npy -o y.npy --stride 2 2", "'2' is not a flag");
    refuses(2, RUN "x.npy -o y.npy --devise cpu", "--device");
    refuses(2, RUN "x.npy -o y.npy --device gpu0", "gpu0");
    refuses(1, RUN "x.npy -o y.npy --device hip:999", "hip:999");
    refuses(2, RUN "x.npy -o y.npy --target cpu", "--target does not go");
    refuses(2, RUN "x.npy -o y.npy --divisor 4", "needs --op avg");
    refuses(2, RUN "x.npy -o y.npy --grad", "tilepool grad");
    refuses(2, RUN "x.npy -o y.npy --output-index", "--indices");
    refuses(2, RUN "x.npy -o y.npy --x-strides 0x0x0x0", "--x-strides");
    refuses(2, RUN "x.npy -o y.npy --shape 1x1x4x2", "--shape is 1x1x4x2");
    refuses(2, RUN "x.npy -o y.npy --compute-type i32", "--compute-type i32");
    refuses(2, RUN "x.npy -o y.npy --indices ./y.npy", "both name");
    refuses(1, RUN "x.npy -o y.npy --pad 1000000", "--pad size");
    refuses(1, "run --adaptive 1000000 x.npy -o y.npy", "--adaptive size");
    refuses(1, "bench --device cpu --window 2 --shape 100000x1000x1000x1000", "too large");
    refuses(2, "bench --window 2 --shape 0x1x4", "no elements");
    refuses(2, "gen --window 2 --shape 1x1x4", "--target is missing");
    refuses(2, "gen --window 2 --shape 1x1x4 --target vega", "vega");
}

TEST(grad_refuses_what_does_not_fit_the_forward_pass) {
    write_x();
    write_npy("dy.npy", "<f4", "1, 1, 1, 2", Y);
    write_npy("f64.npy", "<f8", "1, 1, 1, 2", DATA(double, 1, 2));
    write_npy("i32.npy", "<i4", "1, 1, 1, 2", DATA(int32_t, 1, 6));
    write_npy("flat.npy", "<i4", "2,", DATA(int32_t, 1, 6));
    refuses(2, GRAD "dy.npy -o dx.npy", "--input");
    refuses(2, GRAD "dy.npy --shape 1x1x2x4 -o dx.npy", "needs x or --indices");
    refuses(2, GRAD "x.npy --input x.npy -o dx.npy", "dy has the shape 1x1x2x4");
    refuses(2, GRAD "i32.npy --input x.npy -o dx.npy", "dy has dtype int32");
    refuses(2, GRAD "dy.npy --input i32.npy -o dx.npy", "x has dtype int32");
    refuses(2, GRAD "f64.npy --input x.npy -o dx.npy", "--out-type f64");
    refuses(2, GRAD "dy.npy --input x.npy --indices dy.npy -o dx.npy", "no index type");
    refuses(2, GRAD "dy.npy --input x.npy --indices flat.npy -o dx.npy", "indices has the shape 2");
    refuses(2, GRAD "dy.npy --input x.npy --indices i32.npy --index-type u8 -o dx.npy", "is u8");
}

TEST(the_verbs_without_files_print_their_answers) {
    succeeds("shape --window 3 --stride 2 --pad 1 --shape 1x64x112x112");
    assert_string_equal(output, "1x64x56x56\n");
    succeeds("shape --window 3,2 --layout NHWC --shape 2,~9,~8,~1");
    assert_string_equal(output, "2x3x4x1\n");
    succeeds("gen --window 2 --shape 1x8x8x8 --grad --indices --target GFX942");
    assert_contains(output, "#define TP_KERNEL_NAME tilepool_");
    succeeds("gen --window 2 --shape 1x8x8x8 --target cpu");
    assert_contains(output, "#define TP_KERNEL_NAME tilepool_");
    succeeds("bench --device cpu --window 2 --shape 1x8x8x8 --verify");
    assert_contains(output, "verified  all 128 elements");
    assert_contains(output, "GB/s");
    assert_contains(output, "tilepool gen --target gfx942 --op max");
    succeeds("devices");
    assert_contains(output, "\ncpu ");
    assert_contains(output, "hip");
    succeeds("run --help");
    assert_contains(output, "Examples");
    succeeds("--version");
    assert_string_equal(output, "tilepool " TILEPOOL_VERSION "\n");
}

/* The text after the last `label` in `text`, up to a space or the line's end. */
static void word_after(const char *text, const char *label, char word[128]) {
    const char *last = NULL;
    for (const char *next = text; (next = strstr(next, label)); next++)
        last = next + strlen(label);
    require(last);
    snprintf(word, 128, "%.*s", (int)strcspn(last, " \n"), last);
}

static void tune_writes_the_choice_that_it_verified(void **state) {
    (void)state;
    static const char list[] = "# one layer\r\n--window 2 --shape 1x4x16x16 --pipeline span\r\n";
    char winner[128], used[128];
    write_file("list.txt", list, sizeof list - 1);
    succeeds("tune list.txt --device cpu -o tuned.txt");
    assert_contains(errors, "[1/1] ");
    assert_contains(errors, " ms  rows:");
    word_after(errors, "verified ", winner);
    succeeds("bench --window 2 --shape 3x4x16x16 --device cpu --tuning tuned.txt --verify");
    word_after(output, "pipeline  ", used);
    assert_string_equal(used, winner);
    succeeds("gen --window 2 --shape 3x4x16x16 --target cpu --tuning tuned.txt");
    word_after(output, "/* pipeline: ", used);
    assert_memory_equal(used, winner, strlen(used));
}

static void tune_refuses_before_it_times(void **state) {
    (void)state;
    static const char list[] = "--window 2 --shape 1x4x16x16\n--window 0 --shape 1x4x16x16\n";
    write_file("wrong.txt", list, sizeof list - 1);
    write_file("empty.txt", "# none\n", 7);
    refuses(2, "tune wrong.txt -o tuned.txt", "wrong.txt:2:");
    refuses(2, "tune empty.txt -o tuned.txt", "no problem");
    refuses(2, "tune wrong.txt --type f16 -o tuned.txt", "--type does not go");
    refuses(2, "tune --window 2 --shape 0x4x16x16 -o tuned.txt", "no elements");
    refuses(2, "tune --window 2 --shape 1x4x16x16 -o .", "not a file");
    refuses(1, "tune --window 2 --shape 1x4x16x16 -o missing/tuned.txt", "missing/tuned.txt");
    refuses(2, "tune --window 2 --shape 1x4x16x16 --no-compile -o tuned.txt", "--no-compile");
}

/* On the emulator, for which nothing is precompiled. It is last, as it changes the environment. */
TEST(kernels_are_kept_unasked) {
    char here[PATH_MAX];
    require(getcwd(here, sizeof here));
    setenv("XDG_CACHE_HOME", here, 1);
    unsetenv("TILEPOOL_CACHE_DIR");
    write_x();
    succeeds(RUN "--device emu:gfx942 x.npy -o y.npy");
    succeeds(RUN "--device emu:gfx942 x.npy -o y.npy --verbose");
    assert_contains(errors, "(cache)");
    assert_y("y.npy");
    succeeds(RUN "--device emu:gfx942 x.npy -o y.npy --verbose --cache-dir off");
    assert_contains(errors, "(compiled)");
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(run_and_grad_go_there_and_back),
        IN_SCRATCH(files_are_in_their_layouts_axis_order),
        IN_SCRATCH(any_npy_of_the_same_values_gives_the_same_result),
        IN_SCRATCH(bf16_travels_as_f32_and_an_empty_batch_as_a_header),
        IN_SCRATCH(a_file_that_cannot_be_read_is_named_for_what_it_is),
        IN_SCRATCH(a_wrong_request_names_its_flag),
        IN_SCRATCH(grad_refuses_what_does_not_fit_the_forward_pass),
        IN_SCRATCH(the_verbs_without_files_print_their_answers),
        IN_SCRATCH(tune_writes_the_choice_that_it_verified),
        IN_SCRATCH(tune_refuses_before_it_times),
        IN_SCRATCH(kernels_are_kept_unasked),
    };
    command_path = arguments[count - 1];
    return cmocka_run_group_tests(tests, NULL, NULL);
}
