"""report(): what enable() has done."""

from collections import Counter
from typing import NamedTuple

from .. import _native
from .._view import TYPES, dense_strides
from . import _torchvision
from ._aten import is_on

_UNSEEN = "enable() sees almost nothing under torch.compile, and never sees a global average."


class Decision(NamedTuple):
    operator: str
    gpu: int  # -1 for the CPU
    type: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    size: tuple[int, ...]
    stride: tuple[int, ...]
    pad: tuple[int, ...]
    dilation: tuple[int, ...]
    ceil: bool
    drops_indices: bool
    calls: int
    by_tilepool: bool
    reason: str

    def is_dense(self, channels_last: bool) -> bool:
        steps = zip(self.shape, self.strides, dense_strides(self.shape, channels_last), strict=True)
        return all(extent < 2 or given == dense for extent, given, dense in steps)

    def problem(self) -> str:
        name = self.operator.removeprefix("_").replace("_with_indices_", "_")
        words = [name.removesuffix("_with_indices") if self.drops_indices else name]
        words += [f"cuda:{self.gpu}"] * (self.gpu >= 0)
        words += [TYPES[self.type - 1].name] if self.type else []
        words.append(_sizes(self.shape))
        if self.type and not self.is_dense(False):
            last = len(self.shape) > 1 and self.is_dense(True)
            words.append("channels last" if last else "strided")
        settings = {
            "to" if "adaptive" in self.operator else "window": self.size,
            "stride": self.stride,
            "pad": self.pad if any(self.pad) else (),
            "dilation": self.dilation if set(self.dilation) != {1} else (),
        }
        words += [f"{word} {_sizes(values)}" for word, values in settings.items() if values]
        return " ".join(words + ["ceil"] * self.ceil)


def _sizes(values: tuple[int, ...]) -> str:
    return "x".join(map(str, values))


def report() -> str:
    """Returns a table of the poolings that enable() has seen, with who ran each and why."""
    decisions, unlisted = _native.list_decisions()
    calls, unlisted = Counter(_torchvision.calls.copy()), unlisted + _torchvision.unlisted_calls
    for decision in map(Decision._make, decisions):
        runner = "tilepool" if decision.by_tilepool else "PyTorch"
        calls[decision.problem(), runner, " ".join(decision.reason.split())] += decision.calls
    rows = [(problem, count, *rest) for (problem, *rest), count in sorted(calls.items())]
    if unlisted:
        rows.append(("others", unlisted, "either", "the list is full"))
    if not rows:
        return f"enable() is {'on' if is_on() else 'off'} and has seen no pooling.\n{_UNSEEN}"
    width = max(len(str(row[0])) for row in rows)
    lines = [
        f"{problem:{width}}  {count:>8}  {runner:8}  {reason}"
        for problem, count, runner, reason in [("problem", "calls", "run by", "why"), *rows]
    ]
    return "\n".join([*lines, _UNSEEN])
