"""rolling and box_filter on one thread, beside OpenCV, bottleneck and a copy.

Needs `pip install . bottleneck opencv-python-headless`. A result is first checked against its
peer's. All calls allocate their results, the copy too.
"""

import argparse
import importlib
import os
import random
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

os.environ["OMP_NUM_THREADS"] = "1"  # before tilepool loads OpenMP

import numpy
import tilepool

BOX_WINDOWS = 3, 5, 7, 11, 15, 31, 61
SERIES_WINDOWS = 10, 100, 1000, 10_000
OPS = "mean", "max", "std"
WARM_UP = 1.0  # seconds; a job may start on a generic kernel, and switch when that has paid

Call = Callable[[], Any]


class Pair(NamedTuple):
    name: str
    x: Any
    ours: Call
    other: Call
    right: Call | None = None  # what ours must give


def noise(shape: tuple[int, ...], dtype: str, gaps: float = 0) -> Any:
    rng = numpy.random.default_rng(0)
    x = (rng.random(shape, numpy.float32) * 255).astype(dtype)
    if gaps:
        x[rng.random(shape, numpy.float32) < gaps] = numpy.nan
    return x


def pictures() -> Iterator[tuple[str, Any]]:
    yield "u8 grey", noise((1080, 1920), "u1")
    yield "u8 RGB", noise((1080, 1920, 3), "u1")
    yield "f32 grey", noise((1080, 1920), "f4")


def extras() -> Iterator[Pair]:
    """The other side has the same padding, but no border and no least count."""
    for kind, picture in pictures():
        x = numpy.atleast_3d(picture).transpose(2, 0, 1)[None]
        for op in ("max", "avg"):
            for k in (3, 15):
                plain = partial(tilepool.pool, x, op=op, window=k, stride=1, pad=k // 2)
                for border in ("reflect", 9):
                    name = f"{op} {k}x{k} {kind}, border {border}"
                    yield Pair(name, x, partial(plain, border=border), plain)
    cube = noise((365, 16200), "f4", 0.1).T[None]
    for name, x in (("cube", cube), ("series", noise((1, 1, 4_000_000), "f4", 0.1))):
        for op in OPS:
            plain = partial(tilepool.pool, x, op=op, window=30, stride=1, pad_before=29, nan="omit")
            yield Pair(f"{op} 30 {name}, least count", x, partial(plain, min_count=20), plain)


def gradients() -> Iterator[Pair]:
    """Borders where a second launch redoes the edges: in a gradient, and with indices."""
    layers = {
        "f32 grey": noise((1, 1, 1080, 1920), "f4"),
        "56x56x64": noise((8, 56, 56, 64), "f4").transpose(0, 3, 1, 2),
    }
    for kind, x in layers.items():
        for k in (3, 15):
            window: dict[str, Any] = {"window": k, "stride": 1, "pad": k // 2}
            calls = {
                "avg gradient": partial(tilepool.pool_grad, x, x, op="avg", **window),
                "max with indices": partial(tilepool.pool, x, indices=True, **window),
            }
            for name, plain in calls.items():
                yield Pair(f"{name} {k}x{k} {kind}", x, partial(plain, border="reflect"), plain)


def filters() -> Iterator[Pair]:
    cv2 = importlib.import_module("cv2")
    cv2.setNumThreads(1)
    for kind, x in pictures():
        for op, theirs in (("max", cv2.dilate), ("min", cv2.erode)):
            for k in BOX_WINDOWS:
                ours = partial(tilepool.box_filter, x, k, op, axes=(0, 1))
                other = partial(theirs, x, numpy.ones((k, k), numpy.uint8))
                yield Pair(f"{op} {k}x{k} {kind}", x, ours, other, other)


def moving(shape: tuple[int, ...], windows: tuple[int, ...]) -> Iterator[Pair]:
    """A tenth of the values are missing, and half a window is enough."""
    bottleneck = importlib.import_module("bottleneck")
    for dtype in ("float32", "float64"):
        x = noise(shape, dtype, 0.1)
        wide = x.astype("f8")  # for the check, because bottleneck's running sums drift in f32
        for op in OPS:
            for k in windows:
                move = partial(
                    getattr(bottleneck, f"move_{op}"), window=k, min_count=k // 2, axis=0
                )
                ours = partial(tilepool.rolling, x, k, op, axis=0, min_count=k // 2)
                yield Pair(f"{op} {k} {dtype}", x, ours, partial(move, x), partial(move, wide))


# For each group, its jobs, what they are set beside, and the speedup that it aims for.
GROUPS: dict[str, tuple[Callable[[], Iterator[Pair]], str, str]] = {
    "extras": (extras, "the same without", "at least 0.77 each"),
    "gradients": (gradients, "the same without", "at least 0.77 each"),
    "filters": (filters, "OpenCV", "1 as a geometric mean"),
    "cube": (partial(moving, (365, 90, 180), (7, 30)), "bottleneck", "2"),
    "series": (
        partial(moving, (4_000_000,), SERIES_WINDOWS),
        "bottleneck",
        "1 as a geometric mean",
    ),
}


def seconds_of(call: Call) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def medians(calls: list[Call], rounds: int) -> list[float]:
    """Each round takes the calls in a new order."""
    samples: list[list[float]] = [[] for _ in calls]
    order, shuffler = list(zip(calls, samples, strict=True)), random.Random(0)
    for _ in range(rounds):
        shuffler.shuffle(order)
        for call, times in order:
            times.append(seconds_of(call))
    return [statistics.median(times) for times in samples]


def warm_up(call: Call, seconds: float) -> None:
    spent = 0.0
    while spent <= seconds:
        spent += seconds_of(call)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", default=list(GROUPS), help=", ".join(GROUPS))
    parser.add_argument("--only", default="", help="the jobs whose name holds this")
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--warm-up", type=float, default=WARM_UP, help="seconds for each job")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"there is no group {unknown.pop()}")
    for group in options.groups:
        pairs, peer, target = GROUPS[group]
        print(f"\n| {group} | ms | {peer}, ms | speedup | of a copy's speed |\n{'| --- ' * 5}|")
        speedups = []
        for name, x, ours, other, right in pairs():
            if options.only not in name:
                continue
            warm_up(ours, options.warm_up)
            warm_up(other, options.warm_up if pairs in (extras, gradients) else 0)
            if right and not numpy.allclose(ours(), right(), 1e-5, 1e-3, equal_nan=True):
                raise SystemExit(f"{name} differs from {peer}'s result")
            own, theirs, copy = medians([ours, other, partial(x.copy, "K")], options.rounds)
            speedups.append(theirs / own)
            times = f"{own * 1e3:.2f} | {theirs * 1e3:.2f}"
            print(f"| {name} | {times} | {theirs / own:.2f} | {copy / own:.2f} |", flush=True)
        if speedups:
            mean, worst = statistics.geometric_mean(speedups), min(speedups)
            print(f"\n{mean:.2f} as a geometric mean, {worst:.2f} at worst; the target is {target}")


if __name__ == "__main__":
    main()
