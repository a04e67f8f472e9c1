"""The examples, the code in the manual, and what CI and the benchmark rely on."""

import os
import re
import runpy
import subprocess
import sys
import textwrap
import venv
import zipfile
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


def test_the_disparity_example(tmp_path, monkeypatch):
    example = runpy.run_path(str(ROOT / "examples/disparity.py"))
    disparity, filled, edges, coarse = example["panels"]().values()
    known = np.isfinite(disparity)
    assert not known.all() and np.isfinite(filled).all() and np.isfinite(edges).all()
    assert np.array_equal(filled[known], disparity[known])
    assert np.isclose(coarse[20, 30], np.nanmean(disparity[240:252, 360:372]))
    monkeypatch.setattr(sys, "argv", ["disparity.py", str(tmp_path / "out.png")])
    example["main"]()
    assert Image.open(tmp_path / "out.png").size == (1200, 250)


def test_the_sentence_example_is_not_swayed_by_padding(monkeypatch, capsys):
    """A longer sentence in the batch pads the others, and must not change their scores."""
    example = runpy.run_path(str(ROOT / "examples/sentences.py"))

    def scores(*sentences):
        monkeypatch.setattr(sys, "argv", ["sentences.py", *sentences])
        example["main"]()
        lines = (line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines())
        return {sentence: float(score) for score, sentence in lines}

    short = "A dog runs.", "Taxes are due.", "A puppy sprints."
    alone, padded = scores(*short), scores(*short, "And so it goes on. " * 8)
    assert list(alone) == [short[0], short[2], short[1]]
    assert all(abs(alone[sentence] - padded[sentence]) < 0.002 for sentence in short)


def python_of(page):
    blocks = re.findall(r"^ *```(?:python|py)\n(.*?)^ *```", page.read_text(), re.DOTALL | re.M)
    return "\n".join(map(textwrap.dedent, blocks))


def test_the_manuals_code_runs_without_warnings(tmp_path):
    """A page's blocks are one program."""
    pages = [page for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")) if python_of(page)]
    assert pages
    for page in pages:
        program = tmp_path / f"page_{page.stem}.py"
        program.write_text(python_of(page))
        subprocess.run(
            [sys.executable, "-W", "error:::__main__", program], cwd=tmp_path, check=True
        )


def test_the_gpu_tests_fail_without_a_gpu_if_one_is_required():
    hidden = {"TILEPOOL_REQUIRE_GPU": "1", "CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": "-1"}
    tests = ROOT / "python/tests/test_gpu.py"
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", tests]
    done = subprocess.run(command, env=os.environ | hidden, capture_output=True, text=True)
    assert done.returncode == 1 and "sees no GPU" in done.stdout


def test_a_new_environment_keeps_the_packages_of_the_active_one(tmp_path):
    def output(*command, **options):
        return subprocess.run(
            command, check=True, stdout=subprocess.PIPE, text=True, **options
        ).stdout

    active, new = tmp_path / "with a space", tmp_path / "new"
    venv.create(active)
    (packages,) = active.glob("lib/*/site-packages")
    (packages / "torch.py").write_text("build = 'rocm'")
    (packages / "torch-2.6.0+rocm6.2.dist-info").mkdir()
    metadata = "Metadata-Version: 2.1\nName: torch\nVersion: 2.6.0+rocm6.2\n"
    (packages / "torch-2.6.0+rocm6.2.dist-info/METADATA").write_text(metadata)
    output(active / "bin/python", ROOT / "python/make_venv.py", new)
    assert output(new / "bin/python", "-c", "import torch; print(torch.build)") == "rocm\n"

    # Nor may pip put another PyTorch in front of it, as torchvision's requirements would.
    other = tmp_path / "torch-2.7.0-py3-none-any.whl"
    with zipfile.ZipFile(other, "w") as wheel:
        wheel.writestr("torch-2.7.0.dist-info/METADATA", metadata.replace("6.0+rocm6.2", "7.0"))
        wheel.writestr("torch-2.7.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
        wheel.writestr("torch-2.7.0.dist-info/RECORD", "")
    install = [new / "bin/python", "-m", "pip", "install", "--no-index", other]
    done = subprocess.run(install, capture_output=True, text=True)
    assert done.returncode != 0 and "torch==2.6.0+rocm6.2" in done.stdout
