"""Masks, endings, unpooling, the integers and own operations, on arrays."""

from pathlib import Path

import numpy as np
import pytest
import tilepool
import torch

OPS = Path(__file__).parents[2] / "examples/ops"
X = np.float32([[[1, np.nan, 4, 2, 9, 7]]])
REAL = np.array([[[True, False, True, True, False, False]]])
SCALED_SUM = """
OP_PARAMETERS(gain, bias);
OP_FACTS(adds);
TP_FN tp_pack op_lift(const tp_args *a, tp_pack x) { return x * tp_parameter(a, gain); }
TP_FN tp_pack op_finish(const tp_args *a, tp_pack window) { return window + tp_parameter(a, bias); }
"""

pytestmark = pytest.mark.filterwarnings("error")


def values(array):
    return array.ravel().tolist()


@pytest.mark.parametrize(
    ("x", "mask"),
    [
        (X, REAL),
        (X, REAL * np.uint8(128)),
        (X, REAL * np.int8(-128)),
        (X, REAL * np.int64(2**40)),
        (X, REAL * np.uint16(256)),
        (torch.tensor(X), torch.tensor(REAL) * 256),
        (X, np.repeat(REAL, 2, -1)[..., ::2]),
        (torch.tensor(X), torch.tensor(REAL)),
        (np.ma.array(X, mask=~REAL), None),
        (np.ma.masked_invalid(X), np.uint8([[[2, 2, 2, 2, 0, 0]]])),
    ],
    ids=[
        "bool",
        "u8",
        "i8",
        "i64",
        "u16",
        "tensor of i64",
        "strided",
        "tensor",
        "masked array",
        "both",
    ],
)
def test_a_masked_tap_is_padding(x, mask):
    y = tilepool.pool(x, mask=mask, op="avg", window=2)
    assert values(y) == [1, 3, None if np.ma.isMaskedArray(x) else 0]
    assert values(tilepool.pool_grad(y + 1, x, mask=mask, op="avg", window=2)) == [2, 0, 2, 2, 0, 0]


WINDOWS = {
    "sliding": {"window": 2},
    "only padding": {"window": 2, "stride": 2, "pad_before": 2, "dilation": (1, 2)},
    "ceil": {"window": 3, "rounding": "ceil"},
    "adaptive": {"adaptive": (2, 3)},
    "global": {"window": "global"},
}


@pytest.mark.parametrize("window", WINDOWS.values(), ids=WINDOWS)
@pytest.mark.parametrize("op", ["max", "avg", "sum"])
@pytest.mark.parametrize("share", [0, 0.8])
@pytest.mark.usefixtures("generic_kernels")
def test_a_masked_array_is_masked_where_a_window_has_no_real_tap(op, window, share):
    random = np.random.default_rng(0)
    data, shared = random.integers(0, 9, (2, 3, 4, 5), "i2"), np.arange(2).reshape(2, 1, 1, 1)
    x = np.ma.array(data, mask=random.random(data.shape) < share, fill_value=-7)
    for mask, real in ((None, ~x.mask), (shared, ~x.mask & (shared != 0))):
        y = tilepool.pool(x, mask=mask, op=op, shift=1, **window)
        counts = tilepool.pool(real.astype("f4"), op="sum", **window)
        assert y.mask.tolist() == (counts == 0).tolist()
        assert y.data.tolist() == tilepool.pool(data, mask=real, op=op, shift=1, **window).tolist()
        assert op == "sum" or y.fill_value == -7


@pytest.mark.usefixtures("generic_kernels")
def test_a_masked_array_and_out():
    x, plain = np.ma.array(X, mask=~REAL), np.zeros((1, 1, 3), np.float32)
    y = tilepool.pool(x, window=2, out=plain)
    assert values(y) == [1, 4, None] and np.shares_memory(y, plain)
    assert tilepool.pool(x[..., ::-1], window=2, out=y) is y and values(y) == [None, 4, 1]
    with pytest.raises(TypeError, match="masked elements"):
        tilepool.pool(x, window=2, out=y, blend=1)


@pytest.mark.usefixtures("generic_kernels")
def test_a_masked_result_may_go_back_only_with_its_own_mask():
    x = np.ma.array(X, mask=~REAL)
    y, indices = tilepool.pool(x, window=2, indices=True)
    assert values(tilepool.unpool(y, indices, shape=x.shape, window=2)) == [1, 0, 4, 0, 0, 0]
    assert values(tilepool.pool_grad(y, x, window=2)) == [1, 0, 4, 0, 0, 0]
    by_indices = {"indices": indices, "shape": x.shape, "window": 2}
    assert values(tilepool.pool_grad(np.ones_like(y), **by_indices)) == [1, 0, 1, 0, 0, 0]
    y[0, 0, 0] = np.ma.masked
    with pytest.raises(TypeError, match="masked elements"):
        tilepool.pool_grad(y, **by_indices)
    with pytest.raises(TypeError, match="masked elements"):
        tilepool.unpool(y, indices, shape=x.shape, window=2)
    with pytest.raises(TypeError, match="masked elements"):
        tilepool.pool_grad(y, x, window=2)


@pytest.mark.usefixtures("generic_kernels")
@pytest.mark.parametrize("mask", [np.ma.nomask, [1, 0, 0, 0, 0, 0]])
def test_a_masked_array_is_masked_where_only_omitted_nan_is_left(mask):
    x = np.ma.array(np.float32([[[np.nan, np.nan, np.nan, 2, 9, 7]]]), mask=mask)
    flags = {"op": "avg", "window": 2, "nan": "omit"}
    assert values(tilepool.pool(x, out_type="i32", **flags)) == [None, 2, 8]
    assert values(tilepool.pool_grad(tilepool.pool(x, **flags), x, **flags)) == [0, 0, 0, 2, 4, 4]


def test_a_mask_shared_by_channels_that_are_last():
    x = np.arange(24, dtype=np.float32).reshape(2, 4, 3).transpose(0, 2, 1)
    mask = np.arange(4) < np.reshape([2, 3], (2, 1, 1))
    y, indices = tilepool.pool(x, mask=mask, window="global", indices=True)
    assert values(y) == [3, 4, 5, 18, 19, 20] and values(indices) == [1, 1, 1, 2, 2, 2]


def test_omitting_nan():
    flags = {"op": "avg", "window": 2, "nan": "omit"}
    y = tilepool.pool(X, **flags)
    assert values(y) == [1, 3, 8]
    assert values(tilepool.pool_grad(y, X, **flags)) == [1, 0, 1.5, 1.5, 4, 4]


@pytest.mark.usefixtures("generic_kernels")
def test_a_window_of_only_nan_stays_missing():
    x = np.float32([[[np.nan, np.nan, 20, 22]]])
    for op, right in {"avg": [np.nan, 21], "min": [np.nan, 20], "sum": [0, 42]}.items():
        np.testing.assert_array_equal(tilepool.pool(x, op=op, window=2, nan="omit")[0, 0], right)


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
@pytest.mark.usefixtures("generic_kernels")
def test_a_sum_of_integers_widens_unless_its_type_is_named(dtype):
    top = 1 if dtype == "?" else min(np.iinfo(dtype).max, 2**61 + 1)
    x, wide = np.full((1, 1, 3), top, dtype), "u8" if dtype == "u8" else "i8"
    y = tilepool.pool(x, op="sum", window=3)
    assert y.dtype == wide and y.item() == 3 * top
    assert tilepool.pool(torch.from_numpy(x), op="sum", window=3).tolist() == y.tolist()
    assert tilepool.pool(x, op="sumsq", window=3).item() == min(3 * top**2, np.iinfo(wide).max)
    for op in ("avg", "max"):
        y = tilepool.pool(x, op=op, window=3)
        assert y.dtype == dtype and y.item() == top
    for named in ({"out_type": np.int8}, {"out": np.empty((1, 1, 1), np.int8)}):
        assert tilepool.pool(x, op="sum", window=3, **named).item() == min(3 * top, 127)


@pytest.mark.usefixtures("generic_kernels")
def test_any_byte_but_0_is_true():
    x = np.uint8([[[255, 0, 2, 0]]]).view(bool)
    assert tilepool.pool(x, op="sum", window=4).item() == 2
    assert tilepool.pool(x, op="avg", window=4, out_type=np.float32).item() == 0.5


def test_endings():
    x, out = np.nan_to_num(X), np.float32([[[10, 20, 30]]])
    flags = {"window": 2, "scale": 0.5, "shift": -1, "clamp": (0, np.inf)}
    assert values(tilepool.pool(x, **flags)) == [0, 1, 3.5]
    assert values(tilepool.pool(x, out=out, blend=-1, **flags)) == [-10, -19, -26.5]
    dx = np.ones_like(x)
    tilepool.pool_grad(out, out=dx, op="sum", window=2, scale=2, blend=3)
    assert values(dx) == [-17, -17, -35, -35, -50, -50]


@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [("i2", -32768, -32767), ("u2", 65534, 65535), ("i8", 2**53, 2**53 + 1), ("?", False, True)],
)
def test_selecting_and_unpooling_integers_is_exact(dtype, low, high):
    x = np.array([[[low, high, low, low]]], dtype)
    y, indices = tilepool.pool(x, window=2, indices=True)
    back = tilepool.unpool(y, indices, shape=x.shape, window=2)
    assert y.dtype == back.dtype == x.dtype and values(back) == [0, high, low, 0]
    tensor, _ = tilepool.pool(torch.from_numpy(x), window=2, indices=True)
    assert values(tensor) == [high, low] and tensor.numpy().dtype == x.dtype


def test_unpooling_keeps_the_last_and_writes_nothing_for_a_bad_index():
    y, out = np.float32([[[5, 6, 7]]]), np.full((1, 1, 4), 9, np.float32)
    with pytest.raises(ValueError, match=r"indices\[0, 0, 2\] is 1"):
        tilepool.unpool(y, np.int64([[[1, 1, 1]]]), out=out, window=2, stride=1)
    assert values(out) == [9] * 4
    assert tilepool.unpool(y, np.int64([[[1, 1, -1]]]), out=out, window=2, stride=1) is out
    assert values(out) == [0, 6, 0, 0]


@pytest.mark.parametrize("mode", ["plane", "flat"])
@pytest.mark.usefixtures("generic_kernels")
def test_a_bad_index_in_the_last_of_many_samples(mode):
    x, flags = np.ones((5, 2, 8192), np.float32), {"window": 2, "index_mode": mode}
    y, indices = tilepool.pool(x, indices=True, **flags)
    assert tilepool.unpool(y, indices, shape=x.shape, **flags).sum() == y.size
    indices[4, 1, -1] -= 1
    with pytest.raises(ValueError, match=r"indices\[4, 1, 4095\]"):
        tilepool.unpool(y, indices, shape=x.shape, **flags)


@pytest.mark.parametrize("mode", ["window", "flat", "offset", "sample"])
@pytest.mark.usefixtures("generic_kernels")
def test_a_gradient_refuses_indices_of_another_mode(mode):
    x, out = np.random.default_rng(0).random((2, 3, 4, 4), "f4"), np.full((2, 3, 4, 4), 9, "f4")
    y, indices = tilepool.pool(x, window=2, indices=True, index_mode=mode)
    with pytest.raises(ValueError, match="outside its own window"):
        tilepool.pool_grad(np.ones_like(y), indices=indices, out=out, window=2)
    assert (out == 9).all()
    tilepool.pool_grad(np.ones_like(y), indices=indices, out=out, window=2, index_mode=mode)
    assert out.sum() == y.size


def test_an_own_operation_and_its_gradient():
    x, flags = np.float32([[[1e4, 1e4, 0, -1e4]]]), {"op_file": OPS / "logsumexp.h", "window": 2}
    y = tilepool.pool(x, **flags)
    assert y.shape == tilepool.output_shape(x.shape, **flags)
    assert values(y) == pytest.approx([1e4 + np.log(2), 0])
    assert values(tilepool.pool_grad(np.ones_like(y), x, **flags)) == [0.5, 0.5, 1, 0]


def test_parameters_edits_and_mistakes(tmp_path):
    x, file = np.float32([[[1, 2]]]), tmp_path / "my --op.h"
    flags = {"op_file": str(file), "window": 2}
    file.write_text(SCALED_SUM)
    assert tilepool.pool(x, op_parameters=(0.5, 10), **flags).item() == 11.5
    assert tilepool.pool(x, op_parameters=(2, 0), **flags).item() == 6
    assert tilepool.output_shape(x.shape, **flags) == (1, 1, 1)
    with pytest.raises(ValueError, match="bias is not given"):
        tilepool.pool(x, op_parameters=2, **flags)
    gain = torch.tensor(0.5, requires_grad=True)
    assert tilepool.pool(x, op_parameters=(gain.detach(), 10), **flags).item() == 11.5
    with pytest.raises(ValueError, match="op_parameters requires grad"):
        tilepool.pool(x, op_parameters=(gain, 10), **flags)
    with pytest.raises(ValueError, match="no slope"):
        tilepool.pool_grad(x[..., :1], x, op_parameters=(2, 0), **flags)
    file.write_text(SCALED_SUM.replace("x *", "y *"))
    with pytest.raises((ValueError, RuntimeError), match=r"op\.h:4"):
        tilepool.pool(x, op_parameters=(2, 0), **flags)
