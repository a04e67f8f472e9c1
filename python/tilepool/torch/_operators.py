"""tilepool::pool and tilepool::pool_backward: kernels, shapes, vmap rules and derivatives."""

import inspect
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from .. import _api
from ._spec import SCHEMA, Spec, no_indices

_library = torch.library.Library("tilepool", "DEF")
_library.define(f"pool(Tensor x, {SCHEMA}) -> (Tensor, Tensor)", tags=torch.Tag.pt2_compliant_tag)
_library.define(
    f"pool_backward(Tensor dy, Tensor indices, SymInt[] extents, {SCHEMA}) -> Tensor",
    tags=torch.Tag.pt2_compliant_tag,
)
_pool = torch.ops.tilepool.pool.default
_pool_backward = torch.ops.tilepool.pool_backward.default


def _pool_kernel(x: Tensor, *arguments: Any) -> tuple[Tensor, Tensor]:
    spec = Spec(*arguments)
    y, indices = spec.empty_results(x)
    if y.numel():
        wanted: Any = spec.index_mode != "none" and indices
        _api.pool(x.detach(), out=y, indices=wanted, **spec.flags())
    return y, indices


def _backward_kernel(dy: Tensor, indices: Tensor, extents: list[int], *arguments: Any) -> Tensor:
    spec = Spec(*arguments)
    dx = spec.empty(dy, extents)
    if not dy.numel():
        return dx.zero_()
    # Autograd hands over any strides, such as a broadcast. The fast kernels want dx's layout.
    dy = dy.detach()
    dy = dy.movedim(1, -1).contiguous().movedim(-1, 1) if spec.channels_last else dy.contiguous()
    kept = None if spec.index_mode == "none" else indices
    return _api.pool_grad(dy, indices=kept, out=dx, **spec.flags())


def _pool_shapes(x: Tensor, *arguments: Any) -> tuple[Tensor, Tensor]:
    return Spec(*arguments).empty_results(x)


def _backward_shape(dy: Tensor, indices: Tensor, extents: list[int], *arguments: Any) -> Tensor:
    return Spec(*arguments).empty(dy, extents)


def _register_vmap(operator: Any, tensor_count: int) -> None:
    """The mapped axis joins the batch."""

    def rule(info: Any, axes: tuple[int | None, ...], *arguments: Any) -> tuple[Any, Any]:
        stacked = [
            tensor.expand(info.batch_size, *tensor.shape)
            if axis is None
            else tensor.movedim(axis, 0)
            for tensor, axis in zip(arguments[:tensor_count], axes, strict=False)
        ]
        results = operator(*(t.flatten(0, 1) for t in stacked), *arguments[tensor_count:])
        outer = stacked[0].shape[:2]
        if isinstance(results, Tensor):
            return results.unflatten(0, outer), 0
        return tuple(result.unflatten(0, outer) for result in results), (0, 0)

    torch.library.register_vmap(operator, rule, lib=_library)


# With the indices held fixed, pooling is linear and pool_backward is its transpose. So every
# derivative of either is one of the two. torch.library.register_autograd has no forward mode, and
# would drop tangents without a word; hence these classes.


def _linear_pool(x: Tensor, indices: Tensor, spec: Spec) -> Any:
    return spec.select(x, indices) if spec.op == "max" else pool(x, spec)[0]


class _Pool(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(x: Tensor, spec: Spec) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            return _pool(x, *spec.arguments())

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.extents, ctx.spec = list(inputs[0].shape[2:]), inputs[1]
        ctx.mark_non_differentiable(output[1])
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(output[1])
        ctx.save_for_forward(output[1])

    @staticmethod
    def backward(ctx: Any, dy: Tensor | None, _: None) -> tuple[Tensor | None, None]:
        if dy is None:
            return None, None
        return _transposed_pool(dy, ctx.saved_tensors[0], ctx.extents, ctx.spec), None

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, _: None) -> tuple[Tensor, None]:
        return _linear_pool(tangent, ctx.saved_tensors[0], ctx.spec), None


# apply asks for this on every call, and working it out takes as long as a small pooling.
_Pool.forward.__signature__ = inspect.signature(_Pool.forward)  # type: ignore[attr-defined]


class _PoolBackward(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(dy: Tensor, indices: Tensor, spec: Spec, *extents: int) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            return _pool_backward(dy, indices, extents, *spec.arguments())

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        _, indices, ctx.spec, *ctx.extents = inputs
        ctx.save_for_backward(indices)
        ctx.save_for_forward(indices)

    @staticmethod
    def backward(ctx: Any, ddx: Tensor) -> tuple[Tensor | None, ...]:
        return _linear_pool(ddx, ctx.saved_tensors[0], ctx.spec), *[None] * (2 + len(ctx.extents))

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, *_: None) -> Any:
        return _transposed_pool(tangent, ctx.saved_tensors[0], ctx.extents, ctx.spec)


def _is_differentiated(x: Tensor) -> bool:
    if x.requires_grad and torch.is_grad_enabled():
        return True
    if torch._C._are_functorch_transforms_active():  # whose wrappers hide what is differentiated
        return True
    # Level 0 is the only one, and torch.compile enters it without telling forward_ad.
    return forward_ad.unpack_dual(x, level=0).tangent is not None


def _differentiable_pool(x: Tensor, spec: Spec) -> Any:
    if not _is_differentiated(x):
        return _Pool.forward(x, spec)
    if spec.op == "max" and spec.index_mode == "none":
        y, _ = _Pool.apply(x, replace(spec, index_mode="compact"))
        return y, no_indices(x)
    return _Pool.apply(x, spec)


def _transposed_pool(dy: Tensor, indices: Tensor, extents: list[int], spec: Spec) -> Any:
    call = _PoolBackward.apply if _is_differentiated(dy) else _PoolBackward.forward
    return call(dy, indices, spec, *extents)


def _pool_autograd(x: Tensor, *arguments: Any) -> Any:
    return _differentiable_pool(x, Spec(*arguments))


def _backward_autograd(dy: Tensor, indices: Tensor, extents: list[int], *arguments: Any) -> Any:
    return _transposed_pool(dy, indices, extents, Spec(*arguments))


def pool(x: Tensor, spec: Spec) -> Any:
    """torch.compile must meet the operator first, and torch.func the autograd.Function."""
    if torch.compiler.is_compiling() and not torch._C._are_functorch_transforms_active():
        return _pool(x, *spec.arguments())
    return _differentiable_pool(x, spec)


torch.library.register_kernel(_pool, None, _pool_kernel, lib=_library)
_library.impl("pool", _pool_autograd, "Autograd")
torch.library.register_fake(_pool, _pool_shapes, lib=_library)
_register_vmap(_pool, 1)

torch.library.register_kernel(_pool_backward, None, _backward_kernel, lib=_library)
_library.impl("pool_backward", _backward_autograd, "Autograd")
torch.library.register_fake(_pool_backward, _backward_shape, lib=_library)
_register_vmap(_pool_backward, 2)
