"""From views of arrays and a line of flags to cached plans."""

from functools import cache, lru_cache
from typing import Any, NamedTuple

from . import _native
from ._flags import OwnOp, list_text
from ._messages import keyword, refusals_in_keywords
from ._view import BYTE, TYPES, Blueprint, View, check_mask, dense, in_order

RawView = tuple[Any, ...]  # a View's fields, as the native module gives them
Job = tuple[str | bytes, ...]  # a line, then the fields of an OwnOp if there is one
Note = tuple[str, type[Warning]]


class Results(NamedTuple):
    y: Blueprint
    indices: Blueprint
    blends: bool


class Plan(NamedTuple):
    handle: object
    context: object
    job: Job
    pooled_role: str  # out, or going back dy or y
    on_gpu: bool
    workspace: Blueprint | None
    notes: tuple[Note, ...]  # for every caller, not only the one who made the plan
    fallback: str | None  # why a generic kernel serves unasked
    out: Blueprint | None = None  # these two, if the caller gave no array
    indices: Blueprint | None = None


_DIRECTIONS = {"out": "", "dy": " --grad", "y": " --unpool"}  # by the role of the pooled array

_context = cache(_native.open_context)


def _job(line: str, own: OwnOp | None) -> Job:
    return line, *(own or ())


def _describe_results(line: str, own: OwnOp | None) -> Results:
    """Also gives the indices that the line would have if it asked for them."""
    job = _job(f"--index-type=i64 --output-index=no {line}", own)
    shape, channels_last, *types, blends = _native.describe_results(job)
    y, indices = (dense(shape, channels_last, TYPES[number - 1]) for number in types)
    return Results(y, indices, blends)


@lru_cache(maxsize=1024)
def result_types(flags: str, own: OwnOp | None, x_type: str, out_type: str | None) -> Results:
    """Takes flags without a window, so only the results' types mean anything."""
    line = f"--shape=1,1,1 --window=1 --type={x_type}"
    with refusals_in_keywords(flags):
        return _describe_results(
            line + (f" --out-type={out_type}" if out_type else "") + flags, own
        )


def refuse_blend(results: Results) -> None:
    if results.blends:
        raise ValueError("blend adds to what the result already holds, so it needs out=")


def _ignored_flags(line: str, own: OwnOp | None) -> tuple[Note, ...]:
    ignored = _native.ignored_flags(_job(line, own))
    return tuple((f"{keyword(flag)} is ignored: {reason}", UserWarning) for flag, reason in ignored)


def _check_axes(shape: tuple[int, ...], subject: str, remedy: str) -> None:
    if not 3 <= len(shape) <= 5:
        advice = f"; {remedy} adds N and C" if len(shape) in (1, 2) else ""
        raise ValueError(f"{subject} {shape}, not N, C and one to three spatial axes{advice}")


def _strides_flag(flag: str, view: View | None) -> str:
    if not view or 0 in view.shape:
        return ""
    return f" --{flag}-strides={list_text(view.steps())}"


def _input_line(x: View, role: str) -> str:
    _check_axes(x.shape, f"{role} has shape", f"{role}[None, None]")
    return f"--shape={list_text(x.shape)}{_strides_flag('x', x)} --type={x.type(role).name}"


def _mask_flags(mask: View | None, x: View) -> str:
    if not mask:
        return ""
    check_mask(mask.shape, mask.type("mask").name, x.shape)
    return f" --mask-shape={list_text(mask.shape)}{_strides_flag('mask', mask)}"


def choose_device(views: dict[str, View], asked: str | None) -> str:
    places = {role: view.device(role) for role, view in views.items()}
    device, *others = set(places.values())
    if others:
        where = ", ".join(f"{role} is on {place}" for role, place in places.items())
        raise ValueError(f"the arrays must be on one device, but {where}")
    emulated = device == "cpu" and str(asked).startswith("emu:")
    if asked not in (None, device) and not emulated:
        raise ValueError(f"device is {asked!r}, but the arrays are on {device}")
    return asked or device


def _plan(
    flags: str, own: OwnOp | None, device: str | None, views: dict[str, View], new_out: bool
) -> Plan:
    """The library sees only addresses and a line, so this is where arrays are held to the line."""
    y_role = "dy" if "dy" in views else "y" if "y" in views else "out"
    backward, x_role = y_role != "out", "x" if "x" in views else "out"
    device = choose_device(views, device)
    x, y, indices, mask = views[x_role], views[y_role], views.get("indices"), views.get("mask")
    dx = views["out"] if backward else None

    line = f"{_input_line(x, x_role)} --out-type={y.type(y_role).name}"
    line += f" --output-index={'yes' if indices else 'no'}"
    if indices:
        line += f" --index-type={indices.type('indices').name}"
    line += flags + _mask_flags(mask, x) + _DIRECTIONS[y_role]
    results = _describe_results(line, own)
    if new_out:
        refuse_blend(results)
    expected = {"indices": results.indices, "out": dense(x.shape, False, x.type(x_role))}
    expected[y_role] = results.y
    for role, (shape, _, _, element) in expected.items():
        view = views.get(role)
        if view and view.shape != shape:
            wanted = f"{shape}, as this pooling of {x.shape} has" if shape != x.shape else shape
            raise ValueError(f"{role} has shape {view.shape}, but must have {wanted}")
        if view and view.type(role) != element:
            raise TypeError(f"{role} holds {view.type(role).name}, but must hold {element.name}")
        if view and not view.writable and (role == "out" or not backward):
            raise ValueError(f"{role} is read-only")

    # The strides of a new y follow out_layout. They do not override it.
    notes = _ignored_flags(line if new_out and not backward else line + _strides_flag("y", y), own)
    line += _strides_flag("y", y) + _strides_flag("index", indices) + _strides_flag("dx", dx)
    line += " --alignment=" + list_text(v.alignment if v else 16 for v in (x, y, indices, dx, mask))
    job = _job(line, own)
    context, on_gpu = _context(device), device.startswith(("hip", "cuda"))
    handle, workspace_bytes, fallback, passed_over = _native.make_plan(context, job)
    if passed_over:
        notes += ((f"the tuned line for this job is passed over: {passed_over}", RuntimeWarning),)
    workspace = dense((workspace_bytes,), False, BYTE) if workspace_bytes else None
    return Plan(handle, context, job, y_role, on_gpu, workspace, notes, fallback)


def _views(**raw_views: Any) -> dict[str, View]:
    return {role: View(*raw) for role, raw in raw_views.items() if isinstance(raw, tuple)}


def result_shape(
    flags: str, own: OwnOp | None, shape: tuple[int, ...]
) -> tuple[tuple[int, ...], tuple[Note, ...]]:
    _check_axes(shape, "shape is", str((1, 1, *shape)))
    line = f"--shape={list_text(shape)} --out-type=f32{flags}"
    with refusals_in_keywords(flags):
        return _describe_results(line, own).y.shape, _ignored_flags(line, own)


@lru_cache(maxsize=1024)
def forward_plan(
    flags: str,
    own: OwnOp | None,
    device: str | None,
    x: RawView,
    out: RawView | None,
    indices: RawView | bool | None,
    mask: RawView | None,
) -> Plan:
    """An `out` of None, and `indices` of True, are left for the caller to allocate."""
    views = _views(x=x, out=out, indices=indices, mask=mask)
    with refusals_in_keywords(flags):
        line = _input_line(views["x"], "x")
        if out is not None:  # a fill must fit this type, and not the default one
            line += f" --out-type={views['out'].type('out').name}"
        results = _describe_results(line + flags, own)
        new = {"out": results.y} if out is None else {}
        if indices is True:
            new["indices"] = results.indices
        views |= {role: blueprint.view_beside(views["x"]) for role, blueprint in new.items()}
        plan = _plan(flags, own, device, views, out is None)
    return plan._replace(out=new.get("out"), indices=new.get("indices"))


@lru_cache(maxsize=1024)
def backward_plan(
    flags: str,
    own: OwnOp | None,
    device: str | None,
    shape: tuple[int, ...] | None,
    pooled_role: str,
    pooled: RawView,
    x: RawView | None,
    indices: RawView | None,
    out: RawView | None,
    mask: RawView | None,
) -> Plan:
    """Plans a gradient of "dy", or an unpooling of "y". A new result has the layout and type of x,
    or without x those of the pooled array."""
    views, new = _views(x=x, **{pooled_role: pooled}, indices=indices, out=out, mask=mask), None
    role = "x" if x else "out" if out else pooled_role
    like = views[role]
    if shape is not None and (
        len(shape) != len(like.shape) or (role != pooled_role and shape != like.shape)
    ):
        raise ValueError(f"shape is {shape}, but {role} has {like.shape}")
    with refusals_in_keywords(flags):
        if out is None:
            layout = _describe_results(f"{_input_line(like, role)} --window=1", None).y
            new = in_order(shape or like.shape, layout.order, like.type(role))
            views["out"] = new.view_beside(like)
        return _plan(flags, own, device, views, out is None)._replace(out=new)
