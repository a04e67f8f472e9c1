"""PyTorch's conventions for pooling at any rank, turned into a Spec."""

import math
from collections.abc import Sequence
from operator import index
from typing import Any

import numpy
import torch
from torch import Tensor

from .._view import check_mask
from . import _lp
from ._dispatch import is_differentiated
from ._handover import ADAPTIVE_AVG, ADAPTIVE_MAX, AVG, MAX, MAX_WITH_INDICES, if_quicker
from ._layout import in_layout, is_only_channels_last, suggests_channels_last
from ._operators import pool, unpool
from ._spec import Spec

Size = int | Sequence[int]
Padding = int | str | Sequence[int | Sequence[int]]
OutputSize = int | Sequence[int | None] | None
Power = float | Tensor


def _integer(name: str, value: Any, least: int) -> Any:
    if not isinstance(value, (int, torch.SymInt)):  # older compilers cannot trace a union
        value = index(value)
    if value < least:
        raise ValueError(f"{name} holds {value}, but must be at least {least}")
    return value


def _plain(value: Any) -> Any:
    """An array or a tensor as a list, or as a number."""
    return value.tolist() if isinstance(value, (Tensor, numpy.ndarray)) else value


def _per_axis(name: str, value: Any, rank: int, least: int = 1) -> list[int]:
    value = _plain(value)
    values = list(value) if isinstance(value, Sequence) else [value]
    if len(values) != 1 and len(values) != rank:  # older compilers' `in` misses a symbolic rank
        raise ValueError(f"{name} is {value}, but must be one integer or {rank}")
    return [_integer(name, v, least) for v in (values * rank)[:rank]]


def _steps(stride: Any, size: list[int]) -> list[int]:
    if stride is None or (isinstance(stride, Sequence) and not stride):
        return size
    return _per_axis("stride", stride, len(size))


def _is_same(padding: Padding) -> bool:
    return isinstance(padding, str) and padding.lower() == "same"


def _same_padding(
    extents: Sequence[int], size: list[int], stride: list[int], dilation: list[int]
) -> list[int]:
    """What gives ceil(extent / stride) outputs. An odd element goes after."""
    reaches = [dilation[a] * (size[a] - 1) + 1 for a in range(len(size))]
    totals = [max(reaches[a] - 1 - (n - 1) % stride[a], 0) for a, n in enumerate(extents)]
    return [total // 2 for total in totals] + [total - total // 2 for total in totals]


def _has_pairs(padding: Any) -> bool:
    return isinstance(padding, (tuple, list)) and any(isinstance(p, (tuple, list)) for p in padding)


def _given_padding(padding: Any, rank: int) -> list[int]:
    """As a Spec has it."""
    if isinstance(padding, str):
        if padding.lower() != "valid":
            raise ValueError(f"padding is {padding!r}, but the only words are 'same' and 'valid'")
        return [0] * rank
    padding = _plain(padding)
    if isinstance(padding, Sequence) and len(padding) != 1 and len(padding) != rank:
        raise ValueError(
            f"padding is {padding}, but must be one integer or {rank}; "
            "unequal padding is a pair for each axis, as in [(1, 2)]"
        )
    if not _has_pairs(padding):
        return _per_axis("padding", padding, rank, 0)
    pairs = [_per_axis("an axis of padding", pair, 2, 0) for pair in (list(padding) * rank)[:rank]]
    return [pair[0] for pair in pairs] + [pair[1] for pair in pairs]


def _sliding(
    rank: int, x: Tensor, kernel_size: Size, stride: Any, padding: Padding, dilation: Size
) -> Any:
    size = _per_axis("kernel_size", kernel_size, rank)
    steps, gaps = _steps(stride, size), _per_axis("dilation", dilation, rank)
    if _is_same(padding):
        _check_rank(rank, x)
        return size, steps, _same_padding(x.shape[-rank:], size, steps, gaps), gaps
    pad = _given_padding(padding, rank)
    if len(pad) == rank and any(pad[axis] > size[axis] // 2 for axis in range(rank)):
        raise ValueError(f"padding is {padding}, more than half of kernel_size {kernel_size}")
    return size, steps, pad, gaps


def _check_tensor(x: Tensor, name: str = "input") -> None:
    if not isinstance(x, Tensor):
        raise TypeError(f"{name} is a {type(x).__name__}, not a tensor")


def _check_rank(rank: int, x: Tensor) -> None:
    _check_tensor(x)
    if not rank < x.dim() <= rank + 2:
        advice = "; input[None, None] adds N and C" if x.dim() == rank else ""
        raise ValueError(
            f"input has shape {list(x.shape)}, not {rank + 1} or {rank + 2} axes{advice}"
        )


def _check_mask(mask: Tensor, x: Tensor) -> None:
    _check_tensor(mask, "mask")
    check_mask(mask.shape, str(mask.dtype), x.shape, "input")


def _autocast_widens(rank: int, x: Tensor) -> bool:
    """On the CPU, PyTorch's autocast runs its 3D pools in f32."""
    narrow = x.dtype in (torch.float16, torch.bfloat16)
    return rank == 3 and narrow and x.device.type == "cpu" and torch.is_autocast_enabled("cpu")


def _run(
    x: Tensor,
    op: str,
    geometry: Any,
    ceil: bool,
    divisor: str = "valid",
    indices: bool = False,
    p: float = 2.0,
    mask: Tensor | None = None,
    learned_p: Tensor | None = None,
) -> Any:
    size, stride, pad, dilation = geometry
    rank, sliding_max = len(size), op in ("max", "min") and len(stride) > 0
    _check_rank(rank, x)
    if mask is not None:
        _check_mask(mask, x)
    if op == "avg" and not x.is_floating_point():
        raise TypeError(f"input holds {x.dtype}, but an average needs a float type")
    if _autocast_widens(rank, x) and not (sliding_max and indices):
        x = x.float()

    batched = x.dim() == rank + 2
    if batched:
        channels_last = suggests_channels_last(x)
    else:
        x = x.unsqueeze(0)
        channels_last = rank == 3 and sliding_max and is_only_channels_last(x)
    # Where PyTorch gives that layout up, pooling in it and then copying y is the quick way.
    if rank == 3:
        is_mean = op == "avg" and not stride and all(n == 1 for n in size)
        keeps_layout = sliding_max or is_mean
    elif rank == 1 and sliding_max and not indices and x.device.type == "cpu":
        keeps_layout = x.requires_grad and torch.is_grad_enabled()
    else:
        keeps_layout = True

    if mask is not None:  # vmap joins its axis to the batch, so the mask needs a whole one
        mask = mask if mask.element_size() == 1 else mask.bool()  # once, and before it is expanded
        mask = (mask if batched else mask.unsqueeze(0)).expand(x.shape[0], *[-1] * (rank + 1))

    mode = "plane" if indices else "none"
    spec = Spec(op, size, stride, pad, dilation, bool(ceil), divisor, mode, channels_last, p)
    if learned_p is None:
        results = pool(x, spec, mask)[: 2 if indices else 1]
    else:
        results = [in_layout(_lp.with_learned_power(x, learned_p, spec), channels_last)]
    if channels_last and not keeps_layout:
        results = [result.clone(memory_format=torch.contiguous_format) for result in results]
    if not batched:
        results = [result.squeeze(0) for result in results]
    return tuple(results) if indices else results[0]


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
    # With more dilation, a window may meet only padding.
    if op == "max" and mask is None and type(dilation) is int and dilation == 1:
        function = (MAX_WITH_INDICES if return_indices else MAX)[rank]
        steps = () if stride is None else stride
        y = if_quicker(function, x, (kernel_size, steps, padding, dilation, ceil_mode))
        if y is not None:
            return y
    geometry = _sliding(rank, x, kernel_size, stride, padding, dilation)
    ceil = ceil_mode and not _is_same(padding)
    return _run(x, op, geometry, ceil, indices=return_indices, mask=mask)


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
    if divisor_override is None and mask is None and type(dilation) is int and dilation == 1:
        arguments = (
            kernel_size,
            () if stride is None else stride,
            padding,
            ceil_mode,
            count_include_pad,
        )
        theirs: Tensor | None = if_quicker(AVG[rank], x, arguments)
        if theirs is not None:
            return theirs
    divisor = "padded" if count_include_pad else "valid"
    if divisor_override is not None:
        divisor = str(index(divisor_override))
    geometry = _sliding(rank, x, kernel_size, stride, padding, dilation)
    y: Tensor = _run(x, "avg", geometry, ceil_mode and not _is_same(padding), divisor, mask=mask)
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
    is_mean = op == "avg" and _is_all_ones(output_size)
    function = (ADAPTIVE_MAX if op == "max" else ADAPTIVE_AVG)[rank]
    y = if_quicker(function, x, (output_size,), is_mean) if mask is None else None
    if y is not None:
        return y[0] if op == "max" and not return_indices else y
    _check_tensor(x)
    if x.dim() < rank:
        _check_rank(rank, x)
    output_size = _plain(output_size)
    sizes: Any = list(output_size) if isinstance(output_size, Sequence) else [output_size] * rank
    if len(sizes) != rank:
        raise ValueError(f"output_size is {output_size}, but must be one integer or {rank}")
    sizes = [x.shape[axis - rank] if size is None else size for axis, size in enumerate(sizes)]
    sizes = _per_axis("output_size", sizes, rank, 0)
    geometry: Any = sizes, [], [], []
    usual_axes = rank < x.dim() <= rank + 2
    if op == "avg" and rank > 1 and not usual_axes and all(size == 1 for size in sizes):
        # To PyTorch this is a mean, which takes any number of leading axes.
        leading = x.shape[:-rank]
        planes = x.reshape(math.prod(leading), *x.shape[-rank:])
        if mask is not None:
            _check_mask(mask, x)
            mask = mask.expand(x.shape).reshape(planes.shape)
        return _run(planes, op, geometry, False, mask=mask).reshape(*leading, *sizes)
    return _run(x, op, geometry, False, indices=return_indices, mask=mask)


def lp_pool(
    rank: int, x: Tensor, norm_type: Power, kernel_size: Size, stride: Size | None, ceil_mode: bool
) -> Tensor:
    _check_rank(rank, x)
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
    widens = torch.is_autocast_enabled("cuda") if on_gpu else _autocast_widens(rank, x)
    wide = x if x.dtype == torch.float64 else x.float()
    if any(step == 0 for step in wide.stride()):  # pow would fill it out, and so decide y's layout
        wide = wide.clone()
    geometry = _sliding(rank, x, kernel_size, stride, 0, 1)
    if p == 1 and not ceil_mode and learned_p is None:
        total: Tensor = _run(wide, "avg", geometry, False, divisor="1")
        y = total * (total != 0)  # a sum of 0 has no gradient
    else:
        y = _run(wide, "lp", geometry, ceil_mode, p=p, learned_p=learned_p)
    return y.to(x.dtype) if x.is_floating_point() and not widens else y


def _unpooled_extents(output_size: Any, default: list[int], stride: list[int]) -> list[int]:
    if output_size is None:
        return [_integer("the unpooled size", extent, 1) for extent in default]
    rank, given = len(default), _plain(output_size)
    sizes = list(given) if isinstance(given, Sequence) else [given]
    if len(sizes) != rank and len(sizes) != rank + 2:
        raise ValueError(f"output_size is {given}, but must hold {rank} integers or {rank + 2}")
    extents = _per_axis("output_size", sizes[-rank:], rank)
    if any(abs(extents[axis] - default[axis]) >= stride[axis] for axis in range(rank)):
        raise ValueError(f"output_size is {given}, not within a stride, {stride}, of {default}")
    return extents


def max_unpool(
    rank: int,
    y: Tensor,
    indices: Tensor,
    kernel_size: Size,
    stride: Size | None,
    padding: Padding,
    output_size: Sequence[int] | None,
) -> Tensor:
    _check_rank(rank, y)
    _check_tensor(indices, "indices")
    if indices.shape != y.shape:
        raise ValueError(f"indices has shape {list(indices.shape)}, but input has {list(y.shape)}")
    if indices.dtype != torch.int64:
        raise TypeError(f"indices holds {indices.dtype}, but must hold torch.int64")
    size, ones, axes = _per_axis("kernel_size", kernel_size, rank), [1] * rank, range(rank)
    steps, outputs = _steps(stride, size), y.shape[-rank:]
    spans = [(outputs[a] - 1) * steps[a] + size[a] for a in axes]
    if _is_same(padding):
        extents = _unpooled_extents(output_size, [outputs[a] * steps[a] for a in axes], steps)
        pad = _same_padding(extents, size, steps, ones)
    else:
        pad = _given_padding(padding, rank)
        default = [spans[a] - pad[a] - pad[a - rank] for a in axes]
        extents = _unpooled_extents(output_size, default, steps)
        # Whatever the pooling's rounding was, this padding gives its windows.
        pad = pad[:rank] + [max(spans[a] - pad[a] - extents[a], 0) for a in axes]

    batched = y.dim() == rank + 2
    if not batched:
        y, indices = y.unsqueeze(0), indices.unsqueeze(0)
    channels_last = batched and rank == 2 and suggests_channels_last(y)
    spec = Spec("max", size, steps, pad, ones, False, "valid", "plane", channels_last)
    x: Tensor = unpool(y, indices, extents, spec)
    return x if batched else x.squeeze(0)
