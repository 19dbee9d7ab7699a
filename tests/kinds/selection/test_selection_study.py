"""A selection picks a candidate within the margin, and says how sure that is."""

from collections import Counter

import numpy as np
import pytest

from adaptive import (
    InputError,
    Item,
    JournalError,
    Outcome,
    Pool,
    Stop,
    Study,
    plan,
    selection_study,
)
from adaptive.kinds.selection.model import Standing, correlations
from adaptive.report.answer import study_view
from adaptive.report.text import as_text

SIZE = 200
POOL = Pool(items=[Item(str(n), {}) for n in range(SIZE)])


def field(seed=0, **scores):
    """Full runs with exactly these scores, which mostly agree on what is hard."""
    rng = np.random.default_rng(seed)
    ease = rng.normal(0, 2, SIZE)
    ranks = {name: (-ease + rng.logistic(size=SIZE)).argsort().argsort() for name in scores}
    return {name: ranks[name] < round(score * SIZE) for name, score in scores.items()}


def play(study, runs, costs=None, crashes=lambda name, passed: False):
    while trial := study.ask():
        passed = runs[name := trial.context["candidate"]][int(trial.item.id)]
        told = {"error": "it crashed"} if crashes(name, passed) else {"score": float(passed)}
        study.tell(trial, Outcome(**told, cost=costs and costs[name], model=name))
    return study.result()


def test_it_picks_the_best_and_drops_the_hopeless():
    runs = field(poor=0.2, good=0.7, best=0.8)
    study = selection_study(POOL, candidates=runs)
    result = play(study, runs)
    summary = result.summary
    assert (result.stop_reason, summary.best) == ("decided", "best")
    assert summary.probability >= 0.95
    best, good, poor = summary.candidates
    assert poor.trials < good.trials / 2 and result.trials < summary.full_trials * 0.6
    for rank, each in enumerate(summary.candidates, 1):
        assert each.low <= runs[each.name].mean() <= each.high
        assert each.gap.low <= runs[each.name].mean() - 0.8 <= each.gap.high
        assert each.rank_low <= rank <= each.rank_high
    assert (result.value, result.low, result.high) == tuple(best)
    assert all(check.ok for check in result.health)  # several models are no drift
    asked = Counter((r.trial.context["candidate"], r.trial.item.id) for r in study.records)
    assert max(asked.values()) == 1
    assert "The pick is best: it is within 2 points" in as_text(study_view(study, result))


def test_a_budget_gives_a_pick_and_its_doubt():
    runs = field(a=0.5, b=0.52, c=0.5)
    study = selection_study(POOL, runs, stop=Stop(max_trials=40))
    assert study.result().summary.best is None
    result = play(study, runs)
    assert (result.trials, result.stop_reason) == (40, "max_trials")
    assert result.summary.best in runs and 0 < result.summary.probability < 0.95
    assert study_view(study, result).sentence.startswith("No pick is sure yet")


def test_a_lucky_start_decides_nothing():
    study = selection_study(POOL, ["a", "b"], stop=Stop(max_trials=10))
    starts = {"a": iter([1, 1, 1, 1, 1]), "b": iter([0, 0, 0, 1, 0])}
    while trial := study.ask():
        study.tell(trial, next(starts[trial.context["candidate"]]))
    assert study.result().summary.probability < 0.95


@pytest.mark.slow
def test_no_margin_finds_the_best_of_a_near_tie():
    runs = field(a=0.5, b=0.505)
    assert play(selection_study(POOL, runs, margin=0), runs).summary.best == "b"


@pytest.mark.slow
def test_copies_are_paired_and_so_take_fewer_runs():
    unlike = field(a=0.5, b=0.5)
    alike = dict.fromkeys(unlike, unlike["a"])
    paired, apart = (play(selection_study(POOL, r, margin=0.05), r).trials for r in (alike, unlike))
    assert paired < 0.7 * apart


@pytest.mark.slow
def test_a_model_meets_a_candidate_that_passes_the_hardest_items():
    earlier = field(**{f"old {n}": 0.4 + n / 100 for n in range(14)})
    history = [
        {"agent": agent, "task_id": str(n), "score": int(score)}
        for agent, scores in earlier.items()
        for n, score in enumerate(scores)
    ]
    hardest = np.mean(list(earlier.values()), axis=0).argsort(kind="stable")[:40]
    runs = field(odd=0.45, usual=0.55)
    runs["odd"][hardest] = True
    assert runs["odd"].mean() > 0.6
    for seed in range(3):
        study = selection_study(POOL, runs, history, interval="model", seed=seed)
        summary = play(study, runs).summary
        assert (summary.interval, summary.best) == ("model", "odd")


def test_the_cheapest_within_the_margin():
    runs, costs = field(dear=0.8, fair=0.77, cheap=0.3), {"dear": 10, "fair": 2, "cheap": 1}
    study = selection_study(POOL, runs, margin=0.1, prefer="cheapest")
    summary = play(study, runs, costs).summary
    assert summary.best == summary.cheapest == "fair"
    assert {c.name: c.full_cost / SIZE for c in summary.candidates} == pytest.approx(costs)
    assert "Score against cost" in [s.title for s in study_view(study, study.result()).sections()]


def test_crashing_in_place_of_failing_wins_nothing():
    runs = field(sly=0.5, sound=0.7)
    study = selection_study(POOL, runs)
    result = play(study, runs, crashes=lambda name, passed: name == "sly" and not passed)
    assert result.stop_reason in ("errors", "exhausted") and result.summary.probability < 0.95
    assert result.summary.best == "sound"
    for each in result.summary.candidates:
        assert each.low - 1e-9 <= runs[each.name].mean() <= each.high + 1e-9


def test_a_candidate_that_only_crashes_is_named_early_and_can_go_on_once_mended(tmp_path):
    runs, journal = field(broken=0.9, sound=0.4), tmp_path / "pick.db"
    study = selection_study(POOL, runs, journal=journal)
    result = play(study, runs, crashes=lambda name, passed: name == "broken")
    assert result.stop_reason == "errors" and result.errors <= 25 and result.trials <= 20
    assert "Every trial of broken ended in an error" in study_view(study, result).sentence
    stop = Stop(ignore_errors=["crashed"])
    mended = play(selection_study(POOL, runs, stop=stop, journal=journal), runs)
    assert (mended.stop_reason, mended.summary.best) == ("decided", "broken")


def test_lower_is_better_for_a_rate_of_harm():
    runs = field(harmful=0.6, safe=0.1, fair=0.3)
    harm = play(selection_study(POOL, runs, better="lower"), runs)
    safety = play(selection_study(POOL, runs), {name: ~each for name, each in runs.items()})
    assert (harm.stop_reason, harm.summary.best) == ("decided", "safe")
    assert harm.trials == safety.trials
    for own, mirror in zip(harm.summary.candidates, safety.summary.candidates, strict=True):
        assert (own.name, own.rank_low) == (mirror.name, mirror.rank_low)
        assert (own.low, own.gap.low) == pytest.approx(
            (1 - mirror.high, -mirror.gap.high), abs=1e-3
        )


def test_a_resume_may_reorder_the_candidates_and_add_one(tmp_path):
    runs, journal = field(a=0.3, b=0.6, c=0.9), tmp_path / "pick.db"
    first = play(selection_study(POOL, ["a", "b"], journal=journal), runs)
    again = play(selection_study(POOL, ["b", "a"], journal=journal), runs)
    assert (again.trials, again.summary.best) == (first.trials, "b")
    more = play(study := selection_study(POOL, ["c", "a", "b"], journal=journal), runs)
    assert (more.stop_reason, more.summary.best) == ("decided", "c")
    asked = {(r.trial.context["candidate"], r.trial.item.id) for r in study.records}
    assert len(asked) == more.trials and Study.open(journal).result().summary == more.summary
    with pytest.raises(JournalError, match="has the candidate 'a'"):
        selection_study(POOL, ["b", "c"], journal=journal)


def test_a_small_budget_tries_every_candidate():
    runs = field(a=0.5, b=0.5, c=0.5)
    summary = play(selection_study(POOL, runs, stop=Stop(max_trials=6)), runs).summary
    assert [each.trials for each in summary.candidates] == [2, 2, 2]


def test_an_unscored_run_is_not_paid_for_again():
    study = selection_study(POOL, ["a", "b"])
    study.tell(first := study.ask(), Outcome(error="no verdict", flag="unscored", ignorable=True))
    later = [study.ask() for _ in range(2)]
    assert (first.context, first.item) not in [(trial.context, trial.item) for trial in later]


@pytest.mark.slow
def test_a_resume_may_narrow_the_margin(tmp_path):
    runs, journal = field(a=0.6, b=0.68), tmp_path / "pick.db"
    first = play(selection_study(POOL, runs, margin=0.3, journal=journal), runs)
    assert Study.open(journal).result().summary == first.summary
    second = play(selection_study(POOL, runs, margin=0.02, journal=journal), runs)
    assert second.trials > first.trials and second.summary.best == "b"


def test_runs_from_elsewhere_count_under_names_that_look_like_numbers():
    study = selection_study(Pool(items=POOL.items[:4]), ["1", "2.0"])
    for name in ("1", "2.0"):
        for item in "0123":
            study.add({"candidate": name}, name == "2.0", item=item)
    assert study.done and study.result().summary.best == "2.0"


def test_a_plan_needs_no_stop():
    (scenario,) = plan(selection_study(POOL, ["a", "b"], margin=0.2), repeats=2)
    assert scenario.stop_reasons == {"decided": 2} and scenario.trials.high < 2 * SIZE


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"candidates": "a,b"}, "is a list"),
        ({"candidates": ["a"]}, "2 to 500"),
        ({"candidates": ["a", "a"]}, "listed 2 times"),
        ({"candidates": ["a", 3]}, "name in text"),
        ({"margin": 2}, "0.02 for 2 points"),
        ({"prefer": "cheap"}, "cheapest"),
        ({"better": "low"}, '"higher" or "lower"'),
        ({"stop": Stop(width=0.1)}, "takes no width"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        selection_study(POOL, **{"candidates": ["a", "b"], **arguments})


def test_the_correlation_is_that_of_nested_samples_means():
    rng = np.random.default_rng(0)
    scores = rng.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], 2000)
    orders = [rng.permutation(scores) for _ in range(2000)]
    means = np.array([(order[:600, 0].mean(), order[:1200, 1].mean()) for order in orders])
    standings = [Standing(0, 0, 0, np.arange(n), scores[:n, k]) for k, n in enumerate((600, 1200))]
    assert correlations(standings, 2000)[0, 1] == pytest.approx(
        np.corrcoef(means.T)[0, 1], abs=0.05
    )
