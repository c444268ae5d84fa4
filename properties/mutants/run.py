"""Plants each mutant in a copy of the sources and reports the test that catches it.

Exit status: 0 if all are caught, 1 if one survives, 2 if one could not be judged.
"""

import argparse
import fcntl
import os
import shlex
import shutil
import sys
import time
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor

from catalog import CHECKOUT, Mutant, MutantError, read_mutants, require_all_apply
from workspace import Workspace

DIRECTORY = CHECKOUT / "build" / "mutants"
MOST_WORKSPACES = 4


def require_unmutated_passes(workspace: Workspace, mutants: list[Mutant], jobs: int) -> None:
    for suite, tests in sorted({(mutant.suite, mutant.tests) for mutant in mutants}):
        print(f"checking  {suite} ({tests}) without a fault", flush=True)
        workspace.build(suite, jobs)
        if failure := workspace.first_failure(suite, tests):
            raise MutantError(f"{suite} fails without a fault, in {failure}; see {workspace.build_directory}/suite.log")


def judge(workspace: Workspace, mutant: Mutant, jobs: int) -> tuple[str, str]:
    """The verdict, and the reason for it."""
    try:
        with workspace.planted(mutant):
            workspace.build(mutant.suite, jobs)
            failure = workspace.first_failure(mutant.suite, mutant.tests)
    except MutantError as error:
        return "ERROR", str(error)
    return ("caught", f"by {failure}") if failure else ("SURVIVED", f"{mutant.suite} passes: a property is missing")


def judge_all(workspaces: list[Workspace], mutants: list[Mutant], jobs: int) -> Counter[str]:
    waiting = deque(mutants)
    verdicts: list[str] = []

    def drain(workspace: Workspace) -> None:
        while True:
            try:
                mutant = waiting.popleft()
            except IndexError:
                return
            start = time.monotonic()
            verdict, reason = judge(workspace, mutant, -(-jobs // len(workspaces)))
            verdicts.append(verdict)
            print(f"{verdict:9} {mutant}\n{'':9}   {reason} [{time.monotonic() - start:.0f} s]\n", end="", flush=True)

    with ThreadPoolExecutor(len(workspaces)) as pool:
        try:
            list(pool.map(drain, workspaces))
        finally:
            waiting.clear()  # So that an interrupt does not wait for the rest.
    return Counter(verdicts)


def run(selectors: list[str], jobs: int, cmake_flags: list[str]) -> int:
    mutants = read_mutants(selectors)
    require_all_apply(mutants)
    # Most mutants recompile one file, so cores go to separate copies. Without ccache each copy would be a full build.
    count = min(jobs, MOST_WORKSPACES, len(mutants)) if shutil.which("ccache") else 1
    workspaces = [Workspace(DIRECTORY.resolve() / str(number)) for number in range(count)]
    DIRECTORY.mkdir(parents=True, exist_ok=True)
    with (DIRECTORY / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise MutantError(f"another run is using {DIRECTORY}") from error
        for workspace in workspaces:
            workspace.copy_from(CHECKOUT)
            workspace.configure(cmake_flags)
        require_unmutated_passes(workspaces[0], mutants, jobs)
        verdicts = judge_all(workspaces, mutants, jobs)
    print(f"{verdicts['caught']} of {len(mutants)} caught, {verdicts['SURVIVED']} survived, {verdicts['ERROR']} errors")
    return 2 if verdicts["ERROR"] else 1 if verdicts["SURVIVED"] else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("selectors", nargs="*", metavar="AREA[:WORD]", help="one .toml file, or its mutants with WORD")
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1, help="cores to use")
    parser.add_argument("--cmake-flags", type=shlex.split, default=[], help="more arguments for CMake")
    arguments = parser.parse_args()
    if arguments.jobs < 1:
        parser.error(f"--jobs is {arguments.jobs}; it must be at least 1")
    try:
        return run(arguments.selectors, arguments.jobs, arguments.cmake_flags)
    except MutantError as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
