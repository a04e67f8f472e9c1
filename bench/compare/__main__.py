"""Times tilepool on the layers of real networks, beside its peers and a copy of the same bytes."""

import argparse
import ctypes
import os
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def some_of(*choices: str) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = text.lower().split(",")
        if choices and not set(names) <= set(choices):
            raise argparse.ArgumentTypeError(f"'{text}' is not a list from {','.join(choices)}")
        return names

    return parse


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/compare", description=__doc__)
    add = parser.add_argument
    add("--device", default="cpu", help="cpu (default), hip[:N] or cuda[:N]")
    add("--build", type=Path, default=ROOT / "build", help="the folder with libtilepool.so")
    add("--layers", type=Path, default=ROOT / "bench/layers.txt", help="another layer file")
    add("--layer", type=some_of(), help="only layers whose name holds one of these words")
    add("--layout", type=some_of("nchw", "nhwc"), default=["nchw", "nhwc"], help="nchw,nhwc")
    add("--mode", type=some_of("forward", "indices", "backward"), help="forward,indices,backward")
    add("--type", type=some_of("f32", "f16", "bf16", "i8", "f8e4m3"), help="f32,f16,bf16,i8,f8e4m3")
    add("--peers", type=some_of(), help="pytorch, or a vendor's library; default: all")
    add("--onednn", type=Path, help="the prefix that oneDNN 3 is installed in")
    add("--quick", action="store_true", help="no peers or files; by default only forward f32")
    add("--scaling", action="store_true", help="instead, scale the batch, channels and window")
    add("--signals", action="store_true", help="instead, the layers images, moving_means, norms")
    add("--segments", action="store_true", help="instead, ranges of uneven lengths")
    add("--pipeline", help="force NAME[:k=v,...]; cases that it cannot run are left out")
    add("--index-mode", choices=["window", "plane"], default="window", help="tilepool's indices")
    add("--avx2", action="store_true", help="limit everybody to AVX2")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    add("--rounds", type=int, default=11, help="samples for each median")
    add("--rotate", type=int, metavar="MB", help="cycle through this much data (GPU default: 768)")
    add("--out", type=Path, help="the folder for the table and plot; default BUILD/compare")
    options = parser.parse_args()

    kind = options.device.split(":")[0]
    vendor = {"cpu": "onednn", "cuda": "cudnn", "hip": "miopen"}.get(kind)
    if not vendor:
        parser.error(f"--device {options.device} is none of cpu, hip and cuda")
    if min(options.threads, options.rounds) < 1:
        parser.error("--threads and --rounds must be at least 1")
    peers = ["pytorch", vendor]
    if options.segments:
        peers = ["pytorch", "rocprim"] if kind == "hip" else ["pytorch"]
    if not set(options.peers or []) <= set(peers):
        parser.error(f"the peers on {kind} are {' and '.join(peers)}")
    if options.signals and kind != "cpu":
        parser.error("--signals runs only on cpu")
    if options.signals:
        options.threads = 1
    if options.quick:
        options.mode = options.mode or ["forward"]
        options.type = options.type or ["f32"]
    options.mode = options.mode or ["forward", "indices", "backward"]
    options.type = options.type or ["f32", "bf16", "i8" if kind == "cpu" else "f16"]
    options.peers = options.peers or ([] if options.quick else peers)
    if options.rotate is None:
        options.rotate = 0 if kind == "cpu" else 768
    options.out = options.out or options.build / "compare"
    options.cores = os.sched_getaffinity(0)
    return options


def prepare_process(options: argparse.Namespace) -> None:
    """Settings that OpenMP and the peers read once, when they are loaded."""
    os.environ.setdefault("TILEPOOL_CACHE_DIR", str(options.build / "kernel-cache"))
    if options.device != "cpu":
        return
    os.environ.update(OMP_NUM_THREADS=str(options.threads), OMP_PROC_BIND="close")
    os.environ.update(OMP_PLACES="cores", MKL_NUM_THREADS=str(options.threads))
    if options.avx2:
        os.environ.update(ATEN_CPU_CAPABILITY="avx2", ONEDNN_MAX_CPU_ISA="AVX2")
        os.environ.update(TILEPOOL_CPU_LEVEL="avx2")
        os.environ.update(OPENCV_CPU_DISABLE="AVX512-SKX", OPENCV_IPP="avx2")
    # PyTorch allocates its results. If malloc keeps what is freed, they cost no page faults.
    m_trim_threshold, m_mmap_max = -1, -4
    ctypes.CDLL(None).mallopt(m_trim_threshold, -1)
    ctypes.CDLL(None).mallopt(m_mmap_max, 0)
    # oneDNN comes first, because it may need newer C++ and OpenMP runtimes than PyTorch would
    # load. PyTorch and tilepool then share them, and so share one team of threads.
    if "onednn" in options.peers and not (options.scaling or options.signals):
        try:
            ctypes.CDLL(f"{options.onednn}/lib/libdnnl.so.3" if options.onednn else "libdnnl.so.3")
        except OSError as error:
            sys.exit(f"bench/compare: {error}. Give --onednn PREFIX, or --peers pytorch.")


def main() -> None:
    options = read_options()
    prepare_process(options)
    import ranges
    import scaling
    import signals
    import suite
    from contender import Refused

    try:
        if options.segments:
            sys.exit(ranges.run(options))
        run = signals.run if options.signals else scaling.run if options.scaling else suite.run
        sys.exit(run(options))
    except (OSError, Refused) as error:
        sys.exit(f"bench/compare: {error}")


main()
