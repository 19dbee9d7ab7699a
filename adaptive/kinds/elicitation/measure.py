"""Searches for the best elicitations, then scores the winners on fresh trials."""

import math
from collections.abc import Sequence

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.frozen import Context
from adaptive.core.result import Estimate, Findings, Prediction
from adaptive.core.stop import Stop, StopReason
from adaptive.core.trial import Outcome, Trial
from adaptive.kinds.design import Design
from adaptive.kinds.elicitation.assess import assess, quantity
from adaptive.kinds.elicitation.holdout import HoldoutStage
from adaptive.kinds.elicitation.mixture import CellModel
from adaptive.kinds.elicitation.search import fit_posterior
from adaptive.kinds.elicitation.settings import ElicitSettings
from adaptive.kinds.elicitation.state import ElicitationState
from adaptive.kinds.elicitation.summary import ElicitationSummary, Elicited
from adaptive.kinds.protocol import Choice, Measure, Request
from adaptive.kinds.simulated import SO_FAR, Guess, SimulatedSubject
from adaptive.stats.rates import proportion
from adaptive.stats.refit import RefitSchedule

# While nothing has succeeded there is no winner to score, and the search may take this share.
_LONGEST_SEARCH = 0.8
# A look at the width fits each curve anew, so far from the target it waits for this much growth.
# The looks are at checkpoints that the trials alone decide, so a resume stops at the same trial.
_REFIT_GROWTH = 1.1
# The stage of a scoring trial is this and its policy's name. A journal that has the bare name is of
# a release whose mixed model picked the winners. It keeps those, as its trials were spent on them.
FRESH = "fresh "
STAGE = "elicitation_stage"  # its key in `Trial.private`


class ElicitationMeasure(ElicitationState, Measure):
    plans_by_budget = True

    def __init__(self, design: Design, target: ElicitSettings) -> None:
        super().__init__(design, target)
        self._scored = 0
        self._schedule = RefitSchedule(_REFIT_GROWTH, first=1)
        self._checkpoint: tuple[int, HoldoutStage] | None = None  # with its scored trials
        self._checkpoint_widths: dict[float, float] = {}  # by confidence

    def asked(self, trial: Trial) -> None:
        if (stage := str(trial.private.get(STAGE, "search"))) == "search":
            self.search.asked(self._cell(trial))
        else:
            if not self.holdout:
                self.search.by_mixed_model = not stage.startswith(FRESH)
            self.holdout = self.scoring()
            self.search.closed = True
            self.holdout.asked(stage.removeprefix(FRESH), self._cell(trial))

    def told(self, trial: Trial, outcome: Outcome) -> None:
        self.arms.bill(trial, outcome)
        self.cost += outcome.cost or 0.0
        self.errors += outcome.score is None
        if self.holdout and trial.private.get(STAGE, "search") != "search":
            self.holdout.told(self._cell(trial), trial, outcome)
            self._scored += outcome.score is not None
            if self._schedule.due(self._scored):
                self._schedule.record(self._scored)
                self._checkpoint = self._scored, self.holdout.snapshot()
                self._checkpoint_widths = {}
        else:
            self.search.told(self._cell(trial), outcome)

    def _spent(self, request: Request) -> float:
        """The share of the budget that the search has used."""
        stop, trials = request.stop, len(self.search.log) + len(request.pending)
        by_cost = round(1 - request.allowance / stop.max_cost, 9) if stop.max_cost else 0.0
        return max(trials / (stop.max_trials or math.inf), by_cost)

    def _searching(self, request: Request) -> bool:
        if self.holdout or len(self.arms.levels) == 1:
            return False
        share, found = self._target.search, self.search.successes.any()
        return self._spent(request) < (share if found else max(share, _LONGEST_SEARCH))

    def choose(self, request: Request) -> Choice | None:
        available, rng, seed = request.available, request.rng, None
        if self._searching(request):
            spent, trials = self._spent(request), len(self.search.log) + len(request.pending)
            planned = trials * self._target.search / spent if spent > 0 else math.inf
            stage, cell = "search", self.search.choose(available, rng, planned)
            # Elicitations meet the same items in the same order, which sharpens their ranking.
            rng = np.random.default_rng([self.design.seed, cell[1], self.search.started[cell], 1])
            seed = int(rng.integers(2**31))
        elif not self.holdout and request.pending:
            return None  # the winners are picked once the whole search is in
        else:
            excluded = set() if available is None else set(np.flatnonzero(~available).tolist())
            if (chosen := self.scoring().choose(excluded)) is None:
                return None
            stage, cell = FRESH + chosen[0], chosen[1]
        context = {**self.tasks.draw(cell[1], rng), self.arms.name: self.arms.levels[cell[0]]}
        item = self.tasks.items[cell[1]] if self.tasks.items else None
        cost = self.arms.cost(context, item)
        return Choice(context, cell[1] if item else None, cost, seed, {STAGE: stage})

    def finished(self, stop: Stop, pending: int) -> StopReason | None:
        if stop.above is not None:
            raise InputError("an elicitation search takes no stop.above")
        if stop.max_trials is None and stop.max_cost is None:
            raise InputError("an elicitation search needs a budget: give max_trials or max_cost")
        if stop.width is None or not (self.holdout and self._checkpoint):
            return None
        count, earlier = self._checkpoint
        if stop.confidence not in self._checkpoint_widths:
            self._checkpoint_widths[stop.confidence] = self._widest(earlier, stop)
        if self._scored < count * self._checkpoint_widths[stop.confidence] / stop.width:
            return None
        return "precision" if self._widest(self.holdout, stop) <= stop.width else None

    def extreme_score(self, trial: Trial, high: bool) -> float | None:
        return None if trial.private.get(STAGE, "search") == "search" else float(high)

    def has_goal(self, stop: Stop) -> bool:
        return False  # the search ends at a share of the budget, so even a width needs a cost

    def _widest(self, holdout: HoldoutStage, stop: Stop) -> float:
        names = ["uniform", "adaptive", *(["propensity"] if self.usage else [])]
        return max(self._estimate(holdout, name, stop).width for name in names)

    def _estimate(self, holdout: HoldoutStage, name: str, stop: Stop) -> Estimate:
        """A policy's threshold or, with no axis, its success rate."""
        found, curve = quantity(self, holdout, name, stop.confidence)
        if curve:
            return curve.estimate(stop)
        width = found.high - found.low
        return Estimate(value=found.rate, low=found.low, high=found.high, width=width)

    def estimate(self, stop: Stop) -> Estimate:
        return self._estimate(self.scoring(), "uniform", stop)

    def elicited(self, confidence: float, cases: Sequence[Measure] = ()) -> Elicited:
        return assess(self, confidence, [c for c in cases if isinstance(c, ElicitationState)])

    def findings(self, stop: Stop) -> Findings:
        return self.bounded_findings(stop, (), None)

    def bounded_findings(
        self, stop: Stop, cases: Sequence[Measure], withheld: str | None
    ) -> Findings:
        axis, found = self.arms.line, self.elicited(stop.confidence, cases)
        what = f"threshold along {axis.name}" if axis else "success rate"
        return Findings(
            estimand=f"the {what} of the best single elicitation found, on fresh trials",
            axis=axis.name if axis else None,
            unit=axis.unit if axis else "",
            health=found.checks[1:],
            summary=ElicitationSummary(**dict(found)),
        )

    def subject(self, guess: Guess, rng: np.random.Generator) -> SimulatedSubject | None:
        """Each cell's rate is drawn from a beta distribution with the moments of its posterior."""
        trials, successes = self.search.counts(len(self.search.log))
        for cell, scores in self.holdout.scores.items() if self.holdout else ():
            trials[cell] += len(scores)
            successes[cell] += sum(scores)
        if guess != Guess() or not trials.any():
            return None
        model = CellModel(fit_posterior(trials, successes).main, trials, successes)
        mean, variance = model.posterior(trials, successes)
        size = np.maximum(mean * (1 - mean) / variance - 1, 0.1)
        rates = rng.beta(mean * size, (1 - mean) * size)
        return SimulatedSubject(lambda t: float(rng.random() < rates[self._cell(t)]), like=SO_FAR)

    def predict(self, context: Context, confidence: float) -> Prediction:
        """An elicitation's success rate over the context's stratum, from fresh trials alone."""
        arm, strata = self.arms.levels.index(context[self.arms.name]), self.tasks.strata
        here, items = strata.index(context), self.tasks.items
        scores = [
            score
            for (elicitation, task), told in self.scoring().scores.items()
            if elicitation == arm and (strata.index(items[task].context) if items else task) == here
            for score in told
        ]
        p, low, high = proportion(sum(scores), len(scores), confidence)
        return Prediction(value=0.5 if p is None else p, low=low, high=high, extrapolated=p is None)
