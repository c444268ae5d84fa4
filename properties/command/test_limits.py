"""Memory stays near input plus output, and what is past a limit is refused before it costs anything."""

import subprocess
from pathlib import Path

import numpy as np
from support import MEGABYTE, CommandTest, claiming, measures_resources, noise


def write_zeros(path, shape):
    """A whole file that takes no room on the disk."""
    with open(path, "wb") as file:
        file.write(claiming(shape))
        file.truncate(file.tell() + 4 * int(np.prod(shape)))


class Limits(CommandTest):
    def test_rank(self):
        Path("x.npy").write_bytes(claiming((1,) * 64) + bytes(4))
        self.assertEqual(self.report("permute x.npy --check -o x.npy")["shape"], [1] * 64)
        self.assertEqual(self.report("sum x.npy --keepdims")["shape"], [1] * 64)
        Path("x.npy").write_bytes(claiming((1,) * 65) + bytes(4))
        self.assert_refused("permute x.npy", "64 axes")

    def test_threads(self):
        self.save(x=noise(3))
        self.text("sum x.npy --threads 1024")
        self.assert_refused("sum x.npy --threads 1025", "--threads", "1025", "1024")


@measures_resources
class Resources(CommandTest):
    def expect_cheap_refusal(self, line, *phrases, **options):
        self.assert_refused(line, *phrases, **options)
        peak, seconds = self.measure(line, 2, **options)
        self.assertLess(peak, 100 * MEGABYTE)
        self.assertLess(seconds, 1)

    def test_headers_that_claim_too_much(self):
        for content, from_file, from_pipe in (
            (claiming((2**20, 2**20)), "truncated", "4.0 TiB"),
            (claiming((2**28,), ">f4") + bytes(2**20), "truncated", "truncated"),
            (claiming((2**32, 2**32)), "2^40", "2^40"),
            (claiming((0, 2**62, 2**62)), "2^40", "2^40"),
            (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "limit is 1048576", "limit is 1048576"),
        ):
            Path("x.npy").write_bytes(content)
            self.expect_cheap_refusal("permute x.npy -o y.npy", from_file)
            self.expect_cheap_refusal("permute - -o y.npy", from_pipe, input=content)

    def test_arguments_that_imply_too_much(self):
        write_zeros("large.npy", (64, 1024, 1024))
        Path("empty.npy").write_bytes(claiming((0, 2**20, 2**20)))
        self.save(x=noise(1, 8, 8), batch=noise(1000, 1, 1, 1), w=noise(1, 1, 1, 1))
        for line, phrase in (
            ("max-pool x.npy --kernel 3 --stride 3 --padding 2147483647", "2^"),
            ("avg-pool large.npy --kernel 1 --padding 500000", "2^"),
            ("sum empty.npy --axes 0", "4.0 TiB"),
            ("conv batch.npy w.npy --padding 16000", "3.7 TiB"),
            ("input-grad batch.npy w.npy --size 32000 --stride 32000", "3.7 TiB"),
            ("weight-grad x.npy x.npy --kernel 1000001 --padding 500000", "limit"),
        ):
            for engine in ("fast", "reference"):
                with self.subTest(line, engine=engine):
                    self.expect_cheap_refusal(f"{line} --engine {engine} -o y.npy", phrase)

    def test_an_input_too_large_for_the_mirror(self):
        write_zeros("x.npy", (self.report("info")["memory_bytes"] // 100,))
        self.expect_cheap_refusal("permute x.npy --engine spec", "the spec engine needs")

    def test_a_result_too_large_for_the_reference(self):
        size = self.report("info")["memory_bytes"] // 8
        self.expect_cheap_refusal(f"random-uniform --size {size} --seed 1 --check", "the reference engine needs")

    def test_peak_memory_is_input_plus_output(self):
        x = np.ones((4096, 4096), np.float32)
        self.save(plain=x, swapped=x.astype(">f4"), fortran=x.T, wide=x.astype(np.float64), tiny=x[0])
        allowance = self.measure("permute tiny.npy")[0] + x.nbytes // 4
        for name in ("plain", "swapped", "fortran", "wide"):
            self.assertLess(self.measure(f"sum {name}.npy --cast")[0], allowance + x.nbytes, name)
        self.assertLess(self.measure("permute plain.npy --repeat 2 -o y.npy")[0], allowance + 2 * x.nbytes)
        with subprocess.Popen(["cat", "plain.npy"], stdout=subprocess.PIPE) as cat:
            self.assertLess(self.measure("sum -", stdin=cat.stdout)[0], allowance + x.nbytes)

    def test_a_large_input_is_mapped(self):
        write_zeros("x.npy", (2**25,))
        half_its_size = ("prlimit", f"--data={2**26}")  # The limit does not count mapped files.
        self.assertIn("values   0\n", self.text("sum x.npy --threads 1", launcher=half_its_size))
        with subprocess.Popen(["cat", "x.npy"], stdout=subprocess.PIPE) as cat:
            self.assert_refused("sum -", "out of memory", launcher=half_its_size, stdin=cat.stdout)
