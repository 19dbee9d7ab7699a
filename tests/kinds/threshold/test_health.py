"""A health check that could not have seen its fault does not say that it is clear."""

import numpy as np
import pytest
from scipy.special import expit

from adaptive import Axis, Stop, Study
from adaptive.report.answer import answer
from adaptive.stats.threshold.drift import drift_test

PAIRS = Axis(name="pairs", low=2, high=40, scale="log")


def fitted(blocks, shuffled=True):
    rows = [(x, run < right) for x, right, runs in blocks for run in range(runs)]
    study = Study([PAIRS], Stop(width=1))
    for index in np.random.default_rng(0).permutation(len(rows)) if shuffled else range(len(rows)):
        study.add({"pairs": rows[index][0]}, rows[index][1])
    return study, {check.name: check for check in study.result().health}


def test_few_trials_near_the_level_clear_nothing():
    study, checks = fitted([(2, 9, 19), (10, 4, 8), (20, 2, 5), (40, 2, 5)])
    assert all(checks[name].state != "clear" for name in ("flat", "drift", "along_level"))
    assert checks["drift"].ok and checks["drift"].message.startswith("Cannot tell")
    assert "quote the range" in answer(study, study.result())


def test_a_large_sweep_of_a_sound_subject_is_clear():
    sweep = [(x, round(200 / (1 + x / 9)), 200) for x in (2, 3, 5, 9, 15, 25, 40)]
    study, checks = fitted(sweep)
    assert {check.state for check in checks.values()} == {"clear"}
    assert "quote the range" not in answer(study, study.result())
    assert fitted(sweep, shuffled=False)[1]["drift"].state == "cannot tell"


def test_a_curve_along_the_level_names_a_level_at_which_it_falls():
    _, checks = fitted(
        [(2, 32, 60), (4, 31, 60), (8, 30, 60), (16, 29, 60), (25, 15, 60), (40, 3, 60)]
    )
    assert not checks["along_level"].ok
    assert any(f"level = {level}" in checks["along_level"].message for level in (0.1, 0.2, 0.3))


@pytest.mark.parametrize(("shift", "least", "most"), [(0, 0, 0.025), (2, 0.75, 1)])
def test_the_drift_test_holds_its_size_and_finds_an_early_shift(shift, least, most):
    rng, alarms = np.random.default_rng(0), []
    for _ in range(400):
        odds = rng.uniform(-1, 1, 200)
        scores = rng.random(200) < expit(odds + shift * (np.arange(200) < 40))
        alarms.append(drift_test(scores.astype(float), expit(odds), 1.0)[0] < 0.01)
    assert least <= np.mean(alarms) <= most
