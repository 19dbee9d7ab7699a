"""A judge's error rates, and a threshold or a score with and without them."""

from adaptive.core.result import Result
from adaptive.core.units import PERCENT, PLAIN, place, share, where
from adaptive.kinds.judge.check import JudgeCheck
from adaptive.kinds.judge.surface import CorrectedSurface
from adaptive.report.answer import headline_of
from adaptive.report.charts import Chart
from adaptive.report.surfaces import bounded, heat_maps, map_caption, slice_panel
from adaptive.report.view import Figure, Table, View
from adaptive.study.study import Study


def study_view(study: Study, result: Result) -> View:
    return View(headline=headline_of(result, PERCENT, "Error rate"))


def view(found: JudgeCheck) -> View:
    bounds = f"{share(found.confidence)} interval"
    rows = [
        (name, kind.errors, kind.replies, PERCENT.of(kind.rate), kind.slope and f"{kind.slope:.2f}")
        for name, kind in (("false pass", found.false_pass), ("false fail", found.false_fail))
    ]
    step = "doubling" if found.scale == "log" else "unit"
    caption = f"The trend is in log odds for each {step} of {found.axis}." if found.axis else ""
    tables = [Table(["Error", "Count", "Replies", f"Rate ({bounds})", "Trend"], rows, caption)]
    if found.judged and found.corrected:
        unit = PERCENT if found.quantity == "score" else PLAIN
        both = [("as judged", unit.of(found.judged)), ("corrected", unit.of(found.corrected))]
        tables.append(Table([found.quantity.title(), f"Estimate ({bounds})"], both))
    if not (surface := found.surface):
        return View(tables=tables)
    return View(
        figure=_figure(surface, found.confidence), tables=[*tables, _lines(surface, bounds)]
    )


def _lines(surface: CorrectedSurface, bounds: str) -> Table:
    rows = [
        (
            line.axis,
            where(line.at),
            PLAIN.of(line.judged),
            PLAIN.of(line.corrected),
            "; ".join(f"{place(c.at)} ({bounded(c)})" for c in line.crossings[1:]),
        )
        for line in surface.thresholds
        if len(surface.axes) > 1 or line.crossings[1:]
    ]
    columns = ["Along", "With", "As judged", f"Corrected ({bounds})", "Later crossings"]
    return Table(columns, rows)


def _figure(surface: CorrectedSurface, confidence: float) -> Figure:
    alt = "The probability of true success, corrected for the judge."
    if curve := surface.curve:
        panel = slice_panel(surface.axes[0], curve, surface.level)
        return Figure(Chart([panel]), alt, f"{alt} Its band is at {share(confidence)}.")
    caption = f"{alt} {map_caption(surface.level, confidence)}"
    return Figure(lambda: heat_maps(surface.maps, surface.axes, surface.level), alt, caption)
