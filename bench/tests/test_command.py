"""The command and the built harness, as a user meets them. Nothing here depends on how long anything takes."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from bench.measure import ROOT, Plan


class Command(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.output = Path(directory.name)

    def bench(self, *arguments):
        command = [sys.executable, "-m", "bench", "--output", self.output, "--only", "loop", *arguments]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120, check=False)

    def test_a_case_of_ones_own_is_timed_and_reported(self):
        done = self.bench("--case", "sum 99,7 axes=0", "--threads", "1,2", "--repetitions", "3")
        self.assertIn("`99,7 axes=0`", done.stdout, done.stderr)
        (result,) = json.loads((self.output / "partial.json").read_text())["run"]["results"]
        timings = [(each["contender"], each["threads"], len(each["seconds"])) for each in result["timings"]]
        self.assertEqual(timings, [("auto", 1, 3), ("auto", 2, 3), ("loop", None, 3)])
        self.assertFalse((self.output / "report.json").exists())

    def test_any_row_of_the_table_can_be_timed(self):
        line = "linear-input-grad 3,5 weight=5,7"
        done = self.bench("--case", line, "--threads", "1", "--repetitions", "1")
        self.assertIn("3,5 weight=5,7", done.stdout, done.stderr)
        (result,) = json.loads((self.output / "partial.json").read_text())["run"]["results"]
        self.assertEqual((result["steps"], result["bytes"]), (3 * 5 * 7, 4 * (15 + 35 + 21)))

    def test_scratch_memory_is_seen(self):
        self.bench("--case", "weight-grad 4,16,12,12 kernel=3", "--threads", "1", "--repetitions", "1")
        result = json.loads((self.output / "partial.json").read_text())["run"]["results"][-1]
        self.assertGreater(result["footprints"][0]["scratch_bytes"], 1024)

    def test_bad_input_is_named(self):
        mistakes = [
            ("--case", "transpose 4,4", "'transpose' is not an operation"),
            ("--case", "permute 4,x axes=1,0", "'4,x' must be whole numbers"),
            ("--case", "permute 4,4 axes=1,1", "axes must name each axis once"),
            ("--case", "permute 4,4", "axes must name each axis once"),
            ("--case", "sum 4,4 kernel=2", "'kernel' is not a key"),
            ("--case", "sum 99999,99999", "from 1 to 2^30 elements"),
            ("--case", "conv 1,1,4,4 kernel=5", "the kernel must fit"),
            ("--case", "conv 1,1,4,4 kernel=3,1", "kernel must be one number"),
            ("--case", "exp 4,4 kernel=2", "'kernel' is not a key"),
            ("--case", "sgd-step 4 lr=fast", "lr is 'fast'; it takes a number"),
            ("--case", "", "'' is not an operation"),
            ("--filter", "softmax", "matches no case"),
            ("--filter", "(", "is not a regular expression"),
            ("--threads", "0", "from 1 to 1024"),
            ("--only", "mkl", "'mkl' must be one of"),
        ]
        for option, value, message in mistakes:
            with self.subTest(value):
                done = self.bench(option, value)
                self.assertNotEqual(done.returncode, 0)
                self.assertIn(message, done.stderr)
                self.assertNotIn("Traceback", done.stderr)

    def test_docs_need_a_whole_run(self):
        self.assertIn("report.json does not exist", self.bench("--docs").stderr)

    def test_a_wrong_result_is_never_timed(self):
        peer = f"'{sys.executable}' -m bench.tests.wrong_peer"
        for case, message in (("permute 4,5 axes=1,0", "differ in bits"), ("sum 9,5 axes=0", "at element 4")):
            request = f"1 1 numpy {case}\n"
            done = subprocess.run(
                [Plan.harness, peer], input=request, cwd=ROOT, capture_output=True, text=True, check=False
            )
            self.assertEqual(done.returncode, 1)
            self.assertIn(message, done.stderr)
            self.assertNotIn("timings", done.stdout)
