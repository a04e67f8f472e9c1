"""A pooling as the registered operators take it, and what follows from its shapes alone."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .._api import output_shape
from .._flags import Flags
from .._view import dense_strides

SCHEMA = (
    "str op, SymInt[] size, SymInt[] stride, SymInt[] pad, SymInt[] dilation, bool ceil, "
    "str divisor, str index_mode, bool channels_last, float p=2.0"
)


def no_indices(x: Tensor) -> Tensor:
    return x.new_empty((x.shape[0], 0), dtype=torch.uint8)


@dataclass(frozen=True)
class Spec:
    op: str  # max, min, avg or lp
    size: list[int]  # of the window; of the output if there is no stride
    stride: list[int]
    pad: list[int]  # for each axis; then, if it differs, that after each axis
    dilation: list[int]
    ceil: bool
    divisor: str
    index_mode: str  # none; plane, as PyTorch returns them; or compact, only for backward
    channels_last: bool  # of the results
    p: float = 2.0

    def arguments(self) -> tuple[Any, ...]:
        geometry = self.size, self.stride, self.pad, self.dilation, self.ceil
        return self.op, *geometry, self.divisor, self.index_mode, self.channels_last, self.p

    @property
    def selects(self) -> bool:
        return self.op in ("max", "min")

    @property
    def pad_after(self) -> list[int]:
        return self.pad[-len(self.size) :]

    @property
    def counts_taps(self) -> bool:
        """Says whether indices are tap numbers, which adaptive windows do not have."""
        return self.index_mode == "compact" and len(self.stride) > 0

    def flags(self) -> Flags:
        flags = Flags(op=self.op)
        if self.op == "avg":
            flags["divisor"] = self.divisor
        if self.op == "lp":
            flags["p"] = self.p
        if self.counts_taps:
            flags["index_mode"] = "window"
        if not self.stride:
            return flags | {"adaptive": self.size}
        flags["rounding"] = "ceil" if self.ceil else "floor"
        flags["window"], flags["stride"] = self.size, self.stride
        flags["pad_before"], flags["pad_after"] = self.pad[: len(self.size)], self.pad_after
        flags["dilation"] = self.dilation
        return flags

    def output_extent(self, axis: int, extent: int) -> int:
        """Repeats the library's rule, because torch.compile asks it of symbolic sizes."""
        if not self.stride:
            return self.size[axis]
        stride, pad = self.stride[axis], self.pad[axis]
        slack = (
            extent + pad + self.pad_after[axis] - self.dilation[axis] * (self.size[axis] - 1) - 1
        )
        last = (slack + stride - 1 if self.ceil else slack) // stride
        if self.ceil and last * stride >= extent + pad:
            last -= 1
        return last + 1

    def empty(self, like: Tensor, extents: Any, dtype: torch.dtype | None = None) -> Tensor:
        shape = (*like.shape[:2], *extents)
        return like.new_empty_strided(shape, dense_strides(shape, self.channels_last), dtype=dtype)

    def empty_results(self, x: Tensor) -> tuple[Tensor, Tensor]:
        extents = [self.output_extent(axis, extent) for axis, extent in enumerate(x.shape[2:])]
        if self.stride and any(extent < 1 for extent in extents):
            output_shape(x.shape, **self.flags())  # raises, in the library's words
        if self.index_mode == "none":
            return self.empty(x, extents), no_indices(x)
        count = math.prod(self.size if self.counts_taps else x.shape[2:])
        dtype = torch.int64
        if self.index_mode == "compact" and count < 2**31:
            dtype = torch.uint8 if count < 2**8 else torch.int32
        return self.empty(x, extents), self.empty(x, extents, dtype)

    def select(self, x: Tensor, indices: Tensor) -> Tensor:
        """Returns the elements of x that the indices name, and 0 where they name none."""
        selected = indices != (255 if indices.dtype == torch.uint8 else -1)
        positions = indices.long()
        if self.counts_taps:
            taps, positions, step = positions, torch.zeros_like(positions), 1
            for axis in range(-1, -1 - len(self.size), -1):
                starts = torch.arange(indices.shape[axis], device=x.device) * self.stride[axis]
                starts = starts.view(-1, *[1] * (-1 - axis)) - self.pad[len(self.size) + axis]
                along = starts + taps % self.size[axis] * self.dilation[axis]
                positions = positions + along * step
                taps, step = taps // self.size[axis], step * x.shape[axis]
        # Not flatten, which the batching of is_grads_batched lacks.
        planes = x.reshape(*x.shape[:2], math.prod(x.shape[2:]))
        values = planes.gather(2, (positions * selected).flatten(2))
        return values.reshape(indices.shape).masked_fill(~selected, 0)
