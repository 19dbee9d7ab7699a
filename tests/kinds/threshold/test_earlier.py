"""A study starts from an earlier one, and answers for another level from its own trials."""

import math
from random import Random

import pytest

from adaptive import Axis, InputError, JournalError, Stop, Study

X = Axis(name="x", low=1, high=16384, scale="log")


def drive(study, threshold=64, most=math.inf, seed=0):
    rng = Random(seed)
    while len(study.records) < most and (trial := study.ask()):
        x = trial.context["x"]
        study.tell(trial, rng.random() < 1 / (1 + (x / threshold) ** 2), cost=x**0.3)
    study.close()
    return study


@pytest.fixture
def earlier(tmp_path):
    return drive(Study([X], Stop(width=1.6), journal=tmp_path / "earlier.db")).journal


def test_a_prior_says_where_to_look_and_is_no_evidence(earlier):
    study = Study([X], Stop(max_trials=5), prior=earlier, cost_aware=False)
    result = study.result()
    assert (result.trials, result.cost, result.threshold) == (0, 0, None)
    assert study.measure.posterior.threshold([0.25, 0.5, 0.75]) == pytest.approx(
        Study([X]).measure.posterior.threshold([0.25, 0.5, 0.75]), abs=0.05
    )
    assert 16 < study.ask().context["x"] < 256
    assert drive(study).result().trials == 4  # and the first is still in flight


def test_a_threshold_that_moved_far_is_found(earlier):
    result = drive(Study([X], Stop(width=1.6), prior=earlier), 2048).result()
    assert result.stop_reason == "precision" and result.low < 2048 < result.high


@pytest.mark.parametrize("named_again", [True, False])
def test_the_journal_keeps_the_prior(earlier, tmp_path, named_again):
    path, stop = tmp_path / "new.db", Stop(max_trials=20)
    first = drive(Study([X], stop, journal=path, prior=earlier), most=10)
    earlier.unlink()
    with Study([X], stop, journal=path, prior=earlier if named_again else None) as resumed:
        assert resumed.result().low == first.result().low
        assert resumed.result().summary.prior == "earlier.db"


def test_a_prior_that_does_not_fit_is_refused(earlier, tmp_path):
    with pytest.raises(InputError, match="another axis: its scale is 'log'"):
        Study([Axis(name="x", low=1, high=100)], prior=earlier)
    with pytest.raises(InputError, match="only the threshold of a single demand axis"):
        Study([X, Axis(name="y", low=0, high=1)], prior=earlier)
    with pytest.raises(InputError, match="own journal"):
        Study([X], journal=earlier, prior=earlier)
    with pytest.raises(JournalError, match="no journal at"):
        Study([X], prior=tmp_path / "missing.db")
    Study([X], journal=tmp_path / "empty.db").close()
    with pytest.raises(InputError, match="no scored trial"):
        Study([X], prior=tmp_path / "empty.db")


@pytest.mark.slow
def test_another_level_is_the_answer_that_its_own_study_gives_for_the_same_trials(earlier):
    other, own = Study.open(earlier, level=0.8), Study([X], level=0.8)
    for record in other.records:
        own.add(record.trial.context, record.outcome)
    found, expected = other.result(), own.result()
    assert found.threshold == pytest.approx(expected.threshold, rel=0.03)
    assert found.level == 0.8
    assert Study.open(earlier, level=0.1).result().stop_reason is None
    assert Study.open(earlier).result().stop_reason == "precision"


@pytest.mark.slow
def test_a_study_goes_on_at_another_level_with_the_trials_that_it_has(earlier):
    before = Study.open(earlier).records
    study = drive(Study([X], Stop(width=1.6), level=0.8, journal=earlier), seed=1)
    result = Study.open(earlier).result()
    assert study.records[: len(before)] == before
    assert (result.level, result.stop_reason) == (0.8, "precision")
    assert result.low < 32 < result.high


def test_a_comparison_keeps_its_level(tmp_path):
    axes, path = [X, Axis(name="arm", levels=("a", "b"))], tmp_path / "arms.db"
    Study(axes, Stop(width=1), target="contrast", journal=path).close()
    with pytest.raises(InputError, match="cannot change its level"):
        Study.open(path, level=0.8)
    with pytest.raises(JournalError, match="level"):
        Study(axes, Stop(width=1), level=0.8, target="contrast", journal=path)


def test_a_steeper_prior_does_not_narrow_the_interval_of_the_same_trials(earlier):
    informed, plain = Study([X], prior=earlier), Study([X])
    for x, passes in ((32, 13), (64, 10), (128, 7)):
        for run in range(20):
            for study in (informed, plain):
                study.add({"x": x}, run < passes)
    first, second = informed.result(), plain.result()
    assert (first.low, first.high) == (second.low, second.high)
