/* Problem lines: what they mean, what is refused, and how they are written back. */
#include "problems/text.h"
#include "tests/support/check.h"

static void assert_reads_as(const char *typed, const char *written) {
    tilepool_job *job = NULL;
    char line[TILEPOOL_LINE_CAPACITY];
    assert_ok(tilepool_job_parse(typed, &job));
    assert_ok(tilepool_job_format(job, line, sizeof line));
    assert_string_equal(line, written);
    tilepool_job_destroy(job);
}

TEST(a_written_line_reads_back_as_itself) {
    static const char *const lines[] = {
        "--op max --type f32 --window 3 --stride 2 --pad 1 --layout nchw --shape 1x64x112x112",
        "--grad --op absmax --nan skip --type bf16 --out-type f32 --compute-type f64 "
        "--output-index "
        "--index-mode flat-colmajor --index-type u16 --window 3x2x1 --stride 1x2x3 --dilation "
        "2x2x1 "
        "--pad-before 0x1x2 --pad-after 4 --rounding ceil-keep --layout nhwc --shape 2x7x6x5x4",
        "--op lp --p 0.1 --type f8e4m3fnuz --window global --layout nchw --shape 0x1x9",
        "--op lp --p 0.30000000000000004 --type f64 --adaptive 3x9 --layout nchw --shape 1x1x4x4",
        "--op avg --divisor -3 --type u8 --window 2 --pad same-lower --layout nhwc --shape 1x5x3 "
        "--out-layout nchw --alignment 1x1x16x16",
        "--grad --op min --type f16 --output-index --window 2 --layout nhwc --shape 2x6x4 "
        "--x-strides 0x-8x1 --y-strides 0x0x0 --index-strides 99x1x9 --dx-strides -50x1x7 "
        "--alignment 2x4x8x64 --block-shape 4x1,128x128,32x128,8x8 --pipeline tile:a=1,b=2",
        "--op std --ddof 1 --min-count 2 --fill 0 --type f32 --window 3 --pad 1 --border -0.5 "
        "--layout nchw --shape 1x1x9",
        "--op sum --type f32 --ranges 7 --bounds-type i32 --layout nhwc --shape 1x90x8",
        "--op avg --type f16 --roi-align 7x5 --max-boxes 100 --spatial-scale 0.25 "
        "--sampling-ratio 2 --aligned --layout nchw --shape 2x8x20x30",
    };
    for (int i = 0; i < COUNT(lines); i++)
        assert_reads_as(lines[i], lines[i]);
}

TEST(people_may_type_a_line_their_way) {
    static const char *const lines[] = {
        "--layout NHWC --op Max --type fp16 --window 3,3 --shape 1,9,9,8",
        "--layout=channels_last --type=Float16 --window=3X3 --shape=1x9x9x8 --stride=3\r\n",
        "\t--TYPE half  --Layout ndhwc --window 3 --pad 0 --dilation 1 --shape 1x9x9x8 --grad=no",
        "--type f32 --type f16 --out_type f16 --layout nwc --window +3 --shape 1x9x9x8",
        "--type f16 --window 3 --shape 1x8x9x9 --x-strides 648x1x72x8 ",
    };
    for (int i = 0; i < COUNT(lines); i++)
        assert_reads_as(lines[i], "--op max --type f16 --window 3 --layout nhwc --shape 1x9x9x8");
}

TEST(each_rounding_gives_its_number_of_outputs) {
    static const struct {
        const char *flags;
        int64_t outputs;
    } cases[] = {
        {"--window 2", 2},
        {"--window 2 --rounding ceil", 3},
        {"--window 2 --pad 1 --rounding ceil", 3},
        {"--window 2 --pad 1 --rounding ceil-keep", 4},
        {"--window 6 --stride 2 --rounding ceil", 1},
        {"--window 1 --pad-after 3 --rounding ceil", 7},
        {"--window 2 --stride 1 --dilation 3 --pad 2 --pad-after 0", 4},
        {"--window 9 --stride 2 --pad same-upper", 3},
        {"--window global --rounding ceil", 1},
        {"--adaptive 12", 12},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        tp_text line = {0};
        tilepool_job *job = NULL;
        int64_t extent[5];
        tp_append(&line, "--shape 1x1x5 %s", cases[i].flags);
        assert_ok(tilepool_job_parse(line.chars, &job));
        assert_ok(tilepool_output_shape(job, extent));
        assert_int_equal(extent[2], cases[i].outputs);
        assert_int_equal(job->y->extent[2], cases[i].outputs);
        tilepool_job_destroy(job);
    }
}

/* The flags come after a shape, which they may replace. */
static void refused(tilepool_status status, const char *flags, const char *cause) {
    tp_text line = {0};
    tilepool_job *job = NULL;
    tp_append(&line, "--shape 1x2x8x8 %s", flags);
    require_that(tilepool_job_parse(line.chars, &job) == status, "%s: %s", flags, tilepool_error());
    assert_contains(tilepool_error(), cause);
    assert_null(job);
}

static void invalid(const char *flags, const char *cause) {
    refused(TILEPOOL_INVALID, flags, cause);
}

TEST(a_wrong_value_is_refused_with_its_flag) {
    invalid("--window 0", "--window '0'");
    invalid("--window 2 --stride 0", "--stride '0'");
    invalid("--window 2 --dilation 1x0", "--dilation '1x0'");
    invalid("--window 2 --pad=-1", "--pad '-1'");
    invalid("--window 2 --pad-after -1", "--pad-after '-1'");
    invalid("--adaptive 0", "--adaptive '0'");
    invalid("--window 2x2x2", "has 3 values, but x has 2 spatial axes");
    invalid("--window 2.5", "--window '2.5'");
    invalid("--window 2x", "--window '2x'");
    invalid("--window 99999999999999999999", "64-bit");
    invalid("--window 9", "window 9");
    invalid("--op avg --window 2 --divisor 0", "--divisor '0'");
    invalid("--op lp --window 2 --p 0", "--p '0'");
    invalid("--op lp --window 2 --p inf", "--p 'inf'");
    invalid("--op lp --window 2 --p 1,5", "--p '1,5'");
    invalid("--window 2 --shape 8x8", "--shape '8x8'");
    invalid("--window 2 --x-strides 1x1", "--x-strides '1x1'");
    invalid("--window 2 --alignment 0", "--alignment '0'");
    invalid("--window 2 --alignment 4x4", "--alignment '4x4'");
    invalid("--window 2 --block-shape 1x1,64x1", "--block-shape '1x1,64x1'");
    invalid("--window 2 --block-shape 1x1,4294967360x1,64x1,1x1", "too large");
}

TEST(a_near_miss_gets_the_choices) {
    invalid("--window 2 --op median",
            "'median' is not one of max, min, absmax, sum, sumsq, avg, lp");
    invalid("--window 2 --layout nhcw", "nchw, nhwc");
    invalid("--window 2 --type f17", "f16, bf16");
    invalid("--window 2 --index-type f32", "u8, u16, i32, u32, i64, u64");
    invalid("--window 2 --pad sam", "same-upper or same-lower");
    invalid("--window glob", "global");
    invalid("--window 2 --strides 2", "--stride ");
}

TEST(flags_that_are_missing_or_contradict_are_refused) {
    invalid("", "--window is missing");
    invalid("--window", "--window needs a value");
    invalid("--window --pad 1", "--window needs a value");
    invalid("--window 3 3", "'3' is not a flag");
    invalid("--window global --pad 1", "--pad '1' does not go with --window global");
    invalid("--adaptive 2 --stride 1", "--stride '1' does not go with --adaptive");
    invalid("--adaptive 2 --window 2", "--window '2' does not go with --adaptive");
    invalid("--window 2 --pad same --pad-before 1", "same padding takes none");
    invalid("--op avg --window 2 --output-index", "no indices");
    invalid("--adaptive 2 --output-index --index-mode window", "index_mode window");
    invalid("--window 2 --output-index --index-mode offset --x-strides 0x64x-8x1", "stride of -8");
    invalid("--window 2 --compute-type i32", "compute_type i32 needs an integer input");
    invalid("--op lp --type i8 --window 2 --compute-type i64", "compute_type i64");
    invalid("--grad --type i8 --window 2", "in_type is i8");
    invalid("--grad --out-type u8 --window 2", "out_type is u8");
    invalid("--grad --window 2 --dx-strides 0x0x8x1", "dx has the strides");
}

TEST(borders_counts_and_bounds_that_cannot_be_are_refused) {
    invalid("--window 3 --pad 1 --border edge",
            "is not reflect, mirror, nearest, wrap or a number");
    invalid("--window 3 --pad 1 --border 300 --type u8", "no element of x's type u8 can hold");
    invalid("--adaptive 2 --border wrap", "border is set");
    invalid("--window 2 --min-count 2 --type u8", "min_count needs a fill");
    invalid("--window 2 --op var --ddof -1", "--ddof '-1'");
    invalid("--ranges 4", "x has 2 spatial axes, but pooling over ranges takes 1");
    invalid("--ranges 4 --shape 1x2x8 --bounds-type f32", "takes i64 or i32");
    invalid("--roi-pool 7", "max_boxes (--max-boxes) is 0");
    invalid("--roi-pool 7 --max-boxes 1 --aligned", "aligned is set");
    invalid("--roi-align 7 --max-boxes 1 --op max", "RoI align takes avg");
    invalid("--roi-align 7 --max-boxes 1 --type i8", "a type other than f64");
}

TEST(an_index_type_must_hold_the_largest_index_and_the_marker) {
    invalid("--window 2 --output-index --index-type u8 --shape 1x1x16x16", "reaches 255");
    invalid("--window 16 --pad 4 --output-index --index-type u8 --index-mode window",
            "reaches 255");
    invalid("--window 2 --output-index --index-type u16 --index-mode flat --shape 512x2x8x8",
            "reaches 65535");
    invalid("--window 2 --output-index --index-type i32 --shape 1x1x2147483649", "2147483648");
    const char *widest = "--op max --type f32 --output-index --index-type i32 --window 2 "
                         "--layout nchw --shape 1x1x2147483648";
    assert_reads_as(widest, widest);
}

TEST(sizes_past_the_limits_are_unsupported) {
    static const char *const cases[][2] = {
        {"--window 3 --dilation 9223372036854775807", "dilation is"},
        {"--window 3 --dilation 281474976710656", "reaches past"},
        {"--window 2 --pad 9223372036854775807", "pad_before is"},
        {"--window 2 --pad 100000", "pad size"},
        {"--adaptive 100000", "adaptive size"},
        {"--adaptive 4294967296 --shape 1x1x4294967296", "2^62"},
        {"--window 4294967296 --pad same", "more taps"},
        {"--window 2 --shape 4294967296x4294967296x4", "2^48 elements"},
        {"--window 2 --shape 0x4294967296x4294967296", "2^48 elements"},
        {"--window 2 --x-strides 1x-9223372036854775808x8x1", "x has the strides"},
        {"--window 2 --y-strides 1x1x140737488355328x1", "y has the strides"},
    };
    for (int i = 0; i < COUNT(cases); i++)
        refused(TILEPOOL_UNSUPPORTED, cases[i][0], cases[i][1]);
}

TEST(a_line_that_does_not_fit_is_not_written) {
    tilepool_job *job = NULL;
    char line[16] = "untouched";
    assert_ok(tilepool_job_parse("--window 2 --shape 1x1x4", &job));
    assert_fails(tilepool_job_format(job, line, sizeof line), TILEPOOL_INVALID, "capacity is 16");
    assert_string_equal(line, "untouched");
    tilepool_job_destroy(job);
    assert_fails(tilepool_job_parse(NULL, &job), TILEPOOL_INVALID, "line is NULL");
    assert_fails(tilepool_job_parse("--window 2", &job), TILEPOOL_INVALID, "--shape is missing");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_written_line_reads_back_as_itself),
        cmocka_unit_test(people_may_type_a_line_their_way),
        cmocka_unit_test(each_rounding_gives_its_number_of_outputs),
        cmocka_unit_test(a_wrong_value_is_refused_with_its_flag),
        cmocka_unit_test(a_near_miss_gets_the_choices),
        cmocka_unit_test(flags_that_are_missing_or_contradict_are_refused),
        cmocka_unit_test(borders_counts_and_bounds_that_cannot_be_are_refused),
        cmocka_unit_test(an_index_type_must_hold_the_largest_index_and_the_marker),
        cmocka_unit_test(sizes_past_the_limits_are_unsupported),
        cmocka_unit_test(a_line_that_does_not_fit_is_not_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
