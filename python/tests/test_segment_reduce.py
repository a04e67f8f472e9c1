"""Ranges of any array against numpy, and how bounds reach a run."""

from pathlib import Path

import numpy as np
import pytest
import tilepool
import torch
from layouts import generators, scrambled
from numpy.testing import assert_allclose, assert_array_equal
from tilepool import _native, _plans
from tilepool._segments import segment_reduce_grad

OPS = Path(__file__).parents[2] / "examples/ops"
X = np.float32([3, 1, 4, 1, 5, 9])
OFFSETS = [0, 2, 2, 6]
REDUCE = {
    "sum": lambda part: part.sum(0),
    "mean": lambda part: part.sum(0) / max(len(part), 1),
    "max": lambda part: part.max(0, initial=-np.inf),
}

pytestmark = pytest.mark.filterwarnings("error")


def random_case(rng):
    shape = list(rng.integers(1, 6, rng.integers(1, 6)))
    axis = int(rng.integers(-len(shape), len(shape)))
    shape[axis] = rng.integers(0, 40)
    cuts = np.sort(rng.integers(0, shape[axis] + 1, (2, rng.integers(0, 7))), axis=1)
    return rng.normal(size=shape), axis, cuts.min(0), cuts.max(0)


@pytest.mark.usefixtures("generic_kernels")
def test_any_rank_and_strides():
    for rng in generators(60):
        x, axis, starts, ends = random_case(rng)
        op, rows = rng.choice(list(REDUCE)), np.moveaxis(x, axis, 0)
        right = np.empty((len(starts), *rows.shape[1:]))
        for i, (start, end) in enumerate(zip(starts, ends, strict=True)):
            right[i] = REDUCE[op](rows[start:end])
        right = np.moveaxis(right, 0, axis)
        out = (
            scrambled(rng, right * 0 if op != "max" else right.clip(9)) if rng.integers(2) else None
        )
        y = tilepool.segment_reduce(
            scrambled(rng, x), op, starts=starts, ends=ends, axis=axis, out=out
        )
        assert out is None or y is out
        assert_allclose(y, right, atol=1e-12, strict=True)


@pytest.mark.usefixtures("generic_kernels")
def test_gradients_of_any_rank_and_strides():
    for rng in generators(40):
        x, axis, starts, ends = random_case(rng)
        op, ranges = rng.choice(list(REDUCE)), {"starts": starts, "ends": ends, "axis": axis}
        dy = rng.normal(size=tilepool.segment_reduce(x, op, **ranges).shape)
        right = np.zeros_like(x)
        rows, right_rows = np.moveaxis(x, axis, 0), np.moveaxis(right, axis, 0)
        for start, end, row in zip(starts, ends, np.moveaxis(dy, axis, 0), strict=True):
            part = rows[start:end]
            slopes = {"sum": 1, "mean": 1 / max(len(part), 1), "max": part == REDUCE["max"](part)}
            right_rows[start:end] += row * slopes[op]
        dy = scrambled(rng, dy)
        assert_allclose(segment_reduce_grad(dy, scrambled(rng, x), op, **ranges), right, atol=1e-12)
        places = tilepool.segment_reduce(x, op, indices=True, **ranges)[1] if op == "max" else None
        dx = segment_reduce_grad(dy, None, op, indices=places, shape=x.shape, **ranges)
        assert_allclose(dx, right, atol=1e-12)


@pytest.mark.parametrize(
    "offsets",
    [
        OFFSETS,
        tuple(OFFSETS),
        *(np.array(OFFSETS, dtype) for dtype in ("i1", "u2", "i4", "u4", "u8", ">i8")),
        np.repeat(OFFSETS, 2)[::2],
        np.array(OFFSETS[::-1])[::-1],
        torch.tensor(OFFSETS, dtype=torch.int16),
        torch.tensor(np.repeat(OFFSETS, 2))[::2],
    ],
)
def test_bounds_of_any_kind(offsets):
    assert tilepool.segment_reduce(X, "sum", offsets=offsets).tolist() == [4, 0, 19]
    y = tilepool.segment_reduce(X, "sum", starts=np.int32(OFFSETS[:-1]), ends=offsets[1:])
    assert y.tolist() == [4, 0, 19]


@pytest.mark.usefixtures("generic_kernels")
def test_the_options_of_pool():
    def reduced(x, op=None, **options):
        return tilepool.segment_reduce(x, op, offsets=OFFSETS, **options).tolist()

    assert reduced(X, "avg", mask=X != 1) == [3, 0, 6]
    assert reduced(np.ma.masked_less(X, 4), "avg") == [None, None, 6]
    assert reduced(np.where(X == 1, np.nan, X), "sum", nan="omit") == [3, 0, 18]
    assert reduced(X, "max", min_count=3, fill=-1) == [-1, -1, 9]
    assert reduced(X, "sum", scale=2, clamp=(1, 30)) == [8, 1, 30]
    assert reduced(X, "sum", blend=1, out=np.ones(3, np.float32)) == [5, 1, 20]
    assert reduced(np.full(6, 200, np.uint8), "sum") == [400, 0, 800]
    assert reduced(np.uint8(X), "mean", dtype=float) == [2, 0, 4.75]
    assert reduced(X.tolist(), "count") == [2, 0, 4]


@pytest.mark.usefixtures("generic_kernels")
@pytest.mark.parametrize("dtype", ["u1", "i8", "bool"])
def test_a_mean_or_norm_of_integers_is_f64(dtype):
    x = np.array([0, 1, 1, 1], dtype)
    for op, right in (("mean", [0.5, 1]), ("AVG", [0.5, 1]), ("lp", [1, 2**0.5])):
        assert_allclose(tilepool.segment_reduce(x, op, offsets=[0, 2, 4]), right, strict=True)
    assert tilepool.segment_reduce(x, "mean", offsets=[1, 4], dtype=dtype).dtype == dtype


@pytest.mark.usefixtures("generic_kernels")
def test_results_that_overlap_across_runs_are_refused():
    def reduced(x, **results):
        return tilepool.segment_reduce(x, "max", offsets=[0, 2, 4], axis=3, **results)

    v = np.arange(108).reshape(3, 3, 3, 4)[:, ::2, ::2]
    x, shifted, before = v[:2], v[1:, ..., :2], v.copy()
    with pytest.raises(ValueError, match="out overlaps x"):
        reduced(x, out=shifted)
    with pytest.raises(ValueError, match="indices overlaps x"):
        reduced(x, indices=shifted)
    assert_array_equal(v, before)
    repeated = np.lib.stride_tricks.as_strided(np.zeros(8, int), shifted.shape, (0, 32, 16, 8))
    with pytest.raises(ValueError, match=r"out .* overlaps itself"):
        reduced(x, out=repeated)
    v = np.zeros((3, 3, 3, 4))[:, ::2, ::2]
    with pytest.raises(ValueError, match="out overlaps dy"):
        segment_reduce_grad(v[:2, ..., :2], None, "sum", offsets=[0, 2, 4], axis=3, out=v[1:])


def test_a_variance_and_an_own_operation():
    assert tilepool.segment_reduce(X, "var", offsets=OFFSETS, ddof=1)[0] == 2
    assert tilepool.segment_reduce(X, offsets=OFFSETS, op_file=OPS / "range.h")[2] == 8


@pytest.mark.usefixtures("generic_kernels")
def test_indices_count_along_the_axis_in_any_type():
    x = torch.arange(200.0).expand(2, 200).T.contiguous()
    y, places = tilepool.segment_reduce(
        x, "max", offsets=[3, 3, 200], indices=True, index_type="u8"
    )
    assert isinstance(y, torch.Tensor) and places.tolist() == [[255, 255], [199, 199]]


@pytest.mark.usefixtures("generic_kernels")
def test_no_tokens_and_no_ranges():
    nothing = np.empty((0, 2), np.float32)
    y, places = tilepool.segment_reduce(nothing, "min", offsets=[0, 0], indices=True)
    assert (y.tolist(), places.tolist()) == ([[np.inf] * 2], [[-1] * 2])
    assert tilepool.segment_reduce(X, "sum", offsets=[4]).shape == (0,)
    assert tilepool.segment_reduce(nothing, "sum", starts=[], ends=[]).shape == (0, 2)
    assert_array_equal(segment_reduce_grad(X[:0], X, "sum", offsets=[4]), X * 0)


@pytest.mark.usefixtures("new_context")
def test_batches_of_ever_new_sizes_share_a_few_plans():
    rng = np.random.default_rng(0)
    for _ in range(100):
        offsets = np.cumsum(rng.integers(10, 30, rng.integers(18, 34)))
        x = np.ones((offsets[-1], 8), np.float32)
        y = tilepool.segment_reduce(x, "sum", offsets=offsets)
        assert_array_equal(y[:, 7], np.diff(offsets))
    assert _plans.forward_plan.cache_info().currsize == 2  # for 512 and 1,024 tokens


def test_bounds_on_a_gpu_are_not_read(monkeypatch):
    """Here DLPack only says that they are on one."""
    view = _native.view

    def bounds_on_a_gpu(capsule):
        device, *rest = view(capsule)
        return 2 if rest[1] == 0 else device, *rest

    monkeypatch.setattr(_native, "view", bounds_on_a_gpu)
    with pytest.raises(ValueError, match="offsets is on cuda:0, but the other arrays are on cpu"):
        tilepool.segment_reduce(X, "sum", offsets=[9, -9])


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"offsets": [0, 4, 3]}, ValueError, r"offsets\[2\] is 3, after 4"),
        ({"offsets": [-1, 4]}, ValueError, r"offsets\[0\] is -1"),
        ({"offsets": [7]}, ValueError, r"offsets\[0\] is 7"),
        ({"offsets": np.uint32([0, 2**32 - 1])}, ValueError, r"offsets\[1\] is 4294967295"),
        ({"starts": [0, 1], "ends": [2, 7]}, ValueError, r"ends\[1\] is 7"),
        ({"starts": [0, 4], "ends": [2, 3]}, ValueError, r"ends\[1\] is 3, before starts\[1\]"),
        ({"starts": [0], "ends": [2, 3]}, ValueError, "starts has 1 elements and ends has 2"),
        ({"offsets": []}, ValueError, "offsets is empty"),
        ({"offsets": [[0, 1]]}, ValueError, "offsets has shape"),
        ({"offsets": [0.0, 1.0]}, TypeError, "offsets holds f64"),
        ({"offsets": "ab"}, TypeError, "offsets"),
        ({}, TypeError, "got none of them"),
        ({"offsets": [0], "ends": [0]}, TypeError, "got offsets and ends"),
        ({"offsets": OFFSETS, "axis": 1}, ValueError, "axis has 1, but x has 1 axis"),
        ({"lengths": [2, 4]}, TypeError, "pass offsets"),
        ({"offsets": OFFSETS, "window": 2}, TypeError, "'window' is not a keyword"),
        ({"offsets": OFFSETS, "out": X[:2] * 0}, ValueError, r"must have \(3,\)"),
        ({"offsets": OFFSETS, "out": X[:3]}, ValueError, "cannot be done in place"),
        ({"offsets": OFFSETS, "mask": [True] * 5}, ValueError, r"x has shape \(6,\)"),
        ({"offsets": OFFSETS, "blend": 1}, ValueError, "needs out="),
        ({"offsets": OFFSETS, "op": None}, TypeError, "op is None"),
    ],
)
def test_refusals(arguments, error, message):
    with pytest.raises(error, match=message):
        tilepool.segment_reduce(X, **{"op": "sum", **arguments})
