"""What a repeated call on a tiny tensor costs in Python.

tilepool.pool is set beside the C call that it makes, which the tilepool command times. enable() and
tilepool.torch's functions are set beside plain PyTorch.
"""

import argparse
import itertools
import re
import subprocess
import sys
import timeit
from collections.abc import Callable
from functools import partial

import numpy
import tilepool
import tilepool.torch
import torch

FLAGS = tilepool.Flags(op="max", window=3, stride=2, pad=1)
SHAPE = (1, 4, 8, 8)
POOLINGS = {"max_pool2d": (3, 2, 1), "avg_pool2d": (2,), "adaptive_avg_pool2d": (3,)}
MODES = "no grad", "grad", "grad and backward"
FIRST_CALL = """
import time, torch
x, start = torch.ones(1, 64, 112, 112), time.perf_counter()
import tilepool.torch
tilepool.torch.enable()
torch.nn.functional.max_pool2d(x, 3, 2, 1)
print(time.perf_counter() - start)
"""


def c_microseconds(command: str) -> float:
    flags = [f"--{name}={value}" for name, value in FLAGS.items()]
    shape = "x".join(map(str, SHAPE))
    words = [command, "bench", "--device=cpu", f"--shape={shape}", *flags]
    output = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    time = re.search(r"^time +(\S+) ms", output, re.MULTILINE)
    if not time:
        raise SystemExit(f"found no time in: {output}")
    return float(time[1]) * 1e3


def microseconds(call: Callable[[], object]) -> float:
    _, warm = timeit.repeat(call, repeat=2, number=20)
    return warm / 20 * 1e6


def beside_c(command: str, rounds: int) -> None:
    c_call = c_microseconds(command)
    array, tensor = numpy.ones(SHAPE, numpy.float32), torch.ones(SHAPE)
    pool = partial(tilepool.pool, **FLAGS)
    calls: dict[str, Callable[[], object]] = {
        "tilepool.pool, numpy": partial(pool, array),
        "tilepool.pool, numpy, out=": partial(pool, array, out=pool(array)),
        "tilepool.pool, PyTorch": partial(pool, tensor),
        "tilepool.pool, PyTorch, out=": partial(pool, tensor, out=pool(tensor)),
    }
    samples = [[microseconds(call) for call in calls.values()] for _ in range(rounds)]
    print(f"{'microseconds':30} a call  over C\n{'tilepool_run':30} {c_call:6.1f}")
    for name, median in zip(calls, numpy.median(samples, axis=0), strict=True):
        print(f"{name:30} {median:6.1f}  {median - c_call:6.1f}")


def with_backward(forward: Callable[[], torch.Tensor], x: torch.Tensor) -> Callable[[], object]:
    dy = torch.ones_like(forward())
    return lambda: torch.autograd.grad(forward(), x, dy)


def in_turns(theirs: Callable[[], object], ours: Callable[[], object]) -> tuple[float, ...]:
    plain = microseconds(theirs)
    with tilepool.torch.enabled():
        enabled = microseconds(theirs)
    return plain, enabled / plain, microseconds(ours) / plain


def beside_pytorch(rounds: int) -> None:
    print(f"\n{'1x8x8x8':42} PyTorch, us   enable()  tilepool.torch")
    for (name, arguments), mode in itertools.product(POOLINGS.items(), MODES):
        x = torch.randn(1, 8, 8, 8, requires_grad=mode != "no grad")
        theirs, ours = (
            partial(getattr(module, name), x, *arguments)
            for module in (torch.nn.functional, tilepool.torch)
        )
        calls = [with_backward(f, x) if "backward" in mode else f for f in (theirs, ours)]
        plain, enabled, direct = numpy.median([in_turns(*calls) for _ in range(rounds)], axis=0)
        print(f"{name + ', ' + mode:42} {plain:11.1f} {enabled:9.2f}x {direct:14.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", nargs="?", default="build/tilepool")
    parser.add_argument("--rounds", type=int, default=101)
    options = parser.parse_args()
    torch.set_num_threads(1)
    beside_c(options.command, options.rounds)
    beside_pytorch(options.rounds)
    start = [sys.executable, "-c", FIRST_CALL]
    seconds = float(subprocess.run(start, stdout=subprocess.PIPE, check=True).stdout)
    print(f"\nImporting tilepool.torch, enable() and a first call: {seconds:.3f} s")


if __name__ == "__main__":
    main()
