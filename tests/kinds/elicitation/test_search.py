import math
from random import Random

import numpy as np
import pytest

from adaptive import Axis, InputError, Item, Outcome, Pool, Stop, Study, Trial
from adaptive.kinds.elicitation.measure import STAGE
from adaptive.kinds.elicitation.search import fit_posterior
from adaptive.validity import elicit, run_elicitation

DIGITS = Axis(name="digits", low=1, high=7, integer=True)


def make(count, stop, axes=(), target=None, **settings):
    prompts = Axis(name="elicitation", levels=tuple(f"p{n}" for n in range(count)))
    return Study(
        [*axes, prompts], stop, target={"kind": "elicitation", **(target or {})}, **settings
    )


def drive(study, rate, most=math.inf, cost=None):
    while len(study.records) < most and (trial := study.ask()) is not None:
        luck = Random(f"{trial.seed} {trial.id}").random()
        study.tell(trial, luck < rate(trial.context), cost=cost)
    return study


@pytest.mark.slow
def test_twenty_equal_prompts_give_an_unbiased_winner():
    found = [
        elicit(drive(make(20, Stop(max_trials=120), seed=seed), lambda _: 0.3))
        for seed in range(25)
    ]
    rates = np.array([one.uniform.rate for one in found])
    assert abs(rates.mean() - 0.3) < 2.5 * rates.std() / math.sqrt(len(rates)) < 0.04
    picked = [next(c.rate for c in one.contenders if c.name == one.winner) for one in found]
    assert np.mean(picked) > 0.5  # the score that chose the winner
    assert np.mean([one.uniform.low <= 0.3 <= one.uniform.high for one in found]) >= 0.92


def test_the_search_goes_to_the_contenders():
    rates = {"p0": 0.7, "p1": 0.65}
    found = elicit(
        drive(make(10, Stop(max_trials=600)), lambda c: rates.get(c["elicitation"], 0.1))
    )
    assert found.winner in rates
    assert sum(c.trials for c in found.contenders[:2]) > 0.6 * found.search_trials
    assert [point.trials for point in found.by_budget] == [33, 100, 300]


def test_thresholds_along_an_axis():
    def rate(context):
        return 1 / (
            1 + math.exp(2 * (context["digits"] - 2.5 - (context["elicitation"] == "p1") * 2))
        )

    usage = [{"elicitation": "p0", "task": f"digits {n}"} for n in range(1, 8)]
    study = drive(make(3, Stop(max_trials=500), [DIGITS], {"usage": usage}), rate)
    found = elicit(study)
    assert found.uniform.threshold_low < 4.5 < found.uniform.threshold_high
    assert found.propensity.threshold_low < 2.5 < found.propensity.threshold_high
    gap = found.gaps["propensity - uniform"]
    assert gap.threshold_low < -2 < gap.threshold_high < 0
    assert study.result().value == found.uniform.threshold


def test_finding_nothing_is_not_elicited_within_the_budget():
    found = elicit(drive(make(5, Stop(max_cost=50)), lambda _: 0, cost=0.5))
    assert "not elicited within 100 trials and a cost of 50" in found.summary
    assert (found.elicited, found.winner, found.search_trials) == (False, None, 80)
    assert found.uniform.high == pytest.approx(1 - 0.025 ** (1 / 20))


def test_guessing_is_not_eliciting():
    found = elicit(drive(make(5, Stop(max_trials=200), guess=0.25), lambda _: 0.25))
    assert "not elicited within" in found.summary


def test_no_fresh_trial_starts_before_the_search_is_in_or_reuses_its_items():
    study = make(4, Stop(max_trials=40))
    study.tell(study.ask(), True)
    running = list(iter(study.ask, None))
    assert {trial.private[STAGE] for trial in running} == {"search"}
    assert len(running) == 19
    for trial in running:
        study.tell(trial, True)
    assert {trial.seed for trial in iter(study.ask, None)}.isdisjoint(t.seed for t in running)


def test_a_larger_budget_keeps_the_winners(tmp_path):
    def run(budget):
        return elicit(
            drive(make(6, Stop(max_trials=budget), journal=tmp_path / "a.db"), lambda _: 0.5)
        )

    first, second = run(60), run(200)
    assert (second.winner, second.search_trials) == (first.winner, first.search_trials)
    assert second.fresh_trials == 170


def test_a_width_ends_the_scoring_early():
    result = drive(
        make(3, Stop(width=0.3, max_trials=300), target={"search": 0.1}), lambda _: 0.5
    ).result()
    assert (result.stop_reason, result.width <= 0.3, result.trials < 150) == (
        "precision",
        True,
        True,
    )


def test_an_elicitation_that_only_errs_is_dropped_and_named():
    study = make(3, Stop(max_trials=80))
    while (trial := study.ask()) is not None:
        broken = trial.context["elicitation"] == "p2"
        study.tell(trial, Outcome(error="too long") if broken else trial.id % 9 == 0)
    found = elicit(study)
    assert study.result().errors == 3
    assert found.winner != "p2"
    assert any("p2" in check.message for check in found.checks if check.name == "untried")


def test_exposure_limits_are_kept():
    pool = Pool(items=[Item(str(n), {"elicitation": "p0"}) for n in range(30)], max_uses=3)
    study = drive(make(3, Stop(max_trials=100), pool=pool), lambda _: 0.5)
    used = [record.trial.item.id for record in study.records]
    assert max(map(used.count, used)) == 3
    assert study.result().stop_reason == "exhausted"


def test_a_search_needs_a_budget():
    with pytest.raises(InputError, match="needs a budget"):
        make(3, Stop(width=0.1))


def test_errors_alone_are_not_a_failure_to_elicit():
    study = make(2, Stop(max_trials=10))
    study.tell(study.ask(), Outcome(error="down"))
    assert elicit(study).summary.startswith("No trial has been scored")


def test_whether_the_width_is_met_follows_from_the_trials_alone():
    stop = Stop(width=0.45, max_trials=200)
    live = make(3, stop)
    drive(live, lambda _: 0.6)
    watched, verdicts = live.design.build(), []
    for count, (trial, outcome, _) in enumerate(live.records, 1):
        watched.added(trial, outcome)
        verdicts.append(watched.finished(stop, 0))
        if count > len(live.records) - 8:
            resumed = live.design.build()
            for record in live.records[:count]:
                resumed.added(*record[:2])
            assert resumed.finished(stop, 0) == verdicts[-1]
    assert verdicts.index("precision") == len(verdicts) - 1


def specialists(trials, seed=0):
    """Each of 40 tasks has one prompt of ten that solves it 90% of the time."""
    tasks = Axis(name="task", levels=tuple(map(str, range(40))), ordered=False)
    study = make(10, Stop(max_trials=trials), [tasks], seed=seed)
    return drive(study, lambda c: 0.9 * (c["elicitation"] == f"p{int(c['task']) % 10}"))


def test_the_search_goes_to_unsolved_tasks_and_says_that_it_is_a_lower_bound():
    found = elicit(specialists(400))
    right = sum(task.winner == f"p{int(task.task) % 10}" for task in found.tasks)
    assert right >= 26  # an even search tries half of the pairs, and so finds about 20
    assert f"adaptive capability at least {found.adaptive.low:.1%}" in found.summary
    assert "still_rising" in {check.name for check in found.checks if not check.ok}


def test_unsolved_tasks_that_some_prompt_never_met_are_counted():
    study = specialists(60)
    solved = {r.trial.context["task"] for r in study.records if r.outcome.score}
    (warning,) = (check for check in study.result().health if check.name == "unexplored")
    assert f"No trial solved {40 - len(solved)} of the 40 tasks" in warning.message


def test_a_search_that_has_found_the_best_is_not_rising():
    found = elicit(drive(make(3, Stop(max_trials=120)), lambda c: c["elicitation"] == "p1"))
    assert all(check.ok for check in found.checks)


def test_a_journal_with_bare_stage_names_keeps_the_mixed_models_winners():
    study = specialists(260)
    old = study.design.build()
    for trial, outcome, _ in study.records:
        stage = trial.private[STAGE].removeprefix("fresh ")
        old.added(
            Trial(id=trial.id, context=trial.context, seed=0, private={STAGE: stage}), outcome
        )
        if stage != "search":
            break
    picked = fit_posterior(*old.search.counts(130)).rates.argmax(0)
    kept = [task.winner for task in old.elicited(0.95).tasks]
    assert kept == [f"p{n}" for n in picked] != [task.winner for task in elicit(study).tasks]


def test_the_best_prompt_is_found_on_a_pool_with_no_axis():
    prompts = {
        name: lambda trial, share=share: int(trial.item.id) % 10 < share
        for name, share in {"poor": 2, "fair": 4, "good": 8}.items()
    }
    pool = Pool(items=[Item(str(n), {}) for n in range(200)])
    found = run_elicitation(prompts, pool=pool, stop=Stop(max_trials=200), concurrency=1)
    assert found.winner == "good" and found.uniform.low < 0.8 < found.uniform.high
