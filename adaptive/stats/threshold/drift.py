"""A test for a change in the subject partway through a study.

It is the largest score statistic, over all times, for a step in the log odds at that time. The
curve's height and slope are projected out. An adaptive design follows a change, and the fitted
slope then absorbs much of it, so a test on the plain residuals has little power.
"""

import math

import numpy as np
from scipy.special import logit

from adaptive.stats.arrays import Array

# Each side of a split needs this much Fisher information, about that of eight trials at 50%, for
# its score to be near normal.
_LEAST_INFORMATION = 2.0
# The bound on a change covers those that come between these shares of the trials.
_FIRST, _LAST = 0.15, 0.85
_BOUND_Z = 1.645
# The prior precision of the slope's relative error. The design depends on earlier outcomes, and
# with a free slope that raises false alarms. It was calibrated on benchmarks.threshold.health.
_SLOPE_PRECISION = 10.0
# A walk in steps passes a level less often than a continuous one. This share was calibrated on the
# false alarms of benchmarks.threshold.health.
_OVERSHOOT = 0.5


def drift_test(scores: Array, p: Array, noise: float) -> tuple[float, float]:
    """The p-value of no change, and a one-sided 95% bound on a change's size in log odds.

    `scores` are in the order asked, `p` is the fitted curve at each trial, and `noise` is the
    scores' variance relative to a coin's.
    """
    weight = p * (1 - p)
    basis = np.c_[np.ones(len(p)), logit(p)]
    inverse = np.linalg.inv(basis.T @ (weight[:, None] * basis) + np.diag([0, _SLOPE_PRECISION]))
    before = np.cumsum(weight[:, None] * basis, axis=0)
    fitted = before @ inverse
    score = np.cumsum(scores - p) - fitted @ (basis.T @ (scores - p))
    information = before[:, 0] - (fitted * before).sum(axis=1)
    if not (usable := information > _LEAST_INFORMATION).any():
        return 1.0, math.inf
    information = np.maximum(information, 1e-9)
    z = np.abs(score) / np.sqrt(noise * information)
    bound = (z + _BOUND_Z) * np.sqrt(noise / information)
    middle = slice(int(_FIRST * len(p)), math.ceil(_LAST * len(p)))
    # The statistic is a stationary Gauss-Markov process in this clock, and the chance that it
    # passes a high level grows with the clock's length.
    length = float((weight / information)[usable].sum())
    largest = max(float(z[usable].max()), 1.0)
    density = math.exp(-(largest**2) / 2) / math.sqrt(math.tau)
    p_value = density * (_OVERSHOOT * length * largest + 2 / largest)
    return min(p_value, 1.0), float(bound[middle].max())
