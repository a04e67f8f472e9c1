"""Mask R-CNN's finest features and its boxes, for roi.py and the kernel report."""

import random
from typing import NamedTuple

SHAPE = 2, 256, 200, 336
SPATIAL_SCALE = 0.25
SAMPLING_RATIO = 2
# The least and most pixels on a side. A feature pyramid sends only small boxes to this level.
SIDES = {"small": (16, 112), "large": (32, 512)}


class Head(NamedTuple):
    boxes: int
    size: int


class Box(NamedTuple):
    image: int
    left: float
    top: float
    right: float
    bottom: float


HEADS = {"box": Head(1000, 7), "mask": Head(100, 14)}


def draw_boxes(count: int, least: float, most: float) -> list[Box]:
    """Sizes are even on a log scale, aspects lie between 1:2 and 2:1, and places are uniform."""
    draw = random.Random(0).uniform
    boxes = []
    for number in range(count):
        size, stretch = least * (most / least) ** draw(0, 1), 2 ** draw(-0.5, 0.5)
        width, height = size * stretch, size / stretch
        left = draw(0, SHAPE[3] / SPATIAL_SCALE - width)
        top = draw(0, SHAPE[2] / SPATIAL_SCALE - height)
        boxes.append(Box(number * SHAPE[0] // count, left, top, left + width, top + height))
    return boxes
