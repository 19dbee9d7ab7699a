"""A prior over monotone response curves, built from two branches that meet at the threshold.

At a distance z = slope · |x − threshold| from the threshold, the log odds have moved by

    g(z) = ratio · z + (1 − ratio) · knee · tanh(z / knee)

upwards on the easy side and downwards on the hard side. A branch therefore leaves the threshold
with the curve's slope, and beyond its knee has `ratio` times that slope: 1 is a logistic, 0 a
plateau, and a large ratio a cliff. A plateau may end, and the curve then falls or rises again, so
that trials far from the threshold cannot rule out a plateau beside it.

Each side has its own branch. A trial lies on one side of any given threshold, so the likelihood of
all pairs of branches costs no more than that of the branches.
"""

from functools import lru_cache
from math import inf

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from adaptive.stats.arrays import Array

# Each row is a branch: its knee, its ratio and the z at which its plateau ends; then its prior
# weight in a logistic curve, in a curve with heavy tails, and in an irregular curve; and last on
# the flat side and on the steep side of a curve with two steps. A floor is as likely as a ceiling.
# An irregular curve most often levels off near the level, where that is hardest to see. The weights
# were chosen on benchmarks.audit.
_BRANCHES = np.array(
    [
        (1.00, 1.00, inf, 1.00, 0.0, 3.0, 0.0, 4.5),
        (0.05, 0.00, 1.5, 0.00, 0.0, 6.0, 0.0, 0.0),
        (0.15, 0.00, 4.0, 0.00, 0.0, 0.0, 2.2, 0.0),
        (0.15, 0.00, 6.5, 0.00, 0.0, 0.0, 1.2, 0.0),
        (0.20, 0.00, 2.5, 0.00, 0.0, 10.0, 2.6, 0.0),
        (0.40, 0.00, 4.0, 0.00, 0.0, 8.0, 0.7, 0.0),
        (0.60, 0.00, 5.0, 0.00, 0.0, 5.0, 0.0, 0.0),
        (0.10, 0.00, inf, 0.00, 0.0, 2.0, 0.0, 0.0),
        (0.40, 0.00, inf, 0.00, 0.0, 2.0, 0.0, 0.0),
        (0.80, 0.00, inf, 0.00, 0.0, 2.0, 0.0, 0.0),
        (1.50, 0.00, inf, 0.00, 0.3, 3.0, 0.0, 0.0),
        (2.60, 0.00, inf, 0.00, 0.0, 2.0, 0.0, 0.0),
        (0.60, 0.40, inf, 0.00, 0.0, 2.0, 0.0, 0.0),
        (1.80, 0.17, inf, 0.00, 1.0, 2.0, 0.0, 0.0),
        (0.70, 2.20, inf, 0.00, 0.0, 5.0, 0.0, 2.0),
        (3.00, 2.50, inf, 0.25, 0.0, 1.0, 0.0, 0.0),
        (0.50, 7.00, inf, 0.00, 0.0, 2.0, 0.0, 1.0),
        (0.30, 30.0, inf, 0.00, 0.0, 2.0, 0.0, 0.0),
    ]
)
_RESUMED_RATIO = 1.5  # beyond the end of a plateau
BRANCHES = len(_BRANCHES)
PLATEAUS = (_BRANCHES[:, 0] < 1) & (_BRANCHES[:, 1] < 0.2)  # those that level off near the level
# A logistic curve may also have a floor or a ceiling. Its weight starts at _LAPSE_WEIGHT and falls
# by a factor of e for each _LAPSE_SCALE of lapse rate: a ceiling of 90% is common at any level.
_LAPSE_WEIGHT, _LAPSE_SCALE = 0.3, 0.13
# The share of all curves that fall in two steps, with a plateau near the level between them. Trials
# on both flanks make such a curve look smooth, so it must be ruled out by trials between them.
_TWO_STEPS = 1 / 2
_HEAVY_TAILS = 0.3  # the share of the regular curves
# A curve that is shallow at its threshold is more often on a plateau or above a cliff. The odds
# that it is irregular are (_EVEN_STEEPNESS / steepness)³, and the chance is at least the floor.
_EVEN_STEEPNESS, _LEAST_IRREGULAR = 5.0, 0.07
# Near a floor or a ceiling both sides bend, so that chance gains up to this much as the level moves
# from the middle of the scores' range to an end.
_OFF_CENTRE_IRREGULAR = 0.5
# Every curve stops this share of the way short of 1 and of the guessing rate, so that no single
# outcome rules it out.
_LEAST_LAPSE = 0.004
# The branches are tabulated at even steps of asinh(z / _TABLE_SCALE), which are 0.4% of z apart.
_TABLE_SCALE, _TABLE_STEP, _TABLE_HALF = 0.03, 0.004, 2400


class Shapes:
    """The branches at one level and guessing rate. The easy side's come first, then the hard's.

    The tables have a row for each signed distance and a column for each branch. A branch has no
    part on the other side of the threshold, so its entries there are 0.

    If scores lie between `least` and `most`, a score counts as its share of the way from one to the
    other. `success` and the logs are then those of that share, and `score` is the mean score.
    """

    def __init__(self, level: float, guess: float, least: float = 0.0, most: float = 1.0) -> None:
        reach = most - least
        fall = level * (1 - level) / reach  # of the share, for a fall of 1 in the score's log odds
        level, guess = (level - least) / reach, max(guess - least, 0) / reach
        knee, ratio, end, logistic, heavy, irregular, flat, steep = _BRANCHES.T
        self.central = 4 * level * (1 - level)  # 1 in the middle of the range, 0 at its ends
        floor = guess + _LEAST_LAPSE * (level - guess)
        height = 1 - _LEAST_LAPSE * (1 - level) - floor
        inner = (level - floor) / height
        gain = fall / (height * inner * (1 - inner))
        z = gain * _TABLE_SCALE * np.sinh(_TABLE_STEP * (np.arange(_TABLE_HALF)[:, None] + 0.5))
        change = ratio * z + (1 - ratio) * knee * np.tanh(z / knee)
        change += _RESUMED_RATIO * np.maximum(z - end, 0)
        easy, hard = (floor + height * expit(logit(inner) + side * change) for side in (1, -1))
        self.success = _table(easy, hard)
        self.score = _table(least + reach * easy, least + reach * hard)
        self.log_pass = _table(np.log(easy), np.log(hard))
        self.log_fail = _table(np.log1p(-easy), np.log1p(-hard))
        lapse = np.array([1 - easy[-1], hard[-1] - guess])
        bounded = (ratio == 0) & (end == inf)
        logistic = logistic + bounded * _LAPSE_WEIGHT * np.exp(-lapse / _LAPSE_SCALE)
        alike, steps = ([heavy, heavy], [irregular, irregular]), ([flat, steep], [steep, flat])
        weights = np.stack([logistic, *alike, *steps], axis=1)
        # (sides, components, branches). Within a component, the two sides are independent.
        self.weights = (weights / weights.sum(axis=2, keepdims=True)).astype(np.float32)


shapes = lru_cache(maxsize=4)(Shapes)


def _table(easy: Array, hard: Array) -> Array:
    nothing = np.zeros_like(easy)
    return np.block([[easy[::-1], nothing], [nothing, hard]]).astype(np.float32)


def rows(positions: Array, thresholds: Array, slopes: Array) -> NDArray[np.intp]:
    """The row of the tables for each position and curve: (positions, thresholds × slopes)."""
    # Subtracting in 64 bits first keeps a narrow interval on a wide range exact.
    z = ((positions[:, None] - thresholds)[:, :, None] * (slopes / _TABLE_SCALE)).astype(np.float32)
    row = np.floor(np.arcsinh(z) / _TABLE_STEP) + _TABLE_HALF
    return np.clip(row, 0, 2 * _TABLE_HALF - 1).astype(np.intp).reshape(len(positions), -1)


def components(steepness: Array, central: float = 1.0) -> Array:
    """The prior chances (5, slopes) of a logistic, a heavy-tailed and an irregular curve, and of
    two steps with the plateau on the easy side and on the hard side."""
    least = _LEAST_IRREGULAR + _OFF_CENTRE_IRREGULAR * (1 - central)
    irregular = np.maximum(1 / (1 + (steepness / _EVEN_STEEPNESS) ** 3), least)
    regular = 1 - irregular
    one_step = np.array([regular * (1 - _HEAVY_TAILS), regular * _HEAVY_TAILS, irregular])
    return np.vstack([(1 - _TWO_STEPS) * one_step, np.full((2, len(steepness)), _TWO_STEPS / 2)])
