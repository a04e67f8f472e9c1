"""Pools along chosen axes of an array of any rank, by folding it into pool's axes."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from operator import index
from typing import Any, NamedTuple

import numpy

from . import _masked, _native
from ._arrays import library_of
from ._bounds import NO_BOUNDS, Bounds, is_outermost, resized, upper_bound
from ._flags import flags_text, list_text
from ._folding import MAX_SPATIAL_AXES, Window, fold, memory_order, with_dense_unit_axes
from ._launch import export, export_mask, launch, written
from ._overlap import check_disjoint
from ._plans import (
    Plan,
    Results,
    backward_plan,
    choose_device,
    forward_plan,
    refuse_blend,
    result_types,
)
from ._view import ElementType, View, check_mask, dense_strides, in_order


class Operand(NamedTuple):
    array: Any
    capsule: object
    view: View
    temporaries: tuple[Any, ...] = ()  # what is freed when the call returns


class Call(NamedTuple):
    """What a pooling has besides its arrays."""

    windows: tuple[Window, ...]
    flags: Mapping[str, Any]
    stream: int | None
    device: str | None
    ranges: Bounds = NO_BOUNDS


def operand(array: Any, stream: int | None, role: str = "x") -> Operand:
    capsule, view = export(array, stream, role)
    return Operand(array, capsule, View(*view))


def axis_number(name: str, axis: Any, rank: int) -> int:
    try:
        number = index(axis)
    except TypeError:
        raise TypeError(f"{name} has {axis!r}, which is not an integer") from None
    if not -rank <= number < rank:
        raise ValueError(f"{name} has {number}, but x has {rank} ax{'i' if rank == 1 else 'e'}s")
    return number % rank


def types_of(flags: Mapping[str, Any], x: View, out: View | None) -> Results:
    out_type = out.type("out").name if out else None
    return result_types(flags_text(flags), flags.get("op_file"), x.type("x").name, out_type)


def with_float_default(flags: dict[str, Any], x: Operand, out: Any) -> dict[str, Any]:
    """Makes f64 the type of a count or a result of integers, unless the caller has named one."""
    is_float = x.view.type("x").is_float and flags["op"] != "count"
    if is_float or out is not None or flags.get("out_type") is not None:
        return flags
    return flags | {"out_type": "f64"}


def new_operand(like: Operand, shape: tuple[int, ...], element: ElementType, call: Call) -> Operand:
    blueprint = in_order(shape, memory_order(like.view), element)
    array, capsule = library_of(type(like.array)).allocate(like.array, blueprint, call.stream)
    return Operand(array, capsule, blueprint.view_beside(like.view))


def _given(role: str, array: Any, shape: tuple[int, ...], call: Call) -> Operand:
    given = operand(array, call.stream, role)
    if given.view.shape != shape:
        raise ValueError(f"{role} has shape {given.view.shape}, but must have {shape}")
    return given


def _mask(mask: Any, shape: tuple[int, ...], call: Call) -> Operand:
    """Its view is broadcast to x's shape."""
    capsule, raw_view, temporaries = export_mask(mask, call.stream)
    view = View(*raw_view)
    check_mask(view.shape, view.type("mask").name, shape)
    strides = tuple(step if n > 1 else 0 for n, step in zip(view.shape, view.steps(), strict=True))
    return Operand(mask, capsule, view._replace(shape=shape, strides=strides), temporaries)


def _pooled_shape(shape: Sequence[int], windows: Sequence[Window]) -> tuple[int, ...]:
    outputs = {window.axis: window.outputs for window in windows}
    return tuple(outputs.get(axis, extent) for axis, extent in enumerate(shape))


@lru_cache(maxsize=1024)
def _sliding_flags(windows: tuple[Window, ...]) -> str:
    _, _, *columns = zip(*windows, strict=True)
    pairs = zip(("window", "stride", "pad-before", "pad-after"), columns, strict=True)
    return "".join(f" --{name}={list_text(values)}" for name, values in pairs)


def _grow(views: dict[str, View], roles: Sequence[str]) -> None:
    """Lengthens these folded views to an upper bound, if that leaves their strides as they are."""
    present = [role for role in roles if role in views]
    if all(is_outermost(views[role], 2) or not views[role].strides[2] for role in present):
        for role in present:
            longer = resized(views[role], 2, upper_bound(views[role].shape[2]))
            views[role] = with_dense_unit_axes(longer)


def _range_flags(views: dict[str, View], ranges: Bounds) -> str:
    """Also changes the views to those that the plan is to have."""
    pooled, unpooled = ("dy", "out") if "dy" in views else ("out", "x")
    _grow(views, (pooled, "indices"))
    if "indices" not in views or views["indices"].bits >= 32:  # a narrow one may not reach that far
        # Forward, `unpooled` is x itself. The set keeps it from being lengthened twice.
        _grow(views, list({unpooled, "x", "mask"}))
    return f" --ranges={views[pooled].shape[2]} --bounds-type={ranges.bounds_type}"


def _plan(views: dict[str, View], text: str, call: Call) -> Plan:
    start = text, call.flags.get("op_file"), call.device
    x, out, indices, mask = map(views.get, ("x", "out", "indices", "mask"))
    if "dy" in views:
        return backward_plan(*start, None, "dy", views["dy"], x, indices, out, mask)
    return forward_plan(*start, x, out, indices, mask)


def _run(operands: dict[str, Operand], call: Call, warns: bool = True) -> None:
    """The first operand is x or dx, and is not empty."""
    ranges, first = call.ranges, next(iter(operands.values()))
    has_ranges = ranges is not NO_BOUNDS
    given = tuple(one.view for one in operands.values())
    folding = fold(given, call.windows, 1 if has_ranges else MAX_SPATIAL_AXES)
    views = dict(zip(operands, folding.views, strict=True))
    text = _range_flags(views, ranges) if has_ranges else _sliding_flags(folding.windows)
    plan = _plan(views, flags_text(call.flags) + text, call)

    sizes = (*ranges.buffers, folding.views[0].shape[2]) if has_ranges else ()
    y, dx = (None, "out") if "dy" in operands else ("out", None)
    origins = [_native.address(one.capsule) for one in operands.values()]
    if folding.loops and (ranges.windows or not has_ranges):  # with no ranges, nothing is read
        placed = dict(zip(operands, zip(origins, given, strict=True), strict=True))
        check_disjoint(placed, ("out",) if "dy" in operands else ("out", "indices"))

    def buffers(offsets: list[int]) -> tuple[object, ...]:
        at: dict[str | None, int] = dict(
            zip(operands, map(int.__add__, origins, offsets), strict=True)
        )
        return *map(at.get, ("x", y, "indices", "dy", dx, "mask")), *sizes

    arrays = *[one.array for one in operands.values()], *ranges.arrays
    temporaries = sum([one.temporaries for one in operands.values()], ranges.temporaries)
    runs = map(buffers, folding.offsets())
    launch(plan, library_of(type(first.array)), arrays, temporaries, call.stream, runs, warns)


def pool_along(
    x: Operand,
    call: Call,
    mask: Any = None,
    out: Any = None,
    indices: Any = False,
    warns: bool = True,
) -> tuple[Any, Any]:
    """Returns y, and the indices or None. A new array is as `allocate` made it, not yet adopted."""
    shape = _pooled_shape(x.view.shape, call.windows)
    operands = {"x": x}
    if mask is not None:
        operands["mask"] = _mask(mask, x.view.shape, call)
    target = None if out is None else _given("out", out, shape, call)
    results = types_of(call.flags, x.view, target and target.view)
    if not target:
        refuse_blend(results)
    operands["out"] = target or new_operand(x, shape, results.y.element, call)
    if indices is True:
        operands["indices"] = new_operand(x, shape, results.indices.element, call)
    elif indices is not False and indices is not None:
        operands["indices"] = _given("indices", indices, shape, call)

    if 0 in shape:
        choose_device({role: one.view for role, one in operands.items()}, call.device)
    else:
        if 0 in x.view.shape:  # a plan needs one position, which these empty ranges do not read
            spare = new_operand(x, tuple(n or 1 for n in x.view.shape), x.view.type("x"), call)
            operands["x"] = spare._replace(temporaries=(spare.array,))
            operands.pop("mask", None)
        _run(operands, call, warns)
    return operands["out"].array, operands["indices"].array if "indices" in operands else None


def for_caller(x: Any, made: Any, given: Any) -> Any:
    """Takes a result, and the argument that gave or asked for it."""
    if given is None or given is True:
        return library_of(type(x)).adopt(x, made)
    return written(given)


def pool_as_given(
    x: Any, plain: Operand, call: Call, mask: Any = None, out: Any = None, indices: Any = False
) -> Any:
    """Returns what pool would. `plain` is x without the mask of a masked array."""
    if _masked.is_masked(x):
        _, mask = _masked.split_mask(x, mask, call.flags)
        y, places = pool_along(plain, call, mask, _masked.plain_out(out, call.flags), indices)
        real = True if mask is None else _masked.real_taps(mask, x.shape)
        flags = {"op": "max", "border": _masked.border_of_mask(call.flags.get("border"))}
        taps = operand(numpy.broadcast_to(real, x.shape).copy(), None)
        any_real, _ = pool_along(taps, call._replace(flags=flags), warns=False)
        y = _masked.with_mask(y, out, x, ~any_real)
    else:
        y, places = pool_along(plain, call, mask, out, indices)
        y = for_caller(x, y, out)
    return y if places is None else (y, for_caller(x, places, indices))


def plain_operand(x: Any, stream: int | None) -> Operand:
    return operand(numpy.asarray(x) if _masked.is_masked(x) else x, stream)


def gradient_along(
    dy: Any, x: Any, shape: tuple[int, ...], call: Call, mask: Any, indices: Any, out: Any
) -> Any:
    """`shape` is x's. A new dx has the type and layout of x, or without x those of dy."""
    pooled_shape = _pooled_shape(shape, call.windows)
    operands = {"dy": _given("dy", dy, pooled_shape, call)}
    if x is not None:
        operands["x"] = _given("x", x, shape, call)
    if indices is not None:
        operands["indices"] = _given("indices", indices, pooled_shape, call)
    if mask is not None:
        operands["mask"] = _mask(mask, shape, call)
    if out is None:
        role = "dy" if x is None else "x"
        refuse_blend(types_of({"blend": call.flags.get("blend")}, operands[role].view, None))
        dx = new_operand(operands[role], shape, operands[role].view.type(role), call)
    else:
        dx = _given("out", out, shape, call)

    if 0 not in shape:
        if 0 in pooled_shape:  # a plan needs one range, though this run has none
            one = tuple(n or 1 for n in pooled_shape)
            for role in {"dy", "indices"} & operands.keys():
                view = operands[role].view._replace(shape=one, strides=dense_strides(one, False))
                operands[role] = operands[role]._replace(view=view)
        _run({"out": dx, **operands}, call)
    return for_caller(dy, dx.array, out)
