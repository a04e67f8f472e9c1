/* A thread may flush tiny numbers to zero, round another way or trap. Plans and kernels are written
 * for IEEE's default mode, so they get it, whichever thread they run on. */
#ifndef TP_FLOAT_MODE_H
#define TP_FLOAT_MODE_H

#include <fenv.h>
#include <stdbool.h>

typedef struct tp_float_mode {
    bool changed;
    fenv_t callers;
} tp_float_mode;

static inline tp_float_mode tp_float_mode_enter(void) {
    tp_float_mode mode = {.changed = true};
#ifdef __x86_64__
    /* Setting the mode stalls the processor, so a small run should not do it for nothing. */
    enum { CONTROL_BITS = 0xffc0, DEFAULT_CONTROL = 0x1f80 };
    mode.changed = (__builtin_ia32_stmxcsr() & CONTROL_BITS) != DEFAULT_CONTROL;
#endif
    if (mode.changed) {
        fegetenv(&mode.callers);
        fesetenv(FE_DFL_ENV);
    }
    return mode;
}

static inline void tp_float_mode_leave(const tp_float_mode *mode) {
    if (mode->changed)
        fesetenv(&mode->callers);
}

#endif
