"""Bad input raises ValueError or TypeError, names its cause, and touches no memory."""

import ctypes

import numpy as np
import pytest
import tilepool
import torch

X = np.ones((1, 2, 4, 4), np.float32)
Y = np.ones((1, 2, 2, 2), np.float32)
MASKED = np.ma.masked_equal(np.arange(32, dtype=np.float32).reshape(X.shape), 5)


def read_only(array):
    view = array.view()
    view.flags.writeable = False
    return view


class Elsewhere:
    """A host array whose capsule claims another DLPack device, to test the refusals."""

    def __init__(self, array, device_type):
        self.array, self.device_type = array, device_type

    def __dlpack__(self, stream=None):
        capsule = self.array.__dlpack__()
        get = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = get(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_int32.from_address(tensor + 8).value = self.device_type
        return capsule


@pytest.mark.parametrize(
    ("x", "keywords", "error", "words"),
    [
        (
            X,
            dict(window=None),
            ValueError,
            "^window is missing; give window=K, window='global' or adaptive=O$",
        ),
        (X, dict(window=0), ValueError, "^window=0 must be at least 1"),
        (X, dict(window=2.5), ValueError, "^window=2.5 is not"),
        (X, dict(window=(2, 2.5)), TypeError, "window is"),
        (X, dict(window=(2, 2, 2)), ValueError, r"^window=\(2, 2, 2\) has 3 values"),
        (X, dict(pad_before=-1), ValueError, "^pad_before=-1 must not"),
        (X, dict(adaptive=2), ValueError, "^window=2 does not go with adaptive$"),
        (X, dict(window="global", pad=1), ValueError, "^pad=1 does not go with window='global'$"),
        (X, dict(divisor="padded"), ValueError, "^divisor='padded' needs op='avg'$"),
        (X, dict(out_type="f7"), ValueError, "^out_type='f7' is not one of"),
        (X, dict(out_type=np.complex64), TypeError, "^out_type is complex64, which tilepool lacks"),
        (X, dict(out_type=torch.qint8), TypeError, "^out_type is qint8, which tilepool lacks"),
        (X, dict(out_type=3), TypeError, "^out_type is 3, not"),
        (X, dict(clamp=torch.ones(2, requires_grad=True)), ValueError, "^clamp requires grad"),
        (X, dict(op="--pad"), ValueError, "^op='--pad' is not one of"),
        (X, dict(window=2**70), ValueError, "64-bit"),
        (X, dict(window=9), ValueError, "output would be empty"),
        (X, dict(op="mox"), ValueError, "^op='mox' is not"),
        (X, dict(op="max --shape=9x9x9x9"), ValueError, "not one word"),
        (X, dict(op="max\0"), ValueError, "null"),
        (X, dict(op="avg", indices=True), ValueError, "no indices"),
        (X, dict(shape=(9, 9, 9, 9)), TypeError, "'shape' is not a keyword"),
        (X, dict(stream=7), ValueError, "on the CPU"),
        (X, dict(stream="fast"), TypeError, "stream is 'fast'"),
        (X, dict(device="hip:0"), ValueError, "arrays are on cpu"),
        (X, dict(out_type="bf16"), TypeError, "numpy has no bfloat16"),
        (X, dict(out=read_only(Y)), ValueError, "out is read-only"),
        (X, dict(out=Y[:, :1]), ValueError, r"out has shape \(1, 1, 2, 2\)"),
        (X, dict(out=Y, out_type="f64"), TypeError, "out holds f32"),
        (X, dict(out=torch.ones(1).expand(Y.shape)), ValueError, "stride"),
        (X, dict(out=X, window=1), ValueError, "place"),
        (X, dict(indices=np.ones(3, "i8")), ValueError, "indices has shape"),
        (X, dict(indices=read_only(Y.astype("i8"))), ValueError, "indices is read-only"),
        (X, dict(indices=Y.astype("u1"), index_type="i64"), TypeError, "indices holds u8"),
        (X, dict(indices=Y), ValueError, "^the indices' type f32 is not"),
        (X, dict(out=Elsewhere(Y, 10)), ValueError, "x is on cpu, out is on hip:0"),
        (X, dict(out=Elsewhere(Y, 2)), ValueError, "x is on cpu, out is on cuda:0"),
        (X, dict(out=Elsewhere(Y, 8)), ValueError, "DLPack device 8"),
        (X[0, 0], {}, ValueError, r"shape \(4, 4\).*; x\[None, None\] adds N and C$"),
        (X[None, None], {}, ValueError, "three spatial axes$"),
        (X.tolist(), {}, TypeError, "list is not an array"),
        (None, {}, TypeError, "not an array"),
        (X.astype("c8"), {}, TypeError, "64-bit complex"),
        (X, dict(mask=Y > 0), ValueError, r"\(1, 2, 2, 2\), and x has shape \(1, 2, 4, 4\)"),
        (X, dict(mask=X[0] > 0), ValueError, r"\(2, 4, 4\), and x has shape \(1, 2, 4, 4\)"),
        (X, dict(mask=X[:, :1]), TypeError, r"f32 in shape \(1, 1, 4, 4\), and x has shape"),
        (X, dict(mask=MASKED > 0), TypeError, "masked elements"),
        (X, dict(mask=Elsewhere(X.astype("u1"), 10)), ValueError, "mask is on hip:0"),
        (MASKED, dict(mask=Y > 0), ValueError, r"\(1, 2, 2, 2\), and x has shape"),
        (X, dict(blend=1), ValueError, "needs out="),
        (X, dict(scale=np.inf), ValueError, "scale is inf"),
        (X, dict(clamp=6), ValueError, "^clamp=6.0 is not two numbers"),
        (X, dict(clamp=(6, 0)), ValueError, "low bound"),
        (X, dict(clamp=(0, None)), TypeError, "not a sequence of numbers"),
        (X, dict(op_file="no such.h"), ValueError, "no such.h: cannot open"),
        (X, dict(op_file=0), TypeError, "not a path"),
        (X, dict(op="own"), ValueError, "op_file"),
        (X, dict(op_parameters=1), ValueError, "op max takes 0"),
        (X, dict(window=1, out=MASKED), TypeError, "masked elements"),
        (X, dict(window=1, indices=MASKED.astype("i8")), TypeError, "masked elements"),
        (X.astype(">f4"), {}, TypeError, "byte order"),
        (np.ones(129, "u1")[1:].view("f4").reshape(X.shape), {}, ValueError, "alignment"),
        (torch.ones(X.shape, requires_grad=True), {}, ValueError, "tilepool.torch"),
        (torch.ones(X.shape, device="meta"), {}, TypeError, "DLPack"),
        (torch.ones(X.shape).to_sparse(), {}, TypeError, "DLPack"),
        (torch.ones(X.shape, dtype=torch.cfloat).conj().imag, {}, ValueError, "resolve_neg"),
    ],
)
def test_pool(x, keywords, error, words):
    with pytest.raises(error, match=words):
        tilepool.pool(x, **({"window": 2} | keywords))


@pytest.mark.filterwarnings("ignore:.*prototype")
def test_a_masked_tensor():
    x = torch.masked.masked_tensor(torch.ones(1, 1, 2), torch.tensor([[[True, False]]]))
    with pytest.raises(TypeError, match="get_mask"):
        tilepool.pool(x, window=2)


@pytest.mark.parametrize("kind", [np.asarray, torch.from_numpy], ids=["numpy", "tensor"])
@pytest.mark.usefixtures("generic_kernels")
def test_an_output_that_overlaps_another_array(kind):
    memory = np.arange(16, dtype=np.float32).reshape(1, 1, 16)
    x, tail, apart = kind(memory[..., :8]), kind(memory[..., 7:11]), kind(np.ones((1, 1, 8), "f4"))
    mask, places = kind(memory.view("u1")[..., 40:48]), kind(np.int32([[[0, 2, 4, 6]]]))
    calls = {
        "out at .* x at": lambda: tilepool.pool(x, out=tail, window=2),
        "out at .* mask at": lambda: tilepool.pool(apart, mask=mask, out=tail, window=2),
        "indices at .* x at": lambda: tilepool.pool(
            x, indices=kind(memory.view("i4")[..., 7:11]), window=2
        ),
        "out at .* dy at": lambda: tilepool.pool_grad(tail, out=x, op="avg", window=2),
        "out at .* y at": lambda: tilepool.unpool(tail, places, out=x, window=2),
    }
    for words, call in calls.items():
        with pytest.raises(ValueError, match=f"{words} .* overlap"):
            call()
    assert memory.ravel().tolist() == list(range(16))
    tilepool.pool(kind(memory[..., ::2]), out=kind(memory[..., 1::4]), window=2)
    assert memory[0, 0, 1::4].tolist() == [2, 6, 10, 14]


@pytest.mark.parametrize("step", [1, -1])
def test_an_output_that_overlaps_itself(step):
    def windows(dtype, length):
        memory = np.zeros((1, length + 1), dtype)
        return np.lib.stride_tricks.sliding_window_view(memory, length, 1, writeable=True)[
            :, ::step
        ]

    x = np.ones((1, 2, 8), "f4")
    for call in (
        lambda: tilepool.pool(x, out=windows("f4", 4), window=2),
        lambda: tilepool.pool(x, indices=windows("i8", 4), window=2),
        lambda: tilepool.pool_grad(x[..., :4], out=windows("f4", 8), op="avg", window=2),
    ):
        with pytest.raises(ValueError, match="its elements overlap"):
            call()


def test_output_shape():
    with pytest.raises(ValueError, match=r"\(1, 1, 4, 4\) adds N and C"):
        tilepool.output_shape((4, 4), window=2)
    with pytest.raises(ValueError, match=r"^stride=0 must be"):
        tilepool.output_shape(X.shape, window=2, stride=0)


@pytest.mark.parametrize(
    ("dy", "keywords", "error", "words"),
    [
        (Y, {}, TypeError, "needs x, shape or out"),
        (Y, dict(shape=X.shape), ValueError, "x"),
        (Y, dict(shape=(1, 2, 4), op="avg"), ValueError, r"shape is \(1, 2, 4\)"),
        (Y, dict(x=X, shape=(1, 2, 5, 5)), ValueError, r"shape is \(1, 2, 5, 5\)"),
        (X, dict(x=X), ValueError, r"dy has shape \(1, 2, 4, 4\)"),
        (Y, dict(x=X, out=Y.copy()), ValueError, "out has shape"),
        (Y, dict(x=X, out=X.astype("f2")), TypeError, "out holds f16"),
        (Y, dict(x=X, out=read_only(X.copy())), ValueError, "read-only"),
        (Y, dict(x=X, indices=X.astype("i8")), ValueError, "indices has shape"),
        (Y.astype("i4"), dict(x=X.astype("i4")), ValueError, "float"),
        (Y, dict(x=X, stride=0), ValueError, "^stride=0 must be"),
        (Y[0, 0], dict(shape=(4, 4), op="avg"), ValueError, r"dy\[None, None\] adds N and C"),
        (Y, dict(x=X, blend=1), ValueError, "needs out="),
        (Y, dict(x=X, shift=1), ValueError, "shift does not go with a gradient"),
        (Y, dict(shape=X.shape, op="avg", mask=Y > 0), ValueError, r"x has shape \(1, 2, 4, 4\)"),
        (MASKED, dict(shape=(1, 2, 8, 8), op="avg"), TypeError, "masked elements"),
    ],
)
def test_pool_grad(dy, keywords, error, words):
    with pytest.raises(error, match=words):
        tilepool.pool_grad(dy, window=2, **keywords)


TAPS = np.int64([0, 2, 8, 10] * 2).reshape(Y.shape)


@pytest.mark.parametrize(
    ("indices", "keywords", "error", "words"),
    [
        (TAPS, dict(shape=None), TypeError, "needs shape or out"),
        (None, {}, TypeError, "not an array"),
        (TAPS[:, :1], {}, ValueError, r"shape \(1, 1, 2, 2\), but must have \(1, 2, 2, 2\)"),
        (TAPS, dict(shape=(1, 2, 6, 6)), ValueError, r"\(1, 2, 2, 2\), but .* \(1, 2, 3, 3\)"),
        (Y, {}, ValueError, "^the indices' type f32 is not"),
        (
            TAPS[..., ::-1],
            {},
            ValueError,
            r"^indices\[0, 0, 0, 0\] is 2, .* outside its own window",
        ),
        (TAPS + (TAPS == 10) * 2**40, {}, ValueError, r"^indices\[0, 0, 1, 1\] is 1099511627786"),
        (TAPS, dict(scale=2), ValueError, "unpooling takes no scale"),
    ],
)
def test_unpool(indices, keywords, error, words):
    with pytest.raises(error, match=words):
        tilepool.unpool(Y, indices, **({"window": 2, "shape": X.shape} | keywords))
