"""A Dask array gives what the whole array does, with any chunks."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import dask.array
import distributed
import numpy as np
import pytest
import tilepool
import xarray
from layouts import generators
from numpy.testing import assert_allclose, assert_array_equal

OPS = Path(__file__).parents[2] / "examples/ops"
MODES = ["reflect", "mirror", "nearest", "wrap", "constant"]
X = np.random.default_rng(0).normal(size=(40, 30)).astype(np.float32)


def random_chunks(rng, extent):
    """Some are empty."""
    cuts = np.sort(rng.integers(0, extent + 1, rng.integers(0, 6)))
    return tuple(np.diff([0, *cuts, extent]).tolist())


def random_rolling(rng):
    window = int(rng.choice([1, 2, 3, 6, 11, 40]))
    least, center = int(rng.integers(1, window + 1)), bool(rng.integers(2))
    op, axis = rng.choice(["mean", "count"]), int(rng.integers(-2, 2))
    return partial(
        tilepool.rolling, window=window, op=op, axis=axis, min_count=least, center=center
    )


def random_box_filter(rng):
    size, mode = rng.choice([1, 2, 3, 6, 11, 40], 2), rng.choice(MODES, 2).tolist()
    return partial(tilepool.box_filter, size=size, mode=mode, cval=3)


def random_block_reduce(rng):
    return partial(tilepool.block_reduce, block=rng.choice([1, 2, 3, 7, 40], 2))


@pytest.mark.parametrize("random_call", [random_rolling, random_box_filter, random_block_reduce])
def test_any_chunks(random_call):
    for rng in generators(30):
        x = rng.normal(size=rng.integers(0, 30, 2))
        x = np.where(x > 2, np.nan, x) if rng.integers(2) else np.int16(x * 100)
        chunks = tuple(random_chunks(rng, extent) for extent in x.shape)
        call = random_call(rng)
        lazy, right = call(dask.array.from_array(x, chunks)), call(x)
        assert (lazy.shape, lazy.dtype) == (right.shape, right.dtype)
        computed = lazy.compute(scheduler="synchronous")
        assert_allclose(computed, right, atol=1e-12, strict=True, err_msg=f"{call} {chunks}")


def test_nothing_is_computed_until_it_is_asked_for():
    def unreadable(chunk):
        raise OSError("a chunk was read")

    x = dask.array.ones((10**6, 10**5), chunks=10**5).map_blocks(unreadable, meta=X[:0, :0])
    y = tilepool.rolling(xarray.DataArray(x), 9, axis=0)
    y = tilepool.block_reduce(tilepool.box_filter(y, 5, "max"), 7)
    assert isinstance(y, dask.array.Array) and y.shape == (142858, 14286)


def test_bad_arguments_are_refused_at_once():
    x = dask.array.from_array(X, 10)
    with pytest.raises(ValueError, match="op='median'"):
        tilepool.box_filter(x, 3, "median")
    with pytest.raises(TypeError, match="no out="):
        tilepool.rolling(x, 3, out=X * 0)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        tilepool.block_reduce(x[x > 0], 3)
    with pytest.raises(ValueError, match="unknown size on axis 0"):
        tilepool.rolling(x[x[:, 0] > 0], 3, axis=1)


def test_a_function_that_cannot_be_lazy_refuses():
    x = dask.array.from_array(X, 10)
    for lazy in (x, xarray.DataArray(x)):
        with pytest.raises(TypeError, match="x is a Dask array"):
            tilepool.segment_reduce(lazy, "sum", offsets=[0, 40])
    with pytest.raises(TypeError, match="mask is a Dask array"):
        tilepool.segment_reduce(X, "sum", offsets=[0, 40], mask=x > 0)
    with pytest.raises(TypeError, match="x is a Dask array"):
        tilepool.roi_align(x[None, None], [[0, 1, 1, 4, 4]], 2)


def test_a_cluster_needs_no_file_of_an_own_operation(tmp_path):
    file = tmp_path / "range.h"
    file.write_text((OPS / "range.h").read_text())
    x = dask.array.from_array(X, (10, 30))
    lazy = tilepool.block_reduce(tilepool.box_filter(x, 4, mode="wrap", op_file=file), 3, "max")
    file.unlink()
    high, low = (tilepool.box_filter(X, 4, op, mode="wrap") for op in ("max", "min"))
    cluster = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.Client(host="127.0.0.1", **cluster):
        assert_array_equal(lazy.compute(), tilepool.block_reduce(high - low, 3, "max"))


def test_dask_is_optional():
    program = "import sys, tilepool; tilepool.block_reduce([], 2); sys.exit('dask' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
