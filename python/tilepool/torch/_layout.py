"""Which inputs PyTorch's pooling takes for channels last. A caller's view() depends on it."""

from torch import Tensor


def suggests_channels_last(x: Tensor) -> bool:
    """Returns whether the axes of a batch nest as N, spatial, C. A tie is channels first.

    PyTorch's own test cannot be traced, and torch.compile needs this one for symbolic strides.
    """
    shape, strides = list(x.shape), list(x.stride())
    if len(shape) == 3:  # pooled as an image of one row
        shape.insert(2, 1)
        strides.insert(2, shape[-1] * strides[-1])
    covered = 0
    for axis in (1, *range(len(shape) - 1, 1, -1)):
        if strides[axis] < covered:
            return False
        covered = strides[axis] * shape[axis]
    # Older compilers cannot make a bool of a symbolic comparison, but can branch on one.
    if shape[0] > 0 and 0 < strides[1] < covered <= strides[0]:  # noqa: SIM103
        return True
    return False


def is_only_channels_last(x: Tensor) -> bool:
    """Returns whether a batch is dense with its channels last, and not also with them first."""
    return x.movedim(1, -1).is_contiguous() and not x.is_contiguous()


def in_layout(x: Tensor, channels_last: bool) -> Tensor:
    """Returns the batch without gaps, and copies it only if it must."""
    return x.movedim(1, -1).contiguous().movedim(-1, 1) if channels_last else x.contiguous()
