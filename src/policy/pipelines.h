/* The pipelines of pipeline/list.h, and the pick among them. */
#ifndef TP_PIPELINES_H
#define TP_PIPELINES_H

#include "pipeline/list.h"
#include "src/pass/pipeline.h"

#define TP_NUMBER(name, NAME) TP_PIPELINE_##NAME,
typedef enum tp_pipeline { TP_EACH_PIPELINE(TP_NUMBER) TP_PIPELINES } tp_pipeline;
#undef TP_NUMBER

extern const tp_pipeline_def *const tp_pipelines[TP_PIPELINES];

static inline const char *tp_pipeline_name(tp_pipeline pipeline) {
    return tp_pipelines[pipeline]->name;
}

/* Why a pipeline cannot run a pass, or NULL. */
const char *tp_refusal(const tp_pipeline_def *pipeline, const tp_pass *pass);

const tp_pipeline_def *tp_best_pipeline(const tp_pass *pass);

/* Returns the first pipeline that supports a feature, or else `span`. */
const tp_pipeline_def *tp_pipeline_with(unsigned feature);

#endif
