"""Autograd in both modes, torch.func, torch.compile, and the operators' registration."""

import pytest
import tilepool
import tilepool.torch as tp
import torch
from torch import func
from torch.autograd import forward_ad
from torch.nn import functional
from torch.testing import assert_close

CALLS = {
    "max": lambda f, x: f.max_pool2d(x, (3, 2), (2, 1), (1, 0), (1, 2), ceil_mode=True),
    "max with indices": lambda f, x: f.max_pool2d(x, 2, return_indices=True)[0],
    "avg": lambda f, x: f.avg_pool2d(x, 3, 2, 1, count_include_pad=False),
    "adaptive max": lambda f, x: f.adaptive_max_pool2d(x, (2, 3)),
    "adaptive avg": lambda f, x: f.adaptive_avg_pool3d(x, (1, 2, 3)),
    "lp": lambda f, x: f.lp_pool1d(x.flatten(-2), 2, 3),
}
each_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS.keys())


def random(*shape):
    return torch.randn(shape, dtype=torch.float64, generator=torch.Generator().manual_seed(1))


@each_call
def test_gradcheck_and_gradgradcheck(call):
    x = random(1, 2, 4, 5).requires_grad_()
    assert torch.autograd.gradcheck(lambda x: call(tp, x), x, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(lambda x: call(tp, x), x, check_fwd_over_rev=True)


def loss(f):
    return lambda x: f(x).sin().sum()


def tangent(f, x):
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(f(forward_ad.make_dual(x, x.cos()))).tangent


def backward_through_vmap(f, x):
    stack = torch.stack([x, -x]).requires_grad_()
    return torch.autograd.grad(loss(func.vmap(f))(stack), stack)


TRANSFORMS = {
    "forward AD": tangent,
    "vmap": lambda f, x: func.vmap(f, 2)(torch.stack([x, -x, x * x], 2)),
    "grad": lambda f, x: func.grad(loss(f))(x),
    "jvp": lambda f, x: func.jvp(f, (x,), (x.cos(),)),
    "per-sample grad": lambda f, x: func.vmap(func.grad(loss(f)))(torch.stack([x, -x])),
    "backward through vmap": backward_through_vmap,
    "jacrev": lambda f, x: func.jacrev(f)(x),
    "hessian": lambda f, x: func.hessian(loss(f))(x),
}


@each_call
@pytest.mark.parametrize("transform", TRANSFORMS.values(), ids=TRANSFORMS.keys())
def test_transforms_match_pytorch(call, transform):
    x = random(1, 2, 4, 5)
    assert_close(transform(lambda x: call(tp, x), x), transform(lambda x: call(functional, x), x))


@pytest.mark.parametrize(
    "arguments",
    [
        ("max", [2, 2], [2, 2], [0, 0], [1, 1], False, "valid", "none", False),
        ("max", [2, 2], [2, 2], [0, 0], [1, 1], True, "valid", "compact", True),
        ("max", [2, 3], [], [], [], False, "valid", "plane", False),
        ("avg", [3, 3], [2, 2], [1, 1], [1, 1], False, "valid", "none", False),
    ],
)
def test_opcheck(arguments):
    x = random(2, 2, 4, 5).requires_grad_()
    torch.library.opcheck(torch.ops.tilepool.pool.default, (x, *arguments))
    if arguments[0] == "avg" or arguments[7] != "none":
        y, indices = torch.ops.tilepool.pool(x, *arguments)
        inputs = (y.detach().requires_grad_(), indices, [4, 5], *arguments)
        torch.library.opcheck(torch.ops.tilepool.pool_backward.default, inputs)


def all_calls(f, x):
    return sum(call(f, x).sin().sum() for call in CALLS.values())


@pytest.mark.parametrize(("backend", "dynamic"), [("inductor", False), ("aot_eager", True)])
def test_compile_without_graph_breaks(backend, dynamic):
    compiled = torch.compile(all_calls, fullgraph=True, backend=backend, dynamic=dynamic)
    for shape in [(2, 3, 6, 5), (2, 3, 8, 7)][: 1 + dynamic]:
        x = random(*shape).requires_grad_()
        actual, expected = compiled(tp, x), all_calls(functional, x)
        assert_close(actual, expected)
        assert_close(torch.autograd.grad(actual, x), torch.autograd.grad(expected, x))


@pytest.mark.parametrize("name", ["forward AD", "grad", "jvp", "vmap"])
def test_compiled_transforms_match_pytorch(name):
    torch.compiler.reset()
    x, call, transform = random(1, 2, 4, 5), CALLS["max"], TRANSFORMS[name]
    compiled = torch.compile(lambda x: transform(lambda x: call(tp, x), x), backend="aot_eager")
    assert_close(compiled(x), transform(lambda x: call(functional, x), x))


def test_the_stem_saves_one_byte_an_output_and_not_its_input():
    def saved(f):
        tensors = []
        x = torch.ones(2, 64, 112, 112, requires_grad=True)
        with torch.autograd.graph.saved_tensors_hooks(
            lambda t: tensors.append(t) or t, lambda t: t
        ):
            f.max_pool2d(x, 3, 2, 1)
        return tensors

    pytorchs_indices = sum(t.nbytes for t in saved(functional) if t.dtype == torch.int64)
    assert 8 * sum(t.nbytes for t in saved(tp)) == pytorchs_indices


def test_autograd_notices_a_write_through_out():
    weight, out = torch.ones(1, requires_grad=True), torch.ones(1, 1, 1, 1)
    product = (weight * out).sum()
    tilepool.pool(torch.ones(1, 1, 2, 2), window=2, out=out)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.backward()
