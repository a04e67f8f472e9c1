"""A tensor's windows laid out tap by tap, and the sum that takes them back. No padding or dilation.

Tensor.unfold does the first, but vmap can only loop over its gradient, and warns. So an axis is cut
into blocks of one stride, and a window is the start of a few blocks in a row.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from ._spec import Spec


def _blocks(spec: Spec, axis: int, outputs: int) -> tuple[int, int]:
    """Returns the length of a block, and how many blocks a window meets."""
    length = spec.stride[axis] if outputs > 1 else spec.size[axis]
    return length, (spec.size[axis] + length - 1) // length


def _resized(x: Tensor, extent: int, fill: float = 0) -> Tensor:
    """Cuts or pads the end of the last axis."""
    missing = extent - x.shape[-1]
    return torch.constant_pad_nd(x, (0, missing), fill) if missing > 0 else x.narrow(-1, 0, extent)


def unfold(x: Tensor, spec: Spec, fill: float = 0) -> Tensor:
    """The result has y's axes and then the window's. A tap beyond x holds `fill`."""
    for axis, size in enumerate(spec.size):
        outputs = spec.output_extent(axis, x.shape[2 + axis])
        length, count = _blocks(spec, axis, outputs)
        x = _resized(x.movedim(2 + axis, -1), (outputs + count - 1) * length, fill)
        x = x.reshape(*x.shape[:-1], outputs + count - 1, length)
        if count > 1:
            x = torch.cat([x.narrow(-2, first, outputs) for first in range(count)], -1)
        x = _resized(x, size).movedim(-2, 2 + axis)
    return x


def fold(taps: Tensor, extents: Sequence[int], spec: Spec) -> Tensor:
    """This is the transpose of unfold: each element is the sum of the taps that read it."""
    for axis in reversed(range(len(extents))):
        outputs = taps.shape[2 + axis]
        length, count = _blocks(spec, axis, outputs)
        blocks = _resized(taps.movedim(2 + axis, -2), count * length).split(length, -1)
        first, *others = (
            torch.constant_pad_nd(block, (0, 0, number, count - 1 - number))
            for number, block in enumerate(blocks)
        )
        row = sum(others, first).reshape(*first.shape[:-2], (outputs + count - 1) * length)
        taps = _resized(row, extents[axis]).movedim(-1, 2 + axis)
    return taps
