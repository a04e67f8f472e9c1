"""tilepool.pool with a gradient, for what PyTorch has no function for, such as an own operation."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from .. import _api
from .._flags import Flags, flags_text, own_op
from ._dispatch import untraced

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, mask: Tensor | None, flags: Any) -> Tensor:
        y: Tensor = _api.pool(x.detach(), mask=mask, **flags)
        ctx.flags = flags
        ctx.save_for_backward(x, mask, None if flags.get("clamp") is None else y)
        return y

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor, None, None]:
        x, mask, y = ctx.saved_tensors
        if y is not None:
            low, high = map(float, ctx.flags["clamp"])
            dy = dy.masked_fill((y <= low) & (low > -math.inf) | (y >= high) & (high < math.inf), 0)
        flags = ctx.flags | {"shift": None, "clamp": None, "out_layout": None}
        return _Gradient.apply(dy, x, mask, flags), None, None


class _Gradient(torch.autograd.Function):
    """A node of its own, so that a second derivative is refused and not taken for 0."""

    @staticmethod
    def forward(ctx: Any, dy: Tensor, x: Tensor, mask: Tensor | None, flags: Any) -> Tensor:
        return _api.pool_grad(dy.detach(), x.detach(), mask=mask, **flags)

    @staticmethod
    def backward(ctx: Any, _: Tensor) -> None:
        raise RuntimeError("tilepool.torch.pool has no second derivative")


_apply = untraced(lambda x, mask, flags: _Pool.apply(x, mask, _with_op_text(flags)))


def _with_op_text(flags: Flags) -> dict[str, Any]:
    """Backward must run the text that forward ran, whatever has become of the file."""
    flags_text(flags)  # refuses a keyword that is no flag, such as out
    return {**flags, "op_file": own_op(flags.get("op_file"))}


def pool(input: Tensor, *, mask: Tensor | None = None, **flags: Unpack[Flags]) -> Tensor:
    """Runs tilepool.pool with a gradient by `input`: pool(x, op_file="logsumexp.h", window=2).

    A result at a bound of `clamp` has no gradient, as with ReLU.
    """
    if not isinstance(input, Tensor):
        raise TypeError(f"input is a {type(input).__name__}, not a tensor")
    y: Tensor = _apply(input, mask, flags)
    return y
