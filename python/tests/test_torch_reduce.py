"""tilepool.torch.segment_reduce and pool, held to what one would write without them."""

import math
import runpy
from itertools import pairwise
from pathlib import Path

import pytest
import tilepool.torch as tp
import torch
from tilepool.torch._carried_flags import carry
from torch import func
from torch.nn import functional
from torch.testing import assert_close

EXAMPLES = Path(__file__).parents[2] / "examples"
LOGSUMEXP = str(EXAMPLES / "ops/logsumexp.h")
BOUNDS = 1, 3, 7, 9
OFFSETS = torch.tensor(BOUNDS)


def random(*shape):
    return torch.randn(shape, dtype=torch.float64, generator=torch.Generator().manual_seed(1))


def with_gradient(f, x, *arguments):
    x = x.detach().requires_grad_()
    y = f(x, *arguments)
    return y, *torch.autograd.grad(y.sin().sum(), x)


def each_range(reduce, x, offsets=BOUNDS, axis=0):
    parts = [x.narrow(axis, start, end - start) for start, end in pairwise(offsets)]
    return torch.stack([reduce(part, axis) for part in parts], axis)


def windows(x, mode, **value):
    return functional.pad(x, (1, 1), mode, **value).unfold(2, 3, 2)


def filled_mean(x):
    short = torch.tensor([True, False, False, False, False])
    return functional.avg_pool1d(x, 3, 2, 1, count_include_pad=False).masked_fill(short, 7)


SLIDING = {"window": 3, "stride": 2, "pad": 1}

# Each takes an input of 2x3x10, with tilepool and without. The first have every derivative.
EVERY_ORDER = {
    "mean of ranges": (
        lambda x: tp.segment_reduce(x, "avg", offsets=OFFSETS, axis=-1),
        lambda x: each_range(torch.mean, x, axis=2),
    ),
    "max of ranges": (
        lambda x: tp.segment_reduce(
            x, "max", starts=OFFSETS[:-1], ends=OFFSETS[1:], axis=2, scale=2
        ),
        lambda x: 2 * each_range(torch.amax, x, axis=2),
    ),
    "number and ending": (
        lambda x: tp.pool(x, op="sum", border=0.5, shift=1, clamp=(0, math.inf), **SLIDING),
        lambda x: (windows(x, "constant", value=0.5).sum(3) + 1).relu(),
    ),
    "least count": (lambda x: tp.pool(x, op="avg", min_count=3, fill=7, **SLIDING), filled_mean),
}
FIRST_ORDER = {
    "own operation of ranges": (
        lambda x: tp.segment_reduce(x, op_file=LOGSUMEXP, offsets=OFFSETS, axis=2),
        lambda x: each_range(torch.logsumexp, x, axis=2),
    ),
    "mirrored deviation": (
        lambda x: tp.pool(x, op="std", ddof=1, border="mirror", **SLIDING),
        lambda x: windows(x, "reflect").std(3),
    ),
}
CALLS = EVERY_ORDER | FIRST_ORDER


def each_of(calls):
    return pytest.mark.parametrize(("ours", "theirs"), calls.values(), ids=calls)


@each_of(CALLS)
def test_values_and_gradients_alone_and_mapped(ours, theirs):
    x = random(2, 2, 3, 10)
    assert_close(with_gradient(ours, x[0]), with_gradient(theirs, x[0]))
    assert_close(
        *(func.vmap(func.grad(lambda x, f=f: f(x).sin().sum()))(x) for f in (ours, theirs))
    )


@each_of(EVERY_ORDER)
def test_tangents_and_second_derivatives(ours, theirs):
    x, direction = random(2, 2, 3, 10)

    def derivatives(f):
        gradient = func.grad(lambda x: f(x).sin().sum())
        forward = (func.jvp(g, (x,), (direction,)) for g in (f, gradient))
        return *forward, func.vjp(gradient, x)[1](direction)

    assert_close(derivatives(ours), derivatives(theirs))


@each_of(FIRST_ORDER)
def test_a_missing_derivative_is_an_error(ours, theirs):
    x, weights = random(2, 3, 10).requires_grad_(), torch.ones(1, requires_grad=True)
    with pytest.raises(RuntimeError, match="no forward-mode derivative"):
        func.jvp(ours, (x,), (x,))
    (dx,) = torch.autograd.grad((ours(x) * weights).sum(), x, create_graph=True)
    for leaf in (x, weights):
        with pytest.raises(RuntimeError, match="no second derivative"):
            torch.autograd.grad((dx + leaf).sum(), leaf, retain_graph=True)


def test_a_count_has_no_gradient():
    counts = tp.pool(random(2, 3, 10).requires_grad_(), op="count", **SLIDING)
    assert counts[0, 0].tolist() == [2, 3, 3, 3, 3] and not counts.requires_grad


@pytest.mark.parametrize("dynamic", [False, True])
def test_compile_without_graph_breaks(dynamic):
    def every(side):
        return lambda x: torch.cat([pair[side](x) for pair in CALLS.values()], 2)

    torch.compiler.reset()
    compiled = torch.compile(every(0), fullgraph=True, backend="aot_eager", dynamic=dynamic)
    x = random(2, 3, 10)
    assert_close(with_gradient(compiled, x), with_gradient(every(1), x))


def test_one_compiled_graph_serves_any_counts_of_tokens_and_ranges():
    def mean(x, offsets):
        return tp.segment_reduce(x, "avg", offsets=offsets)

    torch.compiler.reset()
    compiled = torch.compile(mean, fullgraph=True, backend="aot_eager", dynamic=True)
    for number, offsets in enumerate([[0, 2, 9, 11], [0, 1, 2, 3, 40], [0, 5, 6]]):
        x = random(offsets[-1], 8)
        with torch.compiler.set_stance("fail_on_recompile" if number else "default"):
            ours = with_gradient(compiled, x, torch.tensor(offsets))
        assert_close(ours, with_gradient(lambda x, o: each_range(torch.mean, x, o), x, offsets))


@pytest.mark.parametrize(
    "flags",
    [
        {"window": 3, "stride": 2, "pad": 1, "rounding": "ceil"},
        {"window": "2x3", "stride": (5, 1), "dilation": 2, "rounding": "ceil-keep"},
        {"window": 4, "stride": 3, "pad": "same-upper"},
        {"window": "global"},
        {"adaptive": (2, 3), "out_layout": "nhwc", "out_type": torch.float32},
    ],
    ids=str,
)
@pytest.mark.usefixtures("generic_kernels")
def test_one_compiled_graph_knows_the_shape_of_pool_at_any_size(flags):
    def geometry(x):
        y = tp.pool(x, **flags)
        return y.new_zeros(y.shape), y.stride()

    torch.compiler.reset()
    compiled = torch.compile(geometry, fullgraph=True, backend="eager", dynamic=True)
    for extent in range(12, 20):
        x = random(2, 3, extent, 40 - extent)
        with torch.compiler.set_stance("fail_on_recompile" if extent > 12 else "default"):
            assert_close(compiled(x), geometry(x))


@pytest.mark.usefixtures("generic_kernels")
def test_a_compiled_function_sees_a_change_of_a_flag():
    torch.compiler.reset()
    compiled = torch.compile(
        lambda x, scale: tp.pool(x, window=1, scale=scale), fullgraph=True, backend="aot_eager"
    )
    x = random(1, 1, 4)
    for scale in (2.0, 3.0, 4.0, 5, 6):
        assert_close(compiled(x, scale), scale * x)
    compiled = torch.compile(lambda x, ends: tp.pool(x, window=1, clamp=ends), backend="eager")
    for ends in torch.tensor([[-1.0, 0], [0, 1]]):
        assert_close(compiled(x, ends), x.clamp(*ends))


def test_a_compiled_function_takes_a_path():
    def ours(x):
        return tp.segment_reduce(x, op_file=path, offsets=OFFSETS, axis=2)

    torch.compiler.reset()
    x, path = random(2, 3, 10), Path(LOGSUMEXP)
    assert_close(torch.compile(ours, backend="eager")(x), each_range(torch.logsumexp, x, axis=2))


def test_indices_and_an_empty_range():
    x = torch.tensor([[[1.0, 5, 2, 9, 0, 9]]], dtype=torch.float64, requires_grad=True)
    y, places = tp.segment_reduce(x, "max", offsets=[0, 3, 3, 6], axis=2, indices=True, scale=2)
    assert (y.tolist(), places.tolist()) == ([[[10, -math.inf, 18]]], [[[1, -1, 3]]])
    assert torch.autograd.grad(y, x, torch.ones_like(y))[0].tolist() == [[[0, 2, 0, 2, 0, 0]]]


@pytest.mark.filterwarnings("error:.*is ignored")
def test_a_max_that_omits_nan_finds_its_gradient_from_the_input():
    x = torch.tensor([1, math.nan, 2, math.nan], dtype=torch.float64, requires_grad=True)
    y, places = tp.segment_reduce(
        x, "max", offsets=[0, 3, 4], nan="omit", indices=True, index_type="i32"
    )
    assert places.tolist() == [2, -1]
    assert torch.autograd.grad(y, x, torch.ones_like(y))[0].tolist() == [0, 0, 1, 0]


def test_no_ranges_and_no_tokens():
    for tokens, offsets in ((5, [0]), (0, [0]), (0, [0, 0, 0])):
        y, dx = with_gradient(
            lambda x, o: tp.segment_reduce(x, "avg", offsets=o), random(tokens, 8), offsets
        )
        assert y.equal(y.new_zeros(len(offsets) - 1, 8)) and dx.equal(y.new_zeros(tokens, 8))


def test_autograd_keeps_the_bounds_of_a_mean_and_not_its_input():
    x, offsets = random(10, 8).requires_grad_() * 1, OFFSETS.clone()
    y = tp.segment_reduce(x, "avg", offsets=offsets)
    x.zero_()
    y.sum().backward(retain_graph=True)
    offsets += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({}, TypeError, "needs offsets, or"),
        ({"starts": OFFSETS}, TypeError, "both starts and ends"),
        ({"offsets": OFFSETS, "axis": 2}, ValueError, "axis is 2"),
        ({"offsets": OFFSETS[None]}, ValueError, "must have one axis"),
        ({"offsets": OFFSETS[:0]}, ValueError, "offsets is empty"),
        ({"offsets": OFFSETS + 2}, ValueError, r"offsets.*11"),
        ({"offsets": OFFSETS.double()}, TypeError, "offsets"),
        ({"offsets": OFFSETS, "blend": 1}, ValueError, "needs out="),
        ({"offsets": OFFSETS, "out": None}, TypeError, "not a keyword; (?!.*window)"),
        ({"lengths": [4, 6]}, TypeError, "pass offsets"),
    ],
)
def test_refusals(keywords, error, words):
    with pytest.raises(error, match=words):
        tp.segment_reduce(random(10, 8), "avg", **keywords)


def test_a_mean_of_integers_is_f64():
    y = tp.segment_reduce(torch.tensor([1, 2]), "mean", offsets=[0, 2])
    assert (y.dtype, y.tolist()) == (torch.float64, [1.5])


@pytest.mark.parametrize(
    ("ranges", "flags"),
    [
        ((OFFSETS, None, None, 2), {"op": "avg"}),
        ((None, None, None, None), {"op": "avg", "min_count": 3, "fill": 7, **SLIDING}),
    ],
    ids=["ranges", "sliding"],
)
def test_opcheck(ranges, flags):
    x, job = random(2, 3, 10), (None, *ranges, *carry(flags))
    dy = torch.ops.tilepool.reduce(x, False, *job)[0].requires_grad_()
    torch.library.opcheck(torch.ops.tilepool.reduce, (x.requires_grad_(), False, *job))
    arguments = dy, None, None, x.shape, x.dtype, False, *job
    torch.library.opcheck(torch.ops.tilepool.reduce_backward, arguments)


def test_a_sentence_has_the_same_bits_alone_and_in_a_batch():
    """The token vectors are given, because a model's own arithmetic may depend on the batch."""
    pytest.importorskip("transformers")
    mean_of_tokens = runpy.run_path(str(EXAMPLES / "sentences.py"))["mean_of_tokens"]
    lengths = torch.tensor([7, 512, 1, 300, 64])
    tokens, real = random(5, 512, 384).float(), torch.arange(512) < lengths[:, None]
    batch = mean_of_tokens(tokens, real)
    for sentence, length, mean in zip(tokens, lengths, batch, strict=True):
        assert mean_of_tokens(sentence[None, :length], torch.ones(1, length))[0].equal(mean)
        assert_close(mean, sentence[:length].mean(0))
