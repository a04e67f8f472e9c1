"""How an operator written in Python meets autograd and torch.func as PyTorch's own do.

Each level of torch.func calls an operator's Autograd kernel once, and that records one level's
derivative. The public ways fall short: torch.library.register_autograd drops tangents, and an
autograd.Function cannot be functionalized and drops the tangents of tangents.
"""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._compile import _disable_dynamo
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad

Kernel = Callable[..., Any]
Derivative = Callable[..., Tensor]  # of a gradient or tangent, and then each tensor that was kept
Kept = tuple[Tensor | None, ...]

_library = torch.library.Library("tilepool", "DEF")


def define(schema: str) -> Any:
    name = _library.define(schema, tags=torch.Tag.pt2_compliant_tag)
    return getattr(torch.ops.tilepool, name).default


def untraced(kernel: Kernel) -> Kernel:
    """Keeps torch.compile out of a kernel, without importing it, which takes seconds."""
    disabled = _disable_dynamo(kernel)  # which imports it when it is called

    def call(*arguments: Any) -> Any:
        return (disabled if "torch._dynamo" in sys.modules else kernel)(*arguments)

    return call


def joining_the_batch(operator: Any) -> Kernel:
    """A rule for vmap. The operator must start with a tensor, and all its tensors must have the
    batch first."""

    def rule(info: Any, axes: tuple[int | None, ...], *arguments: Any) -> tuple[Any, Any]:
        stacked = {
            place: tensor.expand(info.batch_size, *tensor.shape)
            if axis is None
            else tensor.movedim(axis, 0)
            for place, (tensor, axis) in enumerate(zip(arguments, axes, strict=True))
            if isinstance(tensor, Tensor)
        }
        joined = {place: tensor.flatten(0, 1) for place, tensor in stacked.items()}
        results = operator(*(joined.get(place, given) for place, given in enumerate(arguments)))
        outer = stacked[0].shape[:2]
        if isinstance(results, Tensor):
            return results.unflatten(0, outer), 0
        return tuple(result.unflatten(0, outer) for result in results), (0, 0)

    return rule


def one_at_a_time(operator: Any) -> Kernel:
    """A rule for vmap that suits any operator."""

    def rule(info: Any, axes: tuple[Any, ...], *arguments: Any) -> tuple[Any, Any]:
        def call(number: int) -> Any:
            pairs = zip(arguments, axes, strict=True)
            return operator(
                *(one.select(axis, number) if isinstance(axis, int) else one for one, axis in pairs)
            )

        if not info.batch_size:
            raise ValueError(f"vmap cannot map {operator.name()} over an empty axis")
        results = [call(number) for number in range(info.batch_size)]
        if isinstance(results[0], Tensor):
            return torch.stack(results), 0
        return tuple(torch.stack(column) for column in zip(*results, strict=True)), (0, 0)

    return rule


def implement(
    operator: Any,
    kernel: Kernel,
    shapes: Kernel,
    autograd: Kernel,
    vmap_rule: Callable[[Any], Kernel] = joining_the_batch,
) -> None:
    _library.impl(operator, untraced(kernel), "CompositeExplicitAutograd")
    _library.impl(operator, untraced(autograd), "Autograd")
    torch.library.register_fake(operator, shapes, lib=_library)
    torch.library.register_vmap(operator, vmap_rule(operator), lib=_library)


def is_differentiated(x: Tensor) -> bool:
    if x.requires_grad and torch.is_grad_enabled():
        return True
    # Level 0 is the only one, and torch.compile enters it without telling forward_ad.
    return x.is_floating_point() and forward_ad.unpack_dual(x, level=0).tangent is not None


def below_autograd(operator: Any, *arguments: Any) -> Any:
    with torch._C._AutoDispatchBelowAutograd():
        return operator(*arguments)


def _without_tangent(kept: Tensor | None) -> Any:
    if kept is None or not kept.is_floating_point():
        return kept
    return forward_ad.unpack_dual(kept, level=0).primal


class TilePool(torch.autograd.function._SingleLevelFunction):
    """Gives a result that is already computed its derivatives. Its name shows in grad_fn."""

    _compiled_autograd_key = staticmethod(torch.autograd.Function._compiled_autograd_key)

    @staticmethod
    def forward(ctx: Any, x: Tensor, parts: tuple[Tensor, Kept, Derivative, Derivative]) -> Any:
        y, kept, ctx.pull, ctx.push = parts
        ctx.save_for_backward(*kept)
        ctx.save_for_forward(*kept)
        return y

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor, None]:
        return ctx.pull(dy, *ctx.saved_tensors), None

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, _: None) -> Any:
        # Outer levels must see this computation, and this level must not.
        with forward_ad._set_fwd_grad_enabled(True):
            return ctx.push(tangent, *map(_without_tangent, ctx.saved_tensors))


def record(x: Tensor, y: Tensor, kept: Kept, pull: Derivative, push: Derivative) -> Any:
    """Returns y as a function of x. `pull` takes a gradient back, and `push` a tangent forward."""
    with enable_single_level_autograd_function():
        return TilePool.apply(x, (y, kept, pull, push))  # type: ignore[attr-defined]


class TilePoolRefusal(torch.autograd.function._SingleLevelFunction):
    """Stands for a derivative that tilepool lacks, which autograd would otherwise take for 0."""

    _compiled_autograd_key = staticmethod(torch.autograd.Function._compiled_autograd_key)

    @staticmethod
    def forward(ctx: Any, parts: tuple[Tensor, str], *inputs: Tensor) -> Any:
        y, ctx.message = parts
        return y

    @staticmethod
    def backward(ctx: Any, *_: Any) -> None:
        raise RuntimeError(ctx.message)

    jvp = backward


def record_refusal(inputs: Sequence[Tensor], y: Tensor, message: str) -> Any:
    """Returns y as a function of the inputs whose derivatives raise an error."""
    with enable_single_level_autograd_function():
        return TilePoolRefusal.apply((y, message), *inputs)  # type: ignore[attr-defined]
