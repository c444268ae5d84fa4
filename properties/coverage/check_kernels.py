"""check_kernels.py BUILD: reports the lines and branches of the kernels that the tests of a coverage build reached.

It fails unless the symbolic runs reach each line, or excuses.toml excuses it and an equivalence property reaches it.
An excuse that no line needs fails too. A line or a branch is reached if any build of any instance of it is.
"""

import json
import re
import subprocess
import sys
import tomllib
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KERNEL = re.compile(r"fast/(blocks|\w+/kernels)/")


@dataclass
class Reach:
    lines: dict[int, bool] = field(default_factory=lambda: defaultdict(bool))
    branches: dict[tuple[int, int], bool] = field(default_factory=lambda: defaultdict(bool))

    def __str__(self) -> str:
        return "  ".join(f"{sum(part.values()):4}/{len(part):<4}" for part in (self.lines, self.branches))


def read_reach(directory: Path) -> dict[str, Reach]:
    """By source file, over all objects under `directory`."""
    files: dict[str, Reach] = defaultdict(Reach)
    for notes in directory.rglob("*.gcno"):
        command = ["gcov", "--json-format", "--branch-probabilities", "--stdout", notes]
        report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        for file in report["files"]:
            name = Path(report["current_working_directory"], file["file"]).resolve().as_posix()
            name = name.removeprefix(f"{ROOT}/")
            for line in file["lines"] if KERNEL.match(name) else ():
                files[name].lines[line["line_number"]] |= line["count"] > 0
                for place, branch in enumerate(branch for branch in line["branches"] if not branch["throw"]):
                    files[name].branches[line["line_number"], place] |= branch["count"] > 0
    return files


def excused_lines(excuse: dict[str, str]) -> range:
    lines = (ROOT / excuse["file"]).read_text(encoding="utf-8").splitlines()
    if "from" not in excuse:
        return range(1, len(lines) + 1)
    first = next((at for at, line in enumerate(lines) if excuse["from"] in line), len(lines))
    ends = re.compile(excuse.get("to", ""))
    last = next((at for at in range(first, len(lines)) if ends.match(lines[at])), -1)
    return range(first + 1, last + 2)


def main(build: Path) -> int:
    with ThreadPoolExecutor() as pool:
        proved, tested = pool.map(read_reach, [build / "properties" / "symbolic", build / "fast"])
    missed = {
        (name, line)
        for name in tested.keys() | proved.keys()
        for line in (proved[name].lines or tested[name].lines)
        if not proved[name].lines.get(line)
    }
    problems = [] if proved and tested else [f"{build} holds no coverage of the kernels"]
    excused = set()
    for excuse in tomllib.loads(Path(__file__).with_name("excuses.toml").read_text(encoding="utf-8"))["excuse"]:
        needed = {(excuse["file"], line) for line in excused_lines(excuse)} & missed
        if not needed:
            problems.append(f"{excuse['file']}: no line needs the excuse '{excuse['because']}'")
        excused |= needed
    problems += [f"{name}:{line}: no symbolic run reaches it" for name, line in sorted(missed - excused)]
    problems += [
        f"{name}:{line}: it is excused, and no equivalence property reaches it"
        for name, line in sorted(excused)
        if tested[name].lines.get(line) is False
    ]

    print(f"{'':44}  {'symbolic runs':20}  equivalence properties\n{'':44}" + "     lines   branches " * 2)
    for name in sorted(tested):
        print(f"{name:44}  {proved[name]}  {tested[name]}")
    for side, files in (("symbolic runs", proved), ("equivalence properties", tested)):
        lines = [reached for file in files.values() for reached in file.lines.values()]
        branches = [reached for file in files.values() for reached in file.branches.values()]
        print(f"The {side} reach {sum(lines)} of {len(lines)} lines and {sum(branches)} of {len(branches)} branches.")
    print("\n".join([f"{len(excused)} lines are excused.", *problems]))
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
