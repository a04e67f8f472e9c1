/* A launcher with free extents holds a kernel for sizes that it was not generated from. */
#include "src/policy/sizes.h"
#include "src/harness/harness.h"
#include "src/launcher/contents.h"
#include "tests/support/check.h"

#include <inttypes.h>

static bool holds_kernels(const tp_launcher_contents *contents, const tp_job *job, tp_fit fit) {
    const tp_launcher_request *request = contents->request;
    tp_schedule schedule;
    assert_ok(tp_schedule_choice(job, request->chip, request->choice, fit, &schedule));
    bool has_all =
        schedule.count <= contents->max_launches && !(schedule.consulted & ~contents->pipelines);
    for (int i = 0; i < schedule.count; i++)
        has_all &= tp_kernel_number(contents, &schedule.launch[i].key, 0) < contents->kernels;
    return has_all;
}

static void check_layer(const char *chip, const char *line) {
    static tp_launcher_request request;
    static tp_launcher_contents contents;
    request = (tp_launcher_request){.targets = 1, .free_count = 1, .free_axes = {TP_N}};
    tilepool_job *parsed;
    assert_ok(tilepool_job_parse(line, &parsed));
    assert_ok(tp_job_resolve(parsed, &request.job));
    tilepool_job_destroy(parsed);
    assert_ok(tp_chip_find(chip, request.chip));
    for (int axis = TP_AXES - request.job.spatial_rank; axis < TP_AXES; axis++)
        request.free_axes[request.free_count++] = axis;
    assert_ok(tp_find_contents(&request, &contents));
    assert_in_range(contents.kernels, 1, 40);

    uint64_t seed = 5;
    int tried = 0;
    for (int i = 0; i < 3000; i++) {
        /* Every other image is a multiple of the output's size, which is a case of its own. */
        int64_t image[3];
        for (int axis = 0; axis < 3; axis++)
            image[axis] =
                (int64_t)(1 + tp_random(&seed) % (2U << tp_random(&seed) % (i % 3 ? 6 : 18))) *
                (i % 2 ? 1 : request.job.axis[axis].y_extent);
        tp_job job;
        if (!tp_job_resized(&request.job, 1 + i % 5 * 60, image, &job))
            continue;
        tried++;
        require_that(holds_kernels(&contents, &job, contents.fit[0]) ||
                         holds_kernels(&contents, &job, contents.fit[contents.fits - 1]),
                     "%s on %s has no kernel for %" PRId64 "x%" PRId64 "x%" PRId64, line, chip,
                     image[0], image[1], image[2]);
    }
    assert_true(tried > 1000);
}

TEST(on_a_cpu) {
    check_layer("avx2", "--op avg --adaptive 7 --layout nhwc --shape 2x9x9x64");
    check_layer("baseline", "--op avg --adaptive 7 --grad --shape 2x512x9x9");
    check_layer("avx512", "--op avg --window global --shape 2x512x9x9");
}

TEST(on_a_gpu) {
    check_layer("gfx942", "--adaptive 4 --grad --shape 2x6x9x9x9");
    check_layer("gfx1100", "--op avg --window 11 --stride 1 --pad 5 --shape 2x3x2x2");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(on_a_cpu), cmocka_unit_test(on_a_gpu)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
