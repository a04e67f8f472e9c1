"""cuDNN and MIOpen, in the copies that PyTorch has loaded. Their pooling calls are nearly alike."""

from ctypes import byref, c_bool, c_float, c_int, c_size_t, c_void_p
from typing import Any, ClassVar

import torch
from cases import Layer
from contender import Library, Refused, Run, array, current_stream, loaded_libraries, scratch
from data import Operands
from torch import Tensor

ONE, ZERO = byref(c_float(1)), byref(c_float(0))


class GpuLibrary(Library):
    name: str
    types: ClassVar[dict[torch.dtype, int]]
    set_tensor: str

    def __init__(self, file_name: str, prefix: str) -> None:
        self.version = str(torch.backends.cudnn.version())
        paths = loaded_libraries(file_name)
        if not paths:
            raise Refused(f"PyTorch has not loaded {self.name}. Give --peers pytorch.")
        super().__init__(paths[0], prefix)
        self.handle = self.create("Create")

    def describe(self, t: Tensor) -> c_void_p:
        if t.dtype not in self.types:
            raise Refused(f"it has no {t.dtype}")
        description = self.create("CreateTensorDescriptor")
        shape, strides = array(c_int, t.shape), array(c_int, t.stride())
        self(self.set_tensor, description, self.types[t.dtype], t.dim(), shape, strides)
        return description

    def set_pooling(self, pooling: c_void_p, layer: Layer, geometry: list[Any]) -> None:
        raise NotImplementedError

    def last_arguments(
        self, operands: Operands, pooling: c_void_p, y_like: c_void_p
    ) -> tuple[list[Any], list[Any]]:
        """What follows y in the forward call, and dx in the backward call."""
        return [], []

    def prepare(self, operands: Operands) -> list[Run]:
        layer = operands.case.layer
        if not layer.taps or max(layer.each("dilation")) > 1:
            raise Refused("it has neither dilation nor windows of unequal length")
        x, y = operands.x, operands.new_y()
        x_like, y_like = self.describe(x), self.describe(y)
        self("SetStream", self.handle, current_stream(x))
        pooling = self.create("CreatePoolingDescriptor")
        lists = [array(c_int, layer.each(field)) for field in ("window", "pad", "stride")]
        self.set_pooling(pooling, layer, [len(layer.axes), *lists])
        after_y, after_dx = self.last_arguments(operands, pooling, y_like)

        head = self.handle, pooling, ONE
        forward = self.bind("PoolingForward", *head, x_like, x, ZERO, y_like, y, *after_y)
        if operands.case.mode != "backward":
            return [Run(forward, lambda: y)]
        forward()
        dx = operands.new_dx()
        inputs = y_like, y, y_like, operands.dy, x_like, x
        backward = self.bind("PoolingBackward", *head, *inputs, ZERO, x_like, dx, *after_dx)
        return [Run(backward, lambda: dx)]


class CuDNN(GpuLibrary):
    """It keeps no indices: its forward for training is the plain one, and backward reads x."""

    name = "cuDNN"
    types: ClassVar = {torch.float32: 0, torch.float16: 2, torch.int8: 3, torch.bfloat16: 9}
    set_tensor = "SetTensorNdDescriptor"

    def __init__(self) -> None:
        super().__init__(r"libcudnn\.so", "cudnn")

    def set_pooling(self, pooling: c_void_p, layer: Layer, geometry: list[Any]) -> None:
        maximum, average_with_padding, average, propagate_nan = 0, 1, 2, 1
        mode = average_with_padding if layer.count_padding else average
        mode = maximum if layer.op == "max" else mode
        self("SetPoolingNdDescriptor", pooling, mode, propagate_nan, *geometry)


class MIOpen(GpuLibrary):
    name = "MIOpen"
    types: ClassVar = {torch.float16: 0, torch.float32: 1, torch.bfloat16: 5}
    set_tensor = "SetTensorDescriptor"

    def __init__(self) -> None:
        super().__init__(r"libMIOpen\.so", "miopen")

    def set_pooling(self, pooling: c_void_p, layer: Layer, geometry: list[Any]) -> None:
        maximum, average, average_with_padding = 0, 1, 2
        mask, image = 0, 1
        uint8, uint16, uint32 = 0, 1, 2
        mode = average_with_padding if layer.count_padding else average
        self("SetNdPoolingDescriptor", pooling, maximum if layer.op == "max" else mode, *geometry)
        # These come second, because the call above resets them. Only 2D has mask indices.
        has_mask = len(layer.axes) == 2 and layer.taps < 2**16
        self("SetPoolingWorkSpaceIndexMode", pooling, mask if has_mask else image)
        mask_type = uint8 if layer.taps < 2**8 else uint16
        self("SetPoolingIndexType", pooling, mask_type if has_mask else uint32)

    def last_arguments(
        self, operands: Operands, pooling: c_void_p, y_like: c_void_p
    ) -> tuple[list[Any], list[Any]]:
        size = c_size_t()
        self("PoolingGetWorkSpaceSizeV2", pooling, y_like, byref(size))
        # The query counts only the indices; leave room for solvers that transpose both tensors.
        size.value += 2 * (operands.x.nbytes + operands.dy.nbytes)
        workspace = scratch(size.value, operands.x)
        return [c_bool(operands.case.uses_indices), workspace, size], [workspace]
