"""Pooling over ranges whose bounds are data, such as the sequences of a packed batch."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from operator import index
from typing import TYPE_CHECKING, Any

from ._along import (
    Call,
    axis_number,
    gradient_along,
    operand,
    plain_operand,
    pool_as_given,
    with_float_default,
)
from ._bounds import export_ranges
from ._dask import in_memory
from ._flags import FRACTIONAL, Reduction, check_keywords, with_op_and_dtype
from ._folding import Window
from ._streams import stream_handle

if TYPE_CHECKING:
    from typing_extensions import Unpack

_FLAGS = tuple(Reduction.__annotations__)


def check_segment_keywords(flags: Collection[str]) -> None:
    if "lengths" in flags:  # as torch.segment_reduce takes
        raise TypeError(
            "'lengths' is not a keyword; pass offsets, which are 0 and then their cumsum"
        )
    check_keywords(flags, _FLAGS)


def segment_reduce(
    x: Any,
    op: str | None = None,
    *,
    offsets: Any = None,
    starts: Any = None,
    ends: Any = None,
    axis: int = 0,
    indices: Any = False,
    mask: Any = None,
    dtype: Any = None,
    out: Any = None,
    stream: Any = None,
    device: str | None = None,
    **flags: Unpack[Reduction],
) -> Any:
    """Reduces ranges of one axis: segment_reduce(tokens, "mean", offsets=cu_seqlens).

    Output i reduces the positions from starts[i] up to ends[i], or from offsets[i] up to
    offsets[i + 1]. Bounds never decrease, but ranges may be empty, overlap or leave gaps. Bad
    bounds raise ValueError on the host. On a GPU they are never read back, and are clamped.
    With `indices` True or an array to fill, returns (y, indices), which count along the axis.
    A mean or lp of integers is f64.
    """
    check_segment_keywords(flags)
    whole = with_op_and_dtype(flags, Reduction.__annotations__, op, dtype)
    x, stream = in_memory("x", x), None if stream is None else stream_handle(stream)
    plain = plain_operand(x, stream)
    if op and op.lower() in FRACTIONAL:
        whole = with_float_default(whole, plain, out)
    axis = axis_number("axis", axis, len(plain.view.shape))
    ranges = export_ranges(offsets, starts, ends, plain.view.shape[axis], x, plain.view, stream)
    call = Call((Window(axis, ranges.windows),), whole, stream, device, ranges)
    mask = None if mask is None else in_memory("mask", mask)
    return pool_as_given(x, plain, call, mask, out, indices)


def segment_reduce_grad(
    dy: Any,
    x: Any = None,
    op: str | None = None,
    *,
    offsets: Any = None,
    starts: Any = None,
    ends: Any = None,
    axis: int = 0,
    indices: Any = None,
    shape: Sequence[int] | None = None,
    mask: Any = None,
    out: Any = None,
    stream: Any = None,
    device: str | None = None,
    **flags: Unpack[Reduction],
) -> Any:
    """Is to segment_reduce what pool_grad is to pool, but passes over a bad index anywhere."""
    if x is None and shape is None and out is None:
        raise TypeError("a gradient needs x, shape or out, to know its shape")
    whole = with_op_and_dtype(flags, Reduction.__annotations__, op, None)
    stream = None if stream is None else stream_handle(stream)
    extents = tuple(map(index, (out if x is None else x).shape if shape is None else shape))
    axis = axis_number("axis", axis, len(extents))
    ranges = export_ranges(
        offsets, starts, ends, extents[axis], dy, operand(dy, stream).view, stream
    )
    call = Call((Window(axis, ranges.windows),), whole, stream, device, ranges)
    return gradient_along(dy, x, extents, call, mask, indices, out)
