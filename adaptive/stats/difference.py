"""Differences between independent estimates, from their own intervals."""

import math

from scipy.special import ndtri

from adaptive.core.interval import Interval
from adaptive.stats.rates import weighted_sum


def difference(new: Interval[float | None], old: Interval[float | None]) -> Interval[float | None]:
    """`new` less `old`. Where either has no value, the bounds are those of the worst case."""
    if new.value is None or old.value is None:
        return Interval(None, new.low - old.high, new.high - old.low)
    return weighted_sum([(1, Interval(*new)), (-1, Interval(*old))])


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
