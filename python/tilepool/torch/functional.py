"""The pooling functions of torch.nn.functional, with their signatures and their answers.

Beyond PyTorch: `padding` may be "same", or a (before, after) pair for each axis; a tap whose `mask`
is 0 is padding; averages take `dilation`; and there is min_pool. `count_include_pad` defaults to
True, as in PyTorch, but to False with a mask, so that a masked average is that of the real taps.
"""

from collections.abc import Sequence
from typing import Any, cast

from torch import Tensor

from ._arguments import OutputSize, Padding, Power, Size
from ._pooling import adaptive_pool, avg_pool, lp_pool, max_pool
from ._unpooling import max_unpool


def max_pool1d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    dilation: Size = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
    *,
    mask: Tensor | None = None,
) -> Any:
    window = kernel_size, stride, padding, dilation, ceil_mode
    return max_pool(1, input, *window, return_indices, mask)


def max_pool2d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    dilation: Size = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
    *,
    mask: Tensor | None = None,
) -> Any:
    window = kernel_size, stride, padding, dilation, ceil_mode
    return max_pool(2, input, *window, return_indices, mask)


def max_pool3d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    dilation: Size = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
    *,
    mask: Tensor | None = None,
) -> Any:
    window = kernel_size, stride, padding, dilation, ceil_mode
    return max_pool(3, input, *window, return_indices, mask)


def min_pool1d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    dilation: Size = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
    *,
    mask: Tensor | None = None,
) -> Any:
    window = kernel_size, stride, padding, dilation, ceil_mode
    return max_pool(1, input, *window, return_indices, mask, op="min")


def min_pool2d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    dilation: Size = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
    *,
    mask: Tensor | None = None,
) -> Any:
    window = kernel_size, stride, padding, dilation, ceil_mode
    return max_pool(2, input, *window, return_indices, mask, op="min")


def min_pool3d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    dilation: Size = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
    *,
    mask: Tensor | None = None,
) -> Any:
    window = kernel_size, stride, padding, dilation, ceil_mode
    return max_pool(3, input, *window, return_indices, mask, op="min")


def avg_pool1d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    count_include_pad: bool | None = None,
    *,
    dilation: Size = 1,
    mask: Tensor | None = None,
) -> Tensor:
    window = kernel_size, stride, padding, ceil_mode
    return avg_pool(1, input, *window, count_include_pad, None, dilation, mask)


def avg_pool2d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    count_include_pad: bool | None = None,
    divisor_override: int | None = None,
    *,
    dilation: Size = 1,
    mask: Tensor | None = None,
) -> Tensor:
    window = kernel_size, stride, padding, ceil_mode
    return avg_pool(2, input, *window, count_include_pad, divisor_override, dilation, mask)


def avg_pool3d(
    input: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    count_include_pad: bool | None = None,
    divisor_override: int | None = None,
    *,
    dilation: Size = 1,
    mask: Tensor | None = None,
) -> Tensor:
    window = kernel_size, stride, padding, ceil_mode
    return avg_pool(3, input, *window, count_include_pad, divisor_override, dilation, mask)


def adaptive_max_pool1d(
    input: Tensor,
    output_size: OutputSize,
    return_indices: bool = False,
    *,
    mask: Tensor | None = None,
) -> Any:
    return adaptive_pool(1, "max", input, output_size, return_indices, mask)


def adaptive_max_pool2d(
    input: Tensor,
    output_size: OutputSize,
    return_indices: bool = False,
    *,
    mask: Tensor | None = None,
) -> Any:
    return adaptive_pool(2, "max", input, output_size, return_indices, mask)


def adaptive_max_pool3d(
    input: Tensor,
    output_size: OutputSize,
    return_indices: bool = False,
    *,
    mask: Tensor | None = None,
) -> Any:
    return adaptive_pool(3, "max", input, output_size, return_indices, mask)


def adaptive_avg_pool1d(
    input: Tensor, output_size: OutputSize, *, mask: Tensor | None = None
) -> Tensor:
    return cast(Tensor, adaptive_pool(1, "avg", input, output_size, mask=mask))


def adaptive_avg_pool2d(
    input: Tensor, output_size: OutputSize, *, mask: Tensor | None = None
) -> Tensor:
    return cast(Tensor, adaptive_pool(2, "avg", input, output_size, mask=mask))


def adaptive_avg_pool3d(
    input: Tensor, output_size: OutputSize, *, mask: Tensor | None = None
) -> Tensor:
    return cast(Tensor, adaptive_pool(3, "avg", input, output_size, mask=mask))


def lp_pool1d(
    input: Tensor,
    norm_type: Power,
    kernel_size: Size,
    stride: Size | None = None,
    ceil_mode: bool = False,
) -> Tensor:
    return lp_pool(1, input, norm_type, kernel_size, stride, ceil_mode)


def lp_pool2d(
    input: Tensor,
    norm_type: Power,
    kernel_size: Size,
    stride: Size | None = None,
    ceil_mode: bool = False,
) -> Tensor:
    return lp_pool(2, input, norm_type, kernel_size, stride, ceil_mode)


def lp_pool3d(
    input: Tensor,
    norm_type: Power,
    kernel_size: Size,
    stride: Size | None = None,
    ceil_mode: bool = False,
) -> Tensor:
    return lp_pool(3, input, norm_type, kernel_size, stride, ceil_mode)


def max_unpool1d(
    input: Tensor,
    indices: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    return max_unpool(1, input, indices, kernel_size, stride, padding, output_size)


def max_unpool2d(
    input: Tensor,
    indices: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    return max_unpool(2, input, indices, kernel_size, stride, padding, output_size)


def max_unpool3d(
    input: Tensor,
    indices: Tensor,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Padding = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    return max_unpool(3, input, indices, kernel_size, stride, padding, output_size)
