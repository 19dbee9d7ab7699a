"""A score replay for `adaptive replay`: in words, in a plot and on a page."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from adaptive.core.errors import InputError
from adaptive.core.units import share
from adaptive.kinds.replays import Replayed, Replayer, ReplayRequest
from adaptive.kinds.score.replay import BUDGETS, ScoreSavings, replay
from adaptive.readers import read_scores, read_tasks
from adaptive.report import charts, plotting
from adaptive.report.output import StrPath
from adaptive.report.page import write_page
from adaptive.report.text import table_text
from adaptive.report.view import Figure, Note, Section, Table, View
from adaptive.report.wording import count

_METHODS = {
    "subset": ("random subset", charts.GREY, "s"),
    "design": ("design-based", charts.BLUE, "o"),
    "model": ("model-based", charts.ORANGE, "^"),
}
_HEADING = ("method", "budget", "trials", "error", "coverage", "width", "efficiency", "saving")


def _run(request: ReplayRequest) -> Replayed:
    if request.level != 0.5:
        raise InputError("a score has no level: leave out --level")
    runs = read_scores(request.runs, skip_incomplete=request.skip_incomplete)
    if request.tasks and request.tasks.role("family"):
        tasks = read_tasks(request.tasks, lengths=False)
        families = dict(zip(tasks.id, tasks.family, strict=True))
        runs.family[:] = [families.get(task, task) for task in runs.task]
    found = replay(
        replace(runs, released=runs.released | request.released),
        agents=request.agents,
        strategies=request.strategies,
        budgets=request.budgets or BUDGETS,
        repeats=request.repeats,
        confidence=request.confidence,
        seed=request.seed,
        progress=request.progress,
    )
    text = f"{table_text(Table(_HEADING, _rows(found)))}\n\n{_key(found)}\n\n{_headline(found)}"
    return Replayed(found, text, found.notes, partial(_plot, found), partial(_write, found))


REPLAYER = Replayer(needs=(), run=_run)


def _key(found: ScoreSavings) -> str:
    return (
        f"A budget is a share of a full run's {found.cost_unit}. Error is the root mean squared "
        "distance from the full run's score, and width the mean interval's, both in points. "
        "Efficiency is a random subset's squared error over the method's. The saving is what a "
        "random subset spends for the same error, over the budget."
    )


def _times(factor: float | None) -> str:
    return "exact" if factor is None else f"{factor:.1f}×"


def _rows(found: ScoreSavings) -> list[list[str]]:
    return [
        [
            _METHODS[method.strategy][0],
            share(point.budget),
            f"{point.trials:,.0f}",
            f"{100 * point.error:.1f}",
            "" if point.coverage is None else f"{point.coverage:.0%}",
            f"{100 * point.width:.1f}",
            _times(point.efficiency),
            _times(point.saving),
        ]
        for method in found.strategies
        for point in method.points
    ]


def _headline(found: ScoreSavings) -> str:
    middle = (len(found.strategies[0].points) - 1) // 2
    savings = [
        f"{_METHODS[method.strategy][0]}, {_times(method.points[middle].saving)}"
        for method in found.strategies[1:]
    ]
    budget, agents = found.strategies[0].points[middle].budget, count(len(found.scores), "agent")
    return (
        f"Saving over a random subset at {share(budget)} of a full run, on {agents}: "
        f"{'; '.join(savings)}."
    )


def _plot(found: ScoreSavings) -> plotting.Plot:
    plot, axes = plotting.new_plot(1, 3, size=(9.6, 3.6), sharex=True)
    budgets = [point.budget for point in found.strategies[0].points]
    titles = {"error": "Error (points)", "coverage": "Coverage (%)", "width": "Width (points)"}
    for ax, (field, title) in zip(axes, titles.items(), strict=True):
        for method in found.strategies[field == "coverage" :]:
            label, colour, marker = _METHODS[method.strategy]
            values = [100 * getattr(point, field) for point in method.points]
            ax.plot(budgets, values, color=colour, marker=marker, label=label)
        ax.set(title=title, xscale="log", xlabel=f"share of a full run's {found.cost_unit}")
        ax.set_xticks(budgets, [share(budget) for budget in budgets])
        ax.set_xticks([], minor=True)
        ax.set_ylim(*((min(ax.get_ylim()[0], 70), 102) if field == "coverage" else (0, None)))
    axes[1].axhline(100 * found.confidence, color=charts.INK, linewidth=0.8, linestyle="dashed")
    plotting.legend(plot)
    return plot


def _write(found: ScoreSavings, path: StrPath) -> Path:
    figure = Figure(
        _plot(found),
        alt="Error, coverage and width against the budget, with a line for each method.",
        caption=f"The dashed line is the stated confidence, {share(found.confidence)}. A random "
        "subset's width is that of an interval that knows its true error.",
    )
    method = (
        f"Each agent was measured {count(found.repeats, 'time')}. A study saw a run's outcome and "
        "cost only after asking for it."
    )
    agents = [[name, f"{score:.1%}"] for name, score in found.scores.items()]
    notes = [Note(line, "neutral") for line in found.notes]
    sections = [
        Section("Against the budget", [figure, Table(_HEADING, _rows(found), _key(found))]),
        Section("Agents", [method, *notes, Table(["agent", "full score"], agents)]),
    ]
    title = "What score studies would have saved"
    return write_page(path, View(title=title, sentence=_headline(found), details=lambda: sections))
