"""Arrays of PyTorch, CuPy and JAX on a real GPU, of either vendor."""

import os

import numpy
import pytest
import tilepool
import tilepool.torch as tp
import torch
from torch.nn import functional
from torch.testing import assert_close


@pytest.fixture(autouse=True)
def gpu():
    if not torch.cuda.is_available():
        give_up = pytest.fail if "TILEPOOL_REQUIRE_GPU" in os.environ else pytest.skip
        give_up(f"PyTorch {torch.__version__} sees no GPU")


@pytest.mark.parametrize("memory_format", [torch.contiguous_format, torch.channels_last])
def test_forward_and_backward_on_the_current_stream(memory_format):
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.randn(8, 64, 56, 56, device="cuda").contiguous(memory_format=memory_format)
        x.requires_grad_()
        actual, expected = tp.max_pool2d(x, 3, 2, 1), functional.max_pool2d(x, 3, 2, 1)
        assert_close(actual, expected)
        assert_close(*(torch.autograd.grad(y, x, expected) for y in (actual, expected)))


def test_another_stream_waits_for_the_input():
    stream, x = torch.cuda.Stream(), torch.zeros(8, 64, 56, 56, device="cuda")
    tilepool.pool(x, window=2)
    torch.cuda._sleep(10**8)
    y = tilepool.pool(x.add_(1), window=2, stream=stream)
    stream.synchronize()
    assert y.min() == 1


@pytest.mark.parametrize(
    "name", ["max_pool3d", "avg_pool3d", "adaptive_avg_pool2d", "adaptive_max_pool2d"]
)
def test_deterministic_gradients_under_enable(name):
    def gradient(x):
        return torch.autograd.grad(getattr(functional, name)(x, 3).square().sum(), x)[0].cpu()

    x = torch.randn(2, 8, *(7, 8, 10)[-int(name[-2]) :], requires_grad=True)
    expected = gradient(x)
    torch.use_deterministic_algorithms(True)
    try:
        with tp.enabled():
            assert_close(gradient(x.cuda()), expected)
    finally:
        torch.use_deterministic_algorithms(False)


def test_a_declined_adaptive_gradient_is_that_of_pytorchs_own_kernel():
    def gradient():
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
            dx = torch.ops.aten._adaptive_avg_pool2d_backward(dy, x)
        return dx, {event.name for event in profile.events() if event.name.startswith("aten::")}

    x, dy = torch.randn(2, 3, 6, 8, device="cuda"), torch.randn(2, 3, 2, 4, device="cuda")
    with tp.enabled():
        actual, operators = gradient()
    assert_close(actual, gradient()[0])
    assert operators == gradient()[1]


def test_inference_mode_under_enable():
    x = torch.randn(32, 64, 112, 112, device="cuda")
    with tp.enabled(), torch.inference_mode():
        actual = functional.max_pool2d(x, 3, 2, 1)
    assert_close(actual, functional.max_pool2d(x, 3, 2, 1))


def test_unpooling_takes_any_index_in_the_plane():
    x = torch.randn(2, 3, 11, 11, device="cuda")
    y, indices = functional.max_pool2d(x, 2, 2, dilation=2, return_indices=True)
    assert_close(*(f.max_unpool2d(y, indices, 2, output_size=x.shape) for f in (tp, functional)))
    y, indices = torch.arange(1.0, 4097, device="cuda")[None], torch.zeros(1, 4096).long().cuda()
    indices[0, -1] = -1
    assert tp.max_unpool1d(y, indices, 2).tolist() == [[4095] + [0] * 8191]


def test_a_learned_power_and_a_mask_of_int64():
    x, p = torch.rand(2, 3, 8, device="cuda"), torch.tensor(3.0, device="cuda", requires_grad=True)
    slopes = (torch.autograd.grad(f.lp_pool1d(x, p, 4).sum(), p) for f in (tp, functional))
    assert_close(*slopes, rtol=1e-4, atol=0)
    mask = (torch.arange(8, device="cuda") % 2 * 256).view(1, 1, 8)
    assert_close(tp.avg_pool1d(x, 2, mask=mask), x[..., 1::2])
    assert_close(tilepool.pool(x, mask=mask, op="avg", window=2), x[..., 1::2])


SHAPE = (8, 64, 56, 56)


def keep_busy(handle):
    """Puts a tenth of a second of work on a stream, so that what is not ordered overtakes it."""
    stream = torch.cuda.ExternalStream(handle) if handle else torch.cuda.default_stream()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(2 * 10**8)


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture
def jnp(monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    if jax.default_backend() != "gpu":
        pytest.skip("JAX sees no GPU")
    return jax.numpy


@pytest.mark.parametrize("busy", ["current", "null"])
def test_cupy_pools_on_its_current_stream(cupy, busy):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x, out = cupy.zeros(SHAPE, "f4"), cupy.zeros((8, 64, 28, 28), "f4")
        # The first round compiles every kernel, which would outlast the busy stream.
        for value in (1, 2):
            keep_busy(stream.ptr if busy == "current" else 0)
            x += 1
            assert tilepool.pool(x, window=2, out=out).min() == value
    torch.cuda.synchronize()


def test_another_stream_waits_for_cupys_input(cupy):
    other = cupy.cuda.Stream(non_blocking=True)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x = cupy.zeros(SHAPE, "f4")
        for value in (1, 2):
            keep_busy(stream.ptr)
            x += 1
            y = tilepool.pool(x, window=2, stream=other)
            other.synchronize()
            assert y.min() == value


def test_arrays_of_two_libraries_on_two_streams(cupy):
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
        x, out = torch.zeros(SHAPE, device="cuda"), cupy.zeros((8, 64, 28, 28), "f4")
        for value in (1, 2):
            torch.cuda._sleep(2 * 10**8)
            assert tilepool.pool(x.add_(1), window=2, out=out).min() == value


def test_jax_reads_a_finished_result(jnp):
    for value in (1, 2):
        x = jnp.full(SHAPE, value, "float32")
        keep_busy(0)
        y = tilepool.pool(x, window=2)
        assert torch.cuda.default_stream().query()
        assert type(y) is type(x) and y.min() == value


@pytest.mark.parametrize("library", ["cupy", "jnp"])
def test_other_libraries_lend_workspace_and_take_wide_masks(library, request):
    module = request.getfixturevalue(library)
    x = numpy.random.default_rng(0).random((2, 3, 8, 8), "f4")
    mask, dy = numpy.arange(8, dtype="i4").reshape(1, 1, 1, 8) * 256, x[..., :3, :3].copy()
    expected = tilepool.pool_grad(dy, x, mask=mask, window=3, stride=2)
    dy, x, mask = map(module.asarray, (dy, x, mask))
    actual = tilepool.pool_grad(dy, x, mask=mask, window=3, stride=2)
    numpy.testing.assert_allclose(actual.tolist(), expected, rtol=1e-6)


@pytest.mark.filterwarnings("ignore:Explicitly requested dtype")
def test_jax_is_not_given_a_result_wider_than_its_array(jnp):
    with pytest.raises(TypeError, match="would narrow"):
        tilepool.pool(jnp.ones((1, 1, 4), "int32"), op="sum", window=2, out_type="i64")
