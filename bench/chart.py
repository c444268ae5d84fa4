"""The chart: the speed of samebits over each peer's, for every case and as their mean."""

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

FASTER, SLOWER, NEUTRAL = "#0b62a4", "#d1495b", "#5f6b77"


def colour_of(speedup: float) -> str:
    return FASTER if speedup >= 1 else SLOWER


def draw_row(axes: Axes, row: int, verdict: Verdict) -> None:
    values, mean = [figure.value for figure in verdict.cases.values()], verdict.figure.value
    axes.scatter(values, [row] * len(values), s=16, c=list(map(colour_of, values)), alpha=0.45, linewidths=0)
    axes.plot(mean, row, "D", color=colour_of(mean), markersize=7)
    beside = axes.get_yaxis_transform()
    axes.text(1.02, row, f"{number(mean)}x", color=colour_of(mean), weight="bold", va="center", transform=beside)


def draw(run: Run, verdicts: Sequence[Verdict], path: Path) -> bool:
    """Returns whether there was anything to draw."""
    shown = [verdict for verdict in verdicts if verdict.is_headline]
    names = list(dict.fromkeys(verdict.target for verdict in shown))
    if not names:
        return False
    counts = sorted({run.threads[0], run.threads[-1]})
    figure = Figure(figsize=(4 + 3.6 * len(counts), 1.5 + 0.34 * len(names)), layout="constrained")
    panels = figure.subplots(1, len(counts), sharex=True, sharey=True, squeeze=False)[0]
    for axes, threads in zip(panels, counts, strict=True):
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}x")
        axes.axvline(1, color=NEUTRAL, linewidth=1)
        axes.grid(color="#e8ebee")
        axes.set_yticks(range(len(names)), names)
        axes.set(title=thread_count(threads), xlabel="speed of samebits over the peer's", ylim=(len(names) - 0.4, -0.6))
        axes.tick_params(length=0)
        axes.set_frame_on(False)
        for verdict in shown:
            if verdict.threads == threads:
                draw_row(axes, names.index(verdict.target), verdict)
    keys = [("s", FASTER, "faster"), ("s", SLOWER, "slower"), ("o", NEUTRAL, "one case"), ("D", NEUTRAL, "mean")]
    handles = [Line2D([], [], marker=mark, color=colour, linestyle="", label=label) for mark, colour, label in keys]
    figure.legend(handles=handles, loc="upper left", ncols=2, frameon=False, fontsize="small")
    figure.suptitle(run.cpu, fontsize="medium", x=0.66)
    with matplotlib.rc_context({"svg.hashsalt": "samebits", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
    return True
