"""Sets studies beside a random subset of the same recorded runs."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from adaptive.core.frozen import Frozen
from adaptive.core.interval import Upper
from adaptive.simulate.recording import Recording
from adaptive.stats.arrays import Array

SAVING_BUDGETS = (0.05, 0.1, 0.2)
# The random subset's error is found at these budgets.
_CURVE = (0.005, 0.01, 0.02, 0.035, 0.05, 0.07, 0.1, 0.14, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 0.9)


class Point(Frozen):
    """One method at one budget, over agents and repeats.

    `budget` and the mean `spent` are shares of a full run's cost. `error` is the mean distance from
    the full run's value and `width` the median interval's, in score or in doublings. `saving` is
    what a random subset spends for that error, over `spent`.
    """

    budget: float
    spent: float
    trials: float
    error: float
    bias: float
    coverage: float | None
    width: Upper
    saving: float


def subset_curve(recording: Recording, seed: int) -> Array:
    """(2, points): a random subset's mean spend and mean error."""
    spent, _, error, _, _ = np.moveaxis(recording.subsets(_CURVE, seed), -1, 0)
    return np.array([spent.mean(axis=1), np.abs(error).mean(axis=1)])


def equal_spend(curve: Array, error: float) -> float:
    """The share of a full run at which the subset's error falls to `error`. A full run has none."""
    spend, errors = np.append(curve[0], 1.0), np.append(curve[1], 0.0)
    falling = np.minimum.accumulate(errors)
    return float(np.exp(np.interp(error, falling[::-1], np.log(spend[::-1]))))


def summarise(budget: float, attempts: ArrayLike, curve: Array) -> Point:
    spent, trials, error, covered, width = np.asarray(attempts, float).T
    distance = float(np.abs(error).mean())
    return Point(
        budget=budget,
        spent=spent.mean(),
        trials=trials.mean(),
        error=distance,
        bias=error.mean(),
        coverage=None if math.isnan(covered[0]) else covered.mean(),
        width=np.sort(width)[len(width) // 2],
        saving=equal_spend(curve, distance) / max(spent.mean(), 1e-12),
    )


def counted(points: Sequence[Point]) -> Sequence[Point]:
    """The points that one figure for the saving rests on."""
    return [point for point in points if point.budget in SAVING_BUDGETS] or points


def mean_saving(points: Sequence[Point]) -> float:
    return float(np.exp(np.mean(np.log([point.saving for point in counted(points)]))))
