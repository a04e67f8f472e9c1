"""tilepool.pool and segment_reduce with gradients, for what PyTorch has no function for.

One operator, tilepool::reduce, serves both. Its windows slide unless it is given an axis.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import index
from typing import TYPE_CHECKING, Any, NamedTuple

import torch
from torch import Tensor

from .. import _api, _segments
from .._flags import FRACTIONAL, MEAN, Flags
from .._view import dense_strides
from ._arguments import check_tensor
from ._carried_flags import SCHEMA, Carried, carry, keywords
from ._dispatch import (
    Derivative,
    below_autograd,
    define,
    implement,
    is_differentiated,
    one_at_a_time,
    record,
    record_refusal,
)
from ._layout import in_layout, suggests_channels_last
from ._result_shapes import empty_pooled, segment_types

if TYPE_CHECKING:
    from typing_extensions import Unpack

_TAPS = "Tensor? mask, Tensor? offsets, Tensor? starts, Tensor? ends, int? axis"
_reduce = define(f"reduce(Tensor x, bool indices, {_TAPS}, {SCHEMA}) -> (Tensor, Tensor)")
_backward = define(
    "reduce_backward(Tensor dy, Tensor? x, Tensor? indices, SymInt[] shape, ScalarType dtype, "
    f"bool channels_last, {_TAPS}, {SCHEMA}) -> Tensor"
)

_LINEAR = "sum", *MEAN
_FORWARD_ONLY = "shift", "clamp", "out_layout", "index_type"
_NAMED_BORDERS = "none", "reflect", "mirror", "nearest", "wrap"


class _Job(NamedTuple):
    """The last arguments of both operators."""

    mask: Tensor | None
    offsets: Tensor | None
    starts: Tensor | None
    ends: Tensor | None
    axis: int | None
    line: str
    op_text: str
    op_file: str

    @property
    def carried(self) -> Carried:
        return self.line, self.op_text, self.op_file

    @property
    def tensors(self) -> tuple[Tensor | None, ...]:
        return self[:4]

    def flags(self) -> dict[str, Any]:
        return keywords(*self.carried)

    def keywords(self) -> dict[str, Any]:
        """Returns what the array API takes."""
        ranges = {"offsets": self.offsets, "starts": self.starts, "ends": self.ends}
        where = {} if self.axis is None else ranges | {"axis": self.axis}
        return self.flags() | where | {"mask": self.mask}

    def with_flags(self, **changes: Any) -> _Job:
        return self._replace(line=carry(self.flags() | changes)[0])

    def with_tensors(self, tensors: Sequence[Tensor | None]) -> _Job:
        mask, offsets, starts, ends = tensors
        return self._replace(mask=mask, offsets=offsets, starts=starts, ends=ends)

    def op(self) -> str:
        return "own" if self.op_file else str(self.flags().get("op", "max")).lower()

    def omits_nan(self) -> bool:
        """If so, every gradient reads x."""
        return str(self.flags().get("nan")).lower() == "omit"

    def is_linear(self) -> bool:
        """Says whether the gradient is the same for every x."""
        return self.op() in _LINEAR and not self.omits_nan()

    def keeps_indices(self) -> bool:
        """Says whether positions along the axis, with -1 for none, are kept in place of x."""
        if self.axis is None or self.op() not in ("max", "min") or self.omits_nan():
            return False
        return self.flags().get("index_type", "i64") in ("i32", "i64")

    def refusal(self, derivative: str) -> str:
        name = "pool" if self.axis is None else "segment_reduce"
        subject = "an own operation" if self.op_file else self.op()
        omitted = " with nan='omit'" * self.omits_nan()
        return f"tilepool.torch.{name} has no {derivative} for {subject}{omitted}"


# ---- Kernels and shapes ----


def _no_indices(x: Tensor) -> Tensor:
    return x.new_empty(0, dtype=torch.uint8)


def _reduce_shapes(x: Tensor, indices: bool, *arguments: Any) -> tuple[Tensor, Tensor]:
    job = _Job(*arguments)
    if job.axis is None:
        return empty_pooled(x, job.carried), _no_indices(x)
    shape, bounds = list(x.shape), job.starts if job.offsets is None else job.offsets
    assert bounds is not None
    shape[job.axis] = bounds.shape[0] - (0 if job.offsets is None else 1)
    dtype, index_type = segment_types(x.dtype, job.carried)
    places = x.new_empty(shape, dtype=index_type) if indices else _no_indices(x)
    return x.new_empty(shape, dtype=dtype), places


def _reduce_kernel(x: Tensor, indices: bool, *arguments: Any) -> tuple[Tensor, Tensor]:
    job = _Job(*arguments)
    if job.axis is None:
        return _api.pool(x.detach(), **job.keywords()), _no_indices(x)
    y, places = _reduce_shapes(x, indices, *job)
    if float(job.flags().get("blend", 0)):
        raise ValueError("blend adds to what the result already holds, so it needs out=")
    _segments.segment_reduce(x.detach(), out=y, indices=indices and places, **job.keywords())
    return y, places


def _backward_shape(
    dy: Tensor,
    x: Any,
    indices: Any,
    shape: list[int],
    dtype: torch.dtype,
    channels_last: bool,
    *_: Any,
) -> Tensor:
    return dy.new_empty_strided(shape, dense_strides(tuple(shape), channels_last), dtype=dtype)


def _backward_kernel(
    dy: Tensor, x: Tensor | None, indices: Tensor | None, *arguments: Any
) -> Tensor:
    shape, dtype, channels_last, *rest = arguments
    job, dx = _Job(*rest), _backward_shape(dy, x, indices, shape, dtype, channels_last)
    # Autograd hands over any strides, such as a broadcast. The fast kernels want the result's.
    dy = in_layout(dy.detach(), channels_last)
    gradient: Any = _api.pool_grad if job.axis is None else _segments.segment_reduce_grad
    gradient(dy, None if x is None else x.detach(), indices=indices, out=dx, **job.keywords())
    return dx


# ---- Derivatives ----


def _linear_part(job: _Job) -> _Job:
    """A constant has no tangent."""
    flags = job.flags()
    if flags.get("border", "none").lower() not in _NAMED_BORDERS:
        job = job.with_flags(border=0)
    return job.with_flags(fill=0) if "min_count" in flags else job


def _derivatives(like: tuple[Any, ...], job: _Job) -> tuple[Derivative, Derivative]:
    """Returns two linear maps, each the transpose of the other: from y's space to x's, and back.
    `like` has x's shape, type and layout. The tensors come from autograd, which checks them."""
    job = job.with_tensors([None] * 4)

    def pull(dy: Tensor, x: Tensor | None, indices: Tensor | None, *tensors: Any) -> Any:
        return _backward(dy, x, indices, *like, *job.with_tensors(tensors))

    def push(tangent: Tensor, x: Tensor | None, indices: Tensor | None, *tensors: Any) -> Any:
        if x is not None:
            raise RuntimeError(job.refusal("forward-mode derivative"))
        if indices is None:
            return _reduce(tangent, False, *_linear_part(job).with_tensors(tensors))[0]
        assert job.axis is not None
        # A position of 0 is added before the axis, for the index -1.
        padded = torch.constant_pad_nd(tangent.movedim(job.axis, -1), (1, 0)).movedim(-1, job.axis)
        selected = padded.gather(job.axis, indices.long() + 1) * float(job.flags().get("scale", 1))
        return selected.to(segment_types(tangent.dtype, job.carried)[0])

    return pull, push


def _within_bounds(dy: Tensor, y: Tensor | None, clamp: Sequence[float]) -> Tensor:
    if y is None:
        return dy
    low, high = clamp
    return dy.masked_fill((y <= low) & (low > -math.inf) | (y >= high) & (high < math.inf), 0)


def _reduce_autograd(x: Tensor, indices: bool, *arguments: Any) -> Any:
    if not is_differentiated(x):
        return below_autograd(_reduce, x, indices, *arguments)
    job = _Job(*arguments)
    selects = job.keeps_indices()
    y, places = below_autograd(_reduce, x, indices or selects, *job)
    if not y.is_floating_point():
        return y, places if indices else _no_indices(x)

    clamp = job.flags().get("clamp", ())
    like = x.shape, x.dtype, job.axis is None and suggests_channels_last(x)
    pull, push = _derivatives(like, job.with_flags(**dict.fromkeys(_FORWARD_ONLY)))
    kept = None if selects or job.is_linear() else x, places if selects else None, *job.tensors
    y = record(
        x,
        y,
        (y if clamp else None, *kept),
        lambda dy, y, *kept: pull(_within_bounds(dy, y, clamp), *kept),
        lambda tangent, y, *kept: _within_bounds(push(tangent, *kept), y, clamp),
    )
    return y, places if indices else _no_indices(x)


def _backward_autograd(
    dy: Tensor, x: Tensor | None, indices: Tensor | None, *arguments: Any
) -> Any:
    dx = below_autograd(_backward, dy, x, indices, *arguments)
    if not is_differentiated(dy) and (x is None or not is_differentiated(x)):
        return dx
    job = _Job(*arguments[3:])
    if x is not None:
        return record_refusal((dy, x), dx, job.refusal("second derivative"))
    pull, push = _derivatives(arguments[:3], job)
    return record(dy, dx, (None, indices, *job.tensors), pull=push, push=pull)


implement(_reduce, _reduce_kernel, _reduce_shapes, _reduce_autograd, one_at_a_time)
implement(_backward, _backward_kernel, _backward_shape, _backward_autograd, one_at_a_time)


# ---- The functions ----


def _as_tensor(array: Any) -> Tensor | None:
    return None if array is None else torch.as_tensor(array)


def pool(input: Tensor, *, mask: Tensor | None = None, **flags: Unpack[Flags]) -> Tensor:
    """Runs tilepool.pool with a gradient by `input`: pool(x, op_file="logsumexp.h", window=2).

    A result at a bound of `clamp` has no gradient, as with ReLU.
    """
    check_tensor(input)
    y: Tensor = _reduce(input, False, _as_tensor(mask), None, None, None, None, *carry(flags))[0]
    return y


def segment_reduce(
    input: Tensor,
    op: str | None = None,
    *,
    offsets: Any = None,
    starts: Any = None,
    ends: Any = None,
    axis: int = 0,
    indices: bool = False,
    mask: Tensor | None = None,
    dtype: torch.dtype | None = None,
    **flags: Any,
) -> Any:
    """Runs tilepool.segment_reduce with a gradient by `input`, and gives a contiguous result.

    Output i reduces `axis` from offsets[i] up to offsets[i + 1], or from starts[i] up to ends[i].
    With `indices`, it returns (y, indices).
    """
    check_tensor(input)
    _segments.check_segment_keywords(flags)
    axis = index(axis)
    if not -input.dim() <= axis < input.dim():
        raise ValueError(f"axis is {axis}, but input has shape {list(input.shape)}")
    if op is None and flags.get("op_file") is None:
        raise TypeError("segment_reduce needs op, or op_file")
    offsets, starts, ends = _as_tensor(offsets), _as_tensor(starts), _as_tensor(ends)
    if (offsets is None) == (starts is None) or (starts is None) != (ends is None):
        raise TypeError("segment_reduce needs offsets, or else both starts and ends")
    name, bounds = ("starts", starts) if offsets is None else ("offsets", offsets)
    if bounds.dim() != 1:
        raise ValueError(f"{name} has shape {list(bounds.shape)}, but must have one axis")
    if offsets is not None and offsets.shape[0] == 0:
        raise ValueError("offsets is empty, but must have one more element than there are ranges")
    if dtype is not None:
        if not isinstance(dtype, torch.dtype) or flags.get("out_type") is not None:
            raise TypeError(f"dtype is {dtype!r}, but must be a torch.dtype, without out_type")
        flags = {**flags, "out_type": dtype}
    is_fractional = isinstance(op, str) and op.lower() in FRACTIONAL
    if is_fractional and not input.is_floating_point() and flags.get("out_type") is None:
        flags = {**flags, "out_type": torch.float64}
    taps = _as_tensor(mask), offsets, starts, ends, axis % input.dim()
    y, places = _reduce(input, bool(indices), *taps, *carry({"op": op, **flags}))
    return (y, places) if indices else y
