"""The prior over a curve's threshold and slope, on a grid that can zoom.

Nodes are spaced as sinh: close at a chosen centre and ever wider away from it. The grid always
spans the whole prior, so zooming in never rules a curve out, and it has no finest resolution.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from adaptive.stats.arrays import Array

_THRESHOLDS = 48
_SLOPES = 12
# The threshold is uniform over the range. Beyond each end lies this much more mass, in a tail
# that falls as 1 / distance² and is cut at _REACH ranges.
_OUTSIDE = 0.1
_REACH = 4.0
# Steepness is slope × range: the change in log odds across the range, were the slope constant.
# Its prior is an even mixture of half-Cauchys with these scales: a curve that runs from passes to
# failures within the range, and one that lingers near the level, as many do with context length.
_STEEPNESS = np.array([[10.0], [1.0]])
_LOG_STEEPNESS = (math.log(0.1), math.log(1e12))


class Focus(NamedTuple):
    """Where a posterior lies along one dimension, and about one standard deviation of it."""

    centre: float
    spread: float

    def covers(self, other: "Focus") -> bool:
        """Whether a grid made for this focus still resolves the other."""
        near = abs(other.centre - self.centre) < 1.5 * self.spread
        return near and 0.55 < other.spread / self.spread < 2.5


def stretched(focus: Focus, low: float, high: float, count: int) -> Array:
    """`count` points from `low` to `high`, closest together at the focus."""
    scale = 1.5 * focus.spread
    ends = (math.asinh((end - focus.centre) / scale) for end in (low, high))
    points = focus.centre + scale * np.sinh(np.linspace(next(ends), next(ends), count))
    points[0], points[-1] = low, high
    return points


def normal_scores(mass: Array) -> Array:
    """The probit of the distribution function at each cell's edge, from the cells' masses.

    Interpolating these gives a normal posterior's quantiles exactly, however wide the cells.
    """
    total = mass.cumsum()
    # The differences turn the midpoint rule's masses into the cells' integrals.
    below = np.maximum.accumulate(total[:-1] + (mass[1:] - mass[:-1]) / 24) / total[-1]
    scores = np.empty(len(mass) + 1)
    scores[0], scores[-1] = -7.5, 7.5
    ndtri(np.minimum(np.maximum(below, 1e-12), 1 - 1e-12), out=scores[1:-1])
    return scores


class Grid:
    """Thresholds and slopes for a range, with the log prior mass of each pair."""

    def __init__(self, low: float, span: float, threshold: Focus, log_slope: Focus) -> None:
        self.threshold_focus, self.slope_focus = threshold, log_slope
        ends = (low - _REACH * span, low + (1 + _REACH) * span)
        marks = stretched(threshold, *ends, 2 * _THRESHOLDS + 1)
        for end in (low, low + span):  # no cell straddles an end, so the mass beyond it is exact
            edge = 2 * int(np.abs(marks[::2] - end).argmin())
            if 0 < edge < 2 * _THRESHOLDS and marks[edge] != low:
                marks[edge - 1 : edge + 2] += (end - marks[edge]) * np.array([0.5, 1, 0.5])
                marks[edge] = end
        self.marks, self.edges, self.thresholds = marks, marks[::2], marks[1::2]
        self.inside = np.searchsorted(self.thresholds, (low, low + span)).tolist()  # as a slice
        share = (self.thresholds - low) / span
        outside = np.maximum(np.maximum(-share, share - 1), 0)
        by_threshold = np.log(np.diff(self.edges) / span) - 2 * np.log1p(outside / _OUTSIDE)

        shift = math.log(span)
        least, most = (end - shift for end in _LOG_STEEPNESS)
        marks = stretched(log_slope, least, min(most, log_slope.centre + 8), 2 * _SLOPES + 1)
        self.log_slopes, self.slopes = marks[1::2], np.exp(marks[1::2])
        by_slope = np.log(np.diff(marks[::2])) + _slope_prior(self.log_slopes, span)
        self.log_prior = by_threshold[:, None] + by_slope

    @classmethod
    def widest(cls, low: float, span: float) -> "Grid":
        return cls(low, span, Focus(low + span / 2, span / 3), Focus(math.log(5 / span), 1.3))


def _slope_prior(log_slopes: Array, span: float) -> Array:
    """The log density of the log slope, up to a constant."""
    steep = log_slopes + np.log(span / _STEEPNESS)
    density: Array = np.logaddexp(*(steep - np.logaddexp(0, 2 * steep)))
    return density
