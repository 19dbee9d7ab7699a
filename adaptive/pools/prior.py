"""A pool's weights, and what the history says of it. The measures of one study share them."""

from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.pool import Pool
from adaptive.pools.predictors import features_of, gains
from adaptive.pools.settings import History, Predictor
from adaptive.stats.arrays import Array, Indices
from adaptive.stats.pool.costs import Costs
from adaptive.stats.pool.features import Features
from adaptive.stats.pool.model_based import Calibration, calibrate
from adaptive.stats.pool.prior import Prior, learn, learn_rare, members
from adaptive.stats.pool.sample import ItemSample

_GROUP_COST_SD = 1.0  # of a group's log cost about what was expected, in a trial's own deviations
_LEAST_RUNS = 10  # to say anything of how much a predictor helps
Parts = tuple[tuple[str, float], ...]  # groups' names and weights


class Facts(NamedTuple):
    """All that the prior needs of an item."""

    family: str
    group: str
    weight: float
    cost: float | None


class Labels(NamedTuple):
    names: list[str]
    codes: Indices  # (items,)

    @classmethod
    def of(cls, labels: tuple[str, ...]) -> "Labels":
        names, codes = np.unique(np.array(labels, object), return_inverse=True)
        return cls(names.tolist(), codes)


class ScorePrior:
    """`weights` sum to 1. A group's items share its part by their weights.

    The parts are equal, but for the groups that are named in `parts`. `within` has each item's
    weight in its own group's score.
    """

    def __init__(
        self,
        history: History,
        items: tuple[Facts, ...],
        parts: Parts = (),
        predictors: tuple[Predictor, ...] = (),
    ) -> None:
        if any(len(each.values) != len(items) for each in predictors):
            raise InputError("the stored predictors do not fit this pool")
        families, groups, weights, costs = zip(*items, strict=True)
        self.families, self.groups = Labels.of(families), Labels.of(groups)
        shares = np.array(weights) / max(weights)
        totals = np.bincount(self.groups.codes, shares)
        self.within: Array = shares / totals[self.groups.codes]
        part = np.array([dict(parts).get(name, 1.0) for name in self.groups.names])
        self.weights: Array = self.within * part[self.groups.codes] / part.sum()
        self._history, self._declared = history, np.array(costs, float)
        self._earlier, self._predictors = history.unpack(len(items)), predictors
        # A judge's verdicts are of this subject, so the replays of earlier agents go without.
        learned = self._learn(*self._earlier, np.arange(len(items)))
        self.model = replace(learned, features=features_of(predictors))

    def costs(self) -> Costs:
        """A cost model that has seen no trial. It learns a level for each group."""
        earlier = np.array(self._history.costs) if self._history.costs else None
        return Costs(self._declared, earlier, _GROUP_COST_SD * members(self.groups.codes).T)

    def known_costs(self) -> Array:
        """Each item's cost as declared, else in the history, else NaN."""
        return np.where(np.isnan(self._declared), self._history.costs or np.nan, self._declared)

    def _learn(self, scores: Array, runs: Array, items: Indices) -> Prior:
        costs = self.costs().relative
        covariates = [] if costs is None else [np.log(costs[items])]
        families, groups = self.families.codes[items], self.groups.codes[items]
        facts = scores, runs, families, covariates
        prior = learn_rare(*facts, groups) or learn(*facts, benchmarks=groups)
        return replace(prior, families=families)

    @cached_property
    def _alone(self) -> list[Features | None]:
        return [features_of([each]) for each in self._predictors]

    def gains(self, sample: ItemSample) -> list[float]:
        """How much the predictors help on these scored runs: all together, and then each alone."""
        if not self._predictors or len(sample.item) < _LEAST_RUNS:
            return []
        return gains(self.model, [self.model.features, *self._alone], sample, self.weights)

    @cached_property
    def calibration(self) -> Calibration | None:
        return calibrate(*self._earlier, self.weights, self._learn, self.groups.codes)


_shared = lru_cache(maxsize=2)(ScorePrior)


def prior_of(
    history: History, pool: Pool, parts: Parts = (), predictors: tuple[Predictor, ...] = ()
) -> ScorePrior:
    facts = (Facts(i.family or "", i.group or "", i.weight, i.cost) for i in pool.items)
    return _shared(history, tuple(facts), parts, predictors)
