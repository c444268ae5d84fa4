"""Status 2 means that no file changed, whatever became of the descriptors or of a later output."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
from support import COMMAND, CommandTest, noise, npy_bytes

X = noise(300, 400)
OLD = b"the old file"
POOL = "max-pool x.npy --kernel 1 -o y.npy --indices"


def closing(*descriptors):
    return lambda: [os.close(number) for number in descriptors]


class WithOldOutput(CommandTest):
    def setUp(self):
        super().setUp()
        self.save(x=X)
        Path("y.npy").write_bytes(OLD)
        self.inode = os.stat("y.npy").st_ino

    def assert_untouched(self, *other_names):
        self.assertCountEqual(os.listdir(), ["x.npy", "y.npy", *other_names])
        self.assertEqual((Path("y.npy").read_bytes()[:99], os.stat("y.npy").st_ino), (OLD, self.inode))
        self.assert_bits(np.load("x.npy"), X)


class ClosedDescriptors(WithOldOutput):
    def test_standard_output(self):
        lines = (f"{POOL} -", f"{POOL} /dev/stdout", f"{POOL} i.npy", "diff x.npy x.npy", "info", "audit", "--help")
        for line in (*lines, "verify --small"):
            with self.subTest(line):
                self.assert_refused(line, "standard output", preexec_fn=closing(1))
                for others in ([0], [2], [0, 2]):
                    self.call(line, 2, preexec_fn=closing(1, *others))
                self.assert_untouched()

    def test_standard_input(self):
        for name, phrase in (("-", "standard input"), ("/dev/stdin", "'/dev/stdin'")):
            self.assert_refused(f"diff x.npy {name}", phrase, "closed", preexec_fn=closing(0))
        self.assert_refused(f"{POOL} /dev/stdin", "closed", preexec_fn=closing(0))
        self.assert_untouched()

    def test_standard_error(self):
        self.call(f"{POOL} /dev/stderr", 2, preexec_fn=closing(2))
        self.assert_untouched()

    def test_a_run_that_needs_neither_input_nor_error_is_as_usual(self):
        for closed in ([0], [2], [0, 2]):
            done = self.call(f"{POOL} -", preexec_fn=closing(*closed))
            self.assertEqual(done.stdout, npy_bytes(np.arange(X.size).reshape(X.shape)))
            self.assertTrue(Path("y.npy").read_bytes() == npy_bytes(X))

    def test_a_descriptor_that_was_not_passed_is_none_of_the_commands_own(self):
        for number in (3, 4, 5):
            self.assert_refused(f"{POOL} /dev/fd/{number}", f"'/dev/fd/{number}'")
            self.assert_refused(f"diff x.npy /dev/fd/{number}", f"'/dev/fd/{number}'")
        os.symlink("/dev/fd/3", "link")
        self.assert_refused("sum x.npy -o link", "'link'")
        self.assert_untouched("link")

    def test_a_descriptor_that_was_passed_works(self):
        with open("x.npy", "rb") as source, open("y.npy", "wb") as target:
            numbers = source.fileno(), target.fileno()
            self.text("permute /dev/fd/{} -o /dev/fd/{}".format(*numbers), pass_fds=numbers)
        self.assert_bits(np.load("y.npy"), X.T)


class LateFailures(WithOldOutput):
    def test_standard_output_is_full_or_read_only(self):
        for name, mode in (("/dev/full", "wb"), ("/dev/null", "rb")):
            with open(name, mode) as file:
                for indices in ("i.npy", "i.npy --json", "-"):
                    self.assert_refused(f"{POOL} {indices}", "cannot write standard output", stdout=file)
                    self.assert_untouched()

    def test_standard_output_is_a_broken_pipe(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for indices in ("i.npy", "-"):
            self.assert_refused(f"{POOL} {indices}", "standard output", "Broken pipe", stdout=writer)
            self.assert_untouched()
        self.assertEqual(self.call("permute x.npy -o -", -signal.SIGPIPE, stdout=writer).stderr, b"")

    def test_the_second_output_is_a_full_device(self):
        self.assert_refused(f"{POOL} /dev/full", "'/dev/full'", "No space")
        self.assert_untouched()

    def test_a_signal_while_the_report_waits_for_its_reader(self):
        reader, writer = os.pipe2(os.O_NONBLOCK)
        for number in (reader, writer):
            self.addCleanup(os.close, number)
        with contextlib.suppress(BlockingIOError):
            while True:
                os.write(writer, bytes(4096))
        os.set_blocking(writer, True)
        os.mkfifo("pipe")
        with subprocess.Popen([COMMAND, *POOL.split(), "pipe"], stdout=writer) as process:
            Path("pipe").read_bytes()
            time.sleep(0.1)  # The claim holds at any moment; this gives a wrong order the time to show.
            process.terminate()
        self.assertEqual(process.returncode, -signal.SIGTERM)
        self.assert_untouched("pipe")
