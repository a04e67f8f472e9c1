from typing import Any

# A problem line, then perhaps the text and the name of an own operation.
_Job = tuple[str | bytes, ...]

version: str

def describe_device(number: int, /) -> tuple[str, bool, str] | None: ...
def open_context(device: str, /) -> object: ...
def read_op_file(path: bytes, /) -> bytes: ...
def describe_results(job: _Job, /) -> tuple[tuple[int, ...], bool, int, int, bool]:
    """Returns y's shape and layout, the output and index types, and whether the job blends."""

def ignored_flags(job: _Job, /) -> list[tuple[str, str]]:
    """Returns each flag of the line that has no effect, and why."""

def check_indices(job: _Job, indices: object, /) -> None:
    """Takes a capsule of host memory, and raises for an index outside its own window."""

def check_ranges(starts: object, ends: object, bits: int, count: int, length: int, /) -> None:
    """Takes capsules of host memory. If `ends` is None, `starts` holds count + 1 offsets."""

def check_boxes(boxes: object, bits: int, count: int, batch: int, scale: float, /) -> None: ...
def prefer_huge_pages(address: int, size: int, /) -> None: ...
def make_plan(context: object, job: _Job, /) -> tuple[object, int, str, str]:
    """Returns the plan, its bytes of workspace, why it fell back and why its tuned line is
    passed over. A reason that does not apply is empty."""

def run_plan(plan: object, stream: int, workspace: object, /, *buffers: object) -> str | None:
    """Takes x, y, indices, dy, dx and the mask, and then perhaps starts, ends, boxes, the count and
    the length. An array is a DLPack capsule, an address or None."""

def wait_for_null_stream(context: object, /) -> None: ...
def set_type_code(capsule: object, code: int, /) -> None: ...
def address(capsule: object, /) -> int: ...
def view(capsule: object, /) -> tuple[Any, ...]: ...
def list_operators() -> tuple[str, ...]:
    """Returns the names of PyTorch's pooling operators, in the order of their numbers."""

def open_torch(
    library: bytes,
    on_rocm: bool,
    probe: int,
    probe_keys: int,
    backend_keys: int,
    plain_keys: int,
    /,
) -> None:
    """Finds PyTorch's functions. The probe, a tensor's _cdata, shows where dispatch keys lie."""

def register_kernels(gpu: bool, /) -> bool:
    """Puts C kernels behind the operators, if this PyTorch allows it."""

def unregister_kernels() -> None: ...

# The policy answers with one of these two runners, or with a plan: its handle, the addresses of the
# inputs, the shape and strides of the results, and the bytes of workspace.
PYTORCH: int
OPERATOR: int
_Decision = int | tuple[object, tuple[int, ...], tuple[int, ...], tuple[int, ...], int]

def decide_for_enable(operator: int, arguments: tuple[Any, ...], /) -> _Decision:
    """Takes each tensor as its _cdata."""

def decide_for_function(
    operator: int,
    is_1d: bool,
    drops_indices: bool,
    needs_grad: bool,
    x: int,
    arguments: tuple[Any, ...],
    /,
) -> _Decision:
    """Takes x as its _cdata, and then the operator's other arguments."""

def launch(
    plan: object, inputs: tuple[int, ...], results: tuple[int, ...], stream: int, threads: int, /
) -> None:
    """The results are the addresses of y or dx, of the indices and of the workspace."""

def use_threads(threads: int, /) -> int:
    """Sets how many threads this thread's launches use, and returns the number before."""

def list_decisions() -> tuple[list[tuple[Any, ...]], int]:
    """Returns the calls that enable() has seen, and how many more found the list full."""

def set_test_mode(mode: int, /) -> None:
    """Takes a tp_aten_test_mode, and forgets every decision. No pooling may be running."""
