"""enable()'s rule and plans, for callers in Python."""

import os
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor

from .. import _native

# The dispatch keys below BackendSelect, which are those of devices and kinds of storage.
BACKEND_KEYS: Any = torch._C._dispatch_keyset_full_after(torch._C.DispatchKey.BackendSelect)


@cache
def operators() -> tuple[str, ...]:
    """The names of PyTorch's pooling operators, in the order of their numbers."""
    return _native.open_torch(os.fsencode(torch._C.__file__), bool(torch.version.hip))


def run(
    number: int,
    arguments: list[Any],
    gives_indices: bool,
    reported: bool = True,
    drops_indices: bool = False,
) -> Any:
    """The operator's results, or None if the rule leaves the call to PyTorch."""
    plain = [given._cdata if isinstance(given, Tensor) else given for given in arguments]
    found = _native.find_route(number, plain, reported, drops_indices)
    if found is None:
        return None
    route, inputs, shape, strides, workspace_bytes = found
    like = arguments[0]
    new = partial(torch.empty_strided, device=like.device)
    result = new(shape, strides, dtype=like.dtype)
    indices = new(shape, strides, dtype=torch.int64) if gives_indices else None
    workspace = new((workspace_bytes,), (1,), dtype=torch.uint8) if workspace_bytes else None
    results = tuple(0 if t is None else t.data_ptr() for t in (result, indices, workspace))
    stream = torch.cuda.current_stream(like.device).cuda_stream if like.is_cuda else 0
    _native.run_route(route, inputs, results, stream, torch.get_num_threads())
    return (result, indices) if gives_indices else result
