"""The contract between a Study and what it measures."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaptive.core.errors import InputError
from adaptive.core.frozen import Context
from adaptive.core.prior import Prior
from adaptive.core.result import Basis, Decision, Estimate, Findings, Prediction
from adaptive.core.stop import Stop, StopReason
from adaptive.core.trial import Outcome, Trial
from adaptive.kinds.simulated import Guess, SimulatedSubject
from adaptive.stats.arrays import Array, Indices, Mask
from adaptive.stats.hull import hull


@dataclass(frozen=True, slots=True)
class Request:
    """What a measure may use to choose a trial.

    `rng` depends only on the study's seed and the trial's id. `allowance` is the budget that is
    neither spent nor reserved (infinite without one). `available` marks, in the pool's order,
    the items that may be asked; at least one may. With `random`, a score records a chance for each.
    """

    rng: np.random.Generator
    stop: Stop
    pending: Sequence[Trial]
    allowance: float
    available: NDArray[np.bool_] | None
    random: bool = False


class Choice(NamedTuple):
    """The next trial: a context, and with a pool the index of its item.

    The study reserves `cost`, and stops on its budget when that does not fit; None is unknown.
    Set `seed` to give matched trials the same fresh item. `private` is journaled, and comes back to
    the measure as `Trial.private`. Users and exports do not see it.
    """

    context: Context
    item: int | None = None
    cost: float | None = None
    seed: int | None = None
    private: Context | None = None


class Measure(ABC):
    """Chooses trials and estimates a target.

    Its state must follow from the calls of `asked`, `told` and `added` alone. Every other method
    may run any number of times, or never, without changing a later answer. A resume replays
    those three calls and so gets the same trials; keep them cheap.

    `decision_basis` is "proved" where a decision's error rate is a theorem that needs no model of
    the response curve.
    """

    decision_basis: Basis = "model"
    takes_prior = False  # whether it uses `Design.prior`
    full_run: float = math.inf  # the scored trials at which the interval has closed
    weights: Array | None = None  # of each pool item in the value, where that is a weighted mean

    def asked(self, trial: Trial) -> None:  # noqa: B027
        """A new trial was handed out."""

    @abstractmethod
    def told(self, trial: Trial, outcome: Outcome) -> None:
        """A trial finished. The outcome's score is None after an error."""

    def added(self, trial: Trial, outcome: Outcome) -> None:
        """A finished trial that the study never asked for was added."""
        self.asked(trial)
        self.told(trial, outcome)

    @abstractmethod
    def choose(self, request: Request) -> Choice | None:
        """The next trial, or None when there is none until a pending one is told, if ever."""

    @abstractmethod
    def finished(self, stop: Stop, pending: int) -> StopReason | None:
        """Why no more trials are needed, or are expected to be once `pending` more are told."""

    def has_goal(self, stop: Stop) -> bool:
        """Whether `finished` can end the study, however little its trials cost."""
        return stop.width is not None or stop.above is not None

    def decision(self, stop: Stop) -> Decision | None:
        """The decision of `findings`. Override it where that is slow."""
        asked = stop.above is not None or self.finished(stop, 0) == "decided"
        return self.findings(stop).decision if asked else None

    def claims(self, stop: Stop) -> frozenset[str]:
        """What has been decided, each claim with its direction. Empty while undecided.

        If some trials ended in errors, the study builds two more measures and tells them those
        trials with their `extreme_score`. It reports a decision only if all three share a claim.
        """
        decision = self.decision(stop)
        return frozenset([decision] if decision and decision != "undecided" else [])

    def extreme_score(self, trial: Trial, high: bool) -> float | None:
        """The score of this trial that would move the estimate furthest one way, or the other.

        None for a trial that only steers the study, whose error cannot bias the estimate.
        """
        return float(high)

    def bounded_findings(
        self, stop: Stop, cases: Sequence["Measure"], withheld: str | None
    ) -> Findings:
        """The findings, with every `low` and `high` stretched over those of the extreme `cases`.

        `withheld` is the reason to give no decision. Override it if a summary words its intervals.
        """
        each = [measure.findings(stop) for measure in (self, *cases)]
        unnoticed = each[0].decision is None and any(found.decision for found in each)
        changes = {"decision": "undecided"} if withheld or unnoticed else {}
        return hull(*each).model_copy(update=changes)

    @abstractmethod
    def estimate(self, stop: Stop) -> Estimate:
        """The estimate and its interval at `stop.confidence`."""

    def luck(self) -> float:
        """The variance between full runs that `estimate` leaves out, in the units of its width."""
        return 0.0

    @abstractmethod
    def findings(self, stop: Stop) -> Findings:
        """The estimand, health checks and summary. It may be slower than `estimate`."""

    def subject(self, guess: Guess, rng: np.random.Generator) -> SimulatedSubject | None:
        """A subject drawn from what is known so far, and moved to fit the `guess`.

        It serves plans and forecasts of what remains. With None, a plan uses logistic curves on
        the study's axis, and a forecast draws each outcome from `predict`.
        """
        return None

    def plain_estimates(self, item: Indices, score: Array, chosen: Mask) -> Array:
        """For a replay: the value of each row of `chosen` runs, with no model, in units of width.

        `item` (runs,) holds places in the pool. With every run chosen, it is the true value.
        """
        raise InputError("this kind of study cannot be replayed")

    def as_prior(self, source: str) -> Prior | None:
        """What a later study keeps of this one, if this kind can serve as a prior."""
        return None

    def predict(self, context: Context, confidence: float) -> Prediction:
        """The probability of success at a context that has a valid value for each axis."""
        raise InputError("this kind of study predicts no probability at a context")
