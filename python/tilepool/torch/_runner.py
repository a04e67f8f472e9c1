"""Asks the policy in native/aten_policy.c who runs a call, and does as it says."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial, reduce
from typing import Any

import torch
from torch import Tensor
from torch._C import DispatchKey, DispatchKeySet
from torch._C import _are_functorch_transforms_active as in_a_transform
from torch._C._profiler import _RecordFunctionFast
from torch.compiler import is_dynamo_compiling

from .. import _native
from .._native import OPERATOR, PYTORCH
from ._dispatch import is_differentiated

ATEN_OPERATORS = _native.list_operators()

# The dispatch keys below BackendSelect are those of devices and kinds of storage.
BACKEND_KEYS: Any = torch._C._dispatch_keyset_full_after(DispatchKey.BackendSelect)

# With only these keys, PyTorch's dispatcher does nothing but call a CPU kernel.
_PLAIN_NAMES = "CPU", "AutogradCPU", "AutocastCPU", "ADInplaceOrView", "BackendSelect"
_PLAIN_KEYS: Any = reduce(
    DispatchKeySet.__or__, (DispatchKeySet(getattr(DispatchKey, name)) for name in _PLAIN_NAMES)
)


@cache
def open_torch() -> None:
    """Lets the native module call PyTorch, or raises RuntimeError."""
    probe = torch.empty(0, device="cpu")
    keys = [k.raw_repr() for k in (torch._C._dispatch_keys(probe), BACKEND_KEYS, _PLAIN_KEYS)]
    _native.open_torch(os.fsencode(torch._C.__file__), bool(torch.version.hip), probe._cdata, *keys)


# With a PyTorch that cannot be opened, the functions still work, through tilepool's operator.
with suppress(RuntimeError):
    open_torch()


def _launch(plan: Any, like: Tensor, gives_indices: bool) -> Any:
    handle, inputs, shape, strides, workspace_bytes = plan
    new = partial(torch.empty_strided, device=like.device)
    result = new(shape, strides, dtype=like.dtype)
    indices = new(shape, strides, dtype=torch.int64) if gives_indices else None
    workspace = new((workspace_bytes,), (1,), dtype=torch.uint8) if workspace_bytes else None
    results = tuple(0 if t is None else t.data_ptr() for t in (result, indices, workspace))
    stream = torch.cuda.current_stream(like.device).cuda_stream if like.is_cuda else 0
    _native.launch(handle, inputs, results, stream, torch.get_num_threads())
    return (result, indices) if gives_indices else result


def run_for_enable(number: int, arguments: tuple[Any, ...], gives_indices: bool) -> Any:
    """Returns the results of PyTorch's operator, or None if its stock kernel is to run."""
    plain = tuple(given._cdata if isinstance(given, Tensor) else given for given in arguments)
    decision = _native.decide_for_enable(number, plain)
    return None if decision == PYTORCH else _launch(decision, arguments[0], gives_indices)


def _counterpart(kind: str, rank: int, indices: bool) -> tuple[Callable[..., Any], int, bool]:
    """Returns PyTorch's function, the number of the operator behind it, and whether the operator's
    indices are dropped. The functions of torch.nn.functional would add a microsecond of Python."""
    name = f"{kind}_pool{rank}d" + "_with_indices" * (kind == "max" and indices)
    function = getattr(torch, name, None) or getattr(torch._C._nn, name)
    pattern = {"max": "{}_with_indices", "adaptive_avg": "_{}"}.get(kind, "{}")
    number = ATEN_OPERATORS.index(pattern.format(f"{kind}_pool{max(rank, 2)}d"))
    if kind == "adaptive_max" and not indices:
        return lambda x, size: function(x, size)[0], number, True
    return function, number, kind == "max" and not indices


_COUNTERPARTS = {
    (kind, rank, indices): _counterpart(kind, rank, indices)
    for kind in ("max", "avg", "adaptive_max", "adaptive_avg")
    for rank in (1, 2, 3)
    for indices in (False, True)
}


def _is_observed(x: Tensor) -> bool:
    """Returns whether a tracer, a mode or forward autograd would miss a direct launch."""
    keys: Any = torch._C._dispatch_tls_local_include_set()
    has_mode = keys.raw_repr() & ~_PLAIN_KEYS.raw_repr() != 0
    return has_mode or torch.overrides.has_torch_function_unary(x) or is_differentiated(x)


def run_for_function(
    kind: str, rank: int, indices: bool, x: Any, arguments: tuple[Any, ...], is_mean: bool = False
) -> Any:
    """Takes the arguments of PyTorch's function. Returns the results, or None if tilepool's
    operator is to run, as it always does for torch.compile, torch.func and tensor subclasses."""
    if is_dynamo_compiling() or type(x) is not Tensor or in_a_transform():
        return None
    pytorchs, number, drops_indices = _COUNTERPARTS[kind, rank, indices]
    needs_grad = x.requires_grad and torch.is_grad_enabled()
    decision = _native.decide_for_function(
        number, rank == 1, drops_indices, needs_grad, x._cdata, arguments
    )
    if decision == PYTORCH:
        try:
            # PyTorch's pooling keeps its input for backward, but this caller may overwrite it.
            return pytorchs(x.clone() if needs_grad and not is_mean else x, *arguments)
        except TypeError:  # tilepool takes more kinds of integer than PyTorch does.
            return None
    if decision == OPERATOR or _is_observed(x):
        return None
    with _RecordFunctionFast("tilepool::pool"):
        return _launch(decision, x, indices)
