#include "src/launcher/tables.h"

#include "problems/digest.h"
#include "problems/error.h"
#include "src/generator/operations.h"
#include "src/launcher/assignments.h"

#include <inttypes.h>

void tp_write_counts(FILE *out, const tp_launcher_contents *contents) {
    fprintf(out, "enum { TP_TARGETS = %d, TP_PLAN_LAUNCHES = %d };\n", contents->request->targets,
            (int)tp_max(contents->max_launches, 1));
}

static void write_chip(FILE *out, const tp_chip *chip) {
    fprintf(out,
            "    {.name = \"%s\", .vendor = %s, .wave_width = %d, .compute_units = %d,\n"
            "     .shared_bytes = %d, .block_threads = %d, .vector_bytes = %d},\n",
            chip->name, chip->vendor == TP_VENDOR_CPU ? "TP_VENDOR_CPU" : "TP_VENDOR_AMD",
            chip->wave_width, chip->compute_units, chip->shared_bytes, chip->block_threads,
            chip->vector_bytes);
}

/* ---- With free extents, the policy runs in the header ---- */

static void write_choice(FILE *out, const tp_choice *choice) {
    if (!choice->pipeline) {
        fputs("    {NULL},\n", out);
        return;
    }
    fprintf(out, "    {.pipeline = &tp_pipeline_%s, .knob = {", choice->pipeline->name);
    for (int knob = 0; knob < TP_KNOBS; knob++)
        fprintf(out, "%" PRId64 ", ", choice->knob[knob]);
    const tilepool_block_shape *s = &choice->block_shape;
    fprintf(out, "},\n     .block_shape = {{%d, %d}, {%d, %d}, {%d, %d}, {%d, %d}}},\n",
            s->waves[0], s->waves[1], s->block_tile[0], s->block_tile[1], s->wave_tile[0],
            s->wave_tile[1], s->thread_tile[0], s->thread_tile[1]);
}

static void write_planner_tables(FILE *out, const tp_launcher_contents *contents,
                                 const tp_platform *platform) {
    static const char *const fits[] = {[TP_FITTED] = "TP_FITTED",
                                       [TP_FOR_ANY_SIZE] = "TP_FOR_ANY_SIZE",
                                       [TP_FOR_ANY_JOB] = "TP_FOR_ANY_JOB"};
    fprintf(out, "enum { TP_KERNELS = %d, TP_FITS = %d };\n", contents->kernels, contents->fits);
    fputs("static const tp_fit tp_fits[] = {", out);
    for (int i = 0; i < contents->fits; i++)
        fprintf(out, "%s, ", fits[contents->fit[i]]);
    fputs("};\nstatic const tp_choice tp_forced_choices[] = {\n", out);
    for (int target = 0; target < contents->request->targets; target++)
        write_choice(out, &contents->request->choice[target]);
    fputs("};\nstatic const tp_held_kernel tp_kernels[] = {\n", out);
    for (int number = 0; number < contents->kernels; number++) {
        const tp_launcher_kernel *kernel = &contents->kernel[number];
        fprintf(out,
                "    {.key_digest = %#" PRIx64 "u, .targets = %#x,\n"
                "     .function = (tp_any_function *)%s},\n",
                tp_digest(TP_KEY_BYTES(&kernel->key), TP_KEY_SIZE), kernel->targets,
                platform->function_of(contents, number).chars);
    }
    fputs("    {0}};\n", out);
    fprintf(out, "int tp_generic_facts(int like) {\n    return like & %d ? %d : %d;\n}\n",
            TP_MOMENTS, tp_generic_facts(TP_MOMENTS), tp_generic_facts(0));
}

/* ---- For a fixed shape, it has run already ---- */

static tilepool_status write_fixed_plan(FILE *out, const tp_launcher_contents *contents,
                                        const tp_platform *platform, int target) {
    const tp_launcher_request *request = contents->request;
    tp_schedule schedule;
    TP_TRY(tp_schedule_choice(&request->job, &request->chip[target], &request->choice[target],
                              contents->fit[0], &schedule));
    fprintf(out,
            "  if (target == %d) {\n    plan->count = %d;\n    plan->sub_batch = %" PRId64
            ";\n    plan->workspace_bytes = %" PRId64 ";\n  }\n",
            target, schedule.count, schedule.sub_batch, schedule.workspace_bytes);
    for (int i = 0; i < schedule.count; i++) {
        const int number = tp_kernel_number(contents, &schedule.launch[i].key, target);
        fprintf(out,
                "  if (target == %d) {\n    plan->kernel[%d] = (tp_any_function *)%s;\n"
                "    tp_launch *launch = &plan->launch[%d];\n",
                target, i, platform->function_of(contents, number).chars, i);
        tp_write_launch(out, &schedule.launch[i]);
        fputs("  }\n", out);
    }
    return TILEPOOL_OK;
}

static tilepool_status write_fixed_plans(FILE *out, const tp_launcher_contents *contents,
                                         const tp_platform *platform) {
    fputs("static int tp_lay_out(const int64_t *extent, int target, tp_job *job, tp_plan *plan) {\n"
          "  tp_describe_job(job);\n  memset(plan, 0, sizeof *plan);\n",
          out);
    for (int target = 0; target < contents->request->targets; target++)
        TP_TRY(write_fixed_plan(out, contents, platform, target));
    fputs("  return 0;\n}\n", out);
    return TILEPOOL_OK;
}

tilepool_status tp_write_tables(FILE *out, const tp_launcher_contents *contents,
                                const tp_platform *platform) {
    const tp_launcher_request *request = contents->request;
    fputs("static const tp_chip tp_targets[] = {\n", out);
    for (int target = 0; target < request->targets; target++)
        write_chip(out, &request->chip[target]);
    fputs("};\nstatic void tp_describe_job(tp_job *job) {\n    memset(job, 0, sizeof *job);\n",
          out);
    tp_write_job(out, &request->job);
    fputs("}\n", out);
    platform->write_tables(out, request);
    if (request->free_count == 0)
        return write_fixed_plans(out, contents, platform);
    write_planner_tables(out, contents, platform);
    return TILEPOOL_OK;
}
