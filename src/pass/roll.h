/* What the pipelines that roll down H (pipeline/roll/) share. */
#ifndef TP_ROLL_H
#define TP_ROLL_H

#include "src/pass/launch.h"

const char *tp_roll_refusal(const tp_pass *pass);

bool tp_cpu_should_roll(const tp_pass *pass);

/* Bands of equal length, none longer than `most`. */
int64_t tp_even_band(const tp_pass *pass, int64_t most);

/* A work item is a band of `windows` packs side by side, for each of `group` packs of channels. */
void tp_lay_out_roll(const tp_pass *pass, int64_t band, int64_t windows, int64_t group,
                     tp_work *work, tp_launch *launch);

#endif
