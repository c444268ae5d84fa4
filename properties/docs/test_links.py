"""The links of the README and the manual lead somewhere, and the files that they name exist."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")
CODE = re.compile(r"```.*?```", re.DOTALL)
# A path with a capital folder, such as fast/FAMILY, stands for many.
PATH = re.compile(r"`((?:bench|cli|docs|fast|operations|properties|python|reference|tools)/[a-z0-9_./-]*)`")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def dead_ends(page, text):
    dead = [path for path in PATH.findall(text) if not (ROOT / path).exists()]
    for path, anchor in LINK.findall(CODE.sub("", text)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
            dead.append(f"{path}#{anchor}")
    return dead


class Links(unittest.TestCase):
    def test_no_page_has_a_dead_end(self):
        found = {page.name: dead for page in PAGES if (dead := dead_ends(page, page.read_text()))}
        self.assertEqual(found, {})

    def test_each_kind_of_dead_end_would_be_found(self):
        text = "[a](docs/none.md) [b](docs/orders.md#none) `fast/none.cpp` [c](docs/orders.md#arithmetic) `fast/simd`"
        self.assertEqual(dead_ends(PAGES[0], text), ["fast/none.cpp", "docs/none.md#", "docs/orders.md#none"])

    def test_the_readme_lists_every_page(self):
        listed = {path for path, _ in LINK.findall(PAGES[0].read_text())}
        self.assertEqual({str(page.relative_to(ROOT)) for page in PAGES[1:]} - listed, set())
