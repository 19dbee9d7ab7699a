"""A horizon or a score against the limit on a run's cost."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from adaptive.core.units import MINUTES, PERCENT, RATIO, Unit, share
from adaptive.kinds.horizon.fit.limits import ASSUMPTION
from adaptive.kinds.horizon.fit.results import LimitCurve
from adaptive.report.charts import CHANCE, NAME, Chart, Line, Panel, Scale
from adaptive.report.view import Figure, Note, Table, View
from adaptive.report.wording import clipped_name, count

MOST_PANELS = 48
_STATES = {True: "levelled off", False: "still rising", None: "unclear"}


class Measured(NamedTuple):
    """What is plotted against the limit, and the unit of its gain. One below `flat` is level."""

    scale: Scale
    gain: Unit
    flat: str


P50 = Measured(Scale("p50", MINUTES, log=True), replace(RATIO, ceiling=1e3), "×1.1")
SCORE = Measured(replace(CHANCE, label="score"), PERCENT.change, "one point")


def limit_view(
    curves: Mapping[str, LimitCurve],
    measured: Measured,
    cost_unit: str,
    confidence: float,
    notes: Sequence[str] = (),
) -> View:
    """Each agent's result at its highest limit, and what a doubling of the limit added."""
    what, limit = measured.scale.label, f"limit ({cost_unit})" if cost_unit else "limit"
    name, gain = f"{what}-by-limit", measured.gain
    rows = [
        (
            agent,
            curve.points[-1].limit,
            measured.scale.unit(curve.points[-1].value),
            gain(curve.gain),
            None if curve.gain is None else gain.span(curve.gain_low, curve.gain_high),
            _STATES[curve.levelled_off],
        )
        for agent, curve in curves.items()
    ]
    meaning = (
        "The gain is the mean over the last two doublings of the limit. An agent has levelled off "
        f"if the whole interval is below {measured.flat}. It is still rising if the last "
        f"doubling added more than that, and the interval shows a gain.\n{ASSUMPTION}"
    )
    records = [
        {"agent": agent} | {k: v if v is not None and math.isfinite(v) else None for k, v in point}
        for agent, curve in curves.items()
        for point in curve.points
    ]
    columns = ["agent", limit, what, "gain a doubling", f"{share(confidence)} interval", "curve"]
    caption = (
        f"The band is the {share(confidence)} interval. A curve ends at the agent's costliest run, "
        "or at the limit that was asked for. The table's CSV has every point."
    )
    caption += f" These are the first {MOST_PANELS} agents." * (len(curves) > MOST_PANELS)
    alt = f"Each agent's {what} against the limit on a run"
    figure = Figure(
        lambda: _chart(curves, Scale(limit, log=True), measured.scale), alt, caption, name
    )
    rising = sum(curve.levelled_off is False for curve in curves.values())
    return View(
        title=f"The {what} against the run limit",
        sentence=f"The {what} was still rising for {rising} of {count(len(curves), 'agent')}.",
        warnings=[Note("\n".join(notes))] if notes else [],
        figure=figure if curves else None,
        tables=[Table(columns, rows, meaning, name, records)],
    )


def _chart(curves: Mapping[str, LimitCurve], across: Scale, up: Scale) -> Chart:
    shown, panels = list(curves.items())[:MOST_PANELS], []
    if up.log:  # a bound can lie far away, and would squash the curves
        values = [p.value for _, curve in shown for p in curve.points if p.value] or [1.0]
        up = replace(up, limits=(min(values) / 3, max(values) * 3))
    for agent, curve in shown:
        at, value, low, high = zip(
            *((p.limit, p.value, p.low, p.high) for p in curve.points), strict=True
        )
        line = Line(at, value, low=low, high=high, marker="o")
        title = f"{clipped_name(agent, NAME)}\n{_STATES[curve.levelled_off]}"
        panels.append(Panel(across, up, [line], title, height=2.2))
    return Chart(panels, columns=3)
