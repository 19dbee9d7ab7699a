"""The difference between two success rates, with intervals for one look or for every look.

Paired scores get a betting confidence sequence (see stats/betting.py), or the adjusted Wald
interval of Bonett and Price (2012, Journal of Educational and Behavioral Statistics 37, 479).
Separate samples get that of Agresti and Caffo (2000, The American Statistician 54, 280).
"""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from adaptive.core.interval import Interval
from adaptive.stats.arrays import Array
from adaptive.stats.betting import Stakes, lower_bound
from adaptive.stats.rates import design_effect

# Gaps are counted at these values, shifted to [0, 1]. One between two of them is split in
# proportion. The log is concave, so that can only lower the wealth, and the bound stays valid.
_VALUES = np.linspace(0.0, 1.0, 41)
# Shares of the largest safe stake, equally likely. The best is the true gap over the variance of
# a pair: small for unrelated arms, and near 1 for arms that nearly always agree. They affect the
# width only, which `python -m benchmarks.validity rates` measures.
_STAKES = Stakes.between(0.02, 0.98, 16)


def _lower_bound(counts: Array, alpha: float) -> float:
    return lower_bound(_VALUES[counts > 0], counts[counts > 0], alpha, _STAKES)


class Dependence(NamedTuple):
    """The factor by which families raise a mean's variance, and its degrees of freedom then."""

    inflation: float = 1.0
    freedom: float = math.inf


INDEPENDENT = Dependence()


def dependence(values: Sequence[float], families: Sequence[Hashable]) -> Dependence:
    """Families of unequal size count as fewer: (Σ n)² / Σ n² (Kish 1965)."""
    index: dict[Hashable, int] = {}
    clusters = np.array([index.setdefault(family, len(index)) for family in families], np.intp)
    if len(index) == len(values):
        return INDEPENDENT
    effective = len(values) ** 2 / float((np.bincount(clusters) ** 2).sum())
    residuals = np.subtract(values, np.mean(values))
    return Dependence(design_effect(residuals, clusters), max(effective - 1, 1.0))


class Pairs:
    """Scores of two arms on the same items, each item a fresh draw."""

    def __init__(self) -> None:
        self.count = 0
        self.scores: list[tuple[float, float]] = []
        self.totals = [0.0, 0.0]
        self._squares = 0.0
        self._counts = np.zeros(len(_VALUES))
        self._known: dict[float, Interval[float | None]] = {}

    def add(self, first: float, second: float) -> None:
        self.count += 1
        self.scores.append((first, second))
        self.totals = [self.totals[0] + first, self.totals[1] + second]
        self._squares += (first - second) ** 2
        place = (first - second + 1) / 2 * (len(_VALUES) - 1)
        self._counts += np.maximum(1 - np.abs(np.arange(len(_VALUES)) - place), 0)
        self._known = {}

    def sequential(self, alpha: float) -> Interval[float | None]:
        """The mean gap, with bounds that hold at every count at once."""
        if not self.count:
            return Interval(None, -1.0, 1.0)
        if alpha not in self._known:
            self._known[alpha] = Interval(
                (self.totals[0] - self.totals[1]) / self.count,
                2 * _lower_bound(self._counts, alpha / 2) - 1,
                1 - 2 * _lower_bound(self._counts[::-1], alpha / 2),
            )
        return self._known[alpha]

    def fixed(self, alpha: float, clustering: Dependence = INDEPENDENT) -> Interval[float | None]:
        """The mean gap, for one look: Bonett and Price's (2012) interval, with Student's t.

        It is Wald's interval after adding one pair that each arm wins.
        """
        if not self.count:
            return Interval(None, -1.0, 1.0)
        total, count = self.totals[0] - self.totals[1], self.count + 2
        variance = ((self._squares + 2) / count - (total / count) ** 2) / count
        half = stdtrit(min(count - 1, clustering.freedom), 1 - alpha / 2) * math.sqrt(
            variance * clustering.inflation
        )
        return _around(total / self.count, total / count, half)


def paired(
    first: Sequence[float],
    second: Sequence[float],
    alpha: float,
    clustering: Dependence,
    sequential: bool,
) -> tuple[Pairs, Interval[float | None]]:
    """The pairs of two lists of scores, and their mean gap."""
    pairs = Pairs()
    for one, two in zip(first, second, strict=True):
        pairs.add(one, two)
    fixed = pairs.fixed(alpha, clustering)
    if not sequential:
        return pairs, fixed
    # The bets know no families, so their bounds are stretched as families stretch one look.
    value, low, high = pairs.sequential(alpha)
    assert value is not None
    stretch = math.sqrt(clustering.inflation)
    low, high = (value + stretch * (bound - value) for bound in (low, high))
    return pairs, Interval(value, max(min(low, fixed.low), -1.0), min(max(high, fixed.high), 1.0))


def stratified(
    gaps: Array,
    weights: Array,
    strata: Sequence[Hashable],
    clusters: Sequence[Hashable],
    alpha: float,
) -> Interval[float | None]:
    """The weighted mean gap over fixed strata, for one look, after Bonett and Price (2012).

    The two added pairs have the weight of a typical one. Each gap varies about its stratum's mean,
    and the degrees of freedom are Satterthwaite's (1946) for equal variances.
    """
    index: dict[Hashable, int] = {}
    part = np.array([index.setdefault(name, len(index)) for name in strata], np.intp)
    sizes, value = np.bincount(part)[part], float(np.average(gaps, weights=weights))
    centres = np.where(sizes > 1, np.bincount(part, gaps)[part] / sizes, value)
    residuals = weights * (gaps - centres) * np.sqrt(sizes / np.maximum(sizes - 1, 1))
    typical = float(weights @ weights / weights.sum())
    total, clustering = weights.sum() + 2 * typical, dependence(residuals.tolist(), clusters)
    error = math.sqrt((residuals @ residuals + 2 * typical**2) * clustering.inflation) / total
    shares = np.bincount(part, weights**2) / (weights @ weights)
    freedom = 1 / float((shares**2 / np.maximum(np.bincount(part) - 1, 1)).sum())
    half = stdtrit(min(freedom, clustering.freedom), 1 - alpha / 2) * error
    return _around(value, float(weights @ gaps / total), half)


def unmatched(
    first: Sequence[float],
    second: Sequence[float],
    alpha: float,
    clustering: Sequence[Dependence] = (INDEPENDENT, INDEPENDENT),
) -> Interval[float | None]:
    """The gap between two separate samples, after adding a pass and a fail to each.

    For passes and fails it is Agresti and Caffo's (2000) interval, with Student's t.
    """
    one, two = (np.array([*scores, 0.0, 1.0]) for scores in (first, second))
    error = math.sqrt(
        sum(
            own.var() / len(own) * d.inflation
            for own, d in zip((one, two), clustering, strict=True)
        )
    )
    freedom = min(len(one) + len(two) - 2, *(d.freedom for d in clustering))
    half = stdtrit(freedom, 1 - alpha / 2) * error
    return _around(float(np.mean(first) - np.mean(second)), one.mean() - two.mean(), half)


def _around(value: float, centre: float, half: float) -> Interval[float | None]:
    low, high = max(centre - half, -1.0), min(centre + half, 1.0)
    return Interval(value, float(min(low, value)), float(max(high, value)))


def largest(gaps: Sequence[Interval[float | None]]) -> Interval[float | None]:
    """The size of the largest gap, from bounds that hold for all of them at once.

    Its value is that of the clearest gap: the largest estimate would be the noisiest one's.
    """
    low = max(max(gap.low, -gap.high, 0.0) for gap in gaps)
    high = max(max(gap.high, -gap.low) for gap in gaps)
    seen = [(abs(g.value) / (g.high - g.low), abs(g.value)) for g in gaps if g.value is not None]
    return Interval(max(max(seen)[1], low) if seen else None, low, high)
