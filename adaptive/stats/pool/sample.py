"""The runs that a study has drawn, and what they and the prior predict for the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from adaptive.stats.arrays import Array, Indices, Mask
from adaptive.stats.clusters import effective
from adaptive.stats.pool.predictor import ItemForecast, predict
from adaptive.stats.pool.prior import Prior
from adaptive.stats.pool.rare import rare_outcome

# The correlation between two runs of an item, beyond what is predicted for it. Terminal-Bench has
# about this much. A study's own repeats outweigh it once they hold this much squared error.
_CORRELATION, _CORRELATION_PRIOR = 0.35, 0.6


class ItemSample(NamedTuple):
    """One entry for each run, in the order drawn.

    `score` is NaN for a run that is `pending` or ended in an error. The last three are those of
    `sampler.Draw`. A run that was not drawn at random has a `weight` of 0.
    """

    item: Indices
    score: Array
    pending: Mask
    chance: Array
    weight: Array
    reach: Array

    @classmethod
    def chosen(cls, item: Indices, score: Array) -> "ItemSample":
        """Runs that were not drawn at random. Those without a score are pending."""
        ones = np.ones(len(item))
        return cls(item, score, np.isnan(score), ones, 0 * ones, ones)

    def first(self, count: int) -> "ItemSample":
        return ItemSample._make(column[:count] for column in self)


class SampleFit(NamedTuple):
    """A forecast, and how many runs of an item its prediction for that item is worth."""

    forecast: ItemForecast
    strength: float


def fit(prior: Prior, item: Indices, score: Array) -> SampleFit:
    """Fit scored runs, which may repeat an item."""
    items, codes, counts = np.unique(item, return_inverse=True, return_counts=True)
    means = np.bincount(codes, score, len(items)) / counts
    # Two imagined runs, a pass and a failure, keep a few graded scores from seeming exact.
    dispersion = 1 - 4 * float(score @ (1 - score)) / (len(score) + 2)
    worth = effective(counts.astype(float), _CORRELATION)
    forecast = predict(prior, items, means, worth, max(dispersion, 0.25))
    within = np.sum((score - means[codes]) ** 2) + (1 - _CORRELATION) * _CORRELATION_PRIOR
    total = np.sum((score - forecast.mean[item]) ** 2 * (1 - 1 / counts[codes]))
    correlation = float(np.clip(1 - within / (total + _CORRELATION_PRIOR), 0.05, 0.95))
    return SampleFit(forecast, 1 / correlation - 1)


@dataclass(frozen=True)
class Outlook:
    """A sample set against a full run, in which each item has so many `runs`.

    `unfitted` are the items of the runs that are in flight, or were scored after the fit.
    """

    runs: Array
    sample: ItemSample
    fit: SampleFit
    unfitted: Sequence[int] = ()

    @cached_property
    def left(self) -> Array:
        """Each item's runs that are not drawn."""
        return self.runs - np.bincount(self.sample.item, minlength=len(self.runs))

    @cached_property
    def scored(self) -> tuple[Array, Array]:
        """Each item's number of scored runs, and the sum of their scores."""
        known = ~np.isnan(self.sample.score)
        item, size = self.sample.item[known], len(self.runs)
        counts = np.bincount(item, minlength=size).astype(float)
        return counts, np.bincount(item, self.sample.score[known], size).astype(float)

    @cached_property
    def mean(self) -> Array:
        """The expected score of each item's next run."""
        counts, sums = self.scored
        return (self.fit.strength * self.fit.forecast.mean + sums) / (self.fit.strength + counts)

    @cached_property
    def expected(self) -> Array:
        """Each item's expected mean score in a full run."""
        counts, sums = self.scored
        return (sums + (self.runs - counts) * self.mean) / self.runs

    @cached_property
    def reliance(self) -> Array:
        """How far each item's `expected` moves with its forecast."""
        counts, _ = self.scored
        return (1 - counts / self.runs) * self.fit.strength / (self.fit.strength + counts)

    @cached_property
    def noise(self) -> Array:
        """The variance of each item's mean score that an exact forecast would leave."""
        counts, _ = self.scored
        open_runs, strength = self.runs - counts, self.fit.strength + counts
        one = self.fit.forecast.dispersion * self.mean * (1 - self.mean)
        return one * open_runs * (strength + open_runs) / (strength + 1) / self.runs**2

    def unsettled(self, sums: Array) -> Array:
        """Sums of the forecast's slopes, less what the `unfitted` runs will settle of them."""
        item, forecast = list(self.unfitted), self.fit.forecast
        noise = forecast.dispersion * self.mean[item] * (1 - self.mean[item])
        rows = forecast.slopes[item] / np.sqrt(noise)[:, None]
        return sums - sums @ rows.T @ np.linalg.solve(rows @ rows.T + np.eye(len(item)), rows)

    def is_rare(self, weights: Array) -> bool:
        """Whether passes or failures should be rare among the items with these weights."""
        return rare_outcome(float(np.average(self.expected, weights=np.abs(weights)))) is not None

    def variance(self, weights: Array) -> float:
        """The posterior variance of a weighted sum."""
        shared = (weights * self.reliance) @ self.fit.forecast.slopes
        return float(shared @ shared + weights**2 @ self.noise)

    def bounds(self, weights: Array) -> tuple[float, float]:
        """The least and the most that the runs without a score could make a weighted sum."""
        counts, sums = self.scored
        known, rest = float(weights @ (sums / self.runs)), weights * (1 - counts / self.runs)
        return known + float(np.minimum(rest, 0).sum()), known + float(np.maximum(rest, 0).sum())

    def draws(self, count: int, rng: np.random.Generator) -> Array:
        """(count, items) posterior draws of the items' mean scores in a full run, pass or fail."""
        (counts, sums), strength = self.scored, self.fit.strength
        p = (strength * self.fit.forecast.draws(count, rng) + sums) / (strength + counts)
        open_runs = (self.runs - counts).astype(int)
        if (several := open_runs > 1).any():
            size, mean = (strength + counts)[several], p[:, several]
            p[:, several] = rng.beta(size * mean, size * (1 - mean))
        return (sums + rng.binomial(open_runs, p)) / self.runs
