"""Image and signal jobs on one thread: integer means beside OpenCV, and jobs that should cost about
as much as an easier one of their kind."""

import importlib
import statistics
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import report
import suite
import timing
import torch
from contender import Refused, Run
from subject import Tilepool
from torch import Tensor
from torch.nn import functional

TYPES = {torch.uint8: "u8", torch.uint16: "u16", torch.float32: "f32"}
BOX_WINDOWS = (3, 5, 7, 11, 15, 31, 61)


class Pair(NamedTuple):
    name: str
    ours: Run
    other_name: str
    other: Run


def checked(tilepool: Tilepool, flags: str, x: Tensor, answer: Tensor) -> Run:
    """`answer` is in f64, and not yet rounded."""
    line = f"{flags} --type {TYPES[x.dtype]} --shape {'x'.join(map(str, x.shape))}"
    y = torch.empty(answer.shape, dtype=x.dtype)
    run = tilepool.bind_plan(tilepool.plan_line(line), y, x=x, y=y)
    run.call()
    if x.is_floating_point():
        is_right = torch.allclose(y.double(), answer, rtol=1e-5, atol=2**-149)
    else:
        is_right = torch.equal(y.double(), answer.round())
    if not is_right:
        raise Refused(f"{line} gives wrong values")
    return run


def window_sums(x: Tensor, axis: int, window: int, pad: int = 0) -> Tensor:
    """Differences of a prefix sum, which f64 holds exactly for integers."""
    totals = functional.pad(x.double().movedim(axis, -1), (pad + 1, pad)).cumsum(-1)
    return (totals[..., window:] - totals[..., :-window]).movedim(-1, axis)


def images(tilepool: Tilepool) -> Iterator[Pair]:
    try:
        cv2 = importlib.import_module("cv2")
    except ImportError as error:
        raise Refused(f"{error}; install opencv-python-headless") from error
    cv2.setNumThreads(1)
    print("OpenCV", cv2.__version__)
    for kind, channels in (("grey", 1), ("RGB", 3)):
        for dtype in (torch.uint8, torch.uint16):
            x = torch.randint(256**dtype.itemsize, (1, 1080, 1920, channels)).to(dtype)
            y = torch.empty_like(x)
            for k in BOX_WINDOWS:
                sums, counts = (
                    window_sums(window_sums(values, 1, k, k // 2), 2, k, k // 2)
                    for values in (x, torch.ones(1, 1080, 1920, 1))
                )
                flags = f"--op avg --window {k} --stride 1 --pad {k // 2} --layout nhwc"
                ours = checked(tilepool, flags, x, sums / counts)
                blur = partial(cv2.blur, x[0].numpy(), (k, k), y[0].numpy())
                yield Pair(f"box {k} {TYPES[dtype]} {kind}", ours, "OpenCV", Run(blur, y.clone))
        x = torch.randint(256, (1, 2048, 2048, channels), dtype=torch.uint8)
        y = torch.empty(1024, 1024, channels, dtype=torch.uint8)
        means = x.view(1, 1024, 2, 1024, 2, channels).double().mean((2, 4))
        ours = checked(tilepool, "--op avg --window 2 --layout nhwc", x, means)
        halve = partial(cv2.resize, x[0].numpy(), (1024, 1024), y.numpy(), 0, 0, cv2.INTER_AREA)
        yield Pair(f"2x2 mean u8 {kind}", ours, "OpenCV", Run(halve, y.clone))


def moving_means(tilepool: Tilepool) -> Iterator[Pair]:
    x = torch.rand(1, 1, 10_000_000) + 1
    shortest, *others = (
        (k, checked(tilepool, f"--op avg --window {k} --stride 1", x, window_sums(x, 2, k) / k))
        for k in (10, 30, 100, 1000, 10_000, 100_000)
    )
    for k, run in others:
        yield Pair(f"moving mean {k}", run, "window 10", shortest[1])


def norms(tilepool: Tilepool) -> Iterator[Pair]:
    def norm(x: Tensor, p: float, window: int, stride: int) -> Run:
        answer = functional.lp_pool2d(x.double().abs(), p, window, stride)
        return checked(tilepool, f"--op lp --p {p} --window {window} --stride {stride}", x, answer)

    noise = torch.randn(1, 4, 512, 512)
    squares = (torch.arange(512.0).double() - 256) ** 2
    for sigma in (8, 20):
        heat = torch.exp(-(squares + squares[:, None]) / (2 * sigma**2)).float().repeat(1, 4, 1, 1)
        ours, easy = norm(heat, 2, 11, 1), norm(noise, 2, 11, 1)
        yield Pair(f"lp 11x11, Gaussian of {sigma}", ours, "noise", easy)
    planes = torch.randn(4, 64, 56, 56)
    for p in (4.5, 20):
        yield Pair(f"lp 2x2, p = {p}", norm(planes, p, 2, 2), "p = 3.5", norm(planes, 3.5, 2, 2))


def run(options: Namespace) -> int:
    tilepool = Tilepool(options)
    print(suite.describe_machine(options, suite.open_device(options)))
    torch.manual_seed(0)
    lines, box_speeds = [], []
    for group in (images, moving_means, norms):
        if not any(word in group.__name__ for word in options.layer or [""]):
            continue
        for pair in group(tilepool):
            ours, other = timing.medians([[pair.ours], [pair.other]], options.rounds, False)
            times = [f"{seconds * 1e3:.3f}" for seconds in (ours, other)]
            lines.append([pair.name, times[0], pair.other_name, times[1], f"{other / ours:.2f}"])
            if pair.name.startswith("box"):
                box_speeds.append(other / ours)
    print("", *report.markdown(["job", "ms", "beside", "its ms", "speedup"], lines), sep="\n")
    if box_speeds:
        mean = statistics.geometric_mean(box_speeds)
        print(f"\nBox means: {mean:.2f} as a geometric mean, and {min(box_speeds):.2f} at worst")
    return 0
