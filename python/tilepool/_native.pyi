from typing import Any

version: str

def describe_device(number: int, /) -> tuple[str, bool, str] | None: ...
def open_context(device: str, /) -> object: ...
def describe_results(line: str, /) -> tuple[tuple[int, ...], bool, int, int]:
    """y's five extents, whether it is channels last, and the output and index types."""

def make_plan(context: object, line: str, /) -> tuple[object, int]:
    """The plan, and the bytes of workspace that it needs."""

def run_plan(plan: object, stream: int, /, *capsules: object) -> None:
    """Takes x, y, indices, dy, dx and the workspace, each a DLPack capsule or None."""

def view(capsule: object, /) -> tuple[Any, ...]: ...
