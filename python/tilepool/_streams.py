"""Which GPU stream a launch goes on, and what must wait for what."""

from collections.abc import Sequence
from typing import Any

from ._arrays import Library, library_of


def stream_handle(stream: Any) -> int:
    """Takes an integer, or a stream of PyTorch or CuPy."""
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int):
        raise TypeError(f"stream is {stream!r}, not an integer handle or a stream")
    return handle


def prepare_stream(
    arrays: Sequence[Any], temporaries: Sequence[Any], asked: int | None
) -> tuple[int, bool]:
    """Returns the stream to launch on, which now waits for the arrays, and whether the host must
    wait for it. `temporaries` are the arrays that will be freed when the call returns.

    If all the arrays' libraries work on one known stream, a launch there is ordered with what they
    do before and after. Otherwise only a finished launch is safe from them.
    """
    groups: dict[Library, list[Any]] = {}
    for array in (*arrays, *temporaries):
        if array is not None:
            groups.setdefault(library_of(type(array)), []).append(array)
    current = {library: library.current_stream(group[0]) for library, group in groups.items()}
    first, *others = set(current.values())
    stream = asked if asked is not None or others else first
    host_waits = stream is None
    stream = stream or 0

    for array in () if host_waits else temporaries:
        library = library_of(type(array))
        if current[library] != stream and not library.holds_memory_for_streams:
            raise TypeError(
                "this job needs temporary memory, for workspace or a mask of wide integers, which "
                f"a {type(array).__name__} cannot lend to another stream; leave stream out"
            )
    for library, group in groups.items():
        if current[library] != stream:
            library.hand_to_stream(group, stream)
    return stream, host_waits
