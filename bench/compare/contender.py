"""What every contender offers, and the means to call a C library."""

import ctypes
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import torch
from data import Operands
from torch import Tensor


class Refused(Exception):
    """The contender cannot do this."""


@dataclass
class Run:
    """A call with everything prepared."""

    call: Callable[[], object]
    values: Callable[[], Tensor]  # y or dx, after a call
    plane_indices: Callable[[], Tensor | None] = lambda: None


class Peer(Protocol):
    name: str
    version: str

    def prepare(self, operands: Operands) -> list[Run]:
        """Each way in which it can do the case. The fastest counts."""


class Library:
    """Calls functions that return a status, by name less the prefix."""

    def __init__(self, path: Path | str, prefix: str) -> None:
        self.functions = ctypes.CDLL(str(path))
        self.prefix = prefix

    def explain(self, name: str, status: int) -> str:
        return f"{self.prefix}{name} returned {status}"

    def bind(self, name: str, *arguments: Any) -> Callable[[], None]:
        """The call keeps its arguments alive."""
        function = getattr(self.functions, self.prefix + name)
        converted = [pointer(a) if isinstance(a, Tensor) else a for a in arguments]

        def call(alive: object = arguments) -> None:
            if status := function(*converted):
                raise Refused(self.explain(name, status))

        return call

    def __call__(self, name: str, *arguments: Any) -> None:
        self.bind(name, *arguments)()

    def create(self, name: str, *arguments: Any) -> ctypes.c_void_p:
        """For functions whose first argument receives a handle."""
        handle = ctypes.c_void_p()
        self(name, ctypes.byref(handle), *arguments)
        return handle

    def query(self, name: str, result: Any, *arguments: Any) -> Any:
        function = getattr(self.functions, self.prefix + name)
        function.restype = result
        return function(*arguments)


def pointer(tensor: Tensor) -> ctypes.c_void_p:
    return ctypes.c_void_p(tensor.data_ptr())


def array(kind: Any, values: Sequence[int], length: int = 0) -> Any:
    return (kind * (length or len(values)))(*values)


def scratch(size: int, like: Tensor) -> Tensor:
    return torch.zeros(size, dtype=torch.uint8, device=like.device)


def current_stream(tensor: Tensor) -> ctypes.c_void_p:
    return ctypes.c_void_p(torch.cuda.current_stream().cuda_stream if tensor.is_cuda else None)


def loaded_libraries(pattern: str) -> list[str]:
    maps = Path("/proc/self/maps").read_text()
    return sorted(set(re.findall(rf" (/.*/{pattern}[^/\n]*)$", maps, re.MULTILINE)))
