/* The one rule for who runs a pooling of PyTorch's tensors.
 *
 *     enable()'s kernels ---+              +--> PyTorch's stock kernel
 *                           +--> policy ---+--> a plan of tilepool's, launched at once
 *     tilepool.torch's -----+              +--> the operator tilepool::pool (functions only),
 *     functions                                 which autograd and tracing can see
 *
 * It needs neither a lock nor Python, and never reads a clock. */
#ifndef TP_PYTHON_ATEN_POLICY_H
#define TP_PYTHON_ATEN_POLICY_H

#include "python/native/aten_decisions.h"

/* Counts the call and says who runs it. The answer depends only on the call, on the kernels that
 * are built in, and on whether the machine can compile. The caller releases it. Returns NULL if
 * memory ran out. */
tp_aten_decision *tp_aten_decide(const tp_aten_call *call);

#endif
