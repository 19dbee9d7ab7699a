"""A score study's runs, as they follow from its trials."""

from collections.abc import Mapping

import numpy as np

from adaptive.core.frozen import Context
from adaptive.stats.arrays import Array, Indices, Mask
from adaptive.stats.pool.design_based import Terms
from adaptive.stats.pool.sample import ItemSample
from adaptive.stats.pool.sampler import Draw

# A trial's private record holds how it was drawn. The journal keeps it, so the estimate stays valid
# when a resume brings more history or a later release predicts otherwise.
CHANCE, WEIGHT, REACH, RETRY = "draw_chance", "draw_weight", "draw_reach", "retry_of"
_BET = tuple(f"bet_{name}" for name in Terms._fields)
_WITHIN = "group_chance", "group_weight", "group_reach"  # the draw, given its item's group
_LEAST_DRAWS = 3  # from each group, before the groups are estimated apart

_RUN = np.dtype(
    [
        ("item", np.intp),
        ("score", float),
        ("pending", bool),
        ("chance", float),
        ("weight", float),
        ("reach", float),
        ("within", float, len(_WITHIN)),
        ("bet", float, len(_BET)),
    ]
)


def drawn(draw: Draw, terms: Terms) -> Context:
    """The private record of a trial that was drawn at random."""
    own = dict(zip((CHANCE, WEIGHT, REACH, *_BET), (*_kept(draw), *terms), strict=True))
    return {**own, **drawn_within(draw)}


def drawn_within(draw: Draw) -> Context:
    """The private record of a trial that was drawn at random from its group."""
    return dict(zip(_WITHIN, _kept(draw.within), strict=True)) if draw.within else {}


def _kept(draw: Draw) -> tuple[float, float, float]:
    return float(draw.chances[draw.item]), draw.weight, draw.reach


class ScoreState:
    """The runs of a full run that have been started, each under the id of its first trial.

    A trial that retries an error stands for the same run. `failed` holds the runs whose last trial
    was an error, and `scored` the others that have finished, in the order told. A run that is
    `left_out` has no score and no part in the mean. `groups` are the items' codes in a suite.
    """

    def __init__(self, runs: Array, weights: Array, groups: Indices | None = None) -> None:
        self.failed: set[int] = set()
        self.scored: list[int] = []
        self.left_out: list[int] = []
        self.surplus = 0  # trials that are no part of a full run
        self.version = 0
        self._left, self._groups = runs.copy(), groups
        self._share = weights / runs
        self._farthest = 0.0  # the greatest reach drawn stands in where a journal recorded none
        self._run_of: dict[int, int] = {}
        self._others: dict[int, Mapping[str, float | None]] = {}
        self._table = np.zeros(0, _RUN)

    def start(self, trial: int, item: int | None, record: Context) -> None:
        self.version += 1
        if RETRY in record:
            run = int(record[RETRY])
        elif item is not None and self._left[item]:
            within = [record.get(name, 0.0) for name in _WITHIN]
            record = record if CHANCE in record else {}
            chance, weight = float(record.get(CHANCE, 1.0)), record.get(WEIGHT, 0.0)
            self._farthest = max(self._farthest, self._share[item] * self._left[item] / chance)
            self._left[item] -= 1
            self._grow(trial)
            bet = [record.get(name, np.nan) for name in _BET]
            row = item, np.nan, True, chance, weight, record.get(REACH, self._farthest), within, bet
            self._table[trial], self._run_of[trial] = row, trial
            return
        else:
            run = min((run for run in self.failed if self.item(run) == item), default=-1)
        if run in self.failed:
            self.failed.remove(run)
            self._table["pending"][run], self._run_of[trial] = True, run
        else:
            self.surplus += 1

    def finish(
        self,
        trial: int,
        score: float | None,
        *,
        left_out: bool = False,
        others: Mapping[str, float | None] | None = None,
    ) -> None:
        if (run := self._run_of.pop(trial, None)) is None:
            return
        if left_out or score is not None:
            self._others[run] = others or {}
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
        return self._sample(self._table["item"] >= 0)

    def _sample(self, runs: Mask | Indices) -> ItemSample:
        sample = ItemSample(*(self._table[name][runs] for name in ItemSample._fields))
        if self.strata is None:
            return sample
        chance, weight, reach = self._table["within"][runs].T
        return sample._replace(chance=np.where(weight, chance, 1), weight=weight, reach=reach)

    @property
    def grown(self) -> bool:
        """Whether some draws were from their group alone, as when a group has been added."""
        return bool(
            np.count_nonzero(self._table["within"][:, 1]) > np.count_nonzero(self._table["weight"])
        )

    @property
    def strata(self) -> Indices | None:
        """The groups, if they are estimated apart. A sample then has the chances within them."""
        if self._groups is None or self.grown:
            return self._groups
        within = self._table["within"][:, 1] > 0
        is_open = np.bincount(self._groups, self._left * self._share) > 0
        draws = np.bincount(self._groups[self._table["item"][within]], minlength=len(is_open))
        whole = within.sum() == np.count_nonzero(self._table["weight"])
        return self._groups if whole and (draws[is_open] >= _LEAST_DRAWS).all() else None

    def is_left_out(self) -> Mask:
        """For each run of the sample, whether it is `left_out`."""
        return np.isin(np.flatnonzero(self._table["item"] >= 0), self.left_out)

    def others(self) -> list[Mapping[str, float | None] | None]:
        """For each run of the sample, its further scores, or None if it has not been graded."""
        return list(map(self._others.get, np.flatnonzero(self._table["item"] >= 0).tolist()))

    def bets(self) -> Array:
        """A row of `Terms` for each run of the sample."""
        return self._table["bet"][self._table["item"] >= 0]

    def first_scored(self, count: int) -> ItemSample:
        """The first runs to be scored, in the order drawn."""
        return self._sample(np.sort(np.array(self.scored[:count], np.intp)))

    def since(self, count: int) -> list[int]:
        """The items of the runs that were scored after the first `count`, or are in flight."""
        return [self.item(run) for run in (*self.scored[count:], *self._run_of.values())]

    @property
    def started(self) -> int:
        return len(self.scored) + len(self.failed) + len(self.left_out) + len(self._run_of)
