"""How one simulated study ends, and the range of many such endings."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.interval import Interval, Upper
from adaptive.core.trial import Outcome, Trial
from adaptive.kinds.abilities import full_run_of
from adaptive.kinds.simulated import Cost, SimulatedSubject
from adaptive.simulate.runner import drive
from adaptive.study.study import Study


class Likely(Interval[float]):
    """The range that holds four in five simulated studies. `median` is its `value`."""

    median: Upper

    def __init__(self, value: float, low: float, high: float, **_: Any) -> None:
        super().__init__(value, low, high, median=value)

    @classmethod
    def of(cls, values: Sequence[float]) -> Self:
        """A further value falls below the k-th least of n with probability k / (n + 1)."""
        ordered = sorted(values)
        outside = max(round(0.1 * (len(ordered) + 1)) - 1, 0)
        return cls(ordered[len(ordered) // 2], ordered[outside], ordered[-1 - outside])


class Ending(NamedTuple):
    """The `trials` and `cost` count from where the simulation took the study over."""

    trials: float
    cost: float
    width: float
    reason: str


def simulate(study: Study, subject: SimulatedSubject, cost: Cost, most: int) -> Ending:
    """Run the study to its stop. After the `most` trials, the square-root law takes over."""
    before, costs = sum(record.outcome.score is not None for record in study.records), []

    def answer(trial: Trial) -> Outcome:
        score = subject.score(trial)
        if (price := cost(trial)) is None and study.stop.max_cost is not None:
            raise InputError(
                "to plan for a budget, give the cost of a trial, or history with costs"
            )
        costs.append(price or 0.0)
        return Outcome(score=score, cost=price)

    stopped = drive(study, answer, most=most)
    width = study.bounded(lambda measure: measure.estimate(study.stop)).width
    if stopped:
        return Ending(len(costs), sum(costs), width, str(study.result().stop_reason))
    return _extended(study, before + len(costs), costs, width)


def _extended(study: Study, trials: int, costs: list[float], width: float) -> Ending:
    """The squared width goes as 1 / n − 1 / N, for n of a full run's N trials."""
    stop, whole = study.stop, full_run_of(study.measure)
    price, room = float(np.mean(costs[len(costs) // 2 :])), 1 / trials - 1 / whole
    ends = {"exhausted": whole, "max_trials": stop.max_trials or math.inf}
    if stop.max_cost is not None and price:
        spent = sum(record.outcome.cost or 0.0 for record in study.records)
        ends["budget"] = trials + (stop.max_cost - spent) / price
    if stop.width and not study.design.has_margin:
        inverse = 1 / whole + room * min(stop.width / width, 1) ** 2 if width else 1 / trials
        ends["precision"] = 1 / inverse if inverse else math.inf
    reason, end = min(ends.items(), key=lambda each: each[1])
    if math.isinf(end):
        return Ending(math.inf, math.inf if price else 0.0, width, "none in sight")
    width *= math.sqrt(max(1 / end - 1 / whole, 0) / room) if room > 0 else 1
    more = round(end) - trials
    return Ending(len(costs) + more, sum(costs) + more * price, width, reason)
