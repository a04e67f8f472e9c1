"""The package's functions."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from operator import index
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

import numpy

from . import _masked, _native
from ._arrays import Library, Masked, library_of
from ._flags import Flags, flags_text, own_op
from ._messages import name_buffers
from ._plans import Plan, backward_plan, forward_plan, result_shape
from ._streams import prepare_stream, stream_handle
from ._view import BYTE, INTEGER_CODES, View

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


def _export_mask(mask: Any, stream: int | None) -> tuple[object, Any, tuple[Any, ...]]:
    """Kernels read masks of bytes. Also gives the temporary array that a wider mask becomes."""
    capsule, raw_view = _export(mask, stream)
    view = View(*raw_view)
    if view.code not in INTEGER_CODES:
        return capsule, raw_view, ()
    if view.bits == 8:
        _native.set_type_code(capsule, BYTE.dlpack[0])
        return capsule, _native.view(capsule), ()
    bools = library_of(type(mask)).nonzero(mask)
    return *_export(bools, stream), (bools,)


_NO_MASK = None, None, ()


def _run(
    plan: Plan,
    library: Library,
    arrays: tuple[Any, ...],
    temporaries: tuple[Any, ...],
    stream: int | None,
    *capsules: object,
    depth: int = 1,
) -> None:
    """The first of the arrays decides whose allocator is used. `depth` is how many
    of the package's calls lie between this one and the user, whom a warning names."""
    global _warned_of_fallback
    for note in plan.notes:
        warnings.warn(*note, stacklevel=2 + depth)
    if plan.fallback and not _warned_of_fallback:
        text = f"tilepool is using a slower generic kernel: {plan.fallback}"
        warnings.warn(text, RuntimeWarning, stacklevel=2 + depth)
        _warned_of_fallback = True
    lent, host_waits = None, False
    if plan.workspace:
        workspace, lent = library.allocate(arrays[0], plan.workspace, stream)
        temporaries += (workspace,)
    if plan.on_gpu:
        stream, host_waits = prepare_stream(arrays, temporaries, stream)
    elif stream:
        raise ValueError("stream is given, but the arrays are on the CPU")
    try:
        _native.run_plan(plan.handle, stream or 0, *capsules, lent)
    except ValueError as error:
        raise ValueError(name_buffers(str(error), plan.pooled_role)) from None
    if host_waits:
        _native.wait_for_null_stream(plan.context)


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
    A masked array gives a masked array, which is masked where a window has no real tap.
    Runs where the arrays are; `device="emu:gfx942"` emulates a GPU.
    """
    library = library_of(type(x))
    stream = None if stream is None else stream_handle(stream)
    masked_x, given_out = x if isinstance(library, Masked) else None, out
    if masked_x is not None:
        x, mask = _masked.split_mask(x, mask, flags)
        if _masked.is_masked(out) and not flags.get("blend"):  # only a blend reads what it holds
            out = numpy.asarray(out)
    x_capsule = library.export(x, stream)
    mask_capsule, mask_view, temporaries = _NO_MASK if mask is None else _export_mask(mask, stream)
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
    arrays = x, out, None if index_capsule is None else indices, mask
    _run(plan, library, arrays, temporaries, stream, *capsules)
    y = library.adopt(x, out) if plan.out else _written(out)
    if masked_x is not None:
        y = _masked.masked_result(y, given_out, masked_x, mask, flags)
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


def run_backward(
    role: str,
    arrays: tuple[Any, ...],
    flags: Flags,
    shape: Sequence[int] | None = None,
    stream: Any = None,
    device: str | None = None,
    checks_indices: bool = True,
) -> Any:
    """The arrays are the pooled one, whose role is "dy" or "y", then x, indices, out and mask."""
    pooled, x, indices, out, mask = arrays
    library = library_of(type(pooled))
    stream = None if stream is None else stream_handle(stream)
    capsules, views = zip(*[_export(array, stream) for array in arrays[:4]], strict=True)
    dy_capsule, x_capsule, index_capsule, dx_capsule = capsules
    mask_capsule, mask_view, temporaries = _NO_MASK if mask is None else _export_mask(mask, stream)
    extents = None if shape is None else tuple(map(index, shape))
    own = own_op(flags.get("op_file"))
    plan = backward_plan(flags_text(flags), own, device, extents, role, *views, mask_view)
    if checks_indices and indices is not None and not plan.on_gpu:
        _native.check_indices(plan.job, index_capsule)
    if plan.out:
        out, dx_capsule = library.allocate(pooled, plan.out, stream)
    capsules = x_capsule, None, index_capsule, dy_capsule, dx_capsule, mask_capsule
    _run(plan, library, (pooled, x, indices, out, mask), temporaries, stream, *capsules, depth=2)
    return library.adopt(pooled, out) if plan.out else _written(out)
