"""The completion scripts work in the real shells, and the manual page renders. A missing program skips its test."""

import contextlib
import os
import pty
import select
import shutil
import subprocess
import time
import tty
import unittest
from pathlib import Path

from support import CommandTest

# What is typed, and the only word that can complete it.
COMPLETIONS = (
    ("samebits perm", "permute"),
    ("samebits batch-norm-w", "batch-norm-weight-grad"),
    ("samebits max-pool --ign", "--ignore-nan"),
    ("samebits max-pool2d x.npy --expect-i", "--expect-indices"),
    ("samebits sum x.npy --order g", "grouped"),
    ("samebits conv x.npy w.npy --padding s", "same"),
    ("samebits completion z", "zsh"),
    ("samebits sum ten", "tensor.npy"),
    ("samebits sum x.npy -o ten", "tensor.npy"),
)


def needs(program):
    return unittest.skipUnless(shutil.which(program), f"{program} is not installed")


class Shells(CommandTest):
    def setUp(self):
        super().setUp()
        Path("tensor.npy").touch()
        self.environment = os.environ | {"HOME": os.getcwd(), "TERM": "dumb", "XDG_DATA_HOME": os.getcwd()}

    def type_with_tabs(self, shell, setup):
        """Types each line and a tab into an interactive shell, in which `samebits` notes its last argument."""
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        note = 'samebits() { local word; for word; do :; done; echo "$word" >>completed; }'
        lines = [setup, note, *(f"{typed}\t" for typed, _ in COMPLETIONS), "exit"]
        # The keys wait in the terminal, which must not edit them before the shell reads them.
        tty.setcbreak(terminal)
        os.write(keyboard, "".join(f"{line}\n" for line in lines).encode())
        streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
        with subprocess.Popen(shell, env=self.environment, start_new_session=True, **streams) as process:
            os.close(terminal)
            screen, deadline = b"", time.monotonic() + 60
            while process.poll() is None and time.monotonic() < deadline:
                if select.select([keyboard], [], [], 0.1)[0]:
                    with contextlib.suppress(OSError):
                        screen += os.read(keyboard, 4096)
            process.kill()
        completed = [word.rstrip("=") for word in Path("completed").read_text().splitlines()]
        self.assertEqual(completed, [word for _, word in COMPLETIONS], screen)

    def test_bash(self):
        Path("script").write_text(self.text("completion bash"))
        self.type_with_tabs(["bash", "--norc", "-i"], "source ./script")

    @needs("zsh")
    def test_zsh(self):
        Path("_samebits").write_text(self.text("completion zsh"))
        self.type_with_tabs(["zsh", "-f", "-i"], "fpath=($PWD $fpath); autoload compinit; compinit -u -D")

    @needs("fish")
    def test_fish(self):
        Path("script").write_text(self.text("completion fish"))
        for typed, word in COMPLETIONS:
            line = ["fish", "--no-config", "-c", f"source script; complete -C '{typed}'"]
            done = subprocess.run(line, capture_output=True, text=True, env=self.environment)
            self.assertEqual((done.stdout.split()[:1], done.stderr), ([word], ""), typed)

    @needs("groff")
    def test_the_manual_page_has_every_subcommand_and_flag(self):
        line = ["groff", "-man", "-ww", "-Tascii", "-P-cbou"]
        done = subprocess.run(line, input=self.text("manual"), capture_output=True, text=True, check=True)
        self.assertEqual(done.stderr, "")
        rows = self.report("operations")["operations"]
        flags = [flag for row in rows for attribute in row["attributes"] for flag in attribute["flags"]]
        for name in [*self.subcommands(), *flags, "--expect", "SAMEBITS_THREADS"]:
            self.assertIn(name, done.stdout)
