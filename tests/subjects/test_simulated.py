import asyncio

import pytest
from scipy.special import expit

from adaptive import Trial
from adaptive.subjects import Simulated


def test_the_curve_is_the_stated_one():
    effects = {"hint": {"yes": 2}, "noise": -0.5}
    subject = Simulated(threshold=8, slope=0.6, scale="log", effects=effects)
    context = {"hint": "yes", "minutes": 32, "noise": 1}
    assert subject.probability(context) == pytest.approx(expit(-1.2 + 2 - 0.5))


def test_a_floor_and_a_ceiling_leave_the_threshold_in_place():
    subject = Simulated(threshold=3, guess=0.25, lapse=0.1, direction="rising")
    curve = [subject.probability({"x": x}) for x in (-1e6, 3, 1e6)]
    assert curve == pytest.approx([0.25, 0.5, 0.9])


def test_outcomes_follow_the_curve():
    async def rate():
        trials = [Trial(id=n, context={"x": 2}, seed=n) for n in range(2000)]
        subject = Simulated(threshold=3)
        return sum([(await subject(trial)).score for trial in trials]) / 2000

    assert asyncio.run(rate()) == pytest.approx(expit(1), abs=0.03)
