/* Seeded problems against the reference. TILEPOOL_TEST_SEED draws others, and TILEPOOL_TEST_SCALE
 * that many times as many. */
#include "problems/flags.h"
#include "problems/names.h"
#include "problems/tensor.h"
#include "problems/text.h"
#include "src/policy/choice.h"
#include "tests/pooling/same_bits.h"

static uint64_t random_state;

static int below(int bound) {
    return (int)(tp_random(&random_state) % bound);
}

#define PICK(...) ((const int[]){__VA_ARGS__})[below(COUNT(((const int[]){__VA_ARGS__})))]

static const char *pick_word(const tp_word *words) {
    int count = 1;
    while (words[count].name)
        count++;
    return words[below(count)].name;
}

/* Each axis gets its own value. */
static void add_list(tp_text *line, const char *flag, int rank, const int choices[6]) {
    for (int a = 0; a < rank; a++)
        tp_append(line, "%s%d", a ? "x" : flag, choices[below(6)]);
}

/* What a draw may have beyond a plain pooling of a built-in operation. */
typedef enum feature {
    MASK = 1,
    OMIT = 2,
    ENDING = 4,
    UNPOOL = 8,
    OWN = 16,
    BORDER = 32,
    LEAST_COUNT = 64,
    STATISTIC = 128
} feature;

/* Which of them a test draws from. */
typedef enum feature_set { PLAIN, FEATURES, FILTERS } feature_set;

static int pick_features(feature_set set) {
    if (set == PLAIN)
        return 0;
    if (set == FILTERS) {
        const int filter =
            PICK(BORDER, BORDER, BORDER, LEAST_COUNT, LEAST_COUNT, BORDER | LEAST_COUNT, STATISTIC);
        const int other =
            PICK(0, 0, 0, STATISTIC, pick_features(FEATURES), pick_features(FEATURES));
        return other == UNPOOL ? UNPOOL | BORDER : filter | other;
    }
    const int first = PICK(MASK, MASK, OMIT, ENDING, ENDING, UNPOOL, OWN, OWN);
    return first == UNPOOL ? first : first | PICK(0, 0, 0, MASK, OMIT, ENDING);
}

static tilepool_type pick_type(bool floats_only) {
    if (floats_only)
        return 1 + below(TILEPOOL_F8E5M2FNUZ);
    return 1 + below(TILEPOOL_BOOL);
}

static void add_indices(tp_text *line) {
    tp_append(line, " --output-index --index-mode %s --index-type %s", pick_word(tp_index_modes),
              pick_word(tp_index_types));
}

static void add_own_op(tp_text *line) {
    static const char *const files[] = {"examples/ops/logsumexp.h", "examples/ops/variance.h",
                                        "examples/ops/range.h",
                                        "examples/ops/hinge.h --op-parameters -1.5",
                                        "tests/pooling/ops/closest.h --op-parameters 0.5"};
    const int file = below(COUNT(files));
    tp_append(line, "--op-file %s", files[file]);
    if (file == COUNT(files) - 1 && below(2))
        add_indices(line);
}

static void add_built_in_op(tp_text *line, int features) {
    if (features & STATISTIC) {
        const tilepool_op statistic = PICK(TILEPOOL_VAR, TILEPOOL_STD, TILEPOOL_COUNT);
        tp_append(line, "--op %s --ddof %d", tp_op_name(statistic), PICK(0, 1, 3));
        return;
    }
    const tilepool_op op =
        features & UNPOOL ? TILEPOOL_MAX : PICK(TILEPOOL_MAX, TILEPOOL_AVG, below(TILEPOOL_LP + 1));
    tp_append(line, "--op %s", tp_op_name(op));
    if (op == TILEPOOL_AVG)
        tp_append(line, " --divisor %s", below(6) ? pick_word(tp_divisors) : "-7");
    if (op == TILEPOOL_LP)
        tp_append(line, " --p %g", PICK(1, 2, 3, 4, 4, 6) / 2.0);
    if (op <= TILEPOOL_ABSMAX && below(2))
        tp_append(line, " --nan skip");
    if (op <= TILEPOOL_ABSMAX && below(2))
        add_indices(line);
}

static void add_ending(tp_text *line, bool backward) {
    static const char *const clamps[] = {"0,inf", "0,6", "-inf,-0.5", "-100,100.5"};
    tp_append(line, " --scale %g --blend %g", PICK(8, 8, 3, -13, 1, 0) / 8.0,
              PICK(0, 0, 4, -3) / 4.0);
    if (!backward && below(2))
        tp_append(line, " --shift %g", PICK(1, -7, 400) / 4.0);
    if (!backward && below(2))
        tp_append(line, " --clamp %s", clamps[below(COUNT(clamps))]);
}

static void add_problem(tp_text *line, int features) {
    const bool backward = !(features & UNPOOL) && below(3) == 0;
    if (features & OWN)
        add_own_op(line);
    else
        add_built_in_op(line, features);
    const tilepool_type type = PICK(TILEPOOL_F32, TILEPOOL_F16 + below(2), pick_type(backward));
    tp_append(line, "%s --type %s",
              features & UNPOOL ? " --unpool"
              : backward        ? " --grad"
                                : "",
              tp_type_name(type));
    if (!below(5) || features & STATISTIC ||
        (strstr(line->chars, "--op sum") && !tp_type_is_float(type)))
        tp_append(line, " --out-type %s", tp_type_name(pick_type(backward)));
    if (!below(8))
        tp_append(line, " --compute-type %s", below(2) ? "f64" : "f32");
    if (features & OMIT)
        tp_append(line, " --nan omit");
    if (features & ENDING)
        add_ending(line, backward);
    static const char *const numbers[] = {"0", "1", "3", "-2.3", "nan", "inf"};
    if (features & BORDER)
        tp_append(line, " --border %s",
                  below(3) ? tp_borders[1 + below(4)].name : numbers[below(COUNT(numbers))]);
    if (features & LEAST_COUNT)
        tp_append(line, " --min-count %d --fill %s", PICK(1, 2, 3, 5, 9, 20),
                  numbers[below(COUNT(numbers))]);
}

static void add_window(tp_text *line, int rank) {
    const int kind = below(8);
    if (kind == 0) {
        tp_append(line, " --window global");
    } else if (kind == 1) {
        add_list(line, " --adaptive ", rank, (int[]){1, 2, 3, 5, 7, 13});
    } else if (kind < 5) {
        const int length = rank == 3 ? PICK(2, 3) : PICK(2, 2, 3, 3, 3, 4, 5, 7, 9, 13);
        tp_append(line, " --window %d --stride %d --pad %d --rounding %s", length,
                  PICK(1, 2, length), PICK(0, length / 2), pick_word(tp_roundings));
    } else {
        add_list(line, " --window ", rank, (int[]){1, 2, 3, 3, 4, rank == 3 ? 5 : 11});
        add_list(line, " --stride ", rank, (int[]){1, 1, 2, 2, 3, 5});
        add_list(line, " --dilation ", rank, (int[]){1, 1, 1, 1, 2, 3});
        if (!below(5)) {
            tp_append(line, " --pad %s", pick_word(tp_same_paddings));
            return;
        }
        add_list(line, " --pad-before ", rank, (int[]){0, 0, 1, 1, 2, 5});
        add_list(line, " --pad-after ", rank, (int[]){0, 0, 1, 1, 2, 5});
        tp_append(line, " --rounding %s", pick_word(tp_roundings));
    }
}

/* A shape that fits both wave widths. */
static void add_block_shape(tp_text *line) {
    const int lanes_m = 1 << below(7), lanes_n = 64 / lanes_m * PICK(1, 1, 2);
    const int waves_m = PICK(1, 2, 3), waves_n = PICK(1, 1, 2, 3);
    const int thread_m = PICK(1, 2, 3), thread_n = PICK(1, 2, 5);
    tp_append(line, " --block-shape %dx%d,%dx%d,%dx%d,%dx%d", waves_m, waves_n,
              waves_m * lanes_m * thread_m * PICK(1, 2), waves_n * lanes_n * thread_n * PICK(1, 2),
              lanes_m * thread_m, lanes_n * thread_n, thread_m, thread_n);
}

static void add_pipeline(tp_text *line, tp_pipeline pipeline) {
    tp_choice choice = {.pipeline = tp_pipelines[pipeline]};
    char text[TP_PIPELINE_CAPACITY];
    if (below(2)) {
        choice.knob[TP_KNOB_WIDTH] = PICK(0, 0, 1, 2, 4, 8);
        choice.knob[TP_KNOB_COLUMNS] = below(5);
        choice.knob[TP_KNOB_BAND] = PICK(0, 1, 2, 3, 50);
        choice.knob[TP_KNOB_GROUP] = below(4);
        choice.knob[TP_KNOB_RUN] = PICK(0, 1, 3, 8);
        choice.knob[TP_KNOB_SPLIT] = PICK(0, 0, 0, 5, 32);
        choice.knob[TP_KNOB_THREADS] =
            tp_test_chip()->vendor == TP_VENDOR_CPU ? 0 : PICK(0, 64, 192);
    }
    tp_choice_text(&choice, text);
    tp_append(line, " --pipeline %s", text);
}

/* Windows, strides and padding around 2^31 and 2^32, of which a small input sees a few taps. */
static void add_huge_window(tp_text *line, int rank) {
    int64_t values[5][3] = {0};
    for (int a = 0; a < rank; a++) {
        const int64_t huge = (INT64_C(1) << PICK(16, 30, 31, 31, 32, 33, 40)) + below(5) - 2;
        const int64_t choices[][5] = {
            {2, 2, 1, 0, 1},
            {huge, 1 + below(3), 1, huge / 2, huge / 2},
            {huge, 1, 1, below(3), huge},
            {3, 1 + below(2), huge, huge, huge},
            {3, huge, 1, huge, 2 * huge},
            {huge, huge, 2, 2 * huge + 1, huge},
            {2, huge, huge - 1, 2 * huge, huge},
        };
        const int64_t *chosen = choices[below(COUNT(choices))];
        for (int flag = 0; flag < 5; flag++)
            values[flag][a] = chosen[flag];
    }
    static const char *const flags[] = {"window", "stride", "dilation", "pad-before", "pad-after"};
    for (int flag = 0; flag < 5; flag++)
        tp_append(line, " --%s %s", flags[flag], tp_list_text(values[flag], rank).chars);
    tp_append(line, " --rounding %s", pick_word(tp_roundings));
}

static void add_shape(tp_text *line, int rank, tilepool_layout layout, int channels) {
    int64_t extent[5] = {1 + below(3), channels}, ordered[5] = {0};
    for (int a = 5 - rank; a < 5; a++)
        extent[a] = 1 + below(rank == 1 ? 300 : rank == 2 && a == 4 ? 70 : rank == 2 ? 20 : 9);
    tp_in_layout_order(extent, rank, layout, ordered);
    tp_append(line, " --shape %s", tp_list_text(ordered, 2 + rank).chars);
}

/* Slices of a larger tensor, whose axes may be in another order, reversed or broadcast. */
static void add_strides(tp_text *line, tp_flag flag, const tp_tensor *tensor, int rank,
                        tilepool_layout layout, bool read) {
    int64_t extent[5] = {0}, stride[5] = {0}, span = 1;
    int order[5] = {0, 1, 2, 3, 4};
    tp_in_layout_order(tensor->extent, rank, layout, extent);
    if (!below(3)) {
        const int other = below(rank + 1);
        order[rank + 1] = other;
        order[other] = rank + 1;
    }
    for (int i = rank + 1; i >= 0; i--) {
        const int a = order[i];
        span *= PICK(1, 1, 1, 1, 1, 1, 1, 2);
        stride[a] = span * PICK(1, 1, 1, 1, 1, 1, 1, 1, -1, !read);
        span *= extent[a] + PICK(0, 0, 1, 8);
    }
    tp_append(line, " %s %s", tp_flag_names[flag].name, tp_list_text(stride, 2 + rank).chars);
}

static bool resolves(const tp_text *line, tp_job *resolved) {
    tp_case test;
    const bool valid = tp_case_parse(&test, line->chars) == TILEPOOL_OK;
    if (valid)
        assert_ok(tp_job_resolve(test.job, resolved));
    tp_case_close(&test);
    return valid;
}

/* `shared` has a bit for each axis on which the mask has extent 1. */
static void add_mask(tp_text *line, const tp_tensor *x, int rank, tilepool_layout layout,
                     int shared, bool strided) {
    tp_tensor mask = *x;
    int64_t ordered[5] = {0};
    for (int a = 0; a < 5; a++)
        if (shared >> a & 1)
            mask.extent[a] = 1;
    tp_in_layout_order(mask.extent, rank, layout, ordered);
    tp_append(line, " --mask-shape %s", tp_list_text(ordered, 2 + rank).chars);
    if (strided)
        add_strides(line, TP_FLAG_MASK_STRIDES, &mask, rank, layout, true);
}

enum { NO_MASK = -1 };

/* Returns false if the draw is no valid job. */
static bool add_tensors(tp_text *line, int rank, tilepool_layout layout, int channels, bool strided,
                        int mask_shared) {
    tp_job job;
    add_shape(line, rank, layout, channels);
    if (!resolves(line, &job))
        return false;
    if (mask_shared != NO_MASK)
        add_mask(line, &job.x, rank, layout, mask_shared, strided && below(2));
    if (strided && below(2))
        add_strides(line, TP_FLAG_X_STRIDES, &job.x, rank, layout, true);
    if (strided && below(2))
        add_strides(line, TP_FLAG_Y_STRIDES, &job.y, rank, layout, job.backward);
    if (strided && job.problem.output_index && below(2))
        add_strides(line, TP_FLAG_INDEX_STRIDES, &job.y, rank, layout, job.backward);
    if (strided && job.backward && below(2))
        add_strides(line, TP_FLAG_DX_STRIDES, &job.x, rank, layout, false);
    return resolves(line, &job);
}

typedef enum draw { BY_POLICY, GENERIC, BLOCK_SHAPE, PIPELINE, HUGE_WINDOW, SAME_BITS } draw;

static int setting(const char *name) {
    const char *value = getenv(name);
    return value ? atoi(value) : 1;
}

/* Each problem runs at several sizes, since those seldom need another kernel. `pipeline` is for
 * draws of that kind. */
static void check_draws(draw kind, tp_pipeline pipeline, feature_set set, int problems, int sizes) {
    int failures = 0, switches = 0;
    random_state = 1000 * (uint64_t)setting("TILEPOOL_TEST_SEED") + 100 * kind +
                   tp_test_chip()->wave_width + pipeline + 500 * set;
    problems *= setting("TILEPOOL_TEST_SCALE");
    for (int done = 0, draws = 0; done < problems; draws++) {
        const int rank = PICK(1, 2, 2, 2, 3), channels = PICK(1, 2, 3, 7, 8, 16, 17, 33, 64);
        const tilepool_layout layout = below(2);
        const bool strided = !below(3);
        const int features = pick_features(set);
        const int mask_shared = features & MASK ? PICK(0, 2, 3, below(32)) : NO_MASK;
        tp_text problem = {0};
        require_that(draws < 1000 * problems, "only %d of %d draws could run", done, draws);
        if ((kind == GENERIC || kind == SAME_BITS) && features & OWN)
            continue; /* those are always compiled */
        add_problem(&problem, features);
        (kind == HUGE_WINDOW ? add_huge_window : add_window)(&problem, rank);
        tp_append(&problem, " --layout %s --alignment %d", tp_word_name(tp_layouts, layout),
                  PICK(16, 16, 16, 8, 1));
        if (!below(10))
            tp_append(&problem, " --out-layout %s", pick_word(tp_layouts));
        if (kind == BLOCK_SHAPE)
            add_block_shape(&problem);
        if (kind == PIPELINE)
            add_pipeline(&problem, pipeline);

        bool ran = false;
        for (int size = 0; size < sizes; size++) {
            tp_text line = problem;
            tp_case test;
            if (!add_tensors(&line, rank, layout, channels, strided, mask_shared))
                continue;
            const tilepool_status status = tp_case_try_open(
                &test, kind == GENERIC ? TILEPOOL_KERNELS_GENERIC : TILEPOOL_KERNELS_COMPILE,
                line.chars);
            if (status == TILEPOOL_OK) {
                const uint64_t seed = tp_random(&random_state);
                failures += kind == SAME_BITS ? !tp_case_has_same_bits(&test, seed, &switches)
                                              : !tp_case_passes(&test, seed);
                ran |= kind != PIPELINE || tp_case_runs_on(&test, tp_pipeline_name(pipeline));
            } else if ((kind != PIPELINE && kind != HUGE_WINDOW) ||
                       status != TILEPOOL_UNSUPPORTED) {
                print_error("%s\n    %s\n", tilepool_error(), line.chars);
                failures++;
            }
            tp_case_close(&test);
        }
        done += ran;
    }
    assert_int_equal(failures, 0);
    assert_true(kind != SAME_BITS || switches > 0);
}

TEST(the_policys_kernels_equal_the_reference) {
    check_draws(BY_POLICY, TP_PIPELINES, PLAIN, 8, 3);
    check_draws(BY_POLICY, TP_PIPELINES, FEATURES, 6, 2);
}

TEST(borders_and_counts_equal_the_reference) {
    check_draws(BY_POLICY, TP_PIPELINES, FILTERS, 10, 3);
}

TEST(generic_kernels_equal_the_reference) {
    if (!PRECOMPILED && !tp_test_chip()->emulated)
        skip();
    check_draws(GENERIC, TP_PIPELINES, PLAIN, 30, 1);
    check_draws(GENERIC, TP_PIPELINES, FEATURES, 30, 1);
    check_draws(GENERIC, TP_PIPELINES, FILTERS, 30, 1);
}

TEST(the_cache_changes_no_bit) {
    if (!PRECOMPILED || tp_test_chip()->vendor != TP_VENDOR_CPU)
        skip();
    check_draws(SAME_BITS, TP_PIPELINES, PLAIN, 8, 2);
    check_draws(SAME_BITS, TP_PIPELINES, FEATURES, 5, 1);
    check_draws(SAME_BITS, TP_PIPELINES, FILTERS, 5, 1);
}

TEST(any_block_shape_equals_the_reference) {
    if (tp_test_chip()->vendor == TP_VENDOR_CPU)
        skip();
    check_draws(BLOCK_SHAPE, TP_PIPELINES, PLAIN, 4, 2);
    check_draws(BLOCK_SHAPE, TP_PIPELINES, FEATURES, 2, 2);
}

/* These take only boxes or ranges, so roi.c and ranges.c test them. */
static bool needs_bounds(tp_pipeline pipeline) {
    return pipeline == TP_PIPELINE_ROI || strcmp(tp_pipeline_name(pipeline), "segment") == 0;
}

TEST(each_pipeline_runs_and_equals_the_reference) {
    for (tp_pipeline pipeline = 0; pipeline < TP_PIPELINES; pipeline++)
        if (!needs_bounds(pipeline) && tp_test_has_pipeline(tp_pipeline_name(pipeline))) {
            check_draws(PIPELINE, pipeline, PLAIN, 1, 3);
            check_draws(PIPELINE, pipeline, FEATURES, 1, 2);
        }
}

TEST(huge_windows_equal_the_reference) {
    check_draws(HUGE_WINDOW, TP_PIPELINES, PLAIN, 3, 1);
    check_draws(HUGE_WINDOW, TP_PIPELINES, FEATURES, 1, 1);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_policys_kernels_equal_the_reference),
        cmocka_unit_test(borders_and_counts_equal_the_reference),
        cmocka_unit_test(generic_kernels_equal_the_reference),
        cmocka_unit_test(the_cache_changes_no_bit),
        cmocka_unit_test(any_block_shape_equals_the_reference),
        cmocka_unit_test(each_pipeline_runs_and_equals_the_reference),
        cmocka_unit_test(huge_windows_equal_the_reference),
    };
    return tp_test_on_devices(tests, COUNT(tests), arguments);
}
