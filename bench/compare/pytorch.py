"""PyTorch, called as its users call it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from contender import Run
from data import Operands
from torch import Tensor
from torch.nn import functional

Way = Callable[[Tensor], Any]


def ways_to_pool(operands: Operands) -> list[Way]:
    case, layer = operands.case, operands.case.layer
    rank = len(layer.axes)
    options: dict[str, Any] = {"return_indices": case.uses_indices} if layer.op == "max" else {}
    if layer.is_adaptive:
        name = f"adaptive_{layer.op}_pool"
        options["output_size"] = layer.each("adaptive")
    else:
        name = f"{layer.op}_pool"
        options.update(kernel_size=layer.each("window"), stride=layer.each("stride"))
        options.update(padding=layer.each("pad"), ceil_mode=layer.ceil)
        if layer.op == "max":
            options["dilation"] = layer.each("dilation")
        else:
            options["count_include_pad"] = layer.count_padding
    ways: list[Way] = [partial(getattr(functional, f"{name}{rank}d"), **options)]

    if len(layer.shape) == 3 and case.layout == "nchw":
        row = {k: v[1:] if isinstance(v, list) else v for k, v in options.items()}
        pool_row = partial(getattr(functional, f"{name}1d"), **row)
        ways.append(lambda x: pool_row(x.squeeze(2)))
    if layer.is_global and case.uses_indices:
        ways.append(lambda x: x.flatten(2).max(2))
    elif layer.is_global:
        reduce = torch.amax if layer.op == "max" else torch.mean
        ways.append(lambda x: reduce(x, list(range(2, 2 + rank))))
    return ways


def gradient(y: Tensor, x: Tensor, dy: Tensor) -> Tensor:
    dx = torch.autograd.grad(y, x, dy, retain_graph=True)[0]
    # The gradient of a mean may be a broadcast view; everybody else has to write dx.
    return torch.empty_like(x).copy_(dx) if 0 in dx.stride() else dx


def as_run(compute: Callable[[], Any], has_indices: bool) -> Run:
    latest: list[Any] = []

    def call() -> None:
        latest.clear()  # so that the allocator hands the same memory out again
        result = compute()
        latest.extend(result if isinstance(result, tuple) else [result])

    return Run(call, lambda: latest[0], lambda: latest[1] if has_indices else None)


class PyTorch:
    name = "PyTorch"
    version = str(torch.__version__)

    def prepare(self, operands: Operands) -> list[Run]:
        if operands.x.itemsize == 1:
            return []  # it counts a plane's positions in i8 itself, and does not pool 8-bit floats
        mode, runs = operands.case.mode, []
        for way in ways_to_pool(operands):
            if mode == "backward":
                x = operands.x.detach().requires_grad_()
                y = way(x)[0] if operands.case.uses_indices else way(x)
                dy = operands.dy if y.shape == operands.dy.shape else operands.dy.view_as(y)
                compute = partial(gradient, y, x, dy)
            else:
                compute = partial(way, operands.x)
            runs.append(as_run(compute, mode == "indices"))
        return runs
