"""enable() and disable(): tilepool behind PyTorch's own pooling operators."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from .. import _native
from . import _python_kernels, _runner, _torchvision

_lock = threading.RLock()
_registrations: ExitStack | None = None


def _register(undo: ExitStack) -> None:
    _runner.open_torch()
    names, library = _runner.ATEN_OPERATORS, torch.library.Library("aten", "IMPL")
    undo.callback(library._destroy)
    # PyTorch warns of the first override in a process. Only from Python can that be kept quiet.
    with torch.library._scoped_library("aten", "IMPL") as first:
        _python_kernels.register(first, names[:1], ["CPU"])
    undo.callback(_native.unregister_kernels)
    keys = ("CPU", "CUDA") if torch.backends.cuda.is_built() else ("CPU",)
    left = [key for key in keys if not _native.register_kernels(key == "CUDA")]
    _python_kernels.register(library, names, left)
    _torchvision.register(undo)


def is_on() -> bool:
    return _registrations is not None


def enable() -> None:
    """Puts tilepool behind PyTorch's and torchvision's pooling, for every thread and model.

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
    """Turns enable() on for a `with` block, and then leaves things as it found them."""
    was_on = is_on()
    enable()
    try:
        yield
    finally:
        (enable if was_on else disable)()
