"""Intervals for rates, for their sums, and for their trend along an axis."""

import math
from collections.abc import Iterable
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from adaptive.core.interval import Interval
from adaptive.stats.arrays import Floats
from adaptive.stats.regression import Link, fit_binomial, information

# The prior standard deviation of a slope, in log odds for one standard deviation of its column.
# It matters only where the data hold almost no errors, and so cannot show a slope.
_SLOPE_PRIOR = 2.5


def rate(hits: float, count: float, tail: float) -> Interval[float]:
    """A rate and its mid-p interval (Lancaster, 1961), which leaves out `tail` on each side."""

    def lowest(k: float) -> float:
        def excess(p: float) -> float:
            more = special.betainc(k + 1, count - k, p) if k < count else 0.0
            return float(special.betainc(k, count - k + 1, p) + more) / 2 - tail

        return float(optimize.brentq(excess, 0.0, 1.0)) if k > 0 else 0.0

    return Interval(hits / count, lowest(hits), 1 - lowest(count - hits))


def proportion(total: float, count: float, confidence: float) -> Interval[float | None]:
    """A rate and its exact (Clopper–Pearson) interval. The counts need not be whole numbers."""
    tail, rest = (1 - confidence) / 2, count - total
    low = special.betaincinv(total, rest + 1, tail) if total > 1e-9 else 0.0
    high = special.betaincinv(total + 1, rest, 1 - tail) if rest > 1e-9 else 1.0
    return Interval(total / count if count else None, float(low), float(high))


def weighted_sum(parts: Iterable[tuple[float, Interval[float]]]) -> Interval[float]:
    """Σ weight × part for independent parts, by the method of variance estimates recovery.

    On each side, the parts' distances to their bounds add in quadrature (MOVER: Zou and Donner
    2008, Statistics in Medicine 27, 1693).
    """
    total = below = above = 0.0
    for weight, (value, low, high) in parts:
        down, up = (value - low, high - value) if weight > 0 else (high - value, value - low)
        total += weight * value
        below, above = math.hypot(below, weight * down), math.hypot(above, weight * up)
    return Interval(total, total - below, total + above)


def design_effect(residuals: Floats, clusters: NDArray[np.intp] | None) -> float:
    """How many times repeats of an item raise the variance of a mean (Kish, 1965); at least 1."""
    if clusters is None or not (alone := residuals @ residuals) > 1e-9:
        return 1.0
    if (count := len(np.unique(clusters))) < 2:
        return float(len(residuals))
    sums = np.bincount(clusters, residuals)
    return max(1.0, float(sums @ sums / alone) * count / (count - 1) * (1 - 1 / len(residuals)))


def observed_rate(
    events: NDArray[np.bool_], clusters: NDArray[np.intp], tail: float
) -> tuple[float, float]:
    """The events and trials that these rows are worth, given repeats of an item.

    Where all rows agree, nothing shows how alike repeats are, so each item counts once. Otherwise
    that is estimated, which costs as much as Student's t does (Korn and Graubard, 1998).
    """
    share, items = float(events.mean()), len(np.unique(clusters))
    count = float(items)
    if 0 < share < 1 and 1 < items < len(events):
        t_penalty = float(special.stdtrit(items - 1, tail) / special.ndtri(tail)) ** 2
        effect = design_effect(events.astype(float) - share, clusters)
        count = max(count, len(events) / effect / t_penalty)
    return share * count, count


def regress(
    columns: Floats,
    events: NDArray[np.bool_],
    link: Literal["logit", "probit"],
    clusters: NDArray[np.intp] | None = None,
) -> tuple[Floats, Floats]:
    """Coefficients, the intercept first, and their covariance, for (rows, k) `columns`.

    Each row gets half its leverage as extra success and failure, which for the logit is Firth's
    (1993) correction. So the fit is finite even when every row agrees.
    """
    centre = columns.mean(axis=0)
    design = np.column_stack([np.ones(len(events)), columns - centre])
    ridge = np.array([0.0, *np.maximum(columns.var(axis=0), 1e-12) / _SLOPE_PRIOR**2])
    curve, beta = Link("logistic" if link == "logit" else link), np.zeros(design.shape[1])
    for _ in range(200):
        p, q, density = curve.parts(design @ beta)
        weights = density**2 / (p * q)
        covariance = np.linalg.inv(information(design, weights, ridge))
        leverage = weights * ((design @ covariance) * design).sum(axis=1)
        scores, before = (events + leverage / 2) / (1 + leverage), beta
        beta = fit_binomial(design, scores, 1 + leverage, ridge, link=curve, start=beta)
        if np.abs(design @ (beta - before)).max() < 1e-7:
            break
    back = np.eye(len(beta))
    back[0, 1:] = -centre
    return back @ beta, back @ covariance @ back.T * design_effect(events - p, clusters)


def normal(value: float, variance: float, tail: float) -> Interval[float]:
    """A value with its Wald interval."""
    reach = -float(special.ndtri(tail)) * math.sqrt(variance)
    return Interval(float(value), float(value) - reach, float(value) + reach)
