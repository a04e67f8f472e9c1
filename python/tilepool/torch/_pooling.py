"""Max, average, adaptive and lp pooling at any rank, for the functions and modules."""

import math
from collections.abc import Sequence
from operator import index
from typing import Any

import torch
from torch import Tensor

from ._arguments import (
    OutputSize,
    Padding,
    Power,
    Size,
    as_python,
    check_rank,
    check_tensor,
    check_tensor_mask,
    is_same,
    read_per_axis,
    read_window,
)
from ._conventions import autocast_widens, run_operator
from ._dispatch import is_differentiated
from ._runner import run_for_function


def max_pool(
    rank: int,
    x: Tensor,
    kernel_size: Size,
    stride: Size | None,
    padding: Padding,
    dilation: Size,
    ceil_mode: bool,
    return_indices: bool,
    mask: Tensor | None = None,
    op: str = "max",
) -> Any:
    if op == "max" and mask is None:
        arguments = kernel_size, () if stride is None else stride, padding, dilation, ceil_mode
        y = run_for_function("max", rank, bool(return_indices), x, arguments)
        if y is not None:
            return y
    geometry = read_window(rank, x, kernel_size, stride, padding, dilation)
    ceil = ceil_mode and not is_same(padding)
    return run_operator(x, op, geometry, ceil, indices=return_indices, mask=mask)


def avg_pool(
    rank: int,
    x: Tensor,
    kernel_size: Size,
    stride: Size | None,
    padding: Padding,
    ceil_mode: bool,
    count_include_pad: bool | None,
    divisor_override: int | None = None,
    dilation: Size = 1,
    mask: Tensor | None = None,
) -> Tensor:
    if count_include_pad is None:
        count_include_pad = mask is None
    if mask is None and type(dilation) is int and dilation == 1:  # PyTorch has neither.
        steps = () if stride is None else stride
        arguments: Any = kernel_size, steps, padding, ceil_mode, count_include_pad
        if divisor_override is not None:
            arguments += (divisor_override,)
        result: Tensor | None = run_for_function("avg", rank, False, x, arguments)
        if result is not None:
            return result
    divisor = "padded" if count_include_pad else "valid"
    if divisor_override is not None:
        divisor = str(index(divisor_override))
    geometry = read_window(rank, x, kernel_size, stride, padding, dilation)
    y: Tensor = run_operator(
        x, "avg", geometry, ceil_mode and not is_same(padding), divisor, mask=mask
    )
    return y


def _is_all_ones(size: Any) -> bool:
    if isinstance(size, (tuple, list)):
        return all(_is_all_ones(one) for one in size)
    return isinstance(size, int) and size == 1


def adaptive_pool(
    rank: int,
    op: str,
    x: Tensor,
    output_size: OutputSize,
    return_indices: bool = False,
    mask: Tensor | None = None,
) -> Any:
    if mask is None:
        kind = "adaptive_max" if op == "max" else "adaptive_avg"
        is_mean = op == "avg" and _is_all_ones(output_size)
        y = run_for_function(kind, rank, bool(return_indices), x, (output_size,), is_mean)
        if y is not None:
            return y
    check_tensor(x)
    if x.dim() < rank:
        check_rank(rank, x)
    output_size = as_python(output_size)
    sizes: Any = list(output_size) if isinstance(output_size, Sequence) else [output_size] * rank
    if len(sizes) != rank:
        raise ValueError(f"output_size is {output_size}, but must be one integer or {rank}")
    sizes = [x.shape[axis - rank] if size is None else size for axis, size in enumerate(sizes)]
    sizes = read_per_axis("output_size", sizes, rank, 0)
    geometry: Any = sizes, [], [], []
    usual_axes = rank < x.dim() <= rank + 2
    if op == "avg" and rank > 1 and not usual_axes and all(size == 1 for size in sizes):
        # To PyTorch this is a mean, which takes any number of leading axes.
        leading = x.shape[:-rank]
        planes = x.reshape(math.prod(leading), *x.shape[-rank:])
        if mask is not None:
            check_tensor_mask(mask, x)
            mask = mask.expand(x.shape).reshape(planes.shape)
        return run_operator(planes, op, geometry, False, mask=mask).reshape(*leading, *sizes)
    return run_operator(x, op, geometry, False, indices=return_indices, mask=mask)


def lp_pool(
    rank: int, x: Tensor, norm_type: Power, kernel_size: Size, stride: Size | None, ceil_mode: bool
) -> Tensor:
    check_rank(rank, x)
    learned_p = None
    if isinstance(norm_type, Tensor):
        x = x.to(torch.result_type(x, norm_type))  # as PyTorch's pow does
        # An outer level of torch.func may differentiate what the present one does not.
        if is_differentiated(norm_type) or torch._C._are_functorch_transforms_active():
            learned_p = norm_type
        norm_type = norm_type.detach()
    p = float(norm_type)
    if not abs(p) > 0:
        raise ValueError(f"norm_type is {norm_type}, but must be a number other than 0")
    if abs(p) == math.inf:
        sign = 1 if p > 0 else -1
        best: Tensor = max_pool(rank, sign * x.abs(), kernel_size, stride, 0, 1, ceil_mode, False)
        return sign * best

    # PyTorch's goes through pow, which makes floats of integers and which a GPU's autocast widens.
    on_gpu = x.device.type == "cuda"
    widens = torch.is_autocast_enabled("cuda") if on_gpu else autocast_widens(rank, x)
    wide = x if x.dtype == torch.float64 else x.float()
    if any(step == 0 for step in wide.stride()):  # pow would fill it out, and so decide y's layout
        wide = wide.clone()
    geometry = read_window(rank, x, kernel_size, stride, 0, 1)
    if p == 1 and not ceil_mode and learned_p is None:
        total: Tensor = run_operator(wide, "avg", geometry, False, divisor="1")
        y = total * (total != 0)  # a sum of 0 has no gradient
    else:
        y = run_operator(wide, "lp", geometry, ceil_mode, p=p, learned_p=learned_p)
    return y.to(x.dtype) if x.is_floating_point() and not widens else y
