"""Feeds scored trials to the curve, each for what it is worth."""

import math
from collections import defaultdict

import numpy as np

from adaptive.core.pool import Item, Pool
from adaptive.stats import clusters
from adaptive.stats.arrays import Array
from adaptive.stats.refit import RefitSchedule
from adaptive.stats.threshold.curve import CurvePosterior

# Before the data say otherwise: the correlation of two runs of an item, and of two of a family.
_ITEM_CORRELATION = 0.5
_FAMILY_CORRELATION = 0.15
# Correlations and the noise of partial credit are estimated again at each such growth in trials.
_REFIT_GROWTH, _FIRST_REFIT = 1.25, 8
# Partial credit starts as if this many trials had been as noisy as a coin, and never counts as
# more than ten coins: beyond that, error in the curve's shape outweighs the noise.
_DISPERSION_PRIOR_TRIALS = 4.0
_LEAST_DISPERSION = 0.1
_SUPPORT_STEPS = 20  # the range of the scores is rounded outwards to twentieths


class ClusteredTrials:
    """Groups trials into units: the runs of one item at one position, or one fresh trial.

    A unit's mean score counts for its effective number of trials. Families and partial credit
    scale the whole likelihood, through the curve's dispersion.

    Partial credit is measured against the range of the scores seen. A subject that scores 1 or else
    0.4 is a coin between those two, and a run of 0.4s is no surer than a run of failures.
    """

    def __init__(self, curve: CurvePosterior, pool: Pool | None) -> None:
        self._curve = curve
        self.families_differ = bool(pool and clusters.families_differ(i.family for i in pool.items))
        self._unit_of: dict[tuple[str, float], int] = {}
        self._family_number: dict[str, int] = {}
        self._units: list[list[float]] = []  # position, trials, sum of scores, family or -1
        self._family_weight: dict[float, float] = defaultdict(float)
        self._weight = self._pairs = 0.0  # pairs: Σ weight × weight over a family's other units
        self._partial_credit = 0.0  # Σ score (1 − score), which is 0 for bools
        self._noise = 1.0
        self._seen, self._support = (1.0, 0.0), (0.0, 1.0)
        self._schedule = RefitSchedule(_REFIT_GROWTH, first=_FIRST_REFIT)
        self._stale = False
        self.trials = 0
        self.item_correlation = _ITEM_CORRELATION
        self.family_correlation = _FAMILY_CORRELATION
        self._scores: list[tuple[int, float]] = []

    @property
    def curve(self) -> CurvePosterior:
        """The posterior, given everything so far."""
        if self._stale:
            self.item_correlation = _ITEM_CORRELATION
            self.family_correlation = _FAMILY_CORRELATION
            self._noise, self._support, self._stale = 1.0, (0.0, 1.0), False
            self._refit()
            self._reestimate()
        return self._curve

    @property
    def repeats(self) -> bool:
        return len(self._units) < self.trials

    @property
    def has_families(self) -> bool:
        return bool(self._family_number)

    @property
    def effective_trials(self) -> float:
        """How many independent pass-or-fail trials the evidence is worth."""
        return self._weight / self.curve.dispersion

    def interval(self, confidence: float, *, watched: bool = False) -> tuple[float, float, float]:
        """The threshold's lower bound, median and upper bound. A stop on width has `watched` it."""
        return self.curve.interval(confidence, self.trials if watched else 0)

    def store(self, position: float, score: float, item: Item | None) -> None:
        """Take a trial now and fit later, which is quicker for a whole table."""
        self._enter(position, score, item)
        self._stale = True

    def update(self, position: float, score: float, item: Item | None) -> None:
        curve = self.curve
        _, count, total, family = self._enter(position, score, item)
        if not self._support[0] <= score <= self._support[1]:
            self._reestimate()
            return
        old, new = (
            (n / (1 + (n - 1) * self.item_correlation) if n else 0.0) for n in (count - 1, count)
        )
        passed = new * total / count - (old * (total - score) / (count - 1) if old else 0.0)
        self._weight += new - old
        if family >= 0:
            self._pairs += 2 * (new - old) * (self._family_weight[family] - old)
            self._family_weight[family] += new - old
        curve.update(position, passed, new - old - passed, self._dispersion())
        if self._schedule.due(self.trials):
            self._reestimate()

    def units(self) -> tuple[Array, Array, Array]:
        """Each unit's position, effective number of trials and mean score."""
        position, count, total, _ = np.array(self._units, float).reshape(-1, 4).T
        return position, clusters.effective(count, self.item_correlation), total / count

    def _enter(self, position: float, score: float, item: Item | None) -> list[float]:
        number, family = len(self._units), -1
        if item:
            number = self._unit_of.setdefault((item.id, position), number)
            if item.family is not None and self.families_differ:
                family = self._family_number.setdefault(item.family, len(self._family_number))
        if number == len(self._units):
            self._units.append([position, 0, 0.0, family])
        unit = self._units[number]
        unit[1] += 1
        unit[2] += score
        self._scores.append((number, score))
        self._seen = min(self._seen[0], score), max(self._seen[1], score)
        self.trials += 1
        self._partial_credit += score * (1 - score)
        return unit

    def _dispersion(self) -> float:
        related = self._pairs / self._weight if self._weight else 0.0
        return self._noise * (1 + self.family_correlation * related)

    def _refit(self) -> None:
        position, weight, mean = self.units()
        self._family_weight.clear()
        self._weight, self._pairs = float(weight.sum()), 0.0
        for unit, own in zip(self._units, weight.tolist(), strict=True):
            if unit[3] >= 0:
                self._pairs += 2 * own * self._family_weight[unit[3]]
                self._family_weight[unit[3]] += own
        passed, failed = weight * mean, weight * (1 - mean)
        self._curve.refit(position, passed, failed, self._dispersion(), self._support)

    def _score_range(self) -> tuple[float, float]:
        """The range of the scores. An end that is not well clear of the level stays at 0 or 1."""
        level, clear = self._curve.level, 0.5 / _SUPPORT_STEPS
        least = math.floor(self._seen[0] * _SUPPORT_STEPS) / _SUPPORT_STEPS
        most = math.ceil(self._seen[1] * _SUPPORT_STEPS) / _SUPPORT_STEPS
        if self.trials < _FIRST_REFIT:
            return 0.0, 1.0
        least, most = min(least, self._seen[0]), max(most, self._seen[1])
        return least if least < level - clear else 0.0, most if most > level + clear else 1.0

    def _reestimate(self) -> None:
        """Estimate the noise and the correlations from the residuals, and fit again."""
        self._schedule.record(self.trials)
        if not (self._partial_credit or self.repeats or self.has_families):
            return
        if self._partial_credit and (support := self._score_range()) != self._support:
            self._support, self._noise = support, 1.0
            self._refit()
        (least, most), level = self._support, self._curve.level
        position, _, mean = self.units()
        p = self._curve.mean(position)
        unit, score = (np.array(column) for column in zip(*self._scores, strict=True))
        residual, variance = score - p[unit], (p - least) * (most - p)
        if self._partial_credit:
            prior = _DISPERSION_PRIOR_TRIALS * variance.mean()
            noise = (residual @ residual + prior) / (variance[unit].sum() + prior / 2)
            # A fit that passes through few scores leaves small residuals. Scores near the ends of
            # their range are as noisy as a coin's, whatever the fit.
            inside = (score - least) @ (most - score) / (variance[unit].sum() + prior / 2)
            floor = _LEAST_DISPERSION * level * (1 - level) / ((level - least) * (most - level))
            self._noise = float(min(max(noise, 1 - inside, floor), 1))
        variance = variance * self._noise
        if self.repeats:
            relevance = clusters.relevance(p, self._curve.level)
            self.item_correlation = clusters.correlation(
                unit, np.ones(len(unit)), residual, variance[unit], _ITEM_CORRELATION, relevance
            )
        if self.has_families:
            family = np.array([entry[3] for entry in self._units], np.intp)
            named = family >= 0
            self.family_correlation = clusters.correlation(
                family[named],
                self.units()[1][named],
                (mean - p)[named],
                variance[named],
                _FAMILY_CORRELATION,
            )
        self._refit()
