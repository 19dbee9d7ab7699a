"""The chance that any of k attempts succeeds, from each task's counts. Arrays are (tasks,).

Every function treats "any". All of k attempts succeed unless any fails, so "all" is one minus the
same function of the failures.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from adaptive.core.interval import Interval
from adaptive.readers.run_table import Indices
from adaptive.stats.arrays import Floats

# The prior of the beta-binomial model is uniform on this grid of the tasks' mean rate and of the
# correlation of two attempts at a task. It moves no bound: it only places the forecast in them.
_MEANS = np.sin(np.linspace(0, np.pi / 2, 82)[1:-1, None]) ** 2
_CORRELATIONS = np.linspace(0, 1, 62)[1:-1]
_A, _B = ((share * (1 / _CORRELATIONS - 1)).ravel() for share in (_MEANS, 1 - _MEANS))


def any_of(successes: Floats, attempts: Floats, k: int) -> Floats:
    """The unbiased estimate 1 − C(n − c, k) / C(n, k) (Chen and others 2021, arXiv:2107.03374).

    A task with fewer than k attempts gets the estimate for as many as it has.
    """
    drawn, failures = np.minimum(k, attempts), attempts - successes
    none = _log_falling(failures, drawn) - _log_falling(attempts, drawn)
    return np.where(drawn == 1, successes / attempts, 1 - np.exp(none))


def _log_falling(top: Floats, steps: Floats) -> Floats:
    """log(top! / (top − steps)!), which is −∞ where there are more steps than that."""
    return special.gammaln(top + 1) - special.gammaln(np.maximum(top - steps + 1, 0))


@dataclass(frozen=True)
class Counts:
    """One subject's attempts. `family` numbers the clusters of tasks from 0.

    The tasks' `weights` have a mean of 1, and are equal if there are none.
    """

    successes: Floats
    attempts: Floats
    family: Indices
    weights: Floats | None = None

    @cached_property
    def failures(self) -> "Counts":
        """The same attempts, with a failure as the event that is counted."""
        return replace(self, successes=self.attempts - self.successes)

    def any_of(self, k: int, tail: float) -> Interval[float]:
        """pass@k over tasks like these. Tasks with fewer than k attempts are extrapolated.

        The bounds assume nothing about how tasks differ. More attempts solve no fewer tasks. Each
        solves no more new ones than the last did, whose share is that of the tasks solved once,
        over n (Good 1953). And retries gain most if all tasks are alike (Jensen's inequality).
        """
        seen = any_of(self.successes, self.attempts, k)
        value, low, high = bounded_mean(seen, self.family, tail, self.weights)
        if (fewest := int(self.attempts.min())) >= k:
            return Interval(value, low, high)
        gain, linear = np.maximum(k - self.attempts, 0) / self.attempts, 1.0
        # A task with very few attempts loosens the bound less if it is simply counted as solved.
        for least in {fewest, min(np.quantile(self.attempts, 0.1), k), k}:
            thin = self.attempts < least
            most = np.where(thin, 1.0, seen + gain * (self.successes == 1))
            top = 1 + float(gain[~thin].max(initial=0))
            bound = bounded_mean(most / top, self.family, tail, self.weights).high
            linear = min(linear, top * bound)
        alike = 1 - (1 - self.any_of(fewest, tail).high) ** (k / fewest)
        high = max(min(linear, alike), high)
        return Interval(min(value + self._solved_later(k), high), low, high)

    def all_of(self, k: int, tail: float) -> Interval[float]:
        """pass^k (Yao and others 2024, arXiv:2406.12045)."""
        value, low, high = self.failures.any_of(k, tail)
        return Interval(1 - value, 1 - high, 1 - low)

    def _solved_later(self, k: int) -> float:
        """The share of tasks that are unsolved, and would be solved if each had k attempts.

        It is the posterior mean under a beta distribution of the tasks' rates (Kazdan and others
        2025, arXiv:2510.05197).
        """
        unsolved = self.successes == 0
        sizes, which = np.unique(self.attempts[unsolved], return_inverse=True)
        tasks = np.bincount(which, None if self.weights is None else self.weights[unsolved])
        sizes = sizes[:, None]
        stays = special.betaln(_A, _B + np.maximum(k, sizes)) - special.betaln(_A, _B + sizes)
        return float(tasks @ -np.expm1(stays) @ self._posterior) / len(self.attempts)

    @cached_property
    def _posterior(self) -> Floats:
        pairs = np.column_stack([self.successes, self.attempts - self.successes])
        log_mass = -len(pairs) * special.betaln(_A, _B)
        distinct, counts = np.unique(pairs, axis=0, return_counts=True)
        for (wins, losses), tasks in zip(distinct, counts, strict=True):
            log_mass += tasks * special.betaln(_A + wins, _B + losses)
        return np.asarray(special.softmax(log_mass))


def bounded_mean(
    values: Floats, family: Indices, tail: float, weights: Floats | None = None
) -> Interval[float]:
    """The mean of values in [0, 1], with Gaffke's (2005) bounds at their effective number.

    A bound is a quantile of the mean under Dirichlet weights, with one more value at 0 or at 1.
    The beta distribution of the same two moments stands for it, so on passes and fails this is
    Clopper and Pearson's interval.
    """
    mean, count = float(np.average(values, weights=weights)), _effective_count(values, family, tail)
    if weights is not None:  # Kish's factor, or more if the heavy tasks vary most
        squares = weights * (values - mean) ** 2
        count /= float(
            np.maximum(np.mean(weights**2), weights @ squares / (squares.sum() + 1e-300))
        )

    def lowest(own: Floats) -> float:
        first, second = (
            float(np.average(own**power, weights=weights)) * count / (count + 1) for power in (1, 2)
        )
        if first < 1e-12:
            return 0.0
        size = first * (1 - first) / (second - first**2) * (count + 2) - 1
        return float(special.betaincinv(first * size, (1 - first) * size, tail))

    return Interval(mean, min(lowest(values), mean), max(1 - lowest(1 - values), mean))


def _effective_count(values: Floats, family: Indices, tail: float) -> float:
    """How many independent tasks these are worth (Korn and Graubard 1998).

    The variance is the jackknife's over families, raised by (t / z)² for being estimated. Where all
    values agree, nothing shows how alike a family's tasks are, so each family counts once.
    """
    count, sizes = len(values), np.bincount(family)
    if len(sizes) in (1, count):  # a lone family is what is being measured
        return count
    if np.ptp(values) < 1e-12:
        return len(sizes)
    moves = np.bincount(family, values - values.mean()) / (count - sizes)
    variance = float(moves @ moves) * (len(sizes) - 1) / len(sizes)
    families = count**2 / float(sizes @ sizes)
    variance *= float(special.stdtrit(max(families - 1, 1), tail) / special.ndtri(tail)) ** 2
    return float(np.clip(values.var() / max(variance, 1e-300), families, count))
