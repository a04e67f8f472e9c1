"""How the work for each element grows with the window, for the kernel report."""

import argparse
import itertools
import math
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import targets
from cases import Case, Layer, Result, examine

IMAGES = [8, 64, 256, 256]
LARGE_IMAGES = [2, 32, 1000, 1000]
SEQUENCES = [4, 32, 200_000]


class Growth(NamedTuple):
    shape: list[int]
    sides: tuple[int, int]
    stride: int = 1
    ops: tuple[str, ...] = ("avg", "max")


GROWTHS = [
    Growth(IMAGES, (7, 31)),
    Growth(LARGE_IMAGES, (31, 101), ops=("max",)),
    Growth(LARGE_IMAGES, (31, 310)),
    Growth(LARGE_IMAGES, (31, 310), stride=2, ops=("avg",)),
    Growth(SEQUENCES, (30, 300)),
    Growth(SEQUENCES, (300, 3000)),
    Growth(SEQUENCES, (300, 3000), stride=10, ops=("avg",)),
    Growth(SEQUENCES, (3000, 30_000), ops=("avg",)),
]
# What --check runs: patterns for "layer chip layout type mode".
MAIN = [
    "window-max-2d-7-31 gfx942 .* f32 .*",
    "window-avg-1d-300-3000 gfx942 nchw f32 forward",
    "window-max-2d-31-101 gfx942 nhwc f32 backward",
]


class Comparison(NamedTuple):
    case: Case  # without its window
    growth: Growth

    def with_side(self, side: int) -> Case:
        flags = f" --window {side} --stride {self.growth.stride} --pad {side // 2}"
        layer = self.case.layer
        return self.case._replace(layer=layer._replace(flags=layer.flags + flags))

    @property
    def most_ratio(self) -> float:
        short, long = self.growth.sides
        if self.case.selects and self.case.mode == "backward":
            return long / short
        return targets.MAX_WINDOW_GROWTH


def comparisons(cases_of: Callable[[list[Layer]], list[Case]], check: bool) -> list[Comparison]:
    """`cases_of` gives a layer's cases that the options ask for."""
    found = []
    for growth in GROWTHS:
        short, long = growth.sides
        name = f"{len(growth.shape) - 2}d-{short}-{long}"
        name += f"-stride-{growth.stride}" * (growth.stride > 1)
        layers = [Layer(f"window-{op}-{name}", growth.shape, f"--op {op}") for op in growth.ops]
        found += [
            Comparison(case, growth)
            for case in cases_of(layers)
            if not check or any(re.fullmatch(pattern, case.name) for pattern in MAIN)
        ]
    return found


def _work(result: Result) -> float:
    """Vector instructions for each element of x."""
    job_bytes = result.launches[0].survey["job_bytes"]
    return float(result.vector * job_bytes / math.prod(result.case.layer.shape))


def _pipelines(result: Result) -> str:
    names = (launch.survey["pipeline"] for launch in result.launches)
    return ", ".join(name for name, _ in itertools.groupby(names))


HEAD = (
    "case",
    "pipelines",
    "vector ones an element",
    "line requests",
    "ratio",
    "its target",
    "misses",
)


def rows(wanted: list[Comparison], options: argparse.Namespace) -> Iterator[tuple[str, ...]]:
    """One for each comparison, under HEAD. Its last cell is empty if it misses no target."""

    def row_of(comparison: Comparison) -> tuple[str, ...]:
        short, long = (
            examine(comparison.with_side(side), options) for side in comparison.growth.sides
        )
        ratio = _work(long) / _work(short)
        misses = targets.code_misses(long) + ["growth"] * (ratio > comparison.most_ratio)
        return (
            comparison.case.name,
            f"{_pipelines(short)} to {_pipelines(long)}",
            f"{_work(short):.0f} to {_work(long):.0f}",
            f"{short.line_requests:.1f} to {long.line_requests:.1f}",
            f"{ratio:.2f}",
            f"{comparison.most_ratio:.2g}",
            ", ".join(misses),
        )

    with ThreadPoolExecutor(options.jobs) as pool:
        yield from pool.map(row_of, wanted)
