"""Whole models on the CPU, with tilepool and without, in turns."""

import argparse
import copy
import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import tilepool.torch
import torch
from torch import nn

MODELS = {
    "resnet18": "ResNet-18",
    "googlenet": "GoogLeNet",
    "inception_v3": "Inception v3",
    "densenet121": "DenseNet-121",
    "squeezenet1_1": "SqueezeNet 1.1",
    "efficientnet_b0": "EfficientNet-B0",
    "poolformer_s12": "PoolFormer-S12",
}
LAYOUTS = {"NCHW": torch.contiguous_format, "channels last": torch.channels_last}
MODES = ("training", "inference")
PROFILED_ROUNDS = 3
FIRST_STEP_TARGET = 0.5  # seconds more than PyTorch's
INFERENCES_IN_A_ROUND = 3  # which take about as long as one step of training


class Result(NamedTuple):
    layout: str
    mode: str
    speedup: float
    pooling_speedup: float
    pooling_share: float  # of PyTorch's step
    first_step_extra: float  # seconds


class Contender(NamedTuple):
    setting: Callable[[], AbstractContextManager[None]]
    step: Callable[[], torch.Tensor]

    def seconds(self) -> float:
        with self.setting():
            start = time.perf_counter()
            self.step()
            return time.perf_counter() - start

    def pooling_seconds(self) -> float:
        """A global average is a mean to PyTorch, and these models take no other."""
        with self.setting(), torch.autograd.profiler.profile() as profile:
            self.step()
        intervals = sorted(
            (event.start_ns(), event.start_ns() + event.duration_ns())
            for event in profile.kineto_results.events()
            if "pool" in event.name().lower() or event.name().startswith("MeanBackward")
        )
        total = covered = 0
        for start, end in intervals:
            total += max(0, end - max(start, covered))
            covered = max(covered, end)
        return total * 1e-9


def build(name: str) -> Any:
    import timm
    import torchvision  # type: ignore[import-untyped]

    if name == "poolformer_s12":
        return timm.create_model(name)
    plain = {"aux_logits": False, "init_weights": False}
    return torchvision.models.get_model(name, **plain if name[:3] in ("goo", "inc") else {})


def stepper(model: nn.Module, x: torch.Tensor, mode: str) -> Callable[[], torch.Tensor]:
    """The rate of 0 keeps the weights, so that every step does the same work."""
    optimizer = torch.optim.SGD(model.parameters(), lr=0)
    labels = torch.arange(len(x)) % 1000
    model.train(mode == "training")

    def step() -> torch.Tensor:
        torch.default_generator.manual_seed(0)
        with torch.set_grad_enabled(mode == "training"):
            logits: torch.Tensor = model(x)
        if mode == "training":
            optimizer.zero_grad()
            nn.functional.cross_entropy(logits, labels).backward()
            optimizer.step()
        return logits

    return step


def in_turns(
    measure: Callable[[Contender], float], theirs: Contender, ours: Contender, rounds: int
) -> Iterator[tuple[float, float]]:
    for number in range(rounds):
        order = -1 if number % 2 else 1
        first, second = [measure(contender) for contender in (theirs, ours)[::order]][::order]
        yield first, second


def median_ratio(pairs: list[tuple[float, float]]) -> float:
    return statistics.median(theirs / ours for theirs, ours in pairs)


def measure_case(model: nn.Module, size: int, layout: str, mode: str, options: Any) -> Result:
    model.to(memory_format=LAYOUTS[layout])
    x = torch.randn(options.batch, 3, size, size).contiguous(memory_format=LAYOUTS[layout])
    theirs = Contender(nullcontext, stepper(model, x, mode))
    ours = Contender(tilepool.torch.enabled, theirs.step)
    if options.way == "replace":
        weights = {id(t): t for t in (*model.parameters(), *model.buffers())}
        replaced = tilepool.torch.replace(copy.deepcopy(model, weights))
        ours = Contender(nullcontext, stepper(replaced, x, mode))

    expected = theirs.step()
    first_step = ours.seconds()
    with ours.setting():
        torch.testing.assert_close(ours.step(), expected, rtol=1e-2, atol=1e-2)
    repeats = INFERENCES_IN_A_ROUND if mode == "inference" else 1
    steps = list(in_turns(Contender.seconds, theirs, ours, options.rounds * repeats))
    rounds = min(options.rounds, PROFILED_ROUNDS) * repeats
    poolings = list(in_turns(Contender.pooling_seconds, theirs, ours, rounds))
    step, pooling = (statistics.median(pair[0] for pair in pairs) for pairs in (steps, poolings))
    ratios = median_ratio(steps), median_ratio(poolings), pooling / step
    return Result(layout, mode, *ratios, first_step - step)


def measure_model(name: str, options: Any) -> list[Result]:
    model, size = build(name), 299 if name == "inception_v3" else 224
    results = [
        measure_case(model, size, layout, mode, options) for mode in MODES for layout in LAYOUTS
    ]
    if options.report:
        print(tilepool.torch.report(), file=sys.stderr)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", action="append", choices=MODELS, help="default all")
    parser.add_argument("--way", choices=("enable", "replace"), default="enable")
    parser.add_argument("--batch", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--report", action="store_true", help="print who ran each pooling")
    options = parser.parse_args()
    if options.batch < 2 or options.rounds < 1:
        parser.error("--batch must be at least 2, and --rounds at least 1")

    os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # the profiler would log each start and stop
    os.environ["TILEPOOL_CACHE_DIR"] = "off"  # the first step is to include any compiling
    print("PyTorch's time over tilepool's: for a step, and in brackets for its poolings.\n")
    cases = [f"{mode}, {layout}" for mode in MODES for layout in LAYOUTS]
    print("| Model |", " | ".join(cases), "| Pooling's share | First step |")
    print("| --- " * (len(cases) + 3) + "|")
    everything = []
    for name in options.model or MODELS:
        # A process of its own has no kernel in memory.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            results = process.submit(measure_model, name, options).result()
        cells = [f"{result.speedup:.2f} ({result.pooling_speedup:.2f})" for result in results]
        shares = [result.pooling_share for result in results]
        cells.append(f"{min(shares):.0%} to {max(shares):.0%}")
        extra = max(result.first_step_extra for result in results)
        cells.append(f"{extra:+.2f} s" + " (over the target)" * (extra >= FIRST_STEP_TARGET))
        print(f"| {MODELS[name]} |", " | ".join(cells), "|", flush=True)
        everything += results
    print()
    for layout in LAYOUTS:
        chosen = [result for result in everything if result.layout == layout]
        step = statistics.geometric_mean(result.speedup for result in chosen)
        pooling = statistics.geometric_mean(result.pooling_speedup for result in chosen)
        print(f"Geometric mean, {layout}: {step:.2f} ({pooling:.2f})")


if __name__ == "__main__":
    main()
