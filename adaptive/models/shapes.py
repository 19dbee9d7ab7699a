"""The family of response curves: logistics with a floor and a ceiling.

    p(x) = floor + (ceiling − floor) · sigmoid(offset − gain · slope · (x − threshold))

`offset` and `gain` are set so that every shape has p = level at the threshold, and log odds that
fall by `slope` for each unit there. Shapes therefore differ only in how they bend, and a floor
or a ceiling also stands in for skew and for heavy tails.
"""

from typing import NamedTuple

import numpy as np

from adaptive.models.arrays import Array

# (floor, lapse, prior weight). The floor is a share of the way from the guessing rate up to the
# level, and the lapse a share of the way from 1 down to it, so every curve crosses the level.
# Even the plainest shape slips once in 500 trials, so that no one outcome rules a curve out.
_SHAPES = np.array(
    [
        (0.004, 0.004, 0.40),
        (0.004, 0.08, 0.10),
        (0.08, 0.004, 0.10),
        (0.20, 0.20, 0.10),
        (0.004, 0.30, 0.11),
        (0.30, 0.004, 0.11),
        (0.004, 0.60, 0.04),
        (0.60, 0.004, 0.04),
    ]
)


class Shapes(NamedTuple):
    """Each field has the shape (shapes, 1, 1), to broadcast over thresholds and slopes."""

    floor: Array
    height: Array
    offset: Array
    gain: Array
    weight: Array


def shapes(level: float, guess: float) -> Shapes:
    floor_share, lapse_share, weight = _SHAPES.T
    floor = guess + floor_share * (level - guess)
    height = 1 - lapse_share * (1 - level) - floor
    inner = (level - floor) / height
    gain = level * (1 - level) / (height * inner * (1 - inner))
    fields = (floor, height, np.log(inner / (1 - inner)), gain, weight / weight.sum())
    return Shapes(*(field.astype(np.float32)[:, None, None] for field in fields))


def success(family: Shapes, positions: Array, thresholds: Array, slopes: Array) -> Array:
    """Every curve at every position: (positions, shapes, thresholds, slopes), in 32 bits."""
    # Subtracting in 64 bits first keeps a narrow interval on a wide range exact.
    distance = (positions[:, None] - thresholds)[:, :, None] * slopes
    flat = distance.astype(np.float32).reshape(len(positions), 1, -1)
    floor, height, offset, gain = (field[:, 0] for field in family[:4])
    p = flat * (gain / 2)
    np.subtract(offset / 2, p, out=p)
    np.tanh(p, out=p)  # sigmoid(z) = (1 + tanh(z / 2)) / 2, which cannot overflow
    p *= height / 2
    p += floor + height / 2
    return p.reshape(len(positions), -1, len(thresholds), len(slopes))
