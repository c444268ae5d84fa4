"""Doxygen finds a comment on every public declaration."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HEADERS = Path(__file__).resolve().parents[2] / "fast/include/samebits"
SETTINGS = """
INPUT = samebits
EXCLUDE_SYMBOLS = samebits::detail samebits::detail::* samebits::fast samebits::fast::*
MACRO_EXPANSION = YES
EXPAND_ONLY_PREDEF = YES
PREDEFINED = SAMEBITS_API=
EXTRACT_STATIC = YES
HIDE_FRIEND_COMPOUNDS = YES
GENERATE_HTML = NO
GENERATE_LATEX = NO
GENERATE_XML = YES
HAVE_DOT = NO
QUIET = YES
"""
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
        copy = Path(shutil.copytree(HEADERS, Path(scratch, "samebits")))
        # Doxygen passes over the members of a namespace that has no comment itself.
        (copy / "extra.hpp").write_text("/// The library.\nnamespace samebits {}\n" + extra_header)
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
