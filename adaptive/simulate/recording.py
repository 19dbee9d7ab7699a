"""One agent's recorded runs as a subject, whose true value is that of the whole recording."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from adaptive.core.errors import InputError, suggest
from adaptive.core.stop import Stop
from adaptive.core.trial import Outcome, Trial
from adaptive.kinds.abilities import PoolMeasure
from adaptive.kinds.benchmark import Benchmark
from adaptive.kinds.design import Design
from adaptive.readers import Runs
from adaptive.registry import load, provided
from adaptive.simulate.runner import Answer, drive
from adaptive.stats.arrays import Array
from adaptive.study.copies import copy_of
from adaptive.study.study import Study

# A failed fit is infinitely wrong. So that means exist, errors count up to this on a log scale,
# and up to 1 for a score.
WORST_DOUBLINGS = 4.0
_ORDERS = 200  # of the runs, from which the random subsets are taken
_BENCHMARKS = {"score": "", "horizon": "horizon"}  # each kind's name in the registry


class Attempt(NamedTuple):
    """`spent` is a share of the full run's cost. `error` has a sign, and the unit of `width`."""

    spent: float
    trials: float
    error: float
    covered: float
    width: float


class Recording:
    """The runs, of which every one has a cost or none has. `options` are those of the kind."""

    def __init__(self, runs: Runs, kind: str, **options: Any) -> None:
        if kind not in _BENCHMARKS:
            known = [*_BENCHMARKS, *provided("replays")]
            raise InputError(f"there is no replay of a {kind!r}: {suggest(kind, known)}")
        self.runs, self._kind, self._options = runs, kind, options
        self.priced = bool((runs.cost > 0).all())
        self._costs = runs.cost if self.priced else np.ones(len(runs))
        self.cost = float(self._costs.sum())
        _, self._first, self._item = np.unique(runs.task, return_index=True, return_inverse=True)
        self._plain = self.study(None)
        self.axis = next(iter(self._plain.design.axes), None)
        self.worst = WORST_DOUBLINGS if self.axis else 1.0

    def study(self, history: Runs | None, **options: Any) -> Study:
        """A study of the recording's items, set up as `adaptive eval` would."""
        runs, first = self.runs, self._first
        items = {"task_id": runs.task[first].tolist(), "runs": np.bincount(self._item).tolist()}
        if len(set(runs.family[first])) < len(first):
            items["task_family"] = runs.family[first].tolist()
        if by := self._options.get("by"):
            items[by] = runs.benchmark[first].tolist()
        benchmark = Benchmark(
            name=runs.name,
            items=items,
            fields={"minutes": runs.minutes[first].tolist()},
            key="minutes",
            history=history,
            stop=Stop(),
            seed=0,
            options=self._options | options,
        )
        set_up = load("benchmarks", _BENCHMARKS[self._kind])
        study: Study = set_up(benchmark)
        return study

    @cached_property
    def truth(self) -> float:
        """The full run's value, in log2 if the study has a log axis."""
        return float(self._estimates(np.ones((1, len(self.runs)), bool))[0])

    def _estimates(self, chosen: np.ndarray) -> Array:
        if not isinstance(measure := self._plain.measure, PoolMeasure):
            raise InputError("this kind of study cannot be replayed")
        return measure.plain_estimates(self._item, self.runs.score, chosen)

    def subject(self, seed: int) -> Answer:
        """Answers each trial with one of its item's runs that has not been used."""
        runs, unused = self.runs, defaultdict(list)
        for row in np.random.default_rng(seed).permutation(len(runs)):
            unused[runs.task[row]].append(row)

        def answer(trial: Trial) -> Outcome:
            assert trial.item is not None
            row = unused[trial.item.id].pop()
            return Outcome(score=runs.score[row], cost=runs.cost[row] if self.priced else None)

        return answer

    def budget(self, share: float, confidence: float = 0.95) -> Stop:
        """The stop at this share of the full run's cost, or else of its trials."""
        if self.priced:
            return Stop(max_cost=share * self.cost if share < 1 else None, confidence=confidence)
        return Stop(max_trials=round(share * self.cost), confidence=confidence)

    def attempt(self, design: Design, stop: Stop, seed: int, in_flight: int = 1) -> Attempt:
        """One study, which learns of a run only by asking. A run takes as long as it costs."""
        study = copy_of(design, stop, seed)
        drive(study, self.subject(seed), in_flight=in_flight, duration=lambda run: run.cost or 1)
        found = study.measure.estimate(stop)
        with np.errstate(divide="ignore"):
            ends = np.array([found.value, found.low, found.high], float)
            error, low, high = (np.log2(ends) if self.axis else ends) - self.truth
        return Attempt(
            spent=sum(record.outcome.cost or 1 for record in study.records) / self.cost,
            trials=len(study.records),
            error=float(self._counted(error)),
            covered=low <= 1e-6 and high >= -1e-6,  # a finished study gives a point, rounded
            width=high - low if low < high else 0.0 if math.isfinite(low) else math.inf,
        )

    def _counted(self, errors: Array) -> Array:
        return np.nan_to_num(errors, nan=self.worst).clip(-self.worst, self.worst)

    def subsets(self, budgets: Sequence[float], seed: int, confidence: float = 0.95) -> Array:
        """(budgets, subsets, fields of `Attempt`) for the plain estimate from random runs.

        A subset ends with the run that reaches the budget, and takes from a suite's benchmarks in
        turn. Its interval is taken to know the true spread of its errors, so its coverage is NaN.
        """
        rng, found = np.random.default_rng(seed), []
        limits = np.multiply(budgets, self.cost)[:, None] * (1 - 1e-9)
        for _ in range(_ORDERS):
            order, before = rng.permutation(len(self.runs)), np.empty(len(self.runs))
            if "by" in self._options:
                turns = defaultdict[str, Iterator[int]](count)
                order = order[
                    np.argsort(
                        [next(turns[each]) for each in self.runs.benchmark[order]], kind="stable"
                    )
                ]
            before[order] = np.cumsum(self._costs[order]) - self._costs[order]
            chosen = before < limits
            errors = self._counted(self._estimates(chosen) - self.truth)
            found.append([chosen @ self._costs / self.cost, chosen.sum(axis=1), errors])
        spent, trials, errors = np.transpose(found, (1, 2, 0))
        reach = np.quantile(np.abs(errors), confidence, axis=1, keepdims=True)
        width = np.where(reach < self.worst, 2 * reach, np.inf)
        return np.stack(np.broadcast_arrays(spent, trials, errors, np.nan, width), axis=-1)
