/* A fuzz target aborts on an input that breaks a promise. */
#ifndef TP_FUZZ_TARGET_H
#define TP_FUZZ_TARGET_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#endif
