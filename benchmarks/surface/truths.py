"""Simulated subjects on the unit cube. This module needs only numpy, so a peer can import it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Truth(NamedTuple):
    """`roles` has a letter an axis: d for demand, i for incentive. `p` takes one array an axis."""

    roles: str
    p: Callable[..., np.ndarray]


def _expit(logit):
    return 1 / (1 + np.exp(-logit))


def bump(x, centre, spread):
    return np.exp(-0.5 * ((x - centre) / spread) ** 2)


TRUTHS = {
    "plane-2": Truth("dd", lambda a, b: _expit(6 - 6 * a - 4 * b - 2 * a * b)),
    # A bent contour under a ceiling of 92%.
    "curved-2": Truth("dd", lambda a, b: 0.92 * _expit(12 * (0.15 + 0.8 * np.exp(-3.5 * a) - b))),
    "peaked-2": Truth("ii", lambda a, b: _expit(6 * bump(a, 0.6, 0.22) * bump(b, 0.4, 0.3) - 3)),
    # Success needs each of three skills, so the contour has corners.
    "weakest-3": Truth(
        "ddd",
        lambda a, b, c: _expit(14 * (0.75 - a)) * _expit(10 * (0.8 - b)) * _expit(8 * (0.95 - c)),
    ),
    "irrelevant-3": Truth("ddd", lambda a, b, c: _expit(5 - 7 * a - 4 * b**2 + 0 * c)),
    "peaked-3": Truth("dii", lambda a, b, c: _expit(4 * bump(b, 0.45, 0.2) - 6 * a + 2 * c - 0.5)),
    # Two of the six axes have no effect.
    "irrelevant-6": Truth(
        "dddddd", lambda a, b, c, d, e, f: _expit(8 - 6 * a - 4 * b - 3 * c - 2 * d - 3 * a * b)
    ),
    "peaked-6": Truth(
        "ddiiii",
        lambda a, b, c, d, e, f: _expit(
            1 - 5 * a**2 - 3 * b + 5 * bump(c, 0.55, 0.25) * (0.5 + 0.5 * d) - 1.5 * e
        ),
    ),
}


def test_points(dimensions: int) -> np.ndarray:
    """The 4,000 points, (points, axes), at which every method is judged."""
    return np.random.default_rng(2024).random((4000, dimensions))


def misclassified(truth: Truth, predicted: np.ndarray) -> float:
    """The share of the test points that `predicted` puts on the wrong side of 50%."""
    points = test_points(len(truth.roles))
    return float(np.mean((predicted > 0.5) != (truth.p(*points.T) > 0.5)))
