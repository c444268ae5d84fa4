"""Reads gcovr's JSON report and fails unless every line of reference/spec was executed.

gcov has no lines for a template or an inline function that nothing uses, so a full score alone could hide a whole
definition. Each cited function must therefore have lines of its own as well.
"""

import json
import re
import sys
from pathlib import Path


def gaps(mirror: Path, counts: dict[int, int]) -> list[str]:
    lines = mirror.read_text().splitlines()
    found = [f"{mirror}:{line}: never executed" for line, count in sorted(counts.items()) if count == 0]
    citations = [number for number, text in enumerate(lines, 1) if re.match(r"// \w+\.bend:\d+,", text)]
    for first, end in zip(citations, [*citations[1:], len(lines)], strict=True):
        is_type = any(text.startswith(("struct ", "class ")) for text in lines[first:end])
        if not is_type and not any(first < line < end for line in counts):
            found.append(f"{mirror}:{first}: this definition is never used")
    return found


def main(report: Path) -> int:
    counts: dict[Path, dict[int, int]] = {mirror: {} for mirror in sorted(Path("reference/spec").glob("*.hpp"))}
    for file in json.loads(report.read_text())["files"]:
        for line in file["lines"]:
            if not line.get("gcovr/noncode", False):
                counts[Path(file["file"])][line["line_number"]] = line["count"]
    problems = [gap for mirror, lines in counts.items() for gap in gaps(mirror, lines)]
    for mirror, lines in counts.items():
        print(f"{mirror}: {sum(count > 0 for count in lines.values())} of {len(lines)} lines executed")
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems or not counts else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
