/* A sweep gives each pipeline of a device, and the policy's own choice, a series of small jobs.
 * Each job differs as much as it can from the earlier ones. */
#ifndef TP_SWEEP_H
#define TP_SWEEP_H

#include "problems/text.h"
#include "src/chip/chip.h"
#include "src/policy/pipelines.h"

typedef enum tp_mode { TP_MODE_FORWARD, TP_MODE_INDICES, TP_MODE_BACKWARD, TP_MODES } tp_mode;

/* Each pipeline has a row, and one more row is for the policy's own choice. */
enum { TP_ROW_OF_POLICY = TP_PIPELINES, TP_SWEEP_ROWS };

/* A job is one value of each trait: its window and shape, layout, type and operation. */
enum { TP_TRAITS = 4, TP_MAX_TRAIT_VALUES = 24, TP_MAX_SWEEP_JOBS = 1024 };

typedef struct tp_trait_uses {
    int count[TP_TRAITS][TP_MAX_TRAIT_VALUES];
} tp_trait_uses;

/* Initialise only its chip. */
typedef struct tp_sweep {
    const tp_chip *chip;
    tp_trait_uses uses;
    struct {
        tp_trait_uses uses;
        bool spent[TP_MAX_SWEEP_JOBS]; /* given out, or refused */
    } cell[TP_SWEEP_ROWS][TP_MODES];
} tp_sweep;

/* Gives the problem line of the next job that the row accepts in this mode, or returns false if
 * there is none. */
bool tp_sweep_next(tp_sweep *sweep, int row, tp_mode mode, tp_text *line);

#endif
