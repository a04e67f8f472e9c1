"""RoI pool and RoI align: torchvision's functions, and tilepool::pool_boxes behind them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .._bounds import Boxes, read_ratio, read_scale
from .._boxes import check_corners
from .._launch import run_backward, run_forward
from .._view import dense_strides
from ._arguments import Size, check_tensor, read_per_axis
from ._dispatch import (
    Derivative,
    below_autograd,
    define,
    implement,
    is_differentiated,
    one_at_a_time,
    record,
)
from ._layout import suggests_channels_last
from ._spec import no_indices

FLOATS = torch.float64, torch.float32, torch.float16, torch.bfloat16

_GRID = "str op, SymInt[] size, float spatial_scale, int sampling_ratio, bool aligned"
_pool = define(f"pool_boxes(Tensor x, Tensor boxes, bool indices, {_GRID}) -> (Tensor, Tensor)")
_backward = define(
    "pool_boxes_backward(Tensor dy, Tensor boxes, Tensor? indices, SymInt[] shape, "
    f"bool channels_last, {_GRID}) -> Tensor"
)


class Grid(NamedTuple):
    """How each box is pooled."""

    op: str  # roi_pool or roi_align
    size: Sequence[int]
    spatial_scale: float
    sampling_ratio: int = -1
    aligned: bool = False


def _pool_shapes(x: Tensor, boxes: Tensor, indices: bool, *grid: Any) -> tuple[Tensor, Tensor]:
    """As torchvision's, the results are contiguous in any layout, and indices have 32 bits."""
    shape = boxes.shape[0], x.shape[1], *Grid(*grid).size
    return x.new_empty(shape), x.new_empty(shape, dtype=torch.int32) if indices else no_indices(x)


def pool_kernel(x: Tensor, boxes: Tensor, indices: bool, *grid: Any) -> tuple[Tensor, Tensor]:
    y, places = _pool_shapes(x, boxes, indices, *grid)
    rows = Boxes(boxes.detach(), *grid)
    run_forward(x.detach(), None, y, indices and places, None, None, {}, boxes=rows)
    return y, places


def _backward_shape(
    dy: Tensor,
    boxes: Tensor,
    indices: Tensor | None,
    shape: list[int],
    channels_last: bool,
    *_: Any,
) -> Tensor:
    return dy.new_empty_strided(shape, dense_strides(tuple(shape), channels_last))


def backward_kernel(
    dy: Tensor,
    boxes: Tensor,
    indices: Tensor | None,
    shape: list[int],
    channels_last: bool,
    *grid: Any,
) -> Tensor:
    dx = _backward_shape(dy, boxes, indices, shape, channels_last)
    # Autograd hands over any strides, such as a broadcast.
    arrays = dy.detach().contiguous(), None, indices, dx, None
    run_backward("dy", arrays, {}, checks_indices=False, boxes=Boxes(boxes.detach(), *grid))
    return dx


def select(x: Tensor, boxes: Tensor, indices: Tensor) -> Tensor:
    """Returns the elements of x that RoI pool's indices name, and 0 where they name none."""
    images = boxes[:, 0].long().clamp(0, x.shape[0] - 1)  # a GPU does not refuse a bad box
    channels = torch.arange(x.shape[1], device=x.device)
    places = indices.long().clamp(min=0)
    rows, columns = places // x.shape[3], places % x.shape[3]
    values = x[images.view(-1, 1, 1, 1), channels.view(-1, 1, 1), rows, columns]
    return values.masked_fill(indices < 0, 0)


def _derivatives(
    shape: Sequence[int], channels_last: bool, grid: Grid
) -> tuple[Derivative, Derivative]:
    """Returns two linear maps, each the transpose of the other: from y's space to x's, and back."""

    def pull(dy: Tensor, boxes: Tensor, indices: Tensor | None) -> Any:
        return _backward(dy, boxes, indices, shape, channels_last, *grid)

    def push(tangent: Tensor, boxes: Tensor, indices: Tensor | None) -> Any:
        if indices is not None:
            return select(tangent, boxes, indices)
        return _pool(tangent, boxes, False, *grid)[0]

    return pull, push


def attach_to_boxes(y: Tensor, boxes: Tensor) -> Any:
    """For when x needs no gradient. As in torchvision, y requires one if the boxes do, so that
    backward() runs, though it gives them none."""
    if not (boxes.requires_grad and torch.is_grad_enabled()):
        return y
    shape = y.shape

    def pull(dy: Tensor) -> Any:
        return None

    return record(boxes, y, (), pull, lambda tangent: tangent.new_zeros(shape))


def _pool_autograd(x: Tensor, boxes: Tensor, indices: bool, *arguments: Any) -> Any:
    if not is_differentiated(x):
        y, places = below_autograd(_pool, x, boxes, indices, *arguments)
        return attach_to_boxes(y, boxes), places
    grid = Grid(*arguments)
    selects = grid.op == "roi_pool"
    y, places = below_autograd(_pool, x, boxes, selects, *grid)
    derivatives = _derivatives(x.shape, suggests_channels_last(x), grid)
    y = record(x, y, (boxes, places if selects else None), *derivatives)
    return y, places if indices else no_indices(x)


def _backward_autograd(
    dy: Tensor,
    boxes: Tensor,
    indices: Tensor | None,
    shape: list[int],
    channels_last: bool,
    *grid: Any,
) -> Any:
    dx = below_autograd(_backward, dy, boxes, indices, shape, channels_last, *grid)
    if not is_differentiated(dy):
        return dx
    pull, push = _derivatives(shape, channels_last, Grid(*grid))
    return record(dy, dx, (boxes, indices), pull=push, push=pull)


implement(_pool, pool_kernel, _pool_shapes, _pool_autograd, one_at_a_time)
implement(_backward, backward_kernel, _backward_shape, _backward_autograd, one_at_a_time)


def _rows(boxes: Any, x: Tensor) -> Tensor:
    """Returns K rows of five, in the type that the boxes' arithmetic has."""
    dtype = torch.float64 if x.dtype == torch.float64 else torch.float32
    if not isinstance(boxes, (list, tuple)):
        check_tensor(boxes, "boxes")
        if boxes.dim() != 2 or boxes.shape[1] != 5:
            raise ValueError(
                f"boxes has shape {list(boxes.shape)}, but each box is a row of 5: "
                "image, left, top, right and bottom"
            )
        return boxes.to(dtype)  # type: ignore[no-any-return]
    rows = []
    for image, corners in enumerate(boxes):
        check_tensor(corners, f"boxes[{image}]")
        check_corners(corners.shape, image)
        rows.append(torch.constant_pad_nd(corners.to(dtype), (1, 0), image))
    return torch.cat(rows) if rows else x.new_empty((0, 5), dtype=dtype)


def _pool_boxes(x: Tensor, boxes: Any, op: str, output_size: Size, *settings: Any) -> Tensor:
    """Autocast has nothing to do here. torchvision's computes in f32 and rounds to x's type, and so
    do the kernels."""
    check_tensor(x)
    if x.dim() != 4:
        raise ValueError(f"input has shape {list(x.shape)}, not N, C, H and W")
    if x.dtype not in FLOATS:
        raise TypeError(f"input holds {x.dtype}, but {op} needs f64, f32, f16 or bf16")
    size = read_per_axis("output_size", output_size, 2)
    y: Tensor = _pool(x, _rows(boxes, x), False, op, size, *settings)[0]
    return y


def roi_pool(
    input: Tensor, boxes: Tensor | Sequence[Tensor], output_size: Size, spatial_scale: float = 1.0
) -> Tensor:
    """torchvision.ops.roi_pool, with a deterministic gradient by `input`."""
    return _pool_boxes(input, boxes, "roi_pool", output_size, read_scale(spatial_scale), -1, False)


def roi_align(
    input: Tensor,
    boxes: Tensor | Sequence[Tensor],
    output_size: Size,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
) -> Tensor:
    """torchvision.ops.roi_align, with a deterministic gradient by `input`."""
    settings = read_scale(spatial_scale), max(read_ratio(sampling_ratio), -1), bool(aligned)
    return _pool_boxes(input, boxes, "roi_align", output_size, *settings)
