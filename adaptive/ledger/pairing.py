"""Pairs a study's runs with its baseline's runs of the same items, for any weighted mean score."""

from collections import defaultdict
from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from adaptive.core.frozen import Context
from adaptive.core.gate import Baseline
from adaptive.core.pool import Pool
from adaptive.core.trial import Trial
from adaptive.stats.arrays import Array, Indices, Mask, earlier_sums
from adaptive.stats.betting import Steps
from adaptive.stats.paired import Pairs

CHANCE = "draw_chance"  # in a trial's private record: the chance that its item had
_REACH = "draw_reach"  # and the greatest ratio of an item's weight to its chance in that draw
_SHUFFLED = "baseline_run"  # marks a trial that repeats one of the baseline's, in a random order
# A baseline with at least this share of the items is paired with draws from the whole pool, which
# also give the subject's own score. The draws of other items are lost to the gate.
_NEARLY_ALL = 0.8
# With no repeats to go by, a run's luck is taken as this share of the variance between items'
# scores. It is that of Terminal-Bench's agents.
_USUAL_LUCK, _LEAST_REPEATS = 0.4, 20


class Runs(NamedTuple):
    """A study's runs in the order drawn. `score` is NaN while there is none.

    `turn` counts the item's earlier runs. `tilt` is the chance that an even draw would have given
    the run, over the chance that it had, and is 0 for a run that was not drawn at random.
    """

    item: Indices
    turn: Indices
    tilt: Array
    score: Array


class Pairing:
    """A run is paired with a block of the baseline's runs of its item, and no two pairs share one.

    An item has as many pairs as the side with fewer runs. The other side's further runs are
    averaged into them. The retry of an error stands for the same run.
    """

    def __init__(self, baseline: Baseline, pool: Pool, weights: Array, seed: int) -> None:
        self._baseline = baseline
        self.index = {item.id: number for number, item in enumerate(pool.items)}
        self._planned = np.array([item.max_uses or pool.max_uses or 1 for item in pool.items])
        self._planned[weights == 0] = 0
        self._groups = np.array([item.group for item in pool.items], object)
        self._members = np.ones(len(pool.items), bool)
        self._lay_out(weights, np.random.default_rng(seed))
        self._used = np.zeros(len(self._planned), np.intp)
        self._runs: list[tuple[int, int, float]] = []
        self._scores: list[float] = []
        self._pending: dict[int, int] = {}
        self._failed: dict[int, list[int]] = defaultdict(list)
        self._heaviest = 0.0  # the most that a draw could have weighed, relative to an average one
        self._next = 0  # the first of the baseline's runs that may still need repeating
        self._in_step = bool(baseline.draws)  # every run so far has repeated the baseline's draw

    def _lay_out(self, weights: Array, rng: np.random.Generator) -> None:
        """Number the pairs, and give each its weight, its cluster and its baseline score."""
        baseline, size = self._baseline, len(self._planned)
        item = np.array([self.index.get(name, -1) for name in baseline.items])
        item = item[known := (item >= 0) & (self._planned[item] > 0)]
        score, shuffled = np.array(baseline.scores, float)[known], rng.permutation(len(item))
        hidden, score = np.isnan(score), np.nan_to_num(score, nan=0.5)
        self._old_runs, self._old = np.bincount(item, minlength=size), (item, score)
        self._count = np.minimum(self._old_runs, self._planned)
        self._first = np.cumsum(self._count) - self._count
        self._item = np.repeat(np.arange(size), self._count)
        pair = self._pair(item[shuffled], _turns(item[shuffled]))
        self._before = np.bincount(pair, score[shuffled]) / np.bincount(pair)
        self.means = np.bincount(item, score, size) / np.maximum(self._old_runs, 1)
        # How far the baseline's errors, each taken as half a pass, could move these either way.
        self._doubt = np.bincount(pair, hidden[shuffled]) / np.bincount(pair) / 2
        self._item_doubt = np.bincount(item, hidden, size) / np.maximum(self._old_runs, 1) / 2
        self._drawn_for = not (baseline.weights and np.ptp(weights) == 0)
        if not self._drawn_for:
            weights = np.array([baseline.weights.get(name, 0.0) for name in self.index])
        self._weights = weights * (self._count > 0) / (weights @ (self._count > 0))
        self._share = self._weights / np.maximum(self._planned, 1)
        self._weight = (self._weights / np.maximum(self._count, 1))[self._item]
        self._cluster = np.arange(len(self._item))
        if baseline.clusters:
            names = [baseline.clusters.get(name, f"\0{name}") for name in self.index]
            self._cluster = np.unique(names, return_inverse=True)[1][self._item]
        self.repeats = baseline.chosen or np.mean(self._count > 0) < _NEARLY_ALL
        order = np.arange(len(item)) if baseline.draws and known.all() else shuffled
        self._queue = list(zip(item[order].tolist(), _turns(item[order]).tolist(), strict=True))
        self._wanted = self._count if baseline.chosen else self._planned * (self._count > 0)

    def by_group(self) -> dict[str, "Pairing"]:
        """The runs so far, weighted for the mean of each group that has pairs."""
        found = {}
        for name in sorted(filter(None, set(self._groups[self._weights > 0]))):
            found[name] = part = copy(self)
            part.__dict__.pop("final", None)
            part._members = self._groups == name
            scale = part._members / (self._weights @ part._members)
            part._weights, part._share = self._weights * scale, self._share * scale
            part._weight = self._weight * scale[self._item]
            part._heaviest = self._heaviest * scale.max()
        return found

    def _pair(self, item: Indices, turn: Indices) -> Indices:
        return self._first[item] + turn % self._count[item]

    def asked(self, trial: Trial) -> None:
        if not trial.item:
            return
        item = self.index[trial.item.id]
        if self._failed[item]:
            self._pending[trial.id] = self._failed[item].pop(0)
        elif (left := self._planned[item] - self._used[item]) > 0:
            run, draws = len(self._runs), self._baseline.draws
            self._in_step &= run < len(draws) and trial.private == draws[run]
            tilt = float(_SHUFFLED in trial.private)
            whole = self._planned.sum()
            if CHANCE in trial.private:
                tilt = left / (whole - run) / float(trial.private[CHANCE])
            most = max(tilt, 1) * self._share.max() * (self._planned @ (self._count > 0))
            if _REACH in trial.private and self._drawn_for:
                most = float(trial.private[_REACH]) * whole / (whole - run)
            self._heaviest = max(self._heaviest, most)
            self._runs.append((item, self._used[item], tilt))
            self._scores.append(np.nan)
            self._used[item] += 1
            self._pending[trial.id] = run
        self.__dict__.pop("runs", None)

    def told(self, trial: Trial, score: float | None) -> None:
        if (run := self._pending.pop(trial.id, None)) is None:
            return
        if score is None:
            self._failed[self._runs[run][0]].append(run)
        else:
            self._scores[run] = score
        self.__dict__.pop("runs", None)

    @cached_property
    def runs(self) -> Runs:
        """Those before the first that is in flight, since slow runs fail more often."""
        count = min(self._pending.values(), default=len(self._runs))
        item, turn, tilt = np.array(self._runs[:count]).reshape(-1, 3).T
        return Runs(
            item.astype(np.intp), turn.astype(np.intp), tilt, np.array(self._scores[:count])
        )

    def retry(self, available: Mask) -> int | None:
        """An item whose run ended in an error, and may be asked again."""
        return next((item for item, runs in self._failed.items() if runs and available[item]), None)

    def next_repeat(self, available: Mask) -> tuple[int, Context] | None:
        """The next of the baseline's runs to repeat, and the record of its draw.

        The baseline's draws did not depend on this subject, so they are a random sample for it too.
        """
        for place in range(self._next, len(self._queue)):
            item, turn = self._queue[place]
            if self._used[item] <= turn and available[item]:
                in_step = self._in_step and place == len(self._runs)
                return item, self._baseline.draws[place] if in_step else {_SHUFFLED: place}
            self._next = place + 1
        spare = np.flatnonzero((self._used < self._wanted) & available)
        return (int(spare[self._used[spare].argmin()]), {_SHUFFLED: -1}) if len(spare) else None

    @property
    def done(self) -> float:
        """The share of the runs that the pairs can use which have a score."""
        runs, wanted = self.runs, self._wanted * self._members
        return float(np.sum((runs.turn < wanted[runs.item]) & ~np.isnan(runs.score)) / wanted.sum())

    def pairs(self, lean: int = 0) -> Pairs:
        """Each run is weighted by the inverse of its chance of being in the sample.

        The baseline's errors count as passes with a `lean` of 1, and as failures with −1.
        The weights are those of Farquhar, Gal and Rainforth (2021), arXiv:2101.11665. They are 1
        for even draws, and for a full run.
        """
        item, turn, tilt, score = self.runs
        whole, drawn = int(self._planned.sum()), tilt > 0
        later = whole - np.arange(1, len(item) + 1)
        weight = 1 + (whole - len(item)) / np.maximum(later, 1) * (tilt - 1)
        if not drawn.all():  # these are in the sample for certain, so they stand for no others
            left = np.sum(self._wanted) - np.sum(self._count[item[~drawn]] > 0)
            weight[~drawn] = min(np.sum(drawn) / left, 1) if left > 0 else 1
        used = (self._count[item] > 0) & ~np.isnan(score)
        pair, size = self._pair(item[used], turn[used]), len(self._item)
        count = np.maximum(np.bincount(pair, minlength=size), 1)
        return Pairs.of(
            np.bincount(pair, score[used], size) / count - self._before - lean * self._doubt,
            np.bincount(pair, weight[used], size) / count * self._weight,
            self._cluster,
            self._heaviest / size,
            len(self.final),
        )

    @cached_property
    def final(self) -> Array:
        """The weights of the independent pairs, or clusters, once every run is in."""
        total = np.bincount(self._cluster, self._weight)
        return np.asarray(total[total > 0], float)

    @property
    def gain(self) -> float:
        """The factor on a pair's variance once the subject's further runs are averaged into it."""
        return float(1 + self._count.sum() / self._wanted.sum()) / 2

    @cached_property
    def run_variance(self) -> float:
        """That of the baseline's runs of one item: from its repeats, or else the usual share."""
        item, score = self._old
        if (freedom := len(item) - np.count_nonzero(self._old_runs)) >= _LEAST_REPEATS:
            return float(np.sum((score - self.means[item]) ** 2) / freedom)
        return _USUAL_LUCK * float(score.var())

    def pair_variance(self, run_variance: float) -> float:
        """That of one of the `final` differences between equal subjects."""
        return self.luck(run_variance) / float(self.final @ self.final)

    def luck(self, run_variance: float) -> float:
        """The variance of the difference between a full run of each, were the subjects equal."""
        shared = self._count > 0
        both = 1 / self._wanted[shared] + 1 / self._old_runs[shared]
        return run_variance * float(self._weights[shared] ** 2 @ both)

    def seen_run_variance(self) -> float:
        """That of one run, from the differences so far. A real change counts as luck."""
        item, _, _, score = self.runs
        used = (self._count[item] > 0) & ~np.isnan(score)
        item, score = item[used], score[used]
        seen = Pairs.of(score - self.means[item], np.ones(len(item)), heaviest=1.0).variance
        return seen / (1 + float(np.mean(1 / self._old_runs[self._count > 0])))

    def steps(self, lean: int = 0) -> Steps:
        """Unbiased steps for the difference between this full run and the baseline's recorded one.

        A step is the differences seen, plus the one drawn over its chance.
        """
        item, _, tilt, score = (part[self._count[self.runs.item] > 0] for part in self.runs)
        means = self.means + lean * self._item_doubt
        change = np.nan_to_num(self._share[item] * (score - means[item]))
        seen, left = np.cumsum(change) - change, self._wanted.sum() - np.arange(len(item))
        bet, most = (tilt > 0) & ~np.isnan(score), self._heaviest * left / self._wanted.sum()
        return Steps(
            (seen + left * tilt * change)[bet],
            (seen - most * means.max())[bet],
            (seen + most * (1 - means[self._count > 0].min()))[bet],
            float(self._wanted.sum()),
        )

    def certain(self) -> tuple[float, float]:
        """That difference if every run without a score failed, and if every one passed."""
        item, scores = np.array([run[0] for run in self._runs], int), np.array(self._scores)
        share, scored = self._share[item], ~np.isnan(scores)
        least = float(share[scored] @ scores[scored] - self._weights @ self.means)
        doubt = float(self._weights @ self._item_doubt)
        return least - doubt, least + doubt + max(1 - float(share[scored].sum()), 0.0)


def _turns(item: Indices) -> Indices:
    """For each entry, the number of earlier entries with the same item."""
    return earlier_sums(item, np.ones(len(item))).astype(np.intp)
