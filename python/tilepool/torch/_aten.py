"""enable() and disable(): tilepool behind PyTorch's own pooling operators."""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import torch

from .. import _native
from . import _python_kernels

_lock = threading.RLock()
_registrations: ExitStack | None = None


@cache
def _operators() -> tuple[str, ...]:
    return _native.open_torch(os.fsencode(torch._C.__file__), bool(torch.version.hip))


def _register(undo: ExitStack) -> None:
    names, library = _operators(), torch.library.Library("aten", "IMPL")
    undo.callback(library._destroy)
    # PyTorch warns of the first override in a process. Only from Python can that be kept quiet.
    with torch.library._scoped_library("aten", "IMPL") as first:
        _python_kernels.register(first, names[:1], "CPU")
    undo.callback(_native.unregister_kernels)
    for key in ("CPU", "CUDA") if torch.backends.cuda.is_built() else ("CPU",):
        if not _native.register_kernels(key == "CUDA"):
            _python_kernels.register(library, names, key)


def enable() -> None:
    """Puts tilepool behind PyTorch's pooling operators, for every thread and model.

    Each call then goes to tilepool or to PyTorch's own kernel by a fixed rule; report() says which.
    """
    global _registrations
    with _lock, ExitStack() as undo, warnings.catch_warnings():
        if _registrations is None:
            warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
            _register(undo)
            _registrations = undo.pop_all()


def disable() -> None:
    """Gives PyTorch its operators back."""
    global _registrations
    with _lock:
        if _registrations is not None:
            _registrations.close()
            _registrations = None


@contextmanager
def enabled() -> Iterator[None]:
    """enable() for a `with` block, which leaves things as it found them."""
    was_on = _registrations is not None
    enable()
    try:
        yield
    finally:
        (enable if was_on else disable)()
