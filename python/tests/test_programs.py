"""The picture example, and the code in the manual."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[2]


def test_the_picture_example(tmp_path):
    photograph = Image.new("RGB", (64, 48), (40, 40, 40))
    photograph.putpixel((20, 20), (232, 40, 40))
    photograph.save(tmp_path / "a dot.png")
    command = [sys.executable, ROOT / "examples/picture.py", "a dot.png", "out.png"]
    subprocess.run(command, cwd=tmp_path, check=True)
    red = np.array(Image.open(tmp_path / "out.png"))[-48:, :, 0]
    panels = [red[:, start : start + 64] for start in range(0, red.shape[1], 70)]
    brightest = [(panel.max(), (panel > 40).sum()) for panel in panels]
    assert brightest == [(232, 1), (232, 64), (40, 0), (43, 64), (232, 31 * 31)]


def test_the_manuals_code_runs():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})
