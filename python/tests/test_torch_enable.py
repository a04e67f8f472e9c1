"""Under enable(), PyTorch's operators keep their contract, whoever runs them."""

import itertools
import math
from collections import Counter
from contextlib import contextmanager

import pytest
import tilepool.torch as tp
import torch
from tilepool import _native
from tilepool.torch._report import Decision
from torch.autograd import forward_ad
from torch.nn import functional
from torch.testing import assert_close
from torch.testing._internal.common_methods_invocations import op_db

aten = torch.ops.aten
INFOS = [i for i in op_db if "_pool" in i.name and "fractional" not in i.name]
each_info = pytest.mark.parametrize("info", INFOS, ids=lambda info: info.name)
FUNCTIONS = [
    name for name in tp.__all__ if "_pool" in name and not name.startswith(("lp", "min", "roi"))
]
THE_RULE, TAKE_ALL, EMULATE_GPU = range(3)  # tp_aten_test_mode


def calls():
    """By who ran them, and why."""
    counts = Counter()
    for decision in map(Decision._make, _native.list_decisions()[0]):
        counts[decision.by_tilepool, decision.reason] += decision.calls
    return counts


@contextmanager
def in_mode(number):
    """Gives a Counter, which holds the block's calls once it has ended."""
    during = Counter()
    with tp.enabled():
        _native.set_test_mode(number)
        try:
            yield during
            during.update(+calls())
        finally:
            _native.set_test_mode(THE_RULE)


def outcome(function, x, *args, **kwargs):
    """The results with and without autograd, and the gradient; or the type of the error."""
    try:
        with torch.no_grad():
            plain = function(x, *args, **kwargs)
        x = x.detach().requires_grad_(x.is_floating_point())
        outputs = function(x, *args, **kwargs)
        y = outputs[0] if isinstance(outputs, tuple) else outputs
        if not y.requires_grad:
            return plain, outputs
        dy = torch.empty_like(y).copy_(torch.arange(y.numel()).view(y.shape) % 7 - 2.5)
        return plain, outputs, torch.autograd.grad(y, x, dy)
    except Exception as error:
        return type(error)


def compare(function, cases, number=TAKE_ALL, **tolerances):
    """Each case is (x, args, kwargs). Returns how many calls tilepool ran."""
    expected = [outcome(function, x, *args, **kwargs) for x, args, kwargs in cases]
    with in_mode(number) as seen:
        actual = [outcome(function, x, *args, **kwargs) for x, args, kwargs in cases]
    for ours, theirs, (x, args, kwargs) in zip(actual, expected, cases, strict=True):
        note = f"{x.dtype} {tuple(x.shape)} {x.stride()} {args} {kwargs}"
        if isinstance(ours, type) or isinstance(theirs, type):
            assert ours is theirs, note
            continue
        options = {"equal_nan": True, "check_stride": True, **tolerances}
        assert_close(ours, theirs, msg=lambda text, note=note: f"{note}: {text}", **options)
    return sum(count for (by_tilepool, _), count in seen.items() if by_tilepool)


@pytest.fixture(autouse=True)
def generic_kernels_only(monkeypatch):
    """Contexts last, so every test that makes one in this process must ask for the same."""
    monkeypatch.setenv("TILEPOOL_NO_COMPILE", "1")


def channels_last(x):
    return x.movedim(1, -1).contiguous().movedim(-1, 1)


def random(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0))


@each_info
def test_pytorchs_own_samples(info):
    cases = [(s.input, s.args, s.kwargs) for s in info.sample_inputs("cpu", torch.float32)]
    last = [(channels_last(x), args, kwargs) for x, args, kwargs in cases[::3] if x.dim() > 2]
    assert compare(info.op, cases + last) > 0


@each_info
def test_pytorchs_own_samples_in_other_types(info):
    for dtype in (torch.float64, torch.bfloat16, torch.float16, torch.int64, torch.uint8):
        samples = list(itertools.islice(info.sample_inputs("cpu", torch.float32), 6))
        cases = [(s.input.abs().to(dtype), s.args, s.kwargs) for s in samples]
        narrow = {"rtol": 0.02, "atol": 0.1} if dtype.itemsize == 2 else {}
        compare(info.op, cases, **narrow)


@pytest.mark.parametrize("info", [i for i in INFOS if i.error_inputs_func], ids=lambda i: i.name)
def test_pytorchs_own_error_inputs(info):
    def errors():
        for error in info.error_inputs("cpu"):
            sample = error.sample_input
            with pytest.raises(error.error_type, match=error.error_regex) as raised:
                info.op(sample.input, *sample.args, **sample.kwargs)
            yield raised.type

    with in_mode(TAKE_ALL):
        actual = list(errors())
    assert actual and actual == list(errors())


def test_opinfo_covers_every_function():
    assert {info.name.removeprefix("nn.functional.") for info in INFOS} >= set(FUNCTIONS)


def views(rank):
    """Every order of the axes; and in both layouts, axes that are short, sliced or broadcast."""
    shape = (2, 3, *(3, 4, 5)[-rank:])
    for extents in (shape, shape[1:]):
        for order in itertools.islice(itertools.permutations(range(len(extents))), 24):
            yield torch.empty_permuted(extents, order).normal_()
    for dense in (random(*shape), channels_last(random(*shape))):
        for axis in range(rank + 2):
            short = dense.narrow(axis, 0, 1)
            yield from (short, short.clone(), channels_last(short), short.expand(shape), short[0])
            yield dense.narrow(axis, 0, 0)
        point = dense[(..., *[slice(1)] * rank)]
        yield from (point.clone(), point.contiguous(), point[:, :1].clone())
    yield random(1 + math.prod(shape))[1:].view(shape)
    yield from (random(), random(4), random(*[2] * 6))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_kind_of_stride(name):
    args = (2,) if "adaptive" in name else (1, 2)
    kwargs = {"return_indices": True} if "max" in name else {}
    assert compare(getattr(functional, name), [(x, args, kwargs) for x in views(int(name[-2]))])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_nan_ties_and_infinities(name):
    x = random(2, 19, *(5, 6, 7)[-int(name[-2]) :]).round()
    x[x == -2], x[x == 3] = math.nan, math.inf
    x[0, 0], x[0, 1] = -math.inf, 0
    args = (3,) if "adaptive" in name else (3, 2, 1)
    variants = [{}, {"return_indices": True}] if "max" in name else [{}]
    cases = [(v, args, kwargs) for v in (x, channels_last(x)) for kwargs in variants]
    assert compare(getattr(functional, name), cases)


@pytest.mark.parametrize("name", ["max_pool2d", "max_pool3d", "avg_pool2d", "avg_pool3d"])
def test_arguments_at_and_past_their_limits(name):
    x = random(1, 2, *(2, 1, 3)[-int(name[-2]) :])
    sizes = [-1, 0, 1, 2, 3, 4, 2**31, [2], [1, 2], [1, 1, 2], [1] * 4]
    windows = itertools.product(sizes, [[], 0, 1, 3], [-1, 0, 1, 2], [False, True])
    extras = [{"dilation": d} for d in (0, 1, 2, 4)]
    if "avg" in name:
        extras = [{"divisor_override": d} for d in (None, 0, -2, 3)] + [
            {"count_include_pad": False}
        ]
    cases = [
        (x, window, {"ceil_mode": ceil, **extra})
        for (*window, ceil), extra in zip(windows, itertools.cycle(extras + extras[1:3]))
        if extra.get("dilation", 1) < 2 or window[2] < 1  # PyTorch's backward would write astray
    ]
    assert compare(getattr(functional, name), cases)


def test_a_window_that_meets_only_padding_is_pytorchs():
    def pool():
        return functional.max_pool2d(torch.ones(1, 1, 1, 1), 2, 1, 1, 2, return_indices=True)

    with in_mode(TAKE_ALL) as seen:
        actual = pool()
    assert_close(actual, pool())
    assert seen == {(False, "a window may meet only padding"): 1}


def test_gradients_of_any_shape_type_and_stride():
    def gradient(dy):
        return aten.avg_pool2d_backward(dy, x, [2], [2], [0], False, True, None)

    x, dy = random(2, 3, 4, 4), random(2, 6, 2, 2)
    given = [dy[:, :3], dy[:, ::2], dy[:1, :1].expand(2, 3, 2, 2), channels_last(dy[:, 3:])]
    given += [dy, dy[0, :3], dy[:, :3].double(), dy[:, :3, :1]]
    assert compare(gradient, [(dy, (), {}) for dy in given])


def test_indices_are_skipped_only_where_nothing_reads_them():
    def tangent():
        with torch.no_grad(), forward_ad.dual_level():
            return forward_ad.unpack_dual(pool(forward_ad.make_dual(x, x.cos()))).tangent

    def seen_by_a_mode():
        class Keep(torch.utils._python_dispatch.TorchDispatchMode):
            def __torch_dispatch__(self, function, types, args=(), kwargs=None):
                self.last = function(*args, **kwargs or {})
                return self.last

        with Keep() as mode:
            pool(x)
        return mode.last

    def after_an_error():
        with pytest.raises(RuntimeError):
            functional.max_pool2d(x, 0)
        return functional.max_pool2d(x, 2, return_indices=True)

    x, pool = random(2, 3, 6, 6), torch.nn.MaxPool2d(3, 2, 1)
    ways = [tangent, seen_by_a_mode, after_an_error, torch.inference_mode()(lambda: pool(x))]
    ways.append(lambda: torch.func.jvp(torch.func.vmap(torch.no_grad()(pool)), (x,), (x.cos(),)))
    ways.append(lambda: torch.func.hessian(lambda v: pool(v).sin().sum())(x[:1, :1]))
    with in_mode(TAKE_ALL):
        actual = [way() for way in ways]
    assert_close(actual, [way() for way in ways])


@pytest.mark.parametrize(
    "name", ["max_pool3d", "avg_pool3d", "adaptive_avg_pool2d", "adaptive_max_pool2d"]
)
def test_a_gpus_gradients_are_tilepools_when_they_must_be_deterministic(name):
    """The rule and the kernels are a GPU's, but the emulator runs them."""
    x = channels_last(random(2, 3, *(4, 5, 6)[-int(name[-2]) :]))
    cases = [(x, (3,) if "adaptive" in name else (3, 2, 1), {})]
    assert compare(getattr(functional, name), cases, EMULATE_GPU) == 0
    torch.use_deterministic_algorithms(True)
    try:
        assert compare(getattr(functional, name), cases, EMULATE_GPU) == 1
    finally:
        torch.use_deterministic_algorithms(False)


def test_a_declined_adaptive_gradient_is_that_of_pytorchs_own_kernel():
    def gradient(x, dy):
        with torch.profiler.profile() as profile:
            dx = aten._adaptive_avg_pool2d_backward(dy, x)
        return dx, {event.name for event in profile.events()}

    batch = random(2, 3, 5, 6).double()  # whose generic kernel is slower than PyTorch's
    for x in (batch, channels_last(batch), batch[0]):
        dy = functional.adaptive_avg_pool2d(x, (2, 4))
        with in_mode(THE_RULE) as seen:
            actual, operators = gradient(x, dy)
        assert [by_tilepool for by_tilepool, _ in seen] == [False]
        assert_close(actual, gradient(x, dy)[0], rtol=0, atol=0, check_stride=True)
        assert operators == gradient(x, dy)[1]


@pytest.mark.parametrize("name", ["max_pool2d", "max_pool3d"])
def test_another_backend_keeps_its_kernel_in_inference_mode(name):
    with tp.enabled(), torch.library._scoped_library("aten", "IMPL") as library:
        library.impl(name, lambda x, *arguments: torch.tensor(7), "SparseCPU")
        with torch.inference_mode():
            assert getattr(torch, name)(torch.ones(1, 1, 2, 2).to_sparse(), 1).item() == 7
            x = torch.ones(1, 2, 2, 2, device="meta")
            assert getattr(torch, name)(x, 2).is_meta


@pytest.mark.skipif(torch.__version__ < "2.13", reason="this PyTorch always has indices written")
def test_inference_mode_skips_the_indices():
    with in_mode(TAKE_ALL), torch.inference_mode():
        functional.max_pool2d(random(1, 2, 4, 4), 2)
        (decision,) = _native.list_decisions()[0]
        assert Decision(*decision).drops_indices


def test_a_small_3d_max_in_channels_last_names_a_tap_of_its_window():
    x = channels_last(torch.full((1, 2, 4, 2, 2), -math.inf))
    with in_mode(THE_RULE):
        assert functional.max_pool3d(x, 2, return_indices=True)[1].flatten().tolist() == [0, 8] * 2
