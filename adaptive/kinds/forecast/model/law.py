"""Binomial regression with a declared link, and profile-likelihood intervals for its predictions.

The fit is by Fisher scoring, with a weak normal prior that keeps it finite when every trial agrees
(as in Gelman, Jakulin, Pittau and Su 2008, "A weakly informative default prior distribution for
logistic and other regression models").
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import brentq

from adaptive.core.interval import Interval
from adaptive.stats.arrays import Array
from adaptive.stats.regression import Link, fit_binomial, information

# Each column spans 1 over the safe range, so this allows a fall from 99% to 1% within a third of it
# at two standard deviations.
_PRIOR_SD = 15.0
_TRIED = np.linspace(0.05, 1.5, 30)  # shares of the Wald interval's reach
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(9)


class Law(Link):
    """How the chance of success follows from η, which is linear in the columns."""

    def __call__(self, eta: Array) -> Array:
        return np.clip(self.parts(eta)[0], self.floor, self.ceiling)

    def information(self, eta: Array, variance: Array | float = 0.0) -> Array:
        """One trial's Fisher information about η, averaged over a normal belief about η."""
        p, q, slope = self.parts(eta + np.sqrt(variance) * _NODES[:, None])
        return _NODE_WEIGHTS @ (slope**2 / (p * q)) / _NODE_WEIGHTS.sum()


class ContextCounts(NamedTuple):
    """A row for each distinct context: its `columns`, and its effective trials and successes."""

    columns: Array
    trials: Array
    successes: Array


@dataclass(frozen=True)
class Regression:
    """A law and the counts that it is fitted to."""

    law: Law
    counts: ContextCounts

    @staticmethod
    def precision(columns: Array, told: Array) -> Array:
        """The weights' precision, from the prior and from each row's information about its η."""
        return information(columns, told, _PRIOR_SD**-2)

    def _climb(self, start: Array, free: Array) -> Array:
        """The best weights that differ from `start` only along the orthonormal columns `free`."""
        (columns, trials, successes), held = self.counts, start - free @ (start @ free)
        moved = fit_binomial(
            columns @ free,
            successes / np.maximum(trials, 1e-300),
            trials,
            _PRIOR_SD**-2,
            offset=columns @ held,
            link=self.law,
            start=start @ free,
        )
        return held + free @ moved

    def _value(self, weights: Array) -> Array:
        """The penalised log likelihood of (..., terms) weights."""
        columns, trials, successes = self.counts
        p, q, _ = self.law.parts(weights @ columns.T)
        value = np.log(p) @ successes + np.log(q) @ (trials - successes)
        return np.asarray(value - np.vecdot(weights, weights) / 2 / _PRIOR_SD**2)

    @cached_property
    def weights(self) -> Array:
        terms = self.counts.columns.shape[1]
        return self._climb(np.zeros(terms), np.eye(terms))

    @cached_property
    def log_likelihood(self) -> float:
        return float(self._value(self.weights))

    @cached_property
    def covariance(self) -> Array:
        columns, trials, _ = self.counts
        p, q, slope = self.law.parts(columns @ self.weights)
        return np.linalg.inv(self.precision(columns, trials * slope**2 / (p * q)))

    def profile(self, row: Array, z: float) -> Interval[float]:
        """η at one row of columns, and the values that a likelihood-ratio test at `z` allows."""
        reach, free = self.covariance @ row, null_space(row[None])
        eta, error = float(row @ self.weights), math.sqrt(row @ reach)

        def bound(side: int) -> float:
            start = self.weights  # each search starts from the last, so that it keeps to one mode

            def excess(errors: float) -> float:
                nonlocal start
                if not errors:
                    return -z
                move = (eta + side * errors * error - row @ start) / error**2
                start = self._climb(start + move * reach, free)
                return math.sqrt(2 * max(self.log_likelihood - float(self._value(start)), 0)) - z

            near, far = 0.0, z
            while (above := excess(far)) < 0:
                near, far, below = far, 1.5 * far, above
            ends = {far: above, near: below if near else -z}
            found = brentq(lambda e: ends[e] if e in ends else excess(e), near, far, xtol=2e-3)
            return eta + side * error * found

        return Interval(eta, bound(-1), bound(1))

    def least_width(self, row: Array, z: float) -> float:
        """A quick lower bound on the width of `predict`, from weights that its test allows."""
        reach = self.covariance @ row
        errors = np.outer([-z, z], _TRIED)
        tried = self.weights + errors[..., None] * reach / math.sqrt(row @ reach)
        allowed = np.logical_and.accumulate(self._value(tried) > self.log_likelihood - z * z / 2, 1)
        return float(np.ptp(self.law(np.append(tried[allowed] @ row, self.weights @ row))))

    def predict(self, row: Array, z: float) -> Interval[float]:
        """The probability at one row of columns, with its profile-likelihood interval."""
        return Interval(*self.law(np.array([*self.profile(row, z)])).tolist())


def spanned(rows: Array, vector: Array) -> bool:
    """Whether `vector` is a weighted sum of `rows`."""
    mix = np.linalg.lstsq(rows.T, vector, rcond=1e-9)[0]
    return bool(np.abs(mix @ rows - vector).max() <= 1e-6 * max(np.abs(vector).max(), 1))
