"""What the kernel report holds kernels to. Budgets are vector instructions a byte, on gfx942."""

import math
from typing import NamedTuple

from cases import Case, Launch, Result


class Budget(NamedTuple):
    median_f32: float
    median_16_bit: float
    most: float
    most_overlapping: float


BUDGETS = {
    "forward": Budget(2.5, 4, 6.5, 9.7),
    "indices": Budget(4, 6.5, 9.7, 20),
    "backward": Budget(4, 6.5, 9.7, 40),
}
MEDIAN_REQUESTS = 2.0  # of lines; also the most for the stem, global windows and ranges
MAX_REQUESTS = 3.0
MAX_PLAIN_OVERLAP = 9
OTHER_CHIPS = 1.5
MIN_OCCUPANCY = 4
MIN_IN_FLIGHT = 64
MAX_TOUCHED = 1.3
LARGE_BYTES = 16e6
WAVES_TO_FILL = 304 * 4 * 4  # gfx942: compute units, SIMDs in each, waves on each
LARGEST_ONE_LAUNCH = 31
MAX_IMBALANCE = 4.0  # the instructions of the busiest wave, over those of the median one
MAX_WINDOW_GROWTH = 3.0  # of the work for an element, under a window of up to ten times the side


def _allowance(case: Case) -> float:
    return 1 if case.chip == "gfx942" else OTHER_CHIPS


def median_budget(case: Case) -> float:
    budget = BUDGETS[case.mode]
    return _allowance(case) * (budget.median_f32 if case.type == "f32" else budget.median_16_bit)


def most_requests_of_boxes(case: Case) -> float:
    """Large boxes cover each position many times, as windows of a large overlap do. Beside 16-bit
    tensors, the boxes' tables count twice as much."""
    if "large" in case.layer.name:
        return math.inf
    return _allowance(case) * (MEDIAN_REQUESTS if case.type == "f32" else MAX_REQUESTS)


def _code_targets(launch: Launch) -> dict[str, bool]:
    return {
        "scratch": launch.code.scratch == 0,
        "occupancy": launch.code.occupancy >= MIN_OCCUPANCY,
        "division": not launch.code.divides,
    }


def _unmet(targets: list[dict[str, bool]]) -> list[str]:
    return sorted({name for some in targets for name, met in some.items() if not met})


def code_misses(result: Result) -> list[str]:
    """Of the targets that hold for any kernel, whatever its layer."""
    return _unmet([_code_targets(launch) for launch in result.launches])


def _launch_targets(case: Case, launch: Launch) -> dict[str, bool]:
    x_bytes = math.prod(case.layer.shape) * case.element_bytes
    # The pass that joins the parts of a split reduction is small, whatever the tensor.
    large = case.chip == "gfx942" and min(x_bytes, launch.survey["bytes"]) > LARGE_BYTES
    main = launch.survey["bytes"] * 10 > launch.survey["job_bytes"]
    unit_bytes = math.floor(launch.unit_bytes)
    return {
        **_code_targets(launch),
        "in flight": not main or launch.in_flight >= min(MIN_IN_FLIGHT, unit_bytes),
        "lines": not main or launch.touched <= MAX_TOUCHED,
        "waves": not large or launch.waves >= WAVES_TO_FILL,
    }


def misses(result: Result) -> list[str]:
    case, launches = result
    budget, window = BUDGETS[case.mode], case.layer.per_axis("window")
    most = budget.most_overlapping if case.layer.overlap > MAX_PLAIN_OVERLAP else budget.most
    in_one_launch = len(window) == 2 and max(window) <= LARGEST_ONE_LAUNCH
    is_global = "--window global" in case.layer.flags or bool(case.layer.lengths)
    is_main = is_global or case.layer.name == "resnet-stem"
    most_requests = MEDIAN_REQUESTS if is_main else MAX_REQUESTS
    targets = [
        {
            "requests": case.layer.overlap > MAX_PLAIN_OVERLAP
            or result.line_requests <= most_requests * _allowance(case),
            "vector": result.vector <= most * _allowance(case),
            "scalar": result.scalar <= max(result.vector, 1) * _allowance(case),
            "launches": not in_one_launch or len(launches) == 1,
        },
        *(_launch_targets(case, launch) for launch in launches),
    ]
    return _unmet(targets)
