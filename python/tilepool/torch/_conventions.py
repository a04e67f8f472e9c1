"""Calls tilepool's operator so that its results have the axes, type and layout of PyTorch's."""

from typing import Any

import torch
from torch import Tensor

from . import _lp
from ._arguments import check_rank, check_tensor_mask
from ._layout import in_layout, is_only_channels_last, suggests_channels_last
from ._operators import pool
from ._spec import Spec


def autocast_widens(rank: int, x: Tensor) -> bool:
    """On the CPU, PyTorch's autocast runs its 3D pools in f32."""
    narrow = x.dtype in (torch.float16, torch.bfloat16)
    return rank == 3 and narrow and x.device.type == "cpu" and torch.is_autocast_enabled("cpu")


def run_operator(
    x: Tensor,
    op: str,
    geometry: Any,
    ceil: bool,
    divisor: str = "valid",
    indices: bool = False,
    p: float = 2.0,
    mask: Tensor | None = None,
    learned_p: Tensor | None = None,
) -> Any:
    size, stride, pad, dilation = geometry
    rank, sliding_max = len(size), op in ("max", "min") and len(stride) > 0
    check_rank(rank, x)
    if mask is not None:
        check_tensor_mask(mask, x)
    if op == "avg" and not x.is_floating_point():
        raise TypeError(f"input holds {x.dtype}, but an average needs a float type")
    if autocast_widens(rank, x) and not (sliding_max and indices):
        x = x.float()

    batched = x.dim() == rank + 2
    if batched:
        channels_last = suggests_channels_last(x)
    else:
        x = x.unsqueeze(0)
        channels_last = rank == 3 and sliding_max and is_only_channels_last(x)
    # Where PyTorch gives that layout up, pooling in it and then copying y is the quick way.
    if rank == 3:
        is_mean = op == "avg" and not stride and all(n == 1 for n in size)
        keeps_layout = sliding_max or is_mean
    elif rank == 1 and sliding_max and not indices and x.device.type == "cpu":
        keeps_layout = x.requires_grad and torch.is_grad_enabled()
    else:
        keeps_layout = True

    if mask is not None:  # vmap joins its axis to the batch, so the mask needs a whole one
        mask = mask if mask.element_size() == 1 else mask.bool()  # once, and before it is expanded
        mask = (mask if batched else mask.unsqueeze(0)).expand(x.shape[0], *[-1] * (rank + 1))

    mode = "plane" if indices else "none"
    spec = Spec(op, size, stride, pad, dilation, bool(ceil), divisor, mode, channels_last, p)
    if learned_p is None:
        results = pool(x, spec, mask)[: 2 if indices else 1]
    else:
        results = [in_layout(_lp.with_learned_power(x, learned_p, spec), channels_last)]
    if channels_last and not keeps_layout:
        results = [result.clone(memory_format=torch.contiguous_format) for result in results]
    if not batched:
        results = [result.squeeze(0) for result in results]
    return tuple(results) if indices else results[0]
