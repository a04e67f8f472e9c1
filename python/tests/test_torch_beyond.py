"""What tilepool.torch has beyond PyTorch's poolings, held to what one would write without it."""

import math
from pathlib import Path

import pytest
import tilepool.torch as tp
import torch
from torch import func, nn
from torch.nn import functional
from torch.testing import assert_close

OPS = Path(__file__).parents[2] / "examples/ops"
MASK = torch.arange(40).view(2, 1, 4, 5) % 3 > 0


def random(*shape):
    return torch.randn(shape, dtype=torch.float64, generator=torch.Generator().manual_seed(1))


def hidden(x, fill):
    return x.masked_fill(~MASK, fill)


def through_unpooling(f, x):
    y, indices = functional.max_pool2d(x, 2, ceil_mode=True, return_indices=True)
    return f.max_unpool2d(y, indices, 2, output_size=x.shape)


# Each takes an input of 2x2x4x5, with tilepool and without.
CALLS = {
    "same": (
        lambda x: tp.max_pool2d(x, (3, 4), 2, "same", ceil_mode=True),
        lambda x: functional.max_pool2d(functional.pad(x, (1, 2, 0, 1), value=-9), (3, 4), 2),
    ),
    "unequal and dilated": (
        lambda x: tp.avg_pool2d(x, 2, 1, ((2, 0), 1), dilation=(1, 2)),
        lambda x: (
            functional.pad(x, (1, 1, 2, 0)).unfold(2, 2, 1).unfold(3, 3, 1)[..., ::2].mean((4, 5))
        ),
    ),
    "masked min": (
        lambda x: tp.min_pool2d(hidden(x, math.nan), 2, mask=MASK),
        lambda x: -functional.max_pool2d(-hidden(x, math.inf), 2),
    ),
    "masked mean": (
        lambda x: tp.adaptive_avg_pool2d(hidden(x, math.nan), 1, mask=MASK),
        lambda x: hidden(x, 0).sum((2, 3), keepdim=True) / MASK.sum((2, 3), keepdim=True),
    ),
    "unpool": (lambda x: through_unpooling(tp, x), lambda x: through_unpooling(functional, x)),
}
each_call = pytest.mark.parametrize(("ours", "theirs"), CALLS.values(), ids=CALLS.keys())


def with_gradient(f, x):
    x = x.detach().requires_grad_()
    y = f(x)
    return y, torch.autograd.grad(y.sin().sum(), x)


@each_call
@pytest.mark.filterwarnings("ignore:There is a performance drop")
def test_values_and_derivatives(ours, theirs):
    x = random(2, 2, 4, 5)
    assert_close(with_gradient(ours, x), with_gradient(theirs, x))
    hessians = (func.hessian(lambda x, f=f: f(x).sin().sum())(x) for f in (ours, theirs))
    assert_close(*hessians)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.usefixtures("generic_kernels")
def test_compile_without_graph_breaks(dynamic):
    def every(side):
        return lambda x: sum(pair[side](x).sum() for pair in CALLS.values())

    torch.compiler.reset()
    compiled = torch.compile(every(0), fullgraph=True, backend="aot_eager", dynamic=dynamic)
    x = random(2, 2, 4, 5)
    assert_close(with_gradient(compiled, x), with_gradient(every(1), x))


def test_a_mask_may_be_mapped_unbatched_or_given_to_a_module():
    x, pool = random(2, 2, 4, 5), tp.AdaptiveAvgPool2d(1)
    expected = CALLS["masked mean"][1](x)
    assert_close(func.vmap(pool)(x, MASK), expected)
    assert_close(pool(x[None], MASK[None]), expected[None])


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.usefixtures("generic_kernels")
def test_a_masked_tap_counts_only_if_that_is_asked_for(rank):
    shape, window = (*[1] * rank, 2), (*[1] * (rank - 1), 2)
    x, mask = torch.tensor([2.0, 9.0]).view(shape), torch.tensor([True, False]).view(shape)
    function, module = getattr(tp, f"avg_pool{rank}d"), getattr(tp, f"AvgPool{rank}d")
    for asked, mean in (((), 2), ((None, 0, False, False), 2), ((None, 0, False, True), 1)):
        assert function(x, window, *asked, mask=mask).item() == mean
        assert module(window, *asked)(x, mask).item() == mean
    assert tp.replace(getattr(nn, f"AvgPool{rank}d")(window))(x, mask).item() == 2
    assert tp.restore(module(window)).count_include_pad is True


@pytest.mark.parametrize("dtype", [torch.int8, torch.int32, torch.int64, torch.uint16])
def test_a_mask_of_any_integer_type(dtype):
    x, mask = random(2, 2, 4, 5), (MASK * (-1 if dtype == torch.int8 else 256)).to(dtype)
    ours = with_gradient(lambda x: tp.adaptive_avg_pool2d(x, 1, mask=mask), x)
    assert_close(ours, with_gradient(CALLS["masked mean"][1], x))


def test_autograd_notices_a_changed_mask():
    mask = MASK.clone()
    y = tp.adaptive_avg_pool2d(random(2, 2, 4, 5).requires_grad_(), 1, mask=mask)
    mask.fill_(True)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("window", [(2, 2, 0), (3, 2, 1)], ids=["apart", "overlapping"])
@pytest.mark.usefixtures("generic_kernels")
def test_unpooling_modules_match_pytorch(rank, window):
    x = random(2, *(4, 5, 6)[-rank:], 3).movedim(-1, 1)
    ours, theirs = (getattr(modules, f"MaxUnpool{rank}d")(*window) for modules in (tp, nn))
    y, indices = getattr(functional, f"max_pool{rank}d")(x, *window, return_indices=True)
    assert ours(y, indices, x.shape).stride() == theirs(y, indices, x.shape).stride()
    for y_, *rest in ((y, indices, x.shape), (y[0], indices[0], x.shape[2:])):
        assert_close(*(with_gradient(lambda y, f=f, r=rest: f(y, *r), y_) for f in (ours, theirs)))
    assert type(tp.replace(theirs)) is type(tp.restore(ours)) is getattr(nn, f"MaxUnpool{rank}d")


POOLINGS = {
    "dilated": lambda x, rank: getattr(functional, f"max_pool{rank}d")(x, 2, 2, 1, 2, False, True),
    "adaptive": lambda x, rank: getattr(functional, f"adaptive_max_pool{rank}d")(x, 3, True),
    "wider": lambda x, rank: getattr(functional, f"max_pool{rank}d")(x, 3, 2, 1, 1, False, True),
}


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("pooling", POOLINGS.values(), ids=POOLINGS)
@pytest.mark.usefixtures("generic_kernels")
def test_unpooling_takes_any_index_in_the_plane(rank, pooling):
    x = random(2, *(5, 6, 5)[-rank:], 3).movedim(-1, 1)
    y, indices = pooling(x, rank)
    functions = (getattr(f, f"max_unpool{rank}d") for f in (tp, functional))
    ours, theirs = (
        with_gradient(lambda y, f=f: f(y, indices, 2, 2, 0, x.shape), y) for f in functions
    )
    assert_close(ours, theirs)
    assert ours[0].stride() == theirs[0].stride()


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.uint16, torch.int64, torch.bool])
@pytest.mark.usefixtures("generic_kernels")
def test_unpooling_outside_the_windows_keeps_the_last_and_passes_over_none(dtype):
    y, indices = torch.tensor([[5, 0, 1, 7]]).to(dtype), torch.tensor([[6, 6, 0, -1]])
    assert tp.max_unpool1d(y, indices, 2).tolist() == [[1, 0, 0, 0, 0, 0, 0, 0]]


def test_unpooling_undoes_same_padding():
    x = torch.tensor([[[1.0, 5, 2, 0, 3, 4]]])
    y, indices = tp.MaxPool1d(3, 2, "same", return_indices=True)(x)
    assert tp.MaxUnpool1d(3, 2, "same")(y, indices).tolist() == [[[0, 5, 0, 0, 3, 4]]]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: tp.max_pool1d(x, 2, padding="full"), ValueError, "'same' and 'valid'"),
        (lambda x: tp.max_pool1d(x, 2, padding=(0, 1)), ValueError, "a pair for each axis"),
        (lambda x: tp.max_pool1d(x, 2, padding=[(0, -1)]), ValueError, "holds -1"),
        (lambda x: tp.max_pool1d(x, 2, mask=x[0] > 0), ValueError, r"\(4,\), .* \(1, 4\)"),
        (lambda x: tp.avg_pool1d(x, 2, mask=x), TypeError, r"float32 in shape \(1, 4\)"),
        (lambda x: tp.min_pool1d(x, 2, mask=[1]), TypeError, "mask is a list"),
        (lambda x: tp.max_unpool1d(x, 8 * x.long(), 2), ValueError, "is 8, outside a plane of 8"),
        (lambda x: tp.max_unpool1d(x, -2 * x.long(), 2), ValueError, r"\[0, 0, 0\] is -2"),
        (lambda x: tp.pool(x[None], op_parameters=x[0].requires_grad_()), ValueError, "grad"),
        (lambda x: tp.max_unpool1d(x, x.long()[:, :2], 2), ValueError, r"\[1, 2\].*\[1, 4\]"),
        (lambda x: tp.max_unpool1d(x, x, 2), TypeError, "must hold torch.int64"),
        (lambda x: tp.max_unpool1d(x, x.long(), 2, output_size=[10]), ValueError, "within a"),
        (lambda x: tp.pool(x[None], window=2, indices=True), TypeError, "not a keyword"),
        (lambda x: tp.pool(x[None], window=2, blend=1), ValueError, "needs out="),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call(torch.ones(1, 4))


def test_an_own_operation_with_a_mask_and_an_ending(tmp_path):
    file = tmp_path / "op.h"
    file.write_text((OPS / "logsumexp.h").read_text())

    def ours(x):
        ending = {"scale": 2, "shift": -1, "clamp": (-math.inf, 5)}
        y = tp.pool(x, mask=MASK, op_file=file, window="global", **ending)
        file.unlink()  # backward has the text
        return y

    def theirs(x):
        return (2 * hidden(x, -math.inf).logsumexp((2, 3), keepdim=True) - 1).clamp(max=5)

    x = random(2, 2, 4, 5)
    assert 0 < (theirs(x) == 5).sum() < 4
    assert_close(with_gradient(ours, x), with_gradient(theirs, x))


@pytest.mark.usefixtures("generic_kernels")
def test_a_second_derivative_of_pool_is_refused():
    x = random(1, 1, 4).requires_grad_()
    (dx,) = torch.autograd.grad(tp.pool(x, op="sumsq", window=2).sum(), x, create_graph=True)
    assert_close(dx, 2 * x)
    with pytest.raises(RuntimeError, match="no second derivative"):
        dx.sum().backward()
