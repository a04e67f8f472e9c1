"""The ranges that segments.py, `compare --segments` and the kernel report measure."""

import random
from typing import NamedTuple

TOKENS = 1 << 20


class Segments(NamedTuple):
    """The ranges follow each other in an x of tokens by channels."""

    name: str
    lengths: tuple[int, ...]
    channels: int
    types: tuple[str, ...] = ("f32",)


def drawn(count: int, least: int, most: int) -> tuple[int, ...]:
    return tuple(random.Random(0).choices(range(least, most + 1), k=count))


def skewed(tokens: int) -> tuple[int, ...]:
    """Half of the tokens in one range, and the rest in ranges of 8."""
    return (tokens // 2,) + (8,) * (tokens // 16)


CASES = [
    Segments("sequences", drawn(256, 10, 512), 1024, ("f32", "bf16")),
    Segments("graphs", drawn(100_000, 1, 50), 64),
    Segments("skewed", skewed(TOKENS), 64),
    Segments("equal", (16,) * (TOKENS // 16), 64),  # as many tokens and ranges as `skewed`
    Segments("series", drawn(50_000, 1, 1000), 1),
]
