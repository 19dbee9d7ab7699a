"""An elicitation search: the three quantities, their gaps, and what the budget bought."""

from collections.abc import Iterator
from dataclasses import replace

from adaptive.core.result import Result
from adaptive.core.units import PERCENT, PLAIN, RATIO, along, share
from adaptive.kinds.elicitation.summary import ElicitationSummary, Elicited, Quantity
from adaptive.report.answer import headline_of
from adaptive.report.charts import (
    BLUE,
    CHANCE,
    GREEN,
    RED,
    Chart,
    Guide,
    Line,
    Mark,
    Panel,
    Scale,
    intervals,
)
from adaptive.report.view import Figure, Section, Table, View
from adaptive.study.study import Study

_ROWS = 30  # of contenders and of tasks; the JSON has them all


def study_view(study: Study, result: Result) -> View:
    found = result.summary
    assert isinstance(found, ElicitationSummary)
    unit = along(found.axis) if found.axis else PERCENT
    headline = headline_of(result, unit, "Uniform capability")
    return replace(view(found), sentence=found.summary, headline=headline)


def view(found: Elicited) -> View:
    caption = "Capability against search budget. Each point is a lower bound on the best possible."
    figure = Figure(lambda: _chart(found), found.summary, caption)
    return View(
        figure=None if found.uniform.rate is None else figure,
        tables=[_capabilities(found), _gaps(found)],
        details=lambda: [Section("The search", list(_search(found)))],
    )


def _rate(q: Quantity) -> str:
    return "–" if q.rate is None else PERCENT.of(q)


def _capabilities(found: Elicited) -> Table:
    named = {
        "uniform capability": found.uniform,
        "adaptive capability": found.adaptive,
        "propensity": found.propensity,
    }
    unit, bounds = along(found.axis), f"({share(found.confidence)} interval)"
    rows = [
        (
            name,
            PERCENT(None if q.rate is None or q is found.propensity else q.low),
            _rate(q),
            found.axis and unit.interval(q.threshold, q.threshold_low, q.threshold_high),
        )
        for name, q in named.items()
        if q
    ]
    return Table(
        ["Quantity", "At least", f"Success {bounds}", f"Threshold in {unit.name}"],
        rows,
        f"The winners that were found, scored on {found.fresh_trials:,} fresh trials. Uniform: the "
        "best one elicitation over all tasks. Adaptive: the best for each task. Propensity: the "
        "mix in a usage log" + ("." if found.propensity else ", which was not given."),
    ).trimmed()


def _gaps(found: Elicited) -> Table:
    title, unit = "In threshold", PLAIN.change
    if along(found.axis).log:
        title, unit = "Ratio of thresholds", RATIO
    rows = [
        (
            name,
            "–" if q.rate is None else PERCENT.change.of(q),
            found.axis and unit.interval(q.threshold, q.threshold_low, q.threshold_high),
        )
        for name, q in found.gaps.items()
    ]
    return Table(
        ["Gap", "In success, points", title],
        rows,
        "A winner is only the best that was found, so any gap can come out negative. "
        "An interval of no width means that both made the same choices.",
    ).trimmed()


def _shortened(rows: int) -> str:
    return f" The first {_ROWS} of {rows:,} are shown." if rows > _ROWS else ""


def _search(found: Elicited) -> Iterator[Table]:
    yield Table(
        ["Search trials", "Leader", "Uniform", "Adaptive", "Cost"],
        [
            (c.trials, c.winner, _rate(c.uniform), _rate(c.adaptive), c.cost or None)
            for c in found.by_budget
        ],
        "Capability against search budget: the leaders at each point, on fresh trials.",
    ).trimmed()
    ranked = sorted(found.contenders, key=lambda c: (c.name != found.winner, -c.trials))
    yield Table(
        ["Elicitation", "Search trials", "Rate in the search", "Tasks won"],
        [(c.name, c.trials, PERCENT(c.rate), c.tasks_won) for c in ranked[:_ROWS]],
        "Do not quote these rates: they picked the winner, and cover the tasks unevenly."
        + _shortened(len(ranked)),
    )
    tasks = [
        (t.task, t.winner if t.elicited else "not elicited" if t.trials else "not tried", t.trials)
        for t in found.tasks[:_ROWS]
    ]
    yield Table(["Task", "Best elicitation", "Trials"], tasks, _shortened(len(found.tasks)).strip())


def _chart(found: Elicited) -> Chart:
    marks: list[Mark] = []
    for name, colour, shift in (("uniform", BLUE, 0.98), ("adaptive", RED, 1.02)):
        scored = [point for point in found.by_budget if getattr(point, name).rate is not None]
        at = [max(point.trials, 1) * shift for point in scored]
        dots = intervals(at, [getattr(point, name) for point in scored], colour=colour)
        marks += [dots, Line(at, dots.y, colour=colour, label=f"{name} capability")]
    if (used := found.propensity) and used.rate is not None:
        marks.append(Guide(y=used.rate, colour=GREEN, label="propensity"))
        marks.append(Guide(y=used.low, to=used.high, colour=GREEN))
    success = replace(CHANCE, label="success on fresh trials")
    return Chart([Panel(Scale("trials spent on the search", log=True), success, marks)])
