"""Runs a script in the mode."""

import argparse
import os
import runpy
import sys

from samebits.torch import mode
from samebits.torch._host_math import replace_math


def main() -> None:
    parser = argparse.ArgumentParser("python -m samebits.torch", description="Run a script in samebits.torch.mode().")
    parser.add_argument("--fused", action="store_true", help="add products in the fused order")
    parser.add_argument("--allow", action="append", default=[], metavar="NAME", help="accept this hole; may repeat")
    parser.add_argument("script")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="the script's own")
    given = parser.parse_args()
    if not os.path.exists(given.script):
        parser.error(f"script is {given.script!r}; it must exist")
    sys.argv = [given.script, *given.arguments]
    sys.path.insert(0, os.path.dirname(os.path.abspath(given.script)))
    replace_math()
    with mode(fused=given.fused, allow=given.allow):
        runpy.run_path(given.script, run_name="__main__")


if __name__ == "__main__":
    main()
