"""The package's functions."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from operator import index
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from . import _native
from ._arrays import Library, library_of, stream_handle
from ._flags import Flags, flags_text
from ._plans import Plan, backward_plan, forward_plan, result_shape

if TYPE_CHECKING:
    from typing_extensions import Unpack

Array = TypeVar("Array")


def output_shape(shape: Sequence[int], **flags: Unpack[Flags]) -> tuple[int, ...]:
    """The shape that pool gives for an input of this shape. Both are N, C, spatial."""
    extents, notes = result_shape(flags_text(flags), tuple(map(index, shape)))
    for note in notes:
        warnings.warn(*note, stacklevel=2)
    return extents


def _export(array: Any, stream: int | None) -> tuple[object, Any]:
    """An array's capsule, which keeps it alive, and its view."""
    if array is None:
        return None, None
    capsule = library_of(type(array)).export(array, stream)
    return capsule, _native.view(capsule)


def _run(
    plan: Plan, library: Library, arrays: tuple[Any, ...], stream: int | None, *capsules: object
) -> None:
    """The first of the arrays decides whose allocator and stream are used."""
    for note in plan.notes:
        warnings.warn(*note, stacklevel=3)
    workspace = lent = None
    if plan.workspace:
        if plan.on_gpu and not library.holds_memory_for_streams:
            kind = type(arrays[0]).__name__
            raise TypeError(f"this job needs workspace, which a {kind} cannot lend; use PyTorch")
        workspace, lent = library.allocate(arrays[0], plan.workspace, stream)
    if plan.on_gpu:
        stream = library.launch_stream((*arrays, workspace), stream)
    elif stream:
        raise ValueError("stream is given, but the arrays are on the CPU")
    _native.run_plan(plan.handle, stream or 0, *capsules, lent)


def _written(array: Any) -> Any:
    library_of(type(array)).mark_written(array)
    return array


@overload
def pool(  # type: ignore[overload-overlap]  # False is not an array
    x: Array,
    *,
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
    out: Array | None = None,
    indices: Literal[True] | Array,
    stream: Any = None,
    device: str | None = None,
    **flags: Unpack[Flags],
) -> tuple[Array, Array]: ...


def pool(
    x: Any,
    *,
    out: Any = None,
    indices: Any = False,
    stream: Any = None,
    device: str | None = None,
    **flags: Unpack[Flags],
) -> Any:
    """Pools x, whose axes are N, C, spatial in any strides: pool(x, op="avg", window=2).

    Returns `out`, or a new array of x's kind and layout. With `indices` True or an array to fill,
    returns (y, indices). Runs where the arrays are; `device="emu:gfx942"` emulates a GPU.
    """
    library = library_of(type(x))
    stream = None if stream is None else stream_handle(stream)
    x_capsule = library.export(x, stream)
    y_capsule, y_view = (None, None) if out is None else _export(out, stream)
    is_switch = indices is False or indices is True or indices is None
    index_capsule, index_view = (None, indices) if is_switch else _export(indices, stream)
    plan = forward_plan(flags_text(flags), device, _native.view(x_capsule), y_view, index_view)
    if plan.out:
        out, y_capsule = library.allocate(x, plan.out, stream)
    if plan.indices:
        indices, index_capsule = library.allocate(x, plan.indices, stream)
    _run(plan, library, (x, out, indices), stream, x_capsule, y_capsule, index_capsule, None, None)
    y = library.adopt(x, out) if plan.out else _written(out)
    if index_capsule is None:
        return y
    return y, library.adopt(x, indices) if plan.indices else _written(indices)


def pool_grad(
    dy: Array,
    x: Array | None = None,
    *,
    indices: Array | None = None,
    shape: Sequence[int] | None = None,
    out: Array | None = None,
    stream: Any = None,
    device: str | None = None,
    **flags: Unpack[Flags],
) -> Array:
    """The gradient of pool(x, **flags) with respect to x.

    avg and sum, and max and min with `indices`, do not read x: its `shape`, or `out`, will do.
    """
    library = library_of(type(dy))
    stream = None if stream is None else stream_handle(stream)
    capsules, views = zip(*[_export(array, stream) for array in (dy, x, indices, out)], strict=True)
    dy_capsule, x_capsule, index_capsule, dx_capsule = capsules
    extents = None if shape is None else tuple(map(index, shape))
    plan = backward_plan(flags_text(flags), device, extents, *views)
    if plan.out:
        out, dx_capsule = library.allocate(dy, plan.out, stream)
    arrays = dy, x, indices, out
    _run(plan, library, arrays, stream, x_capsule, None, index_capsule, dy_capsule, dx_capsule)
    dx: Array = library.adopt(dy, out) if plan.out else _written(out)
    return dx
