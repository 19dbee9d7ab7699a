"""The columns in which a law is linear, and the direction in which it is extrapolated."""

from itertools import combinations

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.limits import MAX_LAW_TERMS
from adaptive.kinds.forecast.model.law import spanned
from adaptive.stats.arrays import Array
from adaptive.stats.surface.space import Space


class Terms:
    """A constant, each numeric axis's position, and an indicator for each level of the others.

    With `interactions`, also the products of two axes' columns. A position is centred on the safe
    range, and spans 1 over it. `goal` is the point of the forecast, and `row` its columns.
    """

    def __init__(self, space: Space, goal: Array, *, interactions: bool) -> None:
        self._scales, safe = space.scales, space.spread
        self._numeric = [axis.numeric for axis in space.axes]
        self._centre = (safe.max(0) + safe.min(0)) / 2
        self._span = np.where(np.ptp(safe, axis=0), np.ptp(safe, axis=0), 1.0)
        self._pairs = list(combinations(range(len(space.axes)), 2)) if interactions else []
        sizes = [1 if scale.axis.numeric else scale.size for scale in space.scales]
        if (count := sum(sizes) + sum(sizes[a] * sizes[b] for a, b in self._pairs)) > MAX_LAW_TERMS:
            raise InputError(
                f"the law has {count:,} terms, over the limit of {MAX_LAW_TERMS}: "
                "use fewer levels, or no interactions"
            )
        self.row = self(goal[None])[0]
        if not spanned(self(safe), self.row):
            raise InputError(
                "no trial in the safe range bears on the forecast: each numeric axis that it moves "
                "along needs two safe values, and each of its levels must be safe somewhere"
            )
        self._heading = self._positions(goal[None])[0] * self._numeric
        self.count = int(np.linalg.matrix_rank(self(safe)))

    def _positions(self, points: Array) -> Array:
        return (points - self._centre) / self._span

    def __call__(self, points: Array) -> Array:
        places = np.where(self._numeric, self._positions(points), points).T
        own = [scale.columns(place) for scale, place in zip(self._scales, places, strict=True)]
        products = [own[a][:, [k]] * own[b] for a, b in self._pairs for k in range(own[a].shape[1])]
        return np.hstack([np.ones((len(points), 1)), *own, *products])

    def progress(self, points: Array) -> Array:
        """How far each point lies along the line from the safe range's centre to the forecast."""
        return np.round(self._positions(points) @ self._heading, 12)
