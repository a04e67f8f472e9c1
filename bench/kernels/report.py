#!/usr/bin/env python3
"""The kernel report: what each layer's GPU kernels do, from their assembly and the emulator.

It needs no GPU and times nothing. bench/README.md explains the columns. The exit status is 1 if a
kernel misses a target.
"""

import argparse
import itertools
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import boxes
import ranges
import targets
import windows
from cases import Case, Layer, Result, examine, read_layers

LISTS = [Path(__file__).parent.parent / name for name in ("layers.txt", "more_layers.txt")]
CHOICES = {
    "chip": "gfx942,gfx1100",
    "layout": "nchw,nhwc",
    "type": "f32,f16,bf16",
    "mode": "forward,indices,backward",
}
# What --check runs: patterns for "layer chip layout type mode".
MAIN = [
    "resnet-stem gfx942 .* f(16|32) .*",
    "resnet-stem gfx1100 .* bf16 .*",
    "(resnet-head|poolformer-mixer) gfx942 .* f16 .*",
    "(vgg-pool1|large-global) gfx942 .* f32 forward",
    "mask-dilation gfx942 nchw f32 forward",
    "i3d-branch gfx942 nhwc f16 indices",
    "ranges-(sequences|graphs)-avg gfx942 nhwc bf16 forward",
    "(ranges-series|balance-skewed)-avg gfx942 nhwc f32 forward",
    "roi-align-small-box gfx942 nhwc f32 .*",
]


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def print_launches(result: Result) -> None:
    for launch in result.launches:
        code = launch.code
        print_row(
            result.case.name,
            launch.survey["pipeline"],
            code.registers,
            code.scratch,
            code.shared,
            code.occupancy,
            launch.widest_load,
            launch.in_flight,
            f"{launch.instructions():.2f}",
            f"{launch.instructions(only_vector=True):.2f}",
            f"{launch.line_requests:.2f}",
            f"{launch.touched:.2f}",
            f"{launch.requested:.2f}",
            launch.waves,
            ", ".join(targets.misses(result)),
        )


def print_summary(results: list[Result], holds_medians: bool) -> int:
    """Returns how many medians are over their budget."""
    print_head(
        "cases",
        "count",
        "most VGPRs",
        "vector ones: median",
        "its target",
        "most",
        "most where windows overlap by over 9",
        "scalar ones: median",
        "line requests: median",
        "most where windows overlap by up to 9",
        "missing a target",
    )

    def group_of(result: Result) -> tuple[str, ...]:
        return result.case.chip, result.case.mode, result.case.layout, result.case.type

    def most(rows: list[Result], figure: str, overlapping: bool) -> str:
        costs = [
            getattr(row, figure)
            for row in rows
            if (row.case.layer.overlap > targets.MAX_PLAIN_OVERLAP) == overlapping
        ]
        return f"{max(costs):.1f}" if costs else ""

    missed = 0
    for group, members in itertools.groupby(sorted(results, key=group_of), group_of):
        rows = list(members)
        middle, budget = median(row.vector for row in rows), targets.median_budget(rows[0].case)
        requests = median(row.line_requests for row in rows)
        missed += holds_medians and (middle > budget or requests > targets.MEDIAN_REQUESTS)
        print_row(
            " ".join(group),
            len(rows),
            max(launch.code.registers for row in rows for launch in row.launches),
            f"{middle:.2f}",
            f"{budget:.3g}",
            most(rows, "vector", overlapping=False),
            most(rows, "vector", overlapping=True),
            f"{median(row.scalar for row in rows):.2f}",
            f"{requests:.2f}",
            most(rows, "line_requests", overlapping=False),
            sum(bool(targets.misses(row)) for row in rows),
        )
    return missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="holds bench/survey")
    parser.add_argument("--clang", default="clang-22", help="one that knows the chips")
    parser.add_argument("--layers", type=Path, nargs="+", default=LISTS)
    parser.add_argument("--layer", default="", help="only layers whose names hold one of these")
    for name, values in CHOICES.items():
        parser.add_argument(f"--{name}", default=values, help=f"default {values}")
    parser.add_argument("--pipeline", help="forces a pipeline")
    parser.add_argument("--check", action="store_true", help="only the main layers")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()

    def cases_of(layers: list[Layer]) -> list[Case]:
        named = [
            layer
            for layer in layers
            if any(part in layer.name for part in options.layer.split(","))
        ]
        picks = [getattr(options, name).lower().split(",") for name in CHOICES]
        cases = itertools.starmap(Case, itertools.product(named, *picks))
        return [case for case in cases if case.selects or case.mode != "indices"]

    cases = cases_of([layer for path in options.layers for layer in read_layers(path)])
    cases += [case for case in cases_of(ranges.LAYERS) if case.layout == "nhwc"]
    comparisons = windows.comparisons(cases_of, options.check)
    skewed = [case for case in cases_of(ranges.SKEWED) if case.layout == "nhwc"]
    rois = cases_of(boxes.LAYERS)
    if options.check:
        cases, skewed, rois = (
            [case for case in some if any(re.fullmatch(pattern, case.name) for pattern in MAIN)]
            for some in (cases, skewed, rois)
        )
    if not cases and not comparisons and not skewed and not rois:
        parser.error("no case matches these options")

    print_head(
        "case",
        "pipeline",
        "VGPRs",
        "scratch",
        "shared",
        "waves a SIMD",
        "load bytes",
        "bytes in flight",
        "instructions a byte",
        "vector ones",
        "line requests",
        "lines / needed",
        "requested / needed",
        "waves",
        "misses",
    )
    results = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for result in pool.map(lambda case: examine(case, options), cases):
            print_launches(result)
            results.append(result)
    # The medians' targets are for the whole lists.
    layers = [result for result in results if not result.case.layer.lengths]
    medians = print_summary(layers, holds_medians=not options.check and not options.layer)
    missed = sum(bool(targets.misses(result)) for result in results)
    for head, rows in (
        (windows.HEAD, windows.rows(comparisons, options)),
        (ranges.HEAD, ranges.rows(skewed, options)),
        (boxes.HEAD, boxes.rows(rois, options)),
    ):
        print_head(*head)
        for row in rows:
            print_row(*row)
            missed += bool(row[-1])
    count = len(cases) + len(comparisons) + len(skewed) + len(rois)
    print(f"\n{missed} of {count} cases and {medians} medians miss a target")
    missed += medians
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
