"""Crossings of a contour that was sought adaptively, on random surfaces of two axes."""

import numpy as np
import pytest
from scipy.special import expit

from adaptive import Axis, Stop, Study
from tests.calibration.harness import assert_calibrated, play, relative_error

pytestmark = pytest.mark.calibration

AXES = [Axis(name="a", low=0, high=1), Axis(name="b", low=0, high=1, role="incentive")]


def crossings(seed):
    """The contour has a ridge. Each study stops on its width, and is judged on five lines."""
    rng = np.random.default_rng(seed)
    base, height, centre, spread, slope = rng.uniform(
        [0.2, 0.2, 0.3, 0.12, 9], [0.35, 0.45, 0.7, 0.3, 16]
    )

    def threshold(b):
        return base + height * np.exp(-(((b - centre) / spread) ** 2) / 2)

    def subject(trial):
        return rng.random() < expit(slope * (threshold(trial.context["b"]) - trial.context["a"]))

    study = play(Study(AXES, Stop(width=0.3, max_trials=200), seed=seed), subject)
    for b in (0.1, 0.3, 0.5, 0.7, 0.9):
        found = study.measure.curve("a", {"b": b}).threshold
        yield relative_error(threshold(b), found.threshold, found.low, found.high)


def test_the_contour_covers_at_a_stop_on_width():
    assert_calibrated([error for seed in range(70) for error in crossings(seed)])
