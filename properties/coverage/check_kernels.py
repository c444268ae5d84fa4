"""check_kernels.py BUILD: reports the lines and branches of the kernels that the tests of a coverage build reached.

It fails unless the symbolic runs reach each line that excuses.toml does not excuse, and if an excuse is not needed.
Where the equivalence properties have run too, they must reach the excused lines. A line or a branch counts as reached
if it is in any build of any instance.
"""

import json
import re
import subprocess
import sys
import tomllib
from collections import defaultdict
from collections.abc import Iterator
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
    has_run = any(directory.rglob("*.gcda"))
    for notes in directory.rglob("*.gcno") if has_run else ():
        command = ["gcov", "--json-format", "--branch-probabilities", "--stdout", str(notes)]
        report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        for file in report["files"]:
            name = Path(report["current_working_directory"], file["file"]).resolve().as_posix()
            name = name.removeprefix(f"{ROOT}/")
            for line in file["lines"] if KERNEL.match(name) else ():
                files[name].lines[line["line_number"]] |= line["count"] > 0
                for place, branch in enumerate(branch for branch in line["branches"] if not branch["throw"]):
                    files[name].branches[line["line_number"], place] |= branch["count"] > 0
    return files


def lines_of(place: dict[str, str]) -> range:
    lines = (ROOT / place["file"]).read_text(encoding="utf-8").splitlines()
    if "from" not in place:
        return range(1, len(lines) + 1)
    first = next((at for at, line in enumerate(lines) if place["from"] in line), len(lines))
    ends = re.compile(place.get("to", ""))
    last = next((at for at in range(first, len(lines)) if ends.match(lines[at])), -1)
    return range(first + 1, last + 2)


def find_problems(proved: dict[str, Reach], tested: dict[str, Reach]) -> Iterator[str]:
    missed = {(name, line) for name, file in proved.items() for line, reached in file.lines.items() if not reached}
    excused = set()
    for excuse in tomllib.loads(Path(__file__).with_name("excuses.toml").read_text(encoding="utf-8"))["excuse"]:
        for place in excuse["places"]:
            needed = {(place["file"], line) for line in lines_of(place)} & missed
            if not needed:
                yield f"{place['file']}: no line needs the excuse at '{place.get('from', 'the whole file')}'"
            excused |= needed
    for name, line in sorted(missed):
        if (name, line) not in excused:
            yield f"{name}:{line}: no symbolic run reaches it"
        elif name in tested and tested[name].lines.get(line) is False:
            yield f"{name}:{line}: it is excused, and no equivalence property reaches it"


def main(build: Path) -> int:
    proved, tested = read_reach(build / "properties" / "symbolic"), read_reach(build / "fast")
    for side, files in (("symbolic runs", proved), ("equivalence properties", tested)):
        if not files:
            continue
        print(f"{'':44}      lines   branches", *(f"{name:44}  {files[name]}" for name in sorted(files)), sep="\n")
        lines = [reached for file in files.values() for reached in file.lines.values()]
        branches = [reached for file in files.values() for reached in file.branches.values()]
        print(f"The {side} reach {sum(lines)} of {len(lines)} lines and {sum(branches)} of {len(branches)} branches.")
    problems = list(find_problems(proved, tested)) if proved else [f"{build} holds no coverage of the symbolic runs"]
    print("\n".join(problems) or "Every other line is excused.")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
