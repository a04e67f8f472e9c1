/* A layer has a few GPU kernels for all its sizes, and a list's line finds them. Nothing is
 * compiled. */
#include "src/policy/sizes.h"
#include "problems/text.h"
#include "src/harness/harness.h"
#include "src/policy/schedule.h"
#include "tests/support/check.h"

enum { MAX_KERNELS = 64, DRAWS = 400 };

typedef struct kernels {
    tp_chip chip;
    tp_key key[MAX_KERNELS];
    int count, main_count;
} kernels;

static tilepool_status add_kernels(const tp_job *job, void *user) {
    kernels *found = user;
    tp_schedule schedule;
    assert_ok(tp_schedule_job(job, &found->chip, TP_FITTED, &schedule));
    for (int i = 0; i < schedule.count; i++) {
        int at = 0;
        while (at < found->count && !tp_keys_are_equal(&found->key[at], &schedule.launch[i].key))
            at++;
        if (at < found->count)
            continue;
        require(found->count < MAX_KERNELS);
        found->key[found->count++] = schedule.launch[i].key;
        found->main_count += i == schedule.main;
    }
    return TILEPOOL_OK;
}

/* Each number of bits is as likely as the next. */
static int64_t draw(uint64_t *state, int max_bits) {
    const int bits = 1 + (int)(tp_random(state) % max_bits);
    return 1 + (int64_t)(tp_random(state) % (UINT64_C(1) << bits));
}

static void check_layer(const char *chip, const char *line, int max_kernels) {
    static kernels found;
    static const int side_bits[] = {0, 18, 10, 7};
    tilepool_job *given;
    tp_job layer, job;
    found = (kernels){0};
    assert_ok(tp_chip_find(chip, &found.chip));
    assert_ok(tilepool_job_parse(line, &given));
    assert_ok(tp_job_resolve(given, &layer));
    assert_ok(tp_visit_sizes(&layer, add_kernels, &found));
    require_that(found.main_count <= max_kernels, "%s has %d main kernels on %s", line,
                 found.main_count, chip);

    const int listed = found.count, bits = side_bits[layer.spatial_rank];
    uint64_t state = 1;
    for (int i = 0; i < DRAWS; i++) {
        const int64_t image[3] = {draw(&state, bits), draw(&state, bits), draw(&state, bits)};
        if (!tp_job_resized(&layer, draw(&state, 12), image, &job))
            continue;
        assert_ok(add_kernels(&job, &found));
        require_that(found.count == listed, "%s at %s has an unlisted kernel on %s", line,
                     tp_list_text(job.x.extent, 5).chars, chip);
    }
    tilepool_job_destroy(given);
}

/* On both vendors, in both layouts and directions. All extents but the batch are 64. */
static void check_layers(const char *window, int rank, int max_kernels) {
    static const char *const problems[] = {"--type f16", "--op avg --grad --type bf16",
                                           "--output-index --grad"};
    for (int i = 0; i < 4 * COUNT(problems); i++) {
        tp_text line = {0};
        tp_append(&line, "%s %s --layout %s --shape 2x64x64%.*s", problems[i / 4], window,
                  i % 2 ? "nhwc" : "nchw", 3 * (rank - 1), "x64x64");
        check_layer(i / 2 % 2 ? "sm_90" : "gfx942", line.chars, max_kernels);
    }
}

TEST(a_sliding_layer_has_four_kernels) {
    check_layers("--window 3 --stride 2 --pad 1", 2, 4);
    check_layers("--window 2 --rounding ceil", 3, 4);
    check_layers("--window 3 --stride 2 --pad same-upper", 2, 4);
    check_layers("--window 3 --stride 1 --dilation 2 --pad 2", 2, 4);
    check_layers("--window 3x1 --stride 1 --pad 1x0", 2, 4);
    check_layers("--window 7 --stride 1", 2, 4);
    check_layers("--window 13 --stride 1 --pad 6", 2, 4);
    check_layer("gfx942",
                "--grad --output-index --window 101 --stride 2 --pad 50 --shape 2x8x64x64", 4);
    check_layers("--window 300 --stride 1 --pad 150", 1, 4);
}

TEST(a_global_or_adaptive_layer_has_eight) {
    check_layers("--window global", 2, 8);
    check_layers("--adaptive 7", 2, 8);
    check_layer("gfx942", "--op avg --window global --layout nwc --shape 1x50x768", 8);
    check_layer("sm_90",
                "--op avg --window global --layout nwc --shape 8x50x768 --mask-shape 8x50x1", 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sliding_layer_has_four_kernels),
        cmocka_unit_test(a_global_or_adaptive_layer_has_eight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
