"""oneDNN 3, through its C API. The constants are those of dnnl_types.h."""

import ctypes
from ctypes import POINTER, c_int, c_int64, c_size_t, c_void_p
from typing import Any

import torch
from contender import Library, Refused, Run, array, scratch
from data import Operands
from torch import Tensor

CPU_ENGINE, IN_ORDER = 1, 1
TRAINING, INFERENCE = 64, 96
MAX, AVERAGE_WITH_PADDING, AVERAGE = 0x1FF, 0x2FF, 0x3FF
SRC, DST, WORKSPACE, DIFF_SRC, DIFF_DST = 1, 17, 64, 129, 145
QUERY_WORKSPACE = 135
TYPES = {torch.float16: 1, torch.bfloat16: 2, torch.float32: 3, torch.int8: 5}


class Argument(ctypes.Structure):
    _fields_ = (("role", c_int), ("memory", c_void_p))


def dims(values: Any) -> Any:
    return array(c_int64, values, 12)


class OneDNN(Library):
    name = "oneDNN"

    def __init__(self) -> None:
        super().__init__("libdnnl.so.3", "dnnl_")  # already loaded, from its prefix
        self.version = ".".join(map(str, self.query("version", POINTER(c_int))[:3]))
        self.engine = self.create("engine_create", CPU_ENGINE, c_size_t(0))
        self.stream = self.create("stream_create", self.engine, IN_ORDER)

    def describe(self, t: Tensor) -> c_void_p:
        name = "memory_desc_create_with_strides"
        return self.create(name, t.dim(), dims(t.shape), TYPES[t.dtype], dims(t.stride()))

    def execution(self, primitive: c_void_p, out: Tensor, tensors: dict[int, Any]) -> Run:
        """`tensors` gives each role its description and its tensor."""
        arguments = [
            Argument(role, self.create("memory_create", description, self.engine, tensor))
            for role, (description, tensor) in tensors.items()
        ]
        packed: Any = (Argument * len(arguments))(*arguments)
        packed.tensors = tensors  # alive for as long as the call is
        made = self.create("primitive_create", primitive)
        return Run(
            self.bind("primitive_execute", made, self.stream, len(packed), packed), lambda: out
        )

    def prepare(self, operands: Operands) -> list[Run]:
        case, layer = operands.case, operands.case.layer
        if not layer.taps:
            raise Refused("it has no windows of unequal length")
        if operands.x.dtype not in TYPES:
            return []
        x, y = operands.x, operands.new_y()
        x_like, y_like = self.describe(x), self.describe(y)
        after = [
            max(
                (outputs - 1) * a.stride + (a.window - 1) * a.dilation + 1 - a.extent - a.pad, a.pad
            )
            for a, outputs in zip(layer.axes, y.shape[2:], strict=True)
        ]
        gaps = [axis.dilation - 1 for axis in layer.axes]
        lists = layer.each("stride"), layer.each("window"), gaps, layer.each("pad"), after
        average = AVERAGE_WITH_PADDING if layer.count_padding else AVERAGE
        problem = (MAX if layer.op == "max" else average, x_like, y_like, *map(dims, lists))

        purpose = INFERENCE if case.mode == "forward" else TRAINING
        name = "pooling_{}_primitive_desc_create"
        forward = self.create(name.format("forward"), self.engine, purpose, *problem, None)
        # Its indices are an opaque workspace, which only the backward cases can check.
        indices = {}
        if case.uses_indices:
            kept = self.query("primitive_desc_query_md", c_void_p, forward, QUERY_WORKSPACE, 0)
            size = self.query("memory_desc_get_size", c_size_t, c_void_p(kept))
            indices[WORKSPACE] = c_void_p(kept), scratch(size, x)
        run = self.execution(forward, y, {SRC: (x_like, x), DST: (y_like, y), **indices})
        if case.mode != "backward":
            return [run]
        run.call()
        dx = operands.new_dx()
        backward = self.create(name.format("backward"), self.engine, *problem, forward, None)
        gradients = {DIFF_DST: (y_like, operands.dy), DIFF_SRC: (x_like, dx)}
        return [self.execution(backward, dx, gradients | indices)]
