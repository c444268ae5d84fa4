"""A copy of the sources with its own build directory. Faults are planted here, never in the checkout."""

import json
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from catalog import Mutant, MutantError

CPU_SECONDS = 300
WALL_SECONDS = 900  # For a deadlock, which uses no CPU.
MEMORY_KIB = 8 << 20
LOG_LINES = 30


def source_files(root: Path) -> set[Path]:
    files: set[Path] = set()
    for directory, subdirectories, names in os.walk(root):
        here = Path(directory).relative_to(root)
        outputs = {"__pycache__"} if here.parts else {"__pycache__", "build", "dist"}
        subdirectories[:] = [name for name in subdirectories if not name.startswith(".") and name not in outputs]
        files.update(here / name for name in names if (root / here / name).is_file())
    return files


def failing_test(output: str, status: int | None) -> str:
    """Names the test that failed, from GoogleTest's output. A status of None means that time ran out."""
    if failed := re.search(r"^\[  FAILED  \] (\S+\.\S+)", output, re.MULTILINE):
        return failed[1]
    started = re.findall(r"^\[ RUN      \] (\S+)", output, re.MULTILINE)
    if not started:
        raise MutantError(f"the suite failed before its first test:\n{tail(output)}")
    if status is None or status == -signal.SIGXCPU:
        return f"{started[-1]} (out of time)"
    if status == -signal.SIGKILL:
        raise MutantError(f"{started[-1]} was killed from outside")
    if status < 0:
        return f"{started[-1]} ({signal.Signals(-status).name})"
    return "the suite's closing check"


def tail(output: str) -> str:
    return "\n".join(output.splitlines()[-LOG_LINES:])


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root
        # The same relative paths as in the checkout, so that ccache can share objects between the two.
        self.build_directory = root / "build" / "release"
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("GTEST_")}
        self.environment |= {"CCACHE_BASEDIR": str(root), "CCACHE_NOHASHDIR": "1"}

    def copy_from(self, checkout: Path) -> None:
        """Touches only what differs, which also removes a fault that an interrupted run left behind."""
        wanted = source_files(checkout)
        for stale in source_files(self.root) - wanted:
            (self.root / stale).unlink()
        for file in wanted:
            copy = self.root / file
            if not copy.exists() or copy.read_bytes() != (checkout / file).read_bytes():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(checkout / file, copy)

    def configure(self, cmake_flags: list[str]) -> None:
        # ccache keeps nothing that was compiled with a precompiled header.
        cached = ["-DCMAKE_CXX_COMPILER_LAUNCHER=ccache", "-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON"]
        launcher = cached if shutil.which("ccache") else []
        self._tool("CMake failed", ["cmake", "--preset", "test", *launcher, *cmake_flags])

    def build(self, suite: str, jobs: int) -> None:
        command = ["cmake", "--build", str(self.build_directory), "-j", str(jobs), "--target", f"{suite}_test"]
        self._tool(f"{suite}_test does not build", command)

    @contextmanager
    def planted(self, mutant: Mutant) -> Iterator[None]:
        mutated = mutant.mutated_text(self.root)
        path = self.root / mutant.file
        original = path.read_bytes()
        try:
            path.write_text(mutated, encoding="utf-8")
            yield
        finally:
            path.write_bytes(original)

    def first_failure(self, suite: str, tests: str) -> str | None:
        """Runs a built suite as CTest would, up to its first failing test. None if it passes."""
        command, environment = self._ctest_entry(suite)
        environment |= {"SAMEBITS_SHRINK": "0", "GTEST_FAIL_FAST": "1", "GTEST_COLOR": "no", "GTEST_FILTER": tests}
        capped = f'ulimit -c 0; ulimit -S -t {CPU_SECONDS}; ulimit -S -d {MEMORY_KIB}; exec "$@"'
        log = self.build_directory / "suite.log"
        status: int | None
        with log.open("wb") as sink:
            try:
                status = subprocess.call(
                    ["sh", "-c", capped, "sh", *command],
                    cwd=self.build_directory,
                    env={**self.environment, **environment},
                    stdout=sink,
                    stderr=sink,
                    timeout=WALL_SECONDS,
                )
            except subprocess.TimeoutExpired:
                status = None
        output = log.read_text(encoding="utf-8", errors="replace")
        if status != 0:
            return failing_test(output, status)
        if "[ RUN      ]" not in output:
            raise MutantError(f"{suite} has no test that matches '{tests}'")
        return None

    def _ctest_entry(self, suite: str) -> tuple[list[str], dict[str, str]]:
        listing = self._tool("CTest failed", ["ctest", "--test-dir", "build/release", "--show-only=json-v1"])
        for test in json.loads(listing[listing.index("{") :])["tests"]:
            if test["name"] == suite:
                properties = {entry["name"]: entry["value"] for entry in test.get("properties", [])}
                return test["command"], dict(setting.split("=", 1) for setting in properties.get("ENVIRONMENT", []))
        raise MutantError(f"CTest has no test named '{suite}'")

    def _tool(self, failure: str, command: list[str]) -> str:
        done = subprocess.run(
            command, cwd=self.root, env=self.environment, capture_output=True, text=True, errors="replace", check=False
        )
        if done.returncode != 0:
            raise MutantError(f"{failure}:\n{tail(done.stdout + done.stderr)}")
        return done.stdout
