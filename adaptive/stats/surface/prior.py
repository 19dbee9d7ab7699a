"""How large each term is expected to be, given hyperparameters with discrete priors.

    sd(term) = scale · coupling^(axes used − 1) · ∏ over the axes used of size(axis, mode)
    size(axis, 1) = relevance
    size(axis, k) = relevance · bend · ((reach² + 1) / (reach² + (k − 1)²))^1.5     for k ≥ 2

So the first `reach` waves are of about one size, and later ones die away, as in a Matérn spectrum.
Small values give a plane, or switch an axis off (automatic relevance determination); large ones
give a rough Gaussian process. The hyperpriors were tuned on the simulated subjects of
benchmarks/surface, on other seeds than its published figures.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adaptive.stats.arrays import Array
from adaptive.stats.surface.basis import Basis, Dimension

Hyperprior = tuple[tuple[float, ...], tuple[float, ...]]  # values, and their prior probabilities

# A linear term of weight w changes the log odds by w·√12 over the range: from 1.2 to 55 here.
_SCALE: Hyperprior = (
    (0.35, 0.6, 1.0, 1.6, 2.5, 4.0, 7.0, 16.0),
    (0.05, 0.1, 0.22, 0.27, 0.18, 0.1, 0.05, 0.03),
)
_DIRECTED_BEND: Hyperprior = ((0.15, 0.35, 0.7), (0.25, 0.5, 0.25))
_DIRECTED_REACH: Hyperprior = ((0.5, 2.0, 5.0), (0.62, 0.28, 0.1))
# Steps between ordered levels are never nearly equal.
_LEVEL_BEND: Hyperprior = ((0.35, 0.7, 1.4), (0.4, 0.4, 0.2))
_FREE_BEND: Hyperprior = ((0.08, 0.4, 1.0, 2.0), (0.2, 0.2, 0.4, 0.2))
_FREE_REACH: Hyperprior = ((0.5, 2.0, 4.0, 8.0), (0.3, 0.35, 0.25, 0.1))
_RELEVANCE: Hyperprior = ((0.02, 0.4, 1.0), (0.17, 0.28, 0.55))
_COUPLING: Hyperprior = ((0.05, 0.2, 0.45, 1.0), (0.22, 0.38, 0.26, 0.14))
# This scales the bend of every axis with a direction, which is often nearly none.
_SHARED_BEND: Hyperprior = ((0.3, 1.0), (0.4, 0.6))
_ONE: Hyperprior = ((1.0,), (1.0,))
_ZERO: Hyperprior = ((0.0,), (1.0,))
# The slope along a directed axis, in units of its size: mean and standard deviation.
_SLOPE_MEAN, _SLOPE_SD = 0.9, 0.55


def _axis_hyperpriors(dimension: Dimension, *, ignored: bool) -> list[Hyperprior]:
    """Relevance, bend and reach."""
    relevance = _ZERO if ignored else _RELEVANCE
    if dimension.kind == "unordered":
        return [relevance, _ONE, _ONE]
    if dimension.kind == "ordered":
        return [relevance, _LEVEL_BEND, _ONE]
    if dimension.sign:
        return [relevance, _DIRECTED_BEND, _DIRECTED_REACH]
    return [relevance, _FREE_BEND, _FREE_REACH]


def _factors(hyperprior: Hyperprior, powers: NDArray[Any]) -> Array:
    """The log of each value, to each term's power."""
    return np.outer(np.log(np.add(hyperprior[0], 1e-9)), powers)


def _decay(dimension: Dimension, reach: Hyperprior, modes: NDArray[np.intp]) -> Array:
    """The log of each mode's size over that of mode 2, for each value of `reach`."""
    waves = np.maximum(modes - 1, 1)[None]
    if dimension.kind != "numeric":  # independent steps between levels give sizes of 1 / waves
        return -np.log(waves) * (dimension.kind == "ordered")
    squares = np.square(reach[0])[:, None]
    return 1.5 * np.log((squares + 1) / (squares + waves**2))


class SurfacePrior:
    """A *state* holds the index of each hyperparameter's value: three shared, then three an axis.

    `ignored` axes have no effect, and an `additive` surface has no interactions.
    """

    def __init__(
        self, basis: Basis, *, ignored: Collection[int] = (), additive: bool = False
    ) -> None:
        dimensions, terms = basis.dimensions, basis.terms
        bendable = np.array([d.kind == "numeric" and d.sign != 0 for d in dimensions])
        hyperpriors = [
            _SCALE,
            _ZERO if additive or len(dimensions) == 1 else _COUPLING,
            _SHARED_BEND if bendable.any() else _ONE,
        ]

        # log sd(term) is a sum over the hyperparameters. Each has a table, (values, terms).
        used, bent = terms > 0, terms > 1
        powers = np.array(
            [np.ones(len(terms)), np.maximum(used.sum(1) - 1, 0), bent[:, bendable].any(1)]
        )
        tables = [_factors(*pair) for pair in zip(hyperpriors, powers, strict=True)]
        for index, dimension in enumerate(dimensions):
            relevance, bend, reach = own = _axis_hyperpriors(dimension, ignored=index in ignored)
            hyperpriors += own
            tables += [_factors(relevance, used[:, index]), _factors(bend, bent[:, index])]
            tables.append(_decay(dimension, reach, terms[:, index]))
        self.chances = [np.array(chances) for _, chances in hyperpriors]
        self._logs = np.concatenate(tables)
        self._rows = np.cumsum([0, *map(len, tables[:-1])])

        self._direction = (used.sum(1) == 1) * ((terms == 1) @ [d.sign for d in dimensions])
        self._spread = np.where(self._direction, _SLOPE_SD, 1.0)
        for index, dimension in enumerate(dimensions):
            if dimension.kind == "unordered":  # the same variance in all, however many categories
                self._spread[used[:, index]] /= np.sqrt(max(dimension.size - 1, 1))

    @property
    def start(self) -> NDArray[np.intp]:
        """A state that is flexible enough for most data: each one's upper-middle value."""
        return np.array([np.searchsorted(chances.cumsum(), 0.72) for chances in self.chances])

    def moments(self, state: NDArray[np.intp]) -> tuple[Array, Array]:
        """The mean and standard deviation of each term's weight, (terms,)."""
        size = np.exp(self._logs.take(self._rows + state, 0).sum(0))
        sd = size * self._spread
        sd[0] = 1.5 + 1.3 * size[0]  # the contour may lie anywhere in the space, or outside it
        return _SLOPE_MEAN * self._direction * size, sd
