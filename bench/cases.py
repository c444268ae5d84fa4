"""The cases of cases.txt."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

GROWTH = 10

FAMILIES = {
    "permute": "Permute",
    "strict": "Strict sum",
    "grouped": "Grouped sum",
    "axes": "Strict sum over axes",
    "max-pool": "Max pooling",
    "avg-pool": "Average pooling",
    "bias-grad": "Bias gradient",
    "conv": "Convolution and linear, forward",
    "weight-grad": "Weight gradient",
    "input-grad": "Input gradient",
    "matmul": "Matrix products",
    "max-pool-grad": "Max pooling's gradient",
    "avg-pool-grad": "Average pooling's gradient",
    "other": "Operations that are timed without peers",
}
# Sections that are timed beside the peers and the machine's limit alone.
KINDS = {
    "linear": "Linear layers",
    "few-rows": "Products of few rows",
    "batched": "Batched products",
    "fused": "Fused convolution and gradients",
    "small-planes": "Pooling of small planes",
    "cached-sums": "Grouped sums in the cache",
    "bias-grads": "Bias gradients of awkward shapes",
    "pool-grads": "Pooling gradients",
    "hptt": "HPTT's transpositions",
    "random": "Drawn shapes",
}
LAYERS = ("conv", "weight-grad", "input-grad")


@dataclass(frozen=True)
class Case:
    """A line such as `conv 8,64,56,56 outputs=64 kernel=3`. The harness parses it in full, and refuses a bad one."""

    line: str
    section: str = "main"

    @property
    def operation(self) -> str:
        return self.line.partition(" ")[0]

    @property
    def arguments(self) -> str:
        return self.line.partition(" ")[2]

    def setting(self, key: str) -> str | None:
        return dict(word.partition("=")[::2] for word in self.line.split()).get(key)

    @property
    def is_fused(self) -> bool:
        return self.setting("fused") == "true"

    @property
    def family(self) -> str:
        """A key of FAMILIES."""
        if self.operation != "sum":
            return self.operation if self.operation in FAMILIES else "other"
        if self.setting("order") == "grouped":
            return "grouped"
        return "strict" if self.setting("axes") in (None, "all") else "axes"

    def grown(self) -> Case:
        """The same case with GROWTH times its first extent."""
        operation, shape, *settings = self.line.split()
        first, *others = shape.split(",")
        return Case(" ".join([operation, ",".join([str(GROWTH * int(first)), *others]), *settings]), "grown")


PEAK = Case("peak", "peak")


def listed_cases() -> list[Case]:
    cases, section = [], ""
    for line in Path(__file__).with_name("cases.txt").read_text().splitlines():
        if line.startswith("["):
            section = line.strip("[]")
        elif line and not line.startswith("#"):
            cases.append(Case(line, section))
    return cases
