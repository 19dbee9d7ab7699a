"""The studies of several subjects, side by side."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from adaptive.core.result import Result
from adaptive.core.units import share
from adaptive.report.answer import cost_unit, study_view
from adaptive.report.charts import CHANCE, COLOURS, NAME, Chart, Guide, Line, Panel, Row, forest
from adaptive.report.history import estimate_scale
from adaptive.report.output import StrPath
from adaptive.report.page import write_page
from adaptive.report.study import report_view
from adaptive.report.view import Figure, Note, Section, Table, View, merged
from adaptive.report.wording import clipped_name
from adaptive.study.study import Study


def intervals_figure(views: Mapping[str, View], results: Mapping[str, Result]) -> Figure | None:
    """Each subject's interval, where the studies share a scale."""
    scales = {(r.axis or r.estimand, r.unit, r.level) for r in results.values()}
    if len(scales) > 1 or all(result.value is None for result in results.values()):
        return None
    rows = [Row(name, own, colour) for (name, own), colour in zip(results.items(), cycle(COLOURS))]
    panel = forest(rows, estimate_scale(next(iter(views.values())).headline))
    return Figure(Chart([panel]), alt="Each subject's estimate and interval, on one scale.")


def curves_figure(views: Mapping[str, View]) -> Figure | None:
    """The subjects' curves in one panel, where each one's main figure is a curve on one axis."""
    marks: list[Line | Guide] = []
    scales = []
    for (name, view), colour in zip(views.items(), cycle(COLOURS)):
        if not (view.figure and isinstance(chart := view.figure.made(), Chart)):
            continue
        panel, *others = chart.panels
        if others or panel.y != CHANCE or not isinstance(curve := panel.marks[0], Line):
            return None
        scales.append(replace(panel.x, limits=None))
        marks.append(replace(curve, label=clipped_name(name, NAME), colour=colour))
    if len(set(scales)) != 1:
        return None
    alt = "Each subject's probability of success along the axis, with its band."
    return Figure(Chart([Panel(scales[0], CHANCE, marks)]), alt)


def joint_view(studies: Mapping[str, Study], title: str | None = None) -> View:
    """The subjects side by side, then each one's own report, folded. No trial is pooled."""
    results = {name: study.result() for name, study in studies.items()}
    views = {name: study_view(studies[name], result) for name, result in results.items()}
    rows = [
        (
            name,
            found.amount,
            found.span,
            share(r.confidence),
            r.verdict,
            r.trials,
            r.errors,
            cost_unit(r)(r.cost) if r.cost else None,
            r.stop_reason,
        )
        for name, r in results.items()
        if (found := views[name].headline)
    ]
    columns = ["Subject", "Estimate", "Interval", "Confidence", "Verdict", "Trials", "Errors"]
    caption = "Each interval holds on its own. An overlap does not show that two are equal."
    warnings = (f"{name}: {note.text}" for name, view in views.items() for note in view.warnings)
    intervals = intervals_figure(views, results)
    return View(
        title=title or f"{len(studies)} studies, side by side",
        sentence="\n".join(f"{name}: {view.sentence}" for name, view in views.items()),
        warnings=list(map(Note, merged(warnings))),
        figure=intervals,
        tables=[Table([*columns, "Cost", "Stop"], rows, caption).trimmed()],
        details=lambda: [
            Section("", [intervals and curves_figure(views)]),
            *(report_view(study).as_section(name, folded=True) for name, study in studies.items()),
        ],
    )


def write_joint_report(
    path: StrPath, studies: Mapping[str, Study], *, title: str | None = None
) -> Path:
    return write_page(path, joint_view(studies, title))
