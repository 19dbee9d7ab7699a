"""The functions whose weighted sum is the surface.

Each axis has *modes*, orthonormal over its range and ordered from smooth to rough. A *term* is a
product of one mode from each axis. Mode 0 is the constant, so a term that uses one axis is part
of that axis's own effect, and a term that uses more is part of an interaction.
"""

from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaptive.stats.arrays import Array

# Modes of a numeric axis are tabulated at this many points and interpolated.
_KNOTS = 257
# By the number of axes: the modes of a numeric axis, and the most interaction terms.
_MODES = (0, 24, 12, 10, 8, 8, 8)
_INTERACTIONS = (0, 0, 50, 90, 120, 140, 150)


class Dimension(NamedTuple):
    """An axis as the model sees it.

    The coordinate runs from 0 to 1 on a numeric axis, and is the level's index on the others.
    `size` counts the distinct values (0 for a continuum). `sign` is −1 if success falls, +1 if it
    rises, and 0 if no direction is assumed. `error` is in the coordinate's units.
    """

    kind: Literal["numeric", "ordered", "unordered"]
    size: int
    sign: int
    error: float = 0.0


@cache
def _modes(points: int, order: int) -> Array:
    """Eigenvectors of the penalty on differences of this order, (points, modes).

    Order 2 gives the modes of a cubic smoothing spline (Demmler and Reinsch, 1975): constant,
    line, then waves. Order 1 gives those of a random walk, in which each step has its own size.
    """
    differences = np.diff(np.eye(points), order, axis=0)
    vectors = np.linalg.eigh(differences.T @ differences)[1]
    vectors[:, 0] = 1.0
    if order == 2:
        vectors[:, 1] = np.linspace(-1, 1, points)
    return vectors * np.where(vectors[-1] < 0, -1, 1) / np.sqrt(np.mean(vectors**2, axis=0))


def _table(dimension: Dimension, modes: int) -> Array:
    if dimension.kind != "numeric":
        return _modes(dimension.size, 1)
    # Twice the number of values leaves room for numeric levels that are unevenly spaced.
    count = 0 if dimension.size == 1 else min(modes, 2 * dimension.size or modes)
    return _modes(_KNOTS, 2)[:, : count + 1]


def _terms(dimensions: Sequence[Dimension], tables: Sequence[Array]) -> NDArray[np.intp]:
    """Every one-axis term and the smoothest interactions, as mode numbers, (terms, axes)."""
    count, most = len(dimensions), _INTERACTIONS[len(dimensions)]
    main = [np.zeros((1, count), np.intp)]
    terms, ranks = np.zeros((1, 0), np.intp), np.ones(1)
    for index, (dimension, table) in enumerate(zip(dimensions, tables, strict=True)):
        modes = np.arange(table.shape[1])
        main.append(np.outer(modes[1:], np.eye(count, dtype=np.intp)[index]))
        # The product of (mode + 1) ranks terms by roughness: a hyperbolic cross. No category is
        # rougher than another, and each may need its own curve.
        rank = np.minimum(modes + 1.0, 1.5) if dimension.kind == "unordered" else modes + 1.0
        terms = np.column_stack([np.repeat(terms, len(modes), axis=0), np.tile(modes, len(terms))])
        ranks = np.outer(ranks, rank).ravel()
        keep = np.argsort(ranks, kind="stable")[:4000]  # far more than are ever used
        terms, ranks = terms[keep], ranks[keep]
    mixed = (terms > 0).sum(axis=1) > 1
    terms, ranks = terms[mixed], ranks[mixed]
    if len(terms) > most:
        below = int((ranks < ranks[most]).sum())  # cut between ranks, so that no axis is favoured
        terms = terms[: below if below > most // 2 else most]
    return np.concatenate([*main, terms])


class Basis:
    """The terms of a space. Term 0 is the constant."""

    def __init__(self, dimensions: Sequence[Dimension]) -> None:
        self.dimensions = tuple(dimensions)
        tables = [_table(dimension, _MODES[len(dimensions)]) for dimension in dimensions]
        self.terms = _terms(dimensions, tables)
        self._tables = tables
        self._steps = [np.diff(table, axis=0, append=table[-1:]) for table in tables]

    def __call__(self, points: Array, slope_along: int | None = None) -> Array:
        """The terms at `points` (points, axes), as (points, terms).

        With `slope_along`, their derivatives along that axis: for levels, the step to the next.
        Beyond the ends of a numeric axis, each mode goes on in a straight line.
        """
        features = np.ones((len(self.terms), len(points)))
        for index, dimension in enumerate(self.dimensions):
            table, steps = self._tables[index], self._steps[index]
            if dimension.kind == "numeric":
                stretch = _KNOTS - 1
                place = points[:, index] * stretch
                knot = np.minimum(np.maximum(place, 0), stretch - 1).astype(np.intp)
            else:
                stretch, place = 1, points[:, index]
                knot = place.astype(np.intp)
            if index == slope_along:
                modes = steps[knot] * stretch
            else:
                modes = table[knot] + steps[knot] * (place - knot)[:, None]
            features *= np.ascontiguousarray(modes.T)[self.terms[:, index]]
        return features.T
