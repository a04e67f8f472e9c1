"""PyTorch's conventions for pooling at any rank, turned into a Spec."""

import math
from collections.abc import Sequence
from operator import index
from typing import Any

import torch
from torch import Tensor

from ._operators import pool
from ._spec import Spec

Size = int | Sequence[int]
OutputSize = int | Sequence[int | None] | None


def _integer(name: str, value: Any, least: int) -> Any:
    if not isinstance(value, int | torch.SymInt):
        value = index(value)
    if value < least:
        raise ValueError(f"{name} holds {value}, but must be at least {least}")
    return value


def _per_axis(name: str, value: Any, rank: int, least: int = 1) -> list[int]:
    values = list(value) if isinstance(value, Sequence) else [value]
    if len(values) not in (1, rank):
        raise ValueError(f"{name} is {value}, but must be one integer or {rank}")
    return [_integer(name, v, least) for v in (values * rank)[:rank]]


def _sliding(rank: int, kernel_size: Size, stride: Any, padding: Size, dilation: Size) -> Any:
    size, pad = _per_axis("kernel_size", kernel_size, rank), _per_axis("padding", padding, rank, 0)
    if any(pad[axis] > size[axis] // 2 for axis in range(rank)):
        raise ValueError(f"padding is {padding}, more than half of kernel_size {kernel_size}")
    if stride is None or (isinstance(stride, Sequence) and not stride):
        stride = size
    return size, _per_axis("stride", stride, rank), pad, _per_axis("dilation", dilation, rank)


def _check_rank(rank: int, x: Tensor) -> None:
    if not isinstance(x, Tensor):
        raise TypeError(f"input is a {type(x).__name__}, not a tensor")
    if x.dim() not in (rank + 1, rank + 2):
        raise ValueError(f"input has shape {list(x.shape)}, not {rank + 1} or {rank + 2} axes")


def _run(
    x: Tensor, op: str, geometry: Any, ceil: bool, divisor: str = "valid", indices: bool = False
) -> Any:
    rank, sliding = len(geometry[0]), len(geometry[1]) > 0
    _check_rank(rank, x)
    if op == "avg" and not x.is_floating_point():
        raise TypeError(f"input holds {x.dtype}, but an average needs a float type")
    plain_max = op == "max" and sliding and not indices
    # On the CPU, PyTorch's autocast runs its 3D pools in f32, but for max_pool3d with indices.
    widens = rank == 3 and x.device.type == "cpu" and not (indices and sliding)
    if widens and x.dtype in (torch.float16, torch.bfloat16) and torch.is_autocast_enabled("cpu"):
        x = x.float()

    batched = x.dim() == rank + 2
    keeps_layout = batched and not (rank == 1 and plain_max)
    channels_last = keeps_layout and x.shape[1] > 1 and 0 < x.stride(1) < x.stride(-1)
    size, stride, pad, dilation = geometry
    mode = "plane" if indices else "none"
    spec = Spec(op, size, stride, pad, dilation, bool(ceil), divisor, mode, bool(channels_last))
    y, taps = pool(x if batched else x.unsqueeze(0), spec)
    if not indices:
        return y if batched else y.squeeze(0)
    return (y, taps) if batched else (y.squeeze(0), taps.squeeze(0))


def max_pool(
    rank: int,
    x: Tensor,
    kernel_size: Size,
    stride: Size | None,
    padding: Size,
    dilation: Size,
    ceil_mode: bool,
    return_indices: bool,
) -> Any:
    geometry = _sliding(rank, kernel_size, stride, padding, dilation)
    return _run(x, "max", geometry, ceil_mode, indices=return_indices)


def avg_pool(
    rank: int,
    x: Tensor,
    kernel_size: Size,
    stride: Size | None,
    padding: Size,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: int | None = None,
) -> Tensor:
    divisor = "padded" if count_include_pad else "valid"
    if divisor_override is not None:
        divisor = str(index(divisor_override))
    y: Tensor = _run(x, "avg", _sliding(rank, kernel_size, stride, padding, 1), ceil_mode, divisor)
    return y


def adaptive_pool(
    rank: int, op: str, x: Tensor, output_size: OutputSize, return_indices: bool = False
) -> Any:
    _check_rank(rank, x)
    sizes = list(output_size) if isinstance(output_size, Sequence) else [output_size] * rank
    if len(sizes) != rank:
        raise ValueError(f"output_size is {output_size}, but must be one integer or {rank}")
    sizes = [x.shape[axis - rank] if size is None else size for axis, size in enumerate(sizes)]
    geometry: Any = _per_axis("output_size", sizes, rank, 0), [], [], []
    return _run(x, op, geometry, False, indices=return_indices)


def lp_pool(
    rank: int, x: Tensor, norm_type: float, kernel_size: Size, stride: Size | None, ceil_mode: bool
) -> Tensor:
    """Unlike tilepool's lp, it keeps signs and scales a clipped window up to a whole one."""
    if norm_type == 0:
        raise ValueError("norm_type must not be 0")
    if norm_type in (math.inf, -math.inf):
        sign = 1 if norm_type > 0 else -1
        best: Tensor = max_pool(rank, sign * x.abs(), kernel_size, stride, 0, 1, ceil_mode, False)
        return sign * best
    mean = avg_pool(rank, x.pow(norm_type), kernel_size, stride, 0, ceil_mode, True)
    taps = math.prod(_per_axis("kernel_size", kernel_size, rank))
    # The root's slope at 0 is infinite; the mask gives such a window no gradient instead.
    return (mean.masked_fill(mean == 0, 0) * taps).pow(1 / norm_type)
