"""The contract between a Study and what it measures."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaptive.core.frozen import Context
from adaptive.core.result import Basis, Decision, Estimate, Findings
from adaptive.core.stop import Stop, StopReason
from adaptive.core.trial import Outcome, Trial
from adaptive.stats.hull import hull


@dataclass(frozen=True, slots=True)
class Request:
    """What a measure may use to choose a trial.

    `rng` depends only on the study's seed and the trial's id. `allowance` is the budget that is
    neither spent nor reserved (infinite without one). `available` marks, in the pool's order,
    the items that may be asked; at least one may. With `random`, a score records a chance for each.
    In a gate (`gated`), the stop's width is no target: it is where the gate would give up.
    """

    rng: np.random.Generator
    stop: Stop
    pending: Sequence[Trial]
    allowance: float
    available: NDArray[np.bool_] | None
    random: bool = False
    gated: bool = False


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
    """Chooses trials and estimates a target. A kind writes the five abstract methods.

    For each trial, a study calls:

    1. `finished`, and stops if that gives a reason and no trial is out.
    2. `choose`. The study may drop the choice, as when it does not fit the budget.
    3. `asked`, once the trial is in the journal.
    4. `told`, once, in any order among the trials that are out.

    `estimate` and `findings` may be called at any moment, and before the first trial too. The state
    must follow from `asked`, `told` and `added` alone, which a resume replays, so keep those cheap.
    Every other method may run any number of times, or never, without changing a later answer.

    The other methods have defaults that suit most kinds; see `abilities` for predictions and plans.
    `decision_basis` is "proved" where a decision's error rate is a theorem that needs no model of
    the response curve. With `plans_by_budget`, the choices depend on the share of it that is spent.
    """

    decision_basis: Basis = "model"
    plans_by_budget = False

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

    @abstractmethod
    def estimate(self, stop: Stop) -> Estimate:
        """The estimate and its interval at `stop.confidence`."""

    @abstractmethod
    def findings(self, stop: Stop) -> Findings:
        """The estimand, health checks and summary. It may be slower than `estimate`."""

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
