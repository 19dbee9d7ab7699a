"""A comparison: both arms, and their difference against zero and the margin."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from adaptive.core.result import Result
from adaptive.core.units import PERCENT, PLAIN, RATIO, along, place, where
from adaptive.kinds.contrast.compare import Comparison
from adaptive.kinds.contrast.summary import Contrasted, ContrastSummary, gap_unit
from adaptive.kinds.contrast.surface_summary import GapMap, Lead, SurfaceGaps
from adaptive.report.answer import headline_of
from adaptive.report.charts import (
    BLUE,
    CHANCE,
    GREEN,
    INK,
    NAME,
    RED,
    Cells,
    Chart,
    Guide,
    Line,
    Mark,
    Panel,
    Points,
    Scale,
    places,
)
from adaptive.report.view import Figure, Table, View
from adaptive.report.wording import clipped_name
from adaptive.study.study import Study

_GAP = PERCENT.change


def study_view(study: Study, result: Result) -> View:
    found = result.summary
    assert isinstance(found, ContrastSummary)
    unit = gap_unit(found.quantity, found.axis)
    headline = headline_of(result, unit, "Difference")
    if found.quantity == "threshold" and along(found.axis).log:
        headline = headline_of(result, RATIO, "Ratio")
    return replace(view(found), sentence=found.summary, headline=headline)


def view(found: Contrasted) -> View:
    names = [clipped_name(arm.name, NAME) for arm in found.arms]
    if isinstance(found, Comparison) and (gaps := found.surface):
        return View(figure=_maps(gaps, names), tables=_surface_tables(gaps, names))
    panels = _bands if found.bands else _arms
    figure = Figure(lambda: Chart(list(panels(found, names))), alt=found.summary)
    return View(figure=figure, tables=[_table(found)])


def _table(found: Contrasted) -> Table:
    looks = "however often it is looked at" if found.sequential else "for one look at these data"
    caption = f"{found.pairs:,} items were matched. The difference's interval holds {looks}."
    if found.bands:
        if not found.pairs:
            caption = f"The rates are those of the fitted curves. The intervals hold {looks}."
        rows = [
            (
                b.label,
                b.pairs or None,
                PERCENT(b.first),
                PERCENT(b.second),
                _GAP.interval(b.gap, b.low, b.high),
            )
            for b in found.bands
        ]
        columns = ["Where", "Pairs", *(arm.name for arm in found.arms), "Gap, in points"]
        return Table(columns, rows, f"{caption} They hold for all rows at once.").trimmed()
    columns, unit = ["Arm", "Trials", "Threshold"], along(found.axis)
    if found.quantity == "rate":
        columns, unit = ["Arm", "Items", "Success rate"], PERCENT
    arms = [(arm.name, arm.trials, unit.of(arm)) for arm in found.arms]
    return Table(columns, arms, f"{caption} Those here are each arm's alone.")


def _arms(found: Contrasted, names: Sequence[str]) -> Iterator[Panel]:
    """The arms' curves, if they have any, and the difference under them."""
    curves: list[Mark] = []
    for arm, name, colour in zip(found.arms, names, (BLUE, RED), strict=True):
        if arm.curve:
            at, p, low, high = zip(*arm.curve, strict=True)
            curves.append(Line(at, p, low=low, high=high, colour=colour, label=name))
            curves += [] if arm.value is None else [Guide(x=arm.value, colour=colour)]
    if curves and found.axis:
        yield Panel(Scale.of(found.axis), CHANCE, curves)
    marks: list[Mark] = [
        Points([found.difference], [0], low=[found.low], high=[found.high], across=True, colour=INK)
    ]
    if found.margin:
        marks.append(Guide(x=-found.margin, to=found.margin, colour=GREEN, label="margin"))
    unit = gap_unit(found.quantity, found.axis)
    scale = Scale(f"{' minus '.join(names)} ({unit.name})", unit)
    yield Panel(scale, Scale("", levels=("",)), [*marks, Guide(x=0)], height=0.8)


def _bands(found: Contrasted, names: Sequence[str]) -> Iterator[Panel]:
    """Both rates in each part of the axes, and the gaps under them."""
    bands = found.bands
    at = [band.at for band in bands]
    if found.axis and None not in at:
        scale = Scale.of(found.axis)
    else:
        at = list(range(len(bands)))
        scale = Scale("", levels=tuple(clipped_name(band.label, NAME) for band in bands))
    mark = Points if scale.levels else Line
    rates = [
        mark(at, [band.first for band in bands], marker="o", colour=BLUE, label=names[0]),
        mark(at, [band.second for band in bands], marker="o", colour=RED, label=names[1]),
    ]
    yield Panel(scale, CHANCE, rates, height=2.4)
    gap, low, high = zip(*((band.gap, band.low, band.high) for band in bands), strict=True)
    marks: list[Mark] = [Guide(y=0), Points(at, gap, low=low, high=high, colour=INK, label="gap")]
    if found.margin:
        marks.append(Guide(y=-found.margin, to=found.margin, colour=GREEN, label="margin"))
    yield Panel(scale, Scale("gap (points)", _GAP), marks, height=2.4)


def _within(lead: Lead) -> str:
    return "; ".join(
        f"{name} {(', ' if isinstance(ends[0], str) else ' to ').join(map(place, ends))}"
        for name, ends in lead.within.items()
    )


def _surface_tables(gaps: SurfaceGaps, names: Sequence[str]) -> list[Table]:
    leads = Table(
        ["Ahead", "Share", "Lies within", "Surest at", "Lead there, in points"],
        [(a.arm, f"{a.share:.0%}", _within(a), where(a.at), _GAP.of(a.gap)) for a in gaps.leads],
        "The region is what both studies could test. The band holds over all of it at once.",
    )
    thresholds = Table(
        ["Threshold along", "With", *names, "Difference"],
        [
            (
                pair.axis,
                where(pair.at),
                PLAIN.of(pair.first),
                PLAIN.of(pair.second),
                PLAIN.change.interval(pair.difference, pair.low, pair.high),
            )
            for pair in gaps.thresholds
        ],
        "Each of these intervals holds on its own. On a log axis a difference is in doublings.",
    )
    return [leads, thresholds]


def _maps(gaps: SurfaceGaps, names: Sequence[str]) -> Figure:
    scale = Scale(f"{' minus '.join(names)} (points)", _GAP)
    caption = "The gap in the probability of success, with a band that holds everywhere at once."
    if any(plane.y for plane in gaps.maps):
        caption = (
            f"The estimated gap in the probability of success. A plus marks where {names[0]} is "
            f"shown to lead, and a dot where {names[1]} is. The marks hold all at once."
        )
    return Figure(lambda: Chart([_map(m, scale) for m in gaps.maps], 3), gaps.sentence, caption)


def _map(plane: GapMap, scale: Scale) -> Panel:
    xs = np.array(places(plane.x, plane.xs))
    gap, low, high = (np.array(grid, float) for grid in (plane.gap, plane.low, plane.high))
    if not plane.y:
        gaps = Points(xs, gap[0], low=low[0], high=high[0])
        return Panel(Scale.of(plane.x), scale, [Guide(y=0), gaps])
    ys = np.array(places(plane.y, plane.ys))
    marks: list[Mark] = [Cells(xs, ys, gap, replace(scale, limits=(-1, 1)))]
    for ahead, marker in ((low > 0, "+"), (high < 0, ".")):
        rows, columns = np.nonzero(ahead)
        marks.append(Points(xs[columns], ys[rows], marker=marker, size=22, colour=INK))
    return Panel(Scale.of(plane.x), Scale.of(plane.y), marks, where(plane.at).replace(", ", "\n"))
