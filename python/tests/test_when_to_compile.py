"""Python compiles only what pays, and that never shows in a result. Compiles are counted by the
entries that they leave in an empty cache."""

import numpy as np
import pytest
import tilepool
import torch
from test_process import CTRL_C, compiler_that_stalls_once, output
from test_torch_enable import EMULATE_GPU, THE_RULE, in_mode
from tilepool import _native, _plans
from torch.nn import functional

ENOUGH_CALLS = 5000

needs_quick_generic_kernels = pytest.mark.skipif(
    any(device.description.startswith("baseline") for device in tilepool.devices()),
    reason="only AVX2 and AVX-512 have the quicker generic kernels",
)


@pytest.fixture
def compiles(new_context, monkeypatch, tmp_path):
    monkeypatch.setenv("TILEPOOL_CACHE_DIR", str(tmp_path))
    monkeypatch.delenv("TILEPOOL_NO_COMPILE", raising=False)
    return lambda: len(list(tmp_path.glob("*.kernel")))


def start_again():
    """As a new process would, with the same disk cache."""
    for cached in (_plans._context, _plans.forward_plan, _plans.backward_plan):
        cached.cache_clear()


def image(dtype, shape=(1, 1, 256, 256)):
    """It has zeros of both signs side by side, and so too NaNs with different bits."""
    x = np.random.default_rng(0).standard_normal(shape)
    x[..., :40, :] = np.copysign(0, x[..., :40, :] - 1)
    x[..., 40:44, :] = np.copysign(np.nan, x[..., 40:44, :])
    return x.astype(dtype)


@needs_quick_generic_kernels
@pytest.mark.parametrize("op", ["max", "avg"])
@pytest.mark.parametrize("dtype", ["f4", "u1"])
def test_trying_many_windows_compiles_nothing(op, dtype, compiles):
    x = np.ones((1, 1, 256, 256), dtype)
    for window in range(3, 33, 2):
        for stride in (1, window):
            assert (tilepool.pool(x, op=op, window=window, stride=stride) == 1).all()
    assert compiles() == 0


@pytest.mark.parametrize(("op", "dtype"), [("min", "f2"), ("avg", "f4"), ("avg", "f8")])
def test_a_repeated_call_compiles_once_and_keeps_its_bits(op, dtype, compiles):
    def bits():
        return tilepool.pool(x, op=op, window=(3, 5), stride=1, pad=1).tobytes()

    x = image(dtype)
    first = bits()
    assert compiles() == 0
    for _ in range(ENOUGH_CALLS):
        assert bits() == first
        if compiles():
            break
    assert bits() == first
    start_again()
    assert bits() == first
    assert compiles() == 1


def test_a_repeated_gradient_of_a_max_compiles_once_and_keeps_its_bits(compiles):
    def bits():
        return tilepool.pool_grad(dy, indices=taps, shape=x.shape, **flags).tobytes()

    flags = {"window": (3, 4), "stride": 1}
    x = np.random.default_rng(0).random((1, 4, 256, 256), "f4")
    dy, taps = tilepool.pool(x, indices=True, **flags)
    dy *= x[..., 2:, 3:]
    first = bits()
    assert compiles() == 0
    assert any(bits() != first or compiles() for _ in range(ENOUGH_CALLS))
    assert (bits(), compiles()) == (first, 1)


def test_large_windows_with_indices_are_right_on_a_generic_kernel(compiles):
    x = torch.randn(2, 16, 20, 20, generator=torch.Generator().manual_seed(0))
    for window in (5, 9, 13):
        actual = tilepool.pool(x, window=window, stride=1, pad=window // 2, indices=True)
        expected = functional.max_pool2d(x, window, 1, window // 2, return_indices=True)
        torch.testing.assert_close(actual, expected)
    assert compiles() == 0


def test_a_small_sum_ignores_the_kernel_that_a_large_one_left(compiles):
    def bits(batch):
        return tilepool.pool(x[:batch], op="sumsq", window="global")[0].tobytes()

    x = np.broadcast_to(np.random.default_rng(0).random((1, 1, 5000)), (5000, 1, 5000))
    first = bits(1)
    assert compiles() == 0
    bits(len(x))
    assert compiles() == 1
    start_again()
    assert bits(1) == first


LATE = """
import signal, warnings
x = numpy.arange(1e6).reshape(1, 1, -1)
def pool_often():
    for _ in range(8):
        assert tilepool.pool(x, op="min", window=7, stride=1)[0, 0, -1] == 1e6 - 7
"""


def test_ctrl_c_stops_a_late_compile_and_the_next_call_compiles(tmp_path):
    code = """
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    pool_often()
except KeyboardInterrupt:
    pool_often()
    print(len(os.listdir(os.environ["TILEPOOL_CACHE_DIR"])))
"""
    variables = compiler_that_stalls_once(tmp_path, CTRL_C)
    assert output(LATE + code, TILEPOOL_CACHE_DIR=tmp_path / "cache", **variables) == "1"


def test_a_late_compile_that_fails_warns_once(tmp_path):
    code = """
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    pool_often()
print(*[(w.filename, "generic kernel" in str(w.message)) for w in caught])
"""
    assert output(LATE + code, TMPDIR=tmp_path / "gone") == "('<string>', True)"


@needs_quick_generic_kernels
def test_enable_starts_with_a_generic_kernel_and_compiles_later(tmp_path):
    code = """
import torch, tilepool.torch as tp
tp.enable()
x = torch.randn(1, 3, 256, 256, generator=torch.Generator().manual_seed(0))
def pool():
    return torch.nn.functional.avg_pool2d(x, 7, 1)
def kernel():
    return tp.report().splitlines()[1].split()[-2]
first = pool()
print(kernel())
for _ in range(5000):
    assert pool().equal(first)
    if kernel() == "specialised":
        break
print(kernel(), hash(tuple(first.view(torch.int32).flatten().tolist())))
"""
    cold, warm = (output(code, TILEPOOL_CACHE_DIR=tmp_path).split() for _ in range(2))
    assert cold[:2] == ["generic", "specialised"]
    assert warm == ["specialised", *cold[1:]]


@pytest.mark.usefixtures("generic_kernels")
@needs_quick_generic_kernels
def test_enable_takes_a_small_call_only_where_the_kernel_at_hand_is_quicker():
    with in_mode(THE_RULE) as seen:
        functional.max_pool2d(torch.ones(1, 256, 20, 20), 5, 1, 2)
        functional.avg_pool2d(torch.ones(1, 1, 64, 64, dtype=torch.float64), 2)
    assert sorted(by_tilepool for by_tilepool, _ in seen) == [False, True]
    assert (False, "too small to compile a kernel for") in seen


@pytest.mark.usefixtures("generic_kernels")
def test_a_gpu_needs_more_work_to_repay_a_compile():
    def verdict(batch):
        """No tensor is read, since only the policy is asked."""
        x = torch.empty(batch, 64, 112, 112)
        with in_mode(EMULATE_GPU) as seen:
            _native.decide_for_enable(0, (x._cdata, 3, 1, 1, 1, False))
        ((_, reason),) = seen
        return reason

    assert verdict(4) == "too small to compile a kernel for"  # 2^24.8 taps
    assert verdict(64) != verdict(4)
