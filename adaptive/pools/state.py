"""A score study's runs, as they follow from its trials."""

import numpy as np

from adaptive.core.frozen import Context
from adaptive.stats.arrays import Array, Mask
from adaptive.stats.pool.design_based import Terms
from adaptive.stats.pool.sample import ItemSample
from adaptive.stats.pool.sampler import Draw

# A trial's private record holds how it was drawn. The journal keeps it, so the estimate stays valid
# when a resume brings more history or a later release predicts otherwise.
CHANCE, WEIGHT, REACH, RETRY = "draw_chance", "draw_weight", "draw_reach", "retry_of"
_BET = tuple(f"bet_{name}" for name in Terms._fields)

_RUN = np.dtype(
    [
        ("item", np.intp),
        ("score", float),
        ("pending", bool),
        ("chance", float),
        ("weight", float),
        ("reach", float),
        ("bet", float, len(_BET)),
    ]
)


def drawn(draw: Draw, terms: Terms) -> Context:
    """The private record of a trial that was drawn at random."""
    chance, bet = float(draw.chances[draw.item]), dict(zip(_BET, terms, strict=True))
    return {CHANCE: chance, WEIGHT: draw.weight, REACH: draw.reach, **bet}


class ScoreState:
    """The runs of a full run that have been started, each under the id of its first trial.

    A trial that retries an error stands for the same run. `failed` holds the runs whose last trial
    was an error, and `scored` the others that have finished, in the order told. A run that is
    `left_out` has no score and no part in the mean.
    """

    def __init__(self, runs: Array, weights: Array) -> None:
        self.failed: set[int] = set()
        self.scored: list[int] = []
        self.left_out: list[int] = []
        self.surplus = 0  # trials that are no part of a full run
        self.version = 0
        self._left = runs.copy()
        self._share = weights / runs
        self._farthest = 0.0  # the greatest reach drawn stands in where a journal recorded none
        self._run_of: dict[int, int] = {}
        self._table = np.zeros(0, _RUN)

    def start(self, trial: int, item: int | None, record: Context) -> None:
        self.version += 1
        if RETRY in record:
            run = int(record[RETRY])
        elif item is not None and self._left[item]:
            chance, weight = float(record.get(CHANCE, 1.0)), record.get(WEIGHT, 0.0)
            self._farthest = max(self._farthest, self._share[item] * self._left[item] / chance)
            self._left[item] -= 1
            self._grow(trial)
            bet = [record.get(name, np.nan) for name in _BET]
            row = item, np.nan, True, chance, weight, record.get(REACH, self._farthest), bet
            self._table[trial], self._run_of[trial] = row, trial
            return
        else:
            run = min((run for run in self.failed if self.item(run) == item), default=-1)
        if run in self.failed:
            self.failed.remove(run)
            self._table["pending"][run], self._run_of[trial] = True, run
        else:
            self.surplus += 1

    def finish(self, trial: int, score: float | None, *, left_out: bool = False) -> None:
        if (run := self._run_of.pop(trial, None)) is None:
            return
        self.version += 1
        self._table["pending"][run] = False
        if left_out:
            self.left_out.append(run)
        elif score is None:
            self.failed.add(run)
        else:
            self._table["score"][run] = score
            self.scored.append(run)

    def _grow(self, trial: int) -> None:
        if trial >= len(self._table):
            spare = np.zeros(trial + 16, _RUN)
            spare["item"] = -1
            self._table = np.concatenate([self._table, spare])

    def item(self, run: int) -> int:
        return int(self._table["item"][run])

    def sample(self) -> ItemSample:
        used = self._table["item"] >= 0
        return ItemSample(*(self._table[name][used] for name in ItemSample._fields))

    def is_left_out(self) -> Mask:
        """For each run of the sample, whether it is `left_out`."""
        return np.isin(np.flatnonzero(self._table["item"] >= 0), self.left_out)

    def bets(self) -> Array:
        """A row of `Terms` for each run of the sample."""
        return self._table["bet"][self._table["item"] >= 0]

    def first_scored(self, count: int) -> ItemSample:
        """The first runs to be scored, in the order drawn."""
        runs = np.sort(np.array(self.scored[:count], np.intp))
        return ItemSample(*(self._table[name][runs] for name in ItemSample._fields))

    @property
    def started(self) -> int:
        return len(self.scored) + len(self.failed) + len(self.left_out) + len(self._run_of)
