/* Generic kernels are `span` with every choice as an argument, the element types too. */
#ifndef TP_GENERIC_H
#define TP_GENERIC_H

#include "src/pass/pipeline.h"

/* The generic kernel that has the lanes and direction of `key`. */
tp_key tp_generic_key_like(const tp_key *key, const tp_chip *chip, bool channels_last);

/* The keys of the generic kernels, for `number` from 0 until it returns false. */
bool tp_generic_key(const tp_chip *chip, int number, tp_key *key);

#endif
