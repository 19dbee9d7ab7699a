"""Plays one agent's recorded runs again, through a study or as a random subset."""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from adaptive.core.pool import Item, Pool
from adaptive.core.stop import Stop
from adaptive.kinds.horizon.fit.horizons import fit_horizons
from adaptive.kinds.horizon.model.logistic import Floats, fit_curves, log_horizons, run_weights
from adaptive.kinds.horizon.study import AXIS, horizon_study
from adaptive.readers import Runs
from adaptive.readers.runs import Indices, encode

# A failed fit is infinitely wrong. So that means exist, errors count up to these doublings.
WORST_ERROR = 4.0
_BOOTSTRAP_DRAWS = 200


class Attempt(NamedTuple):
    """`spent` is a share of the full run's cost. `error` and `width` are in doublings."""

    spent: float
    error: float
    covered: bool
    width: float


class Recording:
    """One agent's runs, all with a cost, and the log2 horizon that they give in full."""

    def __init__(self, runs: Runs, level: float = 0.5, confidence: float = 0.95) -> None:
        self.runs, self.level, self.confidence = runs, level, confidence
        self._task, self._first = encode(runs.task)
        self._family, _ = encode(runs.family)
        self.cost = float(runs.cost.sum())
        self.horizon = float(self._fit([np.arange(len(runs))])[0])

    def _fit(self, subsets: Sequence[Indices]) -> Floats:
        weights = np.zeros((len(subsets), len(self.runs)))
        for row, chosen in zip(weights, subsets, strict=True):
            row[chosen] = run_weights(self._task[chosen], self._family[chosen])
        curves = fit_curves(np.log2(self.runs.minutes), self.runs.score, weights)
        return log_horizons(curves, weights @ self.runs.score, self.level)

    def _attempt(self, cost: float, minutes: float | None, low: float, high: float) -> Attempt:
        error = abs(math.log2(minutes) - self.horizon) if minutes else math.inf
        # A finished study gives a point, which only rounding can part from the horizon.
        covered = low * (1 - 1e-6) <= 2**self.horizon <= high * (1 + 1e-6)
        width = math.log2(high / low) if 0 < low < math.inf else math.inf
        return Attempt(cost / self.cost, min(error, WORST_ERROR), covered, width)

    def _subsets(self, budgets: Sequence[float], rng: np.random.Generator) -> list[Indices]:
        """Runs in one random order, each time up to the one that reaches the budget."""
        order = rng.permutation(len(self.runs))
        ends = np.searchsorted(np.cumsum(self.runs.cost[order]), np.multiply(budgets, self.cost))
        return [order[: end + 1] for end in ends]

    def random_errors(self, budgets: Sequence[float], orders: int, seed: int) -> Floats:
        """The mean spend and mean error (2, budgets) of METR's fit on random subsets."""
        rng, total = np.random.default_rng(seed), np.zeros((2, len(budgets)))
        for _ in range(orders):
            subsets = self._subsets(budgets, rng)
            total[0] += [self.runs.cost[chosen].sum() / self.cost for chosen in subsets]
            total[1] += np.minimum(np.abs(self._fit(subsets) - self.horizon), WORST_ERROR)
        return total / orders

    def random_subset(self, budget: float, seed: int) -> Attempt:
        """METR's fit and bootstrap interval on one random subset."""
        runs = self.runs.take(self._subsets([budget], np.random.default_rng(seed))[0])
        fit = fit_horizons(
            runs, levels=[self.level], confidence=self.confidence, draws=_BOOTSTRAP_DRAWS, seed=seed
        )
        found = fit.agents[0].horizons[self.level]
        return self._attempt(runs.cost.sum(), found.minutes, found.low, found.high)

    def study(
        self, budget: float, seed: int, history: Runs | None, strategy: str = "information"
    ) -> Attempt:
        """A horizon study with that share of the full run's cost."""
        stop = Stop(max_cost=budget * self.cost if budget < 1 else None, confidence=self.confidence)
        return self.until(stop, seed, history, strategy)

    def until(
        self,
        stop: Stop,
        seed: int,
        history: Runs | None,
        strategy: str = "information",
        *,
        pending: int = 1,
    ) -> Attempt:
        """A study that learns of a run only by asking for it.

        Up to `pending` runs are in flight, and each takes as long as it costs.
        """
        runs, unplayed = self.runs, defaultdict(list)
        for row in np.random.default_rng(seed).permutation(len(runs)):
            unplayed[runs.task[row]].append(row)
        items = [
            Item(name, {AXIS: runs.minutes[row]}, runs.family[row], max_uses=len(unplayed[name]))
            for name, row in sorted(zip(runs.task[self._first], self._first, strict=True))
        ]
        study = horizon_study(
            Pool(items=tuple(items)), history, stop, seed, level=self.level, strategy=strategy
        )
        running: list[tuple[float, int, int]] = []
        now = cost = 0.0
        while not study.done:
            while len(running) < pending and (trial := study.ask()) and trial.item:
                row = unplayed[trial.item.id].pop()
                heapq.heappush(running, (now + runs.cost[row], trial.id, row))
            now, number, row = heapq.heappop(running)
            study.tell(number, runs.score[row], cost=runs.cost[row])
            cost += runs.cost[row]
        found = study.measure.estimate(stop)
        return self._attempt(cost, found.value, found.low, found.high)
