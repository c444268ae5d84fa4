"""The chart: for each target on a mean speedup, every case, the mean and the bound."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bench.results import Run
from bench.tables import number, thread_count
from bench.targets import Verdict

MET, MISSED, CASE, BOUND = "#0b62a4", "#d1495b", "#8d99a6", "#111111"


def draw_row(axes: Axes, row: int, verdict: Verdict) -> None:
    values = [figure.value for figure in verdict.cases.values()]
    mean, colour = verdict.figure.value, MET if verdict.met else MISSED
    axes.plot(values, [row] * len(values), "o", color=CASE, markersize=4, alpha=0.6, markeredgewidth=0)
    axes.plot(verdict.bound, row, "|", color=BOUND, markersize=15, markeredgewidth=1.6)
    axes.plot(mean, row, "D" if verdict.met else "X", color=colour, markersize=7)
    axes.text(
        1.02, row, f"{number(mean)}x", color=colour, weight="bold", va="center", transform=axes.get_yaxis_transform()
    )


def draw(run: Run, verdicts: Sequence[Verdict], path: Path) -> bool:
    """Returns whether there was anything to draw."""
    shown = [verdict for verdict in verdicts if not verdict.every_case and not verdict.at_most]
    names = list(dict.fromkeys(verdict.target for verdict in shown))
    if not names:
        return False
    counts = sorted({run.threads[0], run.threads[-1]})
    figure = Figure(figsize=(4 + 3.6 * len(counts), 1.5 + 0.34 * len(names)), layout="constrained")
    panels = figure.subplots(1, len(counts), sharex=True, sharey=True, squeeze=False)[0]
    for axes, threads in zip(panels, counts, strict=True):
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}x")
        axes.axvline(1, color=CASE, linewidth=1)
        axes.grid(color="#e8ebee")
        axes.set_yticks(range(len(names)), names)
        axes.set(
            title=thread_count(threads), xlabel="speed of samebits over the rival's", ylim=(len(names) - 0.4, -0.6)
        )
        axes.tick_params(length=0)
        axes.set_frame_on(False)
        for verdict in shown:
            if verdict.threads == threads:
                draw_row(axes, names.index(verdict.target), verdict)
    keys = [("o", CASE, "one case"), ("D", MET, "mean, met"), ("X", MISSED, "mean, missed"), ("|", BOUND, "target")]
    handles = [Line2D([], [], marker=mark, color=colour, linestyle="", label=label) for mark, colour, label in keys]
    figure.legend(handles=handles, loc="upper left", ncols=2, frameon=False, fontsize="small")
    figure.suptitle(run.cpu, fontsize="medium", x=0.66)
    with matplotlib.rc_context({"svg.hashsalt": "samebits"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
    return True
