"""What a measure may offer beyond the contract. Each ability opens one feature of the product."""

import math
from abc import abstractmethod
from typing import Protocol, runtime_checkable

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.frozen import Context
from adaptive.core.interval import Interval
from adaptive.core.prior import Prior
from adaptive.core.result import Prediction
from adaptive.core.stop import Stop
from adaptive.kinds.protocol import Measure
from adaptive.kinds.simulated import Guess, SimulatedSubject
from adaptive.stats.arrays import Array, Indices, Mask


@runtime_checkable
class Predicts(Protocol):
    def predict(self, context: Context, confidence: float) -> Prediction:
        """The probability of success at a context that has a valid value for each axis."""


@runtime_checkable
class Simulates(Protocol):
    def subject(self, guess: Guess, rng: np.random.Generator) -> SimulatedSubject | None:
        """A subject drawn from what is known so far, and moved to fit the `guess`.

        It serves plans and forecasts of what remains. Without one, a plan uses logistic curves on
        the study's axis, and a forecast draws each outcome from `predict`.
        """


@runtime_checkable
class TakesPrior(Protocol):
    def as_prior(self, source: str) -> Prior:
        """What a later study keeps of this one, and finds in its `Design.prior`."""


class PoolMeasure(Measure):
    """Estimates what a full run of a pool would give, so that it can be replayed on one."""

    full_run: float  # the scored trials at which the interval has closed
    weights: Array | None = None  # of each pool item in the value, where that is a weighted mean
    holds_each_group = False  # whether a goal is for each of the pool's groups, and not their mean

    def group_estimates(self, stop: Stop) -> dict[str, Interval[float]]:
        """The value of each of the pool's groups, if it has any."""
        return {}

    def run_weights(self) -> dict[str, float]:
        """By item, the part of the value that one of its runs stands for. Empty if not known."""
        return {}

    def luck(self) -> float:
        """The variance between full runs that `estimate` leaves out, in the units of its width."""
        return 0.0

    @abstractmethod
    def plain_estimates(self, item: Indices, score: Array, chosen: Mask) -> Array:
        """For a replay: the value of each row of `chosen` runs, with no model, in units of width.

        `item` (runs,) holds places in the pool. With every run chosen, it is the true value.
        """


def prediction(measure: Measure, context: Context, confidence: float) -> Prediction:
    if not isinstance(measure, Predicts):
        raise InputError("this kind of study predicts no probability at a context")
    return measure.predict(context, confidence)


def subject_of(measure: Measure, guess: Guess, rng: np.random.Generator) -> SimulatedSubject | None:
    return measure.subject(guess, rng) if isinstance(measure, Simulates) else None


def full_run_of(measure: Measure) -> float:
    return measure.full_run if isinstance(measure, PoolMeasure) else math.inf


def weights_of(measure: Measure) -> Array | None:
    return measure.weights if isinstance(measure, PoolMeasure) else None


def groups_of(measure: Measure, stop: Stop) -> dict[str, Interval[float]]:
    return measure.group_estimates(stop) if isinstance(measure, PoolMeasure) else {}


def holds_each_group(measure: Measure) -> bool:
    return isinstance(measure, PoolMeasure) and measure.holds_each_group


def luck_of(measure: Measure) -> float:
    return measure.luck() if isinstance(measure, PoolMeasure) else 0.0
