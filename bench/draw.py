#!/usr/bin/env python3
"""Prints a seeded random draw of layers, in the format of layers.txt."""

import argparse
import math
from random import Random

LONGEST_SIDE = {1: 20000, 2: 300, 3: 48}
FEWEST_ELEMENTS, MAX_ELEMENTS = 500_000, 8_000_000


def any_scale(random: Random, low: float, high: float) -> int:
    """Each doubling is as likely as any other."""
    return round(math.exp(random.uniform(math.log(low), math.log(high))))


def draw_window(random: Random, op: str, side: int) -> str:
    kind = random.choices(["small", "large", "global", "adaptive"], [11, 2, 4, 3])[0]
    if kind == "global":
        return "--window global"
    if kind == "adaptive":
        return f"--adaptive {any_scale(random, 2, min(side, 16))}"
    length = min(random.choice([2, 2, 3, 3, 3, 4, 5] if kind == "small" else range(6, 14)), side)
    stride = random.choice([1, 2, length])
    flags = f"--window {length} --stride {stride} --pad {random.choice([0, (length - 1) // 2])}"
    dilates = op == "max" and 2 * length <= side and random.random() < 0.15
    return flags + " --dilation 2" * dilates


def draw_layer(random: Random) -> tuple[int, str]:
    """A batch, and a problem line."""
    rank = random.choice([1, 2, 2, 2, 3])
    channels = any_scale(random, 3, 2048)
    if channels > 16 and random.random() < 0.5:
        channels -= channels % 16
    side = any_scale(random, 5, min(LONGEST_SIDE[rank], (MAX_ELEMENTS / channels) ** (1 / rank)))
    plane = [max(round(side * random.uniform(0.7, 1)), 5) for _ in range(rank)]
    elements = any_scale(random, FEWEST_ELEMENTS, MAX_ELEMENTS)
    shape = [max(elements // (channels * math.prod(plane)), 1), channels, *plane]
    op = random.choice(["max", "avg"])
    line = f"--shape {'x'.join(map(str, shape))} --op {op} {draw_window(random, op, min(plane))}"
    if random.random() < 0.15:
        whole = list(shape)
        axis = random.choice([1, rank + 1])  # some of the channels, or a crop
        whole[axis] += any_scale(random, 1, whole[axis])
        line += f" --within {'x'.join(map(str, whole))}"
    return shape[0], line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=40)
    options = parser.parse_args()
    random = Random(options.seed)
    for number in range(options.count):
        batch, line = draw_layer(random)
        print(f"draw-{options.seed}-{number:02} {16 * batch:7}  {line}")


if __name__ == "__main__":
    main()
