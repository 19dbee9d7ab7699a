"""The posterior predictive surface: probabilities with credible intervals, in any context."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from adaptive.core.interval import Interval
from adaptive.core.result import Prediction
from adaptive.stats.arrays import Array, Mask
from adaptive.stats.surface.basis import Basis
from adaptive.stats.surface.link import Asymptotes, LinkFunction
from adaptive.stats.surface.posterior import Gaussian
from adaptive.stats.surface.space import Space

# Standard deviations are widened by this, for the approximations in the fit and for stopping
# when an interval happens to be narrow. Calibrated on coverage at the stop, in
# benchmarks.audit.
_WIDENING = 1.1
# Where no trial can go, the surface may bend. Its slope there is taken to be off by this share of
# its usual slope, and by at least the least, in log odds over an axis's range. Both were set on the
# forbidden-region subjects of the same benchmark.
_BEND, _LEAST_BEND = 1.0, 7.0
# A bound this near to "never" or "always" comes from the logistic's tail, not from any trial.
_FINEST = 0.005
# A subject's tails need not be a logistic's. So a probability's bound moves out by a share of its
# distance from the estimate, which grows from nothing at the level to this at 0 or 1. Set on the
# `skewed` subjects of the same benchmark.
_TAIL_ALLOWANCE = 0.1
_DRAWS = 400
LINE_POINTS = 129


class EvaluationGrid(NamedTuple):
    """Contexts with all that does not change between trials. Arrays have a row for each."""

    points: Array
    features: Array
    possible: Mask
    testable: Mask
    distance: Array  # from the testable region

    @classmethod
    def of(
        cls, space: Space, basis: Basis, values: Array, points: Array | None = None
    ) -> "EvaluationGrid":
        """`points` may lie between allowed values; `values` then holds the nearest."""
        points = space.encode(values) if points is None else points
        testable, distance = space.testable(values), np.zeros(len(values))
        if not testable.all():
            distance[~testable] = space.distance(points[~testable])
        return cls(points, basis(points), space.possible(values), testable, distance)

    @classmethod
    def lines(
        cls, space: Space, basis: Basis, through: Array, axis: int, line: Array
    ) -> "EvaluationGrid":
        """The coordinates `line` on `axis`, through each row of values, one row after another."""
        scale = space.scales[axis]
        values = np.repeat(through, len(line), axis=0)
        values[:, axis] = np.tile(scale.decode(line), len(through))
        points = space.encode(values)
        points[:, axis] = np.tile(line, len(through))
        return cls.of(space, basis, values, points)

    @classmethod
    def line(cls, space: Space, basis: Basis, through: Array, axis: int) -> "EvaluationGrid | None":
        """From the first possible value on `axis` to the last, or None if there is none."""
        scale = space.scales[axis]
        values = np.tile(through, (len(line := scale.line(LINE_POINTS)), 1))
        values[:, axis] = scale.decode(line)
        if not len(ends := scale.encode(values[space.possible(values), axis])):
            return None
        if scale.axis.numeric:
            line = np.unique(np.linspace(ends[0], ends[-1], LINE_POINTS))
        grid = cls.lines(space, basis, through[None], axis, line)
        return grid.only(grid.possible) if grid.possible.any() else None

    def only(self, mask: Mask) -> "EvaluationGrid":
        return EvaluationGrid(*(field[mask] for field in self))  # type: ignore[arg-type]


@dataclass(frozen=True)
class PosteriorSurface:
    """Heights are log odds above the level's, so the contour is where the height is 0.

    `signs` holds the direction that each axis is held to, or 0. `slope` is the usual size of the
    gradient. `shifts` is that of `Learner.shifts`.
    """

    basis: Basis
    weights: Gaussian
    asymptotes: Asymptotes
    confidence: float
    signs: tuple[int, ...]
    slope: float
    shifts: dict[int, float]

    @cached_property
    def z(self) -> float:
        return float(ndtri((1 + self.confidence) / 2))

    @property
    def link(self) -> LinkFunction:
        return self.asymptotes.link

    @cached_property
    def offset(self) -> float:
        return self.link.latent(self.asymptotes.level)

    def _irreducible_variance(self, grid: EvaluationGrid) -> Array:
        """The variance that no trial can remove."""
        irreducible = (max(_BEND * self.slope, _LEAST_BEND) * grid.distance) ** 2
        for axis, shift in self.shifts.items():
            irreducible += (shift * (self.basis(grid.points, axis) @ self.weights.mean)) ** 2
        return irreducible

    def heights(self, grid: EvaluationGrid) -> tuple[Array, Array]:
        """The height at each context, and half the width of its interval."""
        mean, variance = self.weights.at(grid.features)
        return mean - self.offset, self.z * np.sqrt(
            _WIDENING**2 * variance + self._irreducible_variance(grid)
        )

    @cached_property
    def weight_draws(self) -> Array:
        """(draws, terms), the same on every call."""
        draws = self.weights.draws(_DRAWS, np.random.default_rng(0))
        return self.weights.mean + _WIDENING * (draws - self.weights.mean)

    def draws(self, grid: EvaluationGrid) -> Array:
        """Heights of whole surfaces that the data allow, (draws, contexts)."""
        noise = np.random.default_rng(1).standard_normal((_DRAWS, 1))
        irreducible = noise * np.sqrt(self._irreducible_variance(grid))
        return self.weight_draws @ grid.features.T - self.offset + irreducible

    def interval(self, draws: Array) -> Interval[float]:
        """The median and the equal-tailed interval."""
        tail = (1 - self.confidence) / 2
        low, high = np.quantile(draws, [tail, 1 - tail])
        return Interval(float(np.median(draws)), float(low), float(high))

    @cached_property
    def _ends(self) -> list[LinkFunction]:
        """The floor and ceiling of the estimate, of an interval's low end, and of its high end."""
        worst = self.asymptotes.quantile(self.confidence)
        low, high = (
            LinkFunction(self.asymptotes.guess, worst.ceiling),
            LinkFunction(worst.floor, 1.0),
        )
        return [self.asymptotes.quantile(0.5), low, high]

    def probability(self, heights: Array, end: int = 0) -> Array:
        """The probability at a height: the estimate (`end` 0), low end (1) or high end (2)."""
        p = self.link(heights + self.offset)
        return np.clip(self.asymptotes.moved(p, *self._ends[end]), 0, 1)

    def predict(self, grid: EvaluationGrid) -> tuple[Array, Array, Array]:
        """p, low and high at each context."""
        height, half = self.heights(grid)
        low, high = self.probability(height - half, 1), self.probability(height + half, 2)
        p, least = self.probability(height), self.asymptotes.guess
        low, high = (self._further_out(bound, p) for bound in (low, high))
        low, high = (
            np.where(low < least + _FINEST, least, low),
            np.where(high > 1 - _FINEST, 1, high),
        )
        return p, np.minimum(low, p), np.maximum(high, p)

    def _further_out(self, bound: Array, p: Array) -> Array:
        level = self.asymptotes.level
        into_tail = np.maximum((level - bound) / level, (bound - level) / (1 - level))
        return bound + _TAIL_ALLOWANCE * into_tail * (bound - p)

    def predictions(self, grid: EvaluationGrid) -> list[Prediction]:
        columns = (column.tolist() for column in (*self.predict(grid), ~grid.testable))
        return [
            Prediction(value=p, low=low, high=high, extrapolated=extrapolated)
            for p, low, high, extrapolated in zip(*columns, strict=True)
        ]
