"""One candidate's runs, and what they say of its score."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from scipy.special import ndtr

from adaptive.core.interval import Interval
from adaptive.core.limits import MAX_ITEM_ERRORS
from adaptive.core.stop import Stop
from adaptive.core.trial import Outcome, Trial
from adaptive.kinds.selection.model import Standing
from adaptive.pools.prior import ScorePrior
from adaptive.pools.state import RETRY, ScoreState
from adaptive.stats.arrays import Array, Indices, Mask
from adaptive.stats.pool import design_based, model_based
from adaptive.stats.pool.costs import Costs
from adaptive.stats.pool.sample import ItemSample, Outlook, SampleFit, fit

# A candidate runs in blocks, with one fit after each. A block is this share of its runs so far.
_BLOCK_SHARE, LEAST_BLOCK = 0.15, 5
# A posterior probability needs no allowance for looks, and the stop's is worth this much stretch.
_SPARE_STRETCH = 1.5
_FITS_KEPT = 12  # a fit takes about a kilobyte for each item


def block_ends(runs: float) -> tuple[int, ...]:
    """The runs at each end of a block, short of so many."""
    ends, end = [], 0
    while (end := end + max(LEAST_BLOCK, int(_BLOCK_SHARE * end))) < runs:
        ends.append(end)
    return tuple(ends)


@lru_cache(maxsize=4096)
def block_start(runs: int) -> int:
    """The runs at the last end of a block."""
    return max(block_ends(runs + 1), default=0)


@dataclass(frozen=True)
class Shared:
    """What the candidates have in common. Without a `calibration`, the method is design-based."""

    prior: ScorePrior
    runs: Array  # (items,) in one candidate's full run
    calibration: model_based.Calibration | None
    fit: Callable[[tuple[int, ...], tuple[float, ...]], SampleFit]

    @classmethod
    def of(cls, prior: ScorePrior, runs: Array, *, by_model: bool) -> Self:
        calibration = prior.calibration if by_model else None
        model = prior.model
        if calibration:
            model = model_based.wary(model, prior.costs().relative)

        @lru_cache(_FITS_KEPT)
        def fitted(item: tuple[int, ...], score: tuple[float, ...]) -> SampleFit:
            return fit(model, np.array(item, np.intp), np.array(score, float))

        return cls(prior, runs, calibration, fitted)

    def estimate(self, outlook: Outlook, z: float) -> Interval[float]:
        if self.calibration:
            return model_based.estimate(outlook, self.prior.weights, z, self.calibration)
        return design_based.estimate(outlook, self.prior.weights, z)

    def errors(self, outlook: Outlook, found: Interval[float], z: float) -> tuple[float, float]:
        """The standard errors down and up that lie behind an `estimate`.

        A model's are its posterior's, unless the replayed agents' errors ask for more than the
        spare stretch. They leave room for a share of surprises of which none was met.
        """
        arms = np.array([found.value - found.low, found.high - found.value])
        if not self.calibration or not (count := len(outlook.sample.item)):
            return arms[0] / z, arms[1] / z
        reach = min(self.calibration.multiplier(count, z), _SPARE_STRETCH * z)
        least, most = outlook.bounds(self.prior.weights)
        unseen = (most - least) * (1 - (2 * ndtr(-z)) ** (1 / count)) / z
        down, up = np.maximum(arms / reach, unseen)
        return down, up


class Candidate:
    """Its runs count in the order drawn, up to the first that is pending: slow ones fail more."""

    def __init__(self, name: str, shared: Shared) -> None:
        self.name, self._shared = name, shared
        self.state = ScoreState(shared.runs, shared.prior.weights)
        self.costs: Costs = shared.prior.costs()
        self.spent = 0.0
        self._trials: list[int] = []  # the state knows a trial by its place in this list
        self._place: dict[int, int] = {}
        self._slots: dict[int, int] = {}  # each run's place in a full run, in the order drawn
        self._drawn: Counter[int] = Counter()
        self._errors: dict[int, list[Outcome]] = {}  # by run
        self._standings: dict[bool, tuple[object, object, Standing]] = {}

    def asked(self, trial: Trial, item: int) -> None:
        place = self._place[trial.id] = len(self._trials)
        self._trials.append(trial.id)
        record, before = dict(trial.private), self.state.started
        if RETRY in record:
            record[RETRY] = self._place.get(int(record[RETRY]), -1)
        self.state.start(place, item, record)
        if self.state.started > before:
            self._slots[place] = self._drawn[item] * len(self._shared.runs) + item
            self._drawn[item] += 1

    def told(self, trial: Trial, item: int, outcome: Outcome) -> None:
        self.state.finish(self._place[trial.id], outcome.score)
        self.spent += outcome.cost or 0.0
        if outcome.score is None:
            run = self._place.get(int(trial.private.get(RETRY, trial.id)), -1)
            self._errors.setdefault(run, []).append(outcome)
        elif outcome.cost is not None:
            self.costs.update(item, outcome.cost)

    def retry(self, available: Mask | None) -> tuple[int, int] | None:
        """The first trial and the item of a run to try again.

        The study sets an item aside for all the candidates' errors, and each is owed its own tries.
        """
        for run in sorted(self.state.failed):
            item, errors = self.state.item(run), self._errors.get(run, [])
            if any(error.flag == "unscored" for error in errors):
                continue  # final: the run was made, and its scorer gave no verdict
            if len(errors) < MAX_ITEM_ERRORS or (available is not None and available[item]):
                return self._trials[run], item
        return None

    def hidden(self, stop: Stop) -> list[int]:
        """The runs with an error that may hide a score. A retry gives a failure a second chance."""
        return [run for run, told in self._errors.items() if any(map(stop.counts_both_ways, told))]

    @property
    def errors(self) -> int:
        return sum(map(len, self._errors.values()))

    def lost(self, stop: Stop) -> set[int]:
        """The runs whose doubt no retry will lift. An outage leaves none, if it is ignorable."""
        final = {
            run
            for run, told in self._errors.items()
            if len(told) > MAX_ITEM_ERRORS or any(error.flag == "unscored" for error in told)
        }
        return (final & self.state.failed).union(self.hidden(stop))

    def _settled(self, *, whole: bool) -> ItemSample:
        """The runs that count: all of them, or the finished blocks."""
        sample = self.state.sample()
        count = int(sample.pending.argmax()) if sample.pending.any() else len(sample.item)
        is_full = count == self._shared.runs[self._shared.prior.weights > 0].sum()
        return sample.first(count if whole or is_full else block_start(count))

    def _fit(self, sample: ItemSample) -> SampleFit:
        known = ~np.isnan(sample.score)
        item, score = sample.item[known].tolist(), sample.score[known].tolist()
        return self._shared.fit(tuple(item), tuple(score))

    def outlook(self) -> Outlook:
        """All the runs drawn, with the fit of the finished blocks."""
        sample, settled = self.state.sample(), self._settled(whole=False)
        later = sample.item[len(settled.item) :].tolist()
        return Outlook(self._shared.runs, sample, self._fit(settled), later)

    def standing(self, stop: Stop, z: float, *, whole: bool) -> Standing:
        """From the finished blocks, or with `whole` from all the runs that count."""
        moment, kept = (self.state.version, stop.ignore_errors, z), self._standings.get(whole)
        if kept and kept[0] == moment:
            return kept[2]
        sample = self._settled(whole=whole)
        hidden = np.isin(list(self._slots)[: len(sample.item)], self.hidden(stop))
        facts = sample.score.tobytes(), hidden.tobytes(), z
        same = [found for _, known, found in self._standings.values() if known == facts]
        standing = same[0] if same else self._standing(sample, hidden, z)
        self._standings[whole] = moment, facts, standing
        return standing

    def _standing(self, sample: ItemSample, hidden: Mask, z: float) -> Standing:
        outlook = Outlook(self._shared.runs, sample, self._fit(sample))
        known, predicted = ~np.isnan(sample.score), outlook.fit.forecast.mean[sample.item]

        def had(score: Array) -> Outlook:
            filled = sample._replace(score=score)
            fitted = self._fit(filled) if self._shared.calibration else outlook.fit
            return Outlook(outlook.runs, filled, fitted)

        likely, estimate = had(np.where(known, sample.score, predicted)), self._shared.estimate
        _, low, high = found = estimate(likely, z)
        if (doubtful := hidden | ~known).any():
            low = min(low, estimate(had(np.where(doubtful, 0.0, sample.score)), z).low)
            high = max(high, estimate(had(np.where(doubtful, 1.0, sample.score)), z).high)
        slots: Indices = np.fromiter(self._slots.values(), np.intp, len(known))
        return Standing(
            Interval(found.value, low, high),
            self._shared.errors(likely, found, z),
            (found.low - low, high - found.high),
            slots[known],
            (sample.score - predicted)[known],
        )
