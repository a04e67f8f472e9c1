/* PyTorch's own pooling kernels, called directly. The stable C interface could reach them only
 * through the operators that tilepool has taken over, and would lose the type of an error. */
#ifndef TP_PYTHON_ATEN_OWN_H
#define TP_PYTHON_ATEN_OWN_H

#include "python/native/libtorch.h"

/* The C++ ArrayRef<int64_t>. */
typedef struct tp_aten_span {
    const int64_t *values;
    size_t count;
} tp_aten_span;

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

/* Whether this PyTorch has them all. A C++ symbol spells out its arguments' types, so one whose
 * arguments have changed is not found. */
bool tp_aten_own_find(tp_aten_form form);

/* Gives the new tensors to `results`, which hold undefined ones. A C++ exception may pass. */
void tp_aten_own_run(tp_aten_form form, const tp_aten_call *call,
                     tp_torch_tensor *const tensors[TP_ATEN_TENSORS],
                     const tp_aten_span lists[TP_ATEN_LISTS], tp_torch_tensor *const results[2]);

#endif
