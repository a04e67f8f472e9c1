/* Stands in for the library's own kernels when it is built with TILEPOOL_PRECOMPILE=OFF. */
#include "src/cache/table.h"

const tilepool_kernel_table tp_builtin_kernels = {.text_hash = ""};
