"""Puts a photograph through max, min and average pooling and a dilation, side by side in a PNG.

Needs Pillow: python3 examples/picture.py photograph.jpg pooled.png
"""

import argparse

import numpy
import tilepool
from PIL import Image, ImageDraw, ImageOps

PANELS = {
    "max 8x8": tilepool.Flags(op="max", window=8, rounding="ceil"),
    "min 8x8": tilepool.Flags(op="min", window=8, rounding="ceil"),
    "average 8x8": tilepool.Flags(op="avg", window=8, rounding="ceil"),
    "dilation 31x31": tilepool.Flags(op="max", window=31, stride=1, pad=15),
}
LONGEST_SIDE, CAPTION, GAP = 384, 28, 6


def pooled(image: Image.Image, flags: tilepool.Flags) -> Image.Image:
    x = numpy.array(image).transpose(2, 0, 1)[None]  # a channels-last view, with axes N, C, H, W
    y = tilepool.pool(x, **flags)
    return Image.fromarray(y[0].transpose(1, 2, 0)).resize(image.size, Image.Resampling.NEAREST)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photograph")
    parser.add_argument("output", nargs="?", default="pooled.png")
    arguments = parser.parse_args()
    try:
        image = ImageOps.exif_transpose(Image.open(arguments.photograph)).convert("RGB")
        image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        panels = {"input": image} | {name: pooled(image, flags) for name, flags in PANELS.items()}

        step = image.width + GAP
        sheet = Image.new("RGB", (step * len(panels) - GAP, image.height + CAPTION), "white")
        for number, (name, panel) in enumerate(panels.items()):
            sheet.paste(panel, (number * step, CAPTION))
            ImageDraw.Draw(sheet).text((number * step + 2, 2), name, "black", font_size=20)
        sheet.save(arguments.output, "PNG", optimize=True)
    except OSError as error:
        parser.exit(1, f"{error}\n")
    print(f"Wrote {arguments.output}")


if __name__ == "__main__":
    main()
