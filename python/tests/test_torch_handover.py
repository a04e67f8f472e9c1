"""tilepool.torch's functions hand some calls to PyTorch or to enable()'s plans, unnoticed."""

import itertools

import numpy
import pytest
import tilepool.torch as tp
import torch
from test_torch_enable import TAKE_ALL, THE_RULE
from tilepool import _native
from tilepool.torch import _handover
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional
from torch.testing import assert_close

pytestmark = pytest.mark.usefixtures("generic_kernels")


@pytest.fixture(autouse=True)
def own_operators():
    """Stands in for the fixture that turns the handover off."""


def is_tilepools(function, x, *args):
    return "TilePool" in type(function(x.requires_grad_(), *args).grad_fn).__name__


def test_the_rule():
    small, large = torch.ones(1, 8, 64, 64), torch.ones(1, 8, 64, 65)
    assert not is_tilepools(tp.max_pool2d, small, 2)
    assert is_tilepools(tp.max_pool2d, large, 2)
    assert not is_tilepools(tp.max_pool2d, large.to(memory_format=torch.channels_last), 2)
    assert not is_tilepools(tp.adaptive_avg_pool2d, large, (1, 1))
    assert is_tilepools(tp.adaptive_avg_pool2d, large, (1, 2))
    assert not is_tilepools(tp.adaptive_avg_pool2d, small, 8)
    assert is_tilepools(tp.adaptive_avg_pool2d, small, 7)
    assert is_tilepools(tp.max_pool2d, small.bfloat16(), 2)
    assert is_tilepools(tp.max_pool2d, small, 2, 2, 0, 2)


@pytest.mark.parametrize(
    "name", [n for n in tp.__all__ if "_pool" in n and n[:2] not in ("lp", "mi")]
)
def test_both_ways_agree_and_the_input_may_be_overwritten(name, monkeypatch):
    def results(args, kwargs):
        x = leaf.clone()
        try:
            outputs = getattr(tp, name)(x, *args, **kwargs)
        except (ValueError, TypeError) as error:
            return str(error)
        x.zero_()
        y = outputs[0] if kwargs else outputs
        return outputs, torch.autograd.grad(y.square().sum(), leaf)

    rank = int(name[-2])
    leaf = torch.randn(2, *(4, 5, 6)[-rank:], 3).movedim(-1, 1).requires_grad_()
    calls = [(1,), (2,), (numpy.array([2] * rank),), (-1,), (2.0,), ([2] * 4,)]
    calls += [((None,) * rank,)] if "adaptive" in name else [(3, 2, 1), (2, 1, 2), (9,)]
    for args in calls:
        for kwargs in ({}, {"return_indices": True}) if "max" in name else ({},):
            monkeypatch.setattr(_handover, "enabled", True)
            actual = results(args, kwargs)
            monkeypatch.setattr(_handover, "enabled", False)
            expected = results(args, kwargs)
            if isinstance(expected, str):
                assert actual == expected
            else:
                assert_close(actual, expected)


def both_ways(monkeypatch, function, x, *args, **kwargs):
    """The results and the gradient, with the handover and without."""
    for enabled in (True, False):
        monkeypatch.setattr(_handover, "enabled", enabled)
        leaf = x.detach().requires_grad_()
        outputs = function(leaf, *args, **kwargs)
        y = outputs[0] if kwargs else outputs
        yield (
            function(x, *args, **kwargs),
            outputs,
            torch.autograd.grad(y, leaf, torch.full_like(y, 0.1)),
        )


def layouts(x):
    last = x.movedim(1, -1).contiguous().movedim(-1, 1)
    return x, x[0], last, last[0], last[:, :1].clone(), last[:, 1:]


@pytest.mark.parametrize("name", [n for n in tp.__all__ if "max_pool" in n])
def test_both_ways_select_the_same_of_ties_nan_and_infinities(name, monkeypatch):
    kinds = torch.tensor([-torch.inf] * 12 + [0, 0, torch.inf, torch.nan])
    shape = (2, 11, *(4, 5, 6)[-int(name[-2]) :])
    x = kinds[torch.randint(len(kinds), shape, generator=torch.Generator().manual_seed(0))]
    for given, kwargs in itertools.product(layouts(x), ({}, {"return_indices": True})):
        results = both_ways(monkeypatch, getattr(tp, name), given, 2, **kwargs)
        assert_close(*results, equal_nan=True)


@pytest.mark.parametrize("name", [n for n in tp.__all__ if "avg_pool" in n])
def test_both_ways_round_a_mean_once(name, monkeypatch):
    shape = (2, 11, *(12, 12, 15)[-int(name[-2]) :])
    x = torch.randint(1000, shape, generator=torch.Generator().manual_seed(0)).float()
    for given, size in itertools.product(layouts(x), (1, 3, 4)):
        handed, own = both_ways(monkeypatch, getattr(tp, name), given, size)
        assert handed[0].equal(own[0])


@pytest.mark.parametrize(
    ("name", "shape", "args"),
    [
        ("avg_pool1d", (20000,), (20000,)),
        ("avg_pool2d", (120, 120), ([120],)),
        ("adaptive_avg_pool1d", (20000,), (2,)),
        ("adaptive_avg_pool2d", (120, 120), (1,)),
        ("adaptive_max_pool1d", (1,), (20000,)),
        ("max_pool2d", (127, 127), (64, 1)),
    ],
)
def test_both_ways_keep_a_long_sum_accurate(name, shape, args, monkeypatch):
    x = torch.full((1, 1, *shape), 0.1)
    x.view(-1)[x.numel() // 2] = 0.2
    assert_close(*both_ways(monkeypatch, getattr(tp, name), x, *args), rtol=1e-5, atol=0)


def test_compiled_code_keeps_tilepools_operator():
    graphs = []
    backend = lambda graph, inputs: graphs.append(graph.code) or graph  # noqa: E731
    torch.compile(tp.AdaptiveAvgPool2d(1), fullgraph=True, backend=backend)(torch.ones(1, 1, 4, 4))
    assert "tilepool.pool" in graphs[0]


@pytest.fixture
def routed(monkeypatch):
    """Gives a list with an entry for each call that took a plan of enable()'s."""
    taken, run_route = [], _native.run_route
    monkeypatch.setattr(_native, "run_route", lambda *given: taken.append(run_route(*given)))
    _native.set_trial(TAKE_ALL)
    yield taken
    _native.set_trial(THE_RULE)


@pytest.mark.parametrize("name", ["max_pool2d", "max_pool3d", "avg_pool2d", "avg_pool3d"])
def test_large_calls_without_derivatives_take_enables_plans(name, routed):
    rank = int(name[-2])
    x = torch.randn(2, 8, *((96, 96), (10, 32, 32))[rank - 2])
    last = x.movedim(1, -1).contiguous().movedim(-1, 1)
    extra = {"return_indices": True} if "max" in name else {"count_include_pad": False}
    calls = [((2,), {}), (((3,) * rank, [2], 1), {"ceil_mode": True, **extra})]
    for given, (args, kwargs) in itertools.product((x, x[0], last), calls):
        routed.clear()
        actual = getattr(tp, name)(given, *args, **kwargs)
        assert_close(actual, getattr(functional, name)(given, *args, **kwargs), check_stride=True)
        assert len(routed) == (given is not last or name != "avg_pool3d")
    assert "no pooling" in tp.report()


def test_no_plan_of_enables_hides_a_call_or_misreads_it(routed):
    x = torch.randn(1, 8, 65, 65)
    expected = functional.max_pool2d(x, 2)
    with forward_ad.dual_level():
        dual = tp.max_pool2d(forward_ad.make_dual(x, x), 2)
        assert_close(forward_ad.unpack_dual(dual).tangent, expected)
    for pre_dispatch in (False, True):
        graph = make_fx(lambda v: tp.max_pool2d(v, 2), pre_dispatch=pre_dispatch)(-x)
        assert_close(graph(x), expected)
    assert_close(tp.max_pool2d(torch._neg_view(-x), 2), expected)
    assert_close(tp.max_pool2d(x, numpy.array([2, 2])), expected)
    assert tp.max_pool2d(x, 2, ceil_mode=1).shape[-1] == 33
    with pytest.raises(ValueError, match="more than half"):
        tp.max_pool2d(x, 2, 2, 2)
    assert not routed
    with torch.inference_mode():
        assert_close(tp.max_pool2d(x.clone(), 2), expected)
    assert routed
