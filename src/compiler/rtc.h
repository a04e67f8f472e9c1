/* The run-time compilers hiprtc and NVRTC, which differ in little but their names. Neither needs a
 * GPU. */
#ifndef TP_RTC_H
#define TP_RTC_H

#include "src/compiler/c_compiler.h"

/* Results are 0 for success, and a program is a pointer. */
typedef struct tp_rtc {
    const char *name;
    char architecture[48]; /* as an option */
    const char *const *options;
    int (*version)(int *major, int *minor);
    const char *(*error_text)(int result);
    int (*create)(void **program, const char *source, const char *name, int header_count,
                  const char **headers, const char **header_names);
    int (*destroy)(void **program);
    int (*compile)(void *program, int option_count, const char **options);
    int (*log_size)(void *program, size_t *size);
    int (*log)(void *program, char *log);
    int (*code_size)(void *program, size_t *size);
    int (*code)(void *program, char *code);
} tp_rtc;

/* The options for AMD chips, which precompiling uses too. The list ends with NULL. */
extern const char *const tp_amd_options[];

/* `runtime` is a function of the vendor's runtime, whose own compiler is preferred, or NULL.
 * `driver_major` is the release of CUDA that the driver is for, or 0. Returns TILEPOOL_UNSUPPORTED
 * if no compiler suits the driver and knows the chip. */
tilepool_status tp_rtc_open_for_driver(const tp_chip *chip, const void *runtime, int driver_major,
                                       tp_rtc *rtc, char identity[TP_IDENTITY_CAPACITY]);

/* Opens a compiler for code that will not be loaded, so that no driver has to suit it. */
static inline tilepool_status tp_rtc_open(const tp_chip *chip, const void *runtime, tp_rtc *rtc,
                                          char identity[TP_IDENTITY_CAPACITY]) {
    return tp_rtc_open_for_driver(chip, runtime, 0, rtc, identity);
}

/* Makes a code object or a cubin, which the caller frees. `warned`,
 * unless NULL, says whether the compiler printed anything, which tilepool_error() then holds. */
tilepool_status tp_rtc_compile(const tp_rtc *rtc, const char *source, bool *warned, char **code,
                               size_t *size);

#endif
