#include "src/pass/running_sums.h"

#include "src/pass/packs.h"

enum {
    MAX_STRIDE = 4,      /* since it is unrolled */
    MAX_TAPS = 1 << 20,  /* so that the remainder in tp_whole_means fits a float */
    MIN_PACKS_IN_ROW = 8 /* timed: the ends of a shorter row are most of its work */
};

static bool sums_fit_words(const tp_pass *pass) {
    return pass->exact_sums && !pass->backward && pass->choices.op != TILEPOOL_COUNT &&
           !tp_pass_has(pass, TP_SQUARES) && !pass->choices.masked && tp_values(pass) == 1 &&
           pass->operand[TP_INPUT].size <= 2 && tp_largest_sum(pass) <= 0x1p31 &&
           pass->axis[1].length * pass->axis[2].length <= MAX_TAPS;
}

static bool has_plain_windows(const tp_pass *pass) {
    const tp_geometry *across = tp_geometry_on(pass, TP_W), *down = tp_geometry_on(pass, TP_H);
    const int64_t longest = across->stride == 1 ? TP_MAX_BUFFERED_HALO / tp_pixel_channels(pass)
                                                : (int64_t)TP_MAX_DIRECT_SUM;
    return tp_is_regular(pass) && !pass->choices.dilated && !tp_axis_is_reduced(pass, TP_D) &&
           tp_max(across->stride, down->stride) <= MAX_STRIDE && across->length <= longest;
}

bool tp_has_whole_means(const tp_pass *pass) {
    const tp_choices *c = &pass->choices;
    return tp_pass_has(pass, TP_DIVIDES) && c->output_type == c->input_type && !c->ending &&
           !c->least_count && c->divisor != TP_DIVISOR_NUMBER;
}

bool tp_suits_running_sums(const tp_pass *pass) {
    if (!tp_on_cpu(pass) || pass->generic || pass->any_size || !pass->choices.first_pass ||
        !pass->choices.last_pass || !sums_fit_words(pass) || !has_plain_windows(pass))
        return false;
    const int64_t lanes =
        pass->chip->vector_bytes / (tp_has_whole_means(pass) ? 4 : pass->lane_bytes);
    const int64_t channels = tp_pixel_channels(pass);
    return channels <= lanes && (pass->contiguous_axis != TP_C || tp_has_dense_pixels(pass)) &&
           tp_output_extent(pass, TP_W) * channels >= MIN_PACKS_IN_ROW * lanes;
}
