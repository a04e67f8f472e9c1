"""The kernel report's boxes, whose line requests are held against what each box needs."""

import argparse
import math
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import targets
from cases import LINE_BYTES, Case, Layer, examine

sys.path.append(str(Path(__file__).parent.parent))
from roi_cases import HEADS, SAMPLING_RATIO, SHAPE, SIDES, SPATIAL_SCALE, draw_boxes

OPS = {"align": f"--sampling-ratio {SAMPLING_RATIO}", "pool": "--op max"}
LAYERS = [
    Layer(
        f"roi-{op}-{sides}-{name}",
        list(SHAPE),
        f"--roi-{op} {head.size} {flags} --spatial-scale {SPATIAL_SCALE}",
        boxes=tuple(draw_boxes(head.boxes, *SIDES[sides])),
    )
    for op, flags in OPS.items()
    for sides in SIDES
    for name, head in HEADS.items()
]
FORWARD_BOXES = 24  # which have no effect on each other, so the emulator runs only these, in full

HEAD = ("case", "VGPRs", "scratch", "atomics", "waves a SIMD", "line requests", "misses")


def _positions_read(case: Case, start: float, end: float, bins: int, extent: int) -> int:
    """How many positions a box reads along one axis."""
    start, end = start * SPATIAL_SCALE, end * SPATIAL_SCALE
    if case.selects:
        return min(round(end) + 1, extent) - round(start)
    samples = bins * SAMPLING_RATIO
    below = {int(start + (i + 0.5) * (end - start) / samples) for i in range(samples)}
    return len({min(low + step, extent - 1) for low in below for step in (0, 1)})


def _bytes_read(case: Case) -> int:
    """Of x, summed over the boxes."""
    _, channels, height, width = case.layer.shape
    bins = int(case.layer.flags.split()[1])
    positions = sum(
        _positions_read(case, top, bottom, bins, height)
        * _positions_read(case, left, right, bins, width)
        for _, left, top, right, bottom in case.layer.boxes
    )
    return positions * channels * case.element_bytes


def _row(case: Case, options: argparse.Namespace) -> tuple[str, ...]:
    is_forward = case.mode != "backward"
    if is_forward:
        case = case._replace(layer=case.layer._replace(boxes=case.layer.boxes[:FORWARD_BOXES]))
    result = examine(case, options, every_block=is_forward)
    needed = result.launches[0].survey["job_bytes"]
    if is_forward:
        needed += _bytes_read(case) - math.prod(case.layer.shape) * case.element_bytes
    requests = sum(one.both_ways("line_requests") for one in result.launches) * LINE_BYTES / needed
    codes = [launch.code for launch in result.launches]
    has_atomics = any(code.has_atomics for code in codes)
    # The small launches before the last divide corners into bins.
    misses = targets.code_misses(result._replace(launches=result.launches[-1:]))
    misses += ["atomics"] * has_atomics + ["scratch"] * any(code.scratch for code in codes[:-1])
    if case.layout == "nhwc" and requests > targets.most_requests_of_boxes(case):
        misses.append("requests")
    return (
        case.name,
        str(max(code.registers for code in codes)),
        str(max(code.scratch for code in codes)),
        "yes" if has_atomics else "no",
        str(min(code.occupancy for code in codes)),
        f"{requests:.2f}",
        ", ".join(misses),
    )


def rows(cases: list[Case], options: argparse.Namespace) -> Iterator[tuple[str, ...]]:
    """One for each case, under HEAD. Its last cell is empty if it misses no target."""
    with ThreadPoolExecutor(options.jobs) as pool:
        yield from pool.map(lambda case: _row(case, options), cases)
