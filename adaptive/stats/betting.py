"""Anytime-valid tests and confidence sequences for the mean of scores in [0, 1], by betting.

If each score has a mean of at most m given the past, then for any stake s in [0, 1) the wealth
∏ (1 + s (score / m − 1)) is a nonnegative supermartingale, and so is a mixture over stakes. By
Ville's inequality it ever reaches 1/α with probability at most α. See Waudby-Smith and Ramdas
(2024), "Estimating means of bounded random variables by betting", arXiv:2010.09686.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from scipy.optimize import brentq

from adaptive.stats.arrays import Array


class Stakes(NamedTuple):
    """A mixture over stakes. Any mixture is valid: the choice affects only the power."""

    shares: Array
    log_weights: Array

    @classmethod
    def between(cls, least: float, most: float, count: int, power: float = 0.0) -> "Stakes":
        """Stakes spaced geometrically, each with a weight in proportion to stake ** `power`."""
        shares = np.geomspace(least, most, count)
        return cls(shares, np.log(shares**power / (shares**power).sum()))


# The best stake is about twice the true gap at m = 0.5, so these suit gaps from half a point to
# near certainty. Wide gaps, which end a test early, weigh more.
_TEST_STAKES = Stakes.between(0.01, 0.95, 24, power=0.5)


class Bet:
    """Evidence that scores have a mean above `mean`. For "below", bet on 1 − score."""

    def __init__(self, mean: float, stakes: Stakes = _TEST_STAKES) -> None:
        self._mean, self._shares = mean, stakes.shares[:, None]
        self._log_wealth = stakes.log_weights.copy()

    def update(self, scores: float | Array, counts: float | Array = 1.0) -> None:
        """Take one score, or several that each occurred `counts` times."""
        self._log_wealth += (counts * np.log1p(self._shares * (scores / self._mean - 1))).sum(1)

    @property
    def log_evidence(self) -> float:
        """The log of the e-value. Reject at error rate α once it reaches log(1/α)."""
        return float(np.logaddexp.reduce(self._log_wealth))


def lower_bound(scores: Array, counts: Array, alpha: float, stakes: Stakes) -> float:
    """The least mean that betting has not refuted. The wealth falls as the mean grows."""

    def excess(mean: float) -> float:
        return log_wealth(scores / mean - 1, stakes, counts) + math.log(alpha)

    return brentq(excess, 1e-9, 1.0, xtol=1e-7) if excess(1e-9) > 0 else 0.0


@lru_cache(maxsize=8)
def stakes_for(size: float) -> Stakes:
    """The stakes that suit a test of at most `size` steps.

    A stake s gains at most about size × s² × variance / 2, so smaller ones than these could not
    win before the steps run out.
    """
    return Stakes.between(min(4 / math.sqrt(size), 0.8), 0.9, 8)


def log_wealth(returns: Array, stakes: Stakes, counts: Array | float = 1.0) -> float:
    """The log of the wealth after these returns on a stake, each of which is at least −1."""
    logs = (counts * np.log1p(stakes.shares[:, None] * returns)).sum(axis=1)
    return float(np.logaddexp.reduce(stakes.log_weights + logs))


class SequentialTest(ABC):
    """Two one-sided tests of a mean from −1 to 1, which may be looked at after every step."""

    @abstractmethod
    def evidence(self, bar: float, side: int) -> float:
        """The log wealth of a bet that the mean is above `bar` (`side` 1) or below it (−1)."""

    def decision(self, bar: float, alpha: float) -> Literal["above", "below", "undecided"]:
        """Each answer is wrong with probability at most `alpha`."""
        if self.evidence(bar, 1) >= -math.log(alpha):
            return "above"
        return "below" if self.evidence(bar, -1) >= -math.log(alpha) else "undecided"

    def bounds(self, alpha: float) -> tuple[float, float]:
        """The means that are not refuted. Each bound errs with probability at most `alpha`."""

        def bound(side: int) -> float:
            def excess(bar: float) -> float:
                return self.evidence(side * bar, side) + math.log(alpha)

            return side * (brentq(excess, -1, 1, xtol=1e-6) if excess(-1) > 0 > excess(1) else -1.0)

        return bound(1), bound(-1)


@dataclass(frozen=True)
class Steps(SequentialTest):
    """Steps (n,) that are each unbiased for the mean, given those before.

    `least` and `most` are the extremes that each step could have had, whatever was drawn.
    `size` is the most steps that there can be.
    """

    value: Array
    least: Array
    most: Array
    size: float = 1000.0

    def evidence(self, bar: float, side: int) -> float:
        worst = np.maximum(bar - self.least if side > 0 else self.most - bar, 1e-9)
        returns = np.maximum(side * (self.value - bar) / worst, -1.0)
        return log_wealth(returns, stakes_for(self.size))
