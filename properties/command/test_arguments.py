"""The help, lists as people type them, and one clear line for each kind of bad argument."""

import json
import re

import numpy as np
from support import CommandTest, noise

RELEASED = {
    "max-pool": "max-pool2d",
    "avg-pool": "avg-pool2d",
    "conv": "conv2d",
    "bias-grad": "conv2d-bias-grad",
    "weight-grad": "conv2d-weight-grad",
    "input-grad": "conv2d-input-grad",
}


class Arguments(CommandTest):
    def setUp(self):
        super().setUp()
        self.save(x=noise(2, 3, 8, 8), w=noise(4, 3, 3, 3), b=noise(4), dy=noise(2, 4, 8, 8))

    def example(self, name):
        (line,) = re.findall(rf"^Example:\n  samebits ({name}.*)", self.text(f"{name} --help"), re.MULTILINE)
        return line

    def test_each_help_has_an_example_that_runs(self):
        self.save_samples()
        self.save(x=noise(2, 3, 8, 8))
        self.save(mean=noise(3), variance=noise(3) ** 2, matrix=noise(4, 8), logits=noise(5, 4))
        self.save(signal=noise(3, 9), taps=noise(3, 3, 2), cube=noise(2, 2, 2, 2, 2), terms=noise(5), mask=noise(8) > 0)
        self.save(labels=np.arange(5) % 4, indices=np.arange(512).reshape(2, 4, 8, 8) % 256)
        operations = [row["subcommands"][0] for row in self.report("operations")["operations"]]
        self.assertLessEqual({*operations, "shape", "diff", "verify", "audit", "info"}, set(self.subcommands()))
        self.assertEqual(self.text("help sum"), self.text("sum -h"))
        for name in ["", *self.subcommands()]:
            with self.subTest(name):
                self.text(self.example(name) + (" --check" if name in operations else ""))

    def test_released_names_are_aliases(self):
        for released, name in RELEASED.items():
            lines = (self.example(released), self.example(name), self.example(name.replace("-", "_")))
            self.assertEqual(len({self.report(line)["sha256"] for line in lines}), 1, name)

    def test_flags_go_by_their_python_names_too(self):
        for released, python in (
            ("sum x.npy --axes 1 --keepdims", "sum x.npy --dim 1 --keepdim"),
            (
                "avg-pool x.npy --kernel 3 --stride 2 --padding 1 --ceil --exclude-padding",
                "avg-pool2d x.npy --kernel-size 3 --stride 2 --padding 1 --ceil-mode --no-count-include-pad",
            ),
            ("input-grad dy.npy w.npy --size 10", "conv2d-input-grad dy.npy w.npy --input-size 2,3,10,10"),
        ):
            np.testing.assert_array_equal(self.result(python), self.result(released), strict=True)

    def test_did_you_mean(self):
        for line, meant in (
            ("maxpool x.npy", "max-pool"),
            ("premute x.npy", "permute"),
            ("Conv2D x.npy w.npy", "conv2d"),
            ("cross-entropy x.npy", "cross-entropy-with-grad"),
            ("help smu", "sum"),
            ("--verison", "--version"),
            ("max-pool x.npy --kernal 3", "--kernel"),
            ("max-pool x.npy --kernel 3 --ignore_nan", "--ignore-nan"),
            ("sum x.npy --axis=1", "--axes"),
            ("verify --jsno", "--json"),
        ):
            self.assert_refused(line, f"(did you mean {meant}?)")
        for line in ("frobnicate", "sum x.npy --kernel 3", "x" * 100_000):
            self.assertNotIn(b"did you mean", self.call(line, 2).stderr)

    def test_unexpected_arguments_are_listed_in_order(self):
        self.assert_refused("sum x.npy one --zzz two three", "not expected: one --zzz two three;")
        self.assert_refused("sum -- x.npy one two", "not expected: one two;")

    def test_a_flag_without_effect_is_a_warning(self):
        self.save(point=noise(4, 3, 1, 1))
        for line, idle in (
            ("sum x.npy", "--group 4"),
            ("sum x.npy --order strict", "--group 256"),
            ("avg-pool x.npy --kernel 3", "--exclude-padding"),
            ("avg-pool2d-grad dy.npy --input-size 2,4,16,16 --kernel 2", "--exclude-padding"),
            ("max-pool x.npy --kernel 3 --stride 1", "--ceil"),
            ("max-pool x.npy --kernel 1", "--dilation 2"),
            ("conv x.npy point.npy", "--dilation 2"),
            ("weight-grad x.npy dy.npy --kernel 1", "--dilation 2"),
            ("sum x.npy --engine reference", "--threads 2"),
            ("sum x.npy --engine reference", "--isa portable"),
            ("sum x.npy --engine spec", "--plan"),
        ):
            done = self.call(f"{line} {idle} --json")
            report = json.loads(done.stdout)
            (warning,) = report["warnings"]
            self.assertTrue(warning.startswith(f"{idle.split()[0]} has no effect "), warning)
            self.assertEqual(done.stderr.decode(), f"samebits: warning: {warning}\n")
            self.assertEqual(report["sha256"], self.report(line)["sha256"])
        self.text("sum x.npy --order grouped --group 4 --engine reference --check --threads 2")
        self.assert_refused("sum x.npy --group 4 -o missing/y.npy", "missing")

    def test_lists_as_people_type_them(self):
        for kernel in ("2,4", "2x4", "2X4", "2 x 4", "2×4", "(2, 4)", "[2, 4]", "(2,4,)", "2 4", " 2, 04 "):  # noqa: RUF001
            self.assertEqual(self.report(["max-pool", "x.npy", "--kernel", kernel])["shape"], [2, 3, 4, 2], kernel)
        for axes in (["--axes", "(1,)"], ["--axes", "[1]"], ["--axes=-3"], ["--axes", "-3"]):
            self.assertEqual(self.report(["sum", *axes, "x.npy"])["shape"], [2, 8, 8], axes)
        self.assertEqual(self.report("max-pool x.npy --kernel 1 --padding 0x3")["shape"], [2, 3, 8, 14])
        self.assertEqual(self.report("shape --input 3x8x8 --outputs 010 --kernel 3x3")["output"], [10, 6, 6])

    def test_malformed_lists(self):
        for kernel in ("", "three", "3.0", "3,,3", ",3", "3x", "(3, 3", "3-3", "1e3", "1,2,3", "9" * 30):
            self.assert_refused(["max-pool", "x.npy", "--kernel", kernel, "-o", "y.npy"], "--kernel", f"'{kernel}'")
        self.assert_refused(["permute", "x.npy", "--axes", "0," * 65], "64 numbers")

    def test_each_mistake_is_named(self):
        for line, *phrases in (
            ("", "--help"),
            ("maxpool x.npy", "'maxpool'", "--help"),
            ("--json", "'--json'"),
            ("sum", "X is required"),
            ("sum x.npy w.npy", "w.npy"),
            ("sum x.npy --kernel 3", "--kernel", "samebits sum --help"),
            ("sum x.npy --axes", "--axes"),
            ("sum x.npy --axes 0 --axes 1", "--axes"),
            ("sum x.npy --axes ()", "axes", "[]"),
            ("sum x.npy --axes 4", "axis 4", "out of range"),
            ("sum x.npy --order pairwise", "'pairwise'", "strict or grouped"),
            ("sum x.npy --group 0", "--group", "'0'"),
            ("sum x.npy --threads 0", "--threads", "1 to 1024"),
            ("sum x.npy --repeat -1", "--repeat", "'-1'"),
            ("sum x.npy --isa sse", "'sse'", "portable"),
            ("sum x.npy --engine slow", "'slow'", "reference"),
            ("permute x.npy --axes 0,1", "axes", "4"),
            ("permute x.npy --axes 0,1,1,2", "repeated"),
            ("max-pool x.npy", "--kernel is required"),
            ("max-pool x.npy --kernel 0", "kernel", "0"),
            ("max-pool x.npy --kernel 2 --stride 0", "stride", "0"),
            ("max-pool x.npy --kernel 2 --padding -1", "padding", "-1"),
            ("max-pool x.npy --kernel 2 --padding 1,2,3", "TOP,LEFT,BOTTOM,RIGHT"),
            ("avg-pool b.npy --kernel 2", "[4]"),
            ("bias-grad b.npy", "[4]"),
            ("conv dy.npy w.npy", "[4, 3, 3, 3]"),
            ("conv x.npy w.npy --bias x.npy", "bias"),
            ("conv x.npy w.npy --padding full", "'full'", "valid or same"),
            ("conv x.npy w.npy --padding same --stride 2", "stride", "'same'"),
            ("conv x.npy w.npy --engine spec", "'spec'", "conv2d"),
            ("max-pool x.npy --kernel 2,3 --engine spec", "[2, 3]", "the documents take one number"),
            ("input-grad dy.npy w.npy --size 9,3,10,10", "[9, 3, 10, 10]", "[2, 3, 10, 10]"),
            ("sgd-step x.npy x.npy --lr fast", "--lr", "'fast'"),
            ("sgd-step x.npy x.npy --lr 1 --new-velocity v.npy", "--velocity"),
            ("random-uniform --size 2 --seed -1", "--seed", "'-1'"),
            ("cross-entropy-with-grad x.npy b.npy", "b.npy", "float32"),
            ("digest", "FILE is required"),
            ("digest x.npy missing.npy", "missing.npy"),
            ("completion csh", "'csh'", "bash"),
            ("conv - -", "standard input"),
            ("weight-grad x.npy dy.npy --kernel 3", "dy"),
            ("input-grad dy.npy w.npy --size 5", "dy"),
            ("shape --input 3,8 --outputs 4 --kernel 3", "C,H,W"),
            ("shape --input 3,8,8 --outputs 4 --kernel 3,5", "--kernel", "both axes"),
            ("diff x.npy missing.npy", "missing.npy"),
            ("audit --spec missing", "missing"),
        ):
            with self.subTest(line):
                self.assert_refused(line, *phrases)
