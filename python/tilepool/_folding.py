"""Describes arrays of any rank as N, C and spatial axes, by their strides alone.

    a cube along time      (time, lat, lon)    ->  C = lat * lon, innermost;  W = time
    an RGB image           (row, column, 3)    ->  C = 3, innermost;  H = row, W = column
    a stack of images      (a, b, row, column) ->  C = a * b;  H = row, W = column

Axes without a window merge where they follow each other in the memory of every array. The innermost
of what is left becomes C, because vectors lie along C or W. The next becomes N, and further ones
become spatial axes with a window of 1. Any that remain are looped over, with a run for each step.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from ._view import View

MAX_SPATIAL_AXES = 3


class Window(NamedTuple):
    """Along one axis. Ranges have only the first two fields."""

    axis: int
    outputs: int
    length: int = 1
    stride: int = 1
    before: int = 0
    after: int = 0


class Axis(NamedTuple):
    extents: tuple[int, ...]  # these two have an entry for each array
    strides: tuple[int, ...]
    window: Window | None


class Folding(NamedTuple):
    views: tuple[View, ...]
    windows: tuple[Window, ...]  # one for each spatial axis
    loops: tuple[Axis, ...]

    def offsets(self) -> Iterator[list[int]]:
        """Gives each run's distances from the arrays' first elements, in bytes."""
        for steps in product(*[range(loop.extents[0]) for loop in self.loops]):
            places = list(zip(steps, self.loops, strict=True))
            yield [
                sum([step * loop.strides[i] for step, loop in places]) * view.bits // 8
                for i, view in enumerate(self.views)
            ]


def _depth(extent: int, stride: int) -> float:
    """Sorts the outermost axis first. One that never moves through memory counts as that."""
    return -abs(stride) if extent > 1 and stride else -math.inf


def memory_order(view: View) -> tuple[int, ...]:
    """Returns a Blueprint's order for a result that is laid out as this array is."""
    depths = [_depth(*step) for step in zip(view.shape, view.steps(), strict=True)]
    moving = [depth for depth in depths if depth > -math.inf]
    if 0 in view.shape or moving == sorted(moving):
        return ()
    return tuple(sorted(range(len(depths)), key=depths.__getitem__))


def _merged(axes: Sequence[Axis]) -> list[Axis]:
    """Takes axes from the outermost on."""
    merged: list[Axis] = []
    for axis in axes:
        span = tuple(stride * axis.extents[0] for stride in axis.strides)
        if merged and not (axis.window or merged[-1].window) and merged[-1].strides == span:
            extent = merged.pop().extents[0]
            axis = axis._replace(extents=tuple(extent * own for own in axis.extents))
        merged.append(axis)
    return merged


def with_dense_unit_axes(view: View) -> View:
    """Gives each axis of extent 1 the stride that it would have outside all the others. The stride
    that it came with means nothing, but would make another plan."""
    steps = list(zip(view.shape, view.steps(), strict=True))
    span = max([n * abs(stride) for n, stride in steps if n > 1], default=1)
    return view._replace(strides=tuple(stride if n > 1 else span for n, stride in steps))


def _view_of(number: int, view: View, axes: Sequence[Axis], loops: Sequence[Axis]) -> View:
    moves = [loop.strides[number] * view.bits // 8 for loop in loops]
    folded = view._replace(
        alignment=math.gcd(view.alignment, *moves),
        shape=tuple(axis.extents[number] for axis in axes),
        strides=tuple(axis.strides[number] for axis in axes),
    )
    return with_dense_unit_axes(folded)


@lru_cache(maxsize=1024)
def fold(views: tuple[View, ...], windows: tuple[Window, ...], spatial_axes: int) -> Folding:
    """The arrays are not empty, and their extents differ only along the windows. The first decides
    the order. The result has at most `spatial_axes` of those."""
    window_on = {window.axis: window for window in windows}
    extents = zip(*[view.shape for view in views], strict=True)
    strides = zip(*[view.steps() for view in views], strict=True)
    axes = [
        Axis(*steps, window_on.get(number))
        for number, steps in enumerate(zip(extents, strides, strict=True))
        if number in window_on or steps[0][0] > 1
    ]
    axes = _merged(sorted(axes, key=lambda axis: _depth(axis.extents[0], axis.strides[0])))
    unit = Axis((1,) * len(views), (0,) * len(views), None)
    if not windows:  # the innermost axis gets a window of 1
        innermost = axes.pop() if axes else unit
        axes.append(innermost._replace(window=Window(-1, innermost.extents[0])))

    others = [number for number, axis in enumerate(axes) if not axis.window]
    room = 2 + spatial_axes - (len(axes) - len(others))
    looped = sorted(others[:-1], key=lambda number: axes[number].extents[0])
    looped = looped[: max(len(others) - room, 0)]
    others = [number for number in others if number not in looped]
    channels = axes[others.pop()] if others else unit
    batch = axes[others.pop(0)] if others else unit
    spatial = [axis for number, axis in enumerate(axes) if axis.window or number in others]
    loops = tuple(axes[number] for number in looped)
    return Folding(
        tuple(
            _view_of(i, view, [batch, channels, *spatial], loops) for i, view in enumerate(views)
        ),
        tuple(axis.window or Window(-1, axis.extents[0]) for axis in spatial),
        loops,
    )
