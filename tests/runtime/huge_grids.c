/* GPU kernels on tensors of tens of gigabytes, of which the emulator runs only the first and the
 * last blocks. The memory is reserved, and only its two ends are ever touched. */
#include "src/backend/emu.h"
#include "src/plan/context.h"
#include "src/plan/plan.h"
#include "tests/runtime/helpers.h"
#include <sys/mman.h>

enum { EDGE_BYTES = 4 << 20 };

static size_t dense_elements(const tp_tensor *tensor) {
    return tensor->extent[0] * tensor->stride[0];
}

static unsigned char *reserve(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        skip();
    return memory;
}

/* The largest of the 2x2 window of the output that lies at `offset`. */
static int expected_at(const tp_job *job, const unsigned char *x, int64_t offset) {
    for (int axis = 0; axis < 5; axis++)
        if (job->y.extent[axis] > 1)
            x += offset / job->y.stride[axis] % job->y.extent[axis] * job->x.stride[axis] *
                 job->axis[axis < 2 ? 0 : axis - 2].stride;
    int most = 0;
    for (int tap = 0; tap < 4; tap++) {
        const int value = x[tap / 2 * job->x.stride[3] + tap % 2 * job->x.stride[4]];
        most = value > most ? value : most;
    }
    return most;
}

static void check_ends(const char *device, const char *flags) {
    tilepool_context *context = open_context(OPTIONS(.device = device));
    tilepool_plan *plan = make_plan(context, format("--type u8 --window 2 %s", flags).chars);
    const size_t inputs = dense_elements(&plan->job.x), outputs = dense_elements(&plan->job.y);
    assert_true(outputs > UINT32_MAX);
    unsigned char *x = reserve(inputs), *y = reserve(outputs);
    for (size_t i = 0; i < EDGE_BYTES; i++) {
        x[i] = 1 + i * 7919 % 251;
        x[inputs - 1 - i] = 1 + i * 104729 % 241;
    }
    for (int first_block = -2; first_block <= 0; first_block += 2) {
        *tp_emu_controls_of(&context->device) =
            (tp_emu_controls){.first_block = first_block, .blocks = 2};
        assert_ok(tilepool_run(
            plan, &(tilepool_buffers){.size = sizeof(tilepool_buffers), .x = x, .y = y}));
    }
    assert_true(y[0] && y[outputs - 1]);
    for (size_t i = 0; i < EDGE_BYTES / 4; i++) {
        const size_t at = i % 2 ? i / 2 : outputs - 1 - i / 2;
        if (y[at])
            assert_int_equal(y[at], expected_at(&plan->job, x, (int64_t)at));
    }
    munmap(x, inputs);
    munmap(y, outputs);
    tilepool_plan_destroy(plan);
    tilepool_context_destroy(context);
}

TEST(a_long_batch) {
    check_ends("emu:gfx942", "--layout nhwc --shape 1500000x32x32x16");
    check_ends("emu:sm_90", "--shape 1500000x16x32x32");
}

/* Its samples lie gigabytes apart, each less aligned than the first. The gradient has two launches,
 * whose workspace every sub-batch uses again. */
static void check_sub_batches(const char *device, int64_t apart, int64_t sub_batch) {
    enum { BATCH = 5, SAMPLE = 2 * 8 * 8, OUTPUTS = BATCH * SAMPLE / 4 };
    static const char layer[] = "--grad --window 3 --stride 2 --pad 1 --shape 5x2x8x8";
    static _Alignas(16) float x[BATCH * SAMPLE], dy[OUTPUTS], dx[2][BATCH * SAMPLE], workspace[512];
    const size_t bytes = (size_t)(BATCH * apart) * sizeof(float);
    float *far_x = (float *)reserve(bytes);
    for (int i = 0; i < BATCH * SAMPLE; i++) {
        far_x[i / SAMPLE * apart + i % SAMPLE] = x[i] = (float)(i * 7919 % 251);
        dy[i / 4] = (float)i;
    }
    tilepool_context *context = open_context(OPTIONS(.device = device));
    tilepool_plan *plans[] = {
        make_plan(context, layer),
        make_plan(context, format("%s --x-strides %lldx64x8x1", layer, (long long)apart).chars)};
    assert_int_equal(plans[1]->schedule.sub_batch, sub_batch);
    for (int i = 0; i < 2; i++) {
        assert_ok(tilepool_run(plans[i], &(tilepool_buffers){.size = sizeof(tilepool_buffers),
                                                             .x = i ? far_x : x,
                                                             .dy = dy,
                                                             .dx = dx[i],
                                                             .workspace = workspace,
                                                             .workspace_bytes = sizeof workspace}));
        tilepool_plan_destroy(plans[i]);
    }
    assert_memory_equal(dx[0], dx[1], sizeof dx[0]);
    munmap(far_x, bytes);
    tilepool_context_destroy(context);
}

TEST(a_batch_runs_in_sub_batches_whose_offsets_have_32_bits) {
    check_sub_batches("emu:gfx942", 200000000, 2);
    check_sub_batches("emu:sm_90", 1000000001, 1);
}

TEST(many_channels_or_rows) {
    check_ends("emu:gfx1100", "--shape 2x9000001x32x32");
    check_ends("emu:gfx942", "--layout nhwc --shape 2x600000x1024x15");
}

TEST(more_blocks_than_one_launch_holds) {
    check_ends("emu:gfx942", "--shape 3x5x2000000x1024 --block-shape 1x1,64x1,64x1,1x1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_batch),
        cmocka_unit_test(a_batch_runs_in_sub_batches_whose_offsets_have_32_bits),
        cmocka_unit_test(many_channels_or_rows),
        cmocka_unit_test(more_blocks_than_one_launch_holds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
