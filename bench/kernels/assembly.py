"""What a kernel's AMD assembly says: its resources, its blocks and its accesses."""

import functools
import itertools
import re
import subprocess
from collections import Counter
from dataclasses import dataclass, field

ACCESS = re.compile(
    r"(global|flat|ds)_(load|read|store|write)(2?)(?:st64)?(?:_(?:2addr|stride64|d16|hi))*_(\w+)"
)
NAMED_BYTES = {"byte": 1, "short": 2, "dwordx2": 8, "dwordx3": 12, "dwordx4": 16, "dword": 4}
# There is no integer division instruction. These mark its 24-bit, 32-bit and 64-bit expansions,
# whose first part a compiler lifts out of a loop, so they are sought in the whole kernel.
DIVISION = re.compile(r"v_trunc_f32|0x4f7ffffe|0x5f7ffffc")
ATOMIC = re.compile(r"\t(\w+_atomic_|ds_(pk_)?(add|sub|max|min|cmpst))")
WAIT_FOR_LOADS = re.compile(r"\ts_(?:waitcnt.*vmcnt\(|wait_loadcnt )(\w+)")


@dataclass(eq=False)
class Block:
    label: str = ""
    loop: str = ""  # the header of its innermost loop
    marks: list[str] = field(default_factory=list)  # by tp_mark
    targets: list[str] = field(default_factory=list)
    falls_through: bool = True
    instructions: int = 0
    vector: int = 0  # of those; the rest are scalar, and issue beside them
    moved: Counter[str] = field(default_factory=Counter)  # bytes a lane, by the emulator's names
    # In order, the bytes of each load; or 0 and less for a wait, which lets that many stay out.
    loads: list[int] = field(default_factory=list)


@dataclass
class Assembly:
    registers: int
    scratch: int
    shared: int
    occupancy: int
    divides: bool
    has_atomics: bool
    blocks: list[Block]
    parents: dict[str, str]

    @functools.cached_property
    def successors(self) -> dict[Block, list[Block]]:
        named = {block.label: block for block in self.blocks}
        after = {block: [named[target] for target in block.targets] for block in self.blocks}
        for block, following in itertools.pairwise(self.blocks):
            after[block] += [following] * block.falls_through
        return after

    @functools.cached_property
    def dominators(self) -> dict[Block, set[Block]]:
        """For each block, those that every path to it passes, itself included."""
        before: dict[Block, list[Block]] = {block: [] for block in self.blocks}
        for block, successors in self.successors.items():
            for successor in successors:
                before[successor].append(block)
        found = {block: set(self.blocks) for block in self.blocks}
        found[self.blocks[0]] = {self.blocks[0]}
        changed = True
        while changed:
            changed = False
            for block in self.blocks[1:]:
                common = set.intersection(found[block], *(found[one] for one in before[block]))
                changed |= common | {block} != found[block]
                found[block] = common | {block}
        return found

    def in_flight_from(self, mark: str) -> int:
        """The most bytes that a lane can ask for between a mark and its next wait."""

        def from_here(block: Block, path: frozenset[Block]) -> int:
            issued = list(itertools.takewhile(lambda step: step > 0, block.loads))
            later = [] if issued != block.loads else set(self.successors[block]) - path
            return sum(issued) + max((from_here(one, path | {one}) for one in later), default=0)

        return max(from_here(one, frozenset([one])) for one in self.blocks if mark in one.marks)

    def loops_around(self, block: Block) -> set[str]:
        loops, loop = set(), block.loop
        while loop:
            loops.add(loop)
            loop = self.parents[loop]
        return loops

    def marked_runs(self, passes: dict[str, float]) -> dict[Block, float]:
        """How often a wave runs each block that a mark decides: one behind it, or in its loop."""
        marked = [block for block in self.blocks if block.marks]
        copies = Counter(mark for block in marked for mark in block.marks)
        runs = {}
        for block in self.blocks:
            loops = self.loops_around(block)
            deciding = [
                one
                for one in marked
                if one in self.dominators[block] and (not one.loop or one.loop in loops)
            ]
            in_loop = [one for one in marked if one.loop and one.loop == block.loop]
            if in_loop and not set(in_loop) & set(deciding):
                deciding = in_loop[:1]
            if deciding:
                mark = max(deciding, key=lambda one: len(self.dominators[one])).marks[-1]
                runs[block] = passes.get(mark, 0) / copies[mark]
        return runs

    def runs(self, passes: dict[str, float], loaded: float, stored: float) -> dict[Block, float]:
        """How often a wave runs each block, from what it passes and moves in the emulator.

        Marks decide where they can. Other code outside loops counts once, on both sides of every
        branch. In other loops, blocks that store count as often as it takes to store those bytes,
        and the innermost blocks that load as often as it takes to load what is left. The rest count
        as the busiest of those in their loop, or as the loop around it.
        """
        trips = self.marked_runs(passes)
        looping = [block for block in self.blocks if block.loop and block not in trips]

        def count(block: Block) -> float:
            loop = block.loop
            while loop and block not in trips:
                if known := [times for other, times in trips.items() if other.loop == loop]:
                    return max(known)
                loop = self.parents[loop]
            return trips.get(block, 1.0)

        def share(kind: str, total: float, blocks: list[Block]) -> None:
            others = [block for block in self.blocks if block not in blocks]
            left = total - sum(block.moved[kind] * count(block) for block in others)
            trips.update(
                {block: max(left, 0) / sum(one.moved[kind] for one in blocks) for block in blocks}
            )

        share("stores", stored, [block for block in looping if "stores" in block.moved])
        loading = [block for block in looping if "loads" in block.moved]
        outer = {self.parents[block.loop] for block in loading}
        share("loads", loaded, [block for block in loading if block.loop not in outer])
        return {block: count(block) for block in self.blocks}


def bytes_in_flight(runs: dict[Block, float]) -> int:
    """What a lane has asked for when it first waits. A mark begins another path, so a new count."""
    issued: list[int] = []
    for block, times in runs.items():
        if times and block.marks and max(block.loads, default=0) > 0:
            issued = []
        for step in block.loads if times else []:
            if step > 0:
                issued.append(step)
            elif len(issued) > -step:
                return sum(issued)
    return sum(issued)


def _access(mnemonic: str) -> tuple[str, int] | None:
    if not (match := ACCESS.match(mnemonic)):
        return None
    space, verb, twice, unit = match.groups()
    bits = re.match(r"[bui](\d+)", unit)
    size = int(bits[1]) // 8 if bits else next(n for name, n in NAMED_BYTES.items() if name in unit)
    kind = ("shared_" if space == "ds" else "") + (
        "loads" if verb in ("load", "read") else "stores"
    )
    return kind, size * (2 if twice or "2addr" in mnemonic else 1)


def _add_instruction(block: Block, mnemonic: str, line: str) -> None:
    # These only tell the hardware to wait.
    block.instructions += not re.match(r"s_(wait|nop|delay|clause)", mnemonic)
    block.vector += not mnemonic.startswith("s_")
    block.targets += re.findall(r"\.L(BB\w+)", line)
    block.falls_through = mnemonic not in ("s_branch", "s_endpgm", "s_setpc_b64")
    if wait := WAIT_FOR_LOADS.match(line):
        block.loads.append(-int(wait[1], 0))
    if access := _access(mnemonic):
        block.moved[access[0]] += access[1]
        block.loads += [access[1]] * (access[0] == "loads")


def read(text: str) -> Assembly:
    blocks, parents = [Block()], {}
    parent = ""
    for line in text[: text.index(".amdhsa_kernel")].splitlines():
        if start := re.match(r"\.L(BB\w+):|; %(bb\.\d+):", line):
            blocks.append(Block(start[1] or start[2]))
            parent = ""
        block = blocks[-1]
        if inside := re.search(r"in Loop: Header=(\w+)", line):
            block.loop = inside[1]
        elif outer := re.search(r"Parent Loop (\w+)", line):
            parent = outer[1]
        elif "Loop Header" in line:
            block.loop, parents[block.label] = block.label, parent
        elif mark := re.search(r"; mark: (.*)", line):
            block.marks.append(mark[1])
        elif instruction := re.match(r"\t([a-z]+_\w+)", line):
            _add_instruction(block, instruction[1], line)

    def figure(name: str) -> int:
        return int(re.findall(rf"; {name}: (\d+)", text)[0])

    return Assembly(
        figure("NumVgprs"),
        figure("ScratchSize"),
        figure("LDSByteSize"),
        figure("Occupancy"),
        bool(DIVISION.search(text)),
        bool(ATOMIC.search(text)),
        blocks,
        parents,
    )


@functools.cache
def compile_source(clang: str, chip: str, source: str) -> Assembly:
    flags = f"-x hip --cuda-device-only -nogpuinc -nogpulib --offload-arch={chip} -O3"
    flags += " -ffp-contract=off -S -o - -"
    done = subprocess.run(
        [clang, *flags.split()], input=source, stdout=subprocess.PIPE, text=True, check=True
    )
    return read(done.stdout)
