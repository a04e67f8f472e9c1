#!/usr/bin/env python3
"""Walks one thing at a time across the policy's thresholds on the CPU, and shows each step's cost.

The exit status is 1 if a step costs over three times as much for each byte as its neighbour.
"""

import argparse
import re
import subprocess
import sys

MAX_STEP = 3
LINE, PLANES = "--shape 1x1x1000000", "--shape 4x16x224x224"
SELECTED = "--grad --output-index"

# Each walk is a line with a gap, and what fills it.
WALKS = {
    "moving average": (f"--op avg --stride 1 {LINE} --window {{}}", "512 2048 2049 8192 32768"),
    "its gradient": (f"--grad --op avg --stride 1 {LINE} --window {{}}", "2048 2049"),
    "dilated min": (f"--op min --window 1500 --stride 1 {LINE} --dilation {{}}", "1 2 5 16 64"),
    "dilated across": (
        "--window 31 --stride 1 --layout nwc --shape 1x16000x64 --dilation {}",
        "1 2",
    ),
    "gradient's dilation": (f"{SELECTED} --window 15 --stride 1 {PLANES} --dilation {{}}", "1 2"),
    "gradient's length": (
        f"{SELECTED} --window 500 --stride 1 --shape 1x2x{{}}",
        "1000000 1100000",
    ),
    "gradient's indices": (
        f"{SELECTED} --window 15 --stride 1 {PLANES} --index-mode {{}}",
        "window plane sample flat-colmajor",
    ),
    "window": (f"{PLANES} --window {{}}", "3 4 5 8 9 17"),
    "window with indices": (f"--output-index {PLANES} --window {{}}", "3 4 5 9"),
    "gradient's window": (f"{SELECTED} {PLANES} --window {{}}", "3 4 5 9 17"),
    "average's gradient": (
        "--grad --op avg --layout nhwc --shape 4x112x112x64 --window {}",
        "4 5",
    ),
    "stride": (f"--op avg --window 8 {PLANES} --stride {{}}", "1 2 3 4 5"),
    "channels": ("--window 3 --stride 2 --layout nhwc --shape 2x224x224x{}", "3 4 7 8 9 33"),
    "type": (f"--window 3 --stride 2 {PLANES} --type {{}}", "f64 f32 bf16 i16 i8"),
    "axis order": (
        "--op avg --window global --shape 32x64x48x48 --x-strides 147456x2304x{}",
        "48x1 1x48",
    ),
    "plane": ("--op avg --window global --shape 256x2048x{}", "1x1 1x2 2x2 2x4 4x4"),
    "small planes": ("--window 3 --stride 2 --pad 1 --shape 64x256x{}", "2x2 4x4 8x8 16x16 18x18"),
    "their gradient": (
        f"{SELECTED} --window 3 --stride 2 --pad 1 --shape 64x256x{{}}",
        "2x2 4x4 8x8 16x16 18x18",
    ),
    "overlap": ("--output-index --stride 1 --shape 8x256x24x24 --window {}", "3 5 6 8 16 17"),
    "overlap, channels last": (
        "--output-index --stride 1 --layout nhwc --shape 8x24x24x256 --window {}",
        "3 5 6 7 16 17",
    ),
    "overlap's gradient": (f"{SELECTED} --stride 1 --shape 8x256x24x24 --window {{}}", "3 5 6 17"),
    "adaptive": ("--op avg --shape 16x128x45x45 --adaptive {}", "2 4 7 8 10 20"),
    "adaptive gradient": (
        "--grad --op avg --layout nhwc --adaptive 7 --shape 16x45x45x{}",
        "3 8 16 64 80",
    ),
    "norm": (f"--op lp --window 2 {PLANES} --p {{}}", "2 3 4 3.5 4.5"),
}


def bench(command: str, line: str) -> tuple[str, float]:
    """The pipeline, and its gigabytes a second."""
    arguments = [command, "bench", "--device", "cpu", *line.split()]
    output = subprocess.run(arguments, check=True, capture_output=True, text=True).stdout
    fields = dict(re.findall(r"^(\w+) +(\S+)", output, re.MULTILINE))
    return fields["pipeline"], float(fields["speed"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", help="the tilepool program")
    parser.add_argument("--walk", default="", help="a pattern for the names of walks")
    options = parser.parse_args()
    cliffs = 0
    print("| walk | at | pipeline | GB/s | step |\n| --- | --- | --- | --- | --- |")
    for name, (line, places) in WALKS.items():
        if not re.search(options.walk, name):
            continue
        last = None
        for place in places.split():
            pipeline, speed = bench(options.command, line.format(place))
            step = max(speed / last, last / speed) if last else 1
            cliffs += step > MAX_STEP
            print(f"| {name} | {place} | {pipeline} | {speed:.3g} | {step:.1f} |", flush=True)
            last = speed
    return int(cliffs > 0)


if __name__ == "__main__":
    sys.exit(main())
