"""A series in one figure, one sentence and one table."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import cycle, product

from adaptive.core.units import PERCENT, RATIO, Unit, share
from adaptive.report.charts import (
    COLOURS,
    GREEN,
    NAME,
    ORANGE,
    RED,
    Chart,
    Line,
    Mark,
    Panel,
    Points,
    Scale,
    day,
    intervals,
)
from adaptive.report.view import Figure, Note, Table, View
from adaptive.report.wording import clipped_name, count, heading
from adaptive.tracking.series.analysis import Point, Series

_MOST_NAMED = 16  # lines in a legend that leaves room for the plot
_MOST_WORSE = 5  # regressions that the sentence names
_LOG_STEPS = 200  # steps that span this ratio go on a log scale
_MARKERS = {"up": "^", "down": "v"}


def view(series: Series, notes: Sequence[str] = ()) -> View:
    """`notes` say what was left out, or what the order rests on."""
    scale = Scale.of(series.axis) if series.axis else Scale("score", PERCENT)
    caption = (
        f"Bars are {share(series.confidence)} intervals. A triangle marks a change that holds "
        f"after allowing for {count(series.comparisons, 'comparison')}."
    )
    return View(
        title=f"{heading(series.axis.name if series.axis else 'score')} by {series.by}",
        sentence=_sentence(series),
        warnings=[Note(text, "neutral") for text in notes],
        figure=Figure(lambda: _chart(series, scale), _sentence(series), caption, "series"),
        tables=[_table(series, scale.unit)],
    )


def _sentence(series: Series) -> str:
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


def _change(point: Point, unit: Unit) -> str:
    if not point.change:
        return ""
    size = ""
    if (value := point.change.value) is not None:
        size = " " + (RATIO(2 ** abs(value)) if unit.log else unit.width(abs(value)))
    return f"{point.direction}{size} since {point.since}" + " (regression)" * point.regression


def _table(series: Series, unit: Unit) -> Table:
    return Table(
        ["Result", heading(series.by), "Estimate (interval)", "Trials", "Real change"],
        [(p.name, _at(p), unit.of(p), p.trials, _change(p, unit)) for p in series.points],
        name="series",
        records=[point.model_dump(mode="json", exclude={"change"}) for point in series.points],
    )


def _place(point: Point) -> float:
    return day(point.at) if isinstance(point.at, datetime) else point.at


def _chart(series: Series, scale: Scale) -> Chart:
    lines = defaultdict(list)
    for point in series.points:
        lines[point.line].append(point)
    marks: list[Mark] = []
    colours = [colour for colour in COLOURS if colour not in (RED, ORANGE, GREEN)]
    styles = cycle(product(("", "s", "x", "D"), colours))
    for (name, points), (marker, colour) in zip(lines.items(), styles, strict=False):
        label = clipped_name(name, NAME) if 1 < len(lines) <= _MOST_NAMED else ""
        dots = intervals(list(map(_place, points)), points, colour=colour, size=14)
        marks += [Line(dots.x, dots.y, colour=colour, label=label, marker=marker), dots]
    for point in series.points:
        if point.direction:
            # A result with no value has one closed bound, which is where the change shows.
            ends = (
                end
                for end in (point.value, point.low, point.high)
                if scale.unit.closed(end) is not None
            )
            colour, label = (RED, "regression") if point.regression else (GREEN, "real improvement")
            mark = Points([_place(point)], [next(ends, None)], size=110, colour=colour, label=label)
            marks.append(replace(mark, marker=_MARKERS[point.direction]))
    steps = list(map(_place, series.points))
    wide = series.by == "step" and max(steps) >= _LOG_STEPS * min(steps) > 0
    across = Scale(series.by, dates=series.by == "date", log=wide)
    return Chart([Panel(across, scale, marks, height=2.9)])
