/* Lists the generic kernels of a chip, which between them run every job. */
#pragma once

#include "src/pass/pipeline.h"

enum { TP_MAX_GENERIC_KEYS = 40 };

/* Returns how many there are. The first is that of a forward pass in f32. */
int tp_generic_keys(const tp_chip *chip, tp_key keys[TP_MAX_GENERIC_KEYS]);
