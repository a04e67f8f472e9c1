"""The kernel report's ranges, and how evenly the waves share ranges of very uneven lengths."""

import argparse
import functools
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import targets
from cases import Case, Launch, Layer, examine

sys.path.append(str(Path(__file__).parent.parent))
from segment_cases import CASES, Segments, skewed


def layers_of(prefix: str, cases: list[Segments]) -> list[Layer]:
    return [
        Layer(
            f"{prefix}-{case.name}-{op}",
            [1, case.channels, sum(case.lengths)],
            f"--op {op} --ranges {len(case.lengths)} --bounds-type i32",
            case.lengths,
        )
        for case in cases
        for op in ("avg", "max")
    ]


LAYERS = layers_of("ranges", CASES)
# The emulator runs all the waves of these, so they are smaller.
SKEWED = layers_of(
    "balance", [Segments("skewed", skewed(1 << 16), 64), Segments("series", skewed(1 << 19), 1)]
)

HEAD = ("case", "instructions of the median wave", "most", "ratio", "its target", "misses")


def _work_of_waves(launch: Launch) -> list[float]:
    """In instructions. Every loop has a mark, so any code that no mark decides runs once."""

    @functools.cache
    def work(passes: tuple[tuple[str, int], ...]) -> float:
        runs = launch.code.marked_runs(dict(passes))
        return sum(block.instructions * runs.get(block, 1) for block in launch.code.blocks)

    return [work(tuple(passes.items())) for passes in launch.survey["marks"]]


def rows(cases: list[Case], options: argparse.Namespace) -> Iterator[tuple[str, ...]]:
    """One for each case, under HEAD. Its last cell is empty if it misses no target."""

    def row_of(case: Case) -> tuple[str, ...]:
        # The emulator counts by the block, so each block is made one wave.
        pipeline = f"segment:threads={64 if case.chip.startswith('gfx9') else 32}"
        in_waves = argparse.Namespace(**vars(options) | {"pipeline": pipeline})
        launches = examine(case, in_waves, every_block=True).launches
        # Most waves of the other launches end at once, and would drag the median down.
        middle = median(_work_of_waves(max(launches, key=lambda launch: launch.requested)))
        most = max(max(_work_of_waves(launch)) for launch in launches)
        return (
            case.name,
            f"{middle:.0f}",
            f"{most:.0f}",
            f"{most / middle:.2f}",
            f"{targets.MAX_IMBALANCE:.2g}",
            "balance" * (most > middle * targets.MAX_IMBALANCE),
        )

    with ThreadPoolExecutor(options.jobs) as pool:
        yield from pool.map(row_of, cases)
