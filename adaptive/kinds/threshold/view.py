"""A threshold in a sentence, and its curve."""

from collections.abc import Iterator

import numpy as np

from adaptive.core.axis import Axis
from adaptive.core.result import Result
from adaptive.core.units import along, number, share
from adaptive.report.answer import decision, estimate, headline_of
from adaptive.report.charts import CHANCE, Chart, Guide, Mark, Panel, Scale
from adaptive.report.history import DOTS, crossing, predicted, trial_dots
from adaptive.report.view import Figure, View
from adaptive.report.wording import sentences
from adaptive.study.study import Study

_POINTS = 49  # along the curve


def study_view(study: Study, result: Result) -> View:
    axis, name = study.design.axes[0], f"{share(result.level)} threshold"
    found = headline_of(result, along(axis), name)
    if result.decision and study.stop.width is None:  # a gate's trials do not place the threshold
        sentence = decision(study, result, found.unit, f"the {name}")
    else:
        name += f" of {axis.name}" * (axis.unit not in ("", axis.name))
        parts = estimate(result, found, f"The {name}"), _caveat(result)
        sentence = sentences(*parts, decision(study, result, found.unit))
    figure = Figure(
        lambda: _chart(study, result),
        alt=f"The probability of success against {axis.name}, with the trials' mean scores. "
        f"The threshold's interval is {found.span}.",
        caption=f"{DOTS} A dashed curve is extrapolated.",
    )
    return View(sentence=sentence, headline=found, figure=figure, notes=list(_notes(study, result)))


def _caveat(result: Result) -> str | None:
    """Says so where the estimate is only the middle of a range that the trials cannot narrow."""
    states = {check.name: check.state for check in result.health}
    if result.value is None:
        return None
    if states.get("along_level") == "warning":
        reason = f"Success stays near {share(result.level)} across that range"
    elif states.get("flat", "clear") != "clear":
        reason = f"The trials do not show that success changes with {result.axis}"
    else:
        return None
    return f"{reason}, so quote the range and not the estimate."


def _notes(study: Study, result: Result) -> Iterator[str]:
    axis = study.design.axes[0]
    if result.slope is not None:
        step = "doubling" if axis.scale == "log" else "unit"
        yield (
            f"At the threshold, the log odds of success change by {number(result.slope, 2)} "
            f"for each {step} of {axis.name}."
        )
    if prior := study.design.prior:
        yield (
            f"The study in {prior.source} said where to look, and what shape and costs to expect. "
            "Its trials are not evidence about this threshold."
        )
    if result.reversal_mean is not None:
        yield f"The staircase's mean over its reversals is {number(result.reversal_mean)}."


def _grid(axis: Axis, result: Result) -> list[float]:
    """Values across the axis, and more across a narrow interval, where a steep curve turns."""
    low, high = axis.bounds
    ranges = [(low, high)]
    width = axis.position(high) - axis.position(low)
    if low <= result.low < result.high <= high and result.width < 4 * width / _POINTS:
        ranges.append((result.low, result.high))
    positions = [np.linspace(axis.position(a), axis.position(b), _POINTS) for a, b in ranges]
    return [axis.value(position) for position in np.unique(positions)]


def _chart(study: Study, result: Result) -> Chart:
    axis = study.design.axes[0]
    values, label = _grid(axis, result), f"curve and {share(result.confidence)} band"
    curve = predicted(values, [study.predict({axis.name: value}) for value in values], label)
    marks: list[Mark] = [curve, Guide(y=result.level), trial_dots(study)]
    if result.value is not None:
        marks.append(crossing(result.value, result.low, result.high, result.level, "threshold"))
    return Chart([Panel(Scale.of(axis), CHANCE, marks)])
