"""A judge's own rate and its errors, where a study's trials are true labels of its verdicts.

The rate of false passes is A / (A + B), where A is the weight of the wrong replies that the judge
passed and B that of those it failed. A rate r is plausible if the design-based interval of the one
sum (1 − r) A − r B holds 0 (Fieller, 1954). False fails are the same among the right replies.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.optimize import brentq

from adaptive.core.interval import Interval
from adaptive.kinds.score.summary import JudgeRates
from adaptive.pools.settings import Judged
from adaptive.stats.arrays import Array

_TINY = 1e-9


def judge_rates(
    judge: Judged, weights: Array, of_sum: Callable[[Array], Interval[float]]
) -> JudgeRates:
    """`of_sum` estimates the sum of the true scores with any weights."""
    verdicts = np.array(judge.values, float)
    weights, verdicts = weights * ~np.isnan(verdicts), np.nan_to_num(verdicts)
    passed, failed = weights * verdicts, weights * (1 - verdicts)

    def of_wrong(own: Array) -> Interval[float]:
        value, high, low = (float(own.sum()) - each for each in of_sum(own))
        return Interval(value, low, high)

    return JudgeRates(
        name=judge.name,
        verdicts=len(judge.values) - judge.values.count(None),
        rate=passed.sum() / max(weights.sum(), _TINY),
        false_pass=_share(passed, failed, of_wrong),
        false_fail=_share(failed, passed, of_sum),
    )


def _share(
    part: Array, rest: Array, of_sum: Callable[[Array], Interval[float]]
) -> Interval[float | None]:
    """of_sum(part) / of_sum(part + rest). It has no value if that whole is estimated at 0."""

    @cache
    def excess(rate: float) -> Interval[float]:
        return of_sum((1 - rate) * part - rate * rest)

    own, other = excess(0.0), excess(1.0)
    low, high = 0.0, 1.0
    if own.low > _TINY:
        low = brentq(lambda rate: excess(rate).low - _TINY, 0, 1, xtol=1e-5)
    if other.high < -_TINY:
        high = brentq(lambda rate: excess(rate).high + _TINY, 0, 1, xtol=1e-5)
    if (whole := own.value - other.value) < _TINY:
        return Interval(None, low, high)
    value = min(max(own.value / whole, 0.0), 1.0)
    return Interval(value, min(low, value), max(high, value))
