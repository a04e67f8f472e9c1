"""rolling, box_filter and block_reduce, against bottleneck, pandas, SciPy and numpy."""

import tracemalloc
from pathlib import Path

import bottleneck
import numpy as np
import pandas
import pytest
import tilepool
import torch
import xarray
from layouts import generators, scrambled
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from tilepool._along import operand
from tilepool._folding import Window, fold

OPS = Path(__file__).parents[2] / "examples/ops"
MODES = ["reflect", "mirror", "nearest", "wrap", "constant"]
FILTERS = {
    "max": ndimage.maximum_filter,
    "min": ndimage.minimum_filter,
    "mean": ndimage.uniform_filter,
}
X = np.float32([[3, 1, 4, 1, 5], [9, 2, 6, 5, 3]])
CALLS = [
    lambda x, **options: tilepool.rolling(x, 2, **options),
    lambda x, **options: tilepool.box_filter(x, 2, **options),
    lambda x, **options: tilepool.block_reduce(x, 2, **options),
]

pytestmark = pytest.mark.filterwarnings("error")


def random_array(rng, dtype, most_axes=6):
    rank = rng.integers(1, most_axes + 1)
    shape = rng.integers(1, {1: 60, 2: 24, 3: 10}.get(rank, 5), rank)
    values = rng.normal(50, 10, shape)
    return values > 50 if dtype == "bool" else values.astype(dtype)


def random_axes(rng, rank):
    """Some of them, in any order, and counted from either end."""
    axes = rng.permutation(rank)[: rng.integers(1, rank + 1)]
    return [int(axis - rank * rng.integers(2)) for axis in axes]


def with_gaps(rng, x):
    return np.where(rng.random(x.shape) < 0.25, np.nan, x) if x.dtype.kind == "f" else x


# ---- rolling ----


def test_rolling_is_bottlenecks():
    for rng in generators(80):
        x = with_gaps(rng, random_array(rng, rng.choice(["f8", "f4", "i4", "i8"]), 5))
        axis = int(rng.integers(-x.ndim, x.ndim))
        window = int(rng.integers(1, x.shape[axis] + 1))
        least = int(rng.integers(1, window + 1)) if rng.integers(3) else None
        op = rng.choice(["mean", "sum", "max", "min"])
        right = getattr(bottleneck, f"move_{op}")(x.astype("f8"), window, least, axis)
        y = tilepool.rolling(scrambled(rng, x), window, op, axis=axis, min_count=least)
        assert y.dtype == bottleneck.move_sum(x, window, axis=axis).dtype
        assert_allclose(y, right, 1e-5, 1e-4)


@pytest.mark.parametrize("op", ["mean", "sum", "max"])
def test_rolling_is_pandas_even_past_the_axis(op):
    for rng in generators(20):
        series = pandas.Series(with_gaps(rng, rng.normal(size=rng.integers(1, 25))))
        window, center = int(rng.integers(1, 35)), bool(rng.integers(2))
        least = int(rng.integers(0, window + 1)) // int(rng.integers(1, 4))
        right = getattr(series.rolling(window, least, center), op)()
        y = tilepool.rolling(series, window, op, min_count=least, center=center)
        assert_allclose(y, right, 1e-6, 1e-7, err_msg=f"{window=} {least=} {center=}")


def test_rolling_deviations_and_counts():
    """No generic kernel has var or std, so this keeps to one layout."""
    rng = np.random.default_rng(0)
    series = pandas.Series(with_gaps(rng, rng.normal(size=50)))
    y = tilepool.rolling(series, 4, "std", min_count=1, center=True, ddof=1)
    assert_allclose(y, series.rolling(4, 1, center=True).std())
    counts = tilepool.rolling(series, 4, "count", min_count=0)
    assert_array_equal(counts, series.rolling(4, 0).count(), strict=True)
    assert_array_equal(tilepool.rolling(series, 4, "count"), np.where(counts == 4, 4, np.nan))


def test_rolling_forgets_what_has_left_the_window():
    x = np.float32([1e30, np.inf, *[1] * 300])
    assert_array_equal(tilepool.rolling(x, 100)[101:], 1)


def test_rolling_integers_and_masked_arrays():
    assert_array_equal(tilepool.rolling([True, False, True], 2, "sum"), [np.nan, 1, 1])
    assert tilepool.rolling([1, 2, 3], 10**15, "sum", min_count=1, dtype=int).tolist() == [1, 3, 6]
    assert tilepool.rolling([1, 2, 3], 2, "max", dtype="i2", fill=-1).tolist() == [-1, 2, 3]
    masked = np.ma.masked_equal(np.int16([4, -99, -99, 2, 6]), -99)
    assert_array_equal(tilepool.rolling(masked, 2, min_count=1), [4, 4, np.nan, 2, 4])


# ---- box_filter ----


def test_box_filter_is_scipys():
    for rng in generators(120):
        x = random_array(rng, rng.choice(["f8", "f4", "u1", "i2", "bool"]))
        op = rng.choice(["max", "min"] if x.dtype == bool else list(FILTERS))
        axes = random_axes(rng, x.ndim)
        size = rng.choice([1, 2, 3, 4, 7], len(axes))
        mode = rng.choice(MODES, len(axes)).tolist() if rng.random() < 0.2 else rng.choice(MODES)
        cval = 1 if x.dtype == bool else 70
        # In f64, since SciPy truncates a mean of integers after each axis.
        right = FILTERS[op](x.astype("f8"), size, mode=mode, cval=cval, axes=axes)
        y = tilepool.box_filter(scrambled(rng, x), size, op, axes=axes, mode=mode, cval=cval)
        assert y.dtype == x.dtype
        if x.dtype.kind == "f":
            assert_allclose(y, right, 1e-5)
        else:
            assert_array_equal(y, right.round(9).round())


@pytest.mark.parametrize("dtype", ["u1", "f2"])
def test_several_passes_round_once(dtype):
    x = np.random.default_rng(0).integers(0, 250, (3, 4, 3, 2, 5)).astype(dtype)
    sums = ndimage.convolve(x.astype("i8"), np.ones((3,) * 5), mode="constant", cval=200)
    options = {"mode": "constant", "cval": 200}
    assert_array_equal(tilepool.box_filter(x, 3, "sum", dtype="i8", **options), sums)
    mean = sums / 3**5
    right = mean.round() if dtype == "u1" else mean.astype(dtype)
    assert_array_equal(tilepool.box_filter(x, 3, **options), right)
    out = np.ones(x.shape)
    assert tilepool.box_filter(x, 3, out=out, scale=2, blend=1, **options) is out
    assert_allclose(out, 2 * mean + 1)


def box_sums(x, cval):
    """Sums of 3x3 in Python's integers, where the rows wrap and the columns have a constant."""
    padded = np.full((len(x), x.shape[1] + 2), cval, object)
    padded[:, 1:-1] = x
    return sum(np.roll(padded, (i, j), (0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1))[:, 1:-1]


@pytest.mark.usefixtures("generic_kernels")
@pytest.mark.parametrize("dtype", ["i8", "u8"])
def test_several_passes_keep_64_bit_integers(dtype):
    x = np.random.default_rng(0).integers(2**53, 2**59, (4, 5), dtype)
    sums, options = box_sums(x, 2**55), {"mode": ["wrap", "constant"], "cval": 2**55}
    assert tilepool.box_filter(x, 3, "sum", **options).tolist() == sums.tolist()
    assert tilepool.box_filter(x, 3, **options).tolist() == ((sums + 4) // 9).tolist()
    odd = np.full((2, 2, 2, 2), 2**53 + 1, dtype)
    assert tilepool.block_reduce(odd, 2, dtype=dtype).item() == 2**53 + 1

    huge = np.full((2, 2, 2, 2), 2**62, dtype)
    assert tilepool.block_reduce(huge, 2, "sum", dtype="f8").item() == 2**66
    with pytest.raises(ValueError, match="partial sum fills 64 bits"):
        tilepool.box_filter(huge, 2)
    with pytest.raises(ValueError, match="partial block"):
        tilepool.block_reduce(np.ones((3, 3, 3, 3), dtype), 2, dtype=dtype)
    with pytest.raises(ValueError, match="so large a cval"):
        tilepool.box_filter(x, 3, mode=["constant", "wrap"], cval=2**53 - 1)


@pytest.mark.usefixtures("generic_kernels")
@pytest.mark.parametrize("dtype", ["u1", "i2", "i8", "u8"])
def test_cval_at_and_beyond_the_ends_of_a_type(dtype):
    x, low, high = np.array([5, 2, 7, 9], dtype), np.iinfo(dtype).min, np.iinfo(dtype).max

    def filtered(op, cval, x=x):
        return tilepool.box_filter(x, 3, op, mode="constant", cval=cval).tolist()

    for cval in (high, x.dtype.type(high), high + 1, np.inf):
        assert filtered("min", cval) == [2, 2, 2, 7]
    for cval in (low, low - 1, -np.inf):
        assert filtered("max", cval) == [5, 7, 9, 9]
    assert filtered("max", high) == filtered("max", high, torch.tensor(x)) == [high, 7, 9, high]
    assert filtered("min", low) == [low, 2, 2, low]
    assert filtered("mean", high)[0] == (high + 8) // 3
    assert filtered("count", np.inf) == [3] * 4
    for op, cval in (("max", high + 1), ("min", low - 1), ("mean", np.inf), ("max", np.nan)):
        with pytest.raises(ValueError, match="no element of x's type"):
            filtered(op, cval)
    with pytest.raises(ValueError, match="cval is inf"):  # the first window has nothing else
        filtered("min", np.inf, np.ma.masked_less(x, 6))
    with pytest.raises(ValueError, match="cval is 9007199254740993"):
        filtered("max", 2**53 + 1)


@pytest.mark.usefixtures("generic_kernels")
def test_the_largest_integer_as_cval_beside_another_mode():
    x, high = np.arange(12).reshape(3, 4), 2**63 - 1
    y = tilepool.box_filter(x, (2, 3), "max", mode=["wrap", "constant"], cval=high)
    assert y.tolist() == [[high, 10, 11, high], [high, 6, 7, high], [high, 10, 11, high]]


def test_axes_of_length_one_take_no_pass():
    x = np.random.default_rng(0).normal(size=(4, 4, 4, 1))
    assert_allclose(tilepool.block_reduce(x, 2, "std"), blocks_by_numpy(x, (2,) * 4, "std"))
    assert_allclose(tilepool.box_filter(x, 3, "std"), ndimage.generic_filter(x, np.std, 3))
    assert tilepool.box_filter([[2.0]], 3, "sum") == 18
    assert tilepool.box_filter([[9.0]], 3, mode="constant") == 1


@pytest.mark.parametrize("device", [None, "emu:gfx942"])
def test_local_deviation_of_a_photograph(device):
    x = np.random.default_rng(0).integers(0, 256, (9, 12, 3), np.uint8)
    y = tilepool.box_filter(x, (3, 4), "std", axes=(0, 1), device=device)
    assert_allclose(y, ndimage.generic_filter(x.astype("f8"), np.std, (3, 4, 1)), strict=True)


# ---- block_reduce ----


def blocks_by_numpy(x, blocks, op):
    shape = [-(-extent // block) for extent, block in zip(x.shape, blocks, strict=True)]
    parts = (
        x[tuple(slice(i * n, i * n + n) for i, n in zip(place, blocks, strict=True))]
        for place in np.ndindex(*shape)
    )
    return np.reshape([getattr(part, op)() for part in parts], shape)


def test_block_reduce_is_numpys():
    for rng in generators(100):
        x = random_array(rng, rng.choice(["f8", "f4", "i2", "i8", "bool"]))
        axes = random_axes(rng, x.ndim)
        block = rng.choice([1, 2, 3, 8], len(axes))
        op = rng.choice(["mean", "sum", "max", "min"])
        everywhere = np.ones(x.ndim, int)
        everywhere[axes] = block
        y = tilepool.block_reduce(scrambled(rng, x), block, op, axes=axes)
        assert_allclose(y, blocks_by_numpy(x, everywhere, op), 1e-4, strict=True)


def test_variance_of_blocks_of_integers():
    y = tilepool.block_reduce(np.uint8(X), 2, "var")
    assert_allclose(y, blocks_by_numpy(np.uint8(X), (2, 2), "var"), strict=True)


def test_missing_values_in_blocks():
    masked = np.ma.masked_less(X, 5)
    assert tilepool.block_reduce(masked, 2, axes=1).tolist() == [[None, None, 5], [9, 5.5, None]]
    y = tilepool.block_reduce(masked.filled(np.nan), 2, nan="omit", min_count=2)
    assert_array_equal(y, [[np.nan, 5.5, np.nan]])


# ---- All three ----


@pytest.mark.parametrize("call", CALLS)
def test_whatever_numpy_takes(call):
    record = np.zeros(X.shape, "u1,f4")
    record["f1"] = X
    kinds = X.astype(">f4"), record["f1"], pandas.DataFrame(X), xarray.DataArray(X), memoryview(X)
    for x in (*kinds, np.asfortranarray(X)):
        assert_array_equal(call(x), call(X), strict=True)
    assert_array_equal(call(X.tolist()), call(X))
    assert_array_equal(call(np.broadcast_to(X[0], (4, 5))), call(np.tile(X[0], (4, 1))))
    assert call(np.asfortranarray(np.ones((6, 6)))).flags.f_contiguous
    tensor = call(torch.tensor(X, dtype=torch.bfloat16), dtype=torch.float32)
    assert isinstance(tensor, torch.Tensor)
    assert_array_equal(tensor, call(X))


@pytest.mark.parametrize("call", CALLS)
def test_dtype_out_and_own_operations(call):
    for dtype in (np.float64, float, "f8", "float64", "f64"):
        assert_array_equal(call(X, dtype=dtype), call(X.astype("f8")), strict=True)
    out = scrambled(np.random.default_rng(0), np.zeros(call(X).shape))
    assert call(np.uint8(X), out=out) is out
    assert_array_equal(out, call(X))
    assert_array_equal(call(X, op_file=OPS / "range.h"), call(X, op="max") - call(X, op="min"))


def test_empty_arrays_and_scalars():
    for shape in ((0,), (3, 0), (0, 3)):
        x = np.empty(shape, np.int16)
        results = [(y.shape, y.dtype.name) for y in (call(x) for call in CALLS)]
        halved = tuple((n + 1) // 2 for n in shape)
        assert results == [(shape, "float64"), (shape, "int16"), (halved, "float64")]
    assert tilepool.box_filter(7, 3) == tilepool.block_reduce(7, 3) == 7


@pytest.mark.parametrize(
    ("shape", "axes", "folded", "strides", "runs"),
    [
        ((50, 6, 7), [0], (1, 42, 50), (1, 42), 1),  # a cube along time
        ((8, 9, 3), [0, 1], (1, 3, 8, 9), (1, 27, 3), 1),  # an RGB image
        ((2, 3, 8, 9), [2, 3], (1, 6, 8, 9), (72, 9, 1), 1),
        ((2, 8, 5, 9, 3), [1, 3], (2, 3, 8, 5, 9), (1, 135, 27, 3), 1),
        ((4, 5, 2, 6, 3, 7), [1, 3, 5], (4, 3, 5, 6, 7), (7, 252, 21, 1), 2),
    ],
)
def test_the_innermost_axis_becomes_c_or_w(shape, axes, folded, strides, runs):
    windows = tuple(Window(axis, shape[axis]) for axis in axes)
    folding = fold((operand(np.empty(shape), None).view,), windows, 3)
    (view,) = folding.views
    assert (view.shape, view.strides[1:], len(list(folding.offsets()))) == (folded, strides, runs)


def test_no_layout_is_copied():
    x = np.ones((12, 20, 12, 20, 12), np.float32)[::2, :, ::2, ::-1, ::2].transpose(3, 0, 4, 1, 2)
    out = tilepool.block_reduce(x, 3, "max", axes=(0, 3))
    tracemalloc.start()
    tilepool.block_reduce(x, 3, "max", axes=(0, 3), out=out)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes / 10


@pytest.mark.usefixtures("generic_kernels")
def test_an_out_that_overlaps_another_runs_part_of_x_is_refused():
    whole = np.random.default_rng(0).normal(size=(3,) * 7)
    x = whole[(slice(None), *[slice(None, None, 2)] * 6)]
    with pytest.raises(ValueError, match="out overlaps x"):
        tilepool.rolling(x[:2], 2, out=x[1:])
    right, between = tilepool.rolling(x, 2), whole[:, 1:2, ::2, ::2, ::2, ::2, ::2]
    assert_array_equal(tilepool.rolling(x[:, :1], 2, out=between), right[:, :1])


def test_a_warning_names_the_callers_line():
    with pytest.warns(UserWarning, match="ddof is ignored") as caught:
        tilepool.rolling(X, 2, ddof=1)
    assert caught[0].filename == __file__


FOUR = np.ones((2, 2, 2, 2))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: tilepool.rolling(X, 0), ValueError, "window has 0"),
        (lambda: tilepool.rolling(X, 2.0), TypeError, "window has 2.0"),
        (lambda: tilepool.rolling(X, 2, min_count=3), ValueError, "min_count is 3"),
        (lambda: tilepool.rolling(X, 2, axis=2), ValueError, "x has 2 axes"),
        (lambda: tilepool.rolling(X, 2, "median"), ValueError, "op='median'.* mean, avg, lp, var"),
        (lambda: tilepool.rolling([1], 2, dtype="i4"), ValueError, "i32 has no nan; pass a fill="),
        (lambda: tilepool.rolling([1], 2, dtype=int, fill=2**53 + 1), ValueError, "fill is 9007"),
        (lambda: tilepool.rolling(X.astype(object), 2), TypeError, "of object cannot be pooled"),
        (lambda: tilepool.rolling(np.zeros(3, "M8[s]"), 2), TypeError, "of datetime64.* astype"),
        (lambda: tilepool.rolling(X, 2, out=X.astype(">f8")), TypeError, "^out: .* byte order"),
        (lambda: tilepool.box_filter(FOUR, 2, out=FOUR.tolist()), TypeError, "^out: a list"),
        (lambda: tilepool.rolling(X, 2, np.mean), TypeError, "not a name"),
        (lambda: tilepool.rolling(X, 2, dtype=int), ValueError, "needs a fill"),
        (lambda: tilepool.rolling(X, 2, stride=2), TypeError, "'stride' is not a keyword"),
        (lambda: tilepool.rolling(X + 1j, 2), TypeError, "complex"),
        (lambda: tilepool.rolling(["a"], 1), TypeError, "x: an array of <U1 cannot be pooled"),
        (lambda: tilepool.rolling(X, 2, out=X), ValueError, "in place"),
        (lambda: tilepool.rolling(X, 2, out=X.T * 0), ValueError, r"must have \(2, 5\)"),
        (lambda: tilepool.rolling(X, 2, out=X * 0, dtype="f8"), TypeError, "out holds f32"),
        (lambda: tilepool.rolling(X, 2, device="cuda:0"), ValueError, "arrays are on cpu"),
        (lambda: tilepool.box_filter(X, (2, 2, 2)), ValueError, "one for each of the axes"),
        (lambda: tilepool.box_filter(X, 2, axes=(1, -1)), ValueError, "twice"),
        (lambda: tilepool.box_filter(X, 2, mode="edge"), ValueError, "mode has 'edge'"),
        (lambda: tilepool.box_filter([1], 2, mode="constant", cval=0.5), ValueError, "cval is"),
        (lambda: tilepool.box_filter(FOUR, 2, "std"), ValueError, "4 axes .* op='std'"),
        (lambda: tilepool.block_reduce(FOUR, 2, nan="omit"), ValueError, "go with nan"),
        (lambda: tilepool.block_reduce(X, 2, dtype="c8"), TypeError, "dtype is complex64"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
