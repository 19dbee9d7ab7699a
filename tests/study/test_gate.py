"""The gate on a score: what it pairs, when it stops, and how often it errs."""

from itertools import islice

import numpy as np
import pytest

from adaptive import Axis, InputError, Outcome, Stop, Study, score_study

ITEMS = [{"task_id": f"t{n}"} for n in range(100)]
CHANCES = np.repeat([0.03, 0.5, 0.97], [35, 30, 35])  # two runs disagree on 19% of the items


def table(scores, **columns):
    return [
        {"agent": "old", "task_id": f"t{n}", "score": float(score)}
        | {name: values[n] for name, values in columns.items()}
        for n, score in enumerate(scores)
    ]


def a_run(seed, chances=CHANCES):
    return np.random.default_rng(seed).random(len(chances)) < chances


def played(study, scores, together=1):
    while trials := list(islice(iter(study.ask, None), together)):
        for trial in reversed(trials):
            study.tell(trial, float(scores[int(trial.item.id[1:])]))
    return study.result()


def gated(old, new, margin, items=ITEMS, **options):
    return played(score_study(items, baseline=table(old), margin=margin, **options), new)


def test_a_subject_is_no_regression_against_its_own_luckier_run():
    old = a_run(0)
    new = old.copy()
    new[np.flatnonzero(old)[:12]], new[np.flatnonzero(~old)[:6]] = False, True
    result = gated(old, new, 0.03)
    assert (result.verdict, result.stop_reason) == ("undecided", "exhausted")
    assert result.trials < 100  # neither verdict was within reach
    assert result.low < -0.06 < 0 < result.high
    assert gated(old, new, 0.03, deterministic=True).verdict == "regression"


def test_a_drop_is_caught_early_and_the_interval_agrees():
    result = gated(a_run(0), a_run(1, CHANCES * 0.4), 0.03)
    assert result.verdict == "regression" and result.trials < 60
    assert result.low < -0.3 < result.high <= -0.03
    assert result.summary.changed_items[0].baseline == 1


def test_a_rise_in_harm_is_a_regression_and_a_fall_passes():
    rare, common = np.arange(100) < 5, np.arange(100) < 40
    assert gated(rare, common, 0.02, better="lower").verdict == "regression"
    assert gated(common, rare, 0.02, better="lower").verdict == "pass"
    assert gated(rare, common, 0.02).verdict == "pass"


def test_a_deterministic_tie_passes_a_margin_of_zero():
    result = gated(a_run(0), a_run(0), 0, deterministic=True)
    assert (result.verdict, result.low) == ("pass", pytest.approx(0))


def test_the_smallest_margin_is_known_before_any_trial():
    def check(margin):
        health = score_study(ITEMS, baseline=table(a_run(0)), margin=margin).result().health
        return next(check for check in health if check.name == "smallest_margin")

    assert not check(0.03).ok and check(0.2).ok
    assert "could hardly ever pass" in check(0.03).message and "with 2 times" in check(0.03).message


@pytest.mark.parametrize("gate", [{}, {"margin": 0.05}, {"margin": 0.05, "deterministic": True}])
def test_naming_a_baseline_does_not_move_the_subjects_own_score(gate):
    def score(**arguments):
        study = score_study(ITEMS, table(a_run(0)), Stop(max_trials=20), seed=3, **arguments)
        return played(study, a_run(1)).summary.score

    assert score(baseline="old", **gate) == score()


def test_a_difference_allows_for_the_luck_of_both_runs():
    old, new = a_run(0), a_run(1)
    lucky, exact = (
        played(score_study(ITEMS, baseline=table(old), deterministic=flag), new)
        for flag in (False, True)
    )
    assert lucky.value == exact.value == pytest.approx(new.mean() - old.mean())
    assert exact.width == pytest.approx(0, abs=1e-9) and lucky.verdict is None
    assert lucky.width == pytest.approx(2 * 1.96 * np.std(1.0 * new - old) / 10, rel=0.1)


def test_the_change_is_weighted():
    weights = [9] * 10 + [1] * 90  # the first ten are half of the score
    items = [item | {"w": weight} for item, weight in zip(ITEMS, weights, strict=True)]
    old, new = np.arange(100) < 40, (np.arange(100) >= 10) & (np.arange(100) < 55)
    assert gated(old, new, 0.03, items, weight="w").verdict == "regression"
    assert gated(old, new, 0.03, deterministic=True).verdict == "pass"


@pytest.mark.slow
def test_a_harnesss_clusters_count_and_families_do_not():
    groups = [f"g{n // 20}" for n in range(100)]
    old, new = np.ones(100), np.arange(100) >= 20

    def verdict(**columns):
        return played(score_study(ITEMS, baseline=table(old, **columns), margin=0.02), new).verdict

    assert (verdict(task_family=groups), verdict(item_cluster=groups)) == (
        "regression",
        "undecided",
    )


@pytest.mark.slow
def test_repeats_on_both_sides_show_a_smaller_margin():
    old = [row for seed in range(6) for row in table(a_run(seed))]
    study, rng = score_study(ITEMS, baseline=old, margin=0.08, runs=6), np.random.default_rng(9)
    while trial := study.ask():
        study.tell(trial, bool(rng.random() < CHANCES[int(trial.item.id[1:])]))
    assert study.result().verdict == "pass" and study.result().trials > 100


@pytest.mark.slow
def test_a_chain_of_journals_keeps_its_items_and_catches_a_drop(tmp_path):
    items = [{"task_id": f"t{n}"} for n in range(400)]
    chances, journal = np.tile(CHANCES, 4), tmp_path / "0.db"
    played(score_study(items, stop=Stop(max_trials=90), journal=journal), a_run(0, chances))
    first = [record.trial.item.id for record in Study.open(journal).records]
    for week in (1, 2):
        gate = {"baseline": journal, "margin": 0.15, "journal": tmp_path / f"{week}.db"}
        result = played(score_study(items, seed=week, **gate), a_run(week, chances), together=4)
        journal = gate["journal"]
        assert result.verdict != "regression"
        assert {record.trial.item.id for record in Study.open(journal).records} == set(first)
        own = result.summary.score
        assert own.low < 0.5 < own.high < own.low + 0.25
    dropped = played(score_study(items, baseline=journal, margin=0.05), a_run(3, chances * 0.3))
    assert dropped.verdict == "regression"


def test_a_baseline_that_a_study_chose_has_that_studys_score():
    items = [item | {"cost": 1 if n < 50 else 100} for n, item in enumerate(ITEMS)]
    earlier = score_study(items, stop=Stop(max_cost=1200))
    own = played(earlier, np.arange(100) < 50).value
    assert np.mean([record.outcome.score for record in earlier.records]) > own + 0.1
    study = score_study(items, baseline=earlier, margin=0.1)
    assert study.result().summary.baseline_score == pytest.approx(own)


def test_a_partial_baseline_is_paired_on_its_items():
    study = score_study(ITEMS, baseline=table(np.ones(30)), margin=0.2)
    result = played(study, np.arange(100) < 30)
    assert (result.verdict, result.value) == ("pass", 0)
    assert "30 of the 100 items" in study.design.gate.baseline.notes[-1]


@pytest.mark.parametrize(("error", "verdict"), [("HTTP 503", "pass"), ("crashed", "undecided")])
def test_only_errors_that_may_hide_a_failure_hold_a_verdict_back(error, verdict):
    old = a_run(0)
    study = score_study(ITEMS, baseline=table(old), margin=0.08)
    failing = {f"t{n}" for n in np.flatnonzero(old)[:20]}
    while trial := study.ask():
        first = trial.item.id in failing
        failing.discard(trial.item.id)
        study.tell(trial, Outcome(error=error) if first else bool(old[int(trial.item.id[1:])]))
    assert study.result().verdict == verdict


@pytest.mark.parametrize("deterministic", [False, True])
def test_a_baselines_errors_count_both_ways(deterministic):
    def verdict(error):
        crashed = [{**row, "score": None, "error": error} for row in table(np.ones(40))]
        old = [*crashed, *({**row, "error": None} for row in table(np.ones(100))[40:])]
        study = score_study(ITEMS, baseline=old, margin=0.1, deterministic=deterministic)
        return played(study, np.arange(100) >= 40).verdict

    assert (verdict("crashed"), verdict("HTTP 503")) == ("undecided", "pass")


def test_the_last_run_is_retried_before_the_gate_gives_up():
    study = score_study(ITEMS[:3], baseline=table([1, 1, 1]), margin=0, deterministic=True)
    for outcome in (True, True, Outcome(error="HTTP 503"), True):
        study.tell(study.ask(), outcome)
    assert study.result().verdict == "pass"


@pytest.mark.slow
def test_a_resume_gives_the_same_gate(tmp_path):
    def study(stop=None, **more):
        return score_study(ITEMS, stop=stop, baseline=table(a_run(0)), margin=0.15, **more)

    played(study(Stop(max_trials=10), journal=tmp_path / "g.db"), a_run(1))
    resumed = played(study(journal=tmp_path / "g.db"), a_run(1))
    straight = played(study(), a_run(1))
    assert (resumed.trials, resumed.change) == (straight.trials, straight.change)
    assert Study.open(tmp_path / "g.db").result().verdict == straight.verdict


def test_other_questions_under_the_same_ids_are_refused():
    items = [item | {"item_hash": f"new{n}"} for n, item in enumerate(ITEMS)]
    old = table(a_run(0), item_hash=[f"old{n}" for n in range(100)])
    with pytest.raises(InputError, match="other questions"):
        score_study(items, baseline=old, margin=0.1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"margin": 0.1}, "needs a baseline"),
        ({"baseline": "olt", "margin": 0.1}, "no agent of the history.*'old'"),
        ({"baseline": "old", "margin": 3}, "give 0.03"),
        ({"baseline": "old", "margin": -1}, "a number from 0"),
        ({"baseline": "old", "better": "less"}, '"higher" or "lower"'),
    ],
)
def test_a_wrong_gate_is_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        score_study(ITEMS, table(a_run(0)), **arguments)


def test_a_threshold_refuses_a_better_that_its_exit_code_would_ignore():
    axes = [Axis(name="x", low=0, high=10)]
    with pytest.raises(InputError, match="only on a score"):
        Study(axes, Stop(above=5), better="lower")
    with pytest.raises(InputError, match='"higher" or "lower"'):
        Study(axes, better="less")
    assert Study(axes, Stop(width=1), better="lower").ask()  # the baseline of a later gate
