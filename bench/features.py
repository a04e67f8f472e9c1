"""Masked pooling, unpooling and the narrow integers on the CPU, beside the usual ways.

Every call allocates its result, as a user's does. Exits with 1 if one of tilepool's is wrong.
"""

import argparse
import ctypes
import math
import random
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import tilepool
import tilepool.torch as tp
import torch
from torch import Tensor
from torch.nn import functional

Call = Callable[[], Tensor]
TYPES = {"f32": torch.float32, "bf16": torch.bfloat16}
LAYOUTS = {"nchw": torch.contiguous_format, "nhwc": torch.channels_last}


class Row(NamedTuple):
    name: str
    ours: Call
    answer: Tensor
    peer: str
    theirs: Call


def mean_by_hand(tokens: Tensor, real: Tensor) -> Tensor:
    weights = real[..., None].to(tokens.dtype)
    return (tokens * weights).sum(1) / weights.sum(1)


def max_by_hand(tokens: Tensor, real: Tensor) -> Tensor:
    return tokens.masked_fill(~real[..., None], -math.inf).amax(1)


def masks() -> Iterator[Row]:
    real = torch.arange(512) < torch.randint(256, 513, (32, 1))
    mask = real[:, None]
    ways = {
        "mean": (tp.adaptive_avg_pool1d, "avg", mean_by_hand),
        "max": (tp.adaptive_max_pool1d, "max", max_by_hand),
    }
    for type_name, dtype in TYPES.items():
        tokens = torch.randn(32, 512, 768).to(dtype)
        x = tokens.transpose(1, 2)
        for name, (function, op, by_hand) in ways.items():
            answer = by_hand(tokens.float(), real)[..., None].to(dtype)
            ours, theirs = partial(function, x, 1, mask=mask), partial(by_hand, tokens, real)
            yield Row(f"masked {name} {type_name}", ours, answer, "PyTorch", theirs)
            plain = partial(tilepool.pool, x, op=op, window="global")
            yield Row("  as tilepool.pool", partial(plain, mask=mask), answer, "no mask", plain)


def unpoolings() -> Iterator[Row]:
    for name, layout in LAYOUTS.items():
        x = torch.randn(8, 64, 180, 240).contiguous(memory_format=layout)
        y, indices = functional.max_pool2d(x, 2, return_indices=True)
        ours, theirs = (partial(f.max_unpool2d, y, indices, 2) for f in (tp, functional))
        yield Row(f"unpool f32 {name}", ours, theirs(), "PyTorch", theirs)


def integers() -> Iterator[Row]:
    pool = partial(tilepool.pool, op="max", window=3, stride=2, pad=1)
    peers = {"i16": "bf16", "u16": "bf16", "bool": "u8"}
    types = TYPES | {"i16": torch.int16, "u16": torch.uint16, "bool": torch.bool, "u8": torch.uint8}
    for layout_name, layout in LAYOUTS.items():
        x = torch.randint(-1000, 256, (32, 64, 112, 112)).clamp(min=0).float()
        x = x.contiguous(memory_format=layout)
        answer = functional.max_pool2d(x, 3, 2, 1)
        for name, peer in peers.items():
            ours, other = (partial(pool, x.to(types[n])) for n in (name, peer))
            yield Row(f"max {name} {layout_name}", ours, answer.to(types[name]), peer, other)


def milliseconds(calls: list[Call], rounds: int) -> list[float]:
    """Medians. In each round, in a new order, every call runs once untimed and once timed."""
    samples: list[list[float]] = [[] for _ in calls]
    for _ in range(rounds):
        for call, times in random.sample(list(zip(calls, samples, strict=True)), len(calls)):
            call()
            start = time.perf_counter()
            call()
            times.append(time.perf_counter() - start)
    return [1e3 * statistics.median(times) for times in samples]


def main() -> None:
    groups = {"masks": masks, "unpool": unpoolings, "integers": integers}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=groups, action="append")
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--keep-heap", action="store_true", help="so that no call has page faults")
    options = parser.parse_args()
    if options.keep_heap:
        m_trim_threshold, m_mmap_max = -1, -4
        ctypes.CDLL(None).mallopt(m_trim_threshold, -1)
        ctypes.CDLL(None).mallopt(m_mmap_max, 0)
    torch.manual_seed(0)
    for row in (row for name in options.only or groups for row in groups[name]()):
        torch.testing.assert_close(row.ours(), row.answer, msg=f"{row.name} is wrong")
        ours, theirs = milliseconds([row.ours, row.theirs], options.rounds)
        print(f"{row.name:18} {ours:6.2f} ms {row.peer:>9} {theirs:6.2f} ms {theirs / ours:6.2f}x")


if __name__ == "__main__":
    main()
