"""Best-arm identification: which candidate to pick, how sure that is, and whose run is next.

Runs go to the pick or to its nearest challenger, as in a top-two algorithm (Jourdan, Degenne and
Kaufmann, 2023, "An ε-best-arm identification algorithm for fixed-confidence and beyond"). The error
of a lead is built from those of the two scores and their correlation (Zou and Donner, 2008,
"Construction of confidence limits about effect measures: a general approach").
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from adaptive.stats.arrays import Array, Indices, Mask

_TIE = 1e-9
_OVERSHOOT = 0.583  # of a normal random walk past a boundary, in standard deviations of a step


@lru_cache
def repeated_bound(risk: float, looks: tuple[int, ...], full_run: float) -> float:
    """The standard errors that luck exceeds, after any of `looks` runs, with this probability.

    It is the bound of a repeated significance test (Siegmund, 1985, "Sequential analysis",
    chapter 4). The information in n of N runs grows as n / (N − n).
    """
    runs, once = np.array(looks, float), -float(ndtri(risk))
    growth = np.diff(np.log(runs / (full_run - runs)))

    def excess_risk(extra: float) -> float:
        bound = abs(once + extra)
        crossings = growth / 2 @ np.exp(-_OVERSHOOT * bound * np.sqrt(growth))
        density = np.exp(-(bound**2) / 2) / np.sqrt(2 * np.pi)
        return float(ndtr(-once - extra) - ndtr(-once) + crossings * bound * density)

    return once + float(brentq(excess_risk, 0, 10))


@dataclass(frozen=True)
class Race:
    """Each candidate's estimated `value` after so many `runs`, and its standard error each way.

    A lead is tested again and again, so `allowance` standard errors of it are put down to luck.
    Any of many may be the lucky pick, so the pick's own error counts `curse` times as large.
    In each (candidates, candidates) array, the row's candidate is set against the column's.
    """

    value: Array
    down: Array
    up: Array
    runs: Array
    full_run: float = math.inf
    margin: float = 0.0
    correlation: Array | float = 0.0  # of the errors
    hidden: Array | float = 0.0  # of each lead: what runs without a sure score could take away
    allowance: float = 0.0
    curse: float = 1.0

    @cached_property
    def lead(self) -> Array:
        """The estimated leads, less what is `hidden`."""
        return np.asarray(self.value[:, None] - self.value - self.hidden, float)

    @cached_property
    def error(self) -> Array:
        """The standard error of each lead, downwards."""
        down, up = self.down[:, None], self.up
        return np.sqrt(np.maximum(down**2 + up**2 - 2 * self.correlation * down * up, _TIE**4))

    @cached_property
    def safety(self) -> Array:
        """The standard errors by which the row is within the margin of the column."""
        own = (1 - self.correlation) * self.down[:, None] ** 2
        error = np.sqrt(self.error**2 + (self.curse**2 - 1) * own)
        safety = (self.lead + self.margin + _TIE) / error
        np.fill_diagonal(safety, np.inf)
        return np.asarray(safety, float)

    def chances(self, confidence: float) -> Array:
        """How sure it is that each candidate is within the margin of the best.

        A wrong pick has to pass the test against the true best, so the nearest rival decides. Short
        of the `confidence` every rival counts: leads are positively correlated, so the product of
        their probabilities is a lower bound (Slepian, 1962).
        """
        tested = ndtr(self.safety.min(axis=1) - self.allowance)
        together = np.minimum(tested, ndtr(self.safety).prod(axis=1))
        return np.where(tested >= confidence, tested, together)

    def pick(self, confidence: float, costs: Array | None = None) -> int:
        """The surest to be within the margin; with `costs`, the cheapest that still may be."""
        nearest = np.where(self.runs > 0, ndtr(self.safety.min(axis=1) - self.allowance), -1)
        least_lead = (self.lead + np.diag(np.full(len(nearest), np.inf))).min(axis=1)
        order = np.lexsort((-least_lead, -nearest.round(6)))
        if costs is not None:
            beyond = (self.lead - self.margin - _TIE) / self.error - self.allowance
            beaten = ndtr(beyond).max(axis=0)
            order = order[np.argsort(costs[order], kind="stable")]
            order = order[np.argsort(beaten[order] > confidence, kind="stable")]
        return int(order[0])

    def ranks(self, z: float) -> tuple[Indices, Indices]:
        """The best and the worst rank that each could have, from the leads of over `z` errors."""
        ahead = self.lead - _TIE > z * self.error
        return 1 + ahead.sum(axis=0), len(ahead) - ahead.sum(axis=1)

    def rivals(self, pick: int, confidence: float) -> Mask:
        """The candidates that may yet beat the pick by more than the margin."""
        return np.asarray(ndtr(self.safety[pick] - self.allowance) < confidence)

    def next(self, pick: int, rivals: Mask, started: Array, costs: Array | None = None) -> int:
        """The nearest of the `rivals`, or the pick if any candidate has got ahead of it in runs.

        The runs that have `started` since the estimates count as if they had changed no value.
        Costly candidates get fewer runs, by the root of their `costs` (Neyman allocation).
        """
        effort = started * (1 if costs is None else np.sqrt(costs))
        left = started < self.full_run
        rivals = rivals & left & (np.arange(len(left)) != pick)
        if not rivals.any() or (left[pick] and effort[pick] < effort.max()):
            return pick
        before, after = (1 / (n + 1) - 1 / (self.full_run + 1) for n in (self.runs, started))
        share = after / np.maximum(before, _TIE)
        own, other = self.down[pick] ** 2, self.up**2
        coming = (own * share[pick] + other * share) / (own + other + _TIE**2)
        distance = np.logaddexp(0, self.safety[pick]) / np.sqrt(coming + _TIE)
        # The penalty on runs keeps one near tie from starving the other rivals.
        index = distance**2 + np.log1p(started)
        return int(np.flatnonzero(rivals)[index[rivals].argmin()])
