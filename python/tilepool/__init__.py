"""Pooling for numpy, PyTorch and any other DLPack array, without copies.

For PyTorch models and autograd, import tilepool.torch.
"""

from . import _native
from ._api import output_shape, pool, pool_grad, unpool
from ._devices import Device, devices
from ._flags import Flags

__all__ = ["Device", "Flags", "devices", "output_shape", "pool", "pool_grad", "unpool"]
__version__ = _native.version
