/* What `cpu` and the emulator share: the C compiler's own mathematics. */
#pragma once

#define tp_pow_f32 __builtin_powf
#define tp_pow_f64 __builtin_pow
#define tp_exp_f64 __builtin_exp
#define tp_log_f32 __builtin_logf
#define tp_log_f64 __builtin_log
#define tp_sqrt_f32 __builtin_sqrtf
#define tp_sqrt_f64 __builtin_sqrt
