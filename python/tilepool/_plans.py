"""From views of arrays and a line of flags to cached plans."""

from functools import cache, lru_cache
from typing import Any, NamedTuple

from . import _native
from ._flags import list_text
from ._messages import keyword, refusals_in_keywords
from ._view import BYTE, TYPES, Blueprint, View, dense

RawView = tuple[Any, ...]  # a View's fields, as the native module gives them
Note = tuple[str, type[Warning]]


class Results(NamedTuple):
    y: Blueprint
    indices: Blueprint


class Plan(NamedTuple):
    handle: object
    on_gpu: bool
    workspace: Blueprint | None
    notes: tuple[Note, ...]  # for every caller, not only the one who made the plan
    out: Blueprint | None = None  # these two, if the caller gave no array
    indices: Blueprint | None = None


_context = cache(_native.open_context)


def _describe_results(line: str, rank: int) -> Results:
    """Also gives the indices that the line would have if it asked for them."""
    line = f"--index-type=i64 --output-index=no {line}"
    extents, channels_last, *types = _native.describe_results(line)
    return Results(*(dense(extents[:rank], channels_last, TYPES[number - 1]) for number in types))


def _ignored_flags(line: str) -> tuple[Note, ...]:
    ignored = _native.ignored_flags(line)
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
    name = x.type(role).name
    return f"--shape={list_text(x.shape)}{_strides_flag('x', x)} --type={name} --out-type={name}"


def _choose_device(views: dict[str, View], asked: str | None) -> str:
    places = {role: view.device(role) for role, view in views.items()}
    device, *others = set(places.values())
    if others:
        where = ", ".join(f"{role} is on {place}" for role, place in places.items())
        raise ValueError(f"the arrays must be on one device, but {where}")
    emulated = device == "cpu" and str(asked).startswith("emu:")
    if asked not in (None, device) and not emulated:
        raise ValueError(f"device is {asked!r}, but the arrays are on {device}")
    return asked or device


def _plan(flags: str, device: str | None, views: dict[str, View], new_y: bool = False) -> Plan:
    """The library sees only addresses and a line, so this is where arrays are held to the line."""
    backward = "dy" in views
    device = _choose_device(views, device)
    x_role, y_role = "x" if "x" in views else "out", "dy" if backward else "out"
    x, y, indices = views[x_role], views[y_role], views.get("indices")
    dx = views["out"] if backward else None

    line = f"{_input_line(x, x_role)} --out-type={y.type(y_role).name}"
    line += f" --output-index={'yes' if indices else 'no'}"
    if indices:
        line += f" --index-type={indices.type('indices').name}"
    line += flags + " --grad" * backward
    results = _describe_results(line, len(x.shape))
    expected = {"indices": results.indices, "out": dense(x.shape, False, x.type(x_role))}
    expected[y_role] = results.y
    for role, (shape, _, _, element) in expected.items():
        view = views.get(role)
        if view and view.shape != shape:
            raise ValueError(f"{role} has shape {view.shape}, but must have {shape}")
        if view and view.type(role) != element:
            raise TypeError(f"{role} holds {view.type(role).name}, but must hold {element.name}")
        if view and not view.writable and (role == "out" or not backward):
            raise ValueError(f"{role} is read-only")

    # The strides of a new y follow out_layout. They do not override it.
    notes = _ignored_flags(line if new_y else line + _strides_flag("y", y))
    line += _strides_flag("y", y) + _strides_flag("index", indices) + _strides_flag("dx", dx)
    line += " --alignment=" + list_text(v.alignment if v else 16 for v in (x, y, indices, dx))
    handle, workspace_bytes, fallback = _native.make_plan(_context(device), line)
    if fallback:
        notes += ((f"tilepool is using a slower generic kernel: {fallback}", RuntimeWarning),)
    workspace = dense((workspace_bytes,), False, BYTE) if workspace_bytes else None
    return Plan(handle, device.startswith(("hip", "cuda")), workspace, notes)


def _views(**raw_views: Any) -> dict[str, View]:
    return {role: View(*raw) for role, raw in raw_views.items() if isinstance(raw, tuple)}


def result_shape(flags: str, shape: tuple[int, ...]) -> tuple[tuple[int, ...], tuple[Note, ...]]:
    _check_axes(shape, "shape is", str((1, 1, *shape)))
    line = f"--shape={list_text(shape)} --out-type=f32{flags}"
    with refusals_in_keywords(flags):
        return _describe_results(line, len(shape)).y.shape, _ignored_flags(line)


@lru_cache(maxsize=1024)
def forward_plan(
    flags: str, device: str | None, x: RawView, out: RawView | None, indices: RawView | bool | None
) -> Plan:
    """An `out` of None, and `indices` of True, are left for the caller to allocate."""
    views = _views(x=x, out=out, indices=indices)
    with refusals_in_keywords(flags):
        results = _describe_results(_input_line(views["x"], "x") + flags, len(views["x"].shape))
        new = {"out": results.y} if out is None else {}
        if indices is True:
            new["indices"] = results.indices
        views |= {role: blueprint.view_beside(views["x"]) for role, blueprint in new.items()}
        plan = _plan(flags, device, views, new_y=out is None)
    return plan._replace(out=new.get("out"), indices=new.get("indices"))


@lru_cache(maxsize=1024)
def backward_plan(
    flags: str,
    device: str | None,
    shape: tuple[int, ...] | None,
    dy: RawView,
    x: RawView | None,
    indices: RawView | None,
    out: RawView | None,
) -> Plan:
    """A new dx has the layout and type of x, or without x those of dy."""
    views, new = _views(x=x, dy=dy, indices=indices, out=out), None
    if not (x or out or shape):
        raise TypeError("pool_grad needs x, shape or out, to know the shape of the gradient")
    role = "x" if x else "out" if out else "dy"
    like = views[role]
    if shape and (len(shape) != len(like.shape) or (role != "dy" and shape != like.shape)):
        raise ValueError(f"shape is {shape}, but {role} has {like.shape}")
    with refusals_in_keywords(flags):
        if out is None:
            layout = _describe_results(f"{_input_line(like, role)} --window=1", len(like.shape)).y
            new = dense(shape or like.shape, layout.channels_last, like.type(role))
            views["out"] = new.view_beside(like)
        return _plan(flags, device, views)._replace(out=new)
