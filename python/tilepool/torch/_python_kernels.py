"""enable()'s kernels for a PyTorch that takes none from C. They follow the same routes."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from . import _routes
from ._dispatch import Kernel, untraced
from ._layout import suggests_channels_last

aten = torch.ops.aten

# Its `out` form only calls it again.
_WITHOUT_OUT = "_adaptive_avg_pool2d_backward"


def _adaptive_gradient_as_3d(dy: Tensor, x: Tensor) -> Any:
    dx = _pytorchs_kernel("_adaptive_avg_pool3d_backward")(dy.unsqueeze(-3), x.unsqueeze(-3))
    last = x.dim() == 4 and suggests_channels_last(x)
    layout = torch.channels_last if last else torch.contiguous_format
    return dx.squeeze(-3).clone(memory_format=layout)


def _pytorchs_kernel(name: str) -> Kernel:
    """Reached through the operator's `out` form, which stays PyTorch's."""
    if name == _WITHOUT_OUT:
        return _adaptive_gradient_as_3d
    forms = getattr(aten, name.removeprefix("_"))

    def backward(dy: Tensor, x: Tensor, *arguments: Any) -> Any:
        return forms.grad_input(dy, x, *arguments, grad_input=_blank(x, x.dtype))

    def forward(x: Tensor, *arguments: Any) -> Any:
        if name.startswith("adaptive_max") and min(arguments[0], default=0) < 0:
            x.new_empty(arguments[0])  # raises, which the `out` form may not
        indices = {"indices": _blank(x, torch.int64)} if "max" in name else {}
        return forms.out(x, *arguments, out=_blank(x, x.dtype), **indices)

    return backward if name.endswith("backward") else forward


def _blank(x: Tensor, dtype: torch.dtype) -> Tensor:
    return torch.empty(0, dtype=dtype, device=x.device)


def _kernel(number: int, name: str) -> Kernel:
    schema, pytorchs = getattr(aten, name).default._schema, _pytorchs_kernel(name)
    defaults = [argument.default_value for argument in schema.arguments]
    gives_indices = len(schema.returns) == 2

    def kernel(*arguments: Any) -> Any:
        results = _routes.run(number, [*arguments, *defaults[len(arguments) :]], gives_indices)
        return pytorchs(*arguments) if results is None else results

    return kernel


def register(library: Any, names: Sequence[str], key: str) -> None:
    for number, name in enumerate(names):
        if name != _WITHOUT_OUT or key != "CPU":  # only a GPU's determinism is worth the detour
            library.impl(name, untraced(_kernel(number, name)), key)
