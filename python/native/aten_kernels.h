/* tilepool as the kernel of PyTorch's pooling operators, with no Python in a call. */
#ifndef TP_PYTHON_ATEN_KERNELS_H
#define TP_PYTHON_ATEN_KERNELS_H

#include <stdbool.h>

/* Takes over the operators for the CPU or for GPUs. Returns false if this PyTorch does not let C do
 * so. */
bool tp_aten_register(bool gpu);

/* Gives back all that were taken over. */
void tp_aten_unregister(void);

#endif
