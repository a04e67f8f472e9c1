"""The results that a line of flags gives, asked of the library, for sizes that may be symbolic."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

from .._api import output_shape
from .._flags import list_text
from .._messages import refusals_in_keywords
from .._plans import Results, _describe_results
from .._view import dense_strides
from ._arguments import TYPE_NAMES
from ._carried_flags import Carried, keywords


def _describe(line: str, dtype: torch.dtype, carried: Carried) -> Results:
    if str(dtype) not in TYPE_NAMES:
        raise TypeError(f"input holds {dtype}, which tilepool lacks")
    with refusals_in_keywords(carried[0]):
        line += f" --type={TYPE_NAMES[str(dtype)]}{carried[0]}"
        return _describe_results(line, keywords(*carried).get("op_file"))


@lru_cache(maxsize=1024)
def segment_types(dtype: torch.dtype, carried: Carried) -> tuple[torch.dtype, torch.dtype]:
    """Returns the types of y and of its indices."""
    results = _describe("--shape=1,1,1 --ranges=1", dtype, carried)
    return getattr(torch, results.y.element.dtype), getattr(torch, results.indices.element.dtype)


def _examples(sizes: Sequence[Any]) -> list[int]:
    """Returns the values that symbolic sizes have in the call that is being compiled."""
    return [size if isinstance(size, int) else size.node.hint or int(size) for size in sizes]


def _symbolic_extent(x: Tensor, axis: int, carried: Carried) -> Any:
    """Whatever its padding and rounding, a sliding window gains an output once in each stride. So
    the next two extents at which it does give the rule, and the library's need not be repeated."""
    shape = _examples(x.shape)
    example = shape[axis]

    def outputs(extent: int) -> int:
        sizes = list_text([*shape[:axis], extent, *shape[axis + 1 :]])
        return _describe(f"--shape={sizes}", x.dtype, carried).y.shape[axis]

    def least_extent_with(count: int) -> int:
        reach = 1
        while outputs(example + reach) < count:
            reach *= 2
        return example + bisect_left(range(example, example + reach), count, key=outputs)

    count = outputs(example) + 1
    first = least_extent_with(count)
    stride = least_extent_with(count + 1) - first
    return (x.shape[axis] + (count * stride - first)) // stride


def empty_pooled(x: Tensor, carried: Carried) -> Tensor:
    """Returns a tensor like the one that tilepool.pool allocates."""
    flags, shape = keywords(*carried), _examples(x.shape)
    if not 3 <= x.dim() <= 5:
        output_shape(shape, **flags)  # raises, in the array API's words
    strides = f" --x-strides={list_text(_examples(x.stride()))}" if all(shape) else ""
    y = _describe(f"--shape={list_text(shape)}{strides}", x.dtype, carried).y
    slides = flags.get("window", "global").lower() != "global"
    extents = [*x.shape[:2], *y.shape[2:]]
    for axis in range(2, x.dim()):
        if slides and not isinstance(x.shape[axis], int):
            extents[axis] = _symbolic_extent(x, axis, carried)
    dtype = getattr(torch, y.element.dtype)
    return x.new_empty_strided(extents, dense_strides(tuple(extents), bool(y.order)), dtype=dtype)
