"""Imposes the declared monotonicity on the fitted posterior, before answers are drawn from it."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from adaptive.stats.arrays import Array
from adaptive.stats.surface.learner import Learner
from adaptive.stats.surface.monotone import nearest_monotone
from adaptive.stats.surface.predictive import PosteriorSurface

# If the nearest monotone surface is more than this many standard deviations from the posterior
# mean, the data contradict the declared directions.
CONTRADICTED = 3.0
_CHECKED_POINTS = 300  # for each axis, at which each direction is enforced


class ConstrainedPosterior:
    def __init__(self, learner: Learner) -> None:
        self._learner, self._space, self._basis = learner, learner.space, learner.basis
        self._kept: tuple[int, PosteriorSurface, float] | None = None

    def unconstrained(self, confidence: float) -> PosteriorSurface:
        """The posterior as fitted, which is all that choosing a trial needs."""
        weights, asymptotes, _ = self._learner.current()
        signs = tuple(dimension.sign for dimension in self._basis.dimensions)
        return PosteriorSurface(self._basis, weights, asymptotes, confidence, signs, 0.0, {})

    def constrained(self, confidence: float) -> PosteriorSurface:
        """With the directions enforced, and the variance that no trial can remove."""
        count, surface, violation = self._constrain()
        if surface.confidence != confidence:
            surface = replace(surface, confidence=confidence)
            self._kept = count, surface, violation
        return surface

    @property
    def violation(self) -> float:
        """How far the nearest monotone surface is from the posterior mean."""
        return self._constrain()[2]

    def _constrain(self) -> tuple[int, PosteriorSurface, float]:
        learner = self._learner
        if self._kept is None or self._kept[0] != len(learner):
            surface = self.unconstrained(0.95)
            mean, violation = nearest_monotone(surface.weights, self._directed_slopes)
            if violation <= CONTRADICTED or learner.model == "monotone":
                surface = replace(surface, weights=surface.weights._replace(mean=mean))
            else:
                surface = replace(surface, signs=(0,) * len(surface.signs))
            slope = float(np.linalg.norm(self._slopes @ surface.weights.mean, axis=0).mean())
            surface = replace(surface, slope=slope, shifts=learner.shifts())
            self._kept = len(learner), surface, violation
        return self._kept

    @cached_property
    def _slopes(self) -> Array:
        """The terms' derivatives along each axis, (axes, points, terms)."""
        points = self._space.spread[:64]
        return np.array([self._basis(points, axis) for axis in range(points.shape[1])])

    @cached_property
    def _directed_slopes(self) -> Array:
        """Rows whose product with a monotone surface's weights is never negative."""
        rows: list[Array] = [np.zeros((0, len(self._basis.terms)))]
        points = self._space.encode(self._space.outline(_CHECKED_POINTS * len(self._space.axes)))
        for axis, dimension in enumerate(self._basis.dimensions):
            if dimension.sign and dimension.size != 1:
                slopes = dimension.sign * self._basis(points, axis)
                rows.append(slopes[slopes.any(axis=1)])
        return np.concatenate(rows)
