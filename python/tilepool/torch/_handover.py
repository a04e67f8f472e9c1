"""The calls that tilepool's functions and modules keep from its own operators, by a fixed rule.

Those cost tens of microseconds in Python. A small tensor never earns that back, so it is PyTorch's.
A larger one that needs no derivative takes the plan that it would have under enable(). No call is
PyTorch's unless its answer would be tilepool's, or the size of a batch would change a result.
"""

import math
from typing import Any

import torch
from torch import Tensor
from torch._C import DispatchKey
from torch._C import _are_functorch_transforms_active as in_a_transform
from torch._C._profiler import _RecordFunctionFast
from torch.compiler import is_dynamo_compiling

from . import _routes
from ._dispatch import is_differentiated
from ._layout import suggests_channels_last

# In elements. With channels last PyTorch's kernels are about ten times as quick.
SMALL, SMALL_IN_OTHER_LAYOUTS, SMALL_FOR_A_ROUTE_IN_OTHER_LAYOUTS = 2**15, 2**19, 2**17
enabled = True  # tests of tilepool's own operators turn it off

_TYPES = torch.float32, torch.float64  # narrower ones are rounded differently

# PyTorch adds one term after another. In f32, this many stay within tilepool's error of 1e-5.
_MOST_TERMS = 150

# PyTorch's functions, by rank.
_nn: Any = torch._C._nn
MAX = None, torch.max_pool1d, torch.max_pool2d, torch.max_pool3d
MAX_WITH_INDICES = (
    None,
    torch.max_pool1d_with_indices,
    _nn.max_pool2d_with_indices,
    _nn.max_pool3d_with_indices,
)
AVG = None, torch.avg_pool1d, _nn.avg_pool2d, _nn.avg_pool3d
ADAPTIVE_MAX = None, torch.adaptive_max_pool1d, _nn.adaptive_max_pool2d, _nn.adaptive_max_pool3d
ADAPTIVE_AVG = None, torch.adaptive_avg_pool1d, _nn.adaptive_avg_pool2d, _nn.adaptive_avg_pool3d
_RANKS = {
    functions[rank]: rank
    for functions in (MAX, MAX_WITH_INDICES, AVG, ADAPTIVE_MAX, ADAPTIVE_AVG)
    for rank in (1, 2, 3)
}

# The operator behind each function, its rank, and how many of its arguments are sizes.
_OPERATORS = {
    torch.max_pool2d: ("max_pool2d_with_indices", 2, 4),
    torch.max_pool3d: ("max_pool3d_with_indices", 3, 4),
    _nn.max_pool2d_with_indices: ("max_pool2d_with_indices", 2, 4),
    _nn.max_pool3d_with_indices: ("max_pool3d_with_indices", 3, 4),
    _nn.avg_pool2d: ("avg_pool2d", 2, 3),
    _nn.avg_pool3d: ("avg_pool3d", 3, 3),
}

_PLAIN_KEYS = torch._C.DispatchKeySet(DispatchKey.CPU)
for _name in ("AutogradCPU", "AutocastCPU", "ADInplaceOrView", "BackendSelect"):
    _PLAIN_KEYS = _PLAIN_KEYS.add(getattr(DispatchKey, _name))


def _is_unobserved(x: Tensor) -> bool:
    """Whether PyTorch's dispatcher would do nothing but call a CPU kernel on x's memory."""
    keys: Any = torch._C._dispatch_keys(x) | torch._C._dispatch_tls_local_include_set()
    is_plain = keys.raw_repr() & ~_PLAIN_KEYS.raw_repr() == 0
    return is_plain and not torch.overrides.has_torch_function_unary(x) and not is_differentiated(x)


def _by_route(function: Any, x: Tensor, arguments: tuple[Any, ...]) -> Any:
    name, rank, count = _OPERATORS[function]
    sizes = [list(v) if type(v) in (tuple, list) else [v] * rank for v in arguments[:count]]
    flags = arguments[count:]
    if not all(type(n) is int and 0 <= n < 2**31 for size in sizes for n in size):
        return None
    if not all(type(flag) is bool for flag in flags):
        return None
    gives_indices = function.__name__.endswith("with_indices")
    with _RecordFunctionFast("tilepool::pool"):
        return _routes.run(
            _routes.operators().index(name),
            [x, *sizes, *flags, None],  # an average's last argument is its divisor
            gives_indices,
            reported=False,
            drops_indices=name.startswith("max") and not gives_indices,
        )


def _answers_agree(function: Any, x: Tensor, size: Any) -> bool:
    """`size` is the window, or an adaptive output. One that makes no sense may raise."""
    rank = _RANKS[function]
    is_max = function is not AVG[rank] and function is not ADAPTIVE_AVG[rank]
    # With channels last, PyTorch's index for a window of -inf may lack its depth.
    is_3d_max = function is MAX[3] or function is MAX_WITH_INDICES[3]
    if is_3d_max and (not x.is_contiguous() or (x.dim() == 5 and suggests_channels_last(x))):
        return False
    if is_max and not x.requires_grad:
        return True
    # What is left adds terms: a window's taps, or the gradients of the windows that share a tap.
    sizes = (size,) * rank if type(size) is int else (tuple(size) * rank)[:rank]
    if function is ADAPTIVE_MAX[rank]:
        sizes = tuple(o // n + 2 for o, n in zip(sizes, x.shape[-rank:], strict=True))
    elif function is ADAPTIVE_AVG[rank]:
        # PyTorch divides by each of a window's lengths, and only a power of two does not round.
        sizes, rests = zip(*map(divmod, x.shape[-rank:], sizes), strict=True)
        if any(rests) or sum(n & (n - 1) != 0 for n in sizes) > 1:
            return False
    return bool(math.prod(sizes) <= _MOST_TERMS)


def if_quicker(function: Any, x: Any, arguments: tuple[Any, ...], is_mean: bool = False) -> Any:
    """What PyTorch's function gives, or None if the call is for tilepool's own operator.

    A global average is a mean to PyTorch, which is as quick at any size and keeps nothing.
    """
    if is_dynamo_compiling() or type(x) is not Tensor or in_a_transform():
        return None
    if not (x.is_cpu and x.dtype in _TYPES and enabled):
        return None
    count = x.numel()
    if count == 0:  # a mean would be NaN
        return None
    if count > SMALL and not is_mean:
        contiguous = x.is_contiguous()
        may_route = contiguous or count > SMALL_FOR_A_ROUTE_IN_OTHER_LAYOUTS
        if may_route and function in _OPERATORS and _is_unobserved(x):
            results = _by_route(function, x, arguments)
            if results is not None:
                return results
        if contiguous or count > SMALL_IN_OTHER_LAYOUTS:
            return None
    try:
        if is_mean:
            return function(x, *arguments)
        if not _answers_agree(function, x, arguments[0]):
            return None
        # PyTorch keeps its input for backward, but tilepool's callers are free to overwrite theirs.
        return function(x.clone() if x.requires_grad else x, *arguments)
    except (RuntimeError, TypeError, ValueError, IndexError, ZeroDivisionError):
        return None  # tilepool takes more kinds of argument, and has errors of its own
