"""lp pooling gives PyTorch's answer, and the true one where PyTorch's powers leave the type."""

import itertools
import math

import pytest
import tilepool.torch as tp
import torch
from torch import nn
from torch.nn import functional
from torch.testing import assert_close


def with_gradient(function, x, *args, dy=None):
    x = x.detach().requires_grad_()
    y = function(x, *args)
    dy = torch.arange(y.numel()).view(y.shape) % 7 - 2.5 if dy is None else torch.full_like(y, dy)
    return y, *torch.autograd.grad(y, x, dy.to(y.dtype))


def random(rank):
    shape = (2, 3, *(5, 6, 7)[-rank:])
    return torch.randn(shape, dtype=torch.float64, generator=torch.Generator().manual_seed(rank))


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("p", [1, 2, 3, 4, 1.5, -2])
@pytest.mark.usefixtures("generic_kernels")
def test_it_matches_pytorch(rank, p):
    x = random(rank)
    x[0, 0] = 0
    windows = [(2, None), (3, 2), (2, 3), (5, 9)]
    for values, window, ceil in itertools.product((x, x.abs(), x[0]), windows, (False, True)):
        actual, (y, dx) = (
            with_gradient(getattr(f, f"lp_pool{rank}d"), values, p, *window, ceil)
            for f in (tp, functional)
        )
        # PyTorch can give NaN even to an element that no window reads.
        average = getattr(functional, f"avg_pool{rank}d")
        is_read = with_gradient(average, values, window[0], window[1] or [], 0, ceil, dy=1)[1] != 0
        assert_close(actual, (y, dx.where(is_read, 0)), equal_nan=True)


@pytest.mark.parametrize("sign", [1, -1])
def test_an_infinite_p_takes_the_extreme_magnitude(sign):
    def extreme(x):
        return sign * functional.max_pool2d(sign * x.abs(), 2)

    x = random(2)
    assert_close(with_gradient(tp.lp_pool2d, x, sign * math.inf, 2), with_gradient(extreme, x))


@pytest.mark.parametrize("p", [0, math.nan])
def test_a_p_that_makes_no_norm_is_refused(p):
    with pytest.raises(ValueError, match="norm_type"):
        tp.lp_pool2d(random(2), p, 2)


@pytest.mark.parametrize("p", [1, 3])
def test_terms_that_cancel_give_zero_and_no_gradient(p):
    x = torch.tensor([[[3.0, 4.0, 5.0, -6.0] if p == 3 else [3.0, 4.0, -1.0, -6.0]]])
    for ceil_mode in (False, True):
        y, dx = with_gradient(tp.lp_pool1d, x, p, 4, 4, ceil_mode)
        assert not y.any() and not dx.any()


@pytest.mark.parametrize("ceil_mode", [False, True])
def test_a_sum_is_never_a_mean_on_the_way(ceil_mode):
    x = torch.tensor([[[2.0**-149, 0, 0, 0]]])
    y, dx = with_gradient(tp.lp_pool1d, x, 1, 4, 4, ceil_mode, dy=2.0**127)
    assert y.item() == 2.0**-149 and (dx == 2.0**127).all()


def test_integers_become_floats_and_an_empty_batch_stays_empty():
    assert_close(tp.lp_pool1d(torch.tensor([[[3, 4]]]), 2.0, 2), torch.tensor([[[5.0]]]))
    for p in (2, 3):
        y, dx = with_gradient(tp.lp_pool1d, torch.ones(0, 2, 4), p, 2)
        assert (y.shape, dx.shape) == ((0, 2, 2), (0, 2, 4))


@pytest.mark.parametrize("p", [1, 2, 3, 1.5, -2, 8, 201])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_no_power_overflows_or_underflows(dtype, p):
    """A norm scales with x and its slopes do not, so small numbers give the answer for any."""
    info = torch.finfo(dtype)
    large, small = 2.0 ** (math.frexp(info.max)[1] - 5), 4 * info.tiny
    plain = torch.tensor([[[3.0, 4.0, 4.0, 3.0, 3.0]]], dtype=torch.float64)
    y, slopes = with_gradient(functional.lp_pool1d, plain, p, 2, 2, True, dy=1)
    tolerance = {"rtol": max(info.eps, 1e-13 if dtype == torch.float64 else 1e-5), "atol": 0}
    for units, dy in itertools.product([(large, small), (small, large)], (large, 1)):
        unit = torch.tensor([units[0]] * 2 + [units[1]] * 3, dtype=torch.float64)
        x = (plain * unit).to(dtype)
        actual, dx = with_gradient(tp.lp_pool1d, x, p, 2, 2, True, dy=dy)
        assert actual.dtype == dx.dtype == dtype
        assert_close(actual.double(), y * unit[::2], **tolerance)
        # A slope is a power of a ratio, which multiplies the ratio's error.
        loose = {"rtol": tolerance["rtol"] * max(1, p / 8), "atol": info.tiny}
        assert_close(dx.double(), slopes * dy, **loose)
        tangent = torch.func.jvp(lambda v: tp.lp_pool1d(v, p, 2, 2, True), (x,), (x,))[1]
        assert_close(tangent, actual, **loose)


def by_both(function, x, p, *args):
    x, p = x.detach().requires_grad_(), p.detach().requires_grad_()
    y = function(x, p, *args)
    return y, *torch.autograd.grad(y.sin().sum(), (x, p))


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("p", [1.0, 2.0, 2.5, -2.0])
@pytest.mark.usefixtures("generic_kernels")
def test_a_learned_power_gets_pytorchs_gradient(rank, p):
    x = random(rank).abs()
    if p > 0:
        x[0, 0] = 0
    inputs = x, x[0], x.movedim(1, -1).contiguous().movedim(-1, 1)
    powers = torch.tensor(p), torch.tensor([p], dtype=torch.float64)
    for x, power, window in itertools.product(inputs, powers, [(2,), (3, 2, True)]):
        actual, expected = (
            by_both(getattr(f, f"lp_pool{rank}d"), x, power, *window) for f in (tp, functional)
        )
        assert_close(actual, expected, rtol=1e-5, atol=1e-5)
        assert actual[0].stride() == expected[0].stride()


def test_a_learned_power_in_a_module_and_under_transforms():
    def loss(f):
        return lambda p: f.lp_pool2d(x, p, 2).sin().sum()

    x, p = random(2).abs(), nn.Parameter(torch.tensor(3.0, dtype=torch.float64))
    expected = torch.func.grad(loss(functional))(p.detach())
    assert_close(torch.autograd.grad(tp.LPPool2d(p, 2)(x).sin().sum(), p)[0], expected)
    assert_close(torch.func.jacfwd(loss(tp))(p.detach()), expected)
    assert_close(*(torch.func.hessian(loss(f))(p.detach()) for f in (tp, functional)))


def test_a_learned_power_does_not_overflow():
    x, p = torch.tensor([[[3.0, 4.0]]]), torch.tensor(8.0, requires_grad=True)
    (slope,) = torch.autograd.grad(functional.lp_pool1d(x, p, 2), p)
    assert_close(
        torch.autograd.grad(tp.lp_pool1d(x * 1e30, p, 2), p)[0], slope * 1e30, rtol=1e-4, atol=0
    )
