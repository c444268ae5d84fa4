"""An input that changes during a run gives status 2, or the result for the file as it was."""

import os
import subprocess

import numpy as np
from support import COMMAND, CommandTest, noise, npy_bytes

X = noise(1, 1, 50, 50)
COPY = "permute x.npy --axes 0,1,2,3 --expect pipe -o y.npy"


def overwrite():
    with open("x.npy", "r+b") as file:
        np.save(file, -X)


class ChangingInputs(CommandTest):
    def setUp(self):
        super().setUp()
        self.save(x=X)
        os.mkfifo("pipe")

    def run_during(self, change, line):
        """Calls `change` when the command has taken in x.npy and waits for the other file."""
        with subprocess.Popen([COMMAND, *line.split()], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            with open("pipe", "wb") as pipe:
                change()
                pipe.write(npy_bytes(X))
            return (*process.communicate(), process.returncode)

    def expect_refusal(self, change, message=rb"'x.npy' changed", line=COPY):
        report, complaint, status = self.run_during(change, line)
        self.assertEqual((status, report), (2, b""))
        self.assertRegex(complaint, rb"\Asamebits: .*" + message + rb".*\n\Z")
        self.assertCountEqual(os.listdir(), ["x.npy", "pipe"])

    def expect_old_result(self, change):
        self.assertEqual(self.run_during(change, COPY)[1:], (b"", 0))
        self.assert_bits(np.load("y.npy"), X)

    def test_shortened_within_its_last_page(self):
        self.expect_refusal(lambda: os.truncate("x.npy", os.path.getsize("x.npy") - 4))

    def test_shortened_by_whole_pages(self):
        self.expect_refusal(lambda: os.truncate("x.npy", 0), rb"shrank")

    def test_overwritten(self):
        self.expect_refusal(overwrite)

    def test_overwritten_during_a_comparison(self):
        self.expect_refusal(overwrite, line="diff x.npy pipe")

    def test_overwritten_with_its_time_set_back(self):
        before = os.stat("x.npy")

        def change():
            overwrite()
            os.utime("x.npy", ns=(before.st_atime_ns, before.st_mtime_ns))

        self.expect_refusal(change)

    def test_written_through_a_mapping_which_moves_no_time(self):
        mapped = np.load("x.npy", "r+").reshape(-1)
        for cells in ([0], [-1], [1, 17], slice(None)):
            mapped[:] = X.ravel()  # Only the first write to a page moves the times.
            self.expect_refusal(lambda cells=cells: np.negative.at(mapped, cells))

    def test_overwritten_and_restored(self):
        os.utime("x.npy", (0, 0))
        self.expect_refusal(lambda: (overwrite(), np.save("x.npy", X)))

    def test_what_leaves_its_bytes_alone_is_harmless(self):
        for change in (
            lambda: os.rename("x.npy", "moved.npy"),
            lambda: os.link("x.npy", "linked.npy"),
            lambda: os.chmod("x.npy", 0o700),
            lambda: os.remove("x.npy"),
            lambda: (self.save(new=-X), os.replace("new.npy", "x.npy")),
        ):
            self.save(x=X)
            self.expect_old_result(change)

    def test_a_converted_input_is_a_copy(self):
        self.save(x=X.astype(">f4"))
        self.expect_old_result(overwrite)
