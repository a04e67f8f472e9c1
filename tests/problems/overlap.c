/* Offsets name elements only where x does not overlap itself, and no output overlaps an input. */
#include "problems/overlap.h"
#include "src/harness/harness.h"
#include "src/reference/walk.h"
#include "tests/support/check.h"

static bool visits_an_offset_twice(const tp_tensor *tensor) {
    bool seen[1024] = {0};
    for (tp_walk walk = tp_walk_start(tensor, 3, TILEPOOL_CHANNELS_FIRST, 0); walk.left;
         tp_walk_next(&walk)) {
        if (seen[walk.offset])
            return true;
        seen[walk.offset] = true;
    }
    return false;
}

TEST(the_search_agrees_with_visiting_every_element) {
    enum { TENSORS = 20000 };
    uint64_t seed = 1;
    int overlapping = 0;
    for (int i = 0; i < TENSORS; i++) {
        tp_tensor tensor;
        for (int a = 0; a < 5; a++) {
            tensor.extent[a] = 1 + (int64_t)(tp_random(&seed) % 4);
            tensor.stride[a] = 1 + (int64_t)(tp_random(&seed) % 60);
        }
        const bool twice = visits_an_offset_twice(&tensor);
        assert_int_equal(tp_self_overlap(&tensor), twice ? TP_OVERLAPS : TP_DISJOINT);
        overlapping += twice;
    }
    assert_in_range(overlapping, TENSORS / 4, TENSORS * 3 / 4);
}

enum { BUFFER_BYTES = 4096 };

/* Sets `bit` in each byte of the tensor. Returns whether one had another bit. */
static bool paint(tp_placed placed, unsigned char bit) {
    tp_tensor used = *placed.tensor;
    used.extent[0] = placed.batch;
    bool met = false;
    for (tp_walk walk = tp_walk_start(&used, 3, TILEPOOL_CHANNELS_FIRST, 0); walk.left;
         tp_walk_next(&walk)) {
        unsigned char *element = (unsigned char *)placed.origin + walk.offset * placed.element_size;
        for (int i = 0; i < placed.element_size; i++)
            met |= (element[i] |= bit) != bit;
    }
    return met;
}

TEST(two_tensors_overlap_if_they_share_a_byte) {
    enum { PAIRS = 20000 };
    uint64_t seed = 1;
    int overlapping = 0;
    for (int i = 0; i < PAIRS; i++) {
        unsigned char buffer[BUFFER_BYTES] = {0};
        tp_tensor tensor[2];
        tp_placed placed[2];
        for (int t = 0; t < 2; t++) {
            for (int a = 0; a < 5; a++) {
                tensor[t].extent[a] = 1 + (int64_t)(tp_random(&seed) % 3);
                tensor[t].stride[a] = ((int64_t)(tp_random(&seed) % 15) - 7) * (1 + i % 5);
            }
            placed[t] = (tp_placed){&tensor[t], buffer + BUFFER_BYTES / 2 + tp_random(&seed) % 200,
                                    1 << tp_random(&seed) % 3,
                                    1 + (int64_t)(tp_random(&seed) % tensor[t].extent[0])};
        }
        paint(placed[0], 1);
        const bool met = paint(placed[1], 2);
        assert_int_equal(tp_mutual_overlap(placed[0], placed[1]), met ? TP_OVERLAPS : TP_DISJOINT);
        overlapping += met;
    }
    assert_in_range(overlapping, PAIRS / 4, PAIRS * 3 / 4);
}

/* Every second and every fourth token of long sequences, which have 48 of 64 channels. */
TEST(long_slices_that_interleave_are_told_apart) {
    static const float buffer[128];
    const tp_tensor x = {{8, 48, 1, 1, 1 << 23}, {1 << 30, 1, 0, 0, 128}, 4};
    const tp_tensor y = {{8, 48, 1, 1, 1 << 22}, {1 << 30, 1, 0, 0, 256}, 4};
    for (int shift = 47; shift <= 81; shift++)
        assert_int_equal(
            tp_mutual_overlap((tp_placed){&x, buffer, 4, 8}, (tp_placed){&y, buffer + shift, 4, 8}),
            shift == 47 || shift == 81 ? TP_OVERLAPS : TP_DISJOINT);
}

static tilepool_status parse(const char *line) {
    tilepool_job *job = NULL;
    const tilepool_status status = tilepool_job_parse(line, &job);
    tilepool_job_destroy(job);
    return status;
}

#define OFFSETS "--window 2 --index-mode offset "

TEST(offsets_into_an_x_that_overlaps_itself_are_refused) {
    assert_fails(parse(OFFSETS "--shape 1x1x4x4 --x-strides 1x1x1x1 --grad"), TILEPOOL_INVALID,
                 "overlap");
    assert_fails(parse(OFFSETS "--shape 1x3x8 --x-strides 99x7x1"), TILEPOOL_INVALID, "99x7x1");
    assert_fails(parse(OFFSETS "--shape 1x1x4x4 --x-strides 1x1x300x200"), TILEPOOL_INVALID,
                 "overlap");
    assert_fails(parse(OFFSETS "--shape 1x1x4000000x4000000 --x-strides 1x1x4000002x4000001"),
                 TILEPOOL_UNSUPPORTED, "too many ways");
}

TEST(other_strides_and_other_modes_are_taken) {
    assert_ok(parse(OFFSETS "--shape 1x1x2x3 --x-strides 1x1x3x2"));
    assert_ok(parse(OFFSETS "--shape 0x2x4x4 --x-strides 1x1x1x1"));
    assert_ok(parse(OFFSETS "--shape 4096x4096x4096x4096 --layout nhwc"));
    assert_ok(parse("--window 2 --index-mode flat --shape 1x1x4x4 --x-strides 1x1x1x1"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_search_agrees_with_visiting_every_element),
        cmocka_unit_test(two_tensors_overlap_if_they_share_a_byte),
        cmocka_unit_test(long_slices_that_interleave_are_told_apart),
        cmocka_unit_test(offsets_into_an_x_that_overlaps_itself_are_refused),
        cmocka_unit_test(other_strides_and_other_modes_are_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
