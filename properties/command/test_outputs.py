"""An output appears whole or not at all, and nothing else is left behind."""

import io
import json
import os
import pty
import resource
import stat
import subprocess
import unittest
from pathlib import Path

import numpy as np
from support import COMMAND, CommandTest, noise, npy_bytes, sha256

X = noise(300, 400)
OLD = b"the old file"


def limit_files_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


class Outputs(CommandTest):
    def setUp(self):
        super().setUp()
        self.save(x=X)
        self.old = Path("y.npy")
        self.old.write_bytes(OLD)

    def test_it_writes_what_numpy_writes(self):
        for x in (X, X[0], np.float32(3).reshape(()), noise(0, 2)):
            self.save(x=x)
            self.text("permute x.npy -o y.npy")
            self.assertEqual(self.old.read_bytes(), npy_bytes(x.T.copy()))
        self.assertCountEqual(os.listdir(), ["x.npy", "y.npy"])

    def test_the_output_may_name_the_input(self):
        self.text("permute x.npy --repeat 2 --check -o x.npy")
        self.assert_bits(np.load("x.npy"), X.T)

    def test_a_full_disk_leaves_the_old_file(self):
        self.assert_refused("permute x.npy -o y.npy", "cannot write 'y.npy'", preexec_fn=limit_files_to(1000))
        self.assert_refused("permute x.npy -o new.npy", "cannot write 'new.npy'", preexec_fn=limit_files_to(1000))
        self.assertEqual(self.old.read_bytes(), OLD)

    def test_neither_output_appears_unless_both_do(self):
        line = "max-pool x.npy --kernel 1 -o y.npy --indices"
        self.assert_refused(f"{line} i.npy", "cannot write 'i.npy'", preexec_fn=limit_files_to(X.nbytes + 1000))
        self.assert_refused(f"{line} missing/i.npy", "missing/i.npy", "No such file")
        self.assert_refused(f"{line} ./y.npy", "-o and --indices")
        self.assertEqual(self.old.read_bytes(), OLD)

    def test_a_kill_while_writing_leaves_the_old_file(self):
        os.mkfifo("pipe")
        line = [COMMAND, "max-pool", "x.npy", "--kernel", "1", "-o", "y.npy", "--indices", "pipe"]
        # The indices come after the values, and are too many for the pipe.
        with subprocess.Popen(line) as process, open("pipe", "rb") as pipe:
            self.assertEqual(pipe.read(6), b"\x93NUMPY")
            process.kill()
            process.wait()
        self.assertEqual(self.old.read_bytes(), OLD)
        self.assertCountEqual([name for name in os.listdir() if name[0] != "."], ["x.npy", "y.npy", "pipe"])

    def test_pipes_are_written_in_place(self):
        for name in ("values", "indices"):
            os.mkfifo(name)
        with open("both", "wb") as both, subprocess.Popen(["cat", "values", "indices"], stdout=both):
            self.text("max-pool x.npy --kernel 1 -o values --indices indices")
        self.assertEqual(Path("both").read_bytes(), npy_bytes(X) + npy_bytes(np.arange(X.size).reshape(X.shape)))
        self.assertTrue(Path("values").is_fifo())

    def test_a_device_is_written_in_place(self):
        screen, terminal = pty.openpty()
        for descriptor in (screen, terminal):
            self.addCleanup(os.close, descriptor)
        self.text(["sum", "x.npy", "-o", os.ttyname(terminal)])
        self.assertEqual(os.read(screen, 6), b"\x93NUMPY")
        self.assertTrue(Path(os.ttyname(terminal)).is_char_device())
        self.assert_refused("sum x.npy -o -", "terminal", stdout=terminal)
        self.assert_refused("sum -", "terminal", stdin=terminal)

    def test_standard_output_takes_the_array_and_standard_error_the_report(self):
        for name in ("-", "/dev/fd/1"):
            done = self.call(["permute", "x.npy", "--json", "-o", name])
            self.assert_bits(np.load(io.BytesIO(done.stdout)), X.T)
            self.assertEqual(json.loads(done.stderr)["sha256"], sha256(X.T))
            with self.old.open("wb") as file:
                self.call(["permute", "x.npy", "-o", name], stdout=file)
            self.assertEqual(self.old.read_bytes(), done.stdout)

    def test_a_report_that_cannot_be_written_is_an_error(self):
        with self.old.open("wb") as file:
            self.assert_refused("sum x.npy", "standard output", stdout=file, preexec_fn=limit_files_to(10))

    def test_links_and_permissions_stay(self):
        self.old.chmod(0o600)
        os.mkdir("links")
        for target in ("y.npy", "new.npy"):
            link = Path("links", target)
            link.symlink_to(f"../{target}")
            self.text(f"permute x.npy -o {link}", umask=0o022)
            self.assertTrue(link.is_symlink())
            self.assert_bits(np.load(target), X.T)
        self.assertEqual([stat.S_IMODE(os.stat(name).st_mode) for name in ("y.npy", "new.npy")], [0o600, 0o644])

    def test_what_is_no_file_is_refused(self):
        os.symlink("loop", "loop")
        for name in ("", ".", "missing/", "y.npy/z.npy", "loop"):
            self.assert_refused(["sum", "x.npy", "-o", name], f"cannot write '{name}'")

    @unittest.skipIf(os.geteuid() == 0, "root may write any file")
    def test_a_read_only_file_is_not_replaced(self):
        self.old.chmod(0o444)
        self.assert_refused("sum x.npy -o y.npy", "Permission denied")
