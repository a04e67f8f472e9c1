"""The list of devices."""

import os
import runpy
import sys
from importlib import import_module
from importlib.util import find_spec
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

from . import _native


class Device(NamedTuple):
    name: str
    usable: bool
    description: str  # what it is, or why it cannot be used


def _pytorch_is_for_rocm() -> bool:
    """Tells from its files, because importing it takes seconds."""
    spec = find_spec("torch")
    if not spec or not spec.origin:
        return False
    folder = Path(spec.origin).parent
    version = folder / "version.py"
    bundles_hip = any(folder.glob("lib/libamdhip64*"))
    return bundles_hip or (version.is_file() and bool(runpy.run_path(str(version)).get("hip")))


def _hip_is_chosen() -> bool:
    named = os.environ.get("TILEPOOL_HIP_LIBRARY")
    return bool(named) or b"/libamdhip64" in Path("/proc/self/maps").read_bytes()


def devices() -> list[Device]:
    """Returns the devices that tilepool knows of, GPUs first."""
    # Listing loads a HIP runtime unless there is one. PyTorch would load its own beside that.
    if "torch" not in sys.modules and _pytorch_is_for_rocm() and not _hip_is_chosen():
        import_module("torch")
    found = takewhile(bool, map(_native.describe_device, count()))
    return [Device(*fields) for fields in found if fields]
