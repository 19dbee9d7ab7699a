"""Plans, replays and what remains, as their readers meet them."""

import math
from collections.abc import Sequence
from functools import partial

from adaptive.core.result import Result
from adaptive.core.units import PERCENT, PLAIN, Unit, number, share
from adaptive.report.answer import cost_unit
from adaptive.report.charts import BLUE, GREEN, GREY, ORANGE, Chart, Guide, Line, Panel, Scale
from adaptive.report.view import Figure, Table, View
from adaptive.report.wording import count, sentences
from adaptive.simulate.endings import Likely
from adaptive.simulate.judging import JudgeWorth
from adaptive.simulate.planning import Scenario
from adaptive.simulate.recording import WORST_DOUBLINGS
from adaptive.simulate.remains import Remaining
from adaptive.simulate.replays import LABELS, SUBSET, Method, Replay

_STYLES = {
    SUBSET: (GREY, "s"),
    "random": (GREEN, "v"),
    "information": (ORANGE, "^"),
    "model": (ORANGE, "^"),
}


def likely(figure: Likely, digits: int = 3, unit: Unit = PLAIN) -> str:
    """The median, with the range if there is one."""
    median, low, high = (
        unit(float(f"{value:.{digits}g}"), digits) if math.isfinite(value) else "no limit"
        for value in figure
    )
    return median if low == high else f"{median} ({low} to {high})"


def to_go(found: Remaining | None, result: Result) -> str:
    """What remains in a few words, or in none if nothing is known to."""
    if not found or not found.trials.high:
        return ""
    cost = f", costing {likely(found.cost, 2, cost_unit(result))}" if found.cost else ""
    return f"about {likely(found.trials, 2)} trials to go{cost}"


def _subject(scenario: Scenario) -> str:
    value = number(scenario.threshold)
    if scenario.judge:
        return "the same, with the judge"
    if not scenario.like:
        return f"threshold {value}, slope {number(scenario.slope)}"
    return scenario.like if scenario.threshold is None else f"{scenario.like}, at {value}"


def _judge(found: JudgeWorth) -> str:
    text = (
        f"A judge that agrees on {share(found.agreement)} of the items is worth about "
        f"{count(round(found.trials), 'trial')}"
    )
    if found.saving is None:
        return f"{text}. Give --cost to set that against its price."
    return (
        f"{text}, which cost {number(found.saving, 2)}, and its verdicts cost "
        f"{number(found.cost)}. It is {'' if found.worth_it else 'not '}worth it: it pays for "
        f"itself up to {number(found.fair_price, 2)} a verdict."
    )


def plan_view(name: str, scenarios: Sequence[Scenario], cost_basis: str) -> View:
    rows = [
        [
            _subject(each),
            likely(each.trials),
            likely(each.cost) if each.cost else None,
            likely(each.width),
            ", ".join(f"{reason} {times}" for reason, times in each.stop_reasons.items()),
        ]
        for each in scenarios
    ]
    priced = any(each.cost for each in scenarios)
    costs = f"Costs: {cost_basis}." if priced else "No cost is known: give --cost."
    return View(
        sentence=sentences(
            f"{name}: the whole study, simulated. Medians, with 80% ranges.",
            *(_judge(each.judge) for each in scenarios if each.judge),
        ),
        tables=[Table(["subject", "trials", "cost", "width", "stops"], rows, costs).trimmed()],
    )


def replay_view(replay: Replay) -> View:
    savings = "; ".join(
        f"{LABELS[method.name]}, "
        + (f"{number(method.saving, 2)}×" if method.bounded else "not shown (unbounded intervals)")
        for method in replay.methods[1:]
    )
    return View(
        title=f"What {replay.kind} studies would have saved",
        about=f"Each agent was measured {count(replay.repeats, 'time')} at each budget. A study "
        "saw a run's outcome and cost only after asking for it.",
        sentence=f"Saving over a random subset, on {count(len(replay.values), 'agent')}: "
        f"{savings}.",
        figure=Figure(
            partial(replay_chart, replay),
            alt="Error, coverage and width against spend, with a line for each method.",
            caption=f"The intervals aim for a coverage of {share(replay.confidence)}.",
        ),
        tables=[_by_budget(replay)],
        notes=replay.notes,
    )


def _distance(replay: Replay, value: float) -> str:
    if math.isinf(value):
        return "unbounded"
    return f"{value:.2f}" if replay.in_doublings else f"{100 * value:.1f}"


def _by_budget(replay: Replay) -> Table:
    rows = [
        [
            LABELS[method.name],
            share(point.budget),
            f"{point.spent:.1%}",
            round(point.trials),
            _distance(replay, point.error),
            None if point.coverage is None else f"{point.coverage:.0%}",
            _distance(replay, point.width),
            f"{point.saving:.1f}×" if math.isfinite(point.width) else None,
        ]
        for method in replay.methods
        for point in method.points
    ]
    unit = f"doublings, and an error counts up to {WORST_DOUBLINGS:g}"
    key = (
        f"Budget and spend are shares of a full run's {replay.cost_unit}. Error is the mean "
        f"distance from the full run's {replay.kind}, and width is the median interval's. Both are "
        f"in {unit if replay.in_doublings else 'points'}. A random subset's width is that of an "
        "interval that knows its true error. The saving is what a random subset spends for the "
        "same error, over what was spent."
    )
    columns = ["method", "budget", "spent", "trials", "error", "coverage", "width", "saving"]
    return Table(columns, rows, key)


def replay_chart(replay: Replay) -> Chart:
    unit, factor = ("doublings", 1) if replay.in_doublings else ("points", 100)
    spend = Scale(f"share of a full run's {replay.cost_unit}", PERCENT, log=True)

    def line(method: Method, field: str, times: float = factor) -> Line:
        colour, marker = _STYLES.get(method.name, (BLUE, "o"))
        values = [times * getattr(point, field) for point in method.points]
        return Line(
            [point.spent for point in method.points],
            [value if math.isfinite(value) else None for value in values],
            label=LABELS[method.name],
            colour=colour,
            marker=marker,
        )

    methods, aim = replay.methods, Guide(y=replay.confidence)
    coverage = [line(method, "coverage", 1) for method in methods[1:]]
    least = min(0.75, replay.confidence, *(min(each.y) for each in coverage))
    panels = [
        Panel(spend, Scale(f"mean error ({unit})"), [line(each, "error") for each in methods]),
        Panel(spend, Scale("coverage", PERCENT, limits=(least - 0.05, 1.02)), [aim, *coverage]),
        Panel(spend, Scale(f"median width ({unit})"), [line(each, "width") for each in methods]),
    ]
    return Chart(panels, columns=3)
