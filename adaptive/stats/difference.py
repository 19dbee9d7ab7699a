"""The interval of a difference between two independent estimates, from their own intervals.

This is the method of variance estimates recovery (MOVER; Donner and Zou, 2012), which Newcombe
calls "square and add". Each bound uses the distances on its own side, so skewed intervals keep
their skew.
"""

import math

from scipy.special import ndtri

from adaptive.core.interval import Interval


def difference(new: Interval[float | None], old: Interval[float | None]) -> Interval[float | None]:
    """`new` less `old`. Where either has no value, the bounds are those of the worst case."""
    if new.value is None or old.value is None:
        return Interval(None, new.low - old.high, new.high - old.low)
    value = new.value - old.value
    return Interval(
        value,
        value - math.hypot(new.value - new.low, old.high - old.value),
        value + math.hypot(new.high - new.value, old.value - old.low),
    )


def with_luck(
    estimate: Interval[float | None], variance: float, confidence: float
) -> Interval[float | None]:
    """The interval, widened for an independent normal error such as the luck of a run."""
    half = float(ndtri((1 + confidence) / 2)) * math.sqrt(variance)
    return difference(estimate, Interval(0.0, -half, half)) if half else estimate


def positions(value: float | None, low: float, high: float, *, log: bool) -> Interval[float | None]:
    """An estimate in the units of its width: doublings on a log scale."""

    def position(number: float) -> float:
        return number if not log else math.log2(number) if number > 0 else -math.inf

    return Interval(None if value is None else position(value), position(low), position(high))
