"""The report's logic, on made-up timings."""

import json
import unittest
from dataclasses import asdict

from bench import tables
from bench.cases import PEAK, Case, listed_cases
from bench.measure import Plan
from bench.results import CONTENDERS, Footprint, Result, Run, Timing, median_of
from bench.targets import common_rules, judge, operation_targets

MIB = 1 << 20


def result(line, section="main", threads=1, size=0, scratch=0, workers=1, **seconds):
    timings = [Timing(name, threads, [value] * 3) for name, value in seconds.items()]
    return Result(Case(line, section), timings, [Footprint(threads, workers, scratch)], bytes=size)


def verdict(results, target, every_case=False, threads=1):
    run = Run(results, [threads], cache_bytes=32 * MIB)
    found = [each for each in judge(run) if each.target.startswith(target) and each.every_case == every_case]
    assert len(found) <= 1
    return found[0] if found else None


def whole_run():
    cases = Plan([case for case in listed_cases() if case.section != "smoke"], [1, 2], 3).all_cases()
    results = []
    for case in cases:
        names = ["fused", "unfused"] if case == PEAK else CONTENDERS
        timings = [Timing(name, threads, [1.0, 1.1, 1.2], "", name == "eigen") for name in names for threads in (1, 2)]
        results.append(Result(case, timings, [Footprint(1, 1, 0), Footprint(2, 2, 0)], 10**9, 64 * MIB))
    return Run(results, [1, 2], "A CPU", 2, 32 * MIB, {"eigen": "3.4"})


class Figures(unittest.TestCase):
    def test_an_outlier_moves_neither_median_nor_spread(self):
        figure = median_of([9, 10, 11, 1000, 8])
        self.assertEqual((figure.value, figure.spread), (10, 0.1))

    def test_one_sample_has_no_spread_and_neither_has_its_ratio(self):
        self.assertIsNone((median_of([2]) / median_of([1, 2, 3])).spread)

    def test_a_peer_is_its_quickest_variant_at_the_same_threads(self):
        timings = [
            Timing("auto", 1, [1]),
            Timing("pytorch", 1, [9]),
            Timing("pytorch", 1, [3]),
            Timing("pytorch", 2, [2]),
        ]
        self.assertEqual(Result(Case("sum 9"), timings).speedup(["pytorch"], 1).value, 3)

    def test_a_contender_without_threads_counts_at_every_thread_count(self):
        timings = [Timing("auto", 2, [1]), Timing("numpy", None, [5])]
        self.assertEqual(Result(Case("sum 9"), timings).speedup(["numpy"], 2).value, 5)


class Targets(unittest.TestCase):
    def test_the_mean_is_geometric_and_against_the_best_named_peer(self):
        results = [
            result("permute 1", auto=1, eigen=0.5, numpy=50, onednn=0.1),
            result("permute 2", auto=1, eigen=50, pytorch=4.5),
        ]
        found = verdict(results, "Permute / best of")
        self.assertAlmostEqual(found.figure.value, 1.5)
        self.assertFalse(found.met)

    def test_one_slow_case_misses_the_floor_while_the_mean_is_met(self):
        results = [result("max-pool 1", auto=1, onednn=9), result("avg-pool 2", auto=1, onednn=0.99)]
        self.assertTrue(verdict(results, "Pooling").met)
        floor = verdict(results, "Pooling", every_case=True)
        self.assertEqual((floor.met, floor.worst_case), (False, "avg-pool 2"))

    def test_memcpy_counts_only_out_of_cache(self):
        inside = result("permute 1", size=8 * MIB, auto=9, limit=1)
        self.assertIsNone(verdict([inside], "Permute out of cache"))
        for seconds, met in ((1.25, True), (1.35, False)):
            outside = result("permute 2", size=64 * MIB, auto=seconds, limit=1)
            self.assertEqual(verdict([inside, outside], "Permute out of cache").met, met)

    def test_each_kind_of_sum_has_its_own_bound(self):
        kinds = ["data=relu", "data=normal", "data=alternating", "order=grouped", "axes=0"]
        results = [result(f"sum 9,9 {kind}", auto=1, loop=3, eigen=0.5) for kind in kinds]
        expected = {
            "Strict sum, non-negative": ("data=relu", False),
            "Strict sum, normal": ("data=normal", True),
            "Grouped sum": ("order=grouped", False),
            "Strict sum over axes": ("axes=0", False),
        }
        for target, (kind, met) in expected.items():
            found = verdict(results, target)
            self.assertEqual((list(found.cases), found.met), ([f"sum 9,9 {kind}"], met))

    def test_layer_targets_fall_with_the_unfused_peak_and_never_rise(self):
        for unfused_seconds, bound in ((2, 0.45), (0.5, 0.9)):
            peak = result("peak", "peak", fused=1, unfused=unfused_seconds)
            found = verdict([peak, result("conv 1", auto=1, pytorch=0.5)], "Convolution / PyTorch")
            self.assertAlmostEqual(found.bound, bound)
            self.assertEqual(found.met, bound < 0.5)

    def test_a_tiny_call_may_take_the_longer_allowance(self):
        for eigen, numpy, met in ((10, 190, False), (10, 210, True), (55, 10, True), (45, 10, False)):
            tiny = result("sum 4,4", "tiny", auto=100, eigen=eigen, numpy=numpy)
            self.assertEqual(verdict([tiny], "Tiny call /", every_case=True).met, met)

    def test_a_tiny_call_may_not_be_split(self):
        tiny = result("sum 4,4", "tiny", threads=2, workers=2, auto=1)
        self.assertFalse(verdict([tiny], "Tiny call, threads", every_case=True, threads=2).met)

    def test_scaling_is_judged_only_where_a_call_was_split(self):
        timings = [Timing("auto", 1, [1.0]), Timing("auto", 2, [1.1])]
        alone, split = (Result(Case("sum 9"), timings, [Footprint(2, workers, 0)]) for workers in (1, 2))
        self.assertIsNone(verdict([alone], "Several threads", every_case=True, threads=2))
        self.assertFalse(verdict([split], "Several threads", every_case=True, threads=2).met)

    def test_ten_times_the_size_is_judged_per_element_and_by_scratch(self):
        small = result("conv 8,3,9,9 kernel=3", "growth", scratch=MIB, auto=1)
        for seconds, scratch, met in ((12, MIB, True), (14, 10 * MIB, False)):
            pair = [small, result("conv 80,3,9,9 kernel=3", "grown", scratch=scratch, auto=seconds)]
            for target in (" / the size", ", growth of scratch"):
                self.assertEqual(verdict(pair, f"Ten times the size{target}", every_case=True).met, met)

    def test_a_verdict_is_partial_without_a_peer_or_a_case(self):
        lines = [case.line for case in listed_cases() if (case.section, case.family) == ("main", "max-pool")]
        lines += [line.replace("max", "avg") for line in lines]
        both = [result(line, auto=1, onednn=2, pytorch=2) for line in lines]
        self.assertTrue(verdict(both, "Pooling").complete)
        self.assertFalse(verdict(both[1:], "Pooling").complete)
        self.assertFalse(verdict([result(line, auto=1, onednn=2) for line in lines], "Pooling").complete)

    def test_the_listed_cases_reach_every_target(self):
        run = whole_run()
        for target in [*operation_targets(run), *common_rules(run)]:
            self.assertTrue(target.judge(run, 2).complete, target.name)


class Report(unittest.TestCase):
    def test_it_shows_every_case_the_misses_and_who_reorders(self):
        run = whole_run()
        text = tables.markdown(run, judge(run))
        for each in run.section("main") + run.section("tiny"):
            self.assertIn(each.case.arguments + "`", text)
        self.assertRegex(text, r"Permute / oneDNN .* 1\.00 ±6% met")
        self.assertRegex(text, r"Bias gradient / Eigen .* 1\.00 ±6% \*\*missed\*\*")
        self.assertIn("Eigen†", text)
        self.assertNotIn("oneDNN†", text)

    def test_the_summary_has_each_mean_against_a_peer_and_nothing_else(self):
        run = whole_run()
        summary = tables.summary(run, judge(run))
        self.assertRegex(summary, r"\| Permute +\| oneDNN +\| 1\.00 +\| 1\.00")
        self.assertNotIn("Scratch", summary)

    def test_every_ratio_of_speeds_rises_when_samebits_is_faster(self):
        capped = {verdict.target for verdict in judge(whole_run()) if verdict.at_most}
        self.assertEqual([target for target in capped if " / " in target or "time over" in target], [])

    def test_a_run_survives_json(self):
        run = whole_run()
        self.assertEqual(Run.from_json(json.loads(json.dumps(asdict(run)))), run)
