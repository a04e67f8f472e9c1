"""What DLPack says of an array, in tilepool's words."""

from collections.abc import Sequence
from typing import NamedTuple


class ElementType(NamedTuple):
    name: str
    dtype: str  # its name in numpy and PyTorch
    dlpack: tuple[int, int]  # code and bits

    @property
    def is_float(self) -> bool:
        return "float" in self.dtype


# In the order of tilepool_type, from 1.
TYPES = (
    ElementType("f64", "float64", (2, 64)),
    ElementType("f32", "float32", (2, 32)),
    ElementType("f16", "float16", (2, 16)),
    ElementType("bf16", "bfloat16", (4, 16)),
    ElementType("f8e4m3", "float8_e4m3fn", (10, 8)),
    ElementType("f8e5m2", "float8_e5m2", (12, 8)),
    ElementType("f8e4m3fnuz", "float8_e4m3fnuz", (11, 8)),
    ElementType("f8e5m2fnuz", "float8_e5m2fnuz", (13, 8)),
    ElementType("i8", "int8", (0, 8)),
    ElementType("u8", "uint8", (1, 8)),
    ElementType("i32", "int32", (0, 32)),
    ElementType("i64", "int64", (0, 64)),
    ElementType("u16", "uint16", (1, 16)),
    ElementType("u32", "uint32", (1, 32)),
    ElementType("u64", "uint64", (1, 64)),
    ElementType("i16", "int16", (0, 16)),
    ElementType("bool", "bool", (6, 8)),
)
TYPE_NAMED = {element.name: element for element in TYPES}
BYTE, BOOL = TYPE_NAMED["u8"], TYPE_NAMED["bool"]
INTEGER_CODES = 0, 1  # DLPack's, for signed and unsigned
_MASK_TYPES = tuple(
    name
    for element in TYPES
    if element is BOOL or element.dlpack[0] in INTEGER_CODES
    for name in (element.name, f"torch.{element.dtype}")
)
_KINDS = {0: "int", 1: "uint", 2: "float", 5: "complex", 6: "bool"}

# 3 and 11 are pinned host memory, and 13 is CUDA's managed memory. ROCm builds of PyTorch call
# their device `cuda`, but tell DLPack the truth.
DEVICES = {1: "cpu", 3: "cpu", 11: "cpu", 2: "cuda:{}", 13: "cuda:{}", 10: "hip:{}"}


class View(NamedTuple):
    device_type: int
    device_number: int
    code: int
    bits: int
    lanes: int
    writable: int
    alignment: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # empty for row-major

    def steps(self) -> tuple[int, ...]:
        return self.strides or dense_strides(self.shape, False)

    def is_row_major(self) -> bool:
        steps = zip(self.shape, self.steps(), dense_strides(self.shape, False), strict=True)
        return all(n < 2 or own == wanted for n, own, wanted in steps)

    def device(self, role: str) -> str:
        if self.device_type not in DEVICES:
            raise ValueError(f"{role} is on DLPack device {self.device_type}, not a CPU or a GPU")
        return DEVICES[self.device_type].format(self.device_number)

    def type(self, role: str) -> ElementType:
        for known in TYPES:
            if known.dlpack == (self.code, self.bits) and self.lanes == 1:
                return known
        kind = _KINDS.get(self.code, f"DLPack type {self.code}")
        raise TypeError(f"{role} holds {self.bits * self.lanes}-bit {kind}, which tilepool lacks")


def check_mask(mask: Sequence[int], holds: str, x: Sequence[int], role: str = "x") -> None:
    """Takes the two shapes, and the name of the mask's type."""
    fits = len(mask) == len(x) and all(mask[a] == 1 or mask[a] == x[a] for a in range(len(x)))
    typed = holds in _MASK_TYPES
    if fits and typed:
        return
    facts = f"mask holds {holds} in shape {tuple(mask)}, and {role} has shape {tuple(x)}"
    if not fits:
        raise ValueError(f"{facts}; a mask has as many axes, each of the same extent or 1")
    raise TypeError(f"{facts}; a mask holds bools or integers, and `mask != 0` gives bools")


def _strides_in_order(shape: tuple[int, ...], order: tuple[int, ...]) -> tuple[int, ...]:
    strides, step = [0] * len(shape), 1
    for axis in reversed(order or range(len(shape))):
        strides[axis] = step
        step *= shape[axis]
    return tuple(strides)


def _layout_order(rank: int, channels_last: bool) -> tuple[int, ...]:
    return (0, *range(2, rank), 1) if channels_last else ()


def dense_strides(shape: tuple[int, ...], channels_last: bool) -> tuple[int, ...]:
    return _strides_in_order(shape, _layout_order(len(shape), channels_last))


class Blueprint(NamedTuple):
    """An array to allocate."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    order: tuple[int, ...]  # of the axes in memory, outermost first; empty for row-major
    element: ElementType

    def describes(self, view: View) -> bool:
        steps = zip(self.shape, self.strides, view.steps(), strict=True)
        return view.writable != 0 and all(n < 2 or ours == theirs for n, ours, theirs in steps)

    def view_beside(self, other: View) -> View:
        """Returns what DLPack will say of it, once it is allocated on the other's device."""
        return View(*other[:2], *self.element.dlpack, 1, True, 16, self.shape, self.strides)


def in_order(shape: tuple[int, ...], order: tuple[int, ...], element: ElementType) -> Blueprint:
    return Blueprint(shape, _strides_in_order(shape, order), order, element)


def dense(shape: tuple[int, ...], channels_last: bool, element: ElementType) -> Blueprint:
    return in_order(shape, _layout_order(len(shape), channels_last), element)
