/* Generic kernels have every choice as an argument, the element types too. */
#ifndef TP_GENERIC_H
#define TP_GENERIC_H

#include "src/pass/pipeline.h"

/* The generic kernel that has the pipeline, lanes and direction of `key`. */
tp_key tp_generic_key_like(const tp_key *key, const tp_pass *pass, const tp_pipeline_def *pipeline);

#endif
