"""The table, its summary and the plot."""

import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean, median

from cases import Case


def title(case: Case) -> str:
    return f"{case.layer.name} {case.layout} {case.mode} {case.type}"


@dataclass
class Row:
    case: Case
    size: int
    pipeline: str
    fault: str = ""  # in tilepool's result
    seconds: dict[str, float] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)  # why a peer's time is missing

    def share_of_copy(self, name: str = "tilepool") -> float | None:
        return self.seconds["copy"] / self.seconds[name] if name in self.seconds else None

    def speedup(self) -> float | None:
        peers = [t for name, t in self.seconds.items() if name not in ("tilepool", "copy")]
        return min(peers) / self.seconds["tilepool"] if peers else None


def number(value: float | None, digits: int = 2) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def markdown(heads: list[str], lines: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(heads, *lines, strict=True)]
    rule = ["-" * width for width in widths]
    return [f"| {' | '.join(map(str.ljust, line, widths))} |" for line in (heads, rule, *lines)]


def mean_median_worst(ratios: list[tuple[float | None, Row]]) -> list[str]:
    known = [(ratio, row.case) for ratio, row in ratios if ratio]
    if not known:
        return ["-", "-", "-"]
    least, case = min(known, key=lambda pair: pair[0])
    mean = geometric_mean(ratio for ratio, _ in known)
    middle = median(ratio for ratio, _ in known)
    return [f"{mean:.2f}", f"{middle:.2f}", f"{least:.2f} {case.layer.name} {case.layout}"]


class Table:
    def __init__(self, machine: str, versions: list[str], peers: list[str]) -> None:
        self.setting = f"{machine}; {', '.join(versions)}"
        self.peers = peers
        self.timed = ["tilepool", "copy", *peers]
        self.heads = ["case", *(f"{n} ms" for n in self.timed), "GB/s", "of copy", "over peer"]
        self.rows: list[Row] = []

    def cells(self, row: Row) -> list[str]:
        times = [row.seconds[n] * 1e3 if n in row.seconds else None for n in self.timed]
        return [
            title(row.case),
            *(number(time, 3) for time in times),
            number(row.size / row.seconds["tilepool"] / 1e9, 1),
            number(row.share_of_copy()),
            number(row.speedup()),
        ]

    def print_line(self, count: str, cells: list[str], end: str) -> None:
        figures = map(str.rjust, cells[1:], (len(head) + 2 for head in self.heads[1:]))
        print(f"{count:>7} {cells[0]:39}{''.join(figures)}  {end}", flush=True)

    def print_heading(self) -> None:
        print(self.setting)
        self.print_line("", self.heads, "pipeline")

    def add(self, row: Row, total: int) -> None:
        self.rows.append(row)
        end = row.pipeline + (f"  WRONG: {row.fault}" if row.fault else "")
        self.print_line(f"{len(self.rows)}/{total}", self.cells(row), end)

    def groups(self) -> dict[str, list[Row]]:
        groups = defaultdict(list)
        for row in self.rows:
            groups[f"{row.case.mode} {row.case.type}"].append(row)
        return groups

    def summary(self) -> list[str]:
        lines = []
        for name, group in self.groups().items():
            layouts = sorted({row.case.layout for row in group})
            for chosen in [layouts, *([layout] for layout in layouts if len(layouts) > 1)]:
                rows = [row for row in group if row.case.layout in chosen]
                lines.append(
                    [
                        name,
                        "both" if len(chosen) > 1 else chosen[0],
                        *mean_median_worst([(row.speedup(), row) for row in rows]),
                        *mean_median_worst([(row.share_of_copy(), row) for row in rows]),
                    ]
                )
        rest = ["median", "worst"]
        heads = ["geometric mean", "layout", "over the better peer", *rest, "of copy", *rest]
        wrong = [f"- WRONG: {title(row.case)}: {row.fault}" for row in self.rows if row.fault]
        return [*markdown(heads, lines), "", *(wrong or ["Every tilepool result was right."])]

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        rows = [[*self.cells(row), row.pipeline] for row in self.rows]
        causes = Counter(
            f"{peer}, {row.case.type}: {note}"
            for row in self.rows
            for peer, note in row.notes.items()
        )
        notes = [f"- {cause} ({count} cases)" for cause, count in causes.items()]
        text = [
            f"`bench/compare {' '.join(sys.argv[1:])}` on {self.setting}.",
            "\n".join(self.summary()),
            "\n".join(markdown([*self.heads, "pipeline"], rows)),
            *(["Peers' runs that were left out:", "\n".join(notes)] if notes else []),
        ]
        (folder / "table.md").write_text("\n\n".join(text) + "\n")
        self.plot(folder / "plot.png")
        print(f"Wrote {folder}/table.md and plot.png")

    def plot(self, path: Path) -> None:
        from matplotlib.figure import Figure

        groups = self.groups()
        layers = list(dict.fromkeys(row.case.layer.name for row in self.rows))
        size = (2.5 + 2.2 * max(len(groups), 3), 1.8 + 0.24 * len(layers))
        figure = Figure(figsize=size, layout="constrained")
        panels = figure.subplots(1, len(groups), sharex=True, sharey=True, squeeze=False)[0]
        marks = {}
        for panel, (name, rows) in zip(panels, groups.items(), strict=True):
            for colour, who in enumerate(["tilepool", *self.peers]):
                for layout, marker, shift in (("nchw", "o", -0.15), ("nhwc", "x", 0.15)):
                    shown = [r for r in rows if r.case.layout == layout and who in r.seconds]
                    shares = [row.share_of_copy(who) for row in shown]
                    places = [layers.index(row.case.layer.name) + shift for row in shown]
                    if shown:
                        style = {"marker": marker, "color": f"C{colour}", "s": 14}
                        marks[f"{who} {layout}"] = panel.scatter(shares, places, **style)
            panel.axvline(1, color="black", linewidth=0.8)
            panel.set(title=name, xscale="log", xlabel="share of a copy's speed", axisbelow=True)
            panel.grid(color="0.9")
        panels[0].set_yticks(range(len(layers)), layers)
        panels[0].set_ylim(len(layers) - 0.5, -0.5)
        figure.suptitle(self.setting, fontsize="medium")
        figure.legend(marks.values(), marks.keys(), loc="outside lower center", ncols=3)
        figure.savefig(path, dpi=100)
