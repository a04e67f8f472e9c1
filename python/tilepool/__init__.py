"""Pooling for numpy, PyTorch and any other DLPack array, without copies.

For PyTorch models and autograd, import tilepool.torch.
"""

from . import _native
from ._api import output_shape, pool, pool_grad, unpool
from ._boxes import roi_align, roi_pool
from ._devices import Device, devices
from ._filters import block_reduce, box_filter, rolling
from ._flags import Flags
from ._segments import segment_reduce

__all__ = [
    "Device",
    "Flags",
    "block_reduce",
    "box_filter",
    "devices",
    "output_shape",
    "pool",
    "pool_grad",
    "roi_align",
    "roi_pool",
    "rolling",
    "segment_reduce",
    "unpool",
]
__version__ = _native.version
