"""segment_reduce on the CPU, beside a copy, torch.segment_reduce and NumPy's reduceat.

Every call but the copy allocates its result, as a user's does. Exits with 1 if one of tilepool's is
wrong. OMP_NUM_THREADS sets the threads of all but NumPy, which has one.
"""

import argparse
import ctypes
from collections.abc import Callable
from functools import partial

import numpy
import tilepool
import tilepool.torch
import torch
from features import TYPES, milliseconds
from segment_cases import CASES
from torch import Tensor

Calls = dict[str, Callable[[], Tensor]]
UFUNCS = {"sum": numpy.add, "max": numpy.maximum}
PEERS = ("copy", "PyTorch", "NumPy")


def forward(x: Tensor, offsets: Tensor, op: str) -> Calls:
    calls: Calls = {
        "tilepool": partial(tilepool.segment_reduce, x, op, offsets=offsets),
        "PyTorch": partial(torch.segment_reduce, x, op, offsets=offsets),
    }
    if op in UFUNCS and x.ndim == 1:  # it is far slower than PyTorch on many channels
        values, starts = x.numpy(), offsets[:-1].numpy()
        calls["NumPy"] = lambda: torch.from_numpy(UFUNCS[op].reduceat(values, starts))
    return calls


def backward(x: Tensor, offsets: Tensor, op: str) -> Calls:
    def gradient(y: Tensor, dy: Tensor) -> Tensor:
        return torch.autograd.grad(y, leaf, dy, retain_graph=True)[0]

    leaf = x.detach().requires_grad_()
    results = {
        "tilepool": tilepool.torch.segment_reduce(leaf, op, offsets=offsets),
        "PyTorch": torch.segment_reduce(leaf, op, offsets=offsets),
    }
    return {name: partial(gradient, y, torch.randn_like(y)) for name, y in results.items()}


def copy_of(size: int) -> Callable[[], Tensor]:
    """A copy that reads and writes this many bytes in all."""
    source = torch.ones(size // 8)
    return partial(torch.empty_like(source).copy_, source)


def check(x: Tensor, offsets: Tensor, op: str) -> None:
    """The first channels stand for all, since f64 sums of every channel would take long."""
    y, some = tilepool.segment_reduce(x, op, offsets=offsets), x
    if x.ndim > 1:
        y, some = y[:, :4], x[:, :4]
    answer = torch.segment_reduce(some.double(), op, offsets=offsets)
    torch.testing.assert_close(y.double(), answer, rtol=torch.finfo(x.dtype).eps, atol=1e-3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=[case.name for case in CASES], action="append")
    parser.add_argument("--op", choices=["sum", "mean", "max"], action="append")
    parser.add_argument("--grad", action="store_true", help="time the gradients instead")
    parser.add_argument("--rounds", type=int, default=11)
    options = parser.parse_args()
    m_trim_threshold, m_mmap_max = -1, -4  # with a heap that never shrinks, no call has page faults
    ctypes.CDLL(None).mallopt(m_trim_threshold, -1)
    ctypes.CDLL(None).mallopt(m_mmap_max, 0)
    torch.manual_seed(0)

    print(f"Threads: {torch.get_num_threads()}. A ratio is the peer's time over tilepool's.")
    print(f"{'':22} {'ms':>6}", *(f"{peer:>8}" for peer in PEERS))
    for case in CASES:
        if options.only and case.name not in options.only:
            continue
        offsets = torch.tensor((0, *case.lengths)).cumsum(0)
        values = torch.randn(sum(case.lengths), case.channels).squeeze(1)
        for type_name in case.types:
            x = values.to(TYPES[type_name])
            copy = copy_of(x.nbytes + len(case.lengths) * x[0].nbytes)
            for op in options.op or ["sum", "max"]:
                check(x, offsets, op)
                calls = (backward if options.grad else forward)(x, offsets, op) | {"copy": copy}
                times = milliseconds(list(calls.values()), options.rounds)
                ratios = {
                    name: f"{time / times[0]:.2f}" for name, time in zip(calls, times, strict=True)
                }
                label = f"{case.name} {type_name} {op}"
                print(f"{label:22} {times[0]:6.2f}", *(f"{ratios.get(p, '-'):>8}" for p in PEERS))


if __name__ == "__main__":
    main()
