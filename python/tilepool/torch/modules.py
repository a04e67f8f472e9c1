"""The pooling modules of torch.nn, each a subclass with another forward, and of torchvision."""

import sys
import warnings
from collections.abc import Sequence
from typing import Any, TypeVar

from torch import Tensor, nn

from ._arguments import Padding, Size
from ._boxes import roi_align, roi_pool
from ._pooling import adaptive_pool, avg_pool, lp_pool, max_pool
from ._unpooling import max_unpool

Model = TypeVar("Model", bound=nn.Module)


class _Max:
    def forward(self: Any, input: Tensor, mask: Tensor | None = None) -> Any:
        window = self.kernel_size, self.stride, self.padding, self.dilation
        return max_pool(self.rank, input, *window, self.ceil_mode, self.return_indices, mask)


class _Avg:
    # PyTorch's default for count_include_pad is True, so the attribute cannot tell who chose that.
    _counts_masked_taps = False

    def __init__(
        self: Any,
        kernel_size: Size,
        stride: Size | None = None,
        padding: Padding = 0,
        ceil_mode: bool = False,
        count_include_pad: bool | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        counts_pad = count_include_pad is None or count_include_pad
        super().__init__(kernel_size, stride, padding, ceil_mode, counts_pad, *args, **kwargs)  # type: ignore[call-arg]
        self._counts_masked_taps = bool(count_include_pad)

    def forward(self: Any, input: Tensor, mask: Tensor | None = None) -> Tensor:
        window = self.kernel_size, self.stride, self.padding, self.ceil_mode
        counts_pad = self.count_include_pad and (mask is None or self._counts_masked_taps)
        divisor = counts_pad, getattr(self, "divisor_override", None)
        return avg_pool(self.rank, input, *window, *divisor, mask=mask)


class _AdaptiveMax:
    def forward(self: Any, input: Tensor, mask: Tensor | None = None) -> Any:
        return adaptive_pool(self.rank, "max", input, self.output_size, self.return_indices, mask)


class _AdaptiveAvg:
    def forward(self: Any, input: Tensor, mask: Tensor | None = None) -> Any:
        return adaptive_pool(self.rank, "avg", input, self.output_size, mask=mask)


class _LP:
    def forward(self: Any, input: Tensor) -> Tensor:
        window = self.kernel_size, self.stride, self.ceil_mode
        return lp_pool(self.rank, input, self.norm_type, *window)


class _Unpool:
    def forward(
        self: Any, input: Tensor, indices: Tensor, output_size: Sequence[int] | None = None
    ) -> Tensor:
        padding = self.padding
        if isinstance(padding, tuple) and all(isinstance(letter, str) for letter in padding):
            padding = "".join(padding)  # PyTorch's constructor makes a tuple of a word
        window = self.kernel_size, self.stride, padding
        return max_unpool(self.rank, input, indices, *window, output_size)


class MaxPool1d(_Max, nn.MaxPool1d):
    rank = 1


class MaxPool2d(_Max, nn.MaxPool2d):
    rank = 2


class MaxPool3d(_Max, nn.MaxPool3d):
    rank = 3


class AvgPool1d(_Avg, nn.AvgPool1d):
    rank = 1


class AvgPool2d(_Avg, nn.AvgPool2d):
    rank = 2


class AvgPool3d(_Avg, nn.AvgPool3d):
    rank = 3


class AdaptiveMaxPool1d(_AdaptiveMax, nn.AdaptiveMaxPool1d):
    rank = 1


class AdaptiveMaxPool2d(_AdaptiveMax, nn.AdaptiveMaxPool2d):
    rank = 2


class AdaptiveMaxPool3d(_AdaptiveMax, nn.AdaptiveMaxPool3d):
    rank = 3


class AdaptiveAvgPool1d(_AdaptiveAvg, nn.AdaptiveAvgPool1d):
    rank = 1


class AdaptiveAvgPool2d(_AdaptiveAvg, nn.AdaptiveAvgPool2d):
    rank = 2


class AdaptiveAvgPool3d(_AdaptiveAvg, nn.AdaptiveAvgPool3d):
    rank = 3


class LPPool1d(_LP, nn.LPPool1d):
    rank = 1


class LPPool2d(_LP, nn.LPPool2d):
    rank = 2


class LPPool3d(_LP, nn.LPPool3d):
    rank = 3


class MaxUnpool1d(_Unpool, nn.MaxUnpool1d):
    rank = 1


class MaxUnpool2d(_Unpool, nn.MaxUnpool2d):
    rank = 2


class MaxUnpool3d(_Unpool, nn.MaxUnpool3d):
    rank = 3


class RoIPool(nn.Module):
    """torchvision's module. It is not a subclass, so that it works without torchvision."""

    def __init__(self, output_size: Size, spatial_scale: float) -> None:
        super().__init__()
        self.output_size = output_size
        self.spatial_scale = spatial_scale

    def forward(self, input: Tensor, rois: Tensor | Sequence[Tensor]) -> Tensor:
        return roi_pool(input, rois, self.output_size, self.spatial_scale)

    def extra_repr(self) -> str:
        return f"output_size={self.output_size}, spatial_scale={self.spatial_scale}"


class RoIAlign(nn.Module):
    """torchvision's module. It is not a subclass, so that it works without torchvision."""

    def __init__(
        self, output_size: Size, spatial_scale: float, sampling_ratio: int, aligned: bool = False
    ) -> None:
        super().__init__()
        self.output_size = output_size
        self.spatial_scale = spatial_scale
        self.sampling_ratio = sampling_ratio
        self.aligned = aligned

    def forward(self, input: Tensor, rois: Tensor | Sequence[Tensor]) -> Tensor:
        grid = self.output_size, self.spatial_scale, self.sampling_ratio, self.aligned
        return roi_align(input, rois, *grid)

    def extra_repr(self) -> str:
        return (
            f"output_size={self.output_size}, spatial_scale={self.spatial_scale}, "
            f"sampling_ratio={self.sampling_ratio}, aligned={self.aligned}"
        )


# Unpooling is left out. On a GPU it is made of PyTorch's operators, so it has nothing to gain.
_REPLACEMENTS: dict[type, Any] = {
    ours.__bases__[1]: ours
    for family in (_Max, _Avg, _AdaptiveMax, _AdaptiveAvg, _LP)
    for ours in family.__subclasses__()
}


def _replacements() -> dict[type, Any]:
    """A model can hold torchvision's modules only if that is loaded."""
    ops = sys.modules.get("torchvision.ops")
    return _REPLACEMENTS | ({ops.RoIPool: RoIPool, ops.RoIAlign: RoIAlign} if ops else {})


def replace(model: Model) -> Model:
    """Makes a model's pooling modules tilepool's, in place, and returns it.

    Each keeps its identity, settings and hooks. A subclass may compute something else, so it is
    left alone, with a warning.
    """
    replacements = _replacements()
    for name, module in model.named_modules():
        kind = type(module)
        if kind in replacements:
            module.__class__ = replacements[kind]
        elif issubclass(kind, tuple(replacements)) and not issubclass(
            kind, tuple(replacements.values())
        ):
            warnings.warn(
                f"tilepool left {name or 'the model'} alone: {kind.__name__} is a subclass of "
                "a PyTorch pooling module",
                stacklevel=2,
            )
    return model


def restore(model: Model) -> Model:
    """Undoes replace: makes a model's tilepool modules PyTorch's, in place, and returns it."""
    originals = {ours: theirs for theirs, ours in _replacements().items()}
    originals |= {ours: ours.__bases__[1] for ours in _Unpool.__subclasses__()}
    for module in model.modules():
        if type(module) in originals:
            module.__class__ = originals[type(module)]
    return model
