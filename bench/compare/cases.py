"""What is measured: layers, and a layer in one layout, mode and type."""

import argparse
import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Axis(NamedTuple):
    extent: int
    window: int  # on an adaptive axis, 0 unless its windows are all alike
    stride: int
    pad: int
    dilation: int
    adaptive: int


@dataclass(frozen=True)
class Layer:
    name: str
    flags: str  # the problem line, less the shape
    shape: tuple[int, ...]
    axes: tuple[Axis, ...]  # at least two: the peers see a 1D layer as an image of one row
    op: str
    ceil: bool
    count_padding: bool
    within: tuple[int, ...]  # x is a corner of a dense tensor of this shape

    def x_strides(self, layout: str) -> list[int]:
        """In the order of `shape`."""
        n, c, *spatial = range(len(self.shape))
        order = [n, c, *spatial] if layout == "nchw" else [n, *spatial, c]
        inner = (order[order.index(axis) + 1 :] for axis in range(len(order)))
        return [math.prod(self.within[axis] for axis in axes) for axes in inner]

    @property
    def is_global(self) -> bool:
        return all(axis.window == axis.extent and not axis.pad for axis in self.axes)

    @property
    def is_adaptive(self) -> bool:
        return any(axis.adaptive for axis in self.axes)

    @property
    def taps(self) -> int:
        return math.prod(axis.window for axis in self.axes)

    def each(self, field: str) -> list[int]:
        return [getattr(axis, field) for axis in self.axes]


class Case(NamedTuple):
    layer: Layer
    layout: str
    mode: str
    type: str

    @property
    def exists(self) -> bool:
        if self.type == "i8":
            return self.layer.op == "max" and self.mode == "forward"
        if self.type == "f8e4m3":
            return self.mode == "forward"
        return self.layer.op == "max" or self.mode != "indices"

    @property
    def uses_indices(self) -> bool:
        return self.layer.op == "max" and self.mode != "forward"


def parse_layer(name: str, line: str, batch: int | None = None) -> Layer:
    """Reads the part of a problem line's flags that the peers have too."""
    parser = argparse.ArgumentParser(prog=f"layer {name}", usage=argparse.SUPPRESS)
    parser.add_argument("--shape", required=True)
    parser.add_argument("--op", choices=["max", "avg"], default="max")
    parser.add_argument("--rounding", choices=["floor", "ceil"])
    parser.add_argument("--divisor", choices=["valid", "padded"])
    for flag in ("--window", "--stride", "--pad", "--dilation", "--adaptive", "--within"):
        parser.add_argument(flag)
    given = parser.parse_args(line.lower().split())

    def numbers(text: str | None, default: list[int]) -> list[int]:
        words = text.replace(",", "x").split("x") if text else []
        if not all(word.isdigit() for word in words):
            parser.error(f"'{text}' is not a list of numbers")
        values = [int(word) for word in words] or default
        return values * len(default) if len(values) == 1 and default else values

    shape = numbers(given.shape, [])
    shape[0] = batch or shape[0]
    extents = shape[2:]
    zeros, ones = [0] * len(extents), [1] * len(extents)
    adaptive = numbers(given.adaptive, zeros)
    alike = [e // o if o and e % o == 0 else 0 for e, o in zip(extents, adaptive, strict=False)]
    window = extents if given.window == "global" else numbers(given.window, alike)
    lists = numbers(given.stride, window), numbers(given.pad, zeros), numbers(given.dilation, ones)
    axes = tuple(map(Axis, extents, window, *lists, adaptive))
    if len(axes) == 1:
        axes = (Axis(1, 1, 1, 0, 1, min(adaptive[0], 1)), *axes)
    own = ("shape", "within")
    flags = " ".join(f"--{k} {v}" for k, v in vars(given).items() if v and k not in own)
    within = shape[0], *numbers(given.within, shape)[1:]
    ceil, count_padding = given.rounding == "ceil", given.divisor == "padded"
    return Layer(name, flags, tuple(shape), axes, given.op, ceil, count_padding, within)


def read_layers(path: Path, on_gpu: bool) -> list[Layer]:
    layers = []
    for number, text in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        words = text.partition("#")[0].split(maxsplit=2)
        if not words:
            continue
        if len(words) < 3 or not words[1].isdigit():
            raise SystemExit(f"{path}:{number}: expected a name, a GPU batch and a problem line")
        layers.append(parse_layer(words[0], words[2], int(words[1]) if on_gpu else None))
    return layers
