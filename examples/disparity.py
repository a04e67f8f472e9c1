"""Fills the holes in a disparity map, finds its edges and shrinks it, side by side in a PNG.

The data is the true disparity of the motorcycle in the Middlebury 2014 stereo benchmark, by Nera
Nesic, Porter Westling, Xi Wang, York Kitajima, Greg Krathwohl and Daniel Scharstein. scikit-image
ships it. Needs scikit-image and matplotlib: python3 examples/disparity.py disparity.png
"""

import argparse
import importlib
from typing import Any

import numpy
import tilepool
from matplotlib.figure import Figure


def panels() -> dict[str, Any]:
    _, _, stored = importlib.import_module("skimage.data").stereo_motorcycle()
    disparity = numpy.where(numpy.isfinite(stored), stored, numpy.nan)

    # A hole is mostly background that the other camera cannot see, so it takes the farthest value.
    farthest = tilepool.box_filter(disparity, 31, "min", nan="omit")
    filled = numpy.where(numpy.isnan(disparity), farthest, disparity)
    edges = tilepool.box_filter(filled, 5, "std")
    coarse = tilepool.block_reduce(disparity, 12, nan="omit", min_count=72)
    return {
        f"disparity, {numpy.isnan(disparity).mean():.0%} missing": disparity,
        "holes filled by a 31x31 min": filled,
        "5x5 deviation": edges,
        "12x12 means, if half is there": coarse,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", nargs="?", default="disparity.png")
    output = parser.parse_args().output
    figure = Figure((12, 2.5), layout="constrained")
    for number, (title, values) in enumerate(panels().items(), 1):
        axes = figure.add_subplot(1, 4, number)
        axes.imshow(values, interpolation="nearest")
        axes.set_title(title)
        axes.set_axis_off()
    try:
        figure.savefig(output)
    except OSError as error:
        parser.exit(1, f"{error}\n")
    print(f"Wrote {output}")


if __name__ == "__main__":
    main()
