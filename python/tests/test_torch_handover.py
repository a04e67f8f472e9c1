"""tilepool.torch's functions hand small tensors and means to PyTorch, and nothing else changes."""

import numpy
import pytest
import tilepool.torch as tp
import torch
from tilepool.torch import _handover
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


def test_compiled_code_keeps_tilepools_operator():
    graphs = []
    backend = lambda graph, inputs: graphs.append(graph.code) or graph  # noqa: E731
    torch.compile(tp.AdaptiveAvgPool2d(1), fullgraph=True, backend=backend)(torch.ones(1, 1, 4, 4))
    assert "tilepool.pool" in graphs[0]
