"""An error in place of a verdict may hide either verdict."""

import numpy as np
import pytest
from scipy.special import expit

from adaptive import Axis, InputError, Item, Outcome, Pool, Stop, Study
from adaptive.kinds.judge.measure import TRUTH
from adaptive.kinds.judge.target import JudgeErrors
from adaptive.validity import check_judge

PERFECT = {"truth": [0, 1] * 300, "verdict": [0, 1] * 300}


def reference(hidden=None):
    """The judge crashes on the 30% of wrong replies that it would have passed."""
    rows = [{"truth": t, "verdict": t, "error": None} for t in [0] * 140 + [1] * 200]
    return rows + [{"truth": 0, "verdict": hidden, "error": None if hidden else "crash"}] * 60


def judged_study(role="demand", errors=0):
    study, rng = Study([Axis(name="x", low=0, high=10, role=role)]), np.random.default_rng(0)
    sign = 1 if role == "incentive" else -1
    for x in rng.uniform(0, 10, 200):
        study.add({"x": x}, rng.random() < expit(sign * (x - 5)))
    for x in rng.uniform(3, 7, errors):
        study.add({"x": x}, Outcome(error="crash"))
    return study


@pytest.mark.parametrize("role", ["demand", "incentive"])
def test_the_intervals_hold_those_of_the_hidden_verdicts(role):
    study = judged_study(role)
    found, whole = (check_judge(reference(hidden), study=study) for hidden in (None, 1))
    assert (found.false_pass.errors, found.false_pass.replies) == (0, 140)
    assert found.false_pass.rate.high == whole.false_pass.rate.high > 0.3
    assert found.corrected.low <= whole.corrected.low < whole.corrected.high <= found.corrected.high
    assert "60 of 400" in next(c.message for c in found.checks if c.name == "errors")


def test_the_errors_of_a_judged_surface_widen_its_correction():
    study = judged_study("incentive", errors=30)
    found, own = check_judge(PERFECT, study=study), study.result()
    assert tuple(found.judged) == pytest.approx((own.value, own.low, own.high), abs=0.02)
    assert tuple(found.corrected) == pytest.approx(tuple(found.judged), abs=0.05)


def test_a_gap_that_names_no_error_is_refused():
    with pytest.raises(InputError, match="missing"):
        check_judge([*reference(), {"truth": 1, "verdict": None, "error": None}])


def test_a_live_checks_errors_on_right_and_wrong_replies_do_not_cancel():
    items = [Item(id=str(n), context={TRUTH.name: n % 2}) for n in range(200)]
    pool = Pool(items=items, max_uses=1)
    study, tried = Study([TRUTH], Stop(max_trials=200), pool=pool, target=JudgeErrors()), set()
    while trial := study.ask():
        crashes = int(trial.item.id) < 60 and trial.item.id not in tried
        tried.add(trial.item.id)
        study.tell(trial, Outcome(error="crash") if crashes else trial.context[TRUTH.name])
    assert study.result().high > 0.3
    assert check_judge(study).false_pass.rate.high > 0.3
