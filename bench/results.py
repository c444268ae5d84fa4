"""What a run measured, and ratios between its timings."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from bench.cases import PEAK, Case

FORMAT_VERSION = 1
OURS = "auto"
PEERS = ("eigen", "onednn", "pytorch", "numpy")
CONTENDERS = {
    OURS: "samebits",
    "avx512": "AVX-512",
    "avx2": "AVX2",
    "portable": "portable",
    "banded": "banded",
    "reference": "reference",
    "loop": "plain loop",
    "eigen": "Eigen",
    "onednn": "oneDNN",
    "pytorch": "PyTorch",
    "numpy": "NumPy",
    "limit": "limit",
}


@dataclass(frozen=True)
class Figure:
    """A time or a ratio. `spread` is relative to `value`, and None if a side was timed only once."""

    value: float
    spread: float | None = 0.0

    def __truediv__(self, other: Figure) -> Figure:
        if self.spread is None or other.spread is None:
            return Figure(self.value / other.value, None)
        return Figure(self.value / other.value, math.hypot(self.spread, other.spread))


def median_of(samples: Sequence[float]) -> Figure:
    """The median, with half the distance between the quartiles as its spread."""
    if len(samples) == 1:
        return Figure(samples[0], None)
    low, median, high = statistics.quantiles(samples, n=4, method="inclusive")
    return Figure(median, (high - low) / 2 / median)


def geometric_mean(figures: Sequence[Figure]) -> Figure:
    """Its spread is the cases' mean spread: they share the machine's moods, so their errors do not cancel."""
    spreads = [figure.spread for figure in figures if figure.spread is not None]
    mean = statistics.geometric_mean(figure.value for figure in figures)
    return Figure(mean, statistics.fmean(spreads) if spreads else None)


@dataclass(frozen=True)
class Timing:
    contender: str
    threads: int | None  # None for a contender that has only one.
    seconds: list[float]
    variant: str = ""
    other_order: bool = False


@dataclass(frozen=True)
class Footprint:
    threads: int
    workers: int
    scratch_bytes: int
    kernels: list[str] = field(default_factory=list)  # Each as name/isa.


@dataclass(frozen=True)
class Result:
    case: Case
    timings: list[Timing]
    footprints: list[Footprint] = field(default_factory=list)
    steps: int = 1  # Elements moved, added or compared, or products formed.
    bytes: int = 0  # Of the input and the output.

    @staticmethod
    def from_json(case: Case, data: dict[str, Any]) -> Result:
        timings = [Timing(**timing) for timing in data["timings"]]
        return Result(case, timings, [Footprint(**each) for each in data["footprints"]], data["steps"], data["bytes"])

    def time(self, contenders: Iterable[str], threads: int) -> Figure | None:
        """The time of the quickest variant of any of these contenders."""
        medians = [
            median_of(timing.seconds)
            for timing in self.timings
            if timing.contender in contenders and timing.threads in (threads, None) and timing.seconds
        ]
        return min(medians, key=lambda median: median.value, default=None)

    def speedup(self, rivals: Iterable[str], threads: int) -> Figure | None:
        """The quickest rival's time over the library's."""
        return ratio(self.time(rivals, threads), self.time([OURS], threads))

    def gflops(self, seconds: float) -> float:
        return 2e-9 * self.steps / seconds

    def footprint(self, threads: int) -> Footprint | None:
        return next((each for each in self.footprints if each.threads == threads), None)


def ratio(above: Figure | None, below: Figure | None) -> Figure | None:
    return above / below if above and below else None


@dataclass(frozen=True)
class Run:
    results: list[Result]
    threads: list[int]
    cpu: str = ""
    cores: int = 1
    cache_bytes: int = 0
    versions: dict[str, str] = field(default_factory=dict)  # With instruction sets, by contender.
    repetitions: int = 1
    command: str = ""

    @staticmethod
    def from_json(data: dict[str, Any]) -> Run:
        results = [Result.from_json(Case(**each["case"]), each) for each in data["results"]]
        return Run(**{**data, "results": results})

    def section(self, name: str, *families: str) -> list[Result]:
        chosen = [result for result in self.results if result.case.section == name]
        return [result for result in chosen if not families or result.case.family in families]

    def growth_pairs(self) -> list[tuple[Result, Result]]:
        by_case = {result.case: result for result in self.results}
        return [(small, by_case[small.case.grown()]) for small in self.section("growth")]

    def peak_gflops(self, kind: str, threads: int, bits: str | None = None) -> float | None:
        """`kind` is fused or unfused. A peak is the best repetition, at any register width unless one is named."""
        rates = [
            result.gflops(min(timing.seconds))
            for result in self.section(PEAK.section)
            for timing in result.timings
            if (timing.contender, timing.threads) == (kind, threads) and bits in (None, timing.variant)
        ]
        return max(rates, default=None)
