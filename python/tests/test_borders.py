"""pool's borders, least counts and moments, against numpy."""

import numpy as np
import pytest
import tilepool
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

X = np.float32([[[3, 1, 4, 1.5, 5]]])
GAPS = np.float32([[[3, np.nan, 4, 1, np.nan, np.nan]]])
NUMPY_MODES = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge", "wrap": "wrap"}

pytestmark = pytest.mark.filterwarnings("error")


def values(array):
    return array.ravel().tolist()


@pytest.mark.parametrize("border", NUMPY_MODES)
def test_a_border_wider_than_the_axis(border):
    flags = {"window": 3, "stride": 1, "pad": 7, "border": border}
    read = sliding_window_view(np.pad(np.arange(5), 7, NUMPY_MODES[border]), 3)
    y, places = tilepool.pool(X, op="max", indices=True, **flags)
    assert values(y) == values(X.ravel()[read].max(1))
    assert values(X.ravel()[places]) == values(y)
    assert tilepool.output_shape(X.shape, **flags) == y.shape

    dx = tilepool.pool_grad(np.ones_like(y), indices=places, shape=X.shape, op="max", **flags)
    assert values(dx) == values(np.bincount(places.ravel(), minlength=5))
    dx = tilepool.pool_grad(np.ones_like(y), shape=X.shape, op="sum", **flags)
    assert values(dx) == values(np.bincount(read.ravel()))


@pytest.mark.parametrize("border", [3.5, "3.5", np.float32(3.5)])
def test_a_selected_constant_has_no_index(border):
    y, places = tilepool.pool(X, window=2, stride=1, pad=1, border=border, indices=True)
    assert (values(y), values(places)) == ([3.5, 3, 4, 4, 5, 5], [-1, 0, 2, 2, 4, 4])


def test_a_border_is_real_beside_masked_elements():
    x = np.ma.masked_less(X, 4)
    flags = {"op": "avg", "window": 2, "stride": 1, "pad_before": 1}
    assert values(tilepool.pool(x, border="wrap", **flags)) == [5, None, 4, 4, 5]
    assert values(tilepool.pool(x, border=0, **flags)) == [0, None, 4, 4, 5]


def test_a_window_below_the_least_count_has_no_index_and_no_gradient():
    flags = {"window": 2, "nan": "omit", "min_count": 2}
    y, places = tilepool.pool(GAPS, indices=True, fill=-9, **flags)
    assert (values(y), values(places)) == ([-9, 4, -9], [-1, 2, -1])
    y = tilepool.pool(GAPS, op="avg", **flags)
    assert_array_equal(y.ravel(), [np.nan, 2.5, np.nan])
    dx = tilepool.pool_grad(np.ones_like(y), GAPS, op="avg", **flags)
    assert values(dx) == [0, 0, 0.5, 0.5, 0, 0]


def test_a_fill_need_only_fit_out():
    y = tilepool.pool(np.uint8(X), window=2, pad_after=1, min_count=2, out=np.zeros((1, 1, 3)))
    assert_array_equal(y.ravel(), [3, 4, np.nan])


def test_count():
    assert values(tilepool.pool(GAPS, op="count", window=2, nan="omit")) == [1, 2, 0]


@pytest.mark.parametrize(("op", "ddof"), [("var", 1), ("std", 0)])
def test_moments_far_from_zero(op, ddof):
    x = X + 10_000
    right = getattr(sliding_window_view(x.astype("f8"), 3, -1), op)(-1, ddof=ddof)
    assert_allclose(tilepool.pool(x, op=op, window=3, stride=1, ddof=ddof), right, 1e-3)


def test_the_gradient_of_a_variance():
    dx = tilepool.pool_grad(X[..., :1] * 0 + 1, X, op="var", window="global", ddof=1)
    assert_allclose(dx, (X - X.mean()) / 2, atol=1e-6)


@pytest.mark.parametrize(
    ("x", "flags", "message"),
    [
        (X, {"border": "edge"}, "border='edge'"),
        (X, {"min_count": -1}, "min_count=-1"),
        (X, {"op": "var", "ddof": -1}, "ddof=-1"),
        (np.uint8(X), {"border": 300}, "300"),
        (np.uint8(X), {"min_count": 2}, "needs a fill"),
    ],
)
def test_refusals(x, flags, message):
    with pytest.raises(ValueError, match=message):
        tilepool.pool(x, window=3, pad=1, **flags)
