"""What a study's own records show: its trials, its curve, and how its interval narrowed."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from adaptive.core.result import Prediction, Result
from adaptive.core.units import PLAIN, Quantity, share
from adaptive.ledger.summary import Progress
from adaptive.report.answer import cost_unit, measured_axis
from adaptive.report.charts import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    RED,
    Chart,
    Line,
    Panel,
    Points,
    Scale,
    places,
)
from adaptive.report.trials import verdict
from adaptive.report.view import Figure
from adaptive.study.study import Study

DOTS = "A grey dot is the mean score of the trials there; more trials make it larger."
_BINS = 24  # more distinct values than this are grouped
_MARKS = {
    "success": ("o", BLUE),
    "failure": ("x", RED),
    "partial": ("d", ORANGE),
    "error": ("+", GREY),
}


def observed(study: Study) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.intp]]:
    """For each group of scored trials: its mean position, mean score and size."""
    axis = study.design.axes[0]
    scored = [record for record in study.records if record.outcome.score is not None]
    positions = np.array([axis.position(r.trial.context[axis.name]) for r in scored])
    scores = np.array([r.outcome.score for r in scored], float)
    keys = positions
    if len(set(positions)) > _BINS:
        keys = np.digitize(positions, np.histogram_bin_edges(positions, _BINS)[1:-1])
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    return np.bincount(group, positions) / sizes, np.bincount(group, scores) / sizes, sizes


def trial_dots(study: Study) -> Points:
    """The mean scores along the study's one axis, which `DOTS` explains."""
    positions, rates, sizes = observed(study)
    values = [study.design.axes[0].value(position) for position in positions]
    area = 10 + 200 * sizes / max(20, sizes.max())
    return Points(values, rates, size=area, colour=INK, faint=True, label="trials")


def predicted(values: Sequence[float], curve: Sequence[Prediction], label: str) -> Line:
    """A probability and its band, at each of `values`."""
    p, low, high, beyond = zip(*((c.p, c.low, c.high, c.extrapolated) for c in curve), strict=True)
    return Line(values, p, low=low, high=high, extrapolated=beyond, label=label)


def crossing(value: float | None, low: object, high: object, level: float, label: str) -> Points:
    """Where a curve crosses its level, with the interval along the axis."""
    return Points(
        [value], [level], low=[low], high=[high], across=True, marker="D", colour=RED, label=label
    )


def track_figure(study: Study) -> Figure:
    """Each trial's place on each axis, in the order told."""

    def chart() -> Chart:
        records, panels = study.records, []
        kinds = np.array([verdict(record.outcome) for record in records])
        order = np.arange(1, len(records) + 1)
        size = 16 if len(records) < 500 else 6
        for axis in study.design.axes:
            heights = np.array(places(axis, [r.trial.context[axis.name] for r in records]))
            marks = [
                Points(order[own], heights[own], size=size, marker=shape, colour=colour, label=name)
                for name, (shape, colour) in _MARKS.items()
                if (own := kinds == name).any()
            ]
            panels.append(Panel(Scale("trial", integer=True), Scale.of(axis), marks, height=2.0))
        return Chart(panels)

    return Figure(chart, alt="Where each trial was put, in order, marked by its outcome.")


def estimate_scale(found: Quantity | None) -> Scale:
    """The scale on which a study's estimate is plotted."""
    assert found is not None
    name, unit = found.name.lower(), found.unit
    return Scale(f"{name} ({unit.name})" if unit.name else name, unit, log=unit.log)


def interval_figure(
    study: Study, result: Result, scale: Scale, track: Sequence[Progress] = ()
) -> Figure | None:
    """The estimate and its interval against the spend, or None where there never was one."""
    track = [point for point in track or study.track() if point.trials]
    ends = [end for point in track for end in (point.estimate.low, point.estimate.high)]
    if len(track) < 2 or len(set(map(scale.unit.closed, ends)) - {None}) < 2:
        return None
    bounds = np.reshape(ends, (-1, 2))
    if (axis := measured_axis(study, result)) and axis.numeric:
        # Early bounds lie far outside the axis and would squash the rest, so they are left open.
        reach = [*axis.bounds, *(end for end in ends[-2:] if scale.unit.closed(end) is not None)]
        bounds = np.where(bounds < min(reach), -np.inf, bounds)
        bounds = np.where(bounds > max(reach), np.inf, bounds)
    priced, unit = track[-1].cost > 0, cost_unit(result)
    spend = Scale("trials", PLAIN, integer=True)
    if priced:
        spend = Scale(f"cost ({name})" if (name := result.identity.cost_unit) else "cost", unit)
    line = Line(
        [point.cost if priced else point.trials for point in track],
        [point.estimate.value for point in track],
        low=bounds[:, 0],
        high=bounds[:, 1],
        label=f"estimate and {share(result.confidence)} interval",
    )
    return Figure(
        Chart([Panel(spend, scale, [line], height=2.7)]),
        alt=f"The estimate and its interval against the {'cost' if priced else 'trials'} so far.",
        caption="Where the band touches the frame, the interval is open or reaches past the plot.",
    )
