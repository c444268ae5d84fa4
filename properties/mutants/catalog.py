"""Reads the mutants from the .toml files beside this one. Run alone, it checks that each still applies."""

import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

CATALOG = Path(__file__).resolve().parent
CHECKOUT = CATALOG.parents[1]
REQUIRED_KEYS = {"name", "file", "find", "replace", "suite"}
OPTIONAL_KEYS = {"tests", "symbolic"}


class MutantError(Exception):
    """Something that keeps a mutant from being judged. Never a catch."""


@dataclass(frozen=True)
class Mutant:
    area: str
    name: str
    file: str
    find: str
    replace: str
    suite: str
    tests: str = "*"  # A GoogleTest filter, for a suite that is slow as a whole.

    def __str__(self) -> str:
        return f"{self.area}: {self.name}"

    def mutated_text(self, root: Path) -> str:
        path = (root / self.file).resolve()
        if Path(self.file).is_absolute() or not path.is_relative_to(root) or not path.is_file():
            raise MutantError(f"{self.file} is not the relative path of a source file")
        text = path.read_text(encoding="utf-8")
        if (count := text.count(self.find)) != 1:
            raise MutantError(f"{self.find!r} occurs {count} times in {self.file}; it must occur once")
        if self.find == self.replace:
            raise MutantError("`replace` equals `find`")
        return text.replace(self.find, self.replace)


def read_area(path: Path) -> list[Mutant]:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8")).get("mutant")
    except tomllib.TOMLDecodeError as error:
        raise MutantError(f"{path.name}: {error}") from error
    if not tables or not isinstance(tables, list):
        raise MutantError(f"{path.name} has no [[mutant]] table")
    for number, table in enumerate(tables, 1):
        if not REQUIRED_KEYS <= set(table) <= REQUIRED_KEYS | OPTIONAL_KEYS:
            raise MutantError(
                f"{path.name}: mutant {number} has the keys {sorted(table)}; "
                f"it needs {sorted(REQUIRED_KEYS)} and may have {sorted(OPTIONAL_KEYS)}"
            )
        if not all(isinstance(value, str) for value in table.values()):
            raise MutantError(f"{path.name}: mutant {number} has a value that is not a string")
    mutants = []
    for table in tables:
        symbolic_tests = table.pop("symbolic", None)
        mutants.append(Mutant(area=path.stem, **table))
        if symbolic_tests:  # The same fault again, for the symbolic runs alone.
            again = {"name": table["name"] + " (symbolic)", "suite": "symbolic", "tests": symbolic_tests}
            mutants.append(Mutant(area=path.stem, **table | again))
    return mutants


def read_mutants(selectors: list[str], catalog: Path = CATALOG) -> list[Mutant]:
    """The mutants that match any `AREA`, `AREA:WORD` or `:WORD`, or all of them."""
    areas = {path.stem: path for path in sorted(catalog.glob("*.toml"))}
    chosen: list[Mutant] = []
    for selector in selectors or areas:
        area, _, word = selector.partition(":")
        if area and area not in areas:
            raise MutantError(f"there is no area '{area}'; the areas are {', '.join(areas)}")
        paths = [areas[area]] if area else areas.values()
        matches = [mutant for path in paths for mutant in read_area(path) if word in mutant.name]
        if not matches:
            raise MutantError(f"no mutant of {area or 'any area'} has '{word}' in its name")
        chosen += matches
    if not chosen:
        raise MutantError(f"{catalog} holds no mutants")
    return list(dict.fromkeys(chosen))


def require_all_apply(mutants: list[Mutant], root: Path = CHECKOUT) -> None:
    problems = []
    for mutant in mutants:
        try:
            mutant.mutated_text(root)
        except MutantError as error:
            problems.append(f"{mutant}: {error}")
    if problems:
        raise MutantError("\n".join(problems))


if __name__ == "__main__":
    try:
        listed = read_mutants(sys.argv[1:])
        require_all_apply(listed)
    except MutantError as problem:
        sys.exit(str(problem))
    print(f"All {len(listed)} mutants apply.")
