"""Medians of interleaved samples, on a CPU or a GPU."""

import random
import statistics
import time
from collections.abc import Sequence

import torch
from contender import Run

SLOW = 0.05  # seconds; past this neither a warm cache nor many samples change the answer
HEAD_START = 400_000  # GPU cycles for each call, so that the host stays ahead of the device


def sample(runs: Sequence[Run], on_gpu: bool) -> float:
    """Seconds a call, over one pass through the copies of the data."""
    if not on_gpu:
        began = time.perf_counter()
        for run in runs:
            run.call()
        return (time.perf_counter() - began) / len(runs)
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    torch.cuda._sleep(HEAD_START * (len(runs) + 1))
    start.record()
    for run in runs:
        run.call()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1000 / len(runs)


def medians(entries: Sequence[Sequence[Run]], rounds: int, on_gpu: bool) -> list[float]:
    """In each round, in a new order, every entry runs once to settle the caches, then is timed."""
    samples: list[list[float]] = [[] for _ in entries]
    order = list(zip(entries, samples, strict=True))
    shuffler = random.Random(0)
    for _ in range(rounds):
        shuffler.shuffle(order)
        for runs, times in order:
            if len(times) >= 3 and min(times) > SLOW:
                continue
            first = sample(runs, on_gpu)
            times.append(first if first > SLOW else sample(runs, on_gpu))
    return [statistics.median(times) for times in samples]
