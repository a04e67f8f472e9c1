"""Runs a function on each chunk of a Dask array, lazily. Never imports Dask or xarray."""

import math
import sys
from collections.abc import Callable, Collection, Mapping
from itertools import accumulate, pairwise
from typing import Any

from ._arrays import as_array

Function = Callable[[Any], Any]


def _is_instance(x: Any, module: str, name: str) -> bool:
    return isinstance(x, getattr(sys.modules.get(module), name, ()))


def unwrapped(x: Any) -> Any:
    """Returns a Dask array, or one that DLPack can share. A DataArray may hold either."""
    x = x.data if _is_instance(x, "xarray", "DataArray") else x
    return x if _is_instance(x, "dask.array", "Array") else as_array(x)


def in_memory(role: str, array: Any) -> Any:
    """For a function that cannot be lazy. A Dask array may be far larger than memory."""
    array = unwrapped(array)
    if is_lazy(array, None):
        raise TypeError(
            f"{role} is a Dask array, which only rolling, box_filter and block_reduce keep lazy; "
            "call its compute(), or give this function to its map_blocks()"
        )
    return array


def is_lazy(x: Any, out: Any) -> bool:
    lazy = _is_instance(x, "dask.array", "Array")
    if lazy and out is not None:
        raise TypeError("the result of a Dask array is lazy, so there is no out=; use its store()")
    return lazy


def _check_chunks(x: Any) -> None:
    for axis, extent in enumerate(x.shape):
        if math.isnan(extent):
            raise ValueError(
                f"x has chunks of unknown size on axis {axis}; call its compute_chunk_sizes() first"
            )


def _cut_at(cuts: Collection[int], extent: int) -> tuple[int, ...]:
    edges = 0, *sorted({cut for cut in cuts if 0 < cut < extent}), extent
    return tuple(end - start for start, end in pairwise(edges))


def _at_least(least: int, chunks: tuple[int, ...]) -> tuple[int, ...]:
    """Joins neighbouring chunks until each is that long, or one is left."""
    cuts, extent = [0], sum(chunks)
    for cut in accumulate(chunks):
        if cuts[-1] + least <= cut <= extent - least:
            cuts.append(cut)
    return _cut_at(cuts, extent)


def map_overlap(
    function: Function, x: Any, depths: Mapping[int, tuple[int, int]], wraps: Collection[int] = ()
) -> Any:
    """`depths` has how far a window reaches before and after its position on each axis.

    A chunk gets that much of its neighbours, and the results there are trimmed off. At an edge of
    x it gets nothing, so the function's own border applies. Only `wraps` need the opposite edge.
    """
    _check_chunks(x)
    meta = function(x._meta)  # which also refuses bad arguments now, and not on a worker
    x = x.rechunk({axis: _at_least(max(*depths[axis], 1), x.chunks[axis]) for axis in depths})
    depth: dict[int, Any] = dict.fromkeys(range(x.ndim), 0)
    boundary = dict.fromkeys(range(x.ndim), "none")
    for axis, (before, after) in depths.items():
        if x.numblocks[axis] > 1:
            depth[axis] = before if before == after else (before, after)
            boundary[axis] = "periodic" if axis in wraps else "none"
    return x.map_overlap(
        function, depth, boundary, allow_rechunk=False, dtype=meta.dtype, meta=meta
    )


def map_blocks(function: Function, x: Any, blocks: Mapping[int, int]) -> Any:
    """Moves each cut between chunks to the next edge of a block, so that no block straddles one."""
    _check_chunks(x)
    meta = function(x._meta)
    aligned = {
        axis: _cut_at([cut + -cut % block for cut in accumulate(x.chunks[axis])], x.shape[axis])
        for axis, block in blocks.items()
    }
    x = x.rechunk(aligned)
    chunks = tuple(
        tuple(-(-size // blocks[axis]) for size in sizes) if axis in blocks else sizes
        for axis, sizes in enumerate(x.chunks)
    )
    return x.map_blocks(function, chunks=chunks, dtype=meta.dtype, meta=meta)
