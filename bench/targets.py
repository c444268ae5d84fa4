"""The speed targets, and whether a run meets them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from bench.cases import GROWTH, LAYERS, Case, listed_cases
from bench.results import OURS, PEERS, Figure, Result, Run, geometric_mean, ratio

MOST_SCRATCH_MIB = 4.0
# Ten times the batch is 3.3 more levels of the pair tree; a batch of 16 already has 5.
MOST_SCRATCH_GROWTH = 2.0
SCRATCH_FLOOR_BYTES = 64 << 10
SHORTEST_DRAWN_SECONDS = 50e-6

Selector = Callable[[Case], bool]
Measure = Callable[[Result, int], Figure | None]


@dataclass(frozen=True)
class Verdict:
    """One target at one thread count."""

    target: str
    threads: int
    bound: float
    at_most: bool
    every_case: bool  # Whether the worst case is judged, or the geometric mean.
    cases: dict[str, Figure]
    complete: bool  # Whether all the listed cases and all the named peers took part.
    against_rivals: bool = False  # Whether the figures are speeds over those of other contenders.

    @property
    def is_headline(self) -> bool:
        return self.against_rivals and not self.every_case

    @property
    def worst_case(self) -> str:
        return (max if self.at_most else min)(self.cases, key=lambda line: self.cases[line].value)

    @property
    def figure(self) -> Figure:
        return self.cases[self.worst_case] if self.every_case else geometric_mean(list(self.cases.values()))

    def allows(self, figure: Figure) -> bool:
        return figure.value <= self.bound if self.at_most else figure.value >= self.bound

    @property
    def met(self) -> bool:
        return self.allows(self.figure)


@dataclass(frozen=True)
class Target:
    name: str
    bound: float
    selects: Selector
    rivals: Sequence[str] = ()  # The measure is the speedup over the quickest of them, unless `measure` is given.
    measure: Measure | None = None
    every_case: bool = False
    at_most: bool = False
    scaled: bool = False  # By the unfused peak's share of the fused one.

    def judge(self, run: Run, threads: int) -> Verdict | None:
        results = [result for result in run.results if self.selects(result.case)]
        measure = self.measure or (lambda result, threads: result.speedup(self.rivals, threads))
        cases = {result.case.line: figure for result in results if (figure := measure(result, threads))}
        if not cases:
            return None
        took_part = {timing.contender for result in results for timing in result.timings}
        listed = {case for case in listed_cases() if self.selects(case)}
        complete = took_part >= set(self.rivals) and {result.case for result in results} >= listed
        bound = self.bound * (peak_scale(run) if self.scaled else 1)
        return Verdict(self.name, threads, bound, self.at_most, self.every_case, cases, complete, bool(self.rivals))


def peak_scale(run: Run) -> float:
    """Where the CPU is slower unfused, the rounded order's targets fall by as much.

    That is a fact about a core, so the highest ratio at any thread count is taken: noise must not lower a bound.
    """
    peaks = [(run.peak_gflops("fused", threads), run.peak_gflops("unfused", threads)) for threads in run.threads]
    return min(1.0, max((unfused / fused for fused, unfused in peaks if fused and unfused), default=1.0))


def main(*families: str) -> Selector:
    return lambda case: case.section == "main" and (not families or case.family in families)


def section(name: str) -> Selector:
    return lambda case: case.section == name


def strict_sum_of(*kinds: str) -> Selector:
    return lambda case: main("strict")(case) and case.setting("data") in kinds


def is_compute_bound(case: Case) -> bool:
    return main(*LAYERS)(case) and case.setting("groups") is None


def banded_over_dense(result: Result, threads: int) -> Figure | None:
    return ratio(result.time([OURS], threads), result.time(["banded"], threads))


def scaling(result: Result, threads: int) -> Figure | None:
    return ratio(result.time([OURS], 1), result.time([OURS], threads)) if threads > 1 else None


def scaling_on_two(result: Result, threads: int) -> Figure | None:
    return scaling(result, threads) if threads == 2 else None


def scaling_if_split(result: Result, threads: int) -> Figure | None:
    """A call that keeps to one thread runs the same code twice, and that ratio is only noise."""
    footprint = result.footprint(threads)
    return scaling(result, threads) if footprint and footprint.workers > 1 else None


def tiny_speed(result: Result, threads: int) -> Figure | None:
    """The speed over the least allowed, whose time is twice Eigen's time or half NumPy's, if that is longer."""
    shares = {"eigen": 2.0, "numpy": 0.5}
    allowances = [time / Figure(1 / share) for peer, share in shares.items() if (time := result.time([peer], threads))]
    return ratio(max(allowances, key=lambda each: each.value, default=None), result.time([OURS], threads))


def workers(result: Result, threads: int) -> Figure | None:
    footprint = result.footprint(threads)
    return Figure(max(footprint.workers, 1)) if footprint else None


def scratch_mib(result: Result, threads: int) -> Figure | None:
    footprint = result.footprint(threads)
    return Figure(footprint.scratch_bytes / max(footprint.workers, 1) / 2**20) if footprint else None


def operation_targets(run: Run) -> Iterator[Target]:
    def over_memcpy(result: Result, threads: int) -> Figure | None:
        return result.speedup(["limit"], threads) if result.bytes > run.cache_bytes else None

    permute, pooling = main("permute"), main("max-pool", "avg-pool")
    yield Target("Permute / best of Eigen, NumPy, PyTorch", 2, permute, ["eigen", "numpy", "pytorch"])
    yield Target("Permute / oneDNN", 1, permute, ["onednn"])
    yield Target("Permute / best peer", 0.9, permute, PEERS, every_case=True)
    yield Target("Permute out of cache / memcpy", 1 / 1.3, permute, measure=over_memcpy)
    yield Target("Strict sum, non-negative data / plain loop", 4, strict_sum_of("uniform", "relu", "pixels"), ["loop"])
    yield Target("Strict sum, normal data / plain loop", 2, strict_sum_of("normal"), ["loop"])
    yield Target("Strict sum / plain loop", 0.95, main("strict"), ["loop"], every_case=True)
    yield Target("Grouped sum / best peer", 0.9, main("grouped"), PEERS)
    yield Target("Strict sum over axes / best peer", 0.9, main("axes"), PEERS)
    yield Target("Pooling / best of oneDNN, PyTorch", 1.5, pooling, ["onednn", "pytorch"])
    yield Target("Pooling / best of oneDNN, PyTorch", 1, pooling, ["onednn", "pytorch"], every_case=True)
    yield Target("Banded pooling / dense", 1 / 1.15, pooling, measure=banded_over_dense)
    yield Target("Bias gradient / PyTorch", 1, main("bias-grad"), ["pytorch"])
    yield Target("Bias gradient / Eigen", 8, main("bias-grad"), ["eigen"])
    yield Target("Convolution / PyTorch", 0.9, main("conv"), ["pytorch"], scaled=True)
    yield Target("Convolution / oneDNN, blocked", 0.8, main("conv"), ["onednn"], scaled=True)
    yield Target("Weight gradient / PyTorch", 1, main("weight-grad"), ["pytorch"], scaled=True)
    yield Target("Input gradient / PyTorch", 1, main("input-grad"), ["pytorch"], scaled=True)
    yield Target("Convolution and gradients / PyTorch", 0.6, main(*LAYERS), ["pytorch"], every_case=True, scaled=True)
    yield Target("Convolution / oneDNN, blocked", 0.6, main("conv"), ["onednn"], every_case=True, scaled=True)


def kind_targets() -> Iterator[Target]:
    def with_floor(mean: Target, least: float) -> Iterator[Target]:
        yield mean
        yield replace(mean, bound=least, every_case=True)

    def linear(is_fused: bool) -> Selector:
        return lambda case: case.section == "linear" and case.is_fused == is_fused

    def over_peer_or_reading(result: Result, threads: int) -> Figure | None:
        reading = ratio(result.speedup(["limit"], threads), Figure(0.9))
        figures = [figure for figure in (result.speedup(PEERS, threads), reading) if figure]
        return max(figures, key=lambda figure: figure.value, default=None)

    def over_best_peer_if_long(result: Result, threads: int) -> Figure | None:
        time = result.time([OURS], threads)
        return result.speedup(PEERS, threads) if time and time.value > SHORTEST_DRAWN_SECONDS else None

    torch, libraries = ["pytorch"], ["eigen", "onednn", "pytorch"]
    yield Target("Linear, fused / PyTorch", 1.1, linear(True), torch)
    yield from with_floor(Target("Linear, fused / best peer", 1, linear(True), libraries), 0.8)
    yield from with_floor(Target("Linear, rounded / PyTorch", 1, linear(False), torch, scaled=True), 0.8)
    few_rows = Target("Few rows / best peer, or 0.9 of reading", 1, section("few-rows"), measure=over_peer_or_reading)
    yield from with_floor(few_rows, 0.8)
    yield from with_floor(Target("Batched products, fused / best peer", 1, section("batched"), libraries), 0.8)
    yield from with_floor(
        Target("Convolution and gradients, fused / PyTorch, best layout", 1.05, section("fused"), torch), 0.8
    )
    yield from with_floor(
        Target("Convolution and gradients, fused / oneDNN, blocked", 1, section("fused"), ["onednn"]), 0.8
    )
    yield from with_floor(Target("Pooling of small planes / PyTorch", 1.3, section("small-planes"), torch), 0.7)
    yield Target("Grouped sum in the cache / PyTorch", 0.8, section("cached-sums"), torch)
    yield from with_floor(Target("Bias gradient, awkward shapes / PyTorch", 1, section("bias-grads"), torch), 0.6)
    yield Target("Pooling gradients / PyTorch", 1, section("pool-grads"), torch)
    yield from with_floor(Target("HPTT's transpositions / memcpy", 0.9, section("hptt"), ["limit"]), 0.6)
    yield Target("Drawn shapes / best peer", 0.5, section("random"), measure=over_best_peer_if_long, every_case=True)


def common_rules(run: Run) -> Iterator[Target]:
    grown = {small.case: large for small, large in run.growth_pairs()}

    def speed_when_grown(result: Result, threads: int) -> Figure | None:
        speed = ratio(result.time([OURS], threads), grown[result.case].time([OURS], threads))
        return ratio(speed, Figure(1 / GROWTH))

    def scratch_growth(result: Result, threads: int) -> Figure | None:
        sizes = [each.footprint(threads) for each in (grown[result.case], result)]
        large, small = (Figure(max(size.scratch_bytes, SCRATCH_FLOOR_BYTES)) if size else None for size in sizes)
        return ratio(large, small)

    def ceiling(name: str, bound: float, selects: Selector, measure: Measure) -> Target:
        return Target(name, bound, selects, measure=measure, every_case=True, at_most=True)

    yield Target("Two threads / one, compute-bound", 1.7, is_compute_bound, measure=scaling_on_two)
    yield Target("Several threads / one", 1, main(), measure=scaling_if_split, every_case=True)
    yield Target("Tiny call / its allowance", 1, section("tiny"), ["eigen", "numpy"], tiny_speed, every_case=True)
    yield ceiling("Tiny call, threads used", 1, section("tiny"), workers)
    yield ceiling("Scratch memory, MiB per thread", MOST_SCRATCH_MIB, main(), scratch_mib)
    yield ceiling("Ten times the size, growth of scratch", MOST_SCRATCH_GROWTH, section("growth"), scratch_growth)
    yield Target("Ten times the size / the size", 1 / 1.3, section("growth"), measure=speed_when_grown, every_case=True)


def judge(run: Run) -> list[Verdict]:
    """Leaves out the targets on which the run measured nothing."""
    targets = [*operation_targets(run), *kind_targets(), *common_rules(run)]
    return [verdict for target in targets for threads in run.threads if (verdict := target.judge(run, threads))]
