"""tilepool::pool and tilepool::pool_backward: their kernels, shapes and derivatives."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from torch import Tensor

from .. import _api
from . import _lp
from ._dispatch import Derivative, below_autograd, define, implement, is_differentiated, record
from ._spec import SCHEMA, Spec, no_indices

_pool = define(f"pool(Tensor x, {SCHEMA}) -> (Tensor, Tensor)")
# What is kept for the gradient is x for lp, and otherwise the indices.
_backward = define(f"pool_backward(Tensor dy, Tensor kept, SymInt[] extents, {SCHEMA}) -> Tensor")


def pool(x: Tensor, spec: Spec) -> Any:
    return _pool(x, *spec.arguments())


def _pool_kernel(x: Tensor, *arguments: Any) -> tuple[Tensor, Tensor]:
    spec = Spec(*arguments)
    y, indices = spec.empty_results(x)
    if y.numel() and spec.op == "lp":
        _lp.forward(x.detach(), y, spec)
    elif y.numel():
        wanted: Any = spec.index_mode != "none" and indices
        _api.pool(x.detach(), out=y, indices=wanted, **spec.flags())
    return y, indices


def _backward_kernel(dy: Tensor, kept: Tensor, extents: list[int], *arguments: Any) -> Tensor:
    spec = Spec(*arguments)
    dx = spec.empty(dy, extents)
    if not dy.numel():
        return dx.zero_()
    # Autograd hands over any strides, such as a broadcast. The fast kernels want dx's layout.
    dy = dy.detach()
    dy = dy.movedim(1, -1).contiguous().movedim(-1, 1) if spec.channels_last else dy.contiguous()
    if spec.op == "lp":
        return _lp.backward(dy, kept.detach(), dx, spec)
    indices = None if spec.index_mode == "none" else kept
    return _api.pool_grad(dy, indices=indices, out=dx, **spec.flags())


def _pool_shapes(x: Tensor, *arguments: Any) -> tuple[Tensor, Tensor]:
    return Spec(*arguments).empty_results(x)


def _backward_shape(dy: Tensor, kept: Tensor, extents: list[int], *arguments: Any) -> Tensor:
    return Spec(*arguments).empty(dy, extents)


def _derivatives(spec: Spec, extents: Sequence[int]) -> tuple[Derivative, Derivative]:
    """Two linear maps, each the transpose of the other: from y's space to x's, and back."""

    def pull(dy: Tensor, kept: Tensor) -> Any:
        return _backward(dy, kept, extents, *spec.arguments())

    def push(tangent: Tensor, kept: Tensor) -> Any:
        if spec.op == "lp":
            return _lp.push(tangent, kept, pool(kept, spec)[0], spec)
        return spec.select(tangent, kept) if spec.op == "max" else pool(tangent, spec)[0]

    return pull, push


def _pool_autograd(x: Tensor, *arguments: Any) -> Any:
    if not is_differentiated(x):
        return below_autograd(_pool, x, *arguments)
    spec = Spec(*arguments)
    adds_indices = spec.op == "max" and spec.index_mode == "none"
    if adds_indices:
        spec = replace(spec, index_mode="compact")
    y, indices = below_autograd(_pool, x, *spec.arguments())
    y = record(x, y, x if spec.op == "lp" else indices, *_derivatives(spec, x.shape[2:]))
    return y, no_indices(x) if adds_indices else indices


def _backward_autograd(dy: Tensor, kept: Tensor, extents: list[int], *arguments: Any) -> Any:
    spec = Spec(*arguments)
    if is_differentiated(kept):  # lp's gradient is not linear in x, so autograd must see inside
        return _lp.pull(dy, kept, pool(kept, spec)[0], spec)
    dx = below_autograd(_backward, dy, kept, extents, *arguments)
    if not is_differentiated(dy):
        return dx
    pull, push = _derivatives(spec, extents)
    return record(dy, dx, kept, pull=push, push=pull)


implement(_pool, _pool_kernel, _pool_shapes, _pool_autograd)
implement(_backward, _backward_kernel, _backward_shape, _backward_autograd)
