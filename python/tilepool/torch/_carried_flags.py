"""Flags as an operator carries them: three strings, which a compiled graph holds as constants."""

from collections.abc import Mapping
from typing import Any

import torch

from .._flags import OwnOp, flags_text, own_op
from .._messages import keyword
from ._dispatch import untraced

SCHEMA = "str flags, str op_text, str op_file"
Carried = tuple[str, str, str]


def _render(flags: Mapping[str, Any]) -> Carried:
    """An operation's text goes too. Backward must run what forward ran, whatever has become of the
    file. Latin-1 takes any bytes there and back."""
    line, own = flags_text(flags), own_op(flags.get("op_file")) or OwnOp(b"", b"")
    return line, own.text.decode("latin-1"), own.file.decode("latin-1")


def _render_once(*pairs: tuple[str, Any]) -> Carried:
    return _render(dict(pairs))


# This is torch.compiler.assume_constant_result, without importing the compiler.
_render_once._dynamo_marked_constant = True  # type: ignore[attr-defined]
_render_at_each_call = untraced(_render)


def _is_constant(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return all(_is_constant(one) for one in value)
    return value is None or isinstance(value, (str, int, float, torch.dtype))


def _fixed(value: Any) -> Any:
    """torch.compile may take a number for a symbol. This makes it compile for the present one."""
    if isinstance(value, (list, tuple)):
        return [_fixed(one) for one in value]
    if isinstance(value, (int, float)):
        # A key must be a constant. PyTorch 2.6 cannot trace guard_scalar, which is meant for this.
        return next(iter({value: None}))
    return value


def carry(flags: Mapping[str, Any]) -> Carried:
    if not torch.compiler.is_dynamo_compiling():
        return _render(flags)
    if all(_is_constant(value) for value in flags.values()):
        return _render_once(*[(name, _fixed(value)) for name, value in flags.items()])
    # An array or a Path is no constant to the compiler, so this breaks the graph.
    return _render_at_each_call(flags)  # type: ignore[no-any-return]


def keywords(line: str, op_text: str, op_file: str) -> dict[str, Any]:
    """Undoes `carry`. A value is left as the line has it, where the flag takes that."""
    pairs = (word.split("=", 1) for word in line.split())
    flags: dict[str, Any] = {keyword(flag): value for flag, value in pairs}
    for name in flags.keys() & {"clamp", "op_parameters"}:
        flags[name] = [float(number) for number in flags[name].split(",") if number]
    if op_file:
        flags["op_file"] = OwnOp(op_text.encode("latin-1"), op_file.encode("latin-1"))
    return flags
