"""What a study still needs, found by running copies of it on from where it stands."""

import math
import threading
import time

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.frozen import Frozen
from adaptive.core.result import Result
from adaptive.kinds.abilities import full_run_of, subject_of
from adaptive.kinds.simulated import Guess
from adaptive.simulate.endings import Likely, simulate
from adaptive.simulate.subjects import known_costs, predicted
from adaptive.study.copies import copy_of, past_of
from adaptive.study.study import Study, require_study

_FORECAST_FROM = 20  # fewer trials say too little of the subject
# The trials that one copy runs, before the square-root law takes over. Until flat curves are ruled
# out, a width falls much faster than by that law, so a study of two arms runs this many for each.
_MOST_TRIALS = 200
# The law holds neither for a study in two stages, nor for a full run, whose cheap items go first.
_MOST_TO_THE_END = 1000
_TIME_SHARE = 0.05  # of a running study's time, at most, goes to its forecasts
_NO_LIMITS = {"max_trials": None, "max_cost": None, "max_seconds": None}


class Remaining(Frozen):
    """The further trials and cost that a study's goal needs."""

    trials: Likely
    cost: Likely | None


def remaining(study: Study, *, repeats: int = 9) -> Remaining | None:
    """What the width or the decision that was asked for still needs. It may take seconds.

    The ranges hold the truth four times in five. There is no forecast before 20 scored trials,
    for a study with no such goal, or for a kind that predicts nothing about its next trial. An
    elicitation divides its budget between two stages, so its forecast keeps that limit.
    """
    require_study(study)
    design, records, budgeted = study.design, study.records, study.measure.plans_by_budget
    stop = study.stop.model_copy(update={"max_seconds": None} if budgeted else _NO_LIMITS)
    scored = sum(record.outcome.score is not None for record in records)
    if scored < _FORECAST_FROM or not (
        budgeted or design.has_margin or study.measure.has_goal(stop)
    ):
        return None
    to_the_end = math.isfinite(full_run_of(study.measure)) or (budgeted and stop.width)
    most = _MOST_TO_THE_END if to_the_end else _MOST_TRIALS * (1 + hasattr(design.aim, "by"))
    past, endings = past_of(study), []
    for repeat in range(repeats):
        rng = np.random.default_rng([design.seed, scored, repeat])
        try:
            seed = int(rng.integers(2**31))  # an elicitation's own seed fixes its samples of tasks
            copy = copy_of(design, stop, design.seed if budgeted else seed, past)
            subject = subject_of(copy.measure, Guess(), rng) or predicted(copy, rng)
            cost = subject.cost or known_costs(design, records, rng)
            endings.append(simulate(copy, subject, cost, most))
        except InputError:  # the kind needs a budget, or has no predictions
            return None
    trials, costs, _, reasons = zip(*endings, strict=True)
    if reasons.count("errors") > repeats / 2:  # more trials would not make up for them
        return None
    return Remaining(trials=Likely.of(trials), cost=Likely.of(costs) if any(costs) else None)


class Forecaster:
    """Follows a running study for a display, which must not wait. It starts after a `delay`."""

    def __init__(self, delay: float = 0.0) -> None:
        self._due = time.monotonic() + delay
        self._begun: object = None
        self._found: tuple[Remaining, Result] | None = None

    def latest(self, study: Study, result: Result) -> Remaining | None:
        """The last forecast, less what has been used since. A new one starts if it is due."""
        if (state := (result.trials, study.stop)) != self._begun and time.monotonic() >= self._due:
            self._begun, self._due = state, math.inf
            threading.Thread(target=self._forecast, args=(study, result), daemon=True).start()
        if not self._found:
            return None
        found, then = self._found
        return Remaining(
            trials=_less(found.trials, result.trials - then.trials),
            cost=found.cost and _less(found.cost, result.cost - then.cost),
        )

    def _forecast(self, study: Study, result: Result) -> None:
        found = remaining(study)
        self._found = None if found is None else (found, result)
        self._due = time.monotonic() + time.thread_time() / _TIME_SHARE


def _less(figure: Likely, used: float) -> Likely:
    return Likely(*(max(value - used, 0) for value in figure))
