"""A layer's input, the answers that everybody must give, and tensors to give them in."""

import math
from collections.abc import Sequence
from functools import cached_property

import torch
from cases import Axis, Case, Layer
from torch import Tensor
from torch.nn import functional

DTYPES = {
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "i8": torch.int8,
    "f8e4m3": torch.float8_e4m3fn,
}
BYTE_SCALE = 32  # spreads normal values over the range of a one-byte type


def random(shape: Sequence[int], device: torch.device) -> Tensor:
    """Normal values that f32, f16 and bf16 all hold exactly, so one answer serves them all."""
    return torch.randn(*shape, device=device).half().bfloat16().float()


def cast(values: Tensor, type_name: str) -> Tensor:
    """Keeps the order of values, so it commutes with max pooling."""
    dtype = DTYPES[type_name]
    scaled = values * BYTE_SCALE if dtype.itemsize == 1 else values
    return (scaled if dtype.is_floating_point else scaled.clamp(-128, 127)).to(dtype)


def blank(shape: Sequence[int], layout: str, dtype: torch.dtype, device: torch.device) -> Tensor:
    """A dense tensor with all bits set: NaN in a float, and no tap in an index."""
    raw = torch.full([math.prod(shape) * dtype.itemsize], -1, dtype=torch.int8, device=device)
    n, c, *spatial = shape
    if layout == "nchw":
        return raw.view(dtype).view(*shape)
    return raw.view(dtype).view(n, *spatial, c).movedim(-1, 1)


class Answers:
    """Worked out in f32 one axis at a time, which is quick and is how no peer does it."""

    def __init__(self, layer: Layer, device: torch.device) -> None:
        torch.manual_seed(0)
        self.layer = layer
        self.x = random([*layer.shape[:2], *layer.each("extent")], device)
        self._leaf = y = self.x.detach().requires_grad_()
        self._winners: list[Tensor] = []
        for number, axis in reversed(list(enumerate(layer.axes, 2))):
            lines = y.view(y.shape[:number].numel(), axis.extent, -1)
            y = self._pool_lines(lines, axis).view(*y.shape[:number], -1, *y.shape[number + 1 :])
        self._root = y
        self.y = y.detach()

    def _pool_lines(self, lines: Tensor, axis: Axis) -> Tensor:
        window, stride, pad = (axis.window, 1), (axis.stride, 1), (axis.pad, 0)
        ceil = self.layer.ceil
        if self.layer.op == "avg" and axis.adaptive:
            return functional.adaptive_avg_pool2d(lines, (axis.adaptive, lines.shape[2]))
        if self.layer.op == "avg":
            return functional.avg_pool2d(lines, window, stride, pad, ceil, self.layer.count_padding)
        y: Tensor
        if axis.adaptive:
            y, at = functional.adaptive_max_pool2d(lines, (axis.adaptive, lines.shape[2]), True)
        else:
            y, at = functional.max_pool2d(
                lines, window, stride, pad, (axis.dilation, 1), ceil, True
            )
        self._winners.append(at.flatten(1))
        return y

    @cached_property
    def indices(self) -> Tensor:
        planes = self.x.flatten(2)
        positions = torch.arange(planes.shape[2], device=planes.device).expand_as(planes)
        for winners in self._winners:
            positions = positions.reshape(len(winners), -1).gather(1, winners)
        return positions.view(self.y.shape)

    @cached_property
    def dy(self) -> Tensor:
        return random(self.y.shape, self.y.device)

    @cached_property
    def dx(self) -> Tensor:
        return torch.autograd.grad(self._root, self._leaf, self.dy)[0]

    def fault(self, case: Case, values: Tensor, indices: Tensor | None, slack: float) -> str:
        """What is wrong with a result, or nothing. `slack` widens the tolerance of sums."""
        expected = self.dx if case.mode == "backward" else self.y
        if self.layer.op == "max" and case.mode != "backward":
            if not torch.equal(values.view_as(expected).float(), cast(expected, case.type).float()):
                return "wrong values"
            right = indices is None or torch.equal(indices.view_as(self.indices), self.indices)
            return "" if right else "wrong indices"
        share = max(torch.finfo(values.dtype).eps, 2e-5) * slack
        found = values.view_as(expected).float() / (BYTE_SCALE if values.itemsize == 1 else 1)
        # A large average's gradient is subnormal in f16, and there the steps no longer shrink.
        least = torch.finfo(values.dtype).smallest_normal if values.itemsize > 1 else 0
        error = (expected - found).abs_().max() / expected.abs().max().clamp(min=least)
        return "" if error <= share else f"off by {error:.1e} of the largest value"


class Operands:
    """One copy of a case's inputs, which all contenders read."""

    def __init__(self, case: Case, answers: Answers) -> None:
        self.case = case
        self._y = answers.y
        n, c, *spatial = case.layer.shape if case.mode == "backward" else case.layer.within
        shape = [n, c, *[1] * (len(spatial) == 1), *spatial]
        whole = blank(shape, case.layout, DTYPES[case.type], answers.x.device)
        self.x = whole[tuple(map(slice, answers.x.shape))]
        self.x.copy_(cast(answers.x, case.type))
        self.dy = self.new_y()
        if case.mode == "backward":
            self.dy.copy_(answers.dy)

    def new_y(self, dtype: torch.dtype | None = None) -> Tensor:
        return blank(self._y.shape, self.case.layout, dtype or self.x.dtype, self.x.device)

    def new_dx(self) -> Tensor:
        return blank(self.x.shape, self.case.layout, self.x.dtype, self.x.device)
