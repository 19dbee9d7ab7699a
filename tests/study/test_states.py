"""Steering loses nothing: late outcomes, releases, pauses and the clock."""

import time

import pytest

from adaptive import Axis, InputError, Item, Outcome, Pool, Stop, Study, score_study
from adaptive.study.shared import SharedStudy

X = [Axis(name="x", low=0, high=10)]
TIMEOUT, PASS = Outcome(error="no answer", flag="timeout", cost=2), Outcome(score=1, cost=3)


@pytest.fixture
def served(tmp_path):
    study = SharedStudy.started(Study(X, Stop(max_seconds=5)), tmp_path / "a.db")
    with study.writing():
        yield study


def twice(study, ceiling=None):
    """Trial 0, released from the worker "hung" and given to "second"."""
    study.lend(1, 600, ceiling, "hung", None)
    assert study.take_back(0, None, lost=True)
    study.lend(1, 600, ceiling, "second", None)


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("order", [1, -1])
def test_a_score_beats_an_error_whichever_comes_first(served, named, order):
    twice(served)
    for worker, outcome in [("hung", TIMEOUT), ("second", PASS)][::order]:
        served.take_in(0, outcome, worker if named else None, None)
    for study in (served, SharedStudy.open(served.journal)):
        result = study.result()
        assert (result.trials, result.errors, result.flags, result.pending) == (1, 0, {}, 0)
        assert (result.cost, result.unconfirmed_cost, study.worker_of(0)) == (5, 0, "second")


def test_an_earlier_workers_error_leaves_the_trial_with_its_holder(served):
    twice(served)
    assert not served.take_in(0, TIMEOUT, "hung", None)
    assert [lease.worker for lease in served.leases] == ["second"]


def test_an_earlier_workers_score_is_its_own_and_the_other_run_is_still_owed(served):
    twice(served, ceiling=4)
    assert served.take_in(0, PASS, "hung", None)
    assert (served.worker_of(0), served.result().unconfirmed_cost) == ("hung", 4)
    served.take_in(0, PASS, "second", None)
    assert (served.result().cost, served.result().unconfirmed_cost) == (6, 0)


@pytest.mark.parametrize(
    ("tellers", "cost"),
    [
        ([("hung", None), ("second", None), ("second", None)], 6),
        ([(None, None)] * 3, 6),
        ([("second", None)] * 2, 3),
        ([(None, "key")] * 2, 3),
    ],
)
def test_equal_outcomes_are_two_bills_unless_they_are_one_workers(served, tellers, cost):
    twice(served)
    for worker, key in tellers:
        served.take_in(0, PASS, worker, key)
    assert (served.result().cost, served.result().trials) == (cost, 1)


def test_a_killed_worker_with_no_ceiling_counts_at_the_mean_bill(served):
    twice(served)
    served.take_in(0, PASS, "second", None)
    assert (served.result().cost, served.result().unconfirmed_cost) == (3, 3)


def test_a_late_score_gives_the_answer_that_it_would_have_given_in_time():
    def result(late):
        study = score_study(Pool(items=[Item(str(n), {}) for n in range(9)], max_uses=1))
        first, second = study.ask(), study.ask()
        for trial, outcome in [(first, TIMEOUT)] * late + [(second, 0), (first, 1)]:
            assert study.tell(trial, outcome)
        return study.result().model_dump(include={"value", "low", "high", "trials", "errors"})

    assert result(late=True) == result(late=False)


def test_release_and_resume_say_whether_anything_happened():
    study = Study(X, Stop(max_trials=1))
    trial = study.ask()
    assert [study.release(trial), study.release(trial), study.resume()] == [True, False, False]
    study.halt("interrupted")
    assert study.resume()
    study.tell(study.ask(), True)
    assert study.done and not study.resume()


def test_a_broken_ceiling_does_not_lift_a_pause(served):
    served.lend(1, 600, 1, "a", None)
    served.pause()
    served.take_in(0, PASS, "a", None)
    assert served.paused and not served.lend(1, 600, 9, "a", None)
    assert served.resume() and not served.lend(1, 600, 1, "a", None)
    assert "above its ceiling" in served.result().stop_message


def test_max_seconds_is_time_on_the_clock_less_pauses(tmp_path, monkeypatch):
    study, now = SharedStudy.started(Study(X, Stop(max_seconds=5)), tmp_path / "a.db"), time.time()

    def at(second, act=lambda: [study.tell(t, 1) for t in study.lend(1, 600, None, "a", None)]):
        monkeypatch.setattr(time, "time", lambda: now + second)
        with study.writing():
            return act()

    assert at(0) and at(2, study.pause) and at(100, study.resume) and at(102)
    monkeypatch.setattr(time, "time", lambda: now + 104)
    assert Study.open(study.journal).result().stop_reason == "max_seconds"
    assert not at(104)


def test_reading_writes_nothing(tmp_path):
    with Study(X, Stop(max_trials=1), journal=tmp_path / "a.db") as study:
        study.add({"x": 1}, True)
        reader = Study.open(study.journal)
        assert study.done and study.result().stop_reason == "max_trials"
        assert reader.refresh() == 0


def test_one_axis_in_place_of_a_list_is_named():
    with pytest.raises(InputError, match="axes must be a list"):
        Study(X[0])


def test_a_dict_for_an_identity_is_named(tmp_path):
    with pytest.raises(InputError, match=r"identity must be an adaptive.Identity.*type dict"):
        Study(X, journal=tmp_path / "a.db", identity={"subject": {"model": "m"}})
    assert not list(tmp_path.iterdir())
