"""Max unpooling at any rank, for the functions and modules."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ._arguments import (
    Padding,
    Size,
    as_python,
    check_rank,
    check_tensor,
    is_same,
    read_integer,
    read_padding,
    read_per_axis,
    read_stride,
    same_padding,
)
from ._layout import suggests_channels_last
from ._operators import unpool
from ._spec import Spec


def _unpooled_extents(output_size: Any, default: list[int], stride: list[int]) -> list[int]:
    if output_size is None:
        return [read_integer("the unpooled size", extent, 1) for extent in default]
    rank, given = len(default), as_python(output_size)
    sizes = list(given) if isinstance(given, Sequence) else [given]
    if len(sizes) != rank and len(sizes) != rank + 2:
        raise ValueError(f"output_size is {given}, but must hold {rank} integers or {rank + 2}")
    extents = read_per_axis("output_size", sizes[-rank:], rank)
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
    check_rank(rank, y)
    check_tensor(indices, "indices")
    if indices.shape != y.shape:
        raise ValueError(f"indices has shape {list(indices.shape)}, but input has {list(y.shape)}")
    if indices.dtype != torch.int64:
        raise TypeError(f"indices holds {indices.dtype}, but must hold torch.int64")
    size, ones, axes = read_per_axis("kernel_size", kernel_size, rank), [1] * rank, range(rank)
    steps, outputs = read_stride(stride, size), y.shape[-rank:]
    covered = [(outputs[a] - 1) * steps[a] + size[a] for a in axes]
    if is_same(padding):
        extents = _unpooled_extents(output_size, [outputs[a] * steps[a] for a in axes], steps)
        pad = same_padding(extents, size, steps, ones)
    else:
        pad = read_padding(padding, rank)
        default = [covered[a] - pad[a] - pad[a - rank] for a in axes]
        extents = _unpooled_extents(output_size, default, steps)
        # Whatever the pooling's rounding was, this padding gives its windows.
        pad = pad[:rank] + [max(covered[a] - pad[a] - extents[a], 0) for a in axes]

    batched = y.dim() == rank + 2
    if not batched:
        y, indices = y.unsqueeze(0), indices.unsqueeze(0)
    channels_last = batched and rank == 2 and suggests_channels_last(y)
    spec = Spec("max", size, steps, pad, ones, False, "valid", "plane", channels_last)
    x: Tensor = unpool(y, indices, extents, spec)
    return x if batched else x.squeeze(0)
