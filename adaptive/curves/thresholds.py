"""The difference of two thresholds, by convolving their posteriors. All in positions on the axis.

The sequential interval is a normal-mixture confidence sequence (Robbins 1970, Annals of
Mathematical Statistics 41, 1397). The constants below are checked by the coverage that
`python -m benchmarks.audit contrast` measures.
"""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from adaptive.core.axis import Axis
from adaptive.core.interval import Interval
from adaptive.core.result import Estimate
from adaptive.core.stop import Stop
from adaptive.curves.threshold.measure import ThresholdMeasure
from adaptive.kinds.protocol import Measure
from adaptive.stats.arrays import Array

# A posterior is held as its quantiles at these normal scores.
SCORES = np.linspace(-6.0, 6.0, 61)
_MASS = np.exp(-(SCORES**2) / 2) / np.exp(-(SCORES**2) / 2).sum()
# The sequential interval is tightest for differences of about these shares of the axis's range.
_SCALES = np.array([1 / 4, 1 / 16, 1 / 64])
# The correlation of matched items counts as if this many unrelated pairs at the threshold had
# come first, and is capped: what the curve's shape leaves open, matching does not remove.
_UNRELATED_PAIRS = 20.0
_MAX_CORRELATION = 0.8
_FAR = 1e6  # this many ranges away stands for an open bound

# For each item, its position and its mean score.
Units = Mapping[Hashable, tuple[float, float]]


UNKNOWN = Interval(None, -math.inf, math.inf)


def posterior(measure: Measure, axis: Axis) -> Array:
    """Quantiles of a measure's threshold, at SCORES."""
    if isinstance(measure, ThresholdMeasure):
        return np.sort(measure.line.sign * measure.posterior.threshold(ndtr(SCORES)))
    return from_intervals(lambda confidence: measure.estimate(Stop(confidence=confidence)), axis)


def from_intervals(estimate: Callable[[float], Estimate], axis: Axis) -> Array:
    """The same, from a threshold's interval at any confidence.

    Past three standard errors the tails go on straight. An open bound opens the tail from the step
    before it. From two standard errors, two such tails would hold more than a 95% interval leaves
    out, so there is a step at 2.5.
    """
    low, high = (axis.position(end) for end in axis.bounds)
    far, steps = _FAR * (high - low or 1.0), np.array([0.01, 1.0, 2.0, 2.5, 3.0])
    estimates = [estimate(2 * ndtr(step) - 1) for step in steps]
    bounds = np.array([e.low for e in estimates[::-1]] + [e.high for e in estimates])
    with np.errstate(divide="ignore"):
        points = np.log2(bounds) if axis.scale == "log" else bounds
    points = np.sort(np.clip(points, low - far, high + far))
    points = np.r_[4 * points[0] - 3 * points[2], points, 4 * points[-1] - 3 * points[-3]]
    return np.interp(SCORES, np.r_[-6.0, -steps[::-1], steps, 6.0], points)


def deviation(quantiles: Array) -> float:
    """Half the central 68% interval: the standard deviation, for a normal posterior."""
    low, high = np.interp([-1, 1], SCORES, quantiles)
    return max(float(high - low) / 2, 1e-100)


def boundary(error: float, span: float, alpha: float) -> float:
    """How many standard errors make an interval that holds at every look at once.

    Robbins's (1970) normal mixture: with k = (scale / error)², the z at which the mean over
    the scales of exp(z² k / (2 + 2k)) / √(1 + k) reaches 1 / alpha.
    """
    k = (_SCALES * span / error) ** 2
    rate, start = k / (2 + 2 * k), np.log1p(k) / 2 + math.log(len(k) / alpha)
    most = math.sqrt((start / rate).min()) + 1e-9  # where one scale suffices alone
    return brentq(lambda z: np.exp(z * z * rate - start).sum() - 1, 0, most, xtol=1e-6)


def _quantile(first: Array, second: Array, score: float) -> float:
    """The quantile of first − second at a normal score, for independent posteriors."""
    if deviation(first) < deviation(second):  # sum over the narrower, so that the sum is smooth
        return -_quantile(second, first, -score)
    least, most = first[0] - second[-1], first[-1] - second[0]
    if most - least <= 0:
        return float(least)
    side, tail = (1.0 if score <= 0 else -1.0), ndtr(-abs(score))

    def excess(gap: float) -> float:
        scores = np.interp(gap + second, first, SCORES, left=-9, right=9)
        return math.log(_MASS @ ndtr(side * scores) / tail)

    room = 1e-6 * (most - least)
    return brentq(excess, least - room, most + room, xtol=1e-10 * (most - least))


def difference(
    first: Array,
    second: Array,
    axis: Axis,
    confidence: float,
    *,
    other: Axis | None = None,
    correlation: float = 0.0,
    sequential: bool = False,
) -> Interval[float | None]:
    """The first threshold minus the second, given their posteriors. `other` is the second's axis.

    A threshold that lies beyond the range counts as lying at its end, and opens the other bound.
    """
    ranges = [[own.position(bound) for bound in own.bounds] for own in (axis, other or axis)]
    span = max(end - start for start, end in ranges) or 1.0
    (first, one_side), (second, two_side) = map(_within, (first, second), ranges)
    if one_side and one_side == two_side:
        return UNKNOWN
    located = not (one_side or two_side)
    errors, value = (deviation(first), deviation(second)), _median(first) - _median(second)
    alone = math.hypot(*errors)
    shared = 2 * correlation * errors[0] * errors[1] / alone**2 if located else 0.0
    factor, alpha = math.sqrt(1 - shared), 1 - confidence
    # An arm at the range's end has next to no spread; the floor keeps the boundary finite.
    error = alone * factor if located else max(alone, _SCALES[-1] * span)
    z = float(-ndtri(alpha / 2))
    if sequential:
        # The posteriors' far tails hold flat curves, so the ordinary interval is what is stretched.
        factor *= boundary(error, span, alpha) / z
    low, high, far = -math.inf, math.inf, _FAR * span / 1e3
    if z < SCORES[-1]:
        least, most = (value + factor * (_quantile(first, second, s) - value) for s in (-z, z))
        low = min(least, value) if least > -far and one_side >= two_side else low
        high = max(most, value) if most < far and one_side <= two_side else high
    return Interval(value if located else None, low, high)


def _median(quantiles: Array) -> float:
    return float(quantiles[len(quantiles) // 2])


def _within(quantiles: Array, ends: Sequence[float]) -> tuple[Array, int]:
    """A posterior cut at the end that its median lies beyond, and which that is: -1, 0 or 1."""
    if _median(quantiles) > ends[1]:
        return np.minimum(quantiles, ends[1]), 1
    if _median(quantiles) < ends[0]:
        return np.maximum(quantiles, ends[0]), -1
    return quantiles, 0


def _influence(measure: ThresholdMeasure, units: Units) -> tuple[dict[Hashable, float], float]:
    """How far each item moves the threshold, up to a factor, and what the items are worth.

    It is the residual times its leverage on the intercept, in a logistic fit that is centred
    on the threshold.
    """
    position, score = np.array(list(units.values())).T
    position = measure.line.sign * position
    p = measure.posterior.mean(position)
    weight, offset = p * (1 - p), position - measure.posterior.focus.centre
    centre = weight @ offset / weight.sum()
    spread = weight @ (offset - centre) ** 2 / weight.sum() + measure.posterior.focus.spread**2
    moves = (score - p) * (1 - centre * (offset - centre) / spread)
    return dict(zip(units, moves.tolist(), strict=True)), 4 * float(weight.sum())


def matching(arms: Sequence[ThresholdMeasure], units: Sequence[Units]) -> float:
    """The correlation that shared items give two thresholds' errors (a sandwich estimate)."""
    shared = [key for key in units[0] if key in units[1]]
    if not shared:
        return 0.0
    (first, worth), (second, other) = map(_influence, arms, units)
    size = math.sqrt(sum(u * u for u in first.values()) * sum(u * u for u in second.values()))
    raw = sum(first[key] * second[key] for key in shared) / (size or 1.0)
    worth = min(worth, other)
    return min(raw * worth / (worth + _UNRELATED_PAIRS), _MAX_CORRELATION)
