"""A conditional test of differential item functioning.

If an item is invariant, subject s solves it with log odds a_s + b_s × position + (item effect).
Given the item's total of successes, the item effect drops out, and the focal group's share of the
total has a known distribution. Conditioning on totals is the idea of the Mantel–Haenszel procedure
(Holland and Thayer 1988, in Test Validity). Arrays are (items, subjects) unless said otherwise.
"""

import math
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from adaptive.core.interval import Interval
from adaptive.stats.arrays import Floats

Counts = NDArray[np.intp]

# A normal prior with a standard deviation of 10 keeps a subject that fails everything finite.
_RIDGE = 0.01
# Log odds beyond this are as good as infinite.
_FAR = 40.0


class Null(NamedTuple):
    """The distribution of the focal group's successes if the groups do not differ, and theirs."""

    chances: Floats  # of 0, 1, 2, ... successes
    seen: int


def abilities(wins: Counts, trials: Counts, features: Floats, anchors: NDArray[np.bool_]) -> Floats:
    """Each subject's log odds on each item, up to the item's effect, from the `anchors`.

    Of two runs of an item with one success, it is subject s's rather than t's with log odds
    η_s − η_t, whatever the item (Zwinderman, 1995). `features` is (items, 1 or 2).
    """
    subjects, width = wins.shape[1], features.shape[1]
    won, tried, x = wins[anchors], trials[anchors], features[anchors]
    beats = won[:, :, None] * (tried - won)[:, None, :] / tried.sum(axis=1)[:, None, None]
    meets = beats + beats.transpose(0, 2, 1)
    products = (x[:, :, None] * x[:, None, :]).reshape(len(x), -1)
    beta = np.zeros((subjects, width))
    for _ in range(100):
        eta = x @ beta.T
        p = special.expit(eta[:, :, None] - eta[:, None, :])
        score = (beats - meets * p).sum(axis=2).T @ x - _RIDGE * beta
        links = np.tensordot(meets * p * (1 - p), products, (0, 0))  # (subjects, subjects, width²)
        blocks = np.eye(subjects)[:, :, None] * links.sum(axis=1)[:, None, :] - links
        information = blocks.reshape(subjects, subjects, width, width).transpose(0, 2, 1, 3)
        step = np.linalg.solve(
            information.reshape(beta.size, -1) + _RIDGE * np.eye(beta.size), score.ravel()
        )
        reach = np.abs(step).max()
        beta += step.reshape(beta.shape) / max(1.0, reach)
        if reach < 1e-8:
            break
    return features @ beta.T


def expected(wins: Counts | Floats, trials: Counts, eta: Floats) -> Floats:
    """Success rates with each item's effect set, by bisection, so as to match its total."""
    low, high = np.full(len(eta), -_FAR), np.full(len(eta), _FAR)
    for _ in range(40):
        middle = (low + high) / 2
        over = (trials * special.expit(eta + middle[:, None])).sum(axis=1) > wins.sum(axis=1)
        low, high = np.where(over, low, middle), np.where(over, middle, high)
    return np.clip(special.expit(eta + low[:, None]), 1e-12, 1 - 1e-12)


def likeness(wins: Counts, trials: Counts, eta: Floats) -> float:
    """The correlation of two runs of one subject on one item, from the scatter within a group.

    A cell of n runs has n p (1 − p) (1 + (n − 1) ρ) as its variance. Fitting the item's effect
    takes the share h of the item's total residual out of each cell.
    """
    mixed = (wins.sum(axis=1) > 0) & (wins.sum(axis=1) < trials.sum(axis=1))
    wins, trials = wins[mixed], trials[mixed]
    p = expected(wins, trials, eta[mixed])
    binomial = trials * p * (1 - p)
    h = binomial / binomial.sum(axis=1, keepdims=True)

    def left(variance: Floats) -> float:
        return float((variance * (1 - 2 * h) + h**2 * variance.sum(axis=1, keepdims=True)).sum())

    if (room := left(binomial * (trials - 1))) < 1e-6:
        return 0.0
    return float(np.clip((((wins - trials * p) ** 2).sum() - left(binomial)) / room, 0.0, 0.99))


def worth(trials: Counts, rho: Floats) -> Counts:
    """The independent runs that each cell is worth: n / (1 + (n − 1) ρ), for (subjects,) ρ."""
    # Rounding leans downwards, since too many runs would make a test too eager.
    return np.floor(trials / (1 + np.maximum(trials - 1, 0) * rho) + 0.25).astype(np.intp)


def _total(trials: Counts, p: Floats) -> Floats:
    """The chances, up to a factor, of each total of several subjects' successes."""
    chances = np.ones(1)
    for n, odds in zip(trials, special.logit(p), strict=True):
        k = np.arange(n + 1)
        logs = odds * k - special.gammaln(k + 1) - special.gammaln(n - k + 1)
        chances = np.convolve(chances / chances.max(), np.exp(logs - logs.max()))
    return np.maximum(chances, 1e-150)  # what is possible must not round to 0


def item_null(wins: Floats, trials: Counts, p: Floats, focal: NDArray[np.bool_]) -> Null:
    """The null distribution for one item, from (subjects,) successes, runs and expected rates."""
    ours, theirs = (_total(trials[side], p[side]) for side in (focal, ~focal))
    seen, others = (round(wins[side].sum()) for side in (focal, ~focal))
    rest = seen + others - np.arange(len(ours))
    joint = np.where((rest >= 0) & (rest < len(theirs)), ours * theirs.take(rest, mode="clip"), 0)
    return Null(joint / joint.sum(), seen)


def pooled(nulls: list[Null]) -> Null:
    """The null distribution of the sum over a family's items."""
    chances = reduce(np.convolve, (null.chances for null in nulls))
    return Null(chances, sum(null.seen for null in nulls))


def _upper_tail(chances: Floats, seen: int) -> float:
    return float(chances[seen + 1 :].sum() + chances[seen] / 2)


def p_value(null: Null) -> float:
    """The two-sided mid-p value."""
    mirrored = _upper_tail(null.chances[::-1], len(null.chances) - 1 - null.seen)
    return min(1.0, 2 * min(_upper_tail(null.chances, null.seen), mirrored))


def least_p(null: Null) -> float:
    """The smallest p-value that any outcome could give."""
    ends = np.flatnonzero(null.chances)[[0, -1]]
    return min(p_value(Null(null.chances, int(end))) for end in ends)


def effect(null: Null, tail: float) -> Interval[float]:
    """The focal group's extra log odds: the median-unbiased estimate and its mid-p interval.

    A shift δ tilts the distribution by exp(δ × successes). At the most or the fewest successes
    possible, one bound is infinite, and the estimate is the shift that makes that outcome as
    likely as not. If only one outcome is possible, nothing is known.
    """
    possible = np.flatnonzero(null.chances)
    if len(possible) == 1:
        return Interval(0.0, -math.inf, math.inf)
    seen = int(np.abs(possible - null.seen).argmin())
    logs = np.log(null.chances[possible])

    def excess(shift: float, share: float) -> float:
        tilted = logs + shift * possible
        chances = np.exp(tilted - tilted.max())
        return _upper_tail(chances, seen) / chances.sum() - share

    def solve(share: float) -> float:
        if excess(-_FAR, share) >= 0:
            return -math.inf
        if excess(_FAR, share) <= 0:
            return math.inf
        return float(optimize.brentq(excess, -_FAR, _FAR, args=(share,), xtol=1e-6))

    middle = 0.75 if seen == 0 else 0.25 if seen == len(possible) - 1 else 0.5
    return Interval(float(np.clip(solve(middle), -_FAR, _FAR)), solve(tail), solve(1 - tail))
