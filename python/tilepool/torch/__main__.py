"""Runs a Python script, unchanged, with tilepool behind PyTorch's pooling operators."""

import argparse
import atexit
import os
import runpy
import sys

from . import enable, report


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tilepool.torch", description=__doc__)
    parser.add_argument(
        "--report", action="store_true", help="at the end, say who ran each pooling"
    )
    parser.add_argument("script", nargs=argparse.PARSER, help="the script, and then its arguments")
    options = parser.parse_args()
    script = options.script[0]
    if not os.path.exists(script):
        parser.error(f"there is no script {script}")

    sys.argv = options.script
    if not getattr(sys.flags, "safe_path", sys.flags.isolated):
        sys.path[0] = os.path.dirname(os.path.realpath(script))
    if options.report:
        atexit.register(lambda: print(report(), file=sys.stderr))
    enable()
    runpy.run_path(os.path.abspath(script), run_name="__main__")  # __file__ survives a chdir


if __name__ == "__main__":
    main()
