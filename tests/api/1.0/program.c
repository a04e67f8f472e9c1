/* A program that was written for release 1.0, and makes each of its calls.
 * Arguments: a problem list and a tuning file of that release. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tilepool/tilepool.h>

static void require(int holds, int line) {
    if (!holds) {
        printf("line %d fails; the last error was: %s\n", line, tilepool_error());
        exit(1);
    }
}
#define REQUIRE(condition) require(condition, __LINE__)
#define OK(call) REQUIRE((call) == TILEPOOL_OK)

static const tilepool_problem problem = {
    .size = sizeof problem, .op = TILEPOOL_MAX, .output_index = 1, .index_type = TILEPOOL_I32};
static const tilepool_window window = {.size = sizeof window, .length = {2}};
static const tilepool_tensor input = {.size = sizeof input, .rank = 3, .extent = {2, 1, 4}};
static tilepool_job job = {.size = sizeof job, .problem = &problem, .window = &window, .x = &input};

static void describe(void) {
    int64_t extent[5];
    OK(tilepool_output_shape(&job, extent));
    REQUIRE(extent[0] == 2 && extent[1] == 1 && extent[2] == 2);

    char line[TILEPOOL_LINE_CAPACITY];
    tilepool_job *parsed;
    OK(tilepool_job_format(&job, line, sizeof line));
    OK(tilepool_job_parse(line, &parsed));
    REQUIRE(parsed->problem->index_type == TILEPOOL_I32 && parsed->window->length[0] == 2);
    tilepool_job_destroy(parsed);

    tilepool_problem shaped = problem;
    shaped.block_shape = (tilepool_block_shape){{4, 1}, {128, 128}, {32, 128}, {8, 8}};
    int cross_lane, cross_wave;
    OK(tilepool_problem_steps(&shaped, 64, &cross_lane, &cross_wave));
    REQUIRE(cross_lane && !cross_wave);

    tilepool_device_info device = {.size = sizeof device};
    for (int number = 0; strcmp(device.name, "cpu") != 0; number++)
        OK(tilepool_device_describe(number, &device));
    REQUIRE(device.usable && strncmp(tilepool_version(), "1.", 2) == 0);
}

static void train(tilepool_context *context) {
    __attribute__((aligned(16))) float x[8] = {1, 2, 4, 3, 5, 6, 8, 7}, y[4] = {0}, dx[8] = {0};
    __attribute__((aligned(16))) int32_t indices[4];
    const tilepool_buffers buffers = {
        .size = sizeof buffers, .x = x, .y = y, .indices = indices, .dy = y, .dx = dx, .batch = 1};
    for (int backward = 0; backward < 2; backward++) {
        tilepool_plan *plan;
        job.direction = backward ? TILEPOOL_BACKWARD : TILEPOOL_FORWARD;
        OK(tilepool_plan_create(context, &job, &plan));
        OK(tilepool_run(plan, &buffers));
        tilepool_plan_info info = {.size = sizeof info};
        OK(tilepool_plan_describe(plan, &info));
        REQUIRE(info.launches == 1 && (backward || info.block_shape.block_tile[0] == 128));
        tilepool_plan_destroy(plan);
    }
    REQUIRE(y[0] == 2 && y[1] == 4 && y[2] == 0 && indices[0] == 1 && indices[1] == 2);
    REQUIRE(dx[0] == 0 && dx[1] == 2 && dx[2] == 4 && dx[3] == 0);
}

static void plan_tuned_layer(tilepool_context *context, const char *line, const char *choice) {
    tilepool_job *layer;
    tilepool_plan *plan;
    tilepool_plan_info info = {.size = sizeof info};
    OK(tilepool_job_parse(line, &layer));
    OK(tilepool_plan_create(context, layer, &plan));
    OK(tilepool_plan_describe(plan, &info));
    REQUIRE(strstr(info.pipeline, choice) != NULL);
    tilepool_plan_destroy(plan);
    tilepool_job_destroy(layer);
}

int main(int argc, char **argv) {
    REQUIRE(argc == 3);
    describe();
    tilepool_context *context;
    tilepool_options options = {.size = sizeof options, .tuning_file = argv[1]};
    OK(tilepool_context_create(&options, &context));
    tilepool_context_destroy(context);

    options.device = "emu:gfx942";
    options.tuning_file = argv[2];
    OK(tilepool_context_create(&options, &context));
    train(context);
    plan_tuned_layer(context, "--window 3 --stride 2 --pad 1 --layout nhwc --shape 8x56x56x64",
                     "band=3");
    plan_tuned_layer(context, "--op avg --window global --shape 4x4x40x40", "group=2,threads=128");
    plan_tuned_layer(context, "--window 3 --stride 2 --pad 1 --type f16 --shape 1x8x30x30",
                     "stage:width=1,columns=3,band=2,threads=128,shared=8192");
    tilepool_context_destroy(context);
    return 0;
}
