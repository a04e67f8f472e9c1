"""The functions give one answer, whether the policy picks PyTorch, a plan or the operator."""

import itertools

import numpy
import pytest
import tilepool.torch as tp
import torch
from test_torch_enable import TAKE_ALL, THE_RULE, in_mode
from tilepool import _native
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional
from torch.testing import assert_close

pytestmark = pytest.mark.usefixtures("generic_kernels")
BOTH_WAYS = _native.decide_for_function, lambda *_: _native.OPERATOR


@pytest.fixture(autouse=True)
def operator_only():
    """Stands in for the fixture that bypasses the policy."""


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
    assert not is_tilepools(tp.max_pool2d, small, numpy.int64(2), 2, 0, 2)
    assert is_tilepools(tp.max_pool2d, small, 2, 2, 1, 65)  # a window may meet only padding
    assert not is_tilepools(tp.max_pool1d, small[0], 2)
    assert is_tilepools(tp.max_pool1d, large[0], 2)


@pytest.mark.parametrize("name", ["avg_pool2d", "adaptive_max_pool2d"])
def test_a_function_leaves_to_pytorch_what_enable_does(name):
    x = torch.ones(1, 64, 96, 96).to(memory_format=torch.channels_last)
    options = {"return_indices": True} if "max" in name else {}
    with in_mode(THE_RULE) as seen:
        getattr(functional, name)(x, 2, **options)
        getattr(tp, name)(x, 2, **options)
    assert seen == {(False, "PyTorch is as quick in channels last"): 2}


def test_dilation_and_a_divisor_agree_both_ways(monkeypatch):
    x = torch.randn(2, 3, 2, 5, generator=torch.Generator().manual_seed(0))
    for size, pad, dilation, ceil in itertools.product((2, 3), (0, 1), (1, 2, 3), (False, True)):
        if dilation * (size - 1) < 2 + 2 * pad:
            assert_close(*both_ways(monkeypatch, tp.max_pool2d, x, size, 2, pad, dilation, ceil))
            assert_close(*both_ways(monkeypatch, tp.avg_pool2d, x, size, 2, pad, ceil, True, 7))


def test_unusual_tensors_reach_the_operator_in_silence(capfd):
    x = torch.ones(1, 2, 4, 4)
    assert tp.max_pool2d(x.to("meta"), 2).shape == (1, 2, 2, 2)
    assert tp.max_pool2d(torch._neg_view(x), 2).unique().item() == -1
    assert not capfd.readouterr().err


@pytest.mark.parametrize(
    "name", [n for n in tp.__all__ if "_pool" in n and n[:2] not in ("lp", "mi", "ro")]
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
            monkeypatch.setattr(_native, "decide_for_function", BOTH_WAYS[0])
            actual = results(args, kwargs)
            monkeypatch.setattr(_native, "decide_for_function", BOTH_WAYS[1])
            expected = results(args, kwargs)
            if isinstance(expected, str):
                assert actual == expected
            else:
                assert_close(actual, expected)


def both_ways(monkeypatch, function, x, *args, **kwargs):
    """Yields the results and the gradient by the policy's choice, and then by the operator."""
    for decide in BOTH_WAYS:
        monkeypatch.setattr(_native, "decide_for_function", decide)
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
def launched(monkeypatch):
    """Gives a list with an entry for each call that launched a plan directly."""
    taken, launch = [], _native.launch
    monkeypatch.setattr(_native, "launch", lambda *given: taken.append(launch(*given)))
    _native.set_test_mode(TAKE_ALL)
    yield taken
    _native.set_test_mode(THE_RULE)


@pytest.mark.parametrize("name", ["max_pool2d", "max_pool3d", "avg_pool2d", "avg_pool3d"])
def test_large_calls_without_derivatives_launch_a_plan(name, launched):
    rank = int(name[-2])
    x = torch.randn(2, 8, *((96, 96), (10, 32, 32))[rank - 2])
    last = x.movedim(1, -1).contiguous().movedim(-1, 1)
    extra = {"return_indices": True} if "max" in name else {"count_include_pad": False}
    calls = [((2,), {}), (((3,) * rank, [2], 1), {"ceil_mode": True, **extra})]
    for given, (args, kwargs) in itertools.product((x, x[0], last), calls):
        launched.clear()
        actual = getattr(tp, name)(given, *args, **kwargs)
        assert_close(actual, getattr(functional, name)(given, *args, **kwargs), check_stride=True)
        assert len(launched) == (given is not last or name != "avg_pool3d")
    assert "no pooling" in tp.report()


@pytest.mark.parametrize("name", [n for n in tp.__all__ if n.startswith("adaptive")])
def test_large_adaptive_calls_launch_a_plan_unless_they_are_1d(name, launched):
    rank = int(name[-2])
    x = torch.randn(2, 8, *((4999,), (71, 71), (17, 17, 17))[rank - 1])
    for given in (x, x[0]):
        for kwargs in ({}, {"return_indices": True}) if "max" in name else ({},):
            launched.clear()
            actual, expected = (getattr(f, name)(given, 5, **kwargs) for f in (tp, functional))
            assert_close(actual, expected, check_stride=True)
            assert len(launched) == (rank > 1)


def test_no_direct_launch_hides_a_call_or_misreads_it(launched):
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
    assert not launched
    with torch.inference_mode():
        assert_close(tp.max_pool2d(x.clone(), 2), expected)
    assert launched
