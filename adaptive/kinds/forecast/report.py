"""A forecast in sentences, with its curve, its back-test and the other laws' answers."""

import numpy as np

from adaptive.core.axis import Axis
from adaptive.core.result import Result
from adaptive.kinds.forecast.summary import BackTest, ForecastSummary
from adaptive.kinds.surface.report.text import where
from adaptive.report.page import Block, Figure, Section, Table
from adaptive.report.wording import number, share
from adaptive.study.study import Study

_POINTS = 41  # along the plotted curve


def _summary(result: Result) -> ForecastSummary:
    assert isinstance(result.summary, ForecastSummary)
    return result.summary


def headline(result: Result) -> tuple[str, str, str]:
    return f"{result.value:.1%}", "", f"{result.low:.1%} to {result.high:.1%}"


def answer(study: Study, result: Result) -> str:
    summary = _summary(result)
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
            f" predicted {test.predicted:.0%} at the edge of the tested range and saw "
            f"{test.observed:.0%}"
        )
    return (
        f"The probability of success at {place} is forecast at {result.value:.1%} "
        f"({share(result.confidence)} interval {result.low:.1%} to {result.high:.1%}, which allows "
        f"for the law being wrong). If the {law} law holds exactly, it is "
        f"{summary.laws[law]:.1%}. {tested}. No trial can check the law beyond the tested range."
    )


def sections(study: Study, result: Result) -> list[Section]:
    summary, interval = _summary(result), f"{share(result.confidence)} interval"
    blocks: list[Block] = [figure] if (figure := _curve(study, result)) else []
    if summary.laws:
        rows = [
            (name + " (declared)" * (name == summary.law), f"{forecast:.1%}")
            for name, forecast in summary.laws.items()
        ]
        caption = "Each law that does not fail its back-test. Each interval assumes its own law."
        blocks.append(Table(["Law", f"Forecast ({interval})"], rows, caption))
    found = [Section("The forecast", blocks)]
    if summary.back_test:
        found.append(Section("Back-test", [_back_test(summary.back_test, interval)]))
    return found


def _back_test(test: BackTest, interval: str) -> Table:
    edge = ", ".join(
        f"{name} {' to '.join(dict.fromkeys(map(number, ends)))}"
        for name, ends in test.edge.items()
    )
    rates = f"{test.predicted:.1%}", f"{test.observed:.1%}"
    return Table(
        ["Held out", "Trials", f"Predicted ({interval})", "Observed", "p-value", "Result"],
        [(edge, test.trials, *rates, f"{test.p_value:.2g}", test.verdict)],
        "The prediction comes from the other trials. Where the intervals are wide, the test "
        "cannot tell. A pass never shows that the law holds further out.",
    )


def _furthest(study: Study, summary: ForecastSummary) -> tuple[Axis, float, float] | None:
    """The numeric axis along which the forecast goes furthest, and its tested positions' ends."""
    found = []
    for axis in study.design.axes:
        if axis.numeric:
            tested = [axis.position(record.trial.context[axis.name]) for record in study.records]
            low, high, goal = min(tested), max(tested), axis.position(summary.at[axis.name])
            found.append((max(low - goal, goal - high) / (high - low or 1), (axis, low, high)))
    return max(found, key=lambda entry: entry[0])[1] if found else None


def _curve(study: Study, result: Result) -> Figure | None:
    from adaptive.report import plotting  # matplotlib is slow to load
    from adaptive.report.history import observed

    summary = _summary(result)
    if not (furthest := _furthest(study, summary)):
        return None
    (axis, low, high), (plot, ax) = furthest, plotting.new_plot()
    goal = float(summary.at[axis.name])
    ends = [low, high, axis.position(goal)]
    values = [axis.value(place) for place in np.linspace(min(ends), max(ends), _POINTS)]
    found = study.bounded(
        lambda each: [each.predict({**summary.at, axis.name: v}, result.confidence) for v in values]
    )
    label = f"{summary.law} law" + ", withdrawn" * summary.withdrawn
    ax.plot(values, [each.p for each in found], "--", color=plotting.BLUE, label=label)
    ax.axvspan(axis.value(low), axis.value(high), color=plotting.GREY, alpha=0.08, label="tested")
    caption = "The declared law. Outside the tested range, its band allows for it being wrong."
    if result.value is not None:
        band = [each.low for each in found], [each.high for each in found]
        ax.fill_between(values, *band, color=plotting.BLUE, alpha=plotting.BAND, linewidth=0)
        ax.vlines(goal, result.low, result.high, color=plotting.RED, linewidth=2.5)
        ax.plot(goal, result.value, "D", color=plotting.RED, label="forecast")
    if len(study.design.axes) == 1:
        positions, rates, sizes = observed(study)
        places, area = list(map(axis.value, positions)), 10 + 150 * sizes / max(20, sizes.max())
        ax.scatter(places, rates, area, color=plotting.INK, alpha=0.5, linewidth=0)
        caption += " A grey dot is the mean score of the trials there."
    else:
        caption += " The other axes are at the forecast's values."
    plotting.scale_axis(ax.xaxis, axis)
    ax.set(ylabel="probability", ylim=(-0.03, 1.03))
    plotting.percent(ax.yaxis)
    plotting.legend(plot)
    return Figure(plot, alt=f"The {summary.law} law along {axis.name}.", caption=caption)
