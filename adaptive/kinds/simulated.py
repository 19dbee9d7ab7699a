"""What a kind gives the simulator: a subject that agrees with what its study knows so far."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from adaptive.core.trial import Trial
from adaptive.stats.arrays import Array
from adaptive.stats.pool.sample import Outlook

Cost = Callable[[Trial], float | None]

SO_FAR = "as known so far"


class Guess(NamedTuple):
    """What a user expects: the quantity's value, and the size of the slope in log odds."""

    value: float | None = None
    slope: float | None = None


class SimulatedSubject(NamedTuple):
    """Each call of `score` is one run, whose `cost` is asked next. With none, it is the study's.

    `value` and `slope` are the subject's true ones, and `like` says in words whom it resembles.
    """

    score: Callable[[Trial], float]
    cost: Cost | None = None
    value: float | None = None
    slope: float = 0.0
    like: str | None = None


def graded(passed: bool, mean: float, dispersion: float) -> float:
    """A score with this mean, and `dispersion` times the variance of a pass or a failure."""
    return float(passed) if dispersion >= 1 else mean + math.sqrt(dispersion) * (passed - mean)


def pool_subject(
    index: Mapping[str, int],
    outlook: Outlook,
    chances: Array,
    costs: Array,
    rng: np.random.Generator,
    failure_costs: Array | None = None,
) -> SimulatedSubject:
    """A subject with a drawn forecast's `chances`, and these costs (NaN if unknown), by item.

    The runs of one item are alike, and so are they and those that the `outlook` has seen.
    """
    (counts, sums), strength = outlook.scored, outlook.fit.strength
    passes, size = strength * chances + sums, strength + counts
    own, dispersion = rng.beta(passes + 1e-9, size - passes + 1e-9), outlook.fit.forecast.dispersion

    failed: set[int] = set()

    def place(trial: Trial) -> int:
        assert trial.item is not None
        return index[trial.item.id]

    def score(trial: Trial) -> float:
        item = place(trial)
        if not (passed := bool(rng.random() < own[item])):
            failed.add(trial.id)
        return graded(passed, float(passes[item] / size[item]), dispersion)

    def cost(trial: Trial) -> float | None:
        prices = failure_costs if failure_costs is not None and trial.id in failed else costs
        return None if np.isnan(price := prices[place(trial)]) else float(price)

    return SimulatedSubject(score, cost, like=SO_FAR)
