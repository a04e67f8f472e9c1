"""Under enable(), torchvision's operators keep their contract, whoever runs them."""

import math
import sys
from collections import Counter

import pytest
import tilepool.torch as tp
import torch
from test_torch_boxes import CALLS, each_call, ops, scene, with_gradient
from tilepool.torch import _torchvision
from torch import nn
from torch.testing import assert_close
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator


@pytest.fixture(autouse=True)
def empty_report(monkeypatch):
    monkeypatch.setattr(_torchvision, "calls", Counter())


def runners():
    """Who ran each operator, from the text of the report."""
    rows = [line.split() for line in tp.report().splitlines() if line.startswith("roi_")]
    return {(row[0], next(word for word in row if word in ("tilepool", "PyTorch"))) for row in rows}


@each_call
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last], ids=str)
def test_values_gradients_and_strides(name, settings, layout):
    x, boxes = scene()
    call = getattr(ops, name), x.contiguous(memory_format=layout), boxes, *settings
    with tp.enabled():
        ours = with_gradient(*call)
    assert runners() == {(name, "tilepool"), (f"{name}_backward", "tilepool")}
    report = tp.report()
    assert_close(ours, with_gradient(*call), check_stride=True)
    assert tp.report() == report


@each_call
def test_the_two_directions_may_have_different_runners(name, settings):
    x, boxes = scene()
    function = getattr(ops, name)
    _, expected = with_gradient(function, x, boxes, *settings)
    theirs = function(x.requires_grad_(), boxes, *settings)
    with tp.enabled():
        ours = function(x, boxes, *settings)
        assert_close(torch.autograd.grad(theirs.sin().sum(), x)[0], expected)
    assert_close(torch.autograd.grad(ours.sin().sum(), x)[0], expected)
    assert {runner for _, runner in runners()} == {"tilepool"}


@each_call
def test_torchvision_gets_what_tilepool_would_refuse_or_answer_differently(name, settings):
    (x, boxes), function = scene(), getattr(ops, name)
    calls = (x, boxes, 3, 0.0), (x.half(), boxes.half(), *settings)
    expected = [with_gradient(function, *call) for call in calls]
    with tp.enabled():
        assert_close([with_gradient(function, *call) for call in calls], expected, rtol=0, atol=0)
        with pytest.raises(RuntimeError, match="type"):
            function(x, boxes.double(), *settings)
    assert {runner for _, runner in runners()} == {"PyTorch"}
    assert "16 bits" in tp.report()


@each_call
def test_a_box_that_torchvision_would_read_outside_the_batch_is_refused(name, settings):
    x, boxes = scene()
    boxes[7, 0] = 2
    with tp.enabled(), pytest.raises(ValueError, match=r"box.*\b7\b"):
        getattr(ops, name)(x, boxes, *settings)


@each_call
@pytest.mark.parametrize(
    ("dtype", "scale", "box"),
    [
        (torch.float16, 1, [0, 1, 1, 4, math.nan]),
        (torch.bfloat16, 1, [2, 1, 1, 4, 4]),
        (torch.float16, 2, [0, 1, 1, 4, 40000]),  # these two overflow only in f16
        (torch.float16, 1, [0, 1, -40000, 4, 40000]),
        (torch.float32, 0, [-1, 1, 1, 4, 4]),  # tilepool takes none of these scales
        (torch.float32, -1, [0, 1, 1, 4, math.inf]),
    ],
)
def test_a_bad_box_is_not_passed_on(name, settings, dtype, scale, box):
    x, boxes = scene()
    boxes[7] = torch.tensor(box)
    with tp.enabled(), pytest.raises(ValueError, match="box in row 7"):
        getattr(ops, name)(x.to(dtype), boxes.to(dtype), 3, scale, *settings[2:])


def test_a_box_with_more_samples_than_torchvision_can_count_is_not_passed_on():
    x, box = scene()[0].bfloat16(), torch.tensor([[0, 0, 0, 2**16, 2**16]]).bfloat16()
    with tp.enabled(), pytest.raises(ValueError, match="row 0 is too large"):
        ops.roi_align(x, box, 1)
    assert tp.roi_align(x, box, 1).isfinite().all()


@each_call
@pytest.mark.parametrize("x_too", [False, True])
def test_boxes_that_require_a_gradient_get_none(name, settings, x_too):
    def step(library):
        x, boxes = scene()
        y = getattr(library, name)(x.requires_grad_(x_too), boxes.requires_grad_(), *settings)
        y.sum().backward()
        return y, x.grad, boxes.grad

    expected = step(ops)
    assert_close(step(tp), expected)
    with tp.enabled():
        assert_close(step(ops), expected)


@each_call
def test_compiled_and_exported_programs_keep_torchvisions_operator(name, settings):
    x, boxes = scene()
    module = (ops.RoIPool if name == "roi_pool" else ops.RoIAlign)(*settings)
    expected = with_gradient(module, x, boxes)
    torch.compiler.reset()
    with tp.enabled():
        code = torch.export.export(module, (x, boxes)).run_decompositions().graph_module.code
        assert f"torchvision.{name}" in code and "tilepool" not in code and not runners()
        compiled = torch.compile(module, fullgraph=True, backend="aot_eager")
        assert_close(with_gradient(compiled, x, boxes), expected)
    assert runners() == {(name, "tilepool"), (f"{name}_backward", "tilepool")}


def test_the_fallback_of_deterministic_mode_reaches_tilepool(monkeypatch):
    """On the CPU, torchvision takes that fallback only if it thinks that it has no operators."""

    def fallback(*_):
        module._roi_align = compiled  # as torchvision's does at its first call
        return "first"

    def compiled(*_):
        return "later"

    module, (x, boxes) = sys.modules["torchvision.ops.roi_align"], scene()
    expected = with_gradient(ops.roi_align, x, boxes, *CALLS["roi_align"])
    monkeypatch.setattr(module, "_has_ops", lambda: False)
    monkeypatch.setattr(module, "_roi_align", fallback)
    with tp.enabled():
        assert ops.roi_align(x, boxes.double(), 3) == "first"
        assert ops.roi_align(x, boxes.clone().requires_grad_(), 3) == "later"
        ours = with_gradient(ops.roi_align, x, boxes, *CALLS["roi_align"])
        torch.compiler.reset()
        traced = torch.compile(ops.roi_align, backend="aot_eager")
        assert_close(with_gradient(traced, x, boxes, *CALLS["roi_align"]), expected)
    assert_close(ours, expected)
    assert runners() == {("roi_align", "tilepool"), ("roi_align_backward", "tilepool")}
    assert module._roi_align is compiled


def test_a_training_step_of_faster_rcnn():
    def step():
        torch.manual_seed(0)
        backbone = nn.Sequential(nn.Conv2d(3, 8, 3, 2, 1), nn.ReLU(), nn.Conv2d(8, 8, 3, 2, 1))
        backbone.out_channels = 8
        model = FasterRCNN(
            backbone,
            num_classes=3,
            min_size=64,
            max_size=96,
            rpn_anchor_generator=AnchorGenerator(((16, 32),)),
            box_batch_size_per_image=32,
        )
        boxes = torch.tensor([[4.0, 6, 30, 40], [35, 20, 70, 60]])
        targets = [{"boxes": boxes + shift, "labels": torch.tensor([1, 2])} for shift in (0, 3)]
        losses = model(list(torch.rand(2, 3, 64, 80)), targets)
        sum(losses.values()).backward()
        return losses, {name: weight.grad for name, weight in model.named_parameters()}

    with tp.enabled():
        ours = step()
    assert runners() == {("roi_align", "tilepool"), ("roi_align_backward", "tilepool")}
    assert_close(ours, step(), rtol=1e-4, atol=1e-6)
