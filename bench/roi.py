"""RoI align and RoI pool on the CPU, beside torchvision and a copy, for Mask R-CNN's two heads.

Every call allocates its result, from a heap that never shrinks. Exits with 1 if one of tilepool's
results is wrong.
"""

import argparse
import ctypes
import itertools
import sys
import time
from collections.abc import Callable
from functools import partial

import tilepool.torch
import torch
import torchvision.ops  # type: ignore[import-untyped]
from features import LAYOUTS, Call, milliseconds
from roi_cases import HEADS, SAMPLING_RATIO, SHAPE, SIDES, SPATIAL_SCALE, draw_boxes
from torch import Tensor

TARGETS = {"nchw": 3, "nhwc": 5}  # times torchvision's speed
OPTIONS = {"roi_align": {"sampling_ratio": SAMPLING_RATIO}, "roi_pool": {}}


def gradient(pool: Callable[[Tensor], Tensor], x: Tensor, dy: Tensor) -> Call:
    leaf = x.detach().requires_grad_()
    y = pool(leaf)
    return lambda: torch.autograd.grad(y, leaf, dy, retain_graph=True)[0]


def copy_of(*tensors: Tensor) -> Call:
    """Reads and writes as many bytes in all as the tensors hold."""
    source = torch.ones(sum(tensor.numel() for tensor in tensors) // 2)
    return partial(torch.empty_like(source).copy_, source)


def warm_up(call: Call, seconds: float) -> None:
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        call()


def main() -> int:
    choices = {
        "op": list(OPTIONS),
        "sides": list(SIDES),
        "head": list(HEADS),
        "layout": list(LAYOUTS),
        "direction": ["forward", "backward"],
    }
    parser = argparse.ArgumentParser(description=__doc__)
    for name, values in choices.items():
        parser.add_argument(f"--{name}", choices=values, nargs="+", default=values)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--warm-up", type=float, default=5, help="seconds for each kernel, in which it is compiled"
    )
    options = parser.parse_args()
    m_trim_threshold, m_mmap_max = -1, -4
    ctypes.CDLL(None).mallopt(m_trim_threshold, -1)
    ctypes.CDLL(None).mallopt(m_mmap_max, 0)
    torch.set_num_threads(options.threads)

    torch.manual_seed(0)
    planes = torch.randn(SHAPE)
    features = {name: planes.contiguous(memory_format=LAYOUTS[name]) for name in options.layout}
    warm: set[tuple[str, ...]] = set()
    print("| case | tilepool, ms | torchvision, ms | copy, ms | speed-up | target |")
    print("| --- | --- | --- | --- | --- | --- |")
    for case in itertools.product(*(getattr(options, name) for name in choices)):
        op, sides, head, layout, direction = case
        count, size = HEADS[head]
        x, dy = features[layout], torch.randn(count, SHAPE[1], size, size)
        boxes = torch.tensor(draw_boxes(count, *SIDES[sides]))
        arguments = {"boxes": boxes, "output_size": size, "spatial_scale": SPATIAL_SCALE}
        pools = [
            partial(getattr(library, op), **arguments, **OPTIONS[op])
            for library in (tilepool.torch, torchvision.ops)
        ]
        calls = [
            partial(pool, x) if direction == "forward" else gradient(pool, x, dy) for pool in pools
        ]
        if not calls[0]().sub_(calls[1]()).abs_().max() < 1e-4:
            print(f"{' '.join(case)} is wrong", file=sys.stderr)
            return 1
        if (op, layout, direction) not in warm:
            warm_up(calls[0], options.warm_up)
            warm.add((op, layout, direction))
        ours, theirs, copy = milliseconds([*calls, copy_of(x, dy)], options.rounds)
        verdict = "met" if theirs >= TARGETS[layout] * ours else "missed"
        print(
            f"| {' '.join(case)} | {ours:.1f} | {theirs:.0f} | {copy:.1f} | {theirs / ours:.1f} "
            f"| {verdict} |",
            flush=True,
        )
    return 0


if __name__ == "__main__":
    sys.exit(main())
