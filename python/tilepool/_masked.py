"""numpy's masked arrays. A masked element of x is padding, and one of y stands for a window with
no real tap. Any other masked element is left on its array, whose export then refuses it."""

from collections.abc import Mapping
from typing import Any

import numpy

from . import _native
from ._arrays import Masked, library_of, on_host
from ._launch import run_forward
from ._view import View, check_mask

_GEOMETRY = "window", "stride", "dilation", "pad", "pad_before", "pad_after", "rounding", "adaptive"


def is_masked(array: Any) -> bool:
    return isinstance(array, numpy.ndarray) and isinstance(library_of(type(array)), Masked)


def real_taps(mask: Any, shape: tuple[int, ...]) -> Any:
    view = View(*_native.view(library_of(type(mask)).export(mask, None)))
    check_mask(view.shape, view.type("mask").name, shape)
    return on_host(mask) != 0


def split_mask(x: Any, mask: Any, flags: Mapping[str, Any]) -> tuple[Any, Any]:
    """Returns x as a plain array, and the mask to pool it with. That leaves out an omitted NaN too,
    so that it tells which windows have no real tap."""
    plain, absent = numpy.asarray(x), x.mask
    if str(flags.get("nan")).lower() == "omit" and plain.dtype.kind == "f":
        absent = absent | numpy.isnan(plain)
    if not numpy.any(absent):
        return plain, mask
    real = ~absent
    if mask is not None:
        real &= real_taps(mask, x.shape)
    return plain, real


def plain_out(out: Any, flags: Mapping[str, Any]) -> Any:
    """Returns `out` without its mask, unless a blend will read what it holds."""
    return numpy.asarray(out) if is_masked(out) and not flags.get("blend") else out


def border_of_mask(border: Any) -> Any:
    """A constant in the padding is a real tap, whatever its value."""
    try:
        float(border)
    except (TypeError, ValueError):
        return border
    return 1


def _empty_windows(shape: tuple[int, ...], mask: Any, flags: Mapping[str, Any]) -> Any:
    """Finds the windows without a real tap, by a max over the mask. N and C may be 1."""
    real = numpy.ones((1,) * len(shape), bool) if mask is None else real_taps(mask, shape)
    real = numpy.broadcast_to(real, (*real.shape[:2], *shape[2:])).copy()
    geometry = {name: flags.get(name) for name in _GEOMETRY}
    geometry["border"] = border_of_mask(flags.get("border"))
    any_real, _ = run_forward(real, None, None, False, None, None, geometry, warns=False)
    return ~any_real


def masked_result(y: Any, out: Any, x: Any, mask: Any, flags: Mapping[str, Any]) -> Any:
    """`y` holds the pooling of the masked array x under `mask`. `out` is the caller's, or None."""
    return with_mask(y, out, x, _empty_windows(x.shape, mask, flags))


def with_mask(y: Any, out: Any, x: Any, empty: Any) -> Any:
    empty = numpy.broadcast_to(empty, y.shape)
    if not is_masked(out):
        y = on_host(y)
        fill_value = getattr(x, "_fill_value", None) if y.dtype == x.dtype else None
        return numpy.ma.MaskedArray(y, empty.copy(), fill_value=fill_value)
    out.mask = empty
    return out


def plain_gradient(dy: Any, shape: tuple[int, ...], mask: Any, flags: Mapping[str, Any]) -> Any:
    """Drops the mask of dy if it covers only windows with no real tap, which have no gradient."""
    if not numpy.any(dy.mask):
        return dy
    empty = _empty_windows(shape, mask, flags)
    is_idle = empty.shape[2:] == dy.shape[2:] and not numpy.any(dy.mask & ~empty)
    return numpy.asarray(dy) if is_idle else dy


def plain_by_indices(y: Any, indices: Any) -> Any:
    """Drops the mask of y or dy if it covers only elements whose index names nothing."""
    places = on_host(indices)
    fits = places.shape == y.shape and places.dtype.kind in "iu"
    return numpy.asarray(y) if fits and not numpy.any(y.mask & (~places != 0)) else y
