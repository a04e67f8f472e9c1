"""What a kernel's AMD assembly says: its resources, its loops and its accesses."""

import functools
import re
import subprocess
from dataclasses import dataclass, field

ACCESS = re.compile(
    r"(global|flat|ds)_(load|read|store|write)(2?)(?:st64)?(?:_(?:2addr|stride64|d16|hi))*_(\w+)"
)
NAMED_BYTES = {"byte": 1, "short": 2, "dwordx2": 8, "dwordx3": 12, "dwordx4": 16, "dword": 4}
# There is no integer division instruction. These mark its 24-bit, 32-bit and 64-bit expansions,
# whose first part a compiler lifts out of a loop, so they are sought in the whole kernel.
DIVISION = re.compile(r"v_trunc_f32|0x4f7ffffe|0x5f7ffffc")


@dataclass(eq=False)
class Block:
    loop: str = ""  # the header of its innermost loop
    instructions: int = 0
    vector: int = 0  # of those; the rest are scalar, and issue beside them
    moved: dict[str, int] = field(default_factory=dict)  # bytes a lane, by the emulator's names


@dataclass
class Assembly:
    registers: int
    scratch: int
    shared: int
    occupancy: int
    widest_load: int
    divides: bool
    blocks: list[Block]
    parents: dict[str, str]

    def instructions_per_wave(
        self, loaded: float, stored: float, staged: bool, only_vector: bool
    ) -> float:
        """An estimate, from the bytes that a lane loads and stores in the emulator.

        Code outside loops counts once, on both sides of every branch. In loops, blocks that store
        count as often as it takes to store those bytes, and the innermost blocks that load as often
        as it takes to load what is left. Other blocks count as the busiest of those in their loop,
        or as the loop around it. A staged kernel's bytes are those of its packs.
        """
        loads, stores = ("shared_loads", "shared_stores") if staged else ("loads", "stores")
        trips: dict[Block, float] = {}

        def count(block: Block) -> float:
            loop = block.loop
            while loop and block not in trips:
                if known := [times for other, times in trips.items() if other.loop == loop]:
                    return max(known)
                loop = self.parents[loop]
            return trips.get(block, 1.0)

        def share(kind: str, total: float, blocks: list[Block]) -> None:
            others = [
                block for block in self.blocks if block not in blocks and (block.loop or not staged)
            ]
            left = total - sum(block.moved.get(kind, 0) * count(block) for block in others)
            trips.update(
                {block: max(left, 0) / sum(one.moved[kind] for one in blocks) for block in blocks}
            )

        share(
            stores, stored, [block for block in self.blocks if block.loop and stores in block.moved]
        )
        loading = [block for block in self.blocks if block.loop and loads in block.moved]
        outer = {self.parents[block.loop] for block in loading}
        share(loads, loaded, [block for block in loading if block.loop not in outer])
        return sum(
            (block.vector if only_vector else block.instructions) * count(block)
            for block in self.blocks
        )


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


def read(text: str) -> Assembly:
    blocks, parents, widest_load = [Block()], {}, 0
    label, parent = "", ""
    for line in text[: text.index(".amdhsa_kernel")].splitlines():
        if start := re.match(r"\.L(BB\w+):|; %(bb\.\d+):", line):
            blocks.append(Block())
            label, parent = start[1] or start[2], ""
        block = blocks[-1]
        if inside := re.search(r"in Loop: Header=(\w+)", line):
            block.loop = inside[1]
        elif outer := re.search(r"Parent Loop (\w+)", line):
            parent = outer[1]
        elif "Loop Header" in line:
            block.loop, parents[label] = label, parent
        elif instruction := re.match(r"\t([a-z]+_\w+)", line):
            # These only tell the hardware to wait.
            block.instructions += not re.match(r"s_(wait|nop|delay|clause)", instruction[1])
            block.vector += not instruction[1].startswith("s_")
            if access := _access(instruction[1]):
                block.moved[access[0]] = block.moved.get(access[0], 0) + access[1]
                widest_load = max(widest_load, access[1] if access[0] == "loads" else 0)

    def figure(name: str) -> int:
        return int(re.findall(rf"; {name}: (\d+)", text)[0])

    return Assembly(
        figure("NumVgprs"),
        figure("ScratchSize"),
        figure("LDSByteSize"),
        figure("Occupancy"),
        widest_load,
        bool(DIVISION.search(text)),
        blocks,
        parents,
    )


@functools.cache
def compile_source(clang: str, chip: str, source: str) -> Assembly:
    flags = f"-x hip --cuda-device-only -nogpuinc -nogpulib --offload-arch={chip} -O3 -S -o - -"
    done = subprocess.run(
        [clang, *flags.split()], input=source, stdout=subprocess.PIPE, text=True, check=True
    )
    return read(done.stdout)
