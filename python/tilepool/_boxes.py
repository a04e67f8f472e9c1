"""RoI pool and RoI align for arrays, with torchvision's arguments and answers."""

import sys
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy

from ._arrays import Foreign, as_array
from ._bounds import Boxes
from ._dask import in_memory
from ._launch import run_forward

Array = TypeVar("Array")


def check_corners(shape: Sequence[int], image: int) -> None:
    """Takes the shape of one image's boxes in a list."""
    if len(shape) != 2 or shape[1] != 4:
        raise ValueError(
            f"boxes[{image}] has shape {tuple(shape)}, but each box in an image's list is a row "
            "of 4: left, top, right and bottom"
        )


def _numbered(corners: Any, image: int) -> Any:
    """Puts the image's number before each row. 16-bit floats could not hold every number."""
    if isinstance(corners, list | tuple) and not corners:
        corners = numpy.empty((0, 4), numpy.float32)
    corners = as_array(corners)
    check_corners(corners.shape, image)
    module = _module(corners)
    numbers = module.full_like(corners[:, :1], image, dtype=module.float32)
    return module.concatenate([numbers, corners], 1)


def _module(array: Any) -> Any:
    torch = sys.modules.get("torch")
    if torch and isinstance(array, torch.Tensor):
        return torch
    return numpy if isinstance(array, numpy.ndarray) else Foreign.module(array)


def _rows(boxes: Any) -> Any:
    """Joins a list of each image's boxes into rows of five. Any other form is left as it is."""
    if not isinstance(boxes, list | tuple) or (boxes and numpy.shape(boxes[0]) == (5,)):
        return boxes
    images = [_numbered(corners, image) for image, corners in enumerate(boxes)]
    images = [rows for rows in images if len(rows)] or [numpy.empty((0, 5), numpy.float32)]
    return _module(images[0]).concatenate(images)


def roi_pool(
    x: Array,
    boxes: Any,
    output_size: int | Sequence[int],
    spatial_scale: float = 1.0,
    *,
    out: Array | None = None,
    indices: Any = False,
    stream: Any = None,
    device: str | None = None,
) -> Any:
    """Cuts each box into a grid of bins, and returns each bin's maximum: K x C x `output_size`.

    x is N, C, H, W in any strides. `boxes` has K rows of image, left, top, right and bottom, or is
    a list with the rows of four corners for each image. `spatial_scale` takes a corner to a
    position in x. An empty bin gives 0. With `indices` True or an array to fill, returns
    (y, indices), where an index counts within its plane and is -1 for an empty bin.
    """
    rows = Boxes(_rows(boxes), "roi_pool", output_size, spatial_scale)
    y, indices = run_forward(in_memory("x", x), None, out, indices, stream, device, {}, boxes=rows)
    return y if indices is None else (y, indices)


def roi_align(
    x: Array,
    boxes: Any,
    output_size: int | Sequence[int],
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
    *,
    out: Array | None = None,
    stream: Any = None,
    device: str | None = None,
) -> Array:
    """As roi_pool, but a bin is the average of bilinear samples, and no corner is rounded.

    A bin has `sampling_ratio` samples along each side, or with 0 or less about one for each
    position. `aligned` moves the corners back by half a position, as Detectron2 does.
    """
    rows = Boxes(_rows(boxes), "roi_align", output_size, spatial_scale, sampling_ratio, aligned)
    y: Array = run_forward(in_memory("x", x), None, out, False, stream, device, {}, boxes=rows)[0]
    return y
