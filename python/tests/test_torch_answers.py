"""tilepool.torch gives PyTorch's values, indices, gradients, types and layouts."""

import inspect
import itertools
import math

import numpy
import pytest
import tilepool
import tilepool.torch as tp
import torch
from torch.nn import functional
from torch.testing import assert_close
from torch.testing._internal.common_methods_invocations import op_db

FUNCTIONS = [name for name in tp.__all__ if "_pool" in name and name[:3] not in ("min", "roi")]
INFOS = [info for info in op_db if info.name.removeprefix("nn.functional.") in FUNCTIONS]
FORMATS = {2: torch.channels_last, 3: torch.channels_last_3d}


def results(function, x, args, kwargs):
    x = x.detach().requires_grad_()
    outputs = function(x, *args, **kwargs)
    y, *indices = outputs if isinstance(outputs, tuple) else [outputs]
    dy = torch.arange(y.numel()).view(y.shape) % 7 - 2.5
    if not y.numel():
        return y, indices, y.requires_grad
    return y, indices, torch.autograd.grad(y, x, dy.to(y.dtype))


def check(name, x, *args, **kwargs):
    expected = results(getattr(functional, name), x.contiguous(), args, kwargs)
    actual = results(getattr(tp, name), x, args, kwargs)
    note = f"{name} on {tuple(x.shape)} with {args} {kwargs}"
    assert_close(actual, expected, equal_nan=True, msg=lambda text: f"{note}: {text}")


def random(rank, dtype=torch.float32):
    shape = (2, 3, *(5, 6, 7)[-rank:])
    return torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(rank))


def test_opinfo_covers_all_but_lp():
    covered = {info.name.removeprefix("nn.functional.") for info in INFOS}
    assert covered >= {name for name in FUNCTIONS if not name.startswith("lp")}


@pytest.mark.parametrize("info", INFOS, ids=lambda info: info.name)
def test_pytorchs_own_samples(info):
    samples = list(info.sample_inputs("cpu", torch.float32))
    assert samples
    for sample in samples:
        check(info.name.removeprefix("nn.functional."), sample.input, *sample.args, **sample.kwargs)


@pytest.mark.parametrize(
    ("rank", "last"), [(1, False), (2, False), (2, True), (3, False), (3, True)]
)
def test_nan_ties_and_infinities_in_both_formats(rank, last):
    x = random(rank).round()
    x[x == -2] = math.nan
    x[0, 0] = -math.inf
    x[0, 1] = 0
    x = x.contiguous(memory_format=FORMATS[rank]) if last else x
    for indices in (False, True):
        check(f"max_pool{rank}d", x, 3, 2, 1, return_indices=indices)
        check(f"adaptive_max_pool{rank}d", x, 3, return_indices=indices)
    check(f"avg_pool{rank}d", x, 3, 2, 1)
    check(f"adaptive_avg_pool{rank}d", x, 3)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float16, torch.bfloat16])
def test_other_floats(dtype):
    check("max_pool2d", random(2, dtype), 2)
    check("avg_pool2d", random(2, dtype), 2)


def test_integers_have_a_maximum_but_no_average():
    x = (random(2) * 40).to(torch.int8)
    assert_close(tp.max_pool2d(x, 2), functional.max_pool2d(x, 2))
    with pytest.raises(TypeError, match="int8"):
        tp.avg_pool2d(x, 2)


def test_none_zero_and_empty_lists():
    x = random(2)
    check("max_pool2d", x, [2], [], [0], [1])
    check("avg_pool2d", x, 2, [], 0, divisor_override=-3)
    check("adaptive_avg_pool2d", x, (None, 2))
    check("adaptive_avg_pool2d", x, 0)
    check("adaptive_max_pool3d", random(3), (2, None, 3))
    x.requires_grad_()
    tp.adaptive_avg_pool2d(x, 0).sum().backward()
    assert not x.grad.any()


def test_windows_too_large_for_one_byte_indices():
    x = torch.arange(2 * 17 * 17.0).view(1, 2, 17, 17)
    check("max_pool2d", x, 16, 1)
    check("adaptive_max_pool2d", x, 2)


def permuted(rank):
    """Every order of the axes; and in channels last, axes that are short, sliced or broadcast."""
    shape = (2, 3, *(4, 4, 6)[-rank:])
    for extents in (shape, shape[1:]):
        for order in itertools.permutations(range(len(extents))):
            yield torch.empty_permuted(extents, order).normal_()
    last = torch.empty_permuted(shape, (0, *range(2, rank + 2), 1)).normal_()
    for axis in range(rank + 2):
        short = last.narrow(axis, 0, 1)
        yield from (short, short.clone(), short.contiguous(), short.expand(shape))
        yield last.narrow(axis, 0, 2)
    yield last[0, :2]


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.usefixtures("generic_kernels")
def test_strides_are_pytorchs(name):
    calls = [((size,), {}) for size in (1, 2)] if "adaptive" in name else [((1, 2), {})]
    if "max" in name:
        calls.append((calls[-1][0], {"return_indices": True}))
    if name.startswith("lp"):
        calls = [((2, 1, 2), {}), ((1, 1, 2), {})]

    def steps(results):
        """PyTorch's lp ends in elementwise steps, which choose the stride of an axis of 1 anew."""
        return [
            [s for n, s in zip(y.shape, y.stride(), strict=True) if n > 1 or name[:2] != "lp"]
            for y in (results if isinstance(results, tuple) else [results])
        ]

    for x, (args, kwargs) in itertools.product(permuted(int(name[-2])), calls):
        for grad in (False, True) if name == "max_pool1d" else (False,):
            x = x.abs_() if name.startswith("lp") and 0 not in x.stride() else x
            x = x.detach().requires_grad_(grad)
            actual = getattr(tp, name)(x, *args, **kwargs)
            try:
                expected = getattr(functional, name)(x, *args, **kwargs)
            except RuntimeError:  # for one volume whose strides look like those of 2D images
                assert (name, x.dim()) == ("max_pool3d", 4)
                expected = getattr(functional, name)(x.contiguous(), *args, **kwargs)
            assert steps(actual) == steps(expected), (x.shape, x.stride(), args, kwargs)
            assert_close(actual, expected)


@pytest.mark.parametrize("rank", [2, 3])
@pytest.mark.usefixtures("generic_kernels")
def test_a_global_average_takes_any_leading_axes(rank):
    name = f"adaptive_avg_pool{rank}d"
    for leading in [(), (2, 3, 2), (2, 1, 3, 2), (0, 2, 2)]:
        x = torch.randn(*leading, *(3, 4, 5)[-rank:])
        for view in (x, x.transpose(0, -1)) if x.numel() else (x,):
            check(name, view, 1)
            assert getattr(tp, name)(view, 1).is_contiguous()
    x = torch.randn(2, 3, 2, 2, 1, 4)
    check(name, x, (1, None, 1)[-rank:])
    with pytest.raises(ValueError, match="axes"):
        getattr(tp, name)(x, 2)


@pytest.mark.parametrize("kind", [numpy.array, torch.tensor], ids=["numpy", "tensor"])
@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.usefixtures("generic_kernels")
def test_sizes_may_be_arrays(name, kind):
    rank, before = int(name[-2]), (2,) if name.startswith("lp") else ()
    x, sizes, function = random(rank), [2, 3, 2][:rank], getattr(tp, name)
    for given in (kind(sizes), list(kind(sizes))):
        assert_close(function(x, *before, given), function(x, *before, sizes))
    assert_close(function(x, *before, kind(2)), function(x, *before, 2))
    with pytest.raises(TypeError, match="float"):
        function(x, *before, kind([2.5] * rank))


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.usefixtures("generic_kernels")
def test_autocast(name):
    rank = int(name[-2])
    dense = random(rank)
    args = {"ada": (3,), "lp_": (2, 2)}.get(name[:3], (3, 2, 1))
    for kwargs in ({}, {"return_indices": True}) if "max" in name and rank == 3 else ({},):
        with torch.autocast("cpu", torch.bfloat16):
            actual = getattr(tp, name)(dense.bfloat16(), *args, **kwargs)
            expected = getattr(functional, name)(dense.bfloat16(), *args, **kwargs)
        assert_close(actual, expected, atol=0.02, rtol=0.02)


@pytest.mark.parametrize(
    "name", [n for n in FUNCTIONS if n[:3] != "avg" and n != "adaptive_avg_pool1d"]
)
def test_signatures(name):
    """Those that PyTorch defines in Python, and so can show."""
    theirs = getattr(functional, name + "_with_indices" * ("max" in name))
    listed = [inspect.signature(f).parameters.values() for f in (getattr(tp, name), theirs)]
    ours, expected = (
        [(p.name, p.default) for p in parameters if p.kind != p.KEYWORD_ONLY]
        for parameters in listed
    )
    assert ours == expected


@pytest.mark.parametrize(
    ("name", "args", "words"),
    [
        ("max_pool2d", (2, 0), "stride holds 0"),
        ("max_pool2d", (2, 1, 2), "more than half"),
        ("max_pool2d", ((2, 2, 2),), "one integer or 2"),
        ("max_pool2d", (40,), "output would be empty"),
        ("max_pool1d", (2,), "not 2 or 3 axes"),
        ("avg_pool2d", (2, 2, 0, False, True, 0), "divisor=0"),
        ("adaptive_avg_pool2d", (-1,), "output_size holds -1"),
    ],
)
def test_what_pytorch_refuses_is_refused(name, args, words):
    with pytest.raises((RuntimeError, ValueError)):
        getattr(functional, name)(random(2), *args)
    with pytest.raises(ValueError, match=words):
        getattr(tp, name)(random(2), *args)


def test_a_window_that_meets_only_padding_selects_nothing():
    x = torch.ones(1, 1, 1, requires_grad=True)
    y, indices = tp.max_pool1d(x, 2, 1, 1, 2, return_indices=True)
    y.backward(torch.ones_like(y))
    assert (y.item(), indices.item(), x.grad.item()) == (-math.inf, -1, 0)


@pytest.mark.parametrize(
    "name", ["bfloat16", "float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz"]
)
def test_pool_takes_and_gives_tensors(name):
    dtype = getattr(torch, name)
    x = random(2).to(dtype).contiguous(memory_format=torch.channels_last)
    assert_close(tilepool.pool(x, window=1, out_type="f32"), x.float(), rtol=0, atol=0)
    assert_close(tp.max_pool2d(x, 2).float(), functional.max_pool2d(x.float(), 2), rtol=0, atol=0)
    y = tilepool.pool(x, window=2)
    assert y.dtype == dtype and y.is_contiguous(memory_format=torch.channels_last)
    assert_close(y.float(), functional.max_pool2d(x.float(), 2), rtol=0, atol=0)
