"""Success against the number of attempts, and the tasks that no attempt solved."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from adaptive.core.units import PERCENT, along, share
from adaptive.evidence.attempts.results import AtK, Attempts
from adaptive.report.charts import BLUE, CHANCE, NAME, RED, Chart, Line, Panel, Scale
from adaptive.report.view import Figure, Table, View
from adaptive.report.wording import clipped_name

_PANELS = 6  # agents in the plot
_ROWS = 20  # of unsolved tasks; the JSON has them all


def view(found: Attempts) -> View:
    return View(figure=_figure(found), tables=_tables(found))


def _figure(found: Attempts) -> Figure | None:
    if all(point.k == 1 for point in found.curve):
        return None
    first = sorted((point for point in found.curve if point.k == 1), key=lambda point: -point.any)
    caption = f"Bands are {share(found.confidence)} intervals, and dashes are extrapolated."
    if len(first) > _PANELS:
        caption += f" These are the {_PANELS} of {len(first):,} agents that do best at k = 1."
    return Figure(
        lambda: Chart([_panel(found, start.agent) for start in first[:_PANELS]], columns=2),
        "The chance that any, and all, of k attempts succeed, against k.",
        caption,
    )


def _panel(found: Attempts, agent: str | None) -> Panel:
    curve, lines = [point for point in found.curve if point.agent == agent], []
    at, beyond = [point.k for point in curve], [point.extrapolated for point in curve]
    for name, colour in (("any", RED), ("all", BLUE)):
        p, low, high = ([getattr(c, name + part) for c in curve] for part in ("", "_low", "_high"))
        line = Line(at, p, low=low, high=high, extrapolated=beyond)
        lines.append(replace(line, marker="o", colour=colour, label=f"{name} of k"))
    attempts = Scale("attempts, k", log=True, integer=True)
    return Panel(attempts, CHANCE, lines, clipped_name(agent or "", NAME), height=2.6)


def _basis(point: AtK) -> str:
    short = f"extrapolated for {point.short_tasks:,} of {point.tasks:,} tasks"
    return short if point.extrapolated else "measured"


def _tables(found: Attempts) -> list[Table]:
    several = len({point.agent for point in found.attempts}) > 1

    def table(columns: list[str], rows: Sequence[Sequence[object]], caption: str) -> Table:
        """Rows begin with their agent, which is shown only if there are several."""
        start = 0 if several else 1
        return Table(["Agent", *columns][start:], [row[start:] for row in rows], caption)

    rates = [
        (
            p.agent,
            p.k,
            PERCENT.interval(p.any, p.any_low, p.any_high),
            PERCENT.interval(p.all, p.all_low, p.all_high) if p.all is not None else "not known",
            _basis(p),
        )
        for p in found.attempts
    ]
    caption = f"Intervals are {share(found.confidence)}."
    every = [table(["k", "Any of k (pass@k)", "All of k (pass^k)", "Basis"], rates, caption)]
    if axis := found.axis:
        places = [
            (p.agent, p.k, along(axis).of(p.any_threshold), along(axis).of(p.all_threshold))
            for p in found.attempts
        ]
        caption = (
            f"Where the chance is {share(found.level)}, in {axis.unit or axis.name}, from the "
            "tasks with k attempts or more. There are only bounds if most tasks had fewer, or if "
            "the threshold lies beyond the range."
        )
        every.append(table(["k", "Threshold, any of k", "Threshold, all of k"], places, caption))
    groups = Counter((task.agent, task.attempts, task.high) for task in found.unsolved)
    never = [(agent, count, n, PERCENT(high)) for (agent, n, high), count in groups.items()]
    if never:
        caption = "These tasks were not solved within their attempts, which shows no inability."
        if len(never) > _ROWS:
            caption += f" The first {_ROWS} of {len(never):,} rows are shown."
        columns = ["Tasks never solved", "Attempts at each", "One attempt's chance is at most"]
        every.append(table(columns, never[:_ROWS], caption))
    return every
