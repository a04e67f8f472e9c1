"""enable()'s kernels for a PyTorch that takes none from C. They ask the same policy."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch._C import DispatchKey

from ._dispatch import Kernel, untraced
from ._runner import BACKEND_KEYS, run_for_enable

aten = torch.ops.aten

# Its `out` form only calls it again, so PyTorch's kernel would be lost if it were replaced.
_WITHOUT_OUT = "_adaptive_avg_pool2d_backward"


def _pytorchs_kernel(name: str) -> Kernel:
    """Reaches the stock kernel through the operator's `out` form, which stays PyTorch's."""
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
        results = run_for_enable(number, (*arguments, *defaults[len(arguments) :]), gives_indices)
        return pytorchs(*arguments) if results is None else results

    return kernel


def _kernel_above_backends(number: int, name: str, keys: Sequence[str]) -> Kernel:
    """Leaves PyTorch's kernels in their places, and passes on each call that it does not run."""
    operator, served = getattr(aten, name).default, [getattr(DispatchKey, key) for key in keys]

    def kernel(keys_of_call: Any, *arguments: Any) -> Any:
        below = keys_of_call & BACKEND_KEYS
        is_served = below.highestPriorityTypeId() in served
        results = run_for_enable(number, arguments, False) if is_served else None
        return operator.redispatch(below, *arguments) if results is None else results

    return kernel


def register(library: Any, names: Sequence[str], keys: Sequence[str]) -> None:
    """`keys` are the dispatch keys of the devices to serve."""
    for number, name in enumerate(names):
        if name != _WITHOUT_OUT:
            for key in keys:
                library.impl(name, untraced(_kernel(number, name)), key)
        elif keys:
            kernel = untraced(_kernel_above_backends(number, name, keys))
            library.impl(name, kernel, "BackendSelect", with_keyset=True)
