"""Fails unless each function of fast/index is used both by the library and by a proof, directly or through another.

It reads names, so it also refuses a name that two headers define. They share a namespace, where the linker would
silently keep one of the two.
"""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
INDEX = CHECKOUT / "fast" / "index"
FUNCTION = re.compile(r"^constexpr [^(=;]*?(\w+)\((.*?)(?=^template |\Z)", re.MULTILINE | re.DOTALL)


def code_of(path: Path) -> str:
    return re.sub(r"//.*", "", path.read_text(encoding="utf-8"))


def called_in(code: str) -> set[str]:
    return set(re.findall(r"(?<![.\w])(\w+)[(<]", code))


def reached_from(paths: Iterable[Path], callees: dict[str, set[str]]) -> set[str]:
    waiting = {name for path in paths if path.suffix in {".cpp", ".hpp", ".inc"} for name in called_in(code_of(path))}
    reached: set[str] = set()
    while waiting:
        reached |= waiting
        waiting = {callee for name in waiting for callee in callees.get(name, ())} - reached
    return reached


def main() -> int:
    problems = []
    callees: dict[str, set[str]] = {}
    for header in sorted(INDEX.glob("*.hpp")):
        for name, body in FUNCTION.findall(code_of(header)):
            if name in callees:
                problems.append(f"{name} is defined twice in fast/index")
            callees[name] = called_in(body)
    if not callees:
        problems.append(f"{INDEX} holds no functions")
    users = {
        "the library": (path for path in (CHECKOUT / "fast").rglob("*") if path.parent != INDEX),
        "any proof": (CHECKOUT / "properties" / "proofs").iterdir(),
    }
    for user, paths in users.items():
        unused = callees.keys() - reached_from(paths, callees)
        problems += [f"index::{name} is not used by {user}" for name in sorted(unused)]
    print("\n".join(problems) or f"All {len(callees)} functions of fast/index are both run and proved.")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
