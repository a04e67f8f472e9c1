"""The cases of the kernel report, and what the emulator and the assembly show of each launch."""

import argparse
import functools
import json
import math
import os
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import assembly

LINE_BYTES = 64


class Layer(NamedTuple):
    name: str
    shape: list[int]  # channels first
    flags: str
    lengths: tuple[int, ...] = ()  # of its ranges
    boxes: tuple[tuple[float, ...], ...] = ()

    def per_axis(self, flag: str) -> list[int]:
        given = re.search(rf"--{flag} ([\dx]+)", self.flags)
        values = list(map(int, given[1].split("x"))) if given else []
        return values * (len(self.shape) - 2) if len(values) == 1 else values

    @property
    def overlap(self) -> float:
        """How many sliding windows cover an element."""
        window = self.per_axis("window")
        return math.prod(window) / math.prod(self.per_axis("stride") or window)

    @property
    def taps(self) -> int:
        return math.prod(self.per_axis("window") or self.shape[2:])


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
    def element_bytes(self) -> int:
        return 4 if self.type == "f32" else 2

    @property
    def line(self) -> str:
        batch, channels, *spatial = self.layer.shape
        shape = self.layer.shape if self.layout == "nchw" else [batch, *spatial, channels]
        line = f"{self.layer.flags} --shape {'x'.join(map(str, shape))}"
        line += f" --layout {self.layout} --type {self.type}"
        if self.layer.boxes:
            line += f" --max-boxes {len(self.layer.boxes)}"
        if self.selects and self.mode != "forward" and (self.layer.lengths or self.layer.boxes):
            line += " --output-index --index-type i32"
        elif self.selects and self.mode != "forward":
            taps = self.layer.taps
            mode = "plane" if "--adaptive" in line else "window"
            narrow = "u8" if taps < 255 else "u16" if taps < 65535 else "i32"
            line += f" --output-index --index-mode {mode} --index-type {narrow}"
        return line + " --grad" * (self.mode == "backward")


@dataclass
class Launch:
    survey: dict[str, Any]
    code: assembly.Assembly

    @property
    def waves(self) -> int:
        return int(self.survey["blocks"] * self.survey["threads"] // self.survey["wave_width"])

    @property
    def waves_run(self) -> float:
        return float(self.waves * self.survey["blocks_run"] / self.survey["blocks"])

    def both_ways(self, count: str) -> float:
        """A count of loads and stores, scaled from the sampled blocks to the grid."""
        sampled = self.survey["loads"][count] + self.survey["stores"][count]
        return float(sampled * self.waves / self.waves_run)

    @property
    def touched(self) -> float:
        """The bytes of the distinct lines that a block touches, over those that it needs."""
        needed = max(self.both_ways("block_used_bytes"), 1)
        return self.both_ways("block_lines") * LINE_BYTES / needed

    @property
    def line_requests(self) -> float:
        """The lines that its instructions ask for, over those that hold the job's tensors."""
        return float(self.both_ways("line_requests") * LINE_BYTES / self.survey["job_bytes"])

    @property
    def requested(self) -> float:
        """The bytes that its lanes load and store, over those of the job's tensors."""
        return float(self.both_ways("bytes") / self.survey["job_bytes"])

    def lane_bytes(self, kind: str) -> float:
        """What the busiest lane of a wave moves, on average."""
        traffic = self.survey[kind]
        each = traffic["bytes"] / max(traffic["accesses"], 1)
        return float(traffic["instructions"] * each / self.waves_run)

    @functools.cached_property
    def runs(self) -> dict[assembly.Block, float]:
        marks = sum(map(Counter[str], self.survey["marks"]), Counter[str]())
        passes = {name: count / self.waves_run for name, count in marks.items()}
        return self.code.runs(passes, self.lane_bytes("loads"), self.lane_bytes("stores"))

    @property
    def widest_load(self) -> int:
        return max(
            size for block, times in self.runs.items() if times for size in [0, *block.loads]
        )

    @property
    def unit_bytes(self) -> float:
        """What a lane loads in all. A compiler leaves out loads that no window needs."""
        compiled = sum(block.moved["loads"] * times for block, times in self.runs.items())
        return min(self.lane_bytes("loads"), compiled)

    @property
    def in_flight(self) -> int:
        """Over ranges a lane must first wait for its bounds, so its loads of x count instead."""
        if self.survey["pipeline"] == "segment" and any("loads" in m for m in self.survey["marks"]):
            return self.code.in_flight_from("loads")
        return assembly.bytes_in_flight(self.runs)

    def instructions(self, only_vector: bool = False) -> float:
        """Of all lanes, idle ones too, for each byte of the job."""
        each = sum(
            (block.vector if only_vector else block.instructions) * times
            for block, times in self.runs.items()
        )
        return float(each * self.waves * self.survey["wave_width"] / self.survey["job_bytes"])


class Result(NamedTuple):
    case: Case
    launches: list[Launch]

    @property
    def vector(self) -> float:
        return sum(launch.instructions(only_vector=True) for launch in self.launches)

    @property
    def line_requests(self) -> float:
        return sum(launch.line_requests for launch in self.launches)

    @property
    def scalar(self) -> float:
        return sum(launch.instructions() for launch in self.launches) - self.vector


def read_layers(path: Path) -> Iterator[Layer]:
    for line in path.read_text().splitlines():
        if words := line.partition("#")[0].split():
            name, batch, *flags = words
            at = flags.index("--shape")
            shape = [int(batch), *map(int, flags[at + 1].split("x")[1:])]
            yield Layer(name, shape, " ".join(flags[:at] + flags[at + 2 :]))


def examine(case: Case, options: argparse.Namespace, every_block: bool = False) -> Result:
    line = case.line + (f" --pipeline {options.pipeline}" if options.pipeline else "")
    command = [options.build / "bench" / "survey", case.chip, line]
    command += ["--every-block"] * every_block
    environment = {"TILEPOOL_CACHE_DIR": str(options.build / "kernel-cache"), **os.environ}
    if options.check:
        del environment["TILEPOOL_CACHE_DIR"]
    numbers = [*case.layer.lengths, *(number for box in case.layer.boxes for number in box)]
    bounds = "".join(f"{number}\n" for number in numbers)
    printed = subprocess.run(
        command, input=bounds, stdout=subprocess.PIPE, text=True, check=True, env=environment
    ).stdout
    surveys = [json.loads(text) for text in printed.splitlines()]
    return Result(
        case,
        [
            Launch(s, assembly.compile_source(options.clang, case.chip, s.pop("source")))
            for s in surveys
        ],
    )
