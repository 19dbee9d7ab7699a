import json
import math
import signal
import time
from collections import Counter
from datetime import date

import numpy as np
import pytest

import adaptive
from adaptive import Axis, Identity, InputError, Item, Outcome, Pool, Stop, Study
from adaptive.journal.store import Journal

X = [Axis(name="x", low=0, high=10)]


def drive(study, cost=None, **ask):
    while trial := study.ask(**ask):
        study.tell(trial, trial.context["x"] < 4.3, cost)
    assert study.done
    return study.result()


def test_a_result_exists_before_any_score():
    study = Study(X)
    study.tell(study.ask(), Outcome(error="down"))
    result = study.result()
    assert (result.threshold, result.low, result.high) == (None, -math.inf, math.inf)
    assert (result.trials, result.errors, result.stop_reason) == (0, 1, None)
    assert json.loads(result.model_dump_json())["high"] is None


def test_a_trial_told_twice_counts_once():
    study = Study(X)
    trial = study.ask()
    assert [study.tell(trial, score, cost=2) for score in (True, True, False)] == [1, 0, 0]
    assert (study.result().trials, study.result().cost) == (1, 2)


@pytest.mark.parametrize(("score", "cost"), [(math.nan, 1), (True, -1), (True, math.inf)])
def test_a_bad_tell_leaves_the_trial_pending(score, cost):
    study = Study(X)
    trial = study.ask()
    with pytest.raises(InputError):
        study.tell(trial, score, cost)
    assert study.pending == (trial,)


def test_a_strange_trial_is_refused():
    study = Study(X)
    study.ask()
    with pytest.raises(InputError, match="another study"):
        study.tell(Study(X, seed=1).ask(), True)
    with pytest.raises(InputError, match="never asked"):
        study.tell(7, True)


@pytest.mark.parametrize(("cost", "budget", "trials"), [(1, 10, 10), (0.1, 0.3, 3), (3, 10, 3)])
def test_a_steady_cost_never_passes_the_budget(cost, budget, trials):
    result = drive(Study(X, Stop(max_cost=budget)), cost)
    assert (result.stop_reason, result.trials) == ("budget", trials)


def test_pending_trials_reserve_their_ceilings():
    study = Study(X, Stop(max_cost=10))
    trials = [study.ask(ceiling=lambda _: 4) for _ in range(3)]
    assert trials[2] is None and not study.done
    assert study.charge(trials[0], 1) and not study.charge(trials[0], None)
    assert (study.result().cost, study.result().unconfirmed_cost) == (1, 4)


def test_the_stop_waits_for_trials_in_flight():
    study = Study(X, Stop(max_trials=3))
    trials = list(iter(study.ask, None))
    for trial in reversed(trials):
        assert study.result().stop_reason is None
        study.tell(trial, True)
    assert (study.result().stop_reason, study.result().trials) == ("max_trials", 3)


def test_wall_time_adds_up_over_resumes(tmp_path, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    for expected in (None, "max_seconds"):
        with Study(X, Stop(max_seconds=100), journal=tmp_path / "run.db") as study:
            trial = study.ask()
            now[0] += 60
            study.tell(trial, True)
            assert study.result().stop_reason == expected
        now[0] += 1000
    assert Study.open(tmp_path / "run.db").result().seconds == 120


def test_a_lease_outlasts_a_resume_and_then_ends(tmp_path, monkeypatch):
    with Study(X, journal=tmp_path / "run.db") as study:
        leased = study.ask(lease=60)
    with Study.open(tmp_path / "run.db", write=True) as study:
        assert study.ask().id == 1
        later = time.time() + 61
        monkeypatch.setattr(time, "time", lambda: later)
        assert study.ask() == leased


def test_a_halt_holds_until_resume():
    study = Study(X)
    study.release(trial := study.ask())
    study.halt("errors", "bad key")
    assert study.ask() is None and study.result().stop_message == "bad key"
    study.resume()
    assert study.ask() == trial


@pytest.mark.parametrize("strategy", ["information", "staircase", "constant"])
def test_a_pool_runs_out_at_its_exposure_limits(strategy):
    items = [Item(str(n), {"x": n}) for n in range(6)] + [
        Item("once", {"x": 6}, max_uses=1),
        Item("retired", {"x": 4}, retire_on=date(2020, 1, 1)),
    ]
    study = Study(X, strategy=strategy, pool=Pool(items=items, max_uses=2))
    assert drive(study).stop_reason == "exhausted"
    uses = Counter(record.trial.item.id for record in study.records)
    assert uses == {**dict.fromkeys("012345", 2), "once": 1}


def test_an_item_that_keeps_failing_is_set_aside():
    study = Study(X, pool=Pool(items=[Item("broken", {"x": 1})]))
    while trial := study.ask():
        study.tell(trial, Outcome(error="sandbox"))
    assert (study.result().stop_reason, study.result().errors) == ("exhausted", 3)


def test_an_outage_sets_no_item_aside(tmp_path):
    settings = {"pool": Pool(items=[Item("a", {"x": 1})], max_uses=1), "journal": tmp_path / "a.db"}
    with Study(X, **settings) as study:
        for _ in range(3):
            study.tell(study.ask(), Outcome(error="server down"))
        study.halt("errors")
    assert drive(Study(X, **settings)).trials == 1


def test_added_trials_give_the_answer_of_told_ones():
    live, table = Study(X, Stop(max_trials=30)), Study(X)
    while trial := live.ask():
        live.tell(trial, trial.seed / 2**31 < 1 / (1 + math.exp(trial.context["x"] - 4)), 1)
    result = live.result()
    for trial, outcome, _ in live.records:
        table.add(trial.context, outcome)
    assert table.result().threshold == pytest.approx(result.threshold, abs=result.width / 50)
    assert [(step.trials, step.cost) for step in live.track()][-1] == (30, 30)


def test_a_change_of_served_model_is_flagged():
    study = Study(X)
    for model, ok in (("a", True), ("a", True), ("b", False)):
        study.tell(study.ask(), Outcome(score=1, model=model))
        assert {check.name: check.ok for check in study.result().health}["served_drift"] == ok


@pytest.mark.parametrize(
    "declared", [{"cost": lambda _: 2}, {"pool": Pool(items=[Item("a", {"x": 4}, cost=2)])}]
)
def test_a_declared_cost_counts_where_none_is_told(declared):
    result = drive(Study(X, Stop(max_cost=10, max_trials=50), **declared))
    assert (result.stop_reason, result.trials, result.cost) == ("budget", 5, 10)


def test_numpy_integers_stay_integers():
    levels = np.arange(1, 9)
    pool = Pool(items=[Item(str(n), {"x": n}) for n in levels])
    for study in (Study([Axis(name="x", levels=list(levels))]), Study(X, pool=pool)):
        trial = study.ask()
        assert type(trial.context["x"]) is int
        assert study.tell(np.int64(trial.id), True)


def test_what_json_cannot_hold_never_spoils_a_journal(tmp_path):
    deep = []
    for _ in range(210):
        deep = [deep]
    settings = {
        "pool": Pool(items=[Item("a", {"x": 4, "y": math.nan}, data={"note": math.nan})]),
        "identity": Identity(subject={"limit": math.inf}),
        "journal": tmp_path / "a.db",
    }
    with Study(X, **settings) as study:
        for data in (deep, 10**5000):
            study.tell(study.ask(ceiling=lambda _: math.inf), Outcome(score=1, data=data))
        for ceiling in (-1, math.nan):
            with pytest.raises(InputError, match="ceiling"):
                study.ask(ceiling=lambda _, most=ceiling: most)
    assert Study(X, **settings).result().trials == 2
    with pytest.raises(InputError, match="cannot store"):
        Study(X, pool=Pool(items=[Item("a", {"x": 4}, data=deep)]), journal=tmp_path / "b.db")


def test_ctrl_c_during_a_write_leaves_study_and_journal_alike(tmp_path, monkeypatch):
    study, save = Study(X, journal=tmp_path / "a.db"), Journal._save
    trial = study.ask()
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "_save", lambda j: (save(j), signal.raise_signal(signal.SIGINT)))
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):
            study.tell(trial, True)
        signal.signal(signal.SIGINT, before)
    study.tell(study.ask(), False)
    assert len(study.records) == 2
    assert Study.open(study.journal).records == study.records


@pytest.mark.parametrize("level", [1e-12, 1 - 1e-12])
def test_a_level_at_the_edge_is_refused(level):
    with pytest.raises(ValueError, match=r"must lie from 0\.0001 to 0\.9999"):
        Study(X, level=level)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda axes: Study(axes, journal=3), "journal must be a path"),
        (lambda axes: Study.open(Study(axes)), "journal must be a path"),
        (lambda axes: Study(axes, baseline=0.7, margin=1), "published value, low and high"),
        (lambda axes: Study(axes, baseline="a.db", identity={"a": 1}), "identity must be"),
        (lambda axes: Study(axes).predict(3), "a context must be a dict"),
        (lambda axes: Study(axes).ask(ceiling=3), "ceiling must be a function"),
        (lambda axes: adaptive.run_blocking(bool, Study(axes)), "study must be"),
        (lambda _: adaptive.score_study([{"task_id": 1}], Stop()), "a table is a path"),
    ],
)
def test_a_wrong_type_is_named(call, named):
    with pytest.raises(InputError, match=named):
        call([Axis(name="x", low=1, high=9)])
