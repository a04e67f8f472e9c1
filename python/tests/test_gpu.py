"""PyTorch tensors on a real GPU, of either vendor."""

import os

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
