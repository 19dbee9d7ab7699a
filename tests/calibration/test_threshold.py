"""The threshold's interval covers at a stop on width, on smooth and on irregular curves."""

import math
from random import Random

import numpy as np
import pytest

from adaptive import Axis, Stop, Study
from tests.calibration.harness import assert_calibrated, play, relative_error

pytestmark = pytest.mark.calibration

X = Axis(name="x", low=0, high=10)
# Success by distance past the threshold
CURVES = [
    lambda d: 1 / (1 + math.exp(d)),
    lambda d: 1 - 2 ** -math.exp(-0.7 * d),
    lambda d: np.interp(d, [-6, -1, 0.5, 2, 6], [0.95, 0.72, 0.39, 0.1, 0.05]),
    # A plateau at 62%, and its mirror
    lambda d: np.interp(d, [-6, -3, -0.5, 0.5, 2], [0.95, 0.63, 0.61, 0.39, 0.03]),
    lambda d: np.interp(d, [-2, -0.5, 0.5, 3, 6], [0.97, 0.61, 0.39, 0.37, 0.05]),
]


def error(seed):
    rng = Random(seed)
    truth, curve = rng.uniform(3, 7), CURVES[seed % len(CURVES)]
    study = Study([X], Stop(width=1.4, max_trials=400), seed=seed)
    result = play(
        study, lambda trial: bool(rng.random() < curve(trial.context["x"] - truth))
    ).result()
    return relative_error(truth, result.value, result.low, result.high)


def test_the_interval_covers_at_the_stop():
    assert_calibrated([error(seed) for seed in range(240)])
