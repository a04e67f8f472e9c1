"""Takes arrays through one call: exports them, finds the plan, allocates results and launches."""

import warnings
from collections.abc import Mapping, Sequence
from operator import index
from typing import Any

from . import _native
from ._arrays import Library, library_of
from ._flags import flags_text, own_op
from ._messages import name_buffers
from ._plans import Note, Plan, backward_plan, forward_plan
from ._streams import prepare_stream, stream_handle
from ._view import BYTE, INTEGER_CODES, View

_warned_of_fallback = False


def _export(array: Any, stream: int | None) -> tuple[object, Any]:
    """Returns an array's capsule, which keeps it alive, and its view."""
    if array is None:
        return None, None
    capsule = library_of(type(array)).export(array, stream)
    return capsule, _native.view(capsule)


def _export_mask(mask: Any, stream: int | None) -> tuple[object, Any, tuple[Any, ...]]:
    """Kernels read masks of bytes. This also returns the temporary copy of a wider mask."""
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


def _warn(notes: tuple[Note, ...], fallback: str | None) -> None:
    """The warnings name the line that called the package, which is three frames up."""
    global _warned_of_fallback
    for note in notes:
        warnings.warn(*note, stacklevel=4)
    if fallback and not _warned_of_fallback:
        text = f"tilepool is using a slower generic kernel: {fallback}"
        warnings.warn(text, RuntimeWarning, stacklevel=4)
        _warned_of_fallback = True


def _run(
    plan: Plan,
    library: Library,
    arrays: tuple[Any, ...],
    temporaries: tuple[Any, ...],
    stream: int | None,
    *capsules: object,
) -> str | None:
    """The first of the arrays decides whose allocator is used. If this run was to compile a kernel
    and could not, it returns why."""
    lent, host_waits = None, False
    if plan.workspace:
        workspace, lent = library.allocate(arrays[0], plan.workspace, stream)
        temporaries += (workspace,)
    if plan.on_gpu:
        stream, host_waits = prepare_stream(arrays, temporaries, stream)
    elif stream:
        raise ValueError("stream is given, but the arrays are on the CPU")
    try:
        failure = _native.run_plan(plan.handle, stream or 0, *capsules, lent)
    except ValueError as error:
        raise ValueError(name_buffers(str(error), plan.pooled_role)) from None
    if host_waits:
        _native.wait_for_null_stream(plan.context)
    return failure


def _written(array: Any) -> Any:
    library_of(type(array)).mark_written(array)
    return array


def run_forward(
    x: Any,
    mask: Any,
    out: Any,
    indices: Any,
    stream: Any,
    device: str | None,
    flags: Mapping[str, Any],
    warns: bool = True,
) -> tuple[Any, Any]:
    """Returns y, and the indices or None."""
    library = library_of(type(x))
    stream = None if stream is None else stream_handle(stream)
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
    if warns and (plan.notes or plan.fallback):
        _warn(plan.notes, plan.fallback)
    if (failure := _run(plan, library, arrays, temporaries, stream, *capsules)) and warns:
        _warn((), failure)
    y = library.adopt(x, out) if plan.out else _written(out)
    if index_capsule is None:
        return y, None
    return y, library.adopt(x, indices) if plan.indices else _written(indices)


def run_backward(
    role: str,
    arrays: tuple[Any, ...],
    flags: Mapping[str, Any],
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
    _warn(plan.notes, plan.fallback)
    arrays = pooled, x, indices, out, mask
    if failure := _run(plan, library, arrays, temporaries, stream, *capsules):
        _warn((), failure)
    return library.adopt(pooled, out) if plan.out else _written(out)
