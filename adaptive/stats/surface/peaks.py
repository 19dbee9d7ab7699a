"""The context with the highest probability."""

import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from adaptive.core.frozen import Context, Frozen, Value
from adaptive.core.result import Estimate, Prediction
from adaptive.stats.arrays import Array
from adaptive.stats.surface.objectives import Objective, others
from adaptive.stats.surface.predictive import EvaluationGrid, PosteriorSurface
from adaptive.stats.surface.space import distinct

_SPREAD = 1536  # contexts among which a peak is first sought; half as many more are near the edges
_SPREAD_ON_A_LINE = 384
_CHALLENGERS = 64  # draws whose peaks guide a trial
_CLIMB_POINTS = 49  # along an axis, when a peak is refined


class PeakEstimate(Frozen):
    """The context with the highest probability.

    `ranges` holds the interval of its place on each numeric axis, and the levels that may be the
    best on each other axis.
    """

    at: Context
    probability: Prediction
    ranges: dict[str, tuple[Value, ...]]


class PeakObjective(Objective):
    """The context with the highest probability."""

    role = "incentive"

    @cached_property
    def _values(self) -> Array:
        """The contexts among which the peak is sought: the spread, and edges where it is free."""
        values = self.spread
        if (testable := self.space.testable(values)).any():
            values = values[testable]
        if self.at or self.space.item_values is not None:
            return values[:_SPREAD]
        count = _SPREAD if len(self.space.axes) > 1 else _SPREAD_ON_A_LINE
        return distinct(np.concatenate([values[:count], self.space.candidates[-count // 2 :]]))

    @cached_property
    def search_grid(self) -> EvaluationGrid:
        return EvaluationGrid.of(self.space, self.basis, self._values)

    def quantities(
        self, surface: PosteriorSurface, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """Each challenger's lead over the best. Challengers are maxima of posterior draws."""
        features = self.search_grid.features
        best = int(np.argmax(features @ surface.weights.mean))
        challengers = np.unique(
            (surface.weights.draws(_CHALLENGERS, rng) @ features.T).argmax(axis=1)
        )
        if not len(challengers := challengers[challengers != best]):
            return features[[best]], np.ones(1)
        leads = features[challengers] - features[best]
        return leads, 1 / np.sqrt(surface.weights.at(leads)[1])

    def _locate(self, surface: PosteriorSurface, axes: Iterable[int]) -> Array:
        """The values at the peak of the estimate, then of each draw, (1 + draws, axes).

        Over several axes the search points lie far apart, so each peak then climbs along `axes`.
        """
        weights = np.vstack([surface.weights.mean, surface.weight_draws])
        heights = weights @ self.search_grid.features.T
        values, best = self._values[heights.argmax(axis=1)], heights.max(axis=1)
        free = [index for index, axis in enumerate(self.space.axes) if axis.name not in self.at]
        if len(free) == 1 or len(self.spread) <= _SPREAD or self.space.item_values is not None:
            return values
        for axis in (axis for axis in axes if axis in free):
            line = self.space.scales[axis].allowed(_CLIMB_POINTS)
            starts, group = np.unique(values, axis=0, return_inverse=True)
            tried = np.repeat(starts, len(line), axis=0)
            tried[:, axis] = np.tile(line, len(starts))
            features = self.basis(self.space.encode(tried)).reshape(len(starts), len(line), -1)
            permitted = self.space.permitted(tried).reshape(len(starts), -1)[group.ravel()]
            heights = np.einsum("dlt,dt->dl", features[group.ravel()], weights)
            heights[~permitted] = -np.inf
            higher = heights.max(axis=1) > best
            values[higher, axis] = line[heights.argmax(axis=1)][higher]
            best = np.maximum(best, heights.max(axis=1))
        return values

    def estimate(self, surface: PosteriorSurface) -> Estimate:
        """The peak's place on the axis. For text levels, the width counts the challengers."""
        places, axis = self._locate(surface, [self.axis])[:, self.axis], self.scale.axis
        if not axis.numeric:
            width = len(_contenders(places[1:], surface.confidence)) - 1.0
            return Estimate(value=None, low=-math.inf, high=math.inf, width=width)
        low, high = _range(places, surface.confidence)
        width = axis.position(high) - axis.position(low)
        return Estimate(value=places[0], low=low, high=high, width=width)

    def peak_estimate(self, surface: PosteriorSurface) -> PeakEstimate:
        scales = self.space.scales
        values = self._locate(surface, dict.fromkeys([self.axis, *range(len(scales))]))
        ranges = {
            scale.axis.name: _range(places, surface.confidence)
            if scale.axis.numeric
            else _contenders(places[1:], surface.confidence)
            for scale, places in zip(scales, values.T, strict=True)
        }
        (best,) = surface.predictions(EvaluationGrid.of(self.space, self.basis, values[:1]))
        return PeakEstimate(
            at=others(self.space, values[0]),
            probability=best,
            ranges={s.axis.name: tuple(map(s.plain, ranges[s.axis.name])) for s in scales},
        )

    def estimand(self, level: float) -> str:
        return f"the {self.scale.axis.name} at which the probability is highest"


def _range(places: Array, confidence: float) -> tuple[float, float]:
    """The draws' central interval, stretched to hold the estimate, which comes first."""
    low = np.quantile(places[1:], (1 - confidence) / 2, method="lower")
    high = np.quantile(places[1:], (1 + confidence) / 2, method="higher")
    return float(min(low, places[0])), float(max(high, places[0]))


def _contenders(indices: Array, confidence: float) -> list[int]:
    """The fewest levels that hold this share of the draws, the most frequent first."""
    shares = np.bincount(indices.astype(int)) / len(indices)
    order = np.argsort(-shares, kind="stable")
    return order[: np.searchsorted(shares[order].cumsum(), confidence - 1e-9) + 1].tolist()
