/* Which indices lie outside their own window, against a listing of every tap. */
#include "problems/indices.h"
#include "problems/flags.h"
#include "problems/text.h"
#include "src/reference/element.h"
#include "src/reference/walk.h"
#include "tests/support/check.h"

enum { MAX_INDICES = 256 };

static tp_job job_of(const char *flags, const char *mode) {
    tp_text line = {0};
    tilepool_job *given = NULL;
    tp_job job;
    tp_append(&line, "--unpool --index-mode %s %s", mode, flags);
    assert_ok(tilepool_job_parse(line.chars, &given));
    assert_ok(tp_job_resolve(given, &job));
    tilepool_job_destroy(given);
    require(tp_tensor_elements(&job.indices) <= MAX_INDICES);
    return job;
}

/* The tap that reads `position`, or -1. */
static int64_t tap_at(const tp_job *job, int a, int64_t output, int64_t position) {
    const tp_geometry *axis = &job->axis[a];
    if (job->window.kind == TILEPOOL_ADAPTIVE)
        return (position + 1) * axis->y_extent > output * axis->x_extent &&
                       position * axis->y_extent < (output + 1) * axis->x_extent
                   ? 0
                   : -1;
    for (int64_t tap = 0; tap < axis->length; tap++)
        if (output * axis->stride - axis->before + tap * axis->dilation == position)
            return tap;
    return -1;
}

static void list_taps(const tp_job *job, const int64_t output[5], bool named[MAX_INDICES]) {
    int64_t stride[5];
    tp_index_strides(job, stride);
    for (tp_walk x = tp_walk_start(&job->x, 3, TILEPOOL_CHANNELS_FIRST, 0); x.left;
         tp_walk_next(&x)) {
        bool inside = x.at[0] == output[0] && x.at[1] == output[1];
        int64_t number = 0, position = 0;
        for (int a = 0; a < 3; a++) {
            const int64_t tap = tap_at(job, a, output[2 + a], x.at[2 + a]);
            inside = inside && tap >= 0;
            number = number * job->axis[a].length + tap;
        }
        for (int a = 0; a < 5; a++)
            position += x.at[a] * stride[a];
        if (inside)
            named[job->problem.index_mode == TILEPOOL_INDEX_WINDOW ? number : position] = true;
    }
}

static void try_every_index(const char *flags, const char *mode) {
    const tp_job job = job_of(flags, mode);
    const tilepool_type type = job.problem.index_type;
    const int64_t past = tp_largest_index(&job) + 1;
    int64_t indices[MAX_INDICES];
    require(past < MAX_INDICES - 1);
    memset(indices, 0xFF, sizeof indices);
    for (tp_walk y = tp_walk_start(&job.indices, 3, TILEPOOL_CHANNELS_FIRST, 0); y.left;
         tp_walk_next(&y)) {
        bool named[MAX_INDICES] = {0};
        list_taps(&job, y.at, named);
        for (int64_t index = -2; index <= past; index++) {
            tp_index_store(type, indices, y.offset, index);
            const bool accepted = !tp_indices_check(&job, indices, TILEPOOL_CHANNELS_FIRST);
            require_that(accepted == (index < 0 ? index == -1 : named[index]),
                         "%s, %s: %d at offset %d", flags, mode, (int)index, (int)y.offset);
        }
        tp_index_store(type, indices, y.offset, -1);
    }
}

TEST(an_index_passes_only_if_it_names_a_real_tap_or_none) {
    static const char *const modes[] = {"plane", "offset", "flat", "flat-colmajor", "sample"};
    static const char *const sliding[] = {
        "--shape 2x2x5x4 --window 3 --stride 2 --pad 1",
        "--shape 1x6x5x2 --layout nhwc --window 2x3 --dilation 3x2 --pad 4x1 --index-type u8",
        "--shape 1x2x3x3x4 --window 2 --stride 1x2x3 --rounding ceil-keep --index-type i32",
        "--shape 2x2x7 --window global --index-type u16 --out-layout nwc",
    };
    for (int i = 0; i < COUNT(sliding); i++)
        try_every_index(sliding[i], "window");
    for (int m = 0; m < COUNT(modes); m++) {
        for (int i = 0; i < COUNT(sliding); i++)
            try_every_index(sliding[i], modes[m]);
        try_every_index("--shape 1x2x7x2 --adaptive 3x5 --index-type u32", modes[m]);
    }
}

TEST(the_stray_index_is_named_in_its_files_axis_order) {
    const tp_job job = job_of("--shape 1x4x2 --layout nwc --window 2 --index-type i32", "plane");
    assert_fails(tp_indices_check(&job, (int32_t[]){0, 1, -7, 3}, TILEPOOL_CHANNELS_LAST),
                 TILEPOOL_INVALID, "indices[0, 1, 0] is -7");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_index_passes_only_if_it_names_a_real_tap_or_none),
        cmocka_unit_test(the_stray_index_is_named_in_its_files_axis_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
