"""The help, lists as people type them, and one clear line for each kind of bad argument."""

import re

from support import CommandTest, noise

SUBCOMMANDS = [
    "permute",
    "sum",
    "max-pool",
    "avg-pool",
    "conv",
    "bias-grad",
    "weight-grad",
    "input-grad",
    "shape",
    "diff",
    "verify",
    "audit",
    "info",
]


class Arguments(CommandTest):
    def setUp(self):
        super().setUp()
        self.save(x=noise(2, 3, 8, 8), w=noise(4, 3, 3, 3), b=noise(4), dy=noise(2, 4, 8, 8))

    def test_each_help_has_an_example_that_runs(self):
        self.assertEqual(re.findall(r"^  ([a-z][a-z-]+)  ", self.text("--help"), re.MULTILINE), SUBCOMMANDS)
        self.assertEqual(self.text("help sum"), self.text("sum -h"))
        for name in ["", *SUBCOMMANDS]:
            (example,) = re.findall(rf"^Example:\n  samebits ({name}.*)", self.text(f"{name} --help"), re.MULTILINE)
            self.text(example)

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
