/* The structs: their defaults, checks and output shapes. */
#include "problems/block_shape.h"
#include "problems/job.h"
#include "tests/support/check.h"

#include <math.h>

typedef struct descriptors {
    tilepool_problem problem;
    tilepool_window window;
    tilepool_tensor x, y;
    tilepool_job job;
} descriptors;

/* A 3x2 window on 2x5x12x10. */
static void reset(descriptors *d) {
    *d = (descriptors){
        .problem = {.size = sizeof d->problem},
        .window = {.size = sizeof d->window, .length = {3, 2}},
        .x = {.size = sizeof d->x, .rank = 4, .extent = {2, 5, 12, 10}},
        .y = {.size = sizeof d->y},
        .job = {.size = sizeof d->job,
                .problem = &d->problem,
                .window = &d->window,
                .x = &d->x,
                .y = &d->y},
    };
}

#define assert_refused(change, status, part)                                                       \
    do {                                                                                           \
        descriptors d;                                                                             \
        int64_t extent[5] = {-1};                                                                  \
        reset(&d);                                                                                 \
        change;                                                                                    \
        assert_fails(tilepool_output_shape(&d.job, extent), status, part);                         \
        assert_int_equal(extent[0], -1);                                                           \
    } while (0)
#define assert_invalid(change, part) assert_refused(change, TILEPOOL_INVALID, part)

static tp_job resolved(const descriptors *d) {
    tp_job job;
    assert_ok(tp_job_resolve(&d->job, &job));
    return job;
}

static void assert_five(const int64_t got[5], const int64_t wanted[5]) {
    assert_memory_equal(got, wanted, 5 * sizeof *got);
}

TEST(zeros_take_the_defaults) {
    descriptors d;
    int64_t extent[5] = {0};
    reset(&d);
    d.job.problem = NULL;
    d.job.y = NULL;
    assert_ok(tilepool_output_shape(&d.job, extent));
    assert_five(extent, (int64_t[]){2, 5, 4, 5, 0});
    const tp_job job = resolved(&d);
    assert_int_equal(job.problem.out_type, TILEPOOL_F32);
    assert_int_equal(job.problem.index_type, TILEPOOL_I64);
    assert_int_equal(job.x.alignment, 16);
    assert_five(job.y.stride, (int64_t[]){100, 20, 0, 5, 1});
    assert_string_equal(tilepool_version(), TILEPOOL_VERSION);
}

TEST(a_strided_input_gets_results_in_the_nearest_layout) {
    descriptors d;
    reset(&d);
    d.job.y = NULL;
    d.x.layout = TILEPOOL_STRIDED;
    memcpy(d.x.stride, (int64_t[]){0, -2, 200, 16}, 4 * sizeof(int64_t));
    assert_five(resolved(&d).y.stride, (int64_t[]){100, 1, 0, 25, 5});
    d.x.stride[1] = 0;
    assert_five(resolved(&d).y.stride, (int64_t[]){100, 20, 0, 5, 1});
}

TEST(an_alignment_is_the_power_of_two_that_divides_it) {
    descriptors odd;
    reset(&odd);
    odd.x.alignment = 24;
    assert_int_equal(resolved(&odd).x.alignment, 8);
    assert_invalid(d.x.alignment = 2, "alignment of x is 2");
    assert_invalid(d.y.alignment = -16, "alignment of y is -16");
}

TEST(a_wrong_problem_is_refused_by_field_and_value) {
    assert_invalid(d.problem.op = (tilepool_op)99, "op is 99");
    assert_invalid(d.problem.in_type = (tilepool_type)18, "in_type is 18");
    assert_invalid(d.problem.out_type = (tilepool_type)19, "out_type is 19");
    assert_invalid(d.problem.index_type = TILEPOOL_F32, "index_type is 2");
    assert_invalid(d.problem.compute_type = TILEPOOL_I8, "compute_type is 9");
    assert_invalid(d.problem.nan = (tilepool_nan)3, "nan is 3");
    assert_invalid(d.problem.index_mode = (tilepool_index_mode)-1, "index_mode is -1");
    assert_invalid(d.problem.divisor = (tilepool_divisor)4, "divisor is 4");
    assert_invalid(d.problem.divisor = TILEPOOL_DIVISOR_NUMBER, "divisor is the number 0");
    assert_invalid(d.problem.divisor_number = 9, "divisor_number is 9");
    assert_invalid(d.problem.p = -1.5, "p is -1.5");
    assert_invalid(d.problem.p = NAN, "p is nan");
    assert_invalid(d.problem.block_shape.waves[0] = 1, "block_shape 1x0,");
    assert_invalid(d.job.direction = (tilepool_direction)3, "direction is 3");
    assert_invalid(d.job.pipeline = "tile; rm", "pipeline 'tile; rm'");
}

TEST(a_wrong_window_is_refused_by_field_and_value) {
    assert_invalid(d.job.window = NULL, "window is NULL");
    assert_invalid(d.window.length[1] = 0, "window length is 3x0");
    assert_invalid(d.window.length[2] = 2, "window length is 3x2x2, but x has 2 spatial axes");
    assert_invalid(d.window.stride[0] = -1, "stride is -1x0");
    assert_invalid(d.window.dilation[1] = INT64_MIN, "dilation is 0x-9223372036854775808");
    assert_invalid(d.window.pad_after[0] = -2, "pad_after is -2x0");
    assert_invalid(d.window.outputs[0] = 4, "adaptive outputs is 4x0, but a sliding window");
    assert_invalid(d.window.kind = TILEPOOL_GLOBAL, "a global window takes none");
    assert_invalid(d.window.kind = (tilepool_window_kind)99, "window kind is 99");
    assert_invalid(d.window.rounding = (tilepool_rounding)3, "rounding is 3");
    assert_invalid(d.window.padding = (tilepool_padding)3, "padding is 3");
    assert_invalid((d.window.kind = TILEPOOL_ADAPTIVE, d.window.padding = TILEPOOL_PAD_SAME_UPPER),
                   "padding is same-upper, but adaptive");
}

TEST(a_wrong_tensor_is_refused_by_field_and_value) {
    assert_invalid(d.job.x = NULL, "x is NULL");
    assert_invalid(d.x.rank = 2, "x has rank 2");
    assert_invalid(d.x.extent[0] = -2, "-2x5x12x10");
    assert_invalid(d.x.extent[3] = 0, "empty spatial axis");
    assert_invalid(d.x.layout = (tilepool_layout)3, "x.layout is 3");
    assert_invalid(d.y = d.x, "y has the shape 2x5x12x10 (N, C, spatial), but x and the window "
                              "give 2x5x4x5");
    assert_invalid((d.y = d.x, d.job.direction = TILEPOOL_BACKWARD), "dy has the shape");
    assert_invalid(d.y.layout = TILEPOOL_STRIDED, "y has the strides 0x0x0x0");
    assert_fails(tilepool_output_shape(NULL, (int64_t[5]){0}), TILEPOOL_INVALID, "job is NULL");
}

TEST(a_struct_of_a_later_release_works_until_it_sets_a_new_field) {
    struct {
        tilepool_problem known;
        int64_t later;
    } grown = {{.size = sizeof grown, .op = TILEPOOL_SUM}, 0};
    descriptors later;
    reset(&later);
    later.job.problem = &grown.known;
    assert_int_equal(resolved(&later).problem.op, TILEPOOL_SUM);
    grown.later = 1;
    assert_refused(d.job.problem = &grown.known, TILEPOOL_UNSUPPORTED, "does not know");
    assert_invalid(d.window.size = 0, "window.size is 0");
    assert_invalid(d.x.size = UINT32_MAX, "x.size is 4294967295");
}

TEST(an_adaptive_axis_has_the_length_of_its_longest_window) {
    descriptors d;
    reset(&d);
    for (int input = 1; input < 40; input++) {
        for (int outputs = 1; outputs < 40; outputs++) {
            int longest = 0;
            for (int o = 0; o < outputs; o++) {
                const int length = ((o + 1) * input + outputs - 1) / outputs - o * input / outputs;
                longest = length > longest ? length : longest;
            }
            d.x.extent[3] = input;
            d.window = (tilepool_window){
                .size = sizeof d.window, .kind = TILEPOOL_ADAPTIVE, .outputs = {1, outputs}};
            assert_int_equal(resolved(&d).axis[2].length, longest);
        }
    }
}

TEST(block_shapes_fall_onto_lanes_at_both_wave_widths) {
    static const struct {
        tilepool_block_shape shape;
        int width;
        tp_block_layout layout;
        int cross_lane, cross_wave;
    } cases[] = {
        {{{1, 1}, {128, 1}, {128, 1}, {2, 1}}, 64, {64, {64, 1}, {1, 1}}, 0, 0},
        {{{1, 1}, {128, 1}, {128, 1}, {2, 1}}, 32, {32, {32, 1}, {2, 1}}, 0, 0},
        {{{2, 2}, {2, 1024}, {1, 512}, {1, 8}}, 64, {256, {1, 64}, {1, 1}}, 1, 1},
        {{{2, 2}, {2, 1024}, {1, 512}, {1, 8}}, 32, {128, {1, 32}, {1, 2}}, 1, 1},
        {{{4, 1}, {128, 128}, {32, 128}, {8, 8}}, 64, {256, {4, 16}, {1, 1}}, 1, 0},
        {{{4, 1}, {128, 128}, {32, 128}, {8, 8}}, 32, {128, {4, 8}, {1, 2}}, 1, 0},
        {{{1, 1}, {24, 8}, {8, 8}, {1, 1}}, 32, {32, {8, 4}, {3, 2}}, 1, 0},
        {{{1, 2}, {64, 2}, {64, 1}, {1, 1}}, 64, {128, {64, 1}, {1, 1}}, 0, 1},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        const tilepool_problem problem = {.size = sizeof problem, .block_shape = cases[i].shape};
        tp_block_layout layout;
        int cross_lane = -1, cross_wave = -1;
        assert_ok(tp_block_shape_layout(&cases[i].shape, cases[i].width, &layout));
        assert_memory_equal(&layout, &cases[i].layout, sizeof layout);
        assert_ok(tilepool_problem_steps(&problem, cases[i].width, &cross_lane, &cross_wave));
        assert_int_equal(cross_lane, cases[i].cross_lane);
        assert_int_equal(cross_wave, cases[i].cross_wave);
    }
}

TEST(a_block_shape_must_divide_and_fit) {
    static const struct {
        tilepool_block_shape shape;
        int width;
        tilepool_status status;
        const char *cause;
    } cases[] = {
        {{{1, 1}, {128, 1}, {128, 1}, {2, 1}}, 16, TILEPOOL_INVALID, "wave_width is 16"},
        {{{1, 1}, {128, 1}, {128, 1}, {3, 1}}, 64, TILEPOOL_INVALID, "thread tile 3"},
        {{{1, 3}, {64, 4}, {64, 1}, {1, 1}}, 64, TILEPOOL_INVALID, "on N, 3 waves"},
        {{{1, 1}, {32, 1}, {32, 1}, {1, 1}}, 64, TILEPOOL_UNSUPPORTED, "32x1 threads"},
        {{{1, 1}, {16, 12}, {16, 12}, {1, 1}}, 64, TILEPOOL_UNSUPPORTED, "16x12 threads"},
        {{{17, 1}, {1088, 1}, {64, 1}, {1, 1}}, 64, TILEPOOL_UNSUPPORTED, "1024 threads"},
        {{{1, 1}, {1 << 30, 1}, {64, 1}, {1, 1}}, 64, TILEPOOL_UNSUPPORTED, "256 outputs"},
        {{{1, 1}, {64, INT32_MAX}, {64, 1}, {1, 1}}, 64, TILEPOOL_UNSUPPORTED, "1024 elements"},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        const tilepool_problem problem = {.size = sizeof problem, .block_shape = cases[i].shape};
        assert_fails(tilepool_problem_steps(&problem, cases[i].width, NULL, NULL), cases[i].status,
                     cases[i].cause);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zeros_take_the_defaults),
        cmocka_unit_test(a_strided_input_gets_results_in_the_nearest_layout),
        cmocka_unit_test(an_alignment_is_the_power_of_two_that_divides_it),
        cmocka_unit_test(a_wrong_problem_is_refused_by_field_and_value),
        cmocka_unit_test(a_wrong_window_is_refused_by_field_and_value),
        cmocka_unit_test(a_wrong_tensor_is_refused_by_field_and_value),
        cmocka_unit_test(a_struct_of_a_later_release_works_until_it_sets_a_new_field),
        cmocka_unit_test(an_adaptive_axis_has_the_length_of_its_longest_window),
        cmocka_unit_test(block_shapes_fall_onto_lanes_at_both_wave_widths),
        cmocka_unit_test(a_block_shape_must_divide_and_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
