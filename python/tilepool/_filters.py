"""Rolling windows, box filters and block reductions, as windows along the axes of any array."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial
from operator import index
from typing import TYPE_CHECKING, Any

import numpy

from . import _dask, _masked
from ._along import (
    Call,
    Operand,
    axis_number,
    for_caller,
    new_operand,
    operand,
    plain_operand,
    pool_along,
    pool_as_given,
    types_of,
    with_float_default,
)
from ._arrays import as_array, on_host
from ._flags import FRACTIONAL, MEAN, Options, Reduction, exact_double, with_op_and_dtype
from ._folding import MAX_SPATIAL_AXES, Window
from ._streams import stream_handle
from ._view import BOOL, ElementType

if TYPE_CHECKING:
    from typing_extensions import Unpack

Flags = dict[str, Any]

_BORDERS = {name: name for name in ("reflect", "mirror", "nearest", "wrap")} | {
    "grid-mirror": "reflect",
    "grid-wrap": "wrap",
    "constant": "constant",
    "grid-constant": "constant",
}

# ---- Arguments ----


def _flags(given: Mapping[str, Any], allowed: Any, op: str, dtype: Any) -> Flags:
    flags = with_op_and_dtype(given, allowed.__annotations__, op, dtype)
    is_replaced = op == "mean" and flags.get("op_file") is not None  # it is only the default
    flags["op"] = None if is_replaced else op and op.lower()
    return flags


def _count(name: str, value: Any, least: int = 1) -> int:
    try:
        number = index(value)
    except TypeError:
        raise TypeError(f"{name} has {value!r}, which is not an integer") from None
    if number < least:
        raise ValueError(f"{name} has {number}, but must be at least {least}")
    return number


def _axes(axes: Any, rank: int) -> list[int]:
    if axes is None:
        return list(range(rank))
    numbers = [axis_number("axes", one, rank) for one in (axes if numpy.iterable(axes) else [axes])]
    if len(set(numbers)) < len(numbers):
        raise ValueError(f"axes is {axes!r}, which names an axis twice")
    return numbers


def _for_each(name: str, value: Any, axes: list[int]) -> dict[int, Any]:
    if isinstance(value, str) or not numpy.iterable(value):
        return dict.fromkeys(axes, value)
    values = list(value)
    if len(values) != len(axes):
        raise ValueError(
            f"{name} is {value!r}, but needs one value, or one for each of the axes {tuple(axes)}"
        )
    return dict(zip(axes, values, strict=True))


def _lengths(name: str, value: Any, axes: list[int]) -> dict[int, int]:
    """Leaves out the axes whose window is one element."""
    lengths = {axis: _count(name, one) for axis, one in _for_each(name, value, axes).items()}
    return {axis: length for axis, length in lengths.items() if length > 1}


def _border(mode: Any) -> str:
    if not isinstance(mode, str) or mode not in _BORDERS:
        raise ValueError(f"mode has {mode!r}, not reflect, mirror, nearest, wrap or constant")
    return _BORDERS[mode]


def _number(cval: Any) -> int | float:
    """Keeps all of an integer's digits."""
    if isinstance(cval, str) or not hasattr(cval, "__float__"):
        raise TypeError(f"cval is {cval!r}, not a number")
    try:
        return index(cval)
    except TypeError:
        return float(cval)


def _shape(x: Any) -> tuple[int, ...]:
    return tuple(x.shape if hasattr(x, "shape") else operand(x, None).view.shape)


def _limits(element: ElementType) -> tuple[int, int]:
    if element is BOOL:
        return 0, 1
    limits = numpy.iinfo(element.dtype)
    return limits.min, limits.max


# ---- Passes ----


def _check_separable(x: Any, flags: Flags, why: str) -> None:
    """Refuses what a pass over the results of another would get wrong."""
    named = [name for name in ("op_file", "min_count", "divisor") if flags.get(name)]
    if str(flags.get("nan") or "propagate").lower() != "propagate":
        named.append("nan")
    if _masked.is_masked(x) and numpy.any(x.mask):
        named.append("a masked array")
    if not named and flags["op"] not in (*MEAN, "sum", "max", "min"):
        named.append(f"op={flags['op']!r}")
    if named:
        raise ValueError(
            f"{why} take several passes, which can give a plain mean, sum, max or min, "
            f"but do not go with {named[0]}"
        )


def _inexact(cause: str) -> ValueError:
    return ValueError(
        f"this call takes several passes, which cannot keep 64-bit integers exact {cause}; "
        "dtype='f8' gives a rounded result"
    )


def _check_partial_sums(sums: Operand) -> None:
    """The library's integers saturate, and a later pass could not tell."""
    if sums.view.device("x") != "cpu":
        raise _inexact("on a GPU")
    values, (low, high) = on_host(sums.array), _limits(sums.view.type("x"))
    if values.size and (int(values.max()) == high or int(values.min()) == low != 0):
        raise _inexact("once a partial sum fills 64 bits")


def _in_passes(
    x: Operand, passes: list[tuple[Any, tuple[Window, ...]]], call: Call, out: Any
) -> Any:
    """Each pass has a border and windows. Only the last one rounds to the result's type."""
    flags, (*earlier, (last_border, last_windows)) = dict(call.flags), passes
    target = None if out is None else operand(out, call.stream, "out").view
    given, result = x.view.type("x"), types_of(flags | {"border": None}, x.view, target).y.element
    op, flags["out_type"] = flags["op"], result.name
    # f64 holds any sum of narrower integers, but an exact result of these needs integer sums.
    sums_64_bits = op in (*MEAN, "sum") and given.name in ("i64", "u64") and not result.is_float
    between = "f64" if op in (*MEAN, "sum") and not sums_64_bits else None
    if op == "sum" and not given.is_float and x.view.bits < 64:
        between = "i64"
    are_full = all(border is not None or not w.after for border, ws in passes for w in ws)
    if op in MEAN and are_full:
        # One division will do, and integers round as in a single pass.
        op, flags["divisor"] = "sum", math.prod(window.length for window in call.windows)
    elif op in MEAN and sums_64_bits:
        raise _inexact("in the mean of a partial block")

    def scaled(border: Any, taps: int) -> Any:
        """A constant stands for a window of constants in the passes before."""
        if op != "sum" or not isinstance(border, float):
            return border
        if sums_64_bits:
            total, (low, high) = int(border) * taps, _limits(given)
            if float(total) != total or not low <= total <= high:
                raise _inexact("with so large a cval")
        return border * taps

    taps = 1
    for border, windows in earlier:
        own = {"op": op, "out_type": between, "border": scaled(border, taps)}
        y, _ = pool_along(x, call._replace(windows=windows, flags=own))
        x = operand(y, call.stream)._replace(temporaries=(y,))
        if sums_64_bits:
            _check_partial_sums(x)
        taps *= math.prod(window.length for window in windows)
    flags |= {"border": scaled(last_border, taps), "compute_type": None}
    return pool_along(x, call._replace(windows=last_windows, flags=flags), out=out)[0]


def _pool(x: Any, plain: Operand, call: Call, borders: Mapping[int, Any], out: Any) -> Any:
    """A pass takes up to three axes that have one border, from the innermost on."""
    steps = plain.view.steps()
    alike: dict[Any, list[Window]] = {}
    for window in sorted(call.windows, key=lambda window: abs(steps[window.axis])):
        alike.setdefault(borders.get(window.axis), []).append(window)
    passes = [
        (border, tuple(windows[first : first + MAX_SPATIAL_AXES]))
        for border, windows in alike.items()
        for first in range(0, len(windows), MAX_SPATIAL_AXES)
    ]
    if len(passes) < 2:
        flags = {**call.flags, "border": next(iter(alike), None)}
        return pool_as_given(x, plain, call._replace(flags=flags), out=out)
    why = "modes that differ" if len(alike) > 1 else f"windows on {len(call.windows)} axes"
    _check_separable(x, dict(call.flags), why)
    y = _in_passes(plain, passes, call, _masked.plain_out(out, call.flags))
    return _masked.with_mask(y, out, x, False) if _masked.is_masked(x) else for_caller(x, y, out)


def _start(x: Any, stream: Any) -> tuple[Any, Operand, int | None]:
    x, handle = as_array(x), None if stream is None else stream_handle(stream)
    return x, plain_operand(x, handle), handle


# ---- Rolling windows ----


def _rolling(
    x: Any,
    axis: int,
    before: int,
    after: int,
    flags: Flags,
    out: Any,
    stream: Any,
    device: str | None,
) -> Any:
    x, plain, stream = _start(x, stream)
    extent = plain.view.shape[axis]
    before, after = (min(side, max(extent - 1, 0)) for side in (before, after))
    window = Window(axis, extent, before + 1 + after, 1, before, after)
    mask = _masked.split_mask(x, None, {})[1] if _masked.is_masked(x) else None
    flags = with_float_default(flags, plain, out)
    if plain.view.type("x").is_float:
        flags = flags | {"nan": "omit"}
    elif mask is None and flags["min_count"] == 1:  # every window has that, so no fill is needed
        flags = flags | {"min_count": None, "fill": None}
    y, _ = pool_along(plain, Call((window,), flags, stream, device), mask, out)
    return for_caller(x, y, out)


def rolling(
    x: Any,
    window: int,
    op: str = "mean",
    *,
    axis: int = -1,
    min_count: int | None = None,
    center: bool = False,
    ddof: int = 0,
    dtype: Any = None,
    out: Any = None,
    stream: Any = None,
    device: str | None = None,
    **flags: Unpack[Options],
) -> Any:
    """Reduces the `window` elements that end at each position, or with `center` lie around it.

    As in bottleneck's move_* and pandas' rolling, the result has x's shape, NaN is missing, and a
    window with fewer than `min_count` values (by default, `window`) gives NaN. Integers give f64.
    """
    x, window = _dask.unwrapped(x), _count("window", window)
    least = window if min_count is None else _count("min_count", min_count, 0)
    if least > window:
        raise ValueError(f"min_count is {least}, but the window holds only {window}")
    whole = _flags(flags, Options, op, dtype) | {"min_count": least, "ddof": ddof or None}
    axis = axis_number("axis", axis, len(_shape(x)))
    after = (window - 1) // 2 if center else 0
    before = window - 1 - after
    run = partial(
        _rolling,
        axis=axis,
        before=before,
        after=after,
        flags=whole,
        out=out,
        stream=stream,
        device=device,
    )
    return _dask.map_overlap(run, x, {axis: (before, after)}) if _dask.is_lazy(x, out) else run(x)


# ---- Box filters ----


def _constant_border(cval: int | float, x: Any, element: ElementType, op: str) -> Any:
    """Returns the border that acts as cval does, or None if only a padded copy of x will. x's own
    type must hold cval, even where only a later, wider pass would read it."""
    if element.is_float:
        return float(cval)
    if op == "count":
        return 0.0
    low, high = _limits(element)
    is_held = low <= cval <= high and cval == int(cval)
    if is_held and float(cval) == cval:
        return float(cval)
    never_wins = (op == "max" and cval <= low) or (op == "min" and cval >= high)
    if never_wins and not (_masked.is_masked(x) and numpy.any(x.mask)):
        return "nearest"  # which only repeats an element that the window has
    if not is_held:
        raise ValueError(f"cval is {cval}, which no element of x's type {element.name} can hold")
    if cval == high and not _masked.is_masked(x) and operand(x, None).view.device("x") == "cpu":
        return None
    return exact_double("cval", int(cval))


def _padded(x: Operand, call: Call, axes: list[int], cval: int | float) -> tuple[Operand, Call]:
    """Moves the padding of these axes out of their windows, and into a copy of x on the host."""
    shape, inner, windows = list(x.view.shape), [slice(None)] * len(x.view.shape), []
    for window in call.windows:
        if window.axis in axes:
            shape[window.axis] += window.before + window.after
            inner[window.axis] = slice(window.before, window.before + window.outputs)
            window = window._replace(before=0, after=0)
        windows.append(window)
    copy = new_operand(x, tuple(shape), x.view.type("x"), call)
    values = on_host(copy.array)
    values[...] = cval
    values[tuple(inner)] = on_host(x.array)
    return copy, call._replace(windows=tuple(windows))


def _ignores_repeats(flags: Flags) -> bool:
    """Says whether a window gives the same if each of its elements is there several times."""
    counts = any(flags.get(name) for name in ("ddof", "min_count", "divisor"))
    return flags["op"] in (*MEAN, "max", "min", "absmax", "var", "std") and not counts


def _box_filter(
    x: Any,
    sizes: dict[int, int],
    borders: dict[int, Any],
    cval: int | float,
    flags: Flags,
    out: Any,
    stream: Any,
    device: str | None,
) -> Any:
    x, plain, stream = _start(x, stream)
    windows = tuple(
        Window(axis, plain.view.shape[axis], size, 1, size // 2, (size - 1) // 2)
        for axis, size in sizes.items()
    )
    call = Call(windows, flags, stream, device)
    constant_axes = [axis for axis in sizes if borders[axis] == "constant"]
    if constant_axes:
        border = _constant_border(cval, x, plain.view.type("x"), flags["op"])
        borders = borders | dict.fromkeys(constant_axes, border)
        if border is None:
            plain, call = _padded(plain, call, constant_axes, cval)
    return _pool(x, plain, call, borders, out)


def box_filter(
    x: Any,
    size: int | Sequence[int],
    op: str = "mean",
    *,
    axes: int | Sequence[int] | None = None,
    mode: str | Sequence[str] = "reflect",
    cval: float = 0,
    dtype: Any = None,
    out: Any = None,
    stream: Any = None,
    device: str | None = None,
    **flags: Unpack[Reduction],
) -> Any:
    """Reduces the box around each element, as scipy.ndimage's uniform, maximum and minimum filters.

    `size` and `mode` have one value, or one for each of `axes`, which by default are all. A mode is
    reflect, mirror, nearest, wrap or constant. A mean, max or min keeps x's type.
    """
    x, whole = _dask.unwrapped(x), _flags(flags, Reduction, op, dtype)
    shape = _shape(x)
    chosen = _axes(axes, len(shape))
    sizes = _lengths("size", size, chosen)
    borders = {axis: _border(one) for axis, one in _for_each("mode", mode, chosen).items()}
    if _ignores_repeats(whole):  # which is all that a named border makes of an axis of length 1
        sizes = {a: size for a, size in sizes.items() if shape[a] != 1 or borders[a] == "constant"}
    run = partial(
        _box_filter,
        sizes=sizes,
        borders=borders,
        cval=_number(cval) if "constant" in borders.values() else 0,
        flags=whole,
        out=out,
        stream=stream,
        device=device,
    )
    if not _dask.is_lazy(x, out):
        return run(x)
    # With the same depth on both sides, a chunk at an edge also has all that a mirror reads.
    depths = {axis: (size // 2, size // 2) for axis, size in sizes.items()}
    return _dask.map_overlap(run, x, depths, [axis for axis in sizes if borders[axis] == "wrap"])


# ---- Block reductions ----


def _block_reduce(
    x: Any, blocks: dict[int, int], flags: Flags, out: Any, stream: Any, device: str | None
) -> Any:
    x, plain, stream = _start(x, stream)
    windows = []
    for axis, block in blocks.items():
        extent = plain.view.shape[axis]
        length = min(block, extent or 1)
        windows.append(Window(axis, -(-extent // length), length, length, 0, -extent % length))
    if flags["op"] in FRACTIONAL:
        flags = with_float_default(flags, plain, out)
    return _pool(x, plain, Call(tuple(windows), flags, stream, device), {}, out)


def block_reduce(
    x: Any,
    block: int | Sequence[int],
    op: str = "mean",
    *,
    axes: int | Sequence[int] | None = None,
    dtype: Any = None,
    out: Any = None,
    stream: Any = None,
    device: str | None = None,
    **flags: Unpack[Reduction],
) -> Any:
    """Reduces each block of x to one element. A last, partial block reduces what it has.

    `block` has one value, or one for each of `axes`, which by default are all. Of integers, a sum
    has 64 bits, and a mean, var or std is f64.
    """
    x, whole = _dask.unwrapped(x), _flags(flags, Reduction, op, dtype)
    shape = _shape(x)
    blocks = _lengths("block", block, _axes(axes, len(shape)))
    blocks = {axis: length for axis, length in blocks.items() if shape[axis] != 1}
    run = partial(_block_reduce, blocks=blocks, flags=whole, out=out, stream=stream, device=device)
    return _dask.map_blocks(run, x, blocks) if _dask.is_lazy(x, out) else run(x)
