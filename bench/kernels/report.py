#!/usr/bin/env python3
"""The kernel report: what each layer's GPU kernels do, from their assembly and the emulator.

It needs no GPU and times nothing. docs/gpu.md explains the columns. The exit status is 1 if a
kernel misses a target.
"""

import argparse
import itertools
import json
import math
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import assembly

LINE_BYTES = 64
LEAST_OCCUPANCY = 4
LEAST_USE = 0.85
LARGE_BYTES = 16e6
WAVES_TO_FILL = 304 * 4 * 4  # gfx942: compute units, SIMDs in each, waves on each
MOST_WINDOW_COST = 3.0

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
]


class Layer(NamedTuple):
    name: str
    shape: list[int]  # channels first
    flags: str


class Case(NamedTuple):
    layer: Layer
    chip: str
    layout: str
    type: str
    mode: str

    @property
    def name(self) -> str:
        return " ".join([self.layer.name, *self[1:]])

    @property
    def selects(self) -> bool:
        return bool(re.search("--op (max|min|absmax)", self.layer.flags))

    @property
    def line(self) -> str:
        batch, channels, *spatial = self.layer.shape
        shape = self.layer.shape if self.layout == "nchw" else [batch, *spatial, channels]
        line = f"{self.layer.flags} --shape {'x'.join(map(str, shape))}"
        line += f" --layout {self.layout} --type {self.type}"
        if self.selects and self.mode != "forward":
            narrow = "u8" if re.search(r"--window (\d|1[0-5])(\D|$)", self.layer.flags) else "u16"
            line += f" --output-index --index-mode window --index-type {narrow}"
        return line + " --grad" * (self.mode == "backward")


@dataclass
class Launch:
    survey: dict[str, Any]
    code: assembly.Assembly

    @property
    def waves(self) -> int:
        return int(self.survey["blocks"] * self.survey["threads"] // self.survey["wave_width"])

    def both_ways(self, count: str) -> float:
        """A count of loads and stores, scaled from the sampled blocks to the grid."""
        sampled = self.survey["loads"][count] + self.survey["stores"][count]
        return float(sampled * self.survey["blocks"] / self.survey["blocks_run"])

    @property
    def use(self) -> float:
        return self.both_ways("used_bytes") / (self.both_ways("lines") * LINE_BYTES)

    def instructions(self, only_vector: bool = False) -> float:
        """Of all lanes, idle ones too."""
        staged = self.survey["pipeline"].startswith("stage")
        waves_run = self.waves * self.survey["blocks_run"] / self.survey["blocks"]
        moved = []
        for kind in ("shared_loads", "shared_stores") if staged else ("loads", "stores"):
            traffic = self.survey[kind]
            moved.append(
                traffic["instructions"] * traffic["bytes"] / max(traffic["accesses"], 1) / waves_run
            )
        each = self.code.instructions_per_wave(moved[0], moved[1], staged, only_vector)
        return float(each * self.waves * self.survey["wave_width"])


def read_layers(path: Path) -> Iterator[Layer]:
    for line in path.read_text().splitlines():
        if words := line.partition("#")[0].split():
            name, batch, *flags = words
            at = flags.index("--shape")
            shape = [int(batch), *map(int, flags[at + 1].split("x")[1:])]
            yield Layer(name, shape, " ".join(flags[:at] + flags[at + 2 :]))


def examine(case: Case, options: argparse.Namespace) -> list[Launch]:
    line = case.line + (f" --pipeline {options.pipeline}" if options.pipeline else "")
    command = [options.build / "bench" / "survey", case.chip, line]
    environment = {"TILEPOOL_CACHE_DIR": str(options.build / "kernel-cache"), **os.environ}
    if options.check:
        del environment["TILEPOOL_CACHE_DIR"]
    printed = subprocess.run(
        command, stdout=subprocess.PIPE, text=True, check=True, env=environment
    ).stdout
    surveys = [json.loads(text) for text in printed.splitlines()]
    return [
        Launch(s, assembly.compile_source(options.clang, case.chip, s.pop("source")))
        for s in surveys
    ]


def misses(case: Case, launch: Launch) -> list[str]:
    code = launch.code
    size = 4 if case.type == "f32" else 2
    pixel_bytes = case.layer.shape[1] * size
    # The pass that joins the parts of a split reduction is small, whatever the tensor.
    large = (
        case.chip == "gfx942"
        and min(math.prod(case.layer.shape) * size, launch.survey["bytes"]) > LARGE_BYTES
    )
    targets = {
        "scratch": code.scratch == 0,
        "occupancy": code.occupancy >= LEAST_OCCUPANCY,
        "division": not code.divides,
        "load width": case.layout == "nchw" or pixel_bytes % 16 != 0 or code.widest_load == 16,
        "line use": launch.use >= LEAST_USE,
        "waves": not large or launch.waves >= WAVES_TO_FILL,
    }
    return [name for name, met in targets.items() if not met]


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def print_launches(case: Case, launches: list[Launch]) -> None:
    for launch in launches:
        code, needed = launch.code, launch.survey["job_bytes"]
        print_row(
            case.name,
            launch.survey["pipeline"],
            code.registers,
            code.scratch,
            code.shared,
            code.occupancy,
            code.widest_load,
            f"{launch.instructions() / needed:.1f}",
            f"{launch.instructions(True) / needed:.1f}",
            f"{launch.use:.0%}",
            f"{launch.both_ways('bytes') / needed:.2f}",
            launch.waves,
            ", ".join(misses(case, launch)),
        )


def print_summary(results: list[tuple[Case, list[Launch]]]) -> None:
    print_head(
        "cases",
        "count",
        "most VGPRs",
        "least waves a SIMD",
        "least line use",
        "instructions a byte: median",
        "most",
        "requested / needed: median",
        "missing a target",
    )
    for group in sorted({(case.chip, case.layout, case.mode) for case, _ in results}):
        rows = [
            (case, own) for case, own in results if (case.chip, case.layout, case.mode) == group
        ]
        launches = [launch for _, own in rows for launch in own]
        work = [
            sum(one.instructions() for one in own) / own[0].survey["job_bytes"] for _, own in rows
        ]
        asked = [
            sum(one.both_ways("bytes") for one in own) / own[0].survey["job_bytes"]
            for _, own in rows
        ]
        print_row(
            " ".join(group),
            len(rows),
            max(one.code.registers for one in launches),
            min(one.code.occupancy for one in launches),
            f"{min(one.use for one in launches):.0%}",
            f"{median(work):.1f}",
            f"{max(work):.0f}",
            f"{median(asked):.2f}",
            sum(any(misses(case, one) for one in own) for case, own in rows),
        )


def compare_windows(cases: list[Case], options: argparse.Namespace) -> int:
    """Prints the cost of 31x31 beside 7x7, and returns how many cost too much."""
    print_head("case", "instructions an output: 7x7", "31x31", "ratio")
    missed = 0
    for case in cases:
        costs = []
        for window in (7, 31):
            flags = f"{case.layer.flags} --window {window} --stride 1 --pad {window // 2}"
            launches = examine(case._replace(layer=case.layer._replace(flags=flags)), options)
            costs.append(
                sum(launch.instructions() for launch in launches) / launches[0].survey["outputs"]
            )
        missed += costs[1] > MOST_WINDOW_COST * costs[0]
        print_row(case.name, f"{costs[0]:.0f}", f"{costs[1]:.0f}", f"{costs[1] / costs[0]:.2f}")
    return missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="holds bench/survey")
    parser.add_argument("--clang", default="clang-22", help="one that knows the chips")
    parser.add_argument("--layers", type=Path, default=Path(__file__).parent.parent / "layers.txt")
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

    cases = cases_of(list(read_layers(options.layers)))
    windows = cases_of(
        [Layer(f"window-{op}", [8, 64, 256, 256], f"--op {op}") for op in ("max", "avg")]
    )
    windows = [case for case in windows if case.mode == "forward"]
    if options.check:
        cases = [
            case for case in cases if any(re.fullmatch(pattern, case.name) for pattern in MAIN)
        ]
        windows = [case for case in windows if re.match("window-max gfx942 .* f32", case.name)]
    if not cases and not windows:
        parser.error("no case matches these options")

    print_head(
        "case",
        "pipeline",
        "VGPRs",
        "scratch",
        "shared",
        "waves a SIMD",
        "load bytes",
        "instructions a byte",
        "vector ones",
        "line use",
        "requested / needed",
        "waves",
        "misses",
    )
    results = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for case, launches in zip(
            cases, pool.map(lambda case: examine(case, options), cases), strict=True
        ):
            print_launches(case, launches)
            results.append((case, launches))
    print_summary(results)
    missed = sum(any(misses(case, launch) for launch in launches) for case, launches in results)
    missed += compare_windows(windows, options)
    print(f"\n{missed} of {len(cases) + len(windows)} cases miss a target")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
