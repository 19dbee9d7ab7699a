"""A series in one figure, one sentence and one table."""

import math
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib import dates, ticker

from adaptive.report.page import Figure, Note, Section, Table
from adaptive.report.plotting import COLOURS, INK, RED, legend, new_plot, scale_axis
from adaptive.report.wording import count, number, share, span
from adaptive.tracking.series.analysis import Point, Series

_NAME = 32  # characters of a line's name in the legend
_MOST_NAMED = 16  # lines in a legend that leaves room for the plot
_MOST_WORSE = 5  # regressions that the headline names
_LOG_STEPS = 200  # steps that span this ratio go on a log scale
_MARKERS = {"up": "^", "down": "v"}


def headline(series: Series) -> str:
    marked = [point.direction for point in series.points if point.direction]
    found = "No real change"
    if marked:
        rises, falls = marked.count("up"), marked.count("down")
        found = f"{count(rises, 'real rise')} and {count(falls, 'real fall')}"
    results = count(len(series.points), "result")
    worse = [point.name for point in series.points if point.regression]
    named = ", ".join(worse[:_MOST_WORSE]) + ", …" * (len(worse) > _MOST_WORSE)
    regressions = f" Regression at {named}." * bool(worse)
    return f"{found} among {results}, at {share(series.confidence)} confidence.{regressions}"


def _at(point: Point) -> str:
    return f"{point.at:%Y-%m-%d %H:%M}" if isinstance(point.at, datetime) else f"{point.at:,.12g}"


def _change(series: Series, point: Point) -> str:
    if not point.change:
        return ""
    value, size = point.change.value, ""
    if value is not None:
        log = series.axis and series.axis.scale == "log"
        size = f" {number(2 ** abs(value))}×" if log else f" {number(abs(value))}"
    return f"{point.direction}{size} since {point.since}" + " (regression)" * point.regression


def series_table(series: Series) -> Table:
    rows = [
        (p.name, _at(p), p.value, span(p.low, p.high), p.trials, _change(series, p))
        for p in series.points
    ]
    return Table(
        ["Result", series.by.capitalize(), "Estimate", "Interval", "Trials", "Real change"],
        rows,
        name="series",
        records=[point.model_dump(mode="json", exclude={"change"}) for point in series.points],
    )


def series_figure(series: Series) -> Figure:
    """An open bound runs to the frame, and a result with no value shows only its interval."""
    plot, ax = new_plot(size=(8.0, 3.5))
    axis = series.axis
    if axis:
        scale_axis(ax.yaxis, axis)
    else:
        ax.set_ylabel("score")
    lines = defaultdict(list)
    for point in series.points:
        lines[point.line].append(point)
    bottom = 0 if axis and axis.scale == "log" else -math.inf
    ends = [end for p in series.points for end in (p.low, p.high) if bottom < end < math.inf]
    ax.update_datalim([(0, end) for end in ends], updatex=False)
    ax.autoscale_view()
    limits = ax.get_ylim()
    for (name, points), colour in zip(lines.items(), cycle(c for c in COLOURS if c != RED)):
        named = name and 1 < len(lines) <= _MOST_NAMED
        _draw(ax, points, colour, name[:_NAME] if named else None, limits)
    for direction, marker in _MARKERS.items():
        if point := next((p for p in series.points if p.direction == direction), None):
            colour, name = (RED, "regression") if point.regression else (INK, "real improvement")
            ax.plot([], [], marker, color=colour, label=name)
    ax.set(ylim=limits, xlabel=series.by)
    if series.by == "date":
        concise: Any = dates.ConciseDateFormatter
        ax.xaxis.set_major_formatter(concise(ax.xaxis.get_major_locator()))
    else:
        steps = np.array([point.at for point in series.points])
        if steps.min() > 0 and steps.max() >= _LOG_STEPS * steps.min():
            ax.set_xscale("log")
        else:
            ax.xaxis.set_major_formatter(ticker.FuncFormatter(lambda step, _: f"{step:,.12g}"))
    if ax.get_legend_handles_labels()[0]:
        legend(plot, columns=3)
    caption = (
        f"Bars are {share(series.confidence)} intervals. A triangle marks a change that holds "
        f"after allowing for {count(series.comparisons, 'comparison')}."
    )
    return Figure(plot, alt=headline(series), caption=caption, name="series")


def _draw(
    ax: Any, points: list[Point], colour: str, label: str | None, limits: tuple[float, float]
) -> None:
    at = [point.at for point in points]
    values = [math.nan if point.value is None else point.value for point in points]
    low, high = np.clip([(point.low, point.high) for point in points], *limits).T
    ax.plot(at, values, "o-", color=colour, markersize=3.5, linewidth=1.3, label=label)
    ax.vlines(at, low, high, color=colour, alpha=0.45, linewidth=1.5)
    for point, value, least, most in zip(points, values, low, high, strict=True):
        if point.direction:
            height = (least + most) / 2 if math.isnan(value) else value
            style = {"markersize": 10, "markeredgecolor": "white", "zorder": 3}
            own = RED if point.regression else colour
            ax.plot([point.at], [height], _MARKERS[point.direction], color=own, **style)


def series_sections(series: Series, notes: Iterable[str] = ()) -> list[Section]:
    """One screen: the figure, with the table folded under it."""
    return [
        Section("", [series_figure(series), *(Note(text, "neutral") for text in notes)]),
        Section("Every result", [series_table(series)], folded=True),
    ]
