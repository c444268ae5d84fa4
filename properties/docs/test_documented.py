"""Doxygen finds a comment on every public declaration."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SETTINGS = (ROOT / "tools/Doxyfile").read_text() + "INPUT = samebits\nOUTPUT_DIRECTORY = out\n"
UNDOCUMENTED = """
namespace samebits {
void bare_function();
inline constexpr int kBareConstant = 1;
using BareAlias = int;
struct BareType {
  int value;  ///< Has a comment.
};
/// Has a comment.
struct Described {
  int bare_field;
  void bare_method();
};
}
"""


def complaints(extra_header=""):
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "samebits")
        for headers in ROOT.glob("*/include/samebits"):
            shutil.copytree(headers, copy, dirs_exist_ok=True)
        (copy / "extra.hpp").write_text(extra_header)
        done = subprocess.run(["doxygen", "-"], input=SETTINGS, cwd=scratch, capture_output=True, text=True, check=True)
    return done.stderr


class Documented(unittest.TestCase):
    maxDiff = None

    def test_every_public_declaration_has_a_comment(self):
        self.assertEqual(complaints(), "")

    def test_each_kind_of_declaration_would_be_missed(self):
        found = complaints(UNDOCUMENTED)
        for name in ("bare_function", "kBareConstant", "BareAlias", "BareType", "bare_field", "bare_method"):
            self.assertIn(name, found)
