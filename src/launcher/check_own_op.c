/* A launcher is compiled with its user's flags, under which some mistakes in an operation give
 * wrong numbers in silence. So the operation is first compiled here, as a plan on a CPU would do
 * it. */
#include "problems/error.h"
#include "problems/op_log.h"
#include "src/compiler/c_compiler.h"
#include "src/generator/generator.h"
#include "src/launcher/checks.h"
#include "src/policy/schedule.h"
#include "src/policy/stored_choice.h"

#include <stdlib.h>

static tilepool_status compile_for_cpu(tp_job job) {
    tp_chip cpu;
    tp_schedule schedule;
    const char *compiler;
    char identity[TP_IDENTITY_CAPACITY], *source, *object = NULL;
    size_t size;
    tp_job_clear_choice(&job);
    TP_TRY(tp_chip_find(tp_cpu_levels[0], &cpu));
    TP_TRY(tp_c_compiler_find(&cpu, &compiler, identity));
    TP_TRY(tp_schedule_job(&job, &cpu, TP_FITTED, &schedule));
    if (!schedule.count)
        return TILEPOOL_OK;
    TP_TRY(tp_generate(&schedule.launch[0].key, &cpu, &source));
    const tilepool_status status = tp_c_compile(compiler, &cpu, source, &object, &size);
    free(object);
    free(source);
    return status;
}

tilepool_status tp_launcher_check_own_op(const tp_job *job) {
    if (job->problem.op != TILEPOOL_OWN || compile_for_cpu(*job) != TP_BAD_SOURCE)
        return TILEPOOL_OK;
    tp_op_shorten_error(&job->op);
    return TILEPOOL_FAILED;
}
