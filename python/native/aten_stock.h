/* PyTorch's stock pooling kernels, called directly. The stable C interface could reach them only
 * through the operators that tilepool has taken over, and would lose the type of an error. */
#ifndef TP_PYTHON_ATEN_STOCK_H
#define TP_PYTHON_ATEN_STOCK_H

#include "python/native/libtorch.h"

/* This has the layout of PyTorch's IntArrayRef. */
typedef struct tp_torch_int_array {
    const int64_t *values;
    size_t count;
} tp_torch_int_array;

/* The first two operators have a composite form, max_pool2d and max_pool3d, which calls the
 * operator and drops its indices. */
enum { TP_ATEN_COMPOSITES = 2 };
extern const char *const tp_aten_composites[TP_ATEN_COMPOSITES];

typedef enum tp_aten_form {
    TP_ATEN_FOR_CPU,
    TP_ATEN_FOR_GPU,
    TP_ATEN_COMPOSITE,
    TP_ATEN_REDISPATCH /* the composite, or the kernel that the tensor's backend has in its place */
} tp_aten_form;

static inline bool tp_aten_is_composite(tp_aten_form form) {
    return form == TP_ATEN_COMPOSITE || form == TP_ATEN_REDISPATCH;
}

/* Returns whether PyTorch has them all. A C++ symbol spells out its arguments' types, so one whose
 * arguments have changed is not found. */
bool tp_aten_stock_find(tp_aten_form form);

/* Gives the new tensors to `results`, which hold undefined ones. A C++ exception may pass. */
void tp_aten_stock_run(tp_aten_form form, const tp_aten_call *call,
                       tp_torch_tensor *const tensors[TP_ATEN_TENSORS],
                       const tp_torch_int_array lists[TP_ATEN_LISTS],
                       tp_torch_tensor *const results[2]);

#endif
