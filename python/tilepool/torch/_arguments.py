"""Reads and checks the arguments of PyTorch's pooling functions, at any rank."""

from collections.abc import Sequence
from operator import index
from typing import Any

import numpy
import torch
from torch import Tensor

from .._view import TYPES, check_mask

Size = int | Sequence[int]
Padding = int | str | Sequence[int | Sequence[int]]
OutputSize = int | Sequence[int | None] | None
Power = float | Tensor

TYPE_NAMES = {f"torch.{element.dtype}": element.name for element in TYPES}


def read_integer(name: str, value: Any, least: int) -> Any:
    if not isinstance(value, (int, torch.SymInt)):  # older compilers cannot trace a union
        value = index(value)
    if value < least:
        raise ValueError(f"{name} holds {value}, but must be at least {least}")
    return value


def as_python(value: Any) -> Any:
    """Turns an array or a tensor into a list or a number."""
    return value.tolist() if isinstance(value, (Tensor, numpy.ndarray)) else value


def read_per_axis(name: str, value: Any, rank: int, least: int = 1) -> list[int]:
    value = as_python(value)
    values = list(value) if isinstance(value, Sequence) else [value]
    if len(values) != 1 and len(values) != rank:  # older compilers' `in` misses a symbolic rank
        raise ValueError(f"{name} is {value}, but must be one integer or {rank}")
    return [read_integer(name, v, least) for v in (values * rank)[:rank]]


def read_stride(stride: Any, size: list[int]) -> list[int]:
    if stride is None or (isinstance(stride, Sequence) and not stride):
        return size
    return read_per_axis("stride", stride, len(size))


def is_same(padding: Padding) -> bool:
    return isinstance(padding, str) and padding.lower() == "same"


def same_padding(
    extents: Sequence[int], size: list[int], stride: list[int], dilation: list[int]
) -> list[int]:
    """Returns the padding that gives ceil(extent / stride) outputs. An odd element goes after."""
    reaches = [dilation[a] * (size[a] - 1) + 1 for a in range(len(size))]
    totals = [max(reaches[a] - 1 - (n - 1) % stride[a], 0) for a, n in enumerate(extents)]
    return [total // 2 for total in totals] + [total - total // 2 for total in totals]


def _has_pairs(padding: Any) -> bool:
    return isinstance(padding, (tuple, list)) and any(isinstance(p, (tuple, list)) for p in padding)


def read_padding(padding: Any, rank: int) -> list[int]:
    """Returns the padding before each axis, and then that after each axis if it may differ."""
    if isinstance(padding, str):
        if padding.lower() != "valid":
            raise ValueError(f"padding is {padding!r}, but the only words are 'same' and 'valid'")
        return [0] * rank
    padding = as_python(padding)
    if isinstance(padding, Sequence) and len(padding) != 1 and len(padding) != rank:
        raise ValueError(
            f"padding is {padding}, but must be one integer or {rank}; "
            "unequal padding is a pair for each axis, as in [(1, 2)]"
        )
    if not _has_pairs(padding):
        return read_per_axis("padding", padding, rank, 0)
    pairs = [
        read_per_axis("an axis of padding", pair, 2, 0) for pair in (list(padding) * rank)[:rank]
    ]
    return [pair[0] for pair in pairs] + [pair[1] for pair in pairs]


def read_window(
    rank: int, x: Tensor, kernel_size: Size, stride: Any, padding: Padding, dilation: Size
) -> Any:
    """Returns the size, stride, padding and dilation, each as a list."""
    size = read_per_axis("kernel_size", kernel_size, rank)
    steps, gaps = read_stride(stride, size), read_per_axis("dilation", dilation, rank)
    if is_same(padding):
        check_rank(rank, x)
        return size, steps, same_padding(x.shape[-rank:], size, steps, gaps), gaps
    pad = read_padding(padding, rank)
    if len(pad) == rank and any(pad[axis] > size[axis] // 2 for axis in range(rank)):
        raise ValueError(f"padding is {padding}, more than half of kernel_size {kernel_size}")
    return size, steps, pad, gaps


def check_tensor(x: Tensor, name: str = "input") -> None:
    if not isinstance(x, Tensor):
        raise TypeError(f"{name} is a {type(x).__name__}, not a tensor")


def check_rank(rank: int, x: Tensor) -> None:
    check_tensor(x)
    if not rank < x.dim() <= rank + 2:
        advice = "; input[None, None] adds N and C" if x.dim() == rank else ""
        raise ValueError(
            f"input has shape {list(x.shape)}, not {rank + 1} or {rank + 2} axes{advice}"
        )


def check_tensor_mask(mask: Tensor, x: Tensor) -> None:
    check_tensor(mask, "mask")
    check_mask(mask.shape, str(mask.dtype), x.shape, "input")
