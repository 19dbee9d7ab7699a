"""Compares candidates' estimated scores, and says whose next run would teach most.

The interval of a difference is built from those of the two scores and their correlation (Zou and
Donner, 2008, "Construction of confidence limits about effect measures: a general approach"). Runs
go to the leader and its nearest challengers, as in optimal computing budget allocation (Chen, Lin,
Yücesan and Chick, 2000).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_ndtr, ndtr, ndtri

from adaptive.stats.arrays import Array, Indices

# Two candidates that have always agreed may yet differ. Their correlation is shrunk as if this
# many further runs had shown none, which leaves room for about three disagreements.
_UNPAIRED_RUNS = 10
_TIE = 1e-9
_OVERSHOOT = 0.583  # of a normal random walk past a boundary, in standard deviations of a step
_NEGLIGIBLE = 0.1  # of a rival's even share of the risk: below this, it gets no more runs


class Standing(NamedTuple):
    """What one candidate's first runs show.

    `low` and `high` hold for all the candidates at once. Errors that may hide a score could move
    them a further `hidden_down` and `hidden_up`. `slots` are the scored runs' places in a full run.
    """

    value: float
    low: float
    high: float
    hidden_down: float
    hidden_up: float
    slots: Indices
    residuals: Array  # each of those runs' score, less its prediction


def simultaneous_z(confidence: float, candidates: int) -> float:
    """The standard errors at which so many intervals all hold, by Šidák's correction."""
    return float(ndtri((1 + confidence ** (1 / candidates)) / 2))


@lru_cache
def look_allowance(confidence: float, looks: tuple[int, ...], full_run: float) -> float:
    """The further standard errors that a lead needs, when it is tested after each of `looks` runs.

    The chance of ever crossing a bound is that of a repeated significance test (Siegmund, 1985,
    "Sequential analysis", chapter 4). The information in n of N runs grows as n / (N − n).
    """
    runs, once = np.array(looks, float), float(ndtri(confidence))
    growth = np.diff(np.log(runs / (full_run - runs)))

    def excess_risk(extra: float) -> float:
        bound = abs(once + extra)
        crossings = growth / 2 @ np.exp(-_OVERSHOOT * bound * np.sqrt(growth))
        density = np.exp(-(bound**2) / 2) / np.sqrt(2 * np.pi)
        return float(ndtr(-once - extra) - ndtr(-once) + crossings * bound * density)

    return float(brentq(excess_risk, 0, 10))


def correlations(standings: Sequence[Standing], full_run: float) -> Array:
    """(candidates, candidates): how the errors of the estimates go together.

    The means of n and m of N runs, of which s are shared, have a covariance of s / nm − 1 / N times
    that of two candidates' residuals on one run.
    """
    sizes = np.array([len(each.slots) for each in standings])
    used, column = np.unique(np.concatenate([s.slots for s in standings]), return_inverse=True)
    row = np.repeat(np.arange(len(sizes)), sizes)
    ran, residual = np.zeros((2, len(sizes), len(used)))
    ran[row, column], residual[row, column] = 1, np.concatenate([s.residuals for s in standings])
    shared, squares = ran @ ran.T, residual**2 @ ran.T
    alike = residual @ residual.T / (np.sqrt(squares * squares.T) + _TIE)
    alike *= shared / (shared + _UNPAIRED_RUNS)
    counts = np.maximum(sizes, 1)
    spread = np.sqrt(np.maximum(1 / counts - 1 / full_run, _TIE))
    overlap = (shared / np.outer(counts, counts) - 1 / full_run) / np.outer(spread, spread)
    return np.asarray(alike.clip(0, 1) * overlap.clip(0, 1), float)


@dataclass(frozen=True)
class Race:
    """The standings side by side. Their intervals reach `z` standard errors.

    A lead is tested again and again, so `allowance` standard errors of it are put down to luck.
    In each (candidates, candidates) array, the row's candidate is set against the column's.
    """

    standings: Sequence[Standing]
    full_run: float
    z: float
    margin: float
    allowance: float = 0.0

    def column(self, field: str) -> Array:
        return np.array([getattr(each, field) for each in self.standings], float)

    @cached_property
    def runs(self) -> Array:
        return np.array([len(each.slots) for each in self.standings], float)

    @cached_property
    def _arms(self) -> tuple[Array, Array]:
        """Each score's standard error downwards, and upwards."""
        value = self.column("value")
        return (value - self.column("low")) / self.z, (self.column("high") - value) / self.z

    @cached_property
    def _error(self) -> Array:
        """The standard error of each lead, downwards."""
        down, up = self._arms[0][:, None], self._arms[1]
        together = correlations(self.standings, self.full_run)
        return np.sqrt(np.maximum(down**2 + up**2 - 2 * together * down * up, 0)) + _TIE**2

    def lead(self, *, hidden: bool = True) -> Array:
        """With `hidden`, the errors of both candidates count against the row's."""
        value = self.column("value")
        worst = self.column("hidden_down")[:, None] + self.column("hidden_up")
        return np.asarray(value[:, None] - value - hidden * worst, float)

    def _safety(self, *, hidden: bool = True) -> Array:
        """The standard errors by which the row is within the margin of the column."""
        safety = (self.lead(hidden=hidden) + self.margin + _TIE) / self._error - self.allowance
        np.fill_diagonal(safety, np.inf)
        return np.asarray(safety, float)

    def log_chances(self, *, hidden: bool = True) -> Array:
        """The log probability that each candidate is within the margin of all the others.

        Its leads are positively correlated, so their product is a lower bound (Slepian, 1962).
        """
        return np.asarray(log_ndtr(self._safety(hidden=hidden)).sum(axis=1), float)

    def pick(self, confidence: float, costs: Array | None = None) -> int:
        """The likeliest to be within the margin; with `costs`, the cheapest that still may be."""
        chances = np.where(self.runs > 0, self.log_chances(), -np.inf)
        order = np.lexsort((-self.column("value"), -chances.round(6)))
        if costs is not None:
            beyond = (self.lead() - self.margin - _TIE) / self._error - self.allowance
            beaten = ndtr(beyond).max(axis=0)
            order = order[np.argsort(costs[order], kind="stable")]
            order = order[np.argsort(beaten[order] > confidence, kind="stable")]
        return int(order[0])

    def ranks(self) -> tuple[Indices, Indices]:
        """The best and the worst rank that each candidate could have, from its sure leads."""
        ahead = self.lead() - _TIE > self.z * self._error
        return 1 + ahead.sum(axis=0), len(ahead) - ahead.sum(axis=1)

    def gains(self, pick: int, started: Array, confidence: float) -> Array:
        """How much one more run of each candidate would lower the risk of the pick, in any unit.

        Runs that have `started` since the standings count as if they had changed no estimate.
        """
        safety, left = self._safety()[pick], self.full_run - started
        down, up = self._arms
        variance = np.where(np.arange(len(up)) == pick, down, up) ** 2
        before = np.maximum(self.full_run - self.runs, 1) / (self.runs + 1)
        variance *= left / (started + 1) / before
        fall = variance * self.full_run / ((started + 1) * np.maximum(left, 1))
        error = np.maximum(self._error[pick], _TIE)
        coming = np.sqrt((variance + variance[pick]) / (up**2 + down[pick] ** 2 + _TIE**2))
        live = ndtr(-safety) > _NEGLIGIBLE * (1 - confidence) / len(safety)
        # The slope of a rival's risk in the variance of its difference from the pick.
        coming = np.maximum(coming, 0.1)
        ahead = np.clip(safety / coming, 1, 8)
        slopes = live * ahead * np.exp(-(ahead**2) / 2) / (error * coming) ** 2
        slopes[pick] = slopes.sum()
        return np.asarray(slopes * fall, float)
