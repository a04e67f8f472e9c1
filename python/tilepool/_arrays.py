"""How each array library exports, allocates and orders work. Never imports PyTorch."""

import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy

from . import _native
from ._view import BOOL, DEVICES, TYPES, Blueprint, View


def _on_cpu(array: Any) -> bool:
    return DEVICES.get(array.__dlpack_device__()[0]) == "cpu"


def on_host(array: Any) -> Any:
    """Returns numpy's view of an array that is on the CPU."""
    return numpy.asarray(array) if hasattr(array, "__array__") else numpy.from_dlpack(array)


_SHARES_READ_ONLY = numpy.lib.NumpyVersion(numpy.__version__) >= "2.1.0"


def as_array(given: Any) -> Any:
    """Returns an array that DLPack can share. It takes whatever numpy.asarray takes, and copies
    only what has the wrong byte order or alignment."""
    array = given if hasattr(given, "__dlpack__") else numpy.asarray(given)
    if not isinstance(array, numpy.ndarray):
        return array
    flags = array.flags
    if array.dtype.isnative and flags.aligned and (flags.writeable or _SHARES_READ_ONLY):
        return array
    return array.astype(array.dtype.newbyteorder("="))


def _empty(module: Any, blueprint: Blueprint) -> Any:
    shape, _, order, element = blueprint
    dtype = bool if element is BOOL else getattr(module, element.dtype, None)
    if dtype is None:
        raise TypeError(f"{module.__name__} has no {element.dtype} for the result; pass out=")
    if not order:
        return module.empty(shape, dtype)
    stored = module.empty(tuple(shape[axis] for axis in order), dtype)
    return stored.transpose(tuple(map(order.index, range(len(order)))))


def _narrowed(module: Any, dtype: str) -> TypeError:
    """JAX gives 32 bits for a 64-bit type, unless it is told otherwise."""
    return TypeError(
        f"the result is {dtype}, which {module.__name__} would narrow; "
        "turn its 64-bit types on, or name an out_type or index_type that it has"
    )


def _check_dtype(dtype: Any) -> None:
    if dtype.kind not in "iufc" or dtype.type in (numpy.longdouble, numpy.clongdouble):
        raise TypeError(
            f"an array of {dtype} cannot be pooled; astype() can make it integers, bools or "
            "floats of up to 64 bits"
        ) from None
    if not dtype.isnative:
        raise TypeError(f"an array of {dtype} is not in this machine's byte order") from None


class Library:
    """This serves numpy, and is the base class for the other libraries."""

    holds_memory_for_streams = False  # whether what is freed outlasts launches on any stream

    def export(self, array: Any, stream: int | None) -> object:
        if isinstance(array, numpy.ndarray) and array.dtype.kind == "b":
            # Older releases of numpy export no bool, but every one exports its bytes.
            capsule = self.export(array.view(numpy.uint8), stream)
            _native.set_type_code(capsule, BOOL.dlpack[0])
            return capsule
        stream = stream if stream and not _on_cpu(array) else None
        try:
            try:
                return array.__dlpack__(stream=stream, max_version=(1, 0))
            except TypeError:  # older than DLPack 1.0
                return array.__dlpack__(stream=stream)
        except BufferError as error:
            if isinstance(array, numpy.ndarray):
                _check_dtype(array.dtype)
            kind = f"{type(array).__name__} of {getattr(array, 'dtype', 'its type')}"
            raise TypeError(f"this {kind} cannot be shared through DLPack: {error}") from None

    def allocate(self, like: Any, blueprint: Blueprint, stream: int | None) -> tuple[Any, object]:
        """Returns a new array on the device of `like`, and its capsule."""
        array = _empty(numpy, blueprint)
        return array, self.export(array, None) if blueprint.element is BOOL else array.__dlpack__()

    def nonzero(self, array: Any) -> Any:
        """Returns a new array of bools."""
        return numpy.asarray(array) != 0

    def row_major_copy(self, array: Any, dtype: str) -> Any:
        return numpy.array(on_host(array), dtype, order="C")

    def upload(self, like: Any, array: Any, name: str) -> Any:
        """Copies a numpy array to the GPU of `like`."""
        raise TypeError(
            f"{name} is on the host, and tilepool cannot copy it to the GPU of this "
            f"{type(like).__name__}; put it there"
        )

    def adopt(self, like: Any, made: Any) -> Any:
        """Gives an array that `allocate` made as the caller's kind."""
        return made

    def current_stream(self, array: Any) -> int | None:
        """Returns the GPU stream that the library uses for this array, or None if it is unknown."""
        return None

    def hand_to_stream(self, arrays: Sequence[Any], stream: int) -> None:
        """Makes another stream than the current one wait for the arrays, unless `export` has."""

    def mark_written(self, array: Any) -> None:
        pass


class Masked(Library):
    """DLPack carries no mask. One that has a meaning is taken off first, in _masked.py."""

    def export(self, array: Any, stream: int | None) -> object:
        if numpy.any(getattr(array, "mask", False)):
            raise TypeError(
                f"this {type(array).__name__} has masked elements, which here would become data; "
                "filled(value) gives a plain array"
            )
        return super().export(numpy.asarray(array), stream)


class Foreign(Library):
    """This serves any other library. Its CPU arrays may be immutable, so numpy holds results."""

    @staticmethod
    def module(array: Any) -> Any:
        if hasattr(array, "__array_namespace__"):
            return array.__array_namespace__()
        return sys.modules.get(type(array).__module__.partition(".")[0])

    def allocate(self, like: Any, blueprint: Blueprint, stream: int | None) -> tuple[Any, object]:
        if _on_cpu(like):
            return super().allocate(like, blueprint, stream)
        module = self.module(like)
        if hasattr(module, "empty"):
            array = _empty(module, blueprint)
            capsule = self.export(array, stream)
            beside = array.__dlpack_device__() == like.__dlpack_device__()
            view = View(*_native.view(capsule))
            if view.type("the result") != blueprint.element:
                raise _narrowed(module, blueprint.element.dtype)
            if beside and blueprint.describes(view):
                return array, capsule
        raise TypeError(f"tilepool cannot allocate for this {type(like).__name__}; pass out=")

    def adopt(self, like: Any, made: Any) -> Any:
        module = self.module(like)
        if not (isinstance(made, numpy.ndarray) and hasattr(module, "from_dlpack")):
            return made
        adopted = module.from_dlpack(made)
        dtype = getattr(adopted, "dtype", None)
        is_converted = isinstance(dtype, numpy.dtype) and dtype != made.dtype
        if is_converted and not numpy.array_equal(adopted, made, equal_nan=True):
            raise _narrowed(module, made.dtype.name)
        return adopted

    def nonzero(self, array: Any) -> Any:
        return (numpy.from_dlpack(array) if _on_cpu(array) else array) != 0

    def row_major_copy(self, array: Any, dtype: str) -> Any:
        if _on_cpu(array):
            return super().row_major_copy(array, dtype)
        raise TypeError(
            f"tilepool cannot convert this {type(array).__name__} on its GPU; "
            f"make it contiguous {dtype}"
        )


class CuPy(Foreign):
    def __init__(self, cupy: Any) -> None:
        self.cupy = cupy

    def export(self, array: Any, stream: int | None) -> object:
        return super().export(array, -1)  # which to DLPack means that no stream is to wait yet

    def allocate(self, like: Any, blueprint: Blueprint, stream: int | None) -> tuple[Any, object]:
        with like.device:
            array = _empty(self.cupy, blueprint)
        return array, self.export(array, stream)

    def nonzero(self, array: Any) -> Any:
        with array.device:
            return array != 0

    def row_major_copy(self, array: Any, dtype: str) -> Any:
        with array.device:
            return array.astype(dtype, order="C")

    def upload(self, like: Any, array: Any, name: str) -> Any:
        with like.device:
            return self.cupy.asarray(array)

    def current_stream(self, array: Any) -> int:
        return int(self.cupy.cuda.get_current_stream(array.device.id).ptr)

    def hand_to_stream(self, arrays: Sequence[Any], stream: int) -> None:
        # An export makes the stream wait for all that is on the current one, so one array will do.
        with arrays[0].device:
            super().export(arrays[0], stream)


class Torch(Library):
    holds_memory_for_streams = True

    def __init__(self, torch: Any) -> None:
        self.torch = torch
        self.to_dlpack = torch.utils.dlpack.to_dlpack  # a tenth of the cost of __dlpack__
        self.float8_codes = {
            getattr(torch, element.dtype): element.dlpack[0]
            for element in TYPES
            if element.dtype.startswith("float8")
        }

    def _capsule(self, tensor: Any) -> object:
        code = self.float8_codes.get(tensor.dtype)
        if code is None:
            return self.to_dlpack(tensor)
        # Older releases of PyTorch export no 8-bit floats, but every one exports their bytes.
        capsule = self.to_dlpack(tensor.view(self.torch.uint8))
        _native.set_type_code(capsule, code)
        return capsule

    def export(self, array: Any, stream: int | None) -> object:
        if array.requires_grad:
            raise ValueError("this tensor requires grad: use tilepool.torch, or detach it")
        if array.is_neg():
            raise ValueError("this tensor is a lazy negation: call resolve_neg() first")
        try:
            return self._capsule(array)
        except (BufferError, RuntimeError) as error:
            raise TypeError(f"this tensor cannot be shared through DLPack: {error}") from None

    def allocate(self, like: Any, blueprint: Blueprint, stream: int | None) -> tuple[Any, object]:
        shape, strides, _, element = blueprint
        tensor = like.new_empty_strided(shape, strides, dtype=getattr(self.torch, element.dtype))
        return tensor, self._capsule(tensor)

    def nonzero(self, array: Any) -> Any:
        return array.bool()

    def row_major_copy(self, array: Any, dtype: str) -> Any:
        return array.new_empty(array.shape, dtype=getattr(self.torch, dtype)).copy_(array)

    def upload(self, like: Any, array: Any, name: str) -> Any:
        return self.torch.tensor(array, device=like.device)

    def current_stream(self, array: Any) -> int:
        return int(self.torch.cuda.current_stream(array.device).cuda_stream)

    def hand_to_stream(self, arrays: Sequence[Any], stream: int) -> None:
        current = self.torch.cuda.current_stream(arrays[0].device)
        other = self.torch.cuda.default_stream(current.device)
        if stream:
            other = self.torch.cuda.ExternalStream(stream, current.device)
        other.wait_stream(current)
        for tensor in arrays:
            tensor.record_stream(other)

    def mark_written(self, array: Any) -> None:
        self.torch.autograd.graph.increment_version(array)


def _choose_library(kind: type) -> Library:
    torch = sys.modules.get("torch")
    if torch and issubclass(kind, torch.Tensor):
        if issubclass(kind, torch.masked.MaskedTensor):
            raise TypeError("a MaskedTensor cannot be shared; pass get_data(), and mask=get_mask()")
        return Torch(torch)
    if not hasattr(kind, "__dlpack__"):
        raise TypeError(f"a {kind.__name__} is not an array: it has no __dlpack__")
    cupy = sys.modules.get("cupy")
    if cupy and issubclass(kind, cupy.ndarray):
        return CuPy(cupy)
    if issubclass(kind, numpy.ndarray):
        return Masked() if hasattr(kind, "mask") else Library()
    return Foreign()


library_of: Callable[[type], Library] = cache(_choose_library)


def export_as(role: str, array: Any, stream: int | None) -> object:
    """Returns an array's capsule. A refusal names the argument."""
    try:
        return library_of(type(array)).export(array, stream)
    except (TypeError, ValueError) as error:
        error.args = (f"{role}: {error}",)
        raise
