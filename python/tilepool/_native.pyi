from typing import Any

version: str

def describe_device(number: int, /) -> tuple[str, bool, str] | None: ...
def open_context(device: str, /) -> object: ...
def describe_results(line: str, /) -> tuple[tuple[int, ...], bool, int, int]:
    """y's five extents, whether it is channels last, and the output and index types."""

def ignored_flags(line: str, /) -> list[tuple[str, str]]:
    """Each flag of the line that has no effect, and why."""

def make_plan(context: object, line: str, /) -> tuple[object, int, str]:
    """The plan, the bytes of workspace that it needs, and why it fell back, if it did."""

def run_plan(plan: object, stream: int, /, *capsules: object) -> None:
    """Takes x, y, indices, dy, dx and the workspace, each a DLPack capsule or None."""

def set_type_code(capsule: object, code: int, /) -> None: ...
def view(capsule: object, /) -> tuple[Any, ...]: ...
