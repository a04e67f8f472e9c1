/* What the command's verbs share. */
#ifndef TP_COMMAND_H
#define TP_COMMAND_H

#include "problems/list.h"
#include "src/command/messages.h"
#include "src/command/single.h"
#include "src/policy/schedule.h"

#include <stdio.h>

/* The command's own flags, beside those of a problem line. */
typedef enum tp_option {
    TP_OPTION_OUTPUT,
    TP_OPTION_INPUT,
    TP_OPTION_INDICES,
    TP_OPTION_MASK,
    TP_OPTION_PRIOR,
    TP_OPTION_OFFSETS,
    TP_OPTION_STARTS,
    TP_OPTION_ENDS,
    TP_OPTION_BOXES,
    TP_OPTION_OP_FILE,
    TP_OPTION_TARGET,
    TP_OPTION_LAUNCHER,
    TP_OPTION_VERIFY,
    TP_OPTION_SECONDS,
    TP_OPTION_DEVICE,
    TP_OPTION_NO_COMPILE,
    TP_OPTION_CACHE_DIR,
    TP_OPTION_TUNING,
    TP_OPTION_VERBOSE,
    TP_OPTIONS
} tp_option;

typedef struct tp_request {
    tp_flags flags;
    tp_single single;               /* what --layout was before the flags were rewritten */
    const char *option[TP_OPTIONS]; /* NULL if not given, and for a switch that is off */
    const char *file;               /* the word that is not a flag */
    char *op_text;                  /* of --op-file, which flags.own borrows; main frees it */
    tilepool_context *context;      /* once tp_request_open has made it; main destroys it */
} tp_request;

typedef tilepool_status tp_verb(tp_request *request);
tp_verb tp_verb_run, tp_verb_grad, tp_verb_unpool, tp_verb_shape, tp_verb_gen, tp_verb_plan,
    tp_verb_compile, tp_verb_bench, tp_verb_tune, tp_verb_check, tp_verb_devices;

/* Opens --device, or else the first GPU, or else the CPU. */
tilepool_status tp_request_open(tp_request *request);

/* Calls tp_flags_describe, and warns of each flag that has no effect on the job. */
tilepool_status tp_describe_and_warn(const tp_flags *flags, tp_described_job *described);

/* The flags of a verb that reads no files, and their job. For those verbs --indices is a switch. */
tp_flags tp_request_flags(const tp_request *request);
tilepool_status tp_request_job(const tp_request *request, tp_described_job *described);

/* Calls `visit` with that job, or with each of the problem list that the request names. */
tilepool_status tp_request_jobs(const tp_request *request, tp_list_visitor *visit, void *user);

/* If the job is from a problem list and the chip cannot follow its choice, drops that and warns. */
void tp_request_check_choice(const tp_request *request, const tp_chip *chip, tp_job *job);

/* Finds the chip of --target, where `cpu` means the level of this machine's processor. */
tilepool_status tp_request_target(const tp_request *request, tp_chip *chip);

/* The same for a list of up to `most` chips. One that is named twice counts once. */
tilepool_status tp_request_targets(const tp_request *request, tp_chip *chips, int most, int *count);

typedef tilepool_status tp_schedule_visitor(const tp_job *job, const tp_schedule *schedule,
                                            void *user);

/* Schedules each job that is for the chip, as --tuning and --no-compile would have it run. */
tilepool_status tp_request_schedules(const tp_request *request, const tp_chip *chip,
                                     tp_schedule_visitor *visit, void *user);

/* Returns the layout that a flag names, or else `usual`. A wrong name is refused later, with the
 * job. */
tilepool_layout tp_request_layout(const tp_request *request, tp_flag flag, tilepool_layout usual);

void tp_print_help(FILE *out);

#endif
