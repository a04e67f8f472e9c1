"""Autograd in both modes, torch.func, torch.compile, and the operators' registration."""

import itertools
import subprocess
import sys
import warnings

import pytest
import tilepool
import tilepool.torch as tp
import torch
from torch import func, nn
from torch.autograd import forward_ad
from torch.autograd.functional import hessian, jacobian
from torch.nn import functional
from torch.testing import assert_close

CALLS = {
    "max": lambda f, x: f.max_pool2d(x, (3, 2), (2, 1), (1, 0), (1, 2), ceil_mode=True),
    "max with indices": lambda f, x: f.max_pool2d(x, 2, return_indices=True)[0],
    "avg": lambda f, x: f.avg_pool2d(x, 3, 2, 1, count_include_pad=False),
    "adaptive max": lambda f, x: f.adaptive_max_pool2d(x, (2, 3)),
    "adaptive avg": lambda f, x: f.adaptive_avg_pool3d(x, (1, 2, 3)),
    "lp": lambda f, x: f.lp_pool1d(x.flatten(-2), 2, 3),
    "signed lp": lambda f, x: f.lp_pool2d(x + 2, 3, (3, 2), (2, 1), ceil_mode=True),
}
each_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS.keys())


def random(*shape):
    return torch.randn(shape, dtype=torch.float64, generator=torch.Generator().manual_seed(1))


@each_call
def test_gradcheck_and_gradgradcheck(call):
    x = random(1, 2, 4, 5).requires_grad_()
    forward = {"check_forward_ad": True, "check_batched_forward_grad": True}
    assert torch.autograd.gradcheck(lambda x: call(tp, x), x, check_batched_grad=True, **forward)
    assert torch.autograd.gradgradcheck(
        lambda x: call(tp, x), x, check_batched_grad=True, check_fwd_over_rev=True
    )


def loss(f):
    return lambda x: f(x).sin().sum()


def tangent(f, x):
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(f(forward_ad.make_dual(x, x.cos()))).tangent


def backward_through_vmap(f, x):
    stack = torch.stack([x, -x]).requires_grad_()
    return torch.autograd.grad(loss(func.vmap(f))(stack), stack)


def batched_gradients(f, x):
    x = x.detach().requires_grad_()
    y = f(x)
    return torch.autograd.grad(y, x, torch.stack([y, y.cos()]).detach(), is_grads_batched=True)


# These make a function of x from another, so they nest. The sines keep every order from being 0.


def grad_of(f):
    return func.grad(loss(lambda x: f(x.sin() + x)))


def jvp_of(f):
    return lambda x: func.jvp(lambda v: f(v.sin() + v).sin(), (x,), (x.cos(),))[1]


def vmap_of(f):
    return lambda x: func.vmap(f, 1)(torch.stack([x, x * x], 1))


def functionalized(f):
    return func.functionalize(lambda x: f(x.clone().mul_(2)))


TRANSFORMS = {
    "forward AD": tangent,
    "vmap": lambda f, x: func.vmap(f, 2)(torch.stack([x, -x, x * x], 2)),
    "grad": lambda f, x: func.grad(loss(f))(x),
    "jvp": lambda f, x: func.jvp(f, (x,), (x.cos(),)),
    "per-sample grad": lambda f, x: func.vmap(func.grad(loss(f)))(torch.stack([x, -x])),
    "backward through vmap": backward_through_vmap,
    "jacrev": lambda f, x: func.jacrev(f)(x),
    "hessian": lambda f, x: func.hessian(loss(f))(x),
    "jacfwd of jacfwd": lambda f, x: func.jacfwd(func.jacfwd(loss(f)))(x),
    "jacrev of jacrev": lambda f, x: func.jacrev(func.jacrev(loss(f)))(x),
    "jacrev of jacfwd": lambda f, x: func.jacrev(func.jacfwd(loss(f)))(x),
    "third order": lambda f, x: jvp_of(grad_of(jvp_of(f)))(x),
    "a constant under grad": lambda f, x: func.grad(lambda w: (w * f(x)).sum())(x.sum()),
    "no_grad under grad": lambda f, x: func.grad(loss(lambda v: torch.no_grad()(f)(v) * f(v)))(x),
    "vjp after its transform": lambda f, x: func.vjp(f, x)[1](f(x)),
    "is_grads_batched": batched_gradients,
}


@each_call
@pytest.mark.parametrize("transform", TRANSFORMS.values(), ids=TRANSFORMS.keys())
def test_transforms_match_pytorch(call, transform):
    x = random(1, 2, 4, 5)
    assert_close(transform(lambda x: call(tp, x), x), transform(lambda x: call(functional, x), x))


@each_call
@pytest.mark.parametrize("strategy", ["reverse-mode", "forward-mode"])
def test_vectorized_jacobians_and_hessians(call, strategy):
    """Held to PyTorch's loop, because its own max cannot be vectorized in forward mode."""
    x, ours, theirs = random(1, 2, 4, 5), lambda x: call(tp, x), lambda x: call(functional, x)
    assert_close(jacobian(ours, x, vectorize=True, strategy=strategy), jacobian(theirs, x))
    assert_close(
        hessian(loss(ours), x, vectorize=True, outer_jacobian_strategy=strategy),
        hessian(loss(theirs), x),
    )


@pytest.mark.parametrize(
    "name", [name for name in tp.__all__ if "_pool" in name and name[:3] not in ("min", "roi")]
)
@pytest.mark.usefixtures("generic_kernels")
def test_every_pair_of_transforms_matches_pytorch(name):
    x = random(2, 2, *(3, 4, 5)[-int(name[-2]) :]).abs()
    arguments = {"ada": (2,), "lp_": (2, 2, 1)}.get(name[:3], (3, 2, 1))
    for outer, inner in itertools.product((grad_of, jvp_of, vmap_of, functionalized), repeat=2):
        if outer is inner is functionalized:
            continue  # PyTorch cannot, whatever the function
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # PyTorch's own 3D pools have no vmap rules
            expected = outer(inner(lambda x: getattr(functional, name)(x, *arguments)))(x)
        with warnings.catch_warnings():
            warnings.simplefilter("error", UserWarning)
            actual = outer(inner(lambda x: getattr(tp, name)(x, *arguments)))(x)
        assert expected.any()
        pair = f"{outer.__name__} {inner.__name__}"
        assert_close(actual, expected, msg=lambda text, pair=pair: f"{pair}: {text}")


def test_forward_mode_twice():
    def f(x):
        return tp.max_pool1d((x * x).view(1, 1, 2), 2).sum()

    assert func.jacfwd(func.jacfwd(f))(torch.tensor([1.0, 3.0])).tolist() == [[0, 0], [0, 2]]


@pytest.mark.parametrize(
    "arguments",
    [
        ("max", [2, 2], [2, 2], [0, 0], [1, 1], False, "valid", "none", False),
        ("max", [2, 2], [2, 2], [0, 0], [1, 1], True, "valid", "compact", True),
        ("max", [2, 3], [], [], [], False, "valid", "plane", False),
        ("avg", [3, 3], [2, 2], [1, 1], [1, 1], False, "valid", "none", False),
        ("lp", [2, 2], [2, 2], [0, 0], [1, 1], True, "valid", "none", False, 4.0),
    ],
)
@pytest.mark.usefixtures("generic_kernels")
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
@pytest.mark.usefixtures("generic_kernels")
def test_compile_without_graph_breaks(backend, dynamic):
    compiled = torch.compile(all_calls, fullgraph=True, backend=backend, dynamic=dynamic)
    for shape in [(2, 3, 6, 5), (2, 3, 8, 7)][: 1 + dynamic]:
        x = random(*shape).requires_grad_()
        actual, expected = compiled(tp, x), all_calls(functional, x)
        assert_close(actual, expected)
        assert_close(torch.autograd.grad(actual, x), torch.autograd.grad(expected, x))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("MaxPool1d", (2,)),
        ("MaxPool3d", ((1, 2, 2), 1)),
        ("AvgPool3d", (3, 2, 1, True)),
        ("LPPool2d", (3.0, 2, 1)),
        ("AdaptiveMaxPool2d", ((2, None),)),
        ("AdaptiveAvgPool2d", (1,)),
    ],
)
@pytest.mark.usefixtures("generic_kernels")
def test_a_compiled_module_with_symbolic_settings_and_strides(name, settings):
    torch.compiler.reset()
    ours, theirs = (getattr(modules, name)(*settings) for modules in (tp, nn))
    compiled = torch.compile(ours, fullgraph=True, backend="aot_eager", dynamic=True)
    x = random(2, *(4, 6, 7)[-int(name[-2]) :], 5).abs().movedim(-1, 1)
    assert_close(compiled(x), theirs(x), check_stride=True)


@pytest.mark.parametrize("name", ["forward AD", "grad", "jvp", "vmap"])
def test_compiled_transforms_match_pytorch(name):
    torch.compiler.reset()
    x, call, transform = random(1, 2, 4, 5), CALLS["max"], TRANSFORMS[name]
    compiled = torch.compile(lambda x: transform(lambda x: call(tp, x), x), backend="aot_eager")
    assert_close(compiled(x), transform(lambda x: call(functional, x), x))


@pytest.mark.usefixtures("generic_kernels")
def test_a_compiled_function_may_fall_back_to_eager_around_a_pooling():
    @torch.compiler.disable(recursive=False)
    def eager(x):
        return torch.ops.tilepool.pool(x, "max", [2], [2], [0], [1], False, "valid", "none", False)

    x = random(1, 2, 4).requires_grad_()
    y = torch.compile(lambda x: eager(x.sin())[0], backend="eager")(x)
    expected = functional.max_pool1d(x.sin(), 2)
    assert_close(torch.autograd.grad(y.sum(), x), torch.autograd.grad(expected.sum(), x))


@pytest.mark.usefixtures("generic_kernels")
def test_eager_calls_do_not_import_the_compiler():
    code = "import sys, torch, tilepool.torch as tp\n"
    code += "x = torch.ones(1, 1, 2**15 + 1, requires_grad=True)\n"
    code += "y = tp.max_pool1d(x, 2)\n"
    code += "y.sum().backward()\n"
    code += "assert 'TilePool' in y.grad_fn.name() and 'torch._dynamo' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.usefixtures("generic_kernels")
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
