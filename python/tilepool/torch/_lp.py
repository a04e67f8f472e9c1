"""PyTorch's lp pooling, without forming a power that could overflow or underflow.

Unlike tilepool's lp, it keeps signs, takes a negative p, and scales a clipped window up to a whole
one. An even p has no use for signs, so it runs in tilepool's kernels. Any other p, and derivatives
beyond the gradient, work on each window's taps as a ratio to the window's own size.
"""

import math

import torch
from torch import Tensor

from .. import _api
from ._spec import Spec
from ._windows import fold, unfold


def _is_even(p: float) -> bool:
    return p > 0 and p % 2 == 0


def _is_clipped(x: Tensor, spec: Spec) -> bool:
    return any(
        (spec.output_extent(axis, extent) - 1) * spec.stride[axis] + spec.size[axis] > extent
        for axis, extent in enumerate(x.shape[2:])
    )


def _tap_axes(spec: Spec) -> list[int]:
    return list(range(-len(spec.size), 0))


def _for_each_tap(y: Tensor, spec: Spec) -> Tensor:
    return y.reshape(*y.shape, *[1] * len(spec.size))


def _real_taps(x: Tensor, spec: Spec) -> Tensor:
    """Returns one plane's windows, with 1 for a tap in x and 0 for one beyond it."""
    return unfold(torch.ones((1, 1, *x.shape[2:]), dtype=x.dtype, device=x.device), spec)


def _upscaling(x: Tensor, spec: Spec) -> Tensor:
    """Returns, for each output of a plane, the taps of a whole window over its real ones."""
    return math.prod(spec.size) / _real_taps(x, spec).sum(_tap_axes(spec))


def _scaled_taps(x: Tensor, spec: Spec) -> tuple[Tensor, Tensor]:
    """Returns each window's taps over its scale, and the scales. Any scale gives the same norm, so
    autograd may take them for constants."""
    p, axes = spec.p, _tap_axes(spec)
    taps = unfold(x, spec, 0 if p > 0 else math.inf)
    scale = taps.detach().abs().amax(axes) if p > 0 else taps.detach().abs().amin(axes)
    scale = scale.where(scale.isfinite() & (scale > 0), 1)
    if abs(p) <= 64:  # a power of two divides exactly, so terms that cancel still do
        scale = scale / (2 * scale.frexp().mantissa)
    return taps / _for_each_tap(scale, spec), scale


def _whole_sums(powers: Tensor, x: Tensor, spec: Spec) -> Tensor:
    total = powers.sum(_tap_axes(spec)).double()
    return total * _upscaling(x, spec) if _is_clipped(x, spec) else total


def _signed_norms(x: Tensor, spec: Spec) -> Tensor:
    ratios, scale = _scaled_taps(x, spec)
    return _whole_sums(ratios.pow_(spec.p), x, spec).pow(1 / spec.p) * scale


def with_learned_power(x: Tensor, p: Tensor, spec: Spec) -> Tensor:
    """Computes the norms with PyTorch's operators, so that p, whose value is spec.p, is learned."""
    y, _ = spec.empty_results(x)  # which refuses a window that does not fit
    p = p.reshape(()).to(x.device, torch.float64)
    ratios, scale = _scaled_taps(x, spec)
    real = _real_taps(x, spec)
    total = _whole_sums(ratios.masked_fill(real == 0, 1).pow(p) * real, x, spec)
    total = total.masked_fill(total == 0, 0)  # a sum of 0 has no gradient
    return (total.pow(1 / p) * scale).to(y.dtype)


def _slopes(x: Tensor, y: Tensor, spec: Spec) -> Tensor:
    """Returns the derivative of each output by each of its taps."""
    y = _for_each_tap(y, spec)
    weights = (y != 0).to(x.dtype)  # a norm of 0 has none, and gives no gradient
    ratios = unfold(x, spec) / (y.masked_fill(y == 0, math.inf) if spec.p > 0 else y)
    if _is_clipped(x, spec):
        real = _real_taps(x, spec)
        ratios = ratios.masked_fill(real == 0, 1)
        weights = weights * real * _for_each_tap(_upscaling(x, spec), spec)
    return ratios.pow(spec.p - 1) * weights


def push(tangent: Tensor, x: Tensor, y: Tensor, spec: Spec) -> Tensor:
    return (_slopes(x, y, spec) * unfold(tangent, spec)).sum(_tap_axes(spec))


def pull(dy: Tensor, x: Tensor, y: Tensor, spec: Spec) -> Tensor:
    return fold(_slopes(x, y, spec) * _for_each_tap(dy, spec), x.shape[2:], spec)


def forward(x: Tensor, y: Tensor, spec: Spec) -> None:
    if not _is_even(spec.p):
        y.copy_(_signed_norms(x, spec))
        return
    _api.pool(x, out=y, **spec.flags())
    if _is_clipped(x, spec):
        y.mul_(_upscaling(x, spec).pow(1 / spec.p))


def backward(dy: Tensor, x: Tensor, dx: Tensor, spec: Spec) -> Tensor:
    if not _is_even(spec.p):
        return dx.copy_(pull(dy, x, _signed_norms(x, spec).to(x.dtype), spec))
    if _is_clipped(x, spec):
        dy = dy * _upscaling(x, spec).pow(1 / spec.p)
    return _api.pool_grad(dy, x, out=dx, **spec.flags())
