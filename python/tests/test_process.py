"""tilepool as one part of a process: beside PyTorch's runtime, and through signals and forks."""

import os
import subprocess
import sys

import pytest

PRELUDE = "import os, sys, numpy, tilepool\n"


def output(code, **variables):
    environment = {k: v for k, v in os.environ.items() if not k.startswith("TILEPOOL_")}
    environment |= {name: str(value) for name, value in variables.items()}
    command = [sys.executable, "-c", PRELUDE + code]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_kernels_are_kept_unasked(tmp_path):
    """On the emulator, for which nothing is built in."""
    code = "tilepool.pool(numpy.ones((1, 1, 4), 'f'), window=2, device='emu:gfx942')"
    output(code, XDG_CACHE_HOME=tmp_path)
    assert len(list(tmp_path.glob("tilepool/*.kernel"))) == 1


def empty_library(path):
    path.parent.mkdir(parents=True)
    subprocess.run(["cc", "-shared", "-x", "c", os.devnull, "-o", path], check=True)
    return path


HIP_RUNTIMES = "print(*{line.split()[-1] for line in open('/proc/self/maps') if 'amdhip' in line})"


@pytest.mark.parametrize("place", ["torch/lib", "rocm_sdk/lib"])
def test_listing_devices_leaves_one_hip_runtime(place, tmp_path):
    system = empty_library(tmp_path / "rocm/lib/libamdhip64.so.7")
    bundled = empty_library(tmp_path / place / "libamdhip64.so")
    (tmp_path / "torch").mkdir(exist_ok=True)
    (tmp_path / "torch/__init__.py").write_text(f"import ctypes; ctypes.CDLL({str(bundled)!r})")
    if place != "torch/lib":
        (tmp_path / "torch/version.py").write_text("hip = '7.0'")

    def runtimes(before, after):
        code = f"sys.path.insert(0, {str(tmp_path)!r})\n{before}\ntilepool.devices()\n{after}\n"
        return output(code + HIP_RUNTIMES, ROCM_PATH=tmp_path / "rocm")

    assert runtimes("", "import torch") == str(bundled)
    assert runtimes(f"import ctypes; ctypes.CDLL({str(system)!r})", "") == str(system)


def test_listing_devices_does_not_import_another_pytorch(tmp_path):
    (tmp_path / "torch").mkdir()
    (tmp_path / "torch/__init__.py").touch()
    (tmp_path / "torch/version.py").write_text("hip = None")
    code = f"sys.path.insert(0, {str(tmp_path)!r})\ntilepool.devices()\n"
    assert output(code + "print('torch' in sys.modules)") == "False"


def compiler_that_stalls_once(folder, then=":"):
    """The variables for a compiler whose first kernel does `then` and never finishes."""
    compiler, scratch = folder / "cc", folder / "scratch"
    scratch.mkdir()
    compiler.write_text(
        f'#!/bin/sh\n[ "$1" = --version ] || [ -e "$0.stalled" ] ||\n'
        f'    {{ : >"$0.stalled"; {then}; exec sleep 1000; }}\nexec cc "$@"\n'
    )
    compiler.chmod(0o755)
    return {"TILEPOOL_CC": compiler, "TMPDIR": scratch, "TILEPOOL_COMPILE_TIMEOUT": 1000}


# No generic kernel obeys a pipeline, so this compiles at once.
POOL = """
import signal, threading, time, warnings
warnings.simplefilter("error", RuntimeWarning)
def pool():
    x = numpy.arange(12.0).reshape(1, 1, 12)
    return tilepool.pool(x, op="min", window=7, stride=5, pipeline="span").tolist()
"""
CTRL_C = "sleep 0.1; kill -s INT $PPID"


def test_ctrl_c_stops_a_compiler_and_the_next_call_works(tmp_path):
    code = """
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    pool()
except KeyboardInterrupt as interrupt:
    print(interrupt.__context__, os.listdir(os.environ["TMPDIR"]), pool())
"""
    assert (
        output(POOL + code, **compiler_that_stalls_once(tmp_path, CTRL_C))
        == "None [] [[[0.0, 5.0]]]"
    )


def test_a_ctrl_c_that_the_program_only_notes_fails_nothing(tmp_path):
    code = "signal.signal(signal.SIGINT, lambda *_: print('noted', end=' '))\nprint(pool())"
    assert (
        output(POOL + code, **compiler_that_stalls_once(tmp_path, CTRL_C)) == "noted [[[0.0, 5.0]]]"
    )


def test_a_fork_while_another_thread_compiles(tmp_path):
    code = """
threading.Thread(target=pool, daemon=True).start()
while not os.path.exists(os.environ["TILEPOOL_CC"] + ".stalled"):
    time.sleep(0.01)
if (child := os.fork()) == 0:
    signal.alarm(100)
    print(pool(), flush=True)
    os._exit(0)
assert os.waitpid(child, 0)[1] == 0
"""
    assert output(POOL + code, **compiler_that_stalls_once(tmp_path)) == "[[[0.0, 5.0]]]"
