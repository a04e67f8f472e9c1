from typing import Any

# A problem line, then perhaps the text and the name of an own operation.
_Job = tuple[str | bytes, ...]

version: str

def describe_device(number: int, /) -> tuple[str, bool, str] | None: ...
def open_context(device: str, /) -> object: ...
def read_op_file(path: bytes, /) -> bytes: ...
def describe_results(job: _Job, /) -> tuple[tuple[int, ...], bool, int, int, bool]:
    """y's shape, whether it is channels last, the output and index types, and whether it blends."""

def ignored_flags(job: _Job, /) -> list[tuple[str, str]]:
    """Each flag of the line that has no effect, and why."""

def check_indices(job: _Job, indices: object, /) -> None:
    """Takes a capsule of host memory, and raises for an index outside its own window."""

def prefer_huge_pages(address: int, size: int, /) -> None: ...
def make_plan(context: object, job: _Job, /) -> tuple[object, int, str, str]:
    """The plan, the bytes of workspace that it needs, why it fell back and why its tuned line is
    passed over. A reason that does not apply is empty."""

def run_plan(plan: object, stream: int, /, *capsules: object) -> None:
    """Takes x, y, indices, dy, dx, the mask and the workspace, each a DLPack capsule or None."""

def wait_for_null_stream(context: object, /) -> None: ...
def set_type_code(capsule: object, code: int, /) -> None: ...
def view(capsule: object, /) -> tuple[Any, ...]: ...
def open_torch(library: bytes, on_rocm: bool, /) -> tuple[str, ...]:
    """Comes before the functions below. Gives the names of the operators, in their order."""

def find_dispatch_keys(tensor: int, its_keys: int, backend_keys: int, /) -> None:
    """Learns where a tensor keeps its dispatch keys from one, given as its _cdata."""

def register_kernels(gpu: bool, /) -> bool:
    """Puts C kernels behind the operators, if this PyTorch allows it."""

def unregister_kernels() -> None: ...
def find_route(
    operator: int, arguments: list[Any], reported: bool, drops_indices: bool, /
) -> tuple[object, tuple[int, ...], tuple[int, ...], tuple[int, ...], int] | None:
    """Takes a tensor as its _cdata. Gives None if the call is PyTorch's; or else the route, the
    inputs' addresses, the results' shape and strides, and the bytes of workspace."""

def run_route(
    route: object, inputs: tuple[int, ...], results: tuple[int, ...], stream: int, threads: int, /
) -> None:
    """The results are the addresses of y or dx, of the indices and of the workspace."""

def list_routes() -> tuple[list[tuple[Any, ...]], int]:
    """Each problem that was seen, and the number of calls that found no room in the list."""

def set_trial(trial: int, /) -> None:
    """For tests: takes a tp_aten_trial, and forgets every route. No pooling may be running."""
