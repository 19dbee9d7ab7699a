"""A simultaneous band for the gap between two systems' probabilities of success.

The critical value is that of the sup-t band (Montiel Olea and Plagborg-Møller 2019, "Simultaneous
confidence bands", Journal of Applied Econometrics): a quantile, over posterior draws, of the
largest standardised error of the gap in log odds.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from adaptive.stats.arrays import Array
from adaptive.stats.surface.predictive import EvaluationGrid, PosteriorSurface

_DRAWS = 2000
# The band's error is shared between the two surfaces in each of these proportions.
_ANGLES = np.linspace(0, np.pi / 2, 17)[:, None]

# A surface, and the contexts at which it is compared.
Placed = tuple[PosteriorSurface, EvaluationGrid]


def critical_value(pair: Sequence[Placed], confidence: float) -> float:
    """How many standard errors hold the gap in all the contexts at once."""
    rng, errors = np.random.default_rng(0), []
    for surface, grid in pair:
        weights = surface.weights
        errors.append((weights.draws(_DRAWS, rng) - weights.mean) @ grid.features.T)
    gap = errors[0] - errors[1]
    largest = np.abs(gap / gap.std(axis=0)).max(axis=1)
    return max(float(np.quantile(largest, confidence)), replace(surface, confidence=confidence).z)


def gap_band(pair: Sequence[Placed], critical: float) -> tuple[Array, Array, Array]:
    """The first probability minus the second, with its low and high bounds.

    A bound is the most extreme gap among the pairs of log odds that lie within `critical`
    standard errors of the estimates, taken together.
    """
    parts = []
    for (surface, grid), shares in zip(pair, (np.cos(_ANGLES), np.sin(_ANGLES)), strict=True):
        height, half = surface.heights(grid)
        reach = shares * half * critical / surface.z
        places = (height, height - reach, height + reach)
        parts.append([surface.probability(place, end) for end, place in enumerate(places)])
    (first, first_low, first_high), (second, second_low, second_high) = parts
    gap = first - second
    low, high = (first_low - second_high).min(axis=0), (first_high - second_low).max(axis=0)
    return gap, np.minimum(low, gap), np.maximum(high, gap)
