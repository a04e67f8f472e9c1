"""Sums and maxima over ranges of uneven lengths, beside a copy, PyTorch and rocPRIM."""

import itertools
import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable
from ctypes import byref, c_size_t
from functools import partial
from pathlib import Path

import report
import suite
import timing
import torch
from contender import Library, Refused, Run, current_stream, scratch
from subject import Tilepool
from torch import Tensor

sys.path.append(str(Path(__file__).parent.parent))
from segment_cases import CASES

TYPES = {torch.float32: "f32", torch.bfloat16: "bf16"}

Peer = Callable[[Tensor, Tensor, str], Run]


def by_tilepool(tilepool: Tilepool, x: Tensor, offsets: Tensor, op: str) -> Run:
    count, (length, channels) = len(offsets) - 1, x.shape
    line = f"--op {op} --type {TYPES[x.dtype]} --ranges {count} --layout nwc"
    line += f" --shape 1x{length}x{channels}"
    if tilepool.options.pipeline:
        line += f" --pipeline {tilepool.options.pipeline}"
    y = x.new_empty(count, channels)
    plan = tilepool.plan_line(line)
    return tilepool.bind_plan(plan, y, count, x=x, y=y, starts=offsets, ends=offsets[1:])


def by_pytorch(x: Tensor, offsets: Tensor, op: str) -> Run:
    call = partial(torch.segment_reduce, x, op, offsets=offsets, unsafe=True)
    return Run(call, call)


def build_rocprim(folder: Path) -> Library:
    source, library = Path(__file__).with_name("rocprim.hip"), folder / "librocprim_peer.so"
    chip = torch.cuda.get_device_properties().gcnArchName
    flags = ["-std=c++17", "-O3", "-shared", "-fPIC", f"--offload-arch={chip}"]
    if subprocess.run(["hipcc", *flags, source, "-o", library], check=False).returncode:
        raise Refused("hipcc could not build the rocPRIM peer. Give --peers pytorch.")
    return Library(library, "rocprim_")


def by_rocprim(library: Library, x: Tensor, offsets: Tensor, op: str) -> Run:
    """It reduces scalars, so it gets x transposed beforehand, with a segment for each channel."""
    length, channels = x.shape
    firsts = torch.arange(channels, device=x.device)[:, None] * length
    bounds = torch.cat([(firsts + offsets[:-1]).flatten(), offsets[-1:] * channels]).int()
    y = torch.empty(channels, len(offsets) - 1, device=x.device)
    size = c_size_t()
    kinds = int(x.dtype == torch.bfloat16), int(op == "max")
    rest = byref(size), x.T.contiguous(), y, y.numel(), bounds, *kinds, current_stream(x)
    library("segmented_reduce", None, *rest)
    return Run(library.bind("segmented_reduce", scratch(size.value, x), *rest), lambda: y.T)


def peers_of(options: Namespace) -> dict[str, Peer]:
    peers: dict[str, Peer] = {"pytorch": by_pytorch}
    if "rocprim" in options.peers:
        peers["rocprim"] = partial(by_rocprim, build_rocprim(options.build.resolve()))
    return {name: peers[name] for name in options.peers}


def check(name: str, run: Run, x: Tensor, offsets: Tensor, op: str) -> None:
    """The first channels stand for all, since f64 sums of every channel would take long."""
    run.call()
    some = x[:, :4].double()
    answer = torch.segment_reduce(some, op, offsets=offsets)
    allowed = 1e-5 * torch.segment_reduce(some.abs(), "sum", offsets=offsets)
    allowed += torch.finfo(x.dtype).eps * answer.abs()
    if not ((run.values()[:, :4] - answer).abs() <= allowed).all():
        raise Refused(f"{name}'s {op} over {len(offsets) - 1} ranges is wrong")


def measure(
    tilepool: Tilepool, peers: dict[str, Peer], x: Tensor, offsets: Tensor, op: str
) -> dict[str, float]:
    options = tilepool.options
    copies = [x] + [x.clone() for _ in range((options.rotate << 20) // x.nbytes)]
    entries = {"tilepool": [by_tilepool(tilepool, one, offsets, op) for one in copies]}
    check("tilepool", entries["tilepool"][0], x, offsets, op)
    size = x.nbytes + entries["tilepool"][0].values().nbytes
    entries["copy"] = [suite.copy_of(size, x) for _ in copies]
    for name, peer in peers.items():
        entries[name] = [peer(one, offsets, op) for one in copies]
    if "rocprim" in peers:
        check("rocPRIM", entries["rocprim"][0], x, offsets, op)
    seconds = timing.medians(list(entries.values()), options.rounds, x.is_cuda)
    return dict(zip(entries, seconds, strict=True))


def run(options: Namespace) -> int:
    device = suite.open_device(options)
    tilepool, peers = Tilepool(options), peers_of(options)
    print(suite.describe_machine(options, device), f"PyTorch {torch.__version__}", sep="; ")
    torch.manual_seed(0)
    lines = []
    for case, (dtype, type_name) in itertools.product(CASES, TYPES.items()):
        is_named = any(word in case.name for word in options.layer or [""])
        if not is_named or type_name not in case.types or type_name not in options.type:
            continue
        offsets = torch.tensor((0, *case.lengths)).cumsum(0).to(device)
        x = torch.randn(sum(case.lengths), case.channels, device=device).to(dtype)
        for op in ("sum", "max"):
            seconds = measure(tilepool, peers, x, offsets, op)
            ours = seconds["tilepool"]
            ratios = [report.number(seconds[other] / ours) for other in ("copy", *peers)]
            lines.append([f"{case.name} {type_name}", op, f"{ours * 1e3:.2f}", *ratios])
    heads = ["case", "op", "ms", "of copy", *(f"over {name}" for name in peers)]
    print("", *report.markdown(heads, lines), sep="\n")
    return 0
