"""Takes arrays through one call: exports them, finds the plan, allocates results and launches."""

import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from operator import index
from typing import Any

from . import _native
from ._arrays import Library, export_as, library_of
from ._bounds import NO_BOUNDS, Boxes, export_boxes
from ._flags import flags_text, own_op
from ._messages import name_buffers
from ._plans import Note, Plan, backward_plan, forward_plan
from ._streams import prepare_stream, stream_handle
from ._view import BYTE, INTEGER_CODES, View

_warned_of_fallback = False


def export(array: Any, stream: int | None, role: str) -> tuple[object, Any]:
    """Returns an array's capsule, which keeps it alive, and its view."""
    if array is None:
        return None, None
    capsule = export_as(role, array, stream)
    return capsule, _native.view(capsule)


def export_mask(mask: Any, stream: int | None) -> tuple[object, Any, tuple[Any, ...]]:
    """Kernels read masks of bytes. This also returns the temporary copy of a wider mask."""
    capsule, raw_view = export(mask, stream, "mask")
    view = View(*raw_view)
    if view.code not in INTEGER_CODES:
        return capsule, raw_view, ()
    if view.bits == 8:
        _native.set_type_code(capsule, BYTE.dlpack[0])
        return capsule, _native.view(capsule), ()
    bools = library_of(type(mask)).nonzero(mask)
    return *export(bools, stream, "mask"), (bools,)


_NO_MASK = None, None, ()


def _warn(notes: tuple[Note, ...], fallback: str | None) -> None:
    """The warnings name the line that called the package."""
    global _warned_of_fallback
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for note in notes:
        warnings.warn(*note, stacklevel=level)
    if fallback and not _warned_of_fallback:
        text = f"tilepool is using a slower generic kernel: {fallback}"
        warnings.warn(text, RuntimeWarning, stacklevel=level)
        _warned_of_fallback = True


def launch(
    plan: Plan,
    library: Library,
    arrays: tuple[Any, ...],
    temporaries: tuple[Any, ...],
    stream: int | None,
    runs: Iterable[tuple[object, ...]],
    warns: bool = True,
) -> None:
    """Each run is the buffers that _native.run_plan takes. The first of the arrays decides whose
    allocator is used."""
    if warns and (plan.notes or plan.fallback):
        _warn(plan.notes, plan.fallback)
    lent, host_waits, failure = None, False, None
    if plan.workspace:
        workspace, lent = library.allocate(arrays[0], plan.workspace, stream)
        temporaries += (workspace,)
    if plan.on_gpu:
        stream, host_waits = prepare_stream(arrays, temporaries, stream)
    elif stream:
        raise ValueError("stream is given, but the arrays are on the CPU")
    try:
        for buffers in runs:
            failure = _native.run_plan(plan.handle, stream or 0, lent, *buffers) or failure
    except ValueError as error:
        raise ValueError(name_buffers(str(error), plan.pooled_role)) from None
    if host_waits:
        _native.wait_for_null_stream(plan.context)
    if failure and warns:
        _warn((), failure)


def written(array: Any) -> Any:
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
    boxes: Boxes | None = None,
) -> tuple[Any, Any]:
    """Returns y, and the indices or None."""
    library = library_of(type(x))
    stream = None if stream is None else stream_handle(stream)
    x_capsule = library.export(x, stream)
    mask_capsule, mask_view, temporaries = _NO_MASK if mask is None else export_mask(mask, stream)
    y_capsule, y_view = (None, None) if out is None else export(out, stream, "out")
    is_switch = indices is False or indices is True or indices is None
    index_capsule, index_view = (None, indices) if is_switch else export(indices, stream, "indices")
    own, x_view = own_op(flags.get("op_file")), _native.view(x_capsule)
    text, bounds = flags_text(flags), NO_BOUNDS
    if boxes is not None:
        bounds, box_flags, (y_view, index_view) = export_boxes(
            boxes, x, x_view, None, stream, out=y_view, indices=index_view
        )
        text += box_flags
    plan = forward_plan(text, own, device, x_view, y_view, index_view, mask_view)
    if boxes is not None:
        plan = plan._replace(out=bounds.cut(plan.out), indices=bounds.cut(plan.indices))
    if plan.out:
        out, y_capsule = library.allocate(x, plan.out, stream)
    if plan.indices:
        indices, index_capsule = library.allocate(x, plan.indices, stream)
    buffers = x_capsule, y_capsule, index_capsule, None, None, mask_capsule, *bounds.buffers
    arrays = x, out, None if index_capsule is None else indices, mask, *bounds.arrays
    launch(plan, library, arrays, temporaries + bounds.temporaries, stream, (buffers,), warns)
    y = library.adopt(x, out) if plan.out else written(out)
    if index_capsule is None:
        return y, None
    return y, library.adopt(x, indices) if plan.indices else written(indices)


def run_backward(
    role: str,
    arrays: tuple[Any, ...],
    flags: Mapping[str, Any],
    shape: Sequence[int] | None = None,
    stream: Any = None,
    device: str | None = None,
    checks_indices: bool = True,
    boxes: Boxes | None = None,
) -> Any:
    """The arrays are the pooled one, whose role is "dy" or "y", then x, indices, out and mask."""
    pooled, x, indices, out, mask = arrays
    library = library_of(type(pooled))
    stream = None if stream is None else stream_handle(stream)
    named = {role: pooled, "x": x, "indices": indices, "out": out}
    capsules, views = zip(*[export(one, stream, name) for name, one in named.items()], strict=True)
    dy_capsule, x_capsule, index_capsule, dx_capsule = capsules
    mask_capsule, mask_view, temporaries = _NO_MASK if mask is None else export_mask(mask, stream)
    extents = None if shape is None else tuple(map(index, shape))
    own, text, bounds = own_op(flags.get("op_file")), flags_text(flags), NO_BOUNDS
    dy_view, x_view, index_view, dx_view = views
    if boxes is not None:
        x_shape = View(*(x_view or dx_view)).shape if extents is None else extents
        bounds, box_flags, (dy_view, index_view) = export_boxes(
            boxes, pooled, dy_view, x_shape, stream, dy=dy_view, indices=index_view
        )
        text += box_flags
    plan = backward_plan(
        text, own, device, extents, role, dy_view, x_view, index_view, dx_view, mask_view
    )
    if checks_indices and indices is not None and boxes is None and not plan.on_gpu:
        _native.check_indices(plan.job, index_capsule)
    if plan.out:
        out, dx_capsule = library.allocate(pooled, plan.out, stream)
    buffers = x_capsule, None, index_capsule, dy_capsule, dx_capsule, mask_capsule, *bounds.buffers
    arrays = pooled, x, indices, out, mask, *bounds.arrays
    launch(plan, library, arrays, temporaries + bounds.temporaries, stream, (buffers,))
    return library.adopt(pooled, out) if plan.out else written(out)
