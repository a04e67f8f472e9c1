"""tilepool itself, through the shared library of a build folder."""

import ctypes
from argparse import Namespace
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_int32, c_int64, c_uint32, c_uint64, c_void_p, sizeof
from dataclasses import replace
from typing import Any

import torch
from cases import Case, Layer
from contender import Library, Refused, Run, current_stream, pointer, scratch
from data import Operands
from torch import Tensor

INDEX_DTYPES = {"u8": torch.uint8, "u16": torch.uint16, "u32": torch.uint32, "i64": torch.int64}


class Sized(ctypes.Structure):
    def __init__(self, **fields: Any) -> None:
        super().__init__(size=sizeof(self), **fields)


class Options(Sized):
    _fields_ = (
        ("size", c_uint32),
        ("kernels", c_int32),
        ("device", c_char_p),
        ("defaults", c_void_p * 5),
    )


class PlanInfo(Sized):
    _fields_ = (
        ("size", c_uint32),
        ("launches", c_int32),
        ("workspace_bytes", c_uint64),
        *((name, c_char_p) for name in ("line", "pipeline", "origin")),
        ("block_shape", c_int32 * 8),
    )


class Buffers(Sized):
    _fields_ = (
        ("size", c_uint32),
        ("reserved", c_uint32),
        *((name, c_void_p) for name in ("x", "y", "indices", "dy", "dx", "workspace")),
        ("workspace_bytes", c_uint64),
        ("stream", c_void_p),
        ("batch", c_int64),
        *((name, c_void_p) for name in ("mask", "starts", "ends", "boxes")),
        ("count", c_int64),
        ("length", c_int64),
    )


def window_to_plane(layer: Layer, tap_numbers: Tensor) -> Tensor:
    taps, plane, step = tap_numbers.long(), torch.zeros_like(tap_numbers, dtype=torch.long), 1
    for inner, axis in enumerate(reversed(layer.axes)):
        outputs = torch.arange(taps.shape[-1 - inner], device=taps.device).view(-1, *[1] * inner)
        plane += (taps % axis.window * axis.dilation + (outputs * axis.stride - axis.pad)) * step
        taps, step = taps // axis.window, step * axis.extent
    return plane


class Tilepool(Library):
    def __init__(self, options: Namespace) -> None:

        super().__init__(options.build.resolve() / "libtilepool.so", "tilepool_")
        self.version = self.query("version", c_char_p).decode()
        self.options = options
        self.context = c_void_p()
        self("context_create", byref(Options(device=options.device.encode())), byref(self.context))
        self.plans: dict[Case, tuple[c_void_p, PlanInfo]] = {}

    def explain(self, name: str, status: int) -> str:
        return str(self.query("error", c_char_p).decode())

    def index_type(self, layer: Layer) -> str:
        """As narrow as tap numbers allow, like oneDNN's and MIOpen's; else like PyTorch's."""
        if self.options.index_mode == "plane" or layer.is_adaptive:
            return "i64"
        return "u8" if layer.taps < 2**8 else "u16" if layer.taps < 2**16 else "u32"

    def bytes_moved(self, operands: Operands) -> int:
        """What must be read and written: x or dx, y or dy, and any indices."""
        index = INDEX_DTYPES[self.index_type(operands.case.layer)]
        indices = operands.dy.numel() * index.itemsize * operands.case.uses_indices
        return operands.x.nbytes + operands.dy.nbytes + indices

    def line(self, case: Case, forced: bool) -> str:
        def in_layout(numbers: Sequence[int]) -> str:
            n, c, *spatial = numbers
            return "x".join(map(str, numbers if case.layout == "nchw" else [n, *spatial, c]))

        layer = case.layer
        line = f"{layer.flags} --type {case.type} --layout {case.layout}"
        line += f" --shape {in_layout(layer.shape)}"
        if layer.within != layer.shape and case.mode != "backward":
            line += f" --x-strides {in_layout(layer.x_strides(case.layout))}"
        if case.uses_indices:
            index = self.index_type(case.layer)
            line += f" --output-index --index-type {index}"
            line += " --index-mode " + ("plane" if index == "i64" else "window")
        if forced and self.options.pipeline:
            line += f" --pipeline {self.options.pipeline}"
        return line + " --grad" * (case.mode == "backward")

    def plan(self, case: Case, forced: bool = True) -> tuple[c_void_p, PlanInfo]:
        return self.plan_line(self.line(case, forced))

    def plan_line(self, line: str) -> tuple[c_void_p, PlanInfo]:
        job, plan, info = c_void_p(), c_void_p(), PlanInfo()
        self("job_parse", line.encode(), byref(job))
        try:
            self("plan_create", self.context, job, byref(plan))
        finally:
            self.query("job_destroy", None, job)
        self("plan_describe", plan, byref(info))
        return plan, info

    def bind_plan(
        self, plan: tuple[c_void_p, PlanInfo], out: Tensor, count: int = 0, /, **tensors: Tensor
    ) -> Run:
        tensors["workspace"] = scratch(plan[1].workspace_bytes, out)
        buffers = Buffers(
            workspace_bytes=plan[1].workspace_bytes,
            stream=current_stream(out),
            count=count,
            **{name: pointer(tensor) for name, tensor in tensors.items()},
        )
        buffers.tensors = tensors  # alive for as long as the call is
        return Run(self.bind("run", plan[0], byref(buffers)), lambda: out)

    def prepare(self, operands: Operands) -> Run:
        case, y = operands.case, operands.new_y()
        if case not in self.plans:
            self.plans[case] = self.plan(case)
        index_type = self.index_type(case.layer)
        indices = {"indices": operands.new_y(INDEX_DTYPES[index_type])} if case.uses_indices else {}
        if case.mode != "backward":
            run = self.bind_plan(self.plans[case], y, x=operands.x, y=y, **indices)
            if indices and index_type == "i64":
                run.plane_indices = lambda: indices["indices"]
            elif indices:
                run.plane_indices = lambda: window_to_plane(case.layer, indices["indices"])
            return run
        if indices:
            dense = replace(case.layer, within=case.layer.shape)
            forward = self.plan(case._replace(layer=dense, mode="indices"), forced=False)
            self.bind_plan(forward, y, x=operands.x, y=y, **indices).call()
        dx = operands.new_dx()
        return self.bind_plan(self.plans[case], dx, dy=operands.dy, dx=dx, **indices)

    def try_plan(self, case: Case) -> str:
        """Plans ahead of the measuring. Returns why it cannot, or nothing."""
        try:
            self.plans[case] = self.plan(case)
        except Refused as error:
            return str(error)
        return ""
