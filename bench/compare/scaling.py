"""How tilepool's time follows the batch, the channel count and the window."""

from argparse import Namespace
from typing import NamedTuple

import report
import suite
import timing
from cases import Case, parse_layer
from data import Answers, Operands
from subject import Tilepool

STEM = "--op max --window 3 --stride 2 --pad 1 --shape"
MIXER = "--op avg --window 3 --stride 1 --pad 1 --shape"
BOX = "--op avg --stride 1 --shape 1x3x255x255"


class Comparison(NamedTuple):
    name: str
    base: str
    other: str
    limit: float
    mode: str = "forward"
    work: float = 1  # how many times the base's elements the other has, where that is divided out


COMPARISONS = [
    Comparison("10 times the batch", f"{STEM} 32x64x112x112", f"{STEM} 320x64x112x112", 12),
    *(
        Comparison(
            f"{op}, {c} channels over 64, per element",
            f"{line} 16x64x{plane}",
            f"{line} 16x{c}x{plane}",
            1.3,
            work=c / 64,
        )
        for op, line, plane in (("max", STEM, "112x112"), ("avg", MIXER, "56x56"))
        for c in (63, 65)
    ),
    Comparison(
        "avg backward, 255x255 over 3x3",
        f"{BOX} --window 3 --pad 1",
        f"{BOX} --window 255 --pad 127",
        20,
        "backward",
    ),
]


def run(options: Namespace) -> int:
    device = suite.open_device(options)
    tilepool = Tilepool(options)
    print(suite.describe_machine(options, device), "; f32", sep="")
    lines, wrong = [], False
    for comparison in COMPARISONS:
        print(comparison.name, flush=True)
        layers = [parse_layer(line, line) for line in (comparison.base, comparison.other)]
        answers = [Answers(layer, device) for layer in layers]
        for layout in options.layout:
            cases = [Case(layer, layout, comparison.mode, "f32") for layer in layers]
            pairs = list(zip(cases, answers, strict=True))
            runs = [[tilepool.prepare(Operands(*pair))] for pair in pairs]
            faults = [suite.first_fault(r, *pair, 1) for r, pair in zip(runs, pairs, strict=True)]
            wrong |= any(faults)
            base, other = timing.medians(runs, options.rounds, device.type != "cpu")
            ratio = other / base / comparison.work
            verdict = "met" if ratio <= comparison.limit else "missed"
            lines.append(
                [
                    comparison.name,
                    layout,
                    f"{base * 1e3:.3f}, {other * 1e3:.3f}",
                    ", ".join(str(tilepool.plans[case][1].workspace_bytes) for case in cases),
                    f"{ratio:.2f}",
                    f"WRONG: {max(faults)}" if any(faults) else f"{comparison.limit:g}, {verdict}",
                ]
            )
    heads = ["comparison", "layout", "ms", "workspace bytes", "ratio", "limit"]
    print("", *report.markdown(heads, lines), sep="\n")
    return int(wrong)
