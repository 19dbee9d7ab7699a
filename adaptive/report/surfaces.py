"""A surface's heat maps and slices, as panels of a chart."""

from collections.abc import Sequence
from dataclasses import replace

from adaptive.core.axis import Axis
from adaptive.core.trial import Record
from adaptive.core.units import PLAIN, Unit, share, where
from adaptive.report.charts import (
    CHANCE,
    INK,
    Cells,
    Chart,
    Contour,
    Guide,
    Line,
    Mark,
    Panel,
    Points,
    Scale,
    places,
)
from adaptive.report.history import crossing
from adaptive.stats.surface.curves import Crossing, Curve, Extremum
from adaptive.stats.surface.slices import Slice

_WRITTEN_CELLS = 42  # a map with no more cells shows each one's number


def map_caption(level: float, confidence: float) -> str:
    return (
        f"Between numeric axes, the solid line is the {share(level)} contour and dotted lines "
        f"bound its {share(confidence)} band. Hatched cells are extrapolated, and blank ones are "
        "ruled out."
    )


def heat_maps(
    planes: Sequence[Slice], axes: Sequence[Axis], level: float, trials: Sequence[Record] = ()
) -> Chart:
    """A heat map of each plane. A success among the `trials` is a hollow dot."""
    named, panels = {axis.name: axis for axis in axes}, []
    scored = [record for record in trials if record.outcome.score is not None]
    for plane in planes:
        x, y = named[plane.x], named[plane.y]
        xs, ys = places(x, plane.xs), places(y, plane.ys)
        written = len(xs) * len(ys) <= _WRITTEN_CELLS
        scale = replace(CHANCE, limits=(0, 1))
        marks: list[Mark] = [Cells(xs, ys, plane.p, scale, plane.extrapolated, written)]
        if not written:
            across, up = (places(a, [r.trial.context[a.name] for r in scored]) for a in (x, y))
            passed = [(record.outcome.score or 0) >= 0.5 for record in scored]
            marks.append(Points(across, up, size=10, colour=INK, hollow=passed))
        if x.numeric and y.numeric:
            marks.append(Contour(xs, ys, plane.p, level))
            marks += [Contour(xs, ys, grid, level, dotted=True) for grid in (plane.low, plane.high)]
        title = where(plane.at).replace(", ", "\n")
        panels.append(Panel(Scale.of(x), Scale.of(y), marks, title, 3.8 if len(planes) == 1 else 3))
    return Chart(panels, columns=3)


def slice_panel(axis: Axis, curve: Curve, level: float, *more: Mark) -> Panel:
    """The probability along one axis. Levels have no distances, so no line joins them."""
    xs, low, high = places(axis, curve.values), curve.low, curve.high
    marks: list[Mark] = [Points(xs, curve.p, low=low, high=high, hollow=curve.extrapolated)]
    if axis.numeric:
        marks = [Line(xs, curve.p, low=low, high=high, extrapolated=curve.extrapolated)]
        marks += [crossing(float(c.at), c.low, c.high, level, "") for c in curve.crossings]
    return Panel(Scale.of(axis), CHANCE, [*marks, Guide(y=level), *more], height=2.8)


def bounded(entry: Crossing | Extremum, unit: Unit = PLAIN) -> str:
    """The interval of a crossing or turn, which may lie between the names of levels."""
    low, high = entry.low, entry.high
    if isinstance(low, str) or isinstance(high, str):
        return f"{low or 'the first level'} to {high or 'the last level'}"
    return unit.span(low, high)
