"""tilepool::pool, pool_backward and unpool: their kernels, shapes and derivatives."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

import torch
from torch import Tensor

from .. import _api, _native
from .._launch import run_backward
from . import _lp
from ._dispatch import Derivative, below_autograd, define, implement, is_differentiated, record
from ._layout import in_layout
from ._spec import SCHEMA, Spec, no_indices

_pool = define(f"pool(Tensor x, {SCHEMA}, Tensor? mask=None) -> (Tensor, Tensor)")
# What is kept for the gradient is x for lp, the mask of an average, or else the indices.
_backward = define(f"pool_backward(Tensor dy, Tensor kept, SymInt[] extents, {SCHEMA}) -> Tensor")
_unpool = define(f"unpool(Tensor y, Tensor indices, SymInt[] extents, {SCHEMA}) -> Tensor")

_SPEC_FIELDS = len(fields(Spec))

# By their bytes. PyTorch's gather lacks some types, but can move their bits.
_SAME_SIZE = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def pool(x: Tensor, spec: Spec, mask: Tensor | None = None) -> Any:
    return _pool(x, *spec.arguments(), mask)


def unpool(y: Tensor, indices: Tensor, extents: Sequence[int], spec: Spec) -> Any:
    return _unpool(y, indices, extents, *spec.arguments())


def _spec_and_mask(arguments: tuple[Any, ...]) -> tuple[Spec, Tensor | None]:
    """The dispatcher leaves out the last arguments where they have their defaults."""
    return Spec(*arguments[:_SPEC_FIELDS]), arguments[-1] if len(arguments) > _SPEC_FIELDS else None


def _mask_in(kept: Tensor, spec: Spec) -> Tensor | None:
    return kept if spec.op == "avg" and kept.dim() > 2 else None


def _in_layout(tensor: Tensor, spec: Spec) -> Tensor:
    """Autograd hands over any strides, such as a broadcast. The fast kernels want the result's."""
    return in_layout(tensor.detach(), spec.channels_last)


def _pool_kernel(x: Tensor, *arguments: Any) -> tuple[Tensor, Tensor]:
    spec, mask = _spec_and_mask(arguments)
    y, indices = spec.empty_results(x)
    if y.numel() and spec.op == "lp":
        _lp.forward(x.detach(), y, spec)
    elif y.numel():
        wanted: Any = spec.index_mode != "none" and indices
        _api.pool(x.detach(), mask=mask, out=y, indices=wanted, **spec.flags())
    return y, indices


def _backward_kernel(dy: Tensor, kept: Tensor, extents: list[int], *arguments: Any) -> Tensor:
    spec = Spec(*arguments)
    dx = spec.empty(dy, extents)
    if not dy.numel():
        return dx.zero_()
    dy = _in_layout(dy, spec)
    if spec.op == "lp":
        return _lp.backward(dy, kept.detach(), dx, spec)
    indices = None if spec.index_mode == "none" else kept
    # The indices are those that the forward operator made, so checking them would only cost time.
    arrays = dy, None, indices, dx, _mask_in(kept, spec)
    run_backward("dy", arrays, spec.flags(), checks_indices=False)
    return dx


def _unpool_anywhere(y: Tensor, indices: Tensor, x: Tensor) -> Tensor:
    """Unpools by indices that may name any element of their plane.

    A scatter of values would leave it to chance which of several wins, so the outputs' numbers are
    scattered, and the largest is kept. Numbers and places count from 1, and 0 stands for none.
    """
    places, count = indices.flatten(2) + 1, x[0, 0].numel()
    if places.is_cpu and (outside := (places < 0) | (places > count)).any():
        at = outside.view(indices.shape).nonzero()[0].tolist()
        raise ValueError(
            f"indices{at} is {indices[tuple(at)]}, outside a plane of {count} elements"
        )
    numbers = torch.arange(1, places.shape[2] + 1, device=y.device).expand_as(places)
    winners = places.new_zeros((*y.shape[:2], 1 + count))
    winners.scatter_reduce_(2, places, numbers, "amax")
    bits = _SAME_SIZE.get(y.itemsize, y.dtype)
    values = torch.constant_pad_nd(y.view(bits).flatten(2), (1, 0)).gather(2, winners[..., 1:])
    return x.copy_(values.view(y.dtype).view(x.shape))


def _unpool_kernel(y: Tensor, indices: Tensor, extents: list[int], *arguments: Any) -> Tensor:
    spec = Spec(*arguments)
    x = spec.empty(y, extents)
    if not y.numel():
        return x.zero_()
    # tilepool's kernels need each index to lie in its own window, which only the host can check.
    if x.is_cpu:
        # Faults on small pages would cost more than the unpooling. numpy asks for the same.
        _native.prefer_huge_pages(x.data_ptr(), x.nbytes)
        with suppress(ValueError):
            return _api.unpool(
                _in_layout(y, spec), _in_layout(indices, spec), out=x, **spec.flags()
            )
    return _unpool_anywhere(y.detach(), indices, x)


def _pool_shapes(x: Tensor, *arguments: Any) -> tuple[Tensor, Tensor]:
    return _spec_and_mask(arguments)[0].empty_results(x)


def _backward_shape(dy: Tensor, kept: Tensor, extents: list[int], *arguments: Any) -> Tensor:
    return Spec(*arguments).empty(dy, extents)


def _derivatives(spec: Spec, extents: Sequence[int]) -> tuple[Derivative, Derivative]:
    """Returns two linear maps, each the transpose of the other: from y's space to x's, and back."""

    def pull(dy: Tensor, kept: Tensor) -> Any:
        return _backward(dy, kept, extents, *spec.arguments())

    def push(tangent: Tensor, kept: Tensor) -> Any:
        if spec.op == "lp":
            return _lp.push(tangent, kept, pool(kept, spec)[0], spec)
        if spec.selects:
            return spec.select(tangent, kept)
        return pool(tangent, spec, _mask_in(kept, spec))[0]

    return pull, push


def _pool_autograd(x: Tensor, *arguments: Any) -> Any:
    if not is_differentiated(x):
        return below_autograd(_pool, x, *arguments)
    spec, mask = _spec_and_mask(arguments)
    adds_indices = spec.selects and spec.index_mode == "none"
    if adds_indices:
        spec = replace(spec, index_mode="compact")
    y, indices = below_autograd(_pool, x, *spec.arguments(), mask)
    kept = x if spec.op == "lp" else indices if spec.selects or mask is None else mask
    y = record(x, y, (kept,), *_derivatives(spec, x.shape[2:]))
    return y, no_indices(x) if adds_indices else indices


def _backward_autograd(dy: Tensor, kept: Tensor, extents: list[int], *arguments: Any) -> Any:
    spec = Spec(*arguments)
    if is_differentiated(kept):  # lp's gradient is not linear in x, so autograd must see inside
        return _lp.pull(dy, kept, pool(kept, spec)[0], spec)
    dx = below_autograd(_backward, dy, kept, extents, *arguments)
    if not is_differentiated(dy):
        return dx
    pull, push = _derivatives(spec, extents)
    return record(dy, dx, (kept,), pull=push, push=pull)


def _unpool_autograd(y: Tensor, indices: Tensor, extents: list[int], *arguments: Any) -> Any:
    x = below_autograd(_unpool, y, indices, extents, *arguments)
    if not is_differentiated(y):
        return x
    spec = Spec(*arguments)

    def push(tangent: Tensor, kept: Tensor) -> Any:
        return unpool(tangent, kept, extents, spec)

    # As in PyTorch, outputs that name one element each get its gradient.
    return record(y, x, (indices,), pull=spec.select, push=push)


implement(_pool, _pool_kernel, _pool_shapes, _pool_autograd)
implement(_backward, _backward_kernel, _backward_shape, _backward_autograd)
implement(_unpool, _unpool_kernel, _backward_shape, _unpool_autograd)
