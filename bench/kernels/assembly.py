"""What a kernel's AMD assembly says: its resources, its loops and its accesses."""

import re
import subprocess
from dataclasses import dataclass, field

ACCESS = re.compile(r"(global|flat|ds)_(load|read|store|write)(2?)(?:st64)?(?:_(?:2addr|stride64|d16|hi))*_(\w+)")
NAMED_BYTES = {"byte": 1, "short": 2, "dwordx2": 8, "dwordx3": 12, "dwordx4": 16, "dword": 4}
# There is no integer division instruction; these begin the 32-bit and 64-bit expansions.
DIVISION = re.compile(r"v_rcp_iflag_f32|.*0x5f7ffffc")


@dataclass
class Block:
    loop: str = ""  # the header of its innermost loop
    instructions: int = 0
    vector: int = 0  # of those; the rest are scalar, and issue beside them
    divisions: int = 0
    moved: dict[str, int] = field(default_factory=dict)  # bytes a lane, by the emulator's names


@dataclass
class Assembly:
    registers: int
    scratch: int
    shared: int
    occupancy: int
    widest_load: int
    blocks: list[Block]
    parents: dict[str, str]

    @property
    def divisions_in_loops(self) -> int:
        return sum(block.divisions for block in self.blocks if block.loop)

    def instructions_per_wave(self, moved: dict[str, float], only_vector: bool) -> float:
        """An estimate, from the bytes that a lane moves in each kind of access.

        Code outside loops counts once, on both sides of every branch. A loop's blocks that load or
        store count as often as it takes to move those bytes. Its other blocks count as often as the
        busiest of those, or if there is none, as the loop around it.
        """
        trips = {}
        for kind, total in moved.items():
            outside = sum(block.moved.get(kind, 0) for block in self.blocks if not block.loop)
            inside = sum(block.moved.get(kind, 0) for block in self.blocks if block.loop)
            if inside and total:
                trips[kind] = max(total - outside, 0) / inside

        def own(block: Block) -> list[float]:
            return [trips[kind] for kind in block.moved if kind in trips]

        def of_loop(loop: str) -> float:
            if not loop:
                return 1.0
            known = [count for block in self.blocks if block.loop == loop for count in own(block)]
            return max(known) if known else of_loop(self.parents[loop])

        return sum(
            (block.vector if only_vector else block.instructions)
            * (max(own(block)) if block.loop and own(block) else of_loop(block.loop))
            for block in self.blocks
        )


def _access(mnemonic: str) -> tuple[str, int] | None:
    if not (match := ACCESS.match(mnemonic)):
        return None
    space, verb, twice, unit = match.groups()
    bits = re.match(r"[bui](\d+)", unit)
    size = int(bits[1]) // 8 if bits else next(n for name, n in NAMED_BYTES.items() if name in unit)
    kind = ("shared_" if space == "ds" else "") + ("loads" if verb in ("load", "read") else "stores")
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
            block.divisions += bool(DIVISION.match(line.strip()))
            if access := _access(instruction[1]):
                block.moved[access[0]] = block.moved.get(access[0], 0) + access[1]
                widest_load = max(widest_load, access[1] if access[0] == "loads" else 0)

    def figure(name: str) -> int:
        return int(re.findall(rf"; {name}: (\d+)", text)[0])

    return Assembly(
        figure("NumVgprs"), figure("ScratchSize"), figure("LDSByteSize"), figure("Occupancy"),
        widest_load, blocks, parents,
    )


def compile_source(clang: str, chip: str, source: str) -> Assembly:
    flags = f"-x hip --cuda-device-only -nogpuinc -nogpulib --offload-arch={chip} -O3 -S -o - -"
    done = subprocess.run([clang, *flags.split()], input=source, stdout=subprocess.PIPE, text=True, check=True)
    return read(done.stdout)
