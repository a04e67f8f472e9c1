/* What the choice of a GPU's pipeline and the settings of `stage` share. */
#ifndef TP_GPU_CHOICE_H
#define TP_GPU_CHOICE_H

#include "src/pass/choice.h"

/* Of the 128 registers that leave room for four waves on a SIMD, these may hold packs. */
enum { TP_PACK_REGISTERS = 80 };

int64_t tp_usual_width(const tp_pass *pass, tp_pipeline pipeline);

/* The bytes of x or dx in a pack of this width. */
int64_t tp_pack_bytes(const tp_pass *pass, int64_t width);

/* The sources in a row of a strip. */
int64_t tp_source_columns(const tp_pass *pass, int64_t columns);

/* The registers that a strip's pending rows and one row of terms take. */
int64_t tp_strip_registers(const tp_pass *pass, int64_t width, int64_t columns);

/* Whether `strip` or `rows` suits the window, and fits the registers. */
bool tp_should_roll(const tp_pass *pass, int64_t width);

/* Fills in the knobs that are still 0. Returns whether a tile with long runs then fits. */
bool tp_choose_stage(const tp_pass *pass, tp_choice *choice);

/* Whether the policy's own settings give a tile that is worth staging. */
bool tp_can_stage(const tp_pass *pass);

#endif
