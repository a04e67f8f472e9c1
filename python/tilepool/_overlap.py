"""Refuses results that share memory. The library checks each run alone, so it cannot see one run
write what another reads or writes."""

from collections.abc import Collection, Iterator, Mapping
from types import SimpleNamespace
from typing import Any

import numpy

from ._view import View

_MOST_STEPS = 2**20  # as in the library's own search


def _footprint(address: int, view: View) -> Any:
    """Returns a numpy array at those addresses. It is never read, so they may be a GPU's."""
    size = view.bits // 8
    interface = {
        "version": 3,
        "data": (address, True),
        "typestr": f"|V{size}",
        "shape": view.shape,
        "strides": tuple(step * size for step in view.steps()),
    }
    return numpy.asarray(SimpleNamespace(__array_interface__=interface))


def _halves(array: Any) -> Iterator[tuple[Any, Any]]:
    """If two of the array's elements overlap, then so do the two parts of one of these pairs."""
    while array.ndim:
        yield array[:1], array[1:]
        array = array[0, ...]


def _may_overlap(first: Any, second: Any) -> bool:
    # Unlike shares_memory, this says yes if its search runs out of steps.
    return bool(numpy.may_share_memory(first, second, _MOST_STEPS))  # type: ignore[arg-type]


def check_disjoint(placed: Mapping[str, tuple[int, View]], results: Collection[str]) -> None:
    """Takes the address and view of each array by its role. None is empty."""
    arrays = {role: _footprint(*place) for role, place in placed.items()}
    for result in (role for role in arrays if role in results):
        if any(_may_overlap(*pair) for pair in _halves(arrays[result])):
            raise ValueError(f"{result} has the strides of an array that overlaps itself")
        for role, array in arrays.items():
            if role != result and _may_overlap(arrays[result], array):
                raise ValueError(f"{result} overlaps {role}, but pooling cannot be done in place")
