"""make_venv.py FOLDER: a virtual environment on top of the packages of the Python that runs this.

That is how CI and the benchmark keep a ROCm build of PyTorch. venv's --system-site-packages would
look past an active virtual environment to the installation beneath it.
"""

import site
import sys
import venv
from importlib.metadata import distributions
from pathlib import Path


def make(folder: Path) -> None:
    if folder == Path(sys.prefix).resolve():
        return
    beneath = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    beneath += site.getsitepackages()
    link = "".join(f"import site; site.addsitedir({path!a})\n" for path in beneath)
    pins = [f"torch=={torch.version}\n" for torch in distributions(name="torch", path=beneath)][:1]

    # What was installed on top of other packages could hide these, so then it starts afresh.
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    files = {
        folder / "lib" / version / "site-packages/beneath.pth": link,
        folder / "pip.conf": f"[install]\nconstraint = {(folder / 'pins.txt').as_uri()}\n",
        folder / "pins.txt": "".join(pins),
    }
    if all(path.exists() and path.read_text() == text for path, text in files.items()):
        return
    venv.create(folder, clear=(folder / "pyvenv.cfg").exists(), symlinks=True, with_pip=True)
    for path, text in files.items():
        path.write_text(text)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    make(Path(sys.argv[1]).resolve())
