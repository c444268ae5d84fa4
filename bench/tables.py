"""The report as Markdown, padded so that it also reads well in a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from bench.cases import FAMILIES, GROWTH, KINDS, LAYERS
from bench.results import CONTENDERS, OURS, PEERS, Figure, Result, Run
from bench.targets import SHORTEST_DRAWN_SECONDS, Verdict, peak_scale, scaling, scratch_mib


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the heading. Columns with nothing under it are left out."""
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    widths = [max(3, *map(len, column)) for column in columns]
    heading, *body = zip(*columns, strict=True)
    lines = [heading, ["-" * width for width in widths], *body]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def number(value: float) -> str:
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f}"


def with_spread(figure: Figure | None) -> str:
    if figure is None:
        return ""
    return number(figure.value) + (f" ±{figure.spread:.0%}" if figure.spread else "")


def duration(time: Figure | None) -> str:
    if time is None:
        return ""
    unit, seconds = next(pair for pair in (("ms", 1e-3), ("µs", 1e-6), ("ns", 0)) if time.value >= pair[1])
    return f"{number(time.value / (seconds or 1e-9))} {unit}"


def thread_count(threads: int) -> str:
    return "1 thread" if threads == 1 else f"{threads} threads"


def setting(run: Run) -> str:
    versions = "; ".join(f"{CONTENDERS[name]} {version}" for name, version in run.versions.items())
    return (
        f"- Command: `{run.command}`, medians of up to {run.repetitions} repetitions.\n"
        f"- CPU: {run.cpu}, {run.cores} cores, {run.cache_bytes >> 20} MiB of last-level cache.\n"
        f"- Versions and instruction sets: {versions}."
    )


def outcome(verdict: Verdict | None) -> str:
    if verdict is None:
        return ""
    scope = "" if verdict.complete else " (partial)"
    return f"{with_spread(verdict.figure)} {'met' if verdict.met else '**missed**'}{scope}"


def target_table(run: Run, verdicts: Sequence[Verdict]) -> str:
    rows = [["Target", "Of", "Bound", *map(thread_count, run.threads)]]
    for (target, every_case, at_most), group in groupby(verdicts, lambda v: (v.target, v.every_case, v.at_most)):
        by_threads = {verdict.threads: verdict for verdict in group}
        bound = next(iter(by_threads.values())).bound
        outcomes = [outcome(by_threads.get(threads)) for threads in run.threads]
        rows.append(
            [target, "worst case" if every_case else "mean", f"{'≤' if at_most else '≥'} {bound:.3g}", *outcomes]
        )
    return table(rows)


def summary(run: Run, verdicts: Sequence[Verdict]) -> str:
    """The mean speed over each peer's."""
    rows = [["Operation", "Peer", *map(thread_count, run.threads)]]
    for target, group in groupby((verdict for verdict in verdicts if verdict.is_headline), lambda each: each.target):
        rows.append([*target.split(" / "), *(number(verdict.figure.value) for verdict in group)])
    return table(rows)


def miss_table(verdicts: Sequence[Verdict]) -> str:
    rows = [
        [verdict.target, str(verdict.threads), f"`{line}`", with_spread(figure)]
        for verdict in verdicts
        for line, figure in verdict.cases.items()
        if verdict.every_case and not verdict.allows(figure)
    ]
    return table([["Target", "Threads", "Case", "Figure"], *rows]) if rows else ""


def peak_table(run: Run) -> str:
    rows = [
        [str(threads), bits, number(fused), number(unfused), number(peak_scale(run))]
        for threads in run.threads
        for bits in ("256", "512")
        if (fused := run.peak_gflops("fused", threads, bits)) and (unfused := run.peak_gflops("unfused", threads, bits))
    ]
    return (
        table([["Threads", "Register bits", "Fused GFLOP/s", "Unfused GFLOP/s", "Targets scaled by"], *rows])
        if rows
        else ""
    )


def share_of_peak(run: Run, result: Result, threads: int) -> str:
    time, peak = result.time([OURS], threads), run.peak_gflops("fused" if result.case.is_fused else "unfused", threads)
    multiplies = result.case.family in (*LAYERS, "matmul")
    return f"{result.gflops(time.value) / peak:.0%}" if time and peak and multiplies else ""


def builds(result: Result, threads: int) -> str:
    footprint = result.footprint(threads)
    return ", ".join(sorted({kernel.partition("/")[2] for kernel in footprint.kernels})) if footprint else ""


def case_table(run: Run, results: Sequence[Result]) -> str:
    rivals = [name for name in CONTENDERS if name != OURS]
    reordering = {timing.contender for result in results for timing in result.timings if timing.other_order}
    names = [CONTENDERS[name] + "†" * (name in reordering) for name in rivals]
    rows = [["Case", "Threads", CONTENDERS[OURS], "Kernels", "Scaling", "Of peak", *names]]
    mixed = len({result.case.operation for result in results}) > 1
    for result in results:
        label = f"`{result.case.line if mixed else result.case.arguments}`"
        for threads in run.threads:
            ours = [
                duration(result.time([OURS], threads)),
                builds(result, threads),
                with_spread(scaling(result, threads)),
            ]
            speedups = [with_spread(result.speedup([name], threads)) for name in rivals]
            rows.append([label, str(threads), *ours, share_of_peak(run, result, threads), *speedups])
            label = ""
    return table(rows)


def growth_table(run: Run) -> str:
    rows = [["Case", "Threads", "Time", f"At {GROWTH}x", "Scratch per thread", f"At {GROWTH}x"]]
    for pair in run.growth_pairs():
        for threads in run.threads:
            times = [duration(result.time([OURS], threads)) for result in pair]
            sizes = [f"{size.value * 1024:.0f} KiB" if (size := scratch_mib(each, threads)) else "" for each in pair]
            rows.append([f"`{pair[0].case.line}`", str(threads), *times, *sizes])
    return table(rows) if len(rows) > 1 else ""


def worst_drawn_table(run: Run) -> str:
    found = [
        (speed, time, threads, result.case.line)
        for result in run.section("random")
        for threads in run.threads
        if (time := result.time([OURS], threads)) and (speed := result.speedup(PEERS, threads))
        if time.value > SHORTEST_DRAWN_SECONDS
    ]
    worst: dict[str, list[str]] = {}
    for speed, time, threads, line in sorted(found, key=lambda each: each[0].value):
        worst.setdefault(line, [f"`{line}`", str(threads), duration(time), with_spread(speed)])
    return table([["Case", "Threads", "Time", "Over the best peer"], *list(worst.values())[:10]]) if worst else ""


def case_sections(run: Run) -> Iterator[tuple[str, str]]:
    groups = {title: run.section("main", family) for family, title in FAMILIES.items()}
    groups |= {title: run.section(name) for name, title in KINDS.items()}
    for title, results in {**groups, "Tiny calls": run.section("tiny")}.items():
        yield title, case_table(run, results) if results else ""
    yield "Ten times the size", growth_table(run)
    yield "Peaks", peak_table(run)


def target_sections(run: Run, verdicts: Sequence[Verdict]) -> Iterator[tuple[str, str]]:
    yield "Targets", target_table(run, verdicts) if verdicts else ""
    yield "Cases past a worst-case bound", miss_table(verdicts)
    yield "The ten drawn shapes that are furthest behind", worst_drawn_table(run)


LEGEND = (
    "Every ratio is the speed of samebits over the contender's, so above 1 samebits is faster.\n"
    "† adds in another order or fuses products, and so gives other bits."
)


def markdown(run: Run, verdicts: Sequence[Verdict], as_page: bool = False) -> str:
    """A page opens with the targets. A terminal shows its end, so there they come last."""

    def parts(sections: Iterator[tuple[str, str]]) -> list[str]:
        return [f"## {title}\n\n{body}" for title, body in sections if body]

    cases, targets = parts(case_sections(run)), parts(target_sections(run, verdicts))
    return "\n\n".join([setting(run), LEGEND, *(targets + cases if as_page else cases + targets)]) + "\n"
