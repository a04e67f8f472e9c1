"""enable() for torchvision's RoI pool and RoI align. It never imports torchvision.

PyTorch's dispatcher takes kernels for an operator that is not defined yet. These stand above
torchvision's own, which stay in their places for the calls that tilepool passes on.
"""

import threading
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._C import DispatchKey

from .. import _native
from .._arrays import export_as
from .._bounds import BadBox, check_host_boxes
from ._after_import import after_import
from ._arguments import TYPE_NAMES
from ._boxes import FLOATS, Grid, attach_to_boxes, backward_kernel, pool_kernel, select
from ._dispatch import Kernel, below_autograd, is_differentiated, record, untraced
from ._layout import is_only_channels_last
from ._runner import BACKEND_KEYS

operators = torch.ops.torchvision

# For report(): the calls by their problem, who ran them and why.
calls: Counter[tuple[str, str, str]] = Counter()
unlisted_calls = 0
_MOST_PROBLEMS = 4096
_lock = threading.Lock()


class Call(NamedTuple):
    """The arguments of any of the four operators."""

    given: Tensor  # x, or going back dy
    boxes: Tensor
    shape: tuple[int, ...]  # of x
    grid: Grid
    backward: bool = False
    indices: Tensor | None = None

    def problem(self) -> str:
        """Leaves out the number of boxes, which changes from call to call."""
        given, grid = self.given, self.grid
        words = [grid.op + "_backward" * self.backward]
        words += [str(given.device)] * given.is_cuda
        words += [TYPE_NAMES.get(str(given.dtype), str(given.dtype))]
        words += ["x".join(map(str, self.shape))]
        if not self.backward and not given.is_contiguous():
            is_last = given.dim() > 1 and is_only_channels_last(given)
            words += ["channels last" if is_last else "strided"]
        words += [f"to {grid.size[0]}x{grid.size[1]}", f"scale {grid.spatial_scale:g}"]
        words += [f"ratio {grid.sampling_ratio}"] * (grid.sampling_ratio > 0)
        return " ".join(words + ["aligned"] * grid.aligned)


def _roi_align(x: Tensor, boxes: Tensor, scale: float, height: int, width: int, *rest: Any) -> Call:
    return Call(x, boxes, x.shape, Grid("roi_align", (height, width), scale, *rest))


def _roi_pool(x: Tensor, boxes: Tensor, scale: float, height: int, width: int) -> Call:
    return Call(x, boxes, x.shape, Grid("roi_pool", (height, width), scale))


def _roi_align_backward(dy: Tensor, boxes: Tensor, *rest: Any) -> Call:
    scale, height, width, *shape, ratio, aligned = rest
    call = _roi_align(dy, boxes, scale, height, width, ratio, aligned)
    return call._replace(shape=tuple(shape), backward=True)


def _roi_pool_backward(dy: Tensor, boxes: Tensor, indices: Tensor, *rest: Any) -> Call:
    scale, height, width, *shape = rest
    call = _roi_pool(dy, boxes, scale, height, width)
    return call._replace(shape=tuple(shape), backward=True, indices=indices)


# ---- Who runs a call ----


def _needs_determinism(x: Tensor) -> bool:
    """torchvision's gradients add with atomics on a GPU."""
    return x.is_cuda and torch.are_deterministic_algorithms_enabled()


def _why_torchvision(call: Call) -> str | None:
    given, boxes = call.given, call.boxes
    is_usual = given.dim() == 4 and boxes.dim() == 2 and given.device == boxes.device
    if not is_usual or given.dtype not in FLOATS or given.dtype != boxes.dtype:
        return "torchvision may refuse it"
    if min(*call.shape, *call.grid.size) < 1:
        return "empty"
    if given.itemsize == 2 and not _needs_determinism(given):
        return "torchvision places its samples in 16 bits"
    return None


def _check_boxes(call: Call) -> None:
    """For a call that is passed on. torchvision checks no box, and a bad one crashes it."""
    boxes, grid = call.boxes.detach(), call.grid
    are_rows = boxes.shape[1:] == (5,) and boxes.dtype in FLOATS
    if not (are_rows and boxes.is_cpu and len(boxes) and len(call.shape) == 4):
        return
    rows = boxes.double().contiguous()
    check_host_boxes(export_as("boxes", rows, None), call.shape[0], grid.spatial_scale)

    # It also places its samples in the boxes' own type, and counts them in 32 bits.
    corners = boxes[:, 1:] * boxes.new_tensor(grid.spatial_scale)
    sides = (corners[:, 2:] - corners[:, :2]).double()
    overflows = ~sides.isfinite().all(1)
    if grid.op == "roi_align" and grid.sampling_ratio <= 0:
        overflows |= (sides.abs() + max(grid.size)).prod(1) >= 2**31
    if overflows.any():
        raise BadBox(
            f"boxes: the box in row {int(overflows.nonzero()[0])} is too large for torchvision's "
            f"kernel in {boxes.dtype}; tilepool.torch.{grid.op} takes it"
        )


def _run(call: Call) -> Any:
    before = _native.use_threads(torch.get_num_threads())
    try:
        if call.backward:
            shape = list(call.shape)
            return backward_kernel(call.given, call.boxes, call.indices, shape, False, *call.grid)
        selects = call.grid.op == "roi_pool"
        results = pool_kernel(call.given, call.boxes, selects, *call.grid)
        return results if selects else results[0]
    finally:
        _native.use_threads(before)


def _count(call: Call, runner: str, reason: str) -> None:
    global unlisted_calls
    row = call.problem(), runner, " ".join(reason.split())
    with _lock:
        if row in calls or len(calls) < _MOST_PROBLEMS:
            calls[row] += 1
        else:
            unlisted_calls += 1


def _kernel(name: str, read: Callable[..., Call]) -> Kernel:
    def kernel(keys_of_call: Any, *arguments: Any) -> Any:
        operator, below = getattr(operators, name).default, keys_of_call & BACKEND_KEYS
        if below.highestPriorityTypeId() not in (DispatchKey.CPU, DispatchKey.CUDA):
            return operator.redispatch(below, *arguments)
        call = read(*arguments)
        reason = _why_torchvision(call)
        if reason is None:
            try:
                results = _run(call)
            except (BadBox, torch.OutOfMemoryError):
                raise  # torchvision checks no box, and would read or write outside the tensor
            except (ValueError, TypeError, RuntimeError) as refusal:  # such as for lack of a kernel
                reason = str(refusal)
            else:
                why = "deterministic" if _needs_determinism(call.given) else "usually quicker"
                _count(call, "tilepool", why)
                return results
        _check_boxes(call)
        _count(call, "PyTorch", reason)
        if call.backward and call.given.is_cuda and call.given.numel():
            torch._prims_common.alert_not_deterministic(name)
        return operator.redispatch(below, *arguments)

    return kernel


# ---- Deterministic mode ----
# On a GPU, torchvision's autograd raises an error in this mode before any kernel is asked for the
# gradient. These record the same operators without that, and the kernels above raise it if they
# pass a gradient on.


def _roi_align_autograd(x: Tensor, boxes: Tensor, *settings: Any) -> Any:
    operator = operators.roi_align.default
    y, shape = below_autograd(operator, x, boxes, *settings), x.shape

    def pull(dy: Tensor, boxes: Tensor) -> Any:
        return operators._roi_align_backward(dy, boxes, *settings[:3], *shape, *settings[3:])

    def push(tangent: Tensor, boxes: Tensor) -> Any:
        return operator(tangent, boxes, *settings)

    if not is_differentiated(x):
        return attach_to_boxes(y, boxes)
    return record(x, y, (boxes,), pull, push)


def _roi_pool_autograd(x: Tensor, boxes: Tensor, *settings: Any) -> Any:
    (y, indices), shape = below_autograd(operators.roi_pool.default, x, boxes, *settings), x.shape

    def pull(dy: Tensor, boxes: Tensor, indices: Tensor) -> Any:
        return operators._roi_pool_backward(dy, boxes, indices, *settings, *shape)

    if not is_differentiated(x):
        return attach_to_boxes(y, boxes), indices
    return record(x, y, (boxes, indices), pull, select), indices


def _operator_can_stand_in(x: Tensor, boxes: Tensor) -> bool:
    """The fallback also takes mixed types, and gives the boxes a gradient."""
    if not (x.is_cuda or x.is_cpu) or x.dtype not in FLOATS or boxes.requires_grad:
        return False
    has_f64 = x.dtype == torch.float64 or boxes.dtype == torch.float64
    are_cast_to_f32 = torch.is_autocast_enabled(x.device.type) and not has_f64
    return (x.dtype == boxes.dtype or are_cast_to_f32) and hasattr(operators, "roi_align")


class _Fallback:
    """In this mode torchvision's roi_align also skips its operator, for `_roi_align`, which is
    written in Python. This takes that function's place."""

    def __init__(self, undo: ExitStack, module: Any) -> None:
        self.module, self.original = module, module._roi_align
        module._roi_align = self
        undo.callback(lambda: setattr(module, "_roi_align", self.original))

    def __call__(self, x: Tensor, boxes: Tensor, *settings: Any) -> Any:
        if _operator_can_stand_in(x, boxes):
            return operators.roi_align(x, boxes, *settings)
        try:
            return self.original(x, boxes, *settings)
        finally:
            if self.module._roi_align is not self:  # its first call puts a compiled one there
                self.original, self.module._roi_align = self.module._roi_align, self


def register(undo: ExitStack) -> None:
    library = torch.library.Library("torchvision", "IMPL")
    undo.callback(library._destroy)
    readers: dict[str, Callable[..., Call]] = {
        "roi_align": _roi_align,
        "roi_pool": _roi_pool,
        "_roi_align_backward": _roi_align_backward,
        "_roi_pool_backward": _roi_pool_backward,
    }
    for name, read in readers.items():
        library.impl(name, untraced(_kernel(name, read)), "BackendSelect", with_keyset=True)
    for key in ("AutogradCPU", "AutogradCUDA"):
        library.impl("roi_align", untraced(_roi_align_autograd), key)
        library.impl("roi_pool", untraced(_roi_pool_autograd), key)
    # The import may come after `undo` has handed its callbacks on, so it gets a stack of its own.
    replace_fallback = partial(_Fallback, undo.enter_context(ExitStack()))
    after_import("torchvision.ops.roi_align", replace_fallback, undo)
