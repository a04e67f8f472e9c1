"""What still gives an answer, but not in the way that was asked, warns."""

import os

import numpy as np
import pytest
import tilepool
import tilepool.torch as tp
import torch

X = np.arange(12, dtype=np.float32).reshape(1, 1, 12)
Y = np.ones((1, 1, 6), np.float32)

pytestmark = pytest.mark.filterwarnings("error")


def warnings_of(call, category):
    """Of a call that makes a plan and one that finds it, which must agree."""
    with pytest.warns(category) as caught:
        call()
        count = len(caught)
        call()
    texts = [str(warning.message) for warning in caught]
    assert texts[:count] == texts[count:]
    assert {warning.filename for warning in caught} == {__file__}
    return texts[:count]


@pytest.mark.parametrize(
    ("flags", "ignored"),
    [
        (dict(op="avg", nan="skip"), ["nan"]),
        (dict(op="max", divisor="padded", p=3), ["divisor", "p"]),
        (dict(op="sum", divisor=2), ["divisor"]),
        (dict(op="avg", index_type="u8", index_mode="window"), ["index_type", "index_mode"]),
        (dict(op="avg", pad="same-upper", rounding="ceil"), ["rounding"]),
    ],
)
@pytest.mark.usefixtures("generic_kernels")
def test_a_flag_that_does_not_apply(flags, ignored):
    for call in (
        lambda: tilepool.pool(X, window=2, **flags),
        lambda: tilepool.pool_grad(Y, X, window=2, **flags),
    ):
        texts = warnings_of(call, UserWarning)
        assert [text.partition(" is ignored: ")[0] for text in texts] == ignored


@pytest.mark.usefixtures("generic_kernels")
def test_a_layout_for_an_array_that_has_one():
    def call():
        tilepool.pool(X, window=2, out=Y.copy(), out_layout="nhwc")

    assert warnings_of(call, UserWarning)[0].startswith("out_layout is ignored")


@pytest.mark.usefixtures("generic_kernels")
def test_a_tuned_line_that_is_passed_over(tmp_path, monkeypatch):
    (tmp_path / "tuned.txt").write_text("gfx924: --window 2 --shape 1x1x12 --pipeline span\n")
    monkeypatch.setenv("TILEPOOL_TUNING", str(tmp_path / "tuned.txt"))
    (text,) = warnings_of(lambda: tilepool.pool(X, window=2), RuntimeWarning)
    assert "passed over: it is for gfx924" in text


def test_output_shape_warns_too():
    def call():
        tilepool.output_shape(X.shape, adaptive=2, rounding="ceil")

    assert warnings_of(call, UserWarning)[0].startswith("rounding is ignored")


@pytest.mark.usefixtures("generic_kernels")
def test_flags_that_apply_and_the_pytorch_functions_are_silent():
    flags = {"window": 2, "nan": "skip", "index_mode": "window", "index_type": "u8"}
    y, taps = tilepool.pool(X, indices=True, out_layout="nhwc", **flags)
    assert tilepool.pool_grad(y, indices=taps, shape=X.shape, **flags).sum() == y.sum()
    x = torch.ones(1, 1, 4, requires_grad=True)
    for function in (tp.max_pool1d, tp.avg_pool1d, tp.adaptive_max_pool1d, tp.adaptive_avg_pool1d):
        function(x, 2).sum().backward()
    tp.lp_pool1d(x, 2, 2).sum().backward()


@pytest.mark.parametrize("folder", ["gone", os.fsdecode(b"gone\xff")], ids=["plain", "not UTF-8"])
@pytest.mark.usefixtures("new_context")
def test_falling_back_to_the_generic_kernel_is_said_once(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path / folder))
    monkeypatch.delenv("TILEPOOL_CACHE_DIR", raising=False)
    monkeypatch.delenv("TILEPOOL_NO_COMPILE", raising=False)

    monkeypatch.setattr("tilepool._launch._warned_of_fallback", False)
    large = np.full((1, 1, 1 << 20), 3, np.float32)  # enough to be worth a compile
    with pytest.warns(RuntimeWarning) as caught:
        for window in (4, 4, 9):
            assert (tilepool.pool(large, op="lp", window=window) == 3 * window**0.5).all()
    (warning,) = caught
    assert warning.filename == __file__
    text = str(warning.message)
    assert "generic kernel" in text and str(tmp_path / "gone") in text
