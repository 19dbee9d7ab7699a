"""A surface's answer in sentences."""

import math
from collections.abc import Iterator

from adaptive.core.result import Result
from adaptive.core.units import PERCENT, Unit, number, place, share, where
from adaptive.curves.surface.summary import summary_of
from adaptive.report.answer import decision
from adaptive.report.surfaces import bounded
from adaptive.report.wording import count, sentences
from adaptive.stats.surface.peaks import PeakEstimate
from adaptive.study.study import Study

_LEVELS_NAMED = 6  # an axis with more levels is left to the report's table
_VERDICTS = {"matters": "Clear effect", "no effect": "No effect", "not seen": "No effect seen"}


def sentence(study: Study, result: Result, unit: Unit) -> str:
    """What the target asked for, then which axes matter."""
    summary = summary_of(result)
    for bound in summary.never_seen:
        if bound.region == "everywhere":
            return (
                f"Never seen in {count(bound.trials, 'trial')}: over the contexts tried, the "
                f"probability is below {PERCENT(bound.below)} "
                f"({share(result.confidence)} confidence)."
            )
    if summary.peak:
        parts = [_peak(result, summary.peak, unit)]
    elif result.target == "surface" and any(effect.levels for effect in summary.effects):
        parts = list(_levels(result))
    else:
        parts = list(_curve(result, unit))
    parts.append(decision(study, result, unit))
    for verdict, words in _VERDICTS.items() if len(study.design.axes) > 1 else ():
        if names := [e.axis for e in summary.effects if e.verdict == verdict]:
            parts.append(f"{words}: {', '.join(names)}.")
    return sentences(*parts)


def _peak(result: Result, peak: PeakEstimate, unit: Unit) -> str:
    p = PERCENT.interval(peak.probability.p, peak.probability.low, peak.probability.high)
    text = f"The probability is highest at {where(peak.at)}, where it is {p}."
    if result.value is None:
        challengers = ", ".join(map(place, peak.ranges[str(result.axis)]))
        return f"{text} The best {result.axis} is among: {challengers}."
    interval = unit.span(result.low, result.high)
    return f"{text} The {share(result.confidence)} interval for {result.axis} is {interval}."


def _levels(result: Result) -> Iterator[str]:
    """The mean probability at each level of the axes that matter, else of the first axis."""
    effects = [effect for effect in summary_of(result).effects if effect.levels]
    for effect in [e for e in effects if e.verdict == "matters"] or effects[:1]:
        if len(effect.levels) <= _LEVELS_NAMED:
            means = (f"{level} {PERCENT.of(p)}" for level, p in effect.levels.items())
            yield f"Probability by {effect.axis}: {', '.join(means)}."


def _curve(result: Result, unit: Unit) -> Iterator[str]:
    if (curve := summary_of(result).curves.get(str(result.axis))) is None:
        yield from _levels(result)
        return
    level, confidence = share(result.level), share(result.confidence)
    start = f"With {where(curve.at)}, the" if curve.at else "The"
    moves = [
        f"{'falls below' if c.direction == 'falling' else 'rises above'} {level} at "
        f"{result.axis} = {place(c.at)} ({confidence} interval {bounded(c, unit)}"
        f"{'; extrapolated' if c.extrapolated else ''})"
        for c in curve.crossings
    ]
    if moves:
        yield f"{start} probability {', and '.join(moves)}."
        if result.value is None and isinstance(curve.crossings[0].at, float):
            yield "The line that the estimand names was not seen to cross, so another is shown."
    else:
        yield f"{start} probability was not seen to cross {level} along {result.axis}."
        if (ends := curve.threshold).high == math.inf and ends.low not in (0, -math.inf):
            yield f"The threshold is above {number(ends.low)} ({confidence} confidence)."
        elif ends.high < math.inf:
            yield f"The threshold is below {number(ends.high)} ({confidence} confidence)."
    for peak in curve.peaks:
        p = PERCENT.interval(peak.p, peak.p_low, peak.p_high)
        yield f"It peaks at {place(peak.at)} ({bounded(peak, unit)}), where it is {p}."
