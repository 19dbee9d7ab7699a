"""A replay in words, in a plot and on a page."""

import math
from pathlib import Path

from matplotlib import ticker

from adaptive.core.units import MINUTES, number, share
from adaptive.kinds.horizon.replay.runs import WORST_ERROR
from adaptive.kinds.horizon.replay.savings import STRATEGIES, Savings
from adaptive.report import charts, plotting
from adaptive.report.output import StrPath
from adaptive.report.page import write_page
from adaptive.report.text import table_text
from adaptive.report.view import Figure, Note, Section, Table, View
from adaptive.report.wording import count

_STYLES = {
    "subset": (charts.GREY, "s"),
    "random": (charts.GREEN, "v"),
    "information": (charts.ORANGE, "^"),
    "history": (charts.BLUE, "o"),
}
_HEADING = ("strategy", "budget", "spent", "error", "coverage", "width", "saving")
_KEY = (
    "Budget and spend are shares of a full run's cost. Error is the mean distance from the full "
    f"run's horizon, counted up to {WORST_ERROR:g}, and width the median interval's, both in "
    "doublings. The saving is what a random subset spends for the same error, over what was spent."
)


def _rows(replay: Savings) -> list[list[str]]:
    return [
        [
            STRATEGIES[result.strategy],
            share(point.budget),
            f"{point.spent:.1%}",
            f"{point.error:.2f}",
            f"{point.coverage:.0%}",
            f"{point.width:.2f}" if math.isfinite(point.width) else "unbounded",
            f"{point.saving:.1f}×" if math.isfinite(point.width) else "–",
        ]
        for result in replay.strategies
        for point in result.points
    ]


def headline(replay: Savings) -> str:
    savings = [
        f"{STRATEGIES[result.strategy]}, "
        + (f"{number(result.saving, 2)}×" if result.bounded else "not shown (unbounded intervals)")
        for result in replay.strategies
        if result.strategy != "subset"
    ]
    agents = count(len(replay.horizons), "agent")
    return f"Saving over a random subset, on {agents}: {'; '.join(savings) or 'no study was run'}."


def describe(replay: Savings) -> str:
    """The whole answer, for a terminal."""
    return f"{table_text(Table(_HEADING, _rows(replay)))}\n\n{_KEY}\n\n{headline(replay)}"


def replay_plot(replay: Savings) -> plotting.Plot:
    """Error, coverage and width against spend."""
    plot, axes = plotting.new_plot(1, 3, size=(9.6, 3.6), sharex=True)
    titles = ("Mean error (doublings)", "Coverage", "Median width (doublings)")
    for ax, title, field in zip(axes, titles, ("error", "coverage", "width"), strict=True):
        for result in replay.strategies:
            colour, marker = _STYLES[result.strategy]
            spends = [point.spent for point in result.points]
            values = [getattr(point, field) for point in result.points]
            ax.plot(spends, values, color=colour, marker=marker, label=STRATEGIES[result.strategy])
        ax.set(title=title, xscale="log", xlabel="share of a full run's cost")
        ax.set_ylim(bottom=0)
        ax.set_xticks([point.budget for point in replay.strategies[0].points])
        ax.xaxis.set_major_formatter(ticker.FuncFormatter(lambda value, _: share(value)))
        ax.xaxis.set_minor_locator(ticker.NullLocator())
    least = min(point.coverage for result in replay.strategies for point in result.points)
    axes[1].axhline(replay.confidence, color=charts.INK, linewidth=0.8, linestyle=(0, (2, 2)))
    axes[1].set_ylim(min(least, replay.confidence, 0.65) - 0.05, 1.02)
    plotting.percent(axes[1].yaxis)
    plotting.legend(plot)
    return plot


def write_replay(path: StrPath, replay: Savings) -> Path:
    budgets = [share(point.budget) for point in replay.strategies[0].points]
    by_agent = [
        [agent, MINUTES(minutes), STRATEGIES[result.strategy], *result.errors_by_agent[agent]]
        for agent, minutes in replay.horizons.items()
        for result in replay.strategies
    ]
    figure = Figure(
        replay_plot(replay),
        alt="Error, coverage and width against spend, with a line for each strategy.",
        caption=f"The dashed line is the {share(replay.confidence)} that the intervals aim for. A "
        "study's interval is for this suite's number, and a random subset's is METR's bootstrap.",
    )
    method = (
        f"Each agent was measured {count(replay.repeats, 'time')} at each budget. A study saw a "
        "run's outcome and cost only after asking for it, and history held only earlier agents."
    )
    sections = [
        Section("Against spend", [figure, Table(_HEADING, _rows(replay), _KEY), method]),
        Section("Error by agent", [Table(["agent", "horizon", "strategy", *budgets], by_agent)]),
    ]
    if replay.notes:
        sections.append(Section("Notes", [Note(line, "neutral") for line in replay.notes]))
    title = "What horizon studies would have saved"
    return write_page(path, View(title=title, sentence=headline(replay), details=lambda: sections))
