"""The ranges or boxes that a run brings. Those on the host are checked. Those on a GPU are never
read, so no call waits for them."""

import math
from collections.abc import Callable, Sequence
from operator import index
from typing import Any, NamedTuple

from . import _native
from ._arrays import as_array, export_as, library_of, on_host
from ._flags import list_text
from ._view import INTEGER_CODES, TYPE_NAMED, Blueprint, ElementType, View, dense_strides


class Boxes(NamedTuple):
    array: Any  # rows of image, left, top, right and bottom
    op: str  # roi_pool or roi_align
    output_size: int | Sequence[int]
    spatial_scale: float = 1.0
    sampling_ratio: int = -1
    aligned: bool = False


class BadBox(ValueError):
    """A box names no image of x, or has a corner that is not a usable number."""


class Bounds(NamedTuple):
    buffers: tuple[object, ...] = ()  # starts, ends, boxes and the count, for _native.run_plan
    windows: int = 0
    bounds_type: str = ""
    arrays: tuple[Any, ...] = ()  # the caller's own
    temporaries: tuple[Any, ...] = ()

    def cut(self, planned: Blueprint | None) -> Blueprint | None:
        """Leaves a result one sample for each box of this run."""
        return planned and planned._replace(shape=(self.windows, *planned.shape[1:]))


NO_BOUNDS = Bounds()


def upper_bound(count: int) -> int:
    """Plans are for powers of two, so that a few serve calls whose counts always differ."""
    return 1 << max(count - 1, 0).bit_length()


def is_outermost(view: View, axis: int) -> bool:
    """Returns whether the axis could grow without a change of strides."""
    steps = list(zip(view.shape, view.steps(), strict=True))
    _, own = steps.pop(axis)
    return own > sum((n - 1) * abs(stride) for n, stride in steps)


def resized(view: View, axis: int, extent: int) -> View:
    shape = (*view.shape[:axis], extent, *view.shape[axis + 1 :])
    return view._replace(shape=shape, strides=view.steps())


class _List(NamedTuple):
    """One array of bounds."""

    name: str
    array: Any
    capsule: object
    view: View
    is_copy: bool = False

    @staticmethod
    def of(name: str, array: Any, stream: int | None, is_copy: bool = False) -> "_List":
        array = as_array(array)
        capsule = export_as(name, array, stream)
        return _List(name, array, capsule, View(*_native.view(capsule)), is_copy)

    def dense(self, element: ElementType, stream: int | None) -> "_List":
        if self.view.type(self.name) is element and self.view.is_row_major():
            return self
        copy = library_of(type(self.array)).row_major_copy(self.array, element.dtype)
        return _List.of(self.name, copy, stream, True)

    def beside(self, like: Any, device: str, stream: int | None) -> "_List":
        own = self.view.device(self.name)
        if own == device:
            return self
        if own != "cpu":
            raise ValueError(f"{self.name} is on {own}, but the other arrays are on {device}")
        copy = library_of(type(like)).upload(like, on_host(self.array), self.name)
        return _List.of(self.name, copy, stream, True)


def _bring(
    lists: list[_List],
    element: ElementType,
    check: Callable[[list[_List]], None],
    like: Any,
    like_view: View,
    stream: int | None,
) -> tuple[list[_List], tuple[Any, ...], tuple[Any, ...]]:
    """Returns the lists as a kernel reads them, and the arrays and temporaries behind them."""
    lists = [one.dense(element, stream) for one in lists]
    check([one for one in lists if one.view.device(one.name) == "cpu"])
    lists = [one.beside(like, like_view.device("x"), stream) for one in lists]
    arrays = tuple(one.array for one in lists if not one.is_copy)
    return lists, arrays, tuple(one.array for one in lists if one.is_copy)


def _count_ranges(lists: list[_List]) -> int:
    for name, _, _, view, _ in lists:
        if len(view.shape) != 1:
            raise ValueError(f"{name} has shape {view.shape}, but must have one axis")
        if view.code not in INTEGER_CODES and view.shape[0]:  # numpy takes [] for floats
            raise TypeError(f"{name} holds {view.type(name).name}, but must hold integers")
    first, *second = (one.view.shape[0] for one in lists)
    if second and first != second[0]:
        raise ValueError(f"starts has {first} elements and ends has {second[0]}; they must pair up")
    if not second and not first:
        raise ValueError("offsets is empty, but has one element more than there are ranges")
    return first if second else first - 1


def export_ranges(
    offsets: Any, starts: Any, ends: Any, length: int, like: Any, view: View, stream: int | None
) -> Bounds:
    """`like` is an array on the device that is to run, and `view` is its view."""
    given = {"offsets": offsets, "starts": starts, "ends": ends}
    names = [name for name, array in given.items() if array is not None]
    if names not in (["offsets"], ["starts", "ends"]):
        found = " and ".join(names) or "none of them"
        raise TypeError(f"the ranges need offsets, or else starts and ends, but got {found}")
    lists = [_List.of(name, given[name], stream) for name in names]
    count = _count_ranges(lists)
    are_i32 = all(one.view.type(one.name).name == "i32" for one in lists)
    element = TYPE_NAMED["i32" if are_i32 else "i64"]
    bits = element.dlpack[1]

    def check(hosted: list[_List]) -> None:
        if hosted and len(hosted) < len(names):
            raise ValueError("starts and ends must both be on the host, or both on the GPU")
        if hosted and (count or offsets is not None):
            last = None if offsets is not None else hosted[1].capsule
            _native.check_ranges(hosted[0].capsule, last, bits, count, length)

    lists, arrays, temporaries = _bring(lists, element, check, like, view, stream)
    first = lists[0].capsule
    last = lists[1].capsule if offsets is None else _native.address(first) + bits // 8
    return Bounds((first, last, None, count), count, element.name, arrays, temporaries)


def _grid(size: Any) -> tuple[int, ...]:
    sides = size.tolist() if hasattr(size, "tolist") else size
    try:
        grid = tuple(map(index, sides if isinstance(sides, Sequence) else [sides]))
    except TypeError:
        raise TypeError(f"output_size is {size!r}, not an integer or a pair of them") from None
    if len(grid) not in (1, 2) or min(grid) < 1:
        raise ValueError(f"output_size is {size!r}, but must be one or two integers above 0")
    return grid[0], grid[-1]


def read_scale(spatial_scale: Any) -> float:
    try:
        return float(spatial_scale)
    except (TypeError, ValueError):
        raise TypeError(f"spatial_scale is {spatial_scale!r}, not a number") from None


def read_ratio(sampling_ratio: Any) -> int:
    try:
        return index(sampling_ratio)
    except TypeError:
        raise TypeError(f"sampling_ratio is {sampling_ratio!r}, not an integer") from None


def check_host_boxes(capsule: object, images: int, scale: float) -> None:
    """Takes dense rows of f32 or f64."""
    view = View(*_native.view(capsule))
    try:
        _native.check_boxes(capsule, view.bits, view.shape[0], images, scale)
    except ValueError as error:
        raise BadBox(f"boxes: {error}") from None


def _box_flags(boxes: Boxes, most: int, element: ElementType) -> str:
    text = f" --{boxes.op.replace('_', '-')}={list_text(_grid(boxes.output_size))}"
    text += f" --max-boxes={most} --bounds-type={element.name}"
    text += f" --spatial-scale={read_scale(boxes.spatial_scale)}"
    if boxes.op == "roi_align":
        text += f" --sampling-ratio={max(read_ratio(boxes.sampling_ratio), 0)}"
    return text + " --aligned" * bool(boxes.aligned)


def export_boxes(
    boxes: Boxes,
    like: Any,
    like_view: tuple[Any, ...],
    x_shape: tuple[int, ...] | None,
    stream: int | None,
    **pooled: Any,
) -> tuple[Bounds, str, list[Any]]:
    """`pooled` has the raw views that hold a sample for each box. Returns the bounds, their flags,
    and those views as the plan is to have them. Without `x_shape`, `like` is x."""
    view, given = View(*like_view), _List.of("boxes", boxes.array, stream)
    x_shape = view.shape if x_shape is None else x_shape
    if len(x_shape) != 4:
        raise ValueError(f"x has shape {x_shape}, but {boxes.op} takes N, C, H and W")
    if given.view.shape[1:] != (5,) and given.view.shape != (0,):
        raise ValueError(
            f"boxes has shape {given.view.shape}, but must have a row for each box, "
            "with its image, left, top, right and bottom"
        )
    count, holds = given.view.shape[0], given.view.type("boxes")
    element = TYPE_NAMED["f32" if holds.is_float and holds.name != "f64" else "f64"]
    scale = read_scale(boxes.spatial_scale)

    def check(hosted: list[_List]) -> None:
        if hosted and 0 < scale < math.inf:  # the plan refuses any other scale
            check_host_boxes(hosted[0].capsule, x_shape[0], scale)

    shape = (count, x_shape[1], *_grid(boxes.output_size))
    views = {role: View(*raw) for role, raw in pooled.items() if isinstance(raw, tuple)}
    for role, one in views.items():
        if one.shape != shape:
            raise ValueError(f"{role} has shape {one.shape}, but must have {shape}")
        if not count:  # an empty array's strides may be anything
            views[role] = one._replace(strides=dense_strides((1, *shape[1:]), False))
    most = upper_bound(count) if all(is_outermost(v, 0) for v in views.values()) else max(count, 1)
    planned = [resized(views[role], 0, most) if role in views else pooled[role] for role in pooled]

    (brought,), arrays, temporaries = _bring([given], element, check, like, view, stream)
    bounds = Bounds((None, None, brought.capsule, count), count, element.name, arrays, temporaries)
    return bounds, _box_flags(boxes, most, element), planned
