"""The link function: a logistic with a floor and a lapse rate.

See Wichmann and Hill (2001), "The psychometric function: I", Perception & Psychophysics 63, 1293.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr

from adaptive.stats.arrays import Array

# expit(f) is within 0.001 of this mixture of two probits, whose Gaussian integrals are closed.
_SHARES = np.array([0.56442, 0.43558])[:, None]
_VARIANCES = 1 / np.array([0.76862, 0.43525])[:, None] ** 2

# A floor takes one of these shares of the room below the level, and a lapse of the room above.
# Their priors were tuned with those in prior.py.
_GAPS = np.array([0.0005, 0.02, 0.06, 0.12, 0.2, 0.33, 0.5])
_FLOOR_PRIOR = np.array([0.64, 0.12, 0.07, 0.05, 0.045, 0.04, 0.035])
_LAPSE_PRIOR = np.array([0.53, 0.14, 0.1, 0.07, 0.06, 0.06, 0.04])


def mean_expit(mean: Array, variance: Array) -> tuple[Array, Array, Array]:
    """E[expit(f)] for normal f, and its first two derivatives in the mean. All are (points,)."""
    spread = np.sqrt(variance + _VARIANCES)
    z = mean / spread
    density = _SHARES * np.exp(-0.5 * z * z) / (np.sqrt(2 * np.pi) * spread)
    return (_SHARES * ndtr(z)).sum(0), density.sum(0), -(density * z / spread).sum(0)


class LinkFunction(NamedTuple):
    """p = floor + (ceiling − floor) · expit(f)."""

    floor: float
    ceiling: float

    def __call__(self, latent: Array) -> Array:
        return self.floor + (self.ceiling - self.floor) * expit(latent)

    def latent(self, p: float) -> float:
        """The f at which the probability is `p`."""
        return float(logit((p - self.floor) / (self.ceiling - self.floor)))

    def moments(self, mean: Array, variance: Array) -> tuple[Array, Array, Array]:
        """The probability of success for normal f, and its first two derivatives in the mean."""
        value, first, second = mean_expit(mean, variance)
        span = self.ceiling - self.floor
        return self.floor + span * value, span * first, span * second

    def information(self, mean: Array, variance: Array) -> Array:
        """g = p′² / (p (1 − p)). A trial at x lowers Var f(r) by g · Cov(f(r), f(x))²."""
        p, first, _ = self.moments(mean, variance)
        return first**2 / (p * (1 - p))

    def tilt(
        self, mean: Array, variance: Array, scores: Array, weights: Array
    ) -> tuple[Array, Array]:
        """α and β, such that a trial moves f's mean by v·α and lowers its variance v by v²·β.

        They are the first and the negated second derivative of the log predictive probability. A
        score between 0 and 1 counts as that share of a success. A surprise that is put down to a
        lapse would raise the variance; it leaves it unchanged instead, which keeps fits stable.
        """
        p, first, second = self.moments(mean, variance)
        pull = scores / p - (1 - scores) / (1 - p)
        beta = first**2 * (scores / p**2 + (1 - scores) / (1 - p) ** 2) - pull * second
        return weights * pull * first, np.clip(weights * beta, 0, 0.99 / variance)


def log_score(p: Array, scores: Array) -> Array:
    """The log probability that `p` gave to each outcome."""
    return scores * np.log(p) + (1 - scores) * np.log1p(-p)


@dataclass(frozen=True)
class Asymptotes:
    """The posterior over the floor and the ceiling: `weights` is (floors, ceilings)."""

    level: float
    guess: float
    floors: Array
    ceilings: Array
    weights: Array

    @classmethod
    def prior(cls, level: float, guess: float) -> "Asymptotes":
        floors, ceilings = guess + _GAPS * (level - guess), 1 - _GAPS * (1 - level)
        return cls(level, guess, floors, ceilings, np.outer(_FLOOR_PRIOR, _LAPSE_PRIOR))

    def moved(self, p: Array, floor: float | Array, ceiling: float | Array) -> Array:
        """What `p`, found with `self.link`, would be with another floor and ceiling.

        Near the level the trials themselves fix the probability, and a new fit would keep it. So
        it moves by the square of the way from the level to the asymptote.
        """
        link, level = self.link, self.level
        up = (np.maximum(p - level, 0) / (link.ceiling - level)) ** 2
        down = (np.maximum(level - p, 0) / (level - link.floor)) ** 2
        return p + up * (ceiling - link.ceiling) + down * (floor - link.floor)

    def given(self, held_out: Array, scores: Array, weights: Array) -> "Asymptotes":
        """Weigh each pair by how well it predicts. `held_out` is p, from the other trials."""
        p = self.moved(held_out, self.floors[:, None, None], self.ceilings[None, :, None])
        fit = log_score(p, scores) @ weights
        posterior = np.outer(_FLOOR_PRIOR, _LAPSE_PRIOR) * np.exp(fit - fit.max())
        return replace(self, weights=posterior / posterior.sum())

    @cached_property
    def link(self) -> LinkFunction:
        """The link at the posterior mean."""
        return LinkFunction(self.weights.sum(1) @ self.floors, self.weights.sum(0) @ self.ceilings)

    def quantile(self, share: float) -> LinkFunction:
        """The link with each asymptote at this quantile of its gap from 0 or 1."""
        floor, ceiling = (np.searchsorted(self.weights.sum(k).cumsum()[:-1], share) for k in (1, 0))
        return LinkFunction(self.floors[floor], self.ceilings[ceiling])
