"""The package's functions."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from operator import index
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from . import _masked
from ._arrays import Masked, library_of
from ._flags import Flags, flags_text, own_op
from ._launch import run_backward, run_forward
from ._plans import result_shape

if TYPE_CHECKING:
    from typing_extensions import Unpack

Array = TypeVar("Array")


def output_shape(shape: Sequence[int], **flags: Unpack[Flags]) -> tuple[int, ...]:
    """Returns the shape that pool gives for an input of this shape. Both are N, C, spatial."""
    own = own_op(flags.get("op_file"))
    extents, notes = result_shape(flags_text(flags), own, tuple(map(index, shape)))
    for note in notes:
        warnings.warn(*note, stacklevel=2)
    return extents


@overload
def pool(  # type: ignore[overload-overlap]  # False is not an array
    x: Array,
    *,
    mask: Any = None,
    out: Array | None = None,
    indices: Literal[False] | None = False,
    stream: Any = None,
    device: str | None = None,
    **flags: Unpack[Flags],
) -> Array: ...


@overload
def pool(
    x: Array,
    *,
    mask: Any = None,
    out: Array | None = None,
    indices: Literal[True] | Array,
    stream: Any = None,
    device: str | None = None,
    **flags: Unpack[Flags],
) -> tuple[Array, Array]: ...


def pool(
    x: Any,
    *,
    mask: Any = None,
    out: Any = None,
    indices: Any = False,
    stream: Any = None,
    device: str | None = None,
    **flags: Unpack[Flags],
) -> Any:
    """Pools x, whose axes are N, C, spatial in any strides: pool(x, op="avg", window=2).

    Returns `out`, or a new array of x's kind and layout. With `indices` True or an array to fill,
    returns (y, indices). A tap whose `mask` is 0 is padding, as is a masked array's masked element.
    A masked array gives a masked array, which is masked where a window has no real tap.
    Runs where the arrays are; `device="emu:gfx942"` emulates a GPU.
    """
    if isinstance(library_of(type(x)), Masked):
        plain, mask = _masked.split_mask(x, mask, flags)
        target = _masked.plain_out(out, flags)
        y, indices = run_forward(plain, mask, target, indices, stream, device, flags)
        y = _masked.masked_result(y, out, x, mask, flags)
    else:
        y, indices = run_forward(x, mask, out, indices, stream, device, flags)
    return y if indices is None else (y, indices)


def pool_grad(
    dy: Array,
    x: Array | None = None,
    *,
    mask: Any = None,
    indices: Array | None = None,
    shape: Sequence[int] | None = None,
    out: Array | None = None,
    stream: Any = None,
    device: str | None = None,
    **flags: Unpack[Flags],
) -> Array:
    """Returns the gradient of pool(x, mask=mask, **flags) with respect to x.

    avg and sum, and max and min with `indices`, do not read x: its `shape`, or `out`, will do.
    On the host an index outside its own window raises ValueError; a GPU passes over it.
    """
    if x is None and shape is None and out is None:
        raise TypeError("pool_grad needs x, shape or out, to know the shape of the gradient")
    if _masked.is_masked(x):
        x, mask = _masked.split_mask(x, mask, flags)
    if _masked.is_masked(dy) and indices is not None:
        dy = _masked.plain_by_indices(dy, indices)
    if _masked.is_masked(dy):
        extents = tuple(getattr(out if x is None else x, "shape", ()) if shape is None else shape)
        dy = _masked.plain_gradient(dy, extents, mask, flags)
    dx: Array = run_backward("dy", (dy, x, indices, out, mask), flags, shape, stream, device)
    return dx


def unpool(
    y: Array,
    indices: Array,
    *,
    shape: Sequence[int] | None = None,
    out: Array | None = None,
    stream: Any = None,
    device: str | None = None,
    **flags: Unpack[Flags],
) -> Array:
    """Puts each element of y where its index says, and 0 elsewhere. Of several, the last wins.

    `flags` are those of the pooling that made the indices, and `shape`, or `out`, has its input's
    shape. On the host an index outside its own window raises ValueError; a GPU passes over it.
    """
    if shape is None and out is None:
        raise TypeError("unpool needs shape or out, to know the shape of the result")
    library_of(type(indices))  # which refuses None
    if _masked.is_masked(y):
        y = _masked.plain_by_indices(y, indices)
    x: Array = run_backward("y", (y, None, indices, out, None), flags, shape, stream, device)
    return x
