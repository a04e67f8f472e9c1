/* The emulator itself, on a kernel that is written to pass or trip each of its checks. */
#include "src/backend/emu.h"
#include "tests/runtime/probe_kernel.h"
#include "tests/support/check.h"

static tp_code code;
static tp_device device;
static tp_emu_controls *controls;
static _Alignas(64) tp_i64 out[PROBE_THREADS];

static int compile_probe(void **state) {
    (void)state;
    char identity[TP_IDENTITY_CAPACITY];
    setenv("CPATH", SOURCE_DIR, 1);
    assert_ok(tp_device_open("emu:gfx942", &device));
    assert_ok(device.backend->compiler(&device, identity));
    assert_ok(device.backend->compile(
        &device, "#define PROBE_KERNEL\n#include <tests/runtime/probe_kernel.h>\n", &code));
    return 0;
}

static int clean_up(void **state) {
    (void)state;
    device.backend->close(&device);
    free((void *)code.bytes);
    return 0;
}

static void use(const char *name) {
    device.backend->close(&device);
    assert_ok(tp_device_open(name, &device));
    controls = tp_emu_controls_of(&device);
}

static tilepool_status probe(int behaviour, int parameter, int64_t blocks, bool synchronises) {
    void *kernel;
    const tp_key key = {.pipeline = "tile",
                        .threads = PROBE_THREADS,
                        .synchronises = synchronises,
                        .choices.input_type = TP_F32};
    assert_ok(device.backend->load(&device, &key, &code, &kernel));
    const tp_args args = {.batch = behaviour, .items = parameter, .view[TP_OUTPUT].base = out};
    const tp_grid grid = {.blocks = blocks, .threads = PROBE_THREADS};
    memset(out, 0, sizeof out);
    const tilepool_status status = device.backend->launch(&device, kernel, &grid, &args, NULL);
    device.backend->unload(&device, kernel);
    return status;
}

TEST(shuffles_stay_in_a_wave_and_barriers_join_waves) {
    use("emu:gfx942");
    assert_ok(probe(PROBE_SUM, 64, 2, true));
    assert_int_equal(out[0], (64 + 127) * 32);
    assert_int_equal(out[127], 63 * 32);
    use("EMU:gfx1100");
    assert_ok(probe(PROBE_SUM, 32, 2, true));
    assert_int_equal(out[0], (96 + 127) * 16);
    assert_int_equal(out[127], 31 * 16);
    assert_fails(probe(PROBE_SUM, 64, 1, true), TILEPOOL_FAILED, "lane 32");
}

TEST(amd_mirrors_lanes_where_its_shim_does) {
    static const int partner_of_first[] = {1, 2, 7, 15, 16, 32};
    use("emu:gfx942");
    for (int i = 0; i < COUNT(partner_of_first); i++) {
        assert_ok(probe(PROBE_NEIGHBOUR, 1 << i, 1, true));
        assert_int_equal(out[0], partner_of_first[i]);
    }
}

/* Two blocks take their lanes in both orders, and add to what the other stored. */
TEST(a_vote_spans_the_lanes_of_a_wave_that_have_not_ended) {
    for (int synchronises = 0; synchronises < 2; synchronises++) {
        use("emu:gfx942");
        assert_ok(probe(PROBE_VOTE, 0, 2, synchronises));
        for (int thread = 0; thread < PROBE_THREADS; thread++)
            assert_int_equal(out[thread],
                             2 * (thread < 64 ? 0x9249249249249249 : 0x4924924924924924u));
        use("emu:sm_90");
        assert_ok(probe(PROBE_VOTE, 8, 2, synchronises));
        assert_int_equal(out[7], 0);
        assert_int_equal(out[8], 2 * UINT64_C(0x49249200));
        assert_int_equal(out[63], 2 * UINT64_C(0x92492492));
    }
}

TEST(lanes_vote_apart_in_branches_and_together_after_them) {
    use("emu:gfx1100");
    for (controls->order = TP_WAVES_ASCENDING; controls->order <= TP_WAVES_DESCENDING;
         controls->order++) {
        assert_ok(probe(PROBE_DIVERGENT_VOTES, 0, 1, false));
        assert_true(out[0] == 0x55555550 && out[1] == 0xaa);
        assert_ok(probe(PROBE_DIVERGENT_VOTES, 1, 1, false));
        assert_true(out[1] == 0xeeeeeeee && out[2] == 0xcccccccc && out[3] == 0x88888888);
        assert_ok(probe(PROBE_DIVERGENT_VOTES, 2, 1, false));
        for (int thread = 0; thread < PROBE_THREADS; thread++)
            assert_int_equal(out[thread], thread < 32 ? 1 << 4 : 0);
        assert_ok(probe(PROBE_VOTE_THEN_JOIN, 0, 1, true));
        assert_true(out[0] == 16 && out[1] == 16 && out[PROBE_THREADS - 1] == 31);
    }
    assert_fails(probe(PROBE_VOTE_THEN_JOIN, 0, 1, false), TILEPOOL_FAILED, "its key says");
}

TEST(a_race_reads_poison_in_the_other_order) {
    use("emu:gfx942");
    assert_ok(probe(PROBE_RACE, 0, 2, true));
    assert_true(out[0] == 7 && out[1] == -1);
    controls->order = TP_WAVES_ASCENDING;
    assert_ok(probe(PROBE_RACE, 0, 2, true));
    assert_true(out[0] == 7 && out[1] == 7);
    *controls = (tp_emu_controls){.order = TP_WAVES_DESCENDING, .poison = 0xfe};
    assert_ok(probe(PROBE_RACE, 0, 2, true));
    assert_true(out[0] == 0x01010101 && out[1] == 0x01010101);
}

TEST(what_would_hang_a_gpu_fails) {
    use("emu:gfx942");
    assert_fails(probe(PROBE_EARLY_EXIT, 0, 1, true), TILEPOOL_FAILED, "thread 70 does not reach");
    assert_fails(probe(PROBE_TWO_BARRIERS, 0, 1, true), TILEPOOL_FAILED, "thread 64 does not");
    assert_fails(probe(PROBE_LONELY_SHUFFLE, 0, 1, true), TILEPOOL_FAILED, "with lane 3");
    assert_fails(probe(PROBE_TOO_MUCH_SHARED, 0, 1, true), TILEPOOL_FAILED, "shared memory");
    assert_fails(probe(PROBE_SUM, 64, 1, false), TILEPOOL_FAILED, "its key says");
    assert_ok(probe(PROBE_SUM, 64, 1, true));
}

TEST(any_one_block_runs_as_part_of_its_launch) {
    use("emu:gfx942");
    *controls = (tp_emu_controls){.first_block = -1, .blocks = 1};
    const int64_t per_launch = (INT64_C(1) << 25) - 1; /* 2^32 threads less one block */
    assert_ok(probe(PROBE_IDS, 0, 3 * per_launch + 6, false));
    assert_int_equal(out[0], 3 * per_launch);
    assert_int_equal(out[1], 5);
    assert_int_equal(out[2], 127 * 64);
}

TEST(traffic_is_counted_by_instruction_and_by_block) {
    use("emu:gfx942");
    controls->line_bytes = 64;
    assert_ok(probe(PROBE_STRIDED_LOADS, 32, 1, false));
    const tp_traffic loads = {.accesses = 256,
                              .bytes = 4096,
                              .instructions = 4,
                              .line_requests = 128, /* lanes lie 32 bytes apart */
                              .block_lines = 64,
                              .block_used_bytes = 2048};
    assert_memory_equal(&controls->loads, &loads, sizeof loads);
    const tp_traffic stores = {128, 512, 2, 8, 8, 512};
    assert_memory_equal(&controls->stores, &stores, sizeof stores);
    assert_int_equal(controls->blocks_run, 1);

    *controls = (tp_emu_controls){.line_bytes = 64};
    assert_ok(probe(PROBE_STRIDED_LOADS, 4, 1, false)); /* overlapping, and across lines */
    assert_int_equal(controls->loads.accesses, 256);
    assert_int_equal(controls->loads.line_requests, 4 * 5);
    assert_int_equal(controls->loads.block_lines, 9);
    assert_int_equal(controls->loads.block_used_bytes, 512 + 12);
}

TEST(a_wave_passes_a_mark_as_often_as_its_busiest_lane) {
    use("emu:gfx942");
    controls->line_bytes = 64;
    assert_ok(probe(PROBE_MARKS, 0, 1, false));
    assert_string_equal(controls->mark[0].name, "loop");
    assert_int_equal(controls->mark[0].wave_passes, 63 + 127);
    assert_string_equal(controls->mark[1].name, "branch");
    assert_int_equal(controls->mark[1].wave_passes, 1);
}

TEST(nvidia_needs_natural_alignment) {
    use("emu:sm_90");
    assert_ok(probe(PROBE_STRIDED_LOADS, 16, 1, false));
    assert_fails(probe(PROBE_STRIDED_LOADS, 8, 1, false), TILEPOOL_FAILED, "misaligned");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shuffles_stay_in_a_wave_and_barriers_join_waves),
        cmocka_unit_test(amd_mirrors_lanes_where_its_shim_does),
        cmocka_unit_test(a_vote_spans_the_lanes_of_a_wave_that_have_not_ended),
        cmocka_unit_test(lanes_vote_apart_in_branches_and_together_after_them),
        cmocka_unit_test(a_race_reads_poison_in_the_other_order),
        cmocka_unit_test(what_would_hang_a_gpu_fails),
        cmocka_unit_test(any_one_block_runs_as_part_of_its_launch),
        cmocka_unit_test(traffic_is_counted_by_instruction_and_by_block),
        cmocka_unit_test(a_wave_passes_a_mark_as_often_as_its_busiest_lane),
        cmocka_unit_test(nvidia_needs_natural_alignment)};
    return cmocka_run_group_tests(tests, compile_probe, clean_up);
}
