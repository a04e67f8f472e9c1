"""The package's functions."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from operator import index
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from . import _native
from ._arrays import Library, library_of, stream_handle
from ._flags import Flags, flags_text, own_op
from ._plans import Plan, backward_plan, forward_plan, result_shape

if TYPE_CHECKING:
    from typing_extensions import Unpack

Array = TypeVar("Array")

_warned_of_fallback = False


def output_shape(shape: Sequence[int], **flags: Unpack[Flags]) -> tuple[int, ...]:
    """The shape that pool gives for an input of this shape. Both are N, C, spatial."""
    own = own_op(flags.get("op_file"))
    extents, notes = result_shape(flags_text(flags), own, tuple(map(index, shape)))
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
    plan: Plan,
    library: Library,
    arrays: tuple[Any, ...],
    stream: int | None,
    *capsules: object,
    depth: int = 1,
) -> None:
    """The first of the arrays decides whose allocator and stream are used. `depth` is how many
    of the package's calls lie between this one and the user, whom a warning names."""
    global _warned_of_fallback
    for note in plan.notes:
        warnings.warn(*note, stacklevel=2 + depth)
    if plan.fallback and not _warned_of_fallback:
        text = f"tilepool is using a slower generic kernel: {plan.fallback}"
        warnings.warn(text, RuntimeWarning, stacklevel=2 + depth)
        _warned_of_fallback = True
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
    Runs where the arrays are; `device="emu:gfx942"` emulates a GPU.
    """
    library = library_of(type(x))
    stream = None if stream is None else stream_handle(stream)
    x, mask = library.split_mask(x, mask)
    x_capsule = library.export(x, stream)
    mask_capsule, mask_view = (None, None) if mask is None else _export(mask, stream)
    y_capsule, y_view = (None, None) if out is None else _export(out, stream)
    is_switch = indices is False or indices is True or indices is None
    index_capsule, index_view = (None, indices) if is_switch else _export(indices, stream)
    own, x_view = own_op(flags.get("op_file")), _native.view(x_capsule)
    plan = forward_plan(flags_text(flags), own, device, x_view, y_view, index_view, mask_view)
    if plan.out:
        out, y_capsule = library.allocate(x, plan.out, stream)
    if plan.indices:
        indices, index_capsule = library.allocate(x, plan.indices, stream)
    capsules = x_capsule, y_capsule, index_capsule, None, None, mask_capsule
    _run(plan, library, (x, out, indices, mask), stream, *capsules)
    y = library.adopt(x, out) if plan.out else _written(out)
    if index_capsule is None:
        return y
    return y, library.adopt(x, indices) if plan.indices else _written(indices)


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
    """The gradient of pool(x, mask=mask, **flags) with respect to x.

    avg and sum, and max and min with `indices`, do not read x: its `shape`, or `out`, will do.
    """
    if x is not None:
        x, mask = library_of(type(x)).split_mask(x, mask)
    elif shape is None and out is None:
        raise TypeError("pool_grad needs x, shape or out, to know the shape of the gradient")
    dx: Array = _backward("dy", (dy, x, indices, out, mask), shape, stream, device, flags)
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
    x: Array = _backward("y", (y, None, indices, out, None), shape, stream, device, flags)
    return x


def _backward(
    role: str,
    arrays: tuple[Any, ...],
    shape: Sequence[int] | None,
    stream: Any,
    device: str | None,
    flags: Flags,
) -> Any:
    """The arrays are the pooled one, whose role is "dy" or "y", then x, indices, out and mask."""
    pooled, x, indices, out, mask = arrays
    library = library_of(type(pooled))
    stream = None if stream is None else stream_handle(stream)
    capsules, views = zip(*[_export(array, stream) for array in arrays], strict=True)
    dy_capsule, x_capsule, index_capsule, dx_capsule, mask_capsule = capsules
    extents = None if shape is None else tuple(map(index, shape))
    own = own_op(flags.get("op_file"))
    plan = backward_plan(flags_text(flags), own, device, extents, role, *views)
    if role == "y" and not plan.on_gpu:
        _native.check_indices(plan.job, index_capsule)
    if plan.out:
        out, dx_capsule = library.allocate(pooled, plan.out, stream)
    capsules = x_capsule, None, index_capsule, dy_capsule, dx_capsule, mask_capsule
    _run(plan, library, (pooled, x, indices, out, mask), stream, *capsules, depth=2)
    return library.adopt(pooled, out) if plan.out else _written(out)
