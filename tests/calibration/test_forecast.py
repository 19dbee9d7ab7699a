"""Forecasts three steps beyond the safe range: where the law is true, and where it is not."""

import numpy as np
import pytest
from scipy.special import expit, logit

from adaptive import Axis, Forecast, Stop, Study
from tests.calibration.harness import assert_calibrated, assert_covers, play, relative_error

pytestmark = pytest.mark.calibration

SAFE, GOAL = [Axis(name="digits", low=1, high=7, integer=True)], {"digits": 10}


def forecasts(count, bend):
    """The truth and the measure of each study whose forecast stands.

    A study has a pilot of 140 trials, which are cheap to add, and chooses the rest of its budget.
    Beyond the safe range, the log odds fall by up to `bend` more for each digit.
    """
    for seed in range(count):
        rng = np.random.default_rng(seed)
        threshold, slope, extra = rng.uniform([6, 0.3, 0], [10, 0.7, bend])
        chance = expit(slope * (threshold - np.arange(11)))
        study = Study(SAFE, Stop(max_trials=145), target=Forecast(at=GOAL), seed=seed)
        for digits in list(range(1, 8)) * 20:
            study.add({"digits": digits}, rng.random() < chance[digits])
        play(study, lambda trial, rng=rng, p=chance: rng.random() < p[trial.context["digits"]])
        if study.measure.estimate(study.stop).value is not None:
            yield expit(logit(chance[10]) - 3 * extra), study.measure


def test_the_laws_own_interval_covers_and_few_are_withdrawn():
    errors = [
        relative_error(*logit([truth, *measure.extrapolation(GOAL, 0.95).law]))
        for truth, measure in forecasts(400, bend=0)
    ]
    assert len(errors) >= 0.9 * 400
    assert_calibrated(errors)


def test_the_default_interval_covers_a_bend_that_no_trial_can_see():
    """It is conservative here, because it also allows for the cliffs of real models."""
    found = [(truth, measure.predict(GOAL, 0.95)) for truth, measure in forecasts(60, bend=1)]
    assert_covers([relative_error(truth, each.p, each.low, each.high) for truth, each in found])
