#include "problems/error.h"
#include "src/policy/launches.h"

static bool is_best(const tp_pass *pass) {
    return tp_has_boxes(&pass->window);
}

static const char *refusal(const tp_pass *pass) {
    return is_best(pass) ? NULL : "is for boxes";
}

static void choose(const tp_pass *pass, tp_choice *choice) {
    (void)pass, (void)choice;
}

static tilepool_status add_launches(const tp_pass *pass, tp_choice *choice, tp_schedule *schedule) {
    (void)pass, (void)choice, (void)schedule;
    return tp_fail(TILEPOOL_UNSUPPORTED, "pipeline roi has no kernel yet");
}

const tp_pipeline_def tp_pipeline_roi = {.name = "roi",
                                         .purpose = "RoI pool and RoI align",
                                         .supports = TP_BOXES_AS_WINDOWS,
                                         .refusal = refusal,
                                         .cpu = {.is_best = is_best, .choose = choose},
                                         .gpu = {.is_best = is_best, .choose = choose},
                                         .add_launches = add_launches};
