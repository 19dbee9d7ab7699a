"""Sensitivity and criterion, overall and along the axis."""

import math

from adaptive.core.units import PERCENT, number, share
from adaptive.evidence.detection import Detection, DetectionBand, Rates
from adaptive.report.charts import Chart, Guide, Panel, Scale, intervals
from adaptive.report.view import Figure, Table, View


def view(found: Detection) -> View:
    return View(figure=_figure(found), tables=[_table(found)])


def _figure(found: Detection) -> Figure | None:
    bands = [band for band in found.bands if band.sensitivity]
    if len(bands) < 2:
        return None
    at, axis = [_middle(b, found) for b in bands], Scale(found.axis or "", log=found.scale == "log")
    panels = [
        Panel(axis, Scale(label), [Guide(y=0), intervals(at, [getattr(b, name) for b in bands])])
        for name, label in (("sensitivity", "sensitivity d′"), ("criterion", "criterion c"))
    ]
    caption = "A c below 0 is a lean towards answering. An open bound runs to the frame."
    return Figure(Chart(panels, 2), "d′ and c along the axis, with intervals.", caption)


def _middle(band: DetectionBand, found: Detection) -> float:
    return math.sqrt(band.start * band.end) if found.scale == "log" else (band.start + band.end) / 2


def _row(name: str, rates: Rates) -> list[object]:
    shares = [rate and PERCENT(rate.value) for rate in (rates.hit_rate, rates.false_alarm_rate)]
    indices = [index and f"{index:.2f}" for index in (rates.sensitivity, rates.criterion)]
    trials = rates.signal_trials + rates.noise_trials
    return [name + "*" * rates.adjusted, trials, *shares, *indices]


def _table(found: Detection) -> Table:
    rows = [_row("all", found.overall)] + [
        _row(" to ".join(dict.fromkeys(map(number, (band.start, band.end)))), band)
        for band in found.bands
    ]
    caption = f"Intervals are {share(found.confidence)}."
    if any(rates.adjusted for rates in (found.overall, *found.bands)):
        caption += " * A rate is 0 or 1, so d′ and c are adjusted and a bound is open."
    if found.sensitivity_slope and found.criterion_slope:
        step = "doubling" if found.scale == "log" else "unit"
        caption += (
            f" For each {step} of {found.axis}, d′ changes by {found.sensitivity_slope:.2g} "
            f"and c by {found.criterion_slope:.2g}."
        )
    columns = [found.axis or "Group", "Trials", "Hits", "False alarms", "d′", "c"]
    return Table(columns, rows, caption)
