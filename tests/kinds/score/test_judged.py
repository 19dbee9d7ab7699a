"""A judge's own rate and its errors, from the true labels that a score study buys."""

import numpy as np
import pytest

from adaptive import Stop, score_study
from adaptive.core.errors import InputError
from adaptive.simulate import play

RIGHT = np.arange(300) % 3 > 0


def rates(verdicts, trials, weights=None):
    weights = np.ones(300) if weights is None else weights
    items = {"task_id": list(range(300)), "judge": list(verdicts), "w": weights.tolist()}
    study = score_study(items, stop=Stop(max_trials=trials), judge="judge", weight="w")
    return play(study, lambda trial: bool(RIGHT[int(trial.item.id)])).summary.judge


def test_a_full_run_gives_the_weighted_shares_among_the_replies_with_a_verdict():
    rng = np.random.default_rng(0)
    verdicts, weights, known = rng.random(300), rng.uniform(1, 3, 300), np.arange(300) % 7 > 0
    found = rates(np.where(known, verdicts, None), 300, weights)
    passes = np.average(verdicts, weights=weights * known * ~RIGHT)
    fails = np.average(1 - verdicts, weights=weights * known * RIGHT)
    assert found.rate == pytest.approx(np.average(verdicts, weights=weights * known))
    assert [*found.false_pass, *found.false_fail] == pytest.approx(
        [passes] * 3 + [fails] * 3, abs=1e-4
    )


def test_errors_that_no_label_has_shown_are_not_ruled_out():
    found = rates(RIGHT.tolist(), 60)
    assert found.false_pass.low == found.false_fail.low == 0
    assert 0.08 < found.false_pass.high < 0.3 and 0.03 < found.false_fail.high < 0.15


def test_a_judge_that_passes_everything_passes_every_wrong_reply():
    found = rates([1] * 300, 60)
    assert [*found.false_pass, *found.false_fail] == pytest.approx([1] * 3 + [0] * 3, abs=1e-4)


def test_grades_are_no_verdicts():
    with pytest.raises(InputError, match="must hold verdicts"):
        rates(range(300), 10)
