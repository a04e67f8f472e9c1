"""The calls that tilepool's functions and modules hand to PyTorch's operators, by a fixed rule.

tilepool's own operators cost tens of microseconds in Python, which a small tensor never earns back.
"""

from typing import Any

import torch
from torch import Tensor
from torch._C import _are_functorch_transforms_active as in_a_transform
from torch.compiler import is_dynamo_compiling

# In elements. With channels last PyTorch's kernels are about ten times as quick.
SMALL, SMALL_IN_OTHER_LAYOUTS = 2**15, 2**19
enabled = True  # tests of tilepool's own operators turn it off

_TYPES = torch.float32, torch.float64  # narrower ones are rounded differently


def if_quicker(function: Any, x: Any, arguments: tuple[Any, ...], is_mean: bool = False) -> Any:
    """The result of PyTorch's function, or None if the call is tilepool's.

    A global average is a mean to PyTorch, which is as quick at any size and keeps nothing.
    """
    if is_dynamo_compiling() or type(x) is not Tensor or in_a_transform():
        return None
    if not (x.is_cpu and x.dtype in _TYPES and enabled):
        return None
    count = x.numel()
    if count == 0:  # a mean would be NaN
        return None
    if count > SMALL and not is_mean and (count > SMALL_IN_OTHER_LAYOUTS or x.is_contiguous()):
        return None
    # PyTorch keeps its input for backward, but tilepool's callers are free to overwrite theirs.
    if x.requires_grad and not is_mean:
        x = x.clone()
    try:
        return function(x, *arguments)
    except (RuntimeError, TypeError, ValueError, IndexError):
        return None  # tilepool takes more kinds of argument, and has errors of its own
