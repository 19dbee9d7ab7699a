"""How large each term is expected to be, given a few settings that the data choose among.

    sd(term) = scale · coupling^(axes used − 1) · ∏ over the axes used of size(axis, mode)
    size(axis, 1) = relevance
    size(axis, k) = relevance · bend · (k − 1)^(−smoothness)        for k ≥ 2

Small settings give a plane, or switch an axis off; large ones give a rough Gaussian process.
"""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from adaptive.models.arrays import Array
from adaptive.models.surface.basis import Basis, Dimension

Setting = tuple[tuple[float, ...], tuple[float, ...]]  # values, and their prior probabilities

# A linear term of weight w changes the log odds by w·√12 over the range: from 1.2 to 55 here.
_SCALE: Setting = (
    (0.35, 0.6, 1.0, 1.6, 2.5, 4.0, 7.0, 16.0),
    (0.05, 0.1, 0.22, 0.27, 0.18, 0.1, 0.05, 0.03),
)
_COUPLING: Setting = ((0.03, 0.15, 0.45, 1.0), (0.3, 0.33, 0.22, 0.15))
# Scales the bend of every axis with a direction, since such surfaces are often nearly planes.
_SHARED_BEND: Setting = ((0.1, 0.35, 1.0), (0.4, 0.3, 0.3))
_RELEVANCE: Setting = ((0.02, 0.4, 1.0), (0.17, 0.28, 0.55))
_DIRECTED_BEND: Setting = ((0.1, 0.35, 0.8), (0.35, 0.45, 0.2))
_FREE_BEND: Setting = ((0.08, 0.4, 1.0, 2.0), (0.2, 0.2, 0.4, 0.2))
_SMOOTHNESS: Setting = ((2.5, 1.5, 0.8), (0.45, 0.4, 0.15))
# Steps between ordered levels are independent, which is smoothness 1, and never nearly equal.
_LEVEL_BEND: Setting = ((0.35, 0.7, 1.4), (0.4, 0.4, 0.2))
_ONE: Setting = ((1.0,), (1.0,))
_ZERO: Setting = ((0.0,), (1.0,))
# The slope along a directed axis, in units of its size: mean and standard deviation.
_SLOPE_MEAN, _SLOPE_SD = 0.9, 0.55


def _axis_settings(dimension: Dimension, *, ignored: bool) -> list[Setting]:
    """Relevance, bend and smoothness."""
    relevance = _ZERO if ignored else _RELEVANCE
    if dimension.kind == "unordered":
        return [relevance, _ONE, _ZERO]
    if dimension.kind == "ordered":
        return [relevance, _LEVEL_BEND, _ONE]
    return [relevance, _DIRECTED_BEND if dimension.sign else _FREE_BEND, _SMOOTHNESS]


class Prior:
    """A *state* holds the index of each setting's value: three shared, then three an axis.

    `ignored` axes have no effect, and an `additive` surface has no interactions.
    """

    def __init__(
        self, basis: Basis, *, ignored: Collection[int] = (), additive: bool = False
    ) -> None:
        dimensions, terms = basis.dimensions, basis.terms
        bendable = np.array([d.kind == "numeric" and d.sign != 0 for d in dimensions])
        settings = [
            _SCALE,
            _ZERO if additive or len(dimensions) == 1 else _COUPLING,
            _SHARED_BEND if bendable.any() else _ONE,
        ]
        for index, dimension in enumerate(dimensions):
            settings += _axis_settings(dimension, ignored=index in ignored)
        self.chances = [np.array(chances) for _, chances in settings]

        # log sd(term) is a sum over settings of (a number for the value) × (one for the term).
        used, bent = terms > 0, terms > 1
        powers = [np.ones(len(terms)), np.maximum(used.sum(1) - 1, 0), bent[:, bendable].any(1)]
        for index in range(len(dimensions)):
            powers += [used[:, index], bent[:, index], -np.log(np.maximum(terms[:, index] - 1, 1))]
        self._powers = np.array(powers, float)
        self._logs = np.zeros((len(settings), len(_SCALE[0])))
        for index, (values, _) in enumerate(settings):
            exponent = index >= 3 and index % 3 == 2
            self._logs[index, : len(values)] = values if exponent else np.log(np.add(values, 1e-9))

        self._direction = (used.sum(1) == 1) * ((terms == 1) @ [d.sign for d in dimensions])
        self._spread = np.where(self._direction, _SLOPE_SD, 1.0)
        for index, dimension in enumerate(dimensions):
            if dimension.kind == "unordered":  # the same variance in all, however many categories
                self._spread[used[:, index]] /= np.sqrt(max(dimension.size - 1, 1))

    @property
    def start(self) -> NDArray[np.intp]:
        """A state that is flexible enough for most data: each setting's upper-middle value."""
        return np.array([np.searchsorted(chances.cumsum(), 0.72) for chances in self.chances])

    def moments(self, state: NDArray[np.intp]) -> tuple[Array, Array]:
        """The mean and standard deviation of each term's weight, (terms,)."""
        size = np.exp(self._logs[np.arange(len(state)), state] @ self._powers)
        sd = size * self._spread
        sd[0] = 1.5 + 1.3 * size[0]  # the contour may lie anywhere in the space, or outside it
        return _SLOPE_MEAN * self._direction * size, sd
