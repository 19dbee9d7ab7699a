"""A conditional test of differential item functioning.

If an item is invariant, subject s solves it with log odds a_s + b_s × position + (item effect).
Given the item's total of successes, the item effect drops out, and the focal group's share of the
total has a known distribution. Arrays are (items, subjects) unless said otherwise.
"""

import math
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from adaptive.models.rates import Bounded, Floats

Counts = NDArray[np.intp]

# A normal prior with a standard deviation of 10 keeps a subject that fails everything finite.
_RIDGE = 0.01
# Log odds beyond this are as good as infinite.
_FAR = 40.0


class Null(NamedTuple):
    """The distribution of the focal group's successes, if the groups do not differ.

    `spread` is the variance that it would have if no subject had quirks of its own.
    """

    chances: Floats  # of 0, 1, 2, ... successes
    seen: int
    spread: float

    @property
    def mean(self) -> float:
        return float(self.chances @ np.arange(len(self.chances)))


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


def expected(wins: Counts, trials: Counts, eta: Floats) -> Floats:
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


def _cells(trials: Counts, p: Floats, rho: Floats) -> Floats:
    """(subjects, most trials + 1) beta-binomial chances for one item; binomial where ρ is 0."""
    k, n = np.arange(trials.max() + 1), trials[:, None]
    spread = (rho / (1 - rho))[:, None] * k[:-1]
    start = np.zeros((len(trials), 1))
    up, down = (
        np.hstack([start, np.log(rate[:, None] + spread).cumsum(axis=1)]) for rate in (p, 1 - p)
    )
    lost = np.maximum(n - k, 0)
    logs = (
        up + np.take_along_axis(down, lost, 1) - special.gammaln(k + 1) - special.gammaln(lost + 1)
    )
    logs = np.where(k <= n, logs, -np.inf)
    return np.exp(logs - logs.max(axis=1, keepdims=True))


def _given_total(cells: Floats, trials: Counts, focal: NDArray[np.bool_], total: int) -> Floats:
    def added(group: NDArray[np.bool_]) -> Floats:
        chances = np.ones(1)
        for subject in np.flatnonzero(group & (trials > 0)):
            chances = np.convolve(chances, cells[subject, : trials[subject] + 1])
            chances /= chances.max()
        return np.maximum(chances, 1e-150)  # what is possible must not round to 0

    ours, theirs = added(focal), added(~focal)
    rest = total - np.arange(len(ours))
    joint = np.where((rest >= 0) & (rest < len(theirs)), ours * theirs.take(rest, mode="clip"), 0)
    return joint / joint.sum()


def _variance(chances: Floats) -> float:
    k = np.arange(len(chances))
    return float(chances @ (k - chances @ k) ** 2)


def item_null(
    wins: Counts, trials: Counts, p: Floats, rho: Floats, focal: NDArray[np.bool_]
) -> Null:
    """The null distribution for one item. The arrays are (subjects,)."""
    total = int(wins.sum())
    chances = plain = _given_total(_cells(trials, p, rho), trials, focal, total)
    if rho.any():
        plain = _given_total(_cells(trials, p, 0 * rho), trials, focal, total)
    return Null(chances, int(wins[focal].sum()), _variance(plain))


def pooled(nulls: list[Null]) -> Null:
    """The null distribution of the sum over a family's items."""
    chances = reduce(np.convolve, (null.chances for null in nulls))
    return Null(chances, sum(null.seen for null in nulls), sum(null.spread for null in nulls))


def _upper_tail(chances: Floats, seen: int) -> float:
    return float(chances[seen + 1 :].sum() + chances[seen] / 2)


def p_value(null: Null) -> float:
    """The two-sided mid-p value."""
    mirrored = _upper_tail(null.chances[::-1], len(null.chances) - 1 - null.seen)
    return min(1.0, 2 * min(_upper_tail(null.chances, null.seen), mirrored))


def effect(null: Null, edge: float) -> Bounded:
    """The focal group's extra log odds: the median-unbiased estimate and its mid-p interval.

    A shift δ tilts the distribution by exp(δ × successes). Subjects' quirks widen it, so that the
    same move of the mean takes less tilt, by the ratio of the variances. At the most or the
    fewest successes possible one bound is infinite, and the estimate is the shift that makes
    that outcome as likely as not.
    """
    possible = np.flatnonzero(null.chances)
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
        shift = optimize.brentq(excess, -_FAR, _FAR, args=(share,), xtol=1e-6)
        return float(shift) * _variance(null.chances) / null.spread

    middle = 0.75 if seen == 0 else 0.25 if seen == len(possible) - 1 else 0.5
    return float(np.clip(solve(middle), -_FAR, _FAR)), solve(edge), solve(1 - edge)
