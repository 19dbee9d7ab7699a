"""The trend of horizons against release dates."""

from collections.abc import Iterator

import numpy as np

from adaptive.core.units import MINUTES, Unit, share
from adaptive.kinds.horizon.fit.results import HorizonFit, Trend
from adaptive.report.charts import (
    BLUE,
    GREY,
    NAME,
    RED,
    Chart,
    Line,
    Mark,
    Names,
    Panel,
    Points,
    Scale,
    day,
)
from adaptive.report.view import Figure, Note, Table, View
from adaptive.report.wording import clipped_name, count, sentences

_MOST_NAMES = 30  # a trend with more points numbers them, in the order of their release
_DEPTH = 16  # the axis stops this factor below the lowest leader
_DAYS = Unit(write=lambda days, _: f"{days:,.0f} days", log=True)


def trend_view(trend: Trend, fit: HorizonFit | None = None) -> View:
    """`fit` gives the agents' intervals, where the trend comes from runs."""
    numbered = len(trend.points) > _MOST_NAMES
    caption = f"The line explains {trend.r_squared:.0%} of the leaders' variance in log p50."
    if fit and fit.draws:
        caption += " A bar is an interval; one that reaches the edge goes on beyond it."
        caption += " Only leaders have bars." * numbered
    rows = [
        (number if numbered else None, p.agent, str(p.release_date), MINUTES(p.p50), p.frontier)
        for number, p in enumerate(trend.points, 1)
    ]
    columns, records = ["point", "agent", "released", "p50", "led at release"], trend.points
    table = Table(columns, rows, name="trend", records=list(map(dict, records))).trimmed()
    alt = "Each agent's p50 against its release date"
    return View(
        title="Trend of time horizons",
        sentence=_sentence(trend),
        warnings=[Note("\n".join(trend.notes))] if trend.notes else [],
        figure=Figure(lambda: _chart(trend, fit, numbered), alt, caption, "trend"),
        tables=[table] if numbered or not fit else [],
        notes=list(_notes(trend)),
    )


def _sentence(trend: Trend) -> str:
    since = f"From {trend.since} on, the" if trend.since else "The"
    text = (
        f"{since} leading p50 doubles every {_DAYS(trend.doubling_days)} "
        f"({share(trend.confidence)} interval {_DAYS.span(trend.low, trend.high)})."
    )
    return sentences(text, _change(trend) if _change_leads(trend) else "")


def _change_leads(trend: Trend) -> bool:
    """A test of the slope is part of the answer if it was asked for, or finds a change."""
    return bool(trend.since or (trend.change and trend.change.differs))


def _change(trend: Trend) -> str:
    if not (change := trend.change):
        return "Too few agents led on each side of that day to compare the slopes."
    finding = "differs from" if change.differs else "is not shown to differ from"
    return (
        f"The doubling time from {change.since} on, {_DAYS(change.recent_days)}, {finding} "
        f"the {_DAYS(change.earlier_days)} before (p = {change.p_value:.2g})."
    )


def _notes(trend: Trend) -> Iterator[str]:
    leaders = count(sum(point.frontier for point in trend.points), "agent")
    yield f"The trend goes through the {leaders} that led at their release."
    if trend.bootstrap_low is not None and trend.bootstrap_high is not None:
        alone = _DAYS.span(trend.bootstrap_low, trend.bootstrap_high)
        yield f"The bootstrap alone gives a doubling time of {alone}."
    if trend.change and not _change_leads(trend):
        yield _change(trend)


def _chart(trend: Trend, fit: HorizonFit | None, numbered: bool) -> Chart:
    points = trend.points
    days, p50 = np.array([(day(point.release_date), point.p50) for point in points]).T
    leading, estimated = np.array([(point.frontier, point.estimated) for point in points]).T
    floor = p50[leading].min() / _DEPTH
    sunk, p50 = p50 < floor, np.maximum(p50, floor)
    marks: list[Mark] = [
        Points(days[own], p50[own], marker=marker, colour=colour, label=name, hollow=marker == "D")
        for own, marker, colour, name in (
            (leading & ~estimated, "o", BLUE, "led at release"),
            (~leading & ~estimated & ~sunk, "o", GREY, "other agents"),
            (sunk, "v", GREY, "lower than shown"),
            (estimated, "D", BLUE, "estimate by a study"),
        )
    ]
    for point, at in zip(points, days, strict=True):
        if fit and fit.draws and (point.frontier or not numbered):
            found, colour = fit[point.agent].p50, BLUE if point.frontier else GREY
            marks.append(
                Points([at], [None], low=[found.low], high=[found.high], colour=colour, faint=True)
            )
    ends = days[leading][[0, -1]]
    doublings = (ends - days[leading].mean()) / trend.doubling_days
    fitted = 2 ** (np.log2(p50[leading]).mean() + doublings)
    marks.append(
        Line(ends, fitted, colour=RED, label=f"doubling every {_DAYS(trend.doubling_days)}")
    )
    names = [str(n) if numbered else clipped_name(p.agent, NAME) for n, p in enumerate(points, 1)]
    margin = np.ptp(days) * (0.06 if numbered else 0.2)
    across = Scale("release date", dates=True, limits=(days.min() - margin, days.max() + margin))
    up = Scale("p50 time horizon", MINUTES, log=True, limits=(p50.min() / 3, p50.max() * 4))
    marks.append(Names(days, p50, names))
    return Chart([Panel(across, up, marks, height=6.8 if numbered else 4.8)])
