"""tilepool.pool and its neighbours, on numpy and other DLPack arrays."""

import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tilepool
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

X = np.array([[[[1, 7, 2, 3], [4, 5, -6, 9]]]], np.float32)


def random(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def max_2x2(x):
    return sliding_window_view(x, (2, 2), (2, 3))[:, :, ::2, ::2].max((4, 5))


def channels_last(x):
    return np.moveaxis(np.ascontiguousarray(np.moveaxis(x, 1, -1)), -1, 1)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (dict(window=2), [7, 9]),
        (dict(op="Min", window="2x2", stride=None), [1, -6]),
        (dict(op="avg", window=[2, 2], divisor=2), [8.5, 4]),
        (dict(op="sum", window=(2, 2), stride=np.array([1, 1]), dilation=(1, 2)), [1, 24]),
        (dict(op="avg", window=2, pad_before=(0, 1), rounding="ceil"), [2.5, 2, 6]),
        (dict(op="lp", p=1.0, window="global"), [37]),
        (dict(op="max", adaptive=(1, np.int64(3))), [7, 7, 9]),
        (dict(window=2, block_shape="1x1,128x1,128x1,2x1", device="emu:gfx942"), [7, 9]),
    ],
)
def test_flags(flags, expected):
    assert_allclose(tilepool.pool(X, **flags).ravel(), expected, rtol=1e-6)


@pytest.mark.parametrize("dtype", ["f8", "f2", "i1", "u1", "i4"])
def test_types(dtype):
    y = tilepool.pool(abs(X).astype(dtype), window=2)
    assert y.dtype == dtype and y.ravel().tolist() == [7, 9]


def test_output_type_comes_from_the_flag_or_from_out():
    x = np.full((1, 1, 4), 100, np.int8)
    assert tilepool.pool(x, op="sum", window=4, out_type="i32").item() == 400
    assert tilepool.pool(x, op="sum", window=4, out=np.empty((1, 1, 1), np.int32)).item() == 400


@pytest.mark.usefixtures("generic_kernels")
def test_a_type_may_be_a_dtype():
    torch, x = pytest.importorskip("torch"), np.uint8([[[1, 2]]])
    for dtype in (np.float64, np.dtype("f8"), float, torch.float64):
        y = tilepool.pool(x, op="avg", window=2, out_type=dtype, compute_type=dtype)
        assert y.dtype == np.float64 and y.item() == 1.5
    assert tilepool.pool(x, window=2, indices=True, index_type=np.int32)[1].dtype == np.int32
    assert tilepool.pool(torch.tensor(x), window=2, out_type=torch.bfloat16).dtype == torch.bfloat16
    # To numpy, "i8" has eight bytes.
    assert tilepool.pool(x, window=2, out_type=np.dtype("i8")).itemsize == 8
    assert tilepool.pool(x, window=2, out_type="i8").itemsize == 1


VIEWS = {
    "dense": lambda x: x,
    "channels last": channels_last,
    "sliced": lambda x: x[1:, ::2, 1:, 1::2],
    "reversed": lambda x: x[::-1, :, ::-1, ::-1],
    "transposed": lambda x: x.swapaxes(2, 3),
    "broadcast and read-only": lambda x: np.broadcast_to(x[:1, :, :1], x.shape),
    "aligned to an element": lambda x: x.ravel()[1 : 1 + x[1:].size].reshape(x[1:].shape),
}


@pytest.mark.parametrize("name", VIEWS)
def test_any_strides_and_no_copy(name):
    small = VIEWS[name](random(3, 8, 10, 12))
    assert_array_equal(tilepool.pool(small, window=2), max_2x2(small))

    x = VIEWS[name](random(3, 8, 300, 300))
    out = tilepool.pool(x, window=2)
    tracemalloc.start()
    assert tilepool.pool(x, window=2, out=out) is out
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000


def test_the_result_has_the_inputs_layout():
    x = random(2, 8, 6, 6)
    assert tilepool.pool(x, window=2).flags.c_contiguous
    assert np.moveaxis(tilepool.pool(channels_last(x), window=2), 1, -1).flags.c_contiguous
    assert tilepool.pool(channels_last(x), window=2, out_layout="nchw").flags.c_contiguous


def test_out_may_be_a_slice():
    x, canvas = random(2, 8, 6, 6), np.zeros((2, 8, 3, 6), np.float32)
    tilepool.pool(x, window=2, out=canvas[..., 1::2])
    assert_array_equal(canvas[..., 1::2], max_2x2(x))
    assert not canvas[..., ::2].any()


def test_a_masked_array_with_nothing_masked_is_pooled():
    assert tilepool.pool(np.ma.masked_invalid(X), window=2).ravel().tolist() == [7, 9]


def test_an_empty_batch_does_nothing():
    assert tilepool.pool(random(0, 3, 4, 4), window=2).shape == (0, 3, 2, 2)
    assert tilepool.pool_grad(random(2, 0, 2), shape=(2, 0, 4), op="avg", window=2).size == 0


def test_indices_and_gradients():
    y, plane = tilepool.pool(X, window=2, indices=True)
    assert plane.dtype == np.int64 and plane.ravel().tolist() == [1, 7]
    taps = np.empty(y.shape, np.uint8)
    assert tilepool.pool(X, window=2, indices=taps, index_mode="window")[1] is taps
    assert taps.ravel().tolist() == [1, 3]

    expected = [[[[0, 7, 0, 0], [0, 0, 0, 9]]]]
    assert_array_equal(tilepool.pool_grad(y, X, window=2), expected)
    assert_array_equal(tilepool.pool_grad(y, indices=plane, shape=X.shape, window=2), expected)
    out = np.full_like(X, np.nan)
    tilepool.pool_grad(y, indices=taps, out=out, window=2, index_mode="window")
    assert_array_equal(out, expected)


def test_a_gradient_without_x_has_the_layout_of_dy():
    dy = channels_last(np.ones((1, 8, 2, 2), np.float32))
    dx = tilepool.pool_grad(dy, shape=(1, 8, 4, 4), op="avg", window=2)
    assert dx.strides[1] == 4 and (dx == 0.25).all()


def test_output_shape_and_devices():
    assert tilepool.output_shape((1, 64, 112, 112), window=3, stride=2, pad=1) == (1, 64, 56, 56)
    assert tilepool.output_shape([2, 3, 9], adaptive=20) == (2, 3, 20)
    assert any(device.name == "cpu" and device.usable for device in tilepool.devices())


class Wrapped:
    """An array library of its own, from before DLPack 1.0."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __array_namespace__(self):
        return Wrapped

    @staticmethod
    def from_dlpack(array):
        return Wrapped(np.from_dlpack(array))


def test_the_result_is_the_callers_kind_of_array():
    y = tilepool.pool(Wrapped(X), window=2)
    assert isinstance(y, Wrapped) and y.array.ravel().tolist() == [7, 9]


class Narrowing(Wrapped):
    """Like JAX, it takes 64-bit integers for 32-bit ones."""

    dtype = property(lambda self: self.array.dtype)

    def __array__(self, dtype=None, copy=None):
        return self.array

    def __array_namespace__(self):
        return Narrowing

    @staticmethod
    def from_dlpack(array):
        return Narrowing(array.astype(np.int32))


@pytest.mark.usefixtures("generic_kernels")
def test_a_library_may_narrow_a_result_only_if_it_fits():
    flags = {"op": "sum", "window": 2, "out_type": "i64"}
    assert tilepool.pool(Narrowing(np.int32([[[1, 2]]])), **flags).array.item() == 3
    with pytest.raises(TypeError, match="int64, which Narrowing would narrow"):
        tilepool.pool(Narrowing(np.int32([[[2**30, 2**30]]])), **flags)


def test_threads_share_plans():
    inputs = [random(2, 8, 10, 10 + number % 3) + number for number in range(24)]
    with ThreadPoolExecutor(6) as threads:
        results = threads.map(lambda x: tilepool.pool(x, window=2), inputs)
    for x, y in zip(inputs, results, strict=True):
        assert_array_equal(y, max_2x2(x))


def test_other_threads_run_during_a_kernel():
    x, started = random(8, 8, 300, 300), threading.Event()
    out = tilepool.pool(x, window=2)
    turns = []
    # With no timed switches, the other thread gets a turn only when this one gives up the GIL.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other = threading.Thread(target=lambda: turns.append(started.wait()))
        other.start()
        started.set()
        for _ in range(2000):
            tilepool.pool(x, window=2, out=out)
            if turns:
                break
        assert turns
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_it_needs_no_pytorch():
    code = "import sys; sys.modules['torch'] = None; import numpy, tilepool\n"
    code += "assert tilepool.pool(numpy.ones((1, 1, 2, 4), 'f4'), window=2).size == 2"
    subprocess.run([sys.executable, "-c", code], check=True)
