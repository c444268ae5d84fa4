"""Runs the real command, named by SAMEBITS_COMMAND, in a scratch directory on files that NumPy writes."""

import hashlib
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
COMMAND = str(Path(os.environ.get("SAMEBITS_COMMAND", ROOT / "build/release/bin/samebits")).resolve())
TIMEOUT_SECONDS = 600
MEGABYTE = 10**6

measures_resources = unittest.skipIf(os.environ.get("SAMEBITS_SANITIZED") == "1", "sanitizers add their own memory")

# A child inherits its parent's peak memory, so a small parent has to start it.
MEASURE = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_maxrss * 1024, usage.ru_utime + usage.ru_stime)
sys.exit(status)
"""


def floats(values):
    return np.array(values, np.float32)


def noise(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def small_integers(*shape):
    """Sums and products of these are exact, so any order gives the same bits."""
    return np.random.default_rng(shape).integers(-4, 5, shape).astype(np.float32)


def sha256(array):
    return hashlib.sha256(array.tobytes()).hexdigest()


def npy_bytes(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def with_header(text, data=b"", major=1):
    header = text.encode("latin-1")
    return b"\x93NUMPY" + bytes([major, 0]) + len(header).to_bytes(2 if major == 1 else 4, "little") + header + data


def claiming(shape, descr="<f4"):
    """The header of an array of this shape, and none of its elements."""
    return with_header(f"{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}".ljust(245) + "\n")


def split(line):
    return line.split() if isinstance(line, str) else line


class CommandTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(scratch.name)

    def save(self, **arrays):
        for name, array in arrays.items():
            np.save(name, array)

    def save_samples(self):
        """The two sample models, with their inputs `x.npy` and `tokens.npy`."""
        subprocess.run([Path(COMMAND).with_name("samebits_samples"), "."], check=True)

    def call(self, line, status=0, launcher=(), **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": TIMEOUT_SECONDS} | options
        done = subprocess.run([*launcher, COMMAND, *split(line)], **options)
        self.assertEqual(done.returncode, status, f"{line}: {done.stdout!r:.2000} {done.stderr}")
        return done

    def text(self, line, status=0, **options):
        done = self.call(line, status, **options)
        self.assertEqual(done.stderr, b"")
        return done.stdout.decode()

    def report(self, line, status=0, **options):
        return json.loads(self.text([*split(line), "--json"], status, **options))

    def subcommands(self):
        """Every name and alias that the help lists."""
        return ", ".join(re.findall(r"^  ([a-z][\w-]+(?:, [\w-]+)*)  ", self.text("--help"), re.MULTILINE)).split(", ")

    def result(self, line, **options):
        """What the fast engine writes, which the reference and the report must agree with."""
        report = self.report([*split(line), "--check", "-o", "result.npy"], **options)
        array = np.load("result.npy")
        self.assertEqual((report["shape"], report["sha256"]), (list(array.shape), sha256(array)))
        self.assertIs(report["check"]["same"], True)
        return array

    def assert_bits(self, actual, expected):
        expected = np.asarray(expected, np.float32)
        self.assertEqual((actual.dtype, actual.shape), (np.dtype("<f4"), expected.shape))
        np.testing.assert_array_equal(actual.view(np.uint32), expected.view(np.uint32))

    def assert_refused(self, line, *phrases, **options):
        """Status 2, one printable line that holds the phrases, and no new file."""
        before = set(os.listdir())
        done = self.call(line, 2, **options)
        message = done.stderr.decode()
        self.assertRegex(message, r"\Asamebits: .*\n\Z")
        self.assertTrue(message[:-1].isprintable(), message)
        for phrase in phrases:
            self.assertIn(phrase, message)
        self.assertFalse(done.stdout)
        self.assertEqual(set(os.listdir()), before)

    def measure(self, line, status=0, **options):
        """Peak resident bytes and processor seconds."""
        peak, seconds = self.call(line, status, (sys.executable, "-S", "-c", MEASURE), **options).stdout.split()
        return int(peak), float(seconds)
