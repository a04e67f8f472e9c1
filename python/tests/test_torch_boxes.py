"""RoI pool and RoI align, for arrays and with autograd, held to torchvision's."""

import math
import subprocess
import sys

import numpy as np
import pytest
import tilepool
import tilepool.torch as tp
import torch
from torch import func, nn
from torch.testing import assert_close

ops = pytest.importorskip("torchvision.ops")

# Few kinds of call, since each may need a kernel of its own.
CALLS = {"roi_pool": (3, 0.5), "roi_align": (3, 0.5, 2, True)}
each_call = pytest.mark.parametrize(("name", "settings"), CALLS.items(), ids=CALLS)


def scene(count=9, dtype=torch.float32):
    """Two images, and boxes at twice their scale, of which some overhang and one misses."""
    generator = torch.Generator().manual_seed(count)
    x = torch.randn(2, 4, 9, 11, generator=generator, dtype=dtype)
    images, corners, sides = torch.rand(count, 5, generator=generator, dtype=dtype).split(
        [1, 2, 2], 1
    )
    corners = 24 * corners - 4
    corners[:1] += 100
    return x, torch.cat([images.round(), corners, corners + 16 * sides**2], 1)


def with_gradient(f, x, *arguments):
    x = x.detach().requires_grad_()
    y = f(x, *arguments)
    return y, *torch.autograd.grad(y.sin().sum(), x)


@each_call
def test_arrays_with_rows_or_a_list_for_each_image(name, settings):
    x, boxes = scene()
    function, theirs = getattr(tilepool, name), getattr(ops, name)
    expected = theirs(x, boxes, *settings)
    out = np.empty(expected.shape, np.float32)
    assert function(x.numpy(), boxes.numpy(), *settings, out=out) is out
    assert_close(torch.from_numpy(out), expected)
    assert function(x, [], *settings).shape == (0, 4, 3, 3)

    lists = [boxes[:2, 1:], boxes[2:, 1:]]
    expected = theirs(x, lists, *settings)
    assert_close(function(x, lists, *settings), expected)
    assert_close(function(x.numpy(), [b.numpy() for b in lists], *settings), expected.numpy())
    assert_close(function(x, [[], lists[1]], *settings), expected[2:])
    halves = [corners.bfloat16() for corners in lists]
    assert_close(function(x, halves, *settings), theirs(x, [b.float() for b in halves], *settings))


@pytest.mark.parametrize("size", [[3], np.array([3, 3]), np.array(3), torch.tensor([3, 3])])
def test_any_form_of_output_size(size):
    x, boxes = scene()
    assert_close(tilepool.roi_pool(x, boxes, size, 0.5), ops.roi_pool(x, boxes, 3, 0.5))


def test_the_indices_of_arrays_are_torchvisions():
    x, boxes = scene()
    expected = torch.ops.torchvision.roi_pool(x, boxes, 0.5, 3, 3)
    places = torch.empty_like(expected[1])
    assert_close(tilepool.roi_pool(x, boxes, 3, 0.5, indices=places), expected)
    assert (places == -1).any()


@pytest.mark.parametrize("library", [tilepool, tp], ids=["arrays", "autograd"])
@pytest.mark.parametrize(
    ("column", "value"), [(0, 2), (0, -1), (1, math.nan), (4, math.inf), (3, 1e30)]
)
def test_a_bad_box_is_refused_with_its_row(library, column, value):
    x, boxes = scene()
    boxes[7, column] = value
    with pytest.raises(ValueError, match=r"box.*\b7\b"):
        library.roi_align(x, boxes, *CALLS["roi_align"])


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x, b: tp.roi_pool(x, b[:, 1:], 3), ValueError, r"\[9, 4\].*row of 5"),
        (lambda x, b: tp.roi_pool(x, [b[:, 1:], b], 3), ValueError, r"boxes\[1\] has shape \(9, 5"),
        (lambda x, b: tilepool.roi_pool(x, [b], 3), ValueError, r"boxes\[0\] has shape \(9, 5"),
        (lambda x, b: tp.roi_pool(x, b.numpy(), 3), TypeError, "boxes is a ndarray"),
        (lambda x, b: tp.roi_align(x[0], b, 3), ValueError, "not N, C, H and W"),
        (lambda x, b: tp.roi_align(x.long(), b, 3), TypeError, "holds torch.int64"),
        (lambda x, b: tp.roi_align(x, b, (3, 0)), ValueError, "output_size holds 0"),
        (lambda x, b: tp.roi_pool(x, b, 3, None), TypeError, "spatial_scale is None"),
        (lambda x, b: tilepool.roi_pool(x, b, 3, None), TypeError, "spatial_scale is None"),
        (lambda x, b: tp.roi_align(x, b, 3, 1, 2.0), TypeError, "sampling_ratio is 2.0"),
        (lambda x, b: tilepool.roi_align(x, b, 3, 1, 2.0), TypeError, "sampling_ratio is 2.0"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call(*scene())


@each_call
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last], ids=str)
def test_values_gradients_and_strides(name, settings, layout):
    x, boxes = scene()
    x = x.contiguous(memory_format=layout)
    ours, theirs = (with_gradient(getattr(f, name), x, boxes, *settings) for f in (tp, ops))
    assert_close(ours, theirs)
    assert (ours[0].stride(), ours[1].stride()) == (theirs[0].stride(), x.stride())


@each_call
def test_no_boxes_give_a_gradient_of_zeros(name, settings):
    x, boxes = scene()
    for none in (boxes[:0], [], [boxes[:0, 1:]] * 2):
        y, dx = with_gradient(getattr(tp, name), x, none, *settings)
        assert y.shape == (0, 4, 3, 3) and dx.equal(torch.zeros_like(x))


@each_call
def test_tangents_second_derivatives_and_vmap(name, settings):
    x, boxes = scene()
    others, function = scene(10)[1][1:], getattr(tp, name)

    def pool(x, boxes=boxes):
        return function(x, boxes, *settings)

    # Either pooling scales with x, so x's own direction has the derivative y.
    y, tangent = func.jvp(pool, (x,), (x,))
    assert_close(tangent, y)
    gradient = func.grad(lambda x: pool(x).square().sum() / 2)
    assert_close(func.jvp(gradient, (x,), (x,))[1], gradient(x))
    assert_close(func.vjp(gradient, x)[1](x)[0], gradient(x))
    mapped = func.vmap(pool)(torch.stack([x, -x]), torch.stack([boxes, others]))
    assert_close(mapped, torch.stack([y, pool(-x, others)]))


def test_autocast_keeps_the_type_of_the_features():
    x, boxes = scene()
    with torch.autocast("cpu", torch.bfloat16):
        for features in (x, x.bfloat16()):
            assert_close(*(f.roi_align(features, boxes, *CALLS["roi_align"]) for f in (tp, ops)))


def test_one_compiled_graph_serves_any_number_of_boxes():
    def pools(library):
        def both(x, boxes):
            lists = [boxes[:, 1:], boxes[:, 1:] + 1]
            aligned = library.roi_align(x, lists, *CALLS["roi_align"])
            return torch.cat([library.roi_pool(x, boxes, *CALLS["roi_pool"]), aligned])

        return both

    torch.compiler.reset()
    compiled = torch.compile(pools(tp), fullgraph=True, backend="aot_eager", dynamic=True)
    for count in (7, 3, 20):
        with torch.compiler.set_stance("default" if count == 7 else "fail_on_recompile"):
            ours = with_gradient(compiled, *scene(count))
        assert_close(ours, with_gradient(pools(ops), *scene(count)))


@pytest.mark.parametrize(
    "grid", [("roi_pool", [3, 3], 0.5, -1, False), ("roi_align", [3, 3], 0.5, 2, True)]
)
def test_opcheck(grid):
    x, boxes = scene()
    selects = grid[0] == "roi_pool"
    dy, indices = torch.ops.tilepool.pool_boxes(x, boxes, selects, *grid)
    torch.library.opcheck(
        torch.ops.tilepool.pool_boxes, (x.requires_grad_(), boxes, selects, *grid)
    )
    arguments = dy.requires_grad_(), boxes, indices if selects else None, x.shape, True, *grid
    torch.library.opcheck(torch.ops.tilepool.pool_boxes_backward, arguments)


def test_replace_and_restore_swap_torchvisions_modules():
    x, boxes = scene()
    model = nn.ModuleList([ops.RoIPool(*CALLS["roi_pool"]), ops.RoIAlign(*CALLS["roi_align"])])
    expected, text = [pool(x, boxes) for pool in model], repr(model)
    made = [tp.RoIPool(*CALLS["roi_pool"]), tp.RoIAlign(*CALLS["roi_align"])]
    assert [type(pool) for pool in tp.replace(model)] == [tp.RoIPool, tp.RoIAlign]
    for pools in (model, made):
        assert_close([pool(x, boxes) for pool in pools], expected)
    assert repr(model) == text
    assert [type(pool) for pool in tp.restore(model)] == [ops.RoIPool, ops.RoIAlign]


WITHOUT_AND_THEN_WITH = """
import sys, torch, tilepool.torch as tp

x, boxes = torch.ones(2, 4, 9, 11), torch.tensor([[1.0, 2, 2, 9, 9]])
tp.enable()
expected = tp.replace(tp.RoIAlign(3, 0.5, 2, True))(x, boxes)
assert "torchvision" not in sys.modules

import torchvision
module = sys.modules["torchvision.ops.roi_align"]
module._has_ops = lambda: False  # so it takes its fallback, as in deterministic mode on a GPU
assert torchvision.ops.roi_align(x, boxes, 3, 0.5, 2, True).equal(expected)
print(tp.report())
tp.disable()
assert module._roi_align.__module__ == module.__name__
assert not any("tilepool" in type(one).__module__ for one in (module.__loader__, *sys.meta_path))
"""


def test_torchvision_is_not_needed_and_may_be_imported_after_enable():
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_AND_THEN_WITH], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert " ".join(done.stdout.splitlines()[1].split()).startswith(
        "roi_align f32 2x4x9x11 to 3x3 scale 0.5 ratio 2 aligned 1 tilepool"
    )
