"""check_reach.py PROOFS: fails unless each function of fast/index is named by the library, and is compiled for a
symbolic number in the program PROOFS. That shows that no function escapes the proofs, and not what they claim of it.

It also refuses a name that two headers define. They share a namespace, where the linker would silently keep one.
"""

import re
import subprocess
import sys
from pathlib import Path

FAST = Path(__file__).resolve().parents[2] / "fast"
INDEX = FAST / "index"
FUNCTION = re.compile(r"^constexpr [^(=;]*?(\w+)\((.*?)(?=^template |\Z)", re.MULTILINE | re.DOTALL)
ON_SYMBOLS = re.compile(r"samebits::fast::index::(\w+)<samebits::proofs::")
# A symbolic number brings a choice of its own, so this one is only for plain integers.
PLAIN_ONLY = {"select"}


def code_of(path: Path) -> str:
    return re.sub(r"//.*", "", path.read_text(encoding="utf-8"))


def called_in(code: str) -> set[str]:
    return set(re.findall(r"(?<![.\w])(\w+)[(<]", code))


def named_by_library(callees: dict[str, set[str]]) -> set[str]:
    sources = (path for path in FAST.rglob("*.[ch]pp") if path.parent != INDEX)
    waiting = {name for path in sources for name in called_in(code_of(path))}
    reached: set[str] = set()
    while waiting:
        reached |= waiting
        waiting = {callee for name in waiting for callee in callees.get(name, ())} - reached
    return reached


def compiled_for_symbols(program: str) -> set[str]:
    """The proofs are built without the optimiser, so each instance of a template keeps its name."""
    listing = subprocess.run(
        ["nm", "--demangle", "--defined-only", program], capture_output=True, text=True, check=True
    )
    return set(ON_SYMBOLS.findall(listing.stdout))


def main(program: str) -> int:
    problems = []
    callees: dict[str, set[str]] = {}
    for header in sorted(INDEX.glob("*.hpp")):
        for name, body in FUNCTION.findall(code_of(header)):
            if name in callees:
                problems.append(f"{name} is defined twice in fast/index")
            callees[name] = called_in(body)
    if not callees:
        problems.append(f"{INDEX} holds no functions")
    unnamed = callees.keys() - named_by_library(callees)
    unproved = callees.keys() - compiled_for_symbols(program) - PLAIN_ONLY
    problems += [f"index::{name} is not named by the library" for name in sorted(unnamed)]
    problems += [f"index::{name} is compiled for symbols by no proof" for name in sorted(unproved)]
    print(
        "\n".join(problems)
        or f"The {len(callees)} functions of fast/index are named by the library, and reached by the proofs."
    )
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
