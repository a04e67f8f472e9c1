"""Runs the cases: prepares every contender, checks it, and times it."""

import gc
import itertools
import os
import platform
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import report
import timing
import torch
from cases import Case, read_layers
from contender import Peer, Refused, Run, loaded_libraries, scratch
from data import Answers, Operands
from gpu_libraries import CuDNN, MIOpen
from onednn import OneDNN
from pytorch import PyTorch
from subject import Tilepool

# Peers may add in the narrow type or in one long chain, which tilepool may not.
PEER_SLACK = 16


def open_device(options: Namespace) -> torch.device:
    kind, _, number = options.device.partition(":")
    if kind == "cpu":
        return torch.device("cpu")
    if not torch.cuda.is_available() or (kind == "hip") != bool(torch.version.hip):
        raise Refused(f"PyTorch {torch.__version__}, which holds the data, sees no {kind} device")
    torch.cuda.set_device(int(number or 0))
    options.device = f"{kind}:{number or 0}"
    return torch.device("cuda", int(number or 0))


def describe_machine(options: Namespace, device: torch.device) -> str:
    if device.type != "cpu":
        return f"{torch.cuda.get_device_name(device)}, rotating through {options.rotate} MB"
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    vectors = torch.backends.cpu.get_cpu_capability()
    return (
        f"{model[1] if model else platform.machine()}, {vectors}, {options.threads} bound threads"
    )


def check_one_openmp() -> None:
    runtimes = loaded_libraries("lib[gi]?omp[-.5]")
    if len(runtimes) > 1:
        raise Refused(f"the idle threads of one OpenMP runtime would slow the other: {runtimes}")


def plan_all(tilepool: Tilepool, cases: list[Case], options: Namespace) -> list[Case]:
    """Compiles on every core. Returns the cases that tilepool accepts."""
    accepted = []
    unbind = (0, options.cores)
    with ThreadPoolExecutor(len(options.cores), "", os.sched_setaffinity, unbind) as threads:
        for case, refusal in zip(cases, threads.map(tilepool.try_plan, cases), strict=True):
            if refusal:
                print(f"\r{report.title(case)}: {refusal}", file=sys.stderr)
            else:
                accepted.append(case)
            if sys.stderr.isatty():
                print(f"\rplanned {len(accepted)} of {len(cases)}", end="\r", file=sys.stderr)
    return accepted


def copy_of(size: int, like: torch.Tensor) -> Run:
    """Reads and writes `size` bytes in all, on the same threads or device."""
    source, target = (scratch(size // 8 * 4, like).view(torch.float32) for _ in range(2))
    return Run(lambda: target.copy_(source), lambda: target)


def first_fault(runs: Sequence[Run], case: Case, answers: Answers, slack: float) -> str:
    for run in runs:
        run.call()
    faults = (answers.fault(case, run.values(), run.plane_indices(), slack) for run in runs)
    return next(filter(None, faults), "")


@contextmanager
def noting_refusal(row: report.Row, peer: Peer) -> Iterator[None]:
    try:
        yield
    except (Refused, RuntimeError) as error:
        row.notes[peer.name] = str(error).partition("\n")[0]


def measure(
    case: Case, answers: Answers, tilepool: Tilepool, peers: list[Peer], options: Namespace
) -> report.Row:
    copies = [Operands(case, answers)]
    size = tilepool.bytes_moved(copies[0])
    more = min((options.rotate << 20) // size, 255)
    copies += [Operands(case, answers) for _ in range(more)]
    own = [tilepool.prepare(operands) for operands in copies]
    row = report.Row(case, size, tilepool.plans[case][1].pipeline.decode())
    row.fault = first_fault(own, case, answers, 1)

    entries: list[tuple[str, Sequence[Run]]] = [("tilepool", own)]
    entries.append(("copy", [copy_of(size, answers.x) for _ in copies]))
    for peer in peers:
        ways = []
        with noting_refusal(row, peer):
            ways = list(zip(*map(peer.prepare, copies), strict=True))
        for runs in ways:
            with noting_refusal(row, peer):
                if fault := first_fault(runs, case, answers, PEER_SLACK):
                    raise Refused(fault)
                entries.append((peer.name, runs))

    times = timing.medians([runs for _, runs in entries], options.rounds, answers.x.is_cuda)
    for (name, _), seconds in zip(entries, times, strict=True):
        row.seconds[name] = min(seconds, row.seconds.get(name, seconds))
    return row


def run(options: Namespace) -> int:
    device = open_device(options)
    tilepool = Tilepool(options)
    makers: dict[str, Callable[[], Peer]] = {
        "pytorch": PyTorch,
        "onednn": OneDNN,
        "cudnn": CuDNN,
        "miopen": MIOpen,
    }
    peers = [makers[name]() for name in options.peers]
    if device.type == "cpu":
        check_one_openmp()
    layers = read_layers(options.layers, device.type != "cpu")
    layers = [x for x in layers if any(word in x.name.lower() for word in options.layer or [""])]
    every = itertools.product(layers, options.layout, options.mode, options.type)
    wanted = [case for case in itertools.starmap(Case, every) if case.exists]
    cases = plan_all(tilepool, wanted, options)
    if not cases:
        raise Refused("no case is left to measure")

    versions = [f"tilepool {tilepool.version}", *(f"{p.name} {p.version}" for p in peers)]
    table = report.Table(describe_machine(options, device), versions, [p.name for p in peers])
    table.print_heading()
    gc.freeze()  # keeps the collector from walking PyTorch's modules in mid-sample
    for layer, group in itertools.groupby(cases, lambda case: case.layer):
        answers = Answers(layer, device)
        for case in group:
            table.add(measure(case, answers, tilepool, peers, options), len(cases))
    print("", *table.summary(), sep="\n")
    if not options.quick:
        table.save(options.out)
    left_out = len(cases) < len(wanted) and not options.pipeline
    return int(left_out or any(row.fault for row in table.rows))
