"""Keyword arguments as a problem line. The C library reads and checks it."""

import os
import pickle
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from operator import index
from typing import Any, NamedTuple, TypedDict

from . import _native

Sizes = int | Sequence[int] | str | None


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
    index_type: str | None
    out_type: str | None
    out_layout: str | None
    compute_type: str | None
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


def _reals_text(name: str, value: Any) -> str:
    try:
        if not isinstance(value, str | bytes):
            return ",".join(
                [str(float(v)) for v in ([value] if isinstance(value, Real) else value)]
            )
    except (TypeError, ValueError):
        pass
    raise TypeError(f"{name} is {value!r}, not a sequence of numbers")


def _value_text(name: str, value: Any) -> str:
    if name in ("clamp", "op_parameters"):
        return _reals_text(name, value)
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
