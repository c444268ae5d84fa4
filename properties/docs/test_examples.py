"""Runs the examples of the README and the manual.

A `cpp` block is a whole program, which must exit with 0. A `sh` block that runs `samebits` may hold nothing but that
and `python3`; the blocks of one page run in order in a scratch directory that holds x.npy. Both find the
sample models where `make demo` writes them.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
SAMEBITS = re.compile(r"(?:build/release/bin/)?samebits ")


def blocks(page, languages):
    text = page.read_text() if page.exists() else ""
    found = re.findall(rf"^ *```(?:{languages})\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL)
    return [textwrap.dedent(block) for block in found]


def commands(block):
    return [line for line in block.replace("\\\n", "").splitlines() if line and not line.startswith("#")]


class Examples(unittest.TestCase):
    def scratch(self):
        directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        samples = Path(os.environ["SAMEBITS_COMMAND"]).with_name("samebits_samples")
        self.expect_success([samples, "build/samples"], directory)
        return directory

    def expect_success(self, words, directory, **options):
        done = subprocess.run(words, cwd=directory, capture_output=True, stdin=subprocess.DEVNULL, **options)
        self.assertEqual(done.returncode, 0, (done.stdout + done.stderr).decode(errors="replace"))

    def test_the_programs_compile_and_run(self):
        compiler, libraries = (shlex.split(os.environ[name]) for name in ("SAMEBITS_COMPILER", "SAMEBITS_LIBRARIES"))
        programs = [(page.name, program) for page in PAGES for program in blocks(page, r"cpp|c\+\+")]
        self.assertTrue(programs)
        for name, program in programs:
            with self.subTest(name):
                directory = self.scratch()
                (directory / "main.cpp").write_text(program)
                flags = ["-std=c++20", "-Wall", "-Wextra", "-Werror", *(f"-I{path}" for path in ROOT.glob("*/include"))]
                self.expect_success([*compiler, *flags, "main.cpp", *libraries], directory)
                self.expect_success(["./a.out"], directory)

    def test_the_command_lines_run(self):
        lines_run = 0
        for page in PAGES:
            scripts = [commands(block) for block in blocks(page, "sh|bash|shell")]
            lines = [line for script in scripts if any(map(SAMEBITS.match, script)) for line in script]
            with self.subTest(page.name):
                for line in lines:
                    self.assertTrue(SAMEBITS.match(line) or line.startswith("python3 "), f"{line} needs its own block")
                self.run_lines(lines)
            lines_run += len(lines)
        self.assertGreater(lines_run, 0)

    def run_lines(self, lines):
        directory = self.scratch()
        programs = directory / "build/release/bin"
        programs.mkdir(parents=True)
        (programs / "samebits").symlink_to(os.environ["SAMEBITS_COMMAND"])
        np.save(directory / "x.npy", np.random.default_rng(0).standard_normal((2, 3, 8, 8), np.float32))
        path = os.pathsep.join([str(programs), str(Path(sys.executable).parent), os.environ["PATH"]])
        self.expect_success(
            ["bash", "-exo", "pipefail", "-c", "\n".join(lines)], directory, env=os.environ | {"PATH": path}
        )
