"""Keyword arguments as a problem line. The C library reads and checks it."""

import os
import pickle
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from operator import index
from typing import Any, NamedTuple, TypedDict

import numpy

from . import _native
from ._view import TYPES

Sizes = int | Sequence[int] | str | None
Type = Any  # one of tilepool's names, or a dtype of numpy or PyTorch


class Flags(TypedDict, total=False):
    """The flags of the tilepool command, with `_` for `-`. None leaves a flag out."""

    op: str | None
    op_file: str | os.PathLike[str] | None
    op_parameters: float | Sequence[float] | None
    window: Sizes
    stride: Sizes
    dilation: Sizes
    pad: Sizes
    pad_before: Sizes
    pad_after: Sizes
    rounding: str | None
    adaptive: Sizes
    divisor: int | str | None
    p: float | None
    nan: str | None
    scale: float | None
    shift: float | None
    clamp: Sequence[float] | None
    blend: float | None
    index_mode: str | None
    index_type: Type
    out_type: Type
    out_layout: str | None
    compute_type: Type
    block_shape: Sizes
    pipeline: str | None


_PREFIXES = {name: f" --{name.replace('_', '-')}=" for name in Flags.__annotations__}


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


def _value_text(name: str, value: Any) -> str:
    if name in ("clamp", "op_parameters"):
        return _reals_text(name, value)
    if name.endswith("_type") and not isinstance(value, str):
        return _type_text(name, value)
    if isinstance(value, str):
        if value.split() != [value]:  # a blank would start another flag
            raise ValueError(f"{name} is {value!r}, which is not one word")
        return value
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
