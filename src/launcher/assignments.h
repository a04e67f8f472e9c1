/* Writes a struct of the library as C statements, one for each field that is not zero. */
#ifndef TP_LAUNCHER_ASSIGNMENTS_H
#define TP_LAUNCHER_ASSIGNMENTS_H

#include "problems/job.h"
#include "src/pass/pipeline.h"

#include <stdio.h>

/* The statements assign through `job`. They leave out its block shape and its pipeline. */
void tp_write_job(FILE *out, const tp_job *job);

/* The statements assign through `launch` what tp_bind_arguments reads. */
void tp_write_launch(FILE *out, const tp_launch *launch);

#endif
