/* The `emu` device, which runs a GPU's kernels lane by lane on the host. */
#ifndef TP_EMU_H
#define TP_EMU_H

#include "src/backend/backend.h"
#include "src/backend/emulator/controls.h"

/* Returns the controls of an `emu` device. Changes apply to its later launches. */
tp_emu_controls *tp_emu_controls_of(tp_device *device);

#endif
