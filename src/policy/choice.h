/* Reads and writes the choice of a pipeline and its knobs, whose text is NAME[:k=v,...]. */
#ifndef TP_CHOICE_H
#define TP_CHOICE_H

#include "problems/text.h"
#include "src/policy/pipelines.h"

/* Reads what the job forces through its pipeline text and its block shape. */
tilepool_status tp_choice_of_job(const tp_job *job, const tp_chip *chip, tp_choice *choice);

void tp_choice_text(const tp_choice *choice, char text[TP_PIPELINE_CAPACITY]);

/* Lists a pipeline's knobs, as in "width, band". */
tp_text tp_knob_names(const tp_pipeline_def *pipeline);

#endif
