"""What a repeated call of tilepool.pool costs in Python, over the C call that it makes.

The C call is timed by the tilepool command, on the same problem.
"""

import argparse
import re
import statistics
import subprocess
import timeit
from collections.abc import Callable
from functools import partial

import numpy
import tilepool
import tilepool.torch
import torch

FLAGS = tilepool.Flags(op="max", window=3, stride=2, pad=1)
SHAPE = (1, 4, 8, 8)


def c_microseconds(command: str) -> float:
    flags = [f"--{name}={value}" for name, value in FLAGS.items()]
    shape = "x".join(map(str, SHAPE))
    words = [command, "bench", "--device=cpu", f"--shape={shape}", *flags]
    output = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    time = re.search(r"^time +(\S+) ms", output, re.MULTILINE)
    if not time:
        raise SystemExit(f"found no time in: {output}")
    return float(time[1]) * 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", nargs="?", default="build/tilepool")
    c_call = c_microseconds(parser.parse_args().command)

    torch.set_num_threads(1)
    array, tensor = numpy.ones(SHAPE, numpy.float32), torch.ones(SHAPE)
    pool = partial(tilepool.pool, **FLAGS)
    calls: dict[str, Callable[[], object]] = {
        "tilepool.pool, numpy": partial(pool, array),
        "tilepool.pool, numpy, out=": partial(pool, array, out=pool(array)),
        "tilepool.pool, PyTorch": partial(pool, tensor),
        "tilepool.pool, PyTorch, out=": partial(pool, tensor, out=pool(tensor)),
        "tilepool.torch.max_pool2d": partial(tilepool.torch.max_pool2d, tensor, 3, 2, 1),
        "PyTorch's own max_pool2d": partial(torch.nn.functional.max_pool2d, tensor, 3, 2, 1),
    }
    samples: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(201):
        for name, call in calls.items():
            _, settled = timeit.repeat(call, repeat=2, number=20)
            samples[name].append(settled / 20 * 1e6)

    print(f"{'microseconds':30} a call  over C\n{'tilepool_run':30} {c_call:6.1f}")
    for name, times in samples.items():
        median = statistics.median(times)
        print(f"{name:30} {median:6.1f}  {median - c_call:6.1f}")


if __name__ == "__main__":
    main()
