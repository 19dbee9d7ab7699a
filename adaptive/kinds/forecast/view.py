"""A forecast in sentences, with its curve, its back-test and the other laws' answers."""

from dataclasses import replace

import numpy as np

from adaptive.core.axis import Axis
from adaptive.core.result import Result
from adaptive.core.units import PERCENT, number, share, where
from adaptive.kinds.abilities import prediction
from adaptive.kinds.forecast.summary import BackTest, ForecastSummary
from adaptive.report.answer import headline_of
from adaptive.report.charts import CHANCE, RED, Chart, Guide, Mark, Panel, Scale, intervals
from adaptive.report.history import DOTS, predicted, trial_dots
from adaptive.report.view import Figure, Section, Table, View
from adaptive.study.study import Study

_POINTS = 41  # along the plotted curve


def study_view(study: Study, result: Result) -> View:
    summary, interval = result.summary, f"{share(result.confidence)} interval"
    assert isinstance(summary, ForecastSummary)
    laws = Table(
        ["Law", f"Forecast ({interval})"],
        [
            (name + " (declared)" * (name == summary.law), PERCENT.of(forecast))
            for name, forecast in summary.laws.items()
        ],
        "Each law that does not fail its back-test. Each interval assumes its own law.",
    )
    test = summary.back_test
    return View(
        sentence=_sentence(result, summary),
        headline=headline_of(result, PERCENT, "Forecast"),
        figure=_figure(study, result, summary),
        tables=[laws],
        details=lambda: [Section("Back-test", [_back_test(test, interval)] if test else [])],
    )


def _sentence(result: Result, summary: ForecastSummary) -> str:
    place, law, test = where(summary.at), summary.law, summary.back_test
    if summary.withdrawn:
        others = " and ".join(summary.laws)
        return (
            f"The forecast at {place} is withdrawn: the {law} law fails its back-test on the edge "
            "of the tested range." + (f" The back-test does not rule out: {others}." * bool(others))
        )
    tested = "The law was not back-tested"
    if test:
        tested = (
            "The law passed its back-test, which"
            if test.conclusive
            else "The back-test cannot tell whether the law holds: it"
        ) + (
            f" predicted {PERCENT.of(test.predicted)} at the edge of the tested range and saw "
            f"{PERCENT.of(test.observed)}"
        )
    return (
        f"The probability of success at {place} is forecast at {PERCENT(result.value)} "
        f"({share(result.confidence)} interval {PERCENT.span(result.low, result.high)}, which "
        f"allows for the law being wrong). If the {law} law holds exactly, it is "
        f"{PERCENT.of(summary.laws.get(law))}. {tested}. "
        "No trial can check the law beyond the tested range."
    )


def _back_test(test: BackTest, interval: str) -> Table:
    edge = ", ".join(
        f"{name} {' to '.join(dict.fromkeys(map(number, ends)))}"
        for name, ends in test.edge.items()
    )
    rates = PERCENT.of(test.predicted), PERCENT.of(test.observed)
    return Table(
        ["Held out", "Trials", f"Predicted ({interval})", "Observed", "p-value", "Result"],
        [(edge, test.trials, *rates, f"{test.p_value:.2g}", test.verdict)],
        "The prediction comes from the other trials. Where the intervals are wide, the test "
        "cannot tell. A pass never shows that the law holds further out.",
    )


def _furthest(study: Study, summary: ForecastSummary) -> tuple[Axis, float, float]:
    """The numeric axis along which the forecast goes furthest, and its tested positions' ends."""
    found = []
    for axis in study.design.axes:
        if axis.numeric:
            tested = [axis.position(record.trial.context[axis.name]) for record in study.records]
            low, high, goal = min(tested), max(tested), axis.position(summary.at[axis.name])
            found.append((max(low - goal, goal - high) / (high - low or 1), (axis, low, high)))
    return max(found, key=lambda entry: entry[0])[1]


def _figure(study: Study, result: Result, summary: ForecastSummary) -> Figure | None:
    axes = study.design.axes
    if not any(axis.numeric for axis in axes):
        return None
    return Figure(
        lambda: _chart(study, result, summary),
        alt=f"The {summary.law} law, from the tested range to {where(summary.at)}.",
        caption="The declared law. Outside the tested range, its band allows for it being wrong. "
        + (DOTS if len(axes) == 1 else "The other axes are at the forecast's values."),
    )


def _chart(study: Study, result: Result, summary: ForecastSummary) -> Chart:
    axis, low, high = _furthest(study, summary)
    goal = float(summary.at[axis.name])
    ends = [low, high, axis.position(goal)]
    values = [axis.value(place) for place in np.linspace(min(ends), max(ends), _POINTS)]
    found = study.bounded(
        lambda each: [
            prediction(each, {**summary.at, axis.name: v}, result.confidence) for v in values
        ]
    )
    law = predicted(values, found, f"{summary.law} law" + ", withdrawn" * summary.withdrawn)
    marks: list[Mark] = [
        replace(law, low=None, high=None) if result.value is None else law,
        Guide(x=axis.value(low), to=axis.value(high), label="tested"),
    ]
    if result.value is not None:
        marks.append(intervals([goal], [result], marker="D", colour=RED, label="forecast"))
    if len(study.design.axes) == 1:
        marks.append(trial_dots(study))
    return Chart([Panel(Scale.of(axis), CHANCE, marks)])
