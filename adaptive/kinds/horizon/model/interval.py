"""Intervals from draws, some of which may be infinite."""

import math

import numpy as np

from adaptive.kinds.horizon.model.logistic import Floats
from adaptive.stats.resampling import percentiles

# An outcome moves the horizon by up to this multiple of its first-order influence.
_SURPRISE = 1.2


def quantiles(draws: Floats, confidence: float) -> tuple[float, float, float]:
    """The ends of the equal-tailed interval, and between them the median."""
    middle = float(np.sort(draws)[len(draws) // 2])
    low, high = percentiles(draws, confidence) if np.any(draws != middle) else (middle, middle)
    return low, middle, high


def widened(
    draws: Floats, confidence: float, largest_influence: float
) -> tuple[float, float, float]:
    """`quantiles` with room for one surprise.

    Late in a study only runs that seem sure are left, and the draws hardly differ.
    """
    low, middle, high = quantiles(draws, confidence)
    if math.isinf(middle):
        return low, middle, high
    below, above = (
        math.hypot(arm, _SURPRISE * largest_influence) for arm in (middle - low, high - middle)
    )
    return middle - below, middle, middle + above


def clipped_median(middle: float, draws: Floats, lengths: Floats) -> float:
    """A median beyond the tasks' lengths, moved back towards them as far as the draws' quartile.

    Early on, many completions are nearly flat and put the horizon absurdly far away. Few full
    runs are like that.
    """
    if math.isinf(middle):
        return middle
    ordered = np.sort(draws)
    lower, upper = ordered[len(ordered) // 4], ordered[3 * len(ordered) // 4]
    return float(np.clip(middle, min(lengths.min(), upper), max(lengths.max(), lower)))
