"""What the first calls of a program cost with an empty cache, compiling included.

Each case has a process of its own. models.py times the first step of whole models.
"""

import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

WINDOWS = range(3, 33, 2)
CALLS = 200
SWEEP_TARGET = 0.5  # seconds
YOLO_TARGET = 10  # times PyTorch


def sweep(op: str, dtype: str) -> str:
    import numpy
    import tilepool

    x = (255 * numpy.random.default_rng(0).random((1, 1, 256, 256))).astype(dtype)
    start = time.perf_counter()
    for window in WINDOWS:
        tilepool.pool(x, op=op, window=window, stride=1)
    return f"{time.perf_counter() - start:.3f} s"


def under_enable(function: str, shape: tuple[int, ...], *arguments: int) -> str:
    import tilepool.torch
    import torch

    def seconds() -> float:
        start = time.perf_counter()
        for _ in range(CALLS):
            getattr(torch.nn.functional, function)(x, *arguments)
        return time.perf_counter() - start

    x = torch.randn(shape)
    pytorchs = min(seconds(), seconds())
    with tilepool.torch.enabled():
        return f"{pytorchs / seconds():.1f} times PyTorch"


def main() -> None:
    cases: list[tuple[str, Callable[[], str], str]] = [
        (
            f"{len(WINDOWS)} windows of {op} on a 256x256 image of {dtype}",
            partial(sweep, op, dtype),
            f"under {SWEEP_TARGET} s",
        )
        for dtype in ("float32", "uint8", "float64")
        for op in ("max", "avg")
    ]
    yolo = partial(under_enable, "max_pool2d", (1, 256, 20, 20), 5, 1, 2)
    ssim = partial(under_enable, "avg_pool2d", (1, 3, 256, 256), 7, 1)
    cases.append((f"{CALLS} calls of YOLO's 5x5 max", yolo, f"{YOLO_TARGET} times"))
    cases.append((f"{CALLS} calls of SSIM's 7x7 average", ssim, ""))

    print("| Case | Result | Target | Kernels compiled |\n| --- | --- | --- | --- |")
    for name, measure, target in cases:
        with tempfile.TemporaryDirectory() as cache:
            os.environ["TILEPOOL_CACHE_DIR"] = cache
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                result = process.submit(measure).result()
            print(f"| {name} | {result} | {target} | {len(os.listdir(cache))} |", flush=True)


if __name__ == "__main__":
    main()
