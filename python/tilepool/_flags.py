"""Keyword arguments as a problem line. The C library reads and checks it."""

import os
import pickle
from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Integral, Real
from operator import index
from typing import Any, NamedTuple, TypedDict

import numpy

from . import _native
from ._view import TYPES

Sizes = int | Sequence[int] | str | None
Type = Any  # one of tilepool's names, or a dtype of numpy or PyTorch


class Options(TypedDict, total=False):
    """The flags that every function takes."""

    op_file: str | os.PathLike[str] | None
    op_parameters: float | Sequence[float] | None
    p: float | None
    fill: float | None
    scale: float | None
    shift: float | None
    clamp: Sequence[float] | None
    blend: float | None
    out_type: Type
    compute_type: Type
    block_shape: Sizes
    pipeline: str | None


class Reduction(Options, total=False):
    """The flags that neither place the windows nor name the operation."""

    divisor: int | str | None
    ddof: int | None
    nan: str | None
    min_count: int | None
    index_type: Type


class Flags(Reduction, total=False):
    """The flags of the tilepool command, with `_` for `-`. None leaves a flag out."""

    op: str | None
    window: Sizes
    stride: Sizes
    dilation: Sizes
    pad: Sizes
    pad_before: Sizes
    pad_after: Sizes
    rounding: str | None
    border: str | float | None
    adaptive: Sizes
    index_mode: str | None
    out_layout: str | None


_PREFIXES = {name: f" --{name.replace('_', '-')}=" for name in Flags.__annotations__}


MEAN = "mean", "avg", "average"
FRACTIONAL = *MEAN, "lp"  # the operations that the library would round to an integer input's type


class OwnOp(NamedTuple):
    """An operation's file as it was read. It is code, so it goes beside a line and never in it."""

    text: bytes
    file: bytes


def own_op(op_file: Any) -> OwnOp | None:
    """Reads the file at every call, so that an edit takes effect."""
    if op_file is None or isinstance(op_file, OwnOp):
        return op_file
    if not isinstance(op_file, str | bytes | os.PathLike):
        raise TypeError(f"op_file is {op_file!r}, not a path")
    path = os.fsencode(op_file)
    return OwnOp(_native.read_op_file(path), path)


def list_text(values: Iterable[Any]) -> str:
    return ",".join([str(index(value)) for value in values])


def _real(name: str, value: Any) -> float:
    if getattr(value, "requires_grad", False):
        raise ValueError(f"{name} requires grad, but would get no gradient: detach it")
    try:
        return float(value)
    except (TypeError, ValueError):
        raise TypeError(f"{name} holds {value!r}, so it is not a sequence of numbers") from None


def exact_double(name: str, value: int) -> float:
    if float(value) != value:
        raise ValueError(
            f"{name} is {value}, but is passed as a double, which would make it {int(float(value))}"
        )
    return float(value)


def _reals_text(name: str, value: Any) -> str:
    if isinstance(value, str | bytes):
        raise TypeError(f"{name} is {value!r}, not a sequence of numbers")
    return ",".join(
        [str(_real(name, one)) for one in (value if numpy.iterable(value) else [value])]
    )


def _type_text(name: str, value: Any) -> str:
    try:
        is_pytorchs = type(value).__module__ == "torch"
        dtype = str(value).removeprefix("torch.") if is_pytorchs else str(numpy.dtype(value))
    except (TypeError, ValueError):
        raise TypeError(f"{name} is {value!r}, not the name of a type or a dtype") from None
    for element in TYPES:
        if element.dtype == dtype:
            return element.name
    raise TypeError(f"{name} is {dtype}, which tilepool lacks")


def _dtype_name(dtype: Any) -> str:
    """A string is numpy's before it is tilepool's, so "i8" has 64 bits."""
    try:
        return _type_text("dtype", dtype)
    except TypeError:
        for element in TYPES:
            if isinstance(dtype, str) and dtype in (element.name, element.dtype):
                return element.name
        raise


def check_keywords(flags: Iterable[str], allowed: Collection[str]) -> None:
    for name in flags:
        if name not in allowed:
            raise TypeError(f"'{name}' is not a keyword; the flags are {', '.join(allowed)}")


def with_op_and_dtype(
    flags: Mapping[str, Any], allowed: Mapping[str, Any], op: str | None, dtype: Any
) -> dict[str, Any]:
    """Returns the flags of a function that places its own windows. They hold the text of any
    operation's file, so that every pass and every worker runs the same one."""
    check_keywords(flags, allowed)
    if not isinstance(op, str) and (op is not None or flags.get("op_file") is None):
        raise TypeError(f"op is {op!r}, not a name such as 'mean'; op_file= takes your own")
    if dtype is not None and flags.get("out_type") is not None:
        raise TypeError("dtype and out_type are both given, but mean the same")
    whole = {**flags, "op": op}
    if dtype is not None:
        whole["out_type"] = _dtype_name(dtype)
    if flags.get("op_file") is not None:
        whole["op_file"] = own_op(flags["op_file"])
    return whole


def _value_text(name: str, value: Any) -> str:
    if name in ("clamp", "op_parameters"):
        return _reals_text(name, value)
    if name.endswith("_type") and not isinstance(value, str):
        return _type_text(name, value)
    if isinstance(value, str):
        if value.split() != [value]:  # a blank would start another flag
            raise ValueError(f"{name} is {value!r}, which is not one word")
        return value
    if name in ("border", "fill") and isinstance(value, bool | numpy.bool_):
        return str(int(value))
    if name in ("border", "fill") and isinstance(value, numpy.floating):
        return str(float(value))  # its own digits are too few for a wider output
    if name in ("border", "fill") and isinstance(value, Integral) and abs(int(value)) < 2**64:
        exact_double(name, int(value))
    if isinstance(value, Real):
        return str(value)
    try:
        return list_text(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, not a number, a word or integers") from None


def _render(flags: Mapping[str, Any]) -> str:
    text = ""
    for name, value in flags.items():
        if name not in _PREFIXES:
            raise TypeError(f"'{name}' is not a keyword; the flags are {', '.join(_PREFIXES)}")
        if value is not None and name != "op_file":
            text += f"{_PREFIXES[name]}{_value_text(name, value)}"
    return text


_texts: dict[bytes, str] = {}


def flags_text(flags: Mapping[str, Any]) -> str:
    """Rendering would be a third of a call. A pickle is a quick key that takes lists, and that
    tells 2 from 2.0."""
    try:
        key = pickle.dumps(flags)
    except Exception:
        return _render(flags)
    text = _texts.get(key)
    if text is None:
        if len(_texts) >= 1024:
            _texts.clear()
        text = _texts[key] = _render(flags)
    return text
