import math
import time

import numpy as np
import pytest

from adaptive import Axis, Outcome, Stop, Study, horizon_study, remaining, score_study
from adaptive.simulate import play, remains
from adaptive.simulate.endings import Likely
from adaptive.simulate.runner import drive
from adaptive.simulate.subjects import known_costs

X = [Axis(name="x", low=0, high=10)]
TASKS = {
    "task_id": [str(n) for n in range(40)],
    "task_family": list("ab") * 20,
    "human_minutes": [1.2**n for n in range(40)],
}


def short_ones(trial, cost=2.0):
    return Outcome(score=int(trial.item.id) < 20, cost=cost)


def begun(make=score_study, answer=short_ones, width=0.01):
    study = make(TASKS, stop=Stop(width=width, max_trials=22))
    play(study, answer)
    return study


@pytest.mark.parametrize("count", [9, 19])
def test_the_range_holds_a_further_value_four_times_in_five(count):
    draws = np.random.default_rng(0).lognormal(size=(4000, count + 1))
    held = [(found := Likely.of(row[1:])).low < row[0] < found.high for row in draws]
    assert np.mean(held) == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize("make", [score_study, horizon_study])
def test_an_exact_answer_needs_the_rest_of_a_full_run_whatever_the_limits(make):
    study = begun(make)
    found = remaining(study, repeats=2)
    assert (found.trials.low, found.trials.high, found.cost.median) == (18, 18, pytest.approx(36))
    assert study.result().trials == 22


def test_the_costly_tasks_that_are_left_are_not_priced_as_the_cheap_ones():
    study = begun(horizon_study, lambda trial: short_ones(trial, trial.context["minutes"]))
    left = sum(TASKS["human_minutes"]) - study.result().cost
    assert left > 2 * 18 * study.result().cost / 22
    assert remaining(study, repeats=1).cost.median == pytest.approx(left, rel=0.05)


def test_there_is_no_forecast_too_early_or_without_a_goal():
    for stop, trials in ((Stop(width=0.1), 19), (Stop(max_trials=90), 25)):
        drive(study := Study(X, stop), lambda trial: trial.id % 2, most=trials)
        assert remaining(study) is None


def test_an_unreachable_width_has_no_end(monkeypatch):
    monkeypatch.setattr(remains, "_MOST_TRIALS", 5)
    study = Study(X, Stop(width=1e-300, max_trials=20))
    play(study, lambda trial: trial.context["x"] < 3 + trial.id % 3)
    assert remaining(study, repeats=1).trials.median == math.inf


@pytest.mark.slow
def test_a_display_gets_the_last_forecast_less_what_was_used_since():
    study, forecaster = begun(), remains.Forecaster()
    result, deadline = study.result(), time.monotonic() + 60
    while not forecaster.latest(study, result) and time.monotonic() < deadline:
        time.sleep(0.01)
    later = forecaster.latest(study, result.model_copy(update={"trials": 25, "cost": 50.0}))
    assert (later.trials.median, later.cost.median) == (15, pytest.approx(30))


def test_costs_that_vary_give_a_range_of_costs():
    study = Study(X, Stop(width=3, max_trials=40))
    play(study, lambda trial: Outcome(score=trial.id % 2, cost=4.0 ** (trial.id % 3)))
    cost = known_costs(study.design, study.records, np.random.default_rng(0))
    drawn = [cost(record.trial) for record in study.records for _ in range(8)]
    assert np.mean(drawn) == pytest.approx(7, rel=0.5)
    assert max(drawn) > 10 * min(drawn)


def test_an_elicitation_is_forecast_to_spend_what_is_left_of_its_budget(monkeypatch):
    monkeypatch.setattr(remains, "_MOST_TRIALS", 5)
    arms = Axis(name="elicitation", levels=("a", "b"), ordered=False)
    study = Study([arms], Stop(max_cost=100), target="elicitation")
    drive(study, lambda trial: Outcome(score=trial.id % 2, cost=2), most=20)
    found = remaining(study, repeats=1)
    assert (found.trials.median, found.cost.median) == (30, pytest.approx(60))


def test_pairs_that_agree_are_forecast_to_go_on_agreeing():
    arms = Axis(name="arm", levels=("a", "b"))
    target = {"kind": "contrast", "by": "arm", "quantity": "rate"}
    study = Study([*X, arms], Stop(width=0.4), target=target)
    drive(study, lambda trial: trial.seed % 2, most=40)
    found = remaining(study, repeats=3)
    took = play(study, lambda trial: trial.seed % 2).trials - 40
    assert found.trials.median == pytest.approx(took, rel=0.4)
