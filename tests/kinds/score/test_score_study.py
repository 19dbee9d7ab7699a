"""A score study as a user runs it."""

import hashlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from adaptive import InputError, Outcome, Stop, Study, plan, score_study
from adaptive.spec import load_spec, setups
from benchmarks.score.accuracy import CHANGES, SWE
from benchmarks.score.suites import cases


def play(study, subject):
    while (trial := study.ask()) is not None:
        study.tell(trial, subject(trial))
    return study


def warnings(result):
    return {check.name for check in result.health if not check.ok}


@pytest.mark.slow
@settings(max_examples=15)
@given(st.lists(st.lists(st.floats(0, 1), min_size=1, max_size=3), min_size=1, max_size=6))
def test_a_full_run_gives_the_mean_of_the_items_means(scores):
    items = [{"task_id": str(n), "runs": len(runs)} for n, runs in enumerate(scores)]
    left = [list(runs) for runs in scores]
    result = play(score_study(items), lambda trial: left[int(trial.item.id)].pop()).result()
    truth = np.mean([np.mean(runs) for runs in scores])
    assert (result.value, result.low, result.high) == pytest.approx((truth,) * 3)
    assert not any(left)


@pytest.mark.parametrize("passes", [0, 13, 40])
def test_with_no_history_it_is_the_sample_mean_with_about_wilsons_interval(passes):
    study = score_study([{"task_id": str(n)} for n in range(4000)], stop=Stop(max_trials=40))
    result = play(study, lambda trial: trial.id < passes).result()
    wilson = binomtest(passes, 40).proportion_ci(method="wilson")
    assert result.value == pytest.approx(passes / 40, abs=0.003)
    assert (result.low, result.high) == pytest.approx((wilson.low, wilson.high), abs=0.025)


@pytest.mark.parametrize("interval", ["design", "model"])
def test_history_saves_trials(bench, interval):
    helped, alone = (
        play(score_study(bench.items, past, Stop(width=0.16), interval), bench.subject).result()
        for past in (bench.history, None)
    )
    assert helped.stop_reason == "precision" and helped.trials < 0.85 * alone.trials
    assert helped.low <= bench.truth <= helped.high
    assert helped.summary.interval == interval and alone.summary.interval == "design"
    assert ("short_history" in warnings(alone)) == (interval == "model")
    similar, families = helped.summary.similar_items, helped.summary.families
    assert similar.low < helped.low and helped.high < similar.high
    for number, family in enumerate(families):
        assert family.score.low <= bench.scores[-1, number::3].mean() <= family.score.high
    assert sum(family.trials for family in families) == helped.trials


@pytest.mark.parametrize("interval", ["design", "model"])
def test_a_subject_unlike_the_history_is_named(bench, interval):
    study = score_study(bench.items, bench.history, Stop(max_trials=50), interval)
    result = play(study, lambda trial: int(trial.item.id[1:]) % 2).result()
    assert "unlike_history" in warnings(result) and result.low <= 0.5 <= result.high


@pytest.mark.parametrize("interval", ["design", "model"])
@pytest.mark.parametrize("trials", [60, None])
def test_errors_that_hide_failures_widen_the_interval(bench, interval, trials):
    def subject(trial):
        return bench.subject(trial) or (Outcome(error="crash") if trial.item.id[-1] < "5" else 0)

    study = score_study(bench.items, bench.history, Stop(max_trials=trials), interval)
    result = play(study, subject).result()
    assert result.low <= bench.truth + 1e-9 < result.high and "unscored_runs" in warnings(result)
    if trials is None:
        scores = [told.score for _, told, _ in study.records if told.score is not None]
        assert result.value == pytest.approx(sum(scores) / len(scores))
        hidden = sum(
            id[-1] < "5" for id, s in zip(bench.ids, bench.scores[-1], strict=True) if not s
        )
        assert (result.low, result.width) == pytest.approx((bench.truth, hidden / 120))


def test_slow_failures_do_not_raise_the_interval(bench):
    study = score_study(bench.items, bench.history)
    for trial in [study.ask() for _ in range(60)]:
        if bench.subject(trial):
            study.tell(trial, 1)
    assert study.result().low <= bench.truth


def test_cheap_items_are_favoured_within_the_budget():
    items = [{"task_id": str(n), "cost": 1 + 24 * (n % 2)} for n in range(600)]
    study = score_study(items, stop=Stop(max_cost=400))
    result = play(study, lambda trial: int(trial.item.id) < 300).result()
    assert 375 < result.cost <= 400 and result.trials > 400 / 13 * 1.5
    assert result.low <= 0.5 <= result.high


def test_a_resume_with_more_history_keeps_the_chances_of_its_draws(bench, tmp_path):
    path = tmp_path / "run.db"
    first = play(score_study(bench.items, None, Stop(max_trials=20), journal=path), bench.subject)
    second = score_study(bench.items, bench.history, Stop(max_trials=40), journal=path)
    result = play(second, bench.subject).result()
    chances = [r.trial.private["draw_chance"] * (120 - r.trial.id) for r in second.records]
    assert np.ptp(chances[:20]) < 0.2 < np.ptp(chances[20:])  # nearly even without a history
    assert result.width < first.result().width and Study.open(path).result().low == result.low


def test_the_order_of_the_history_has_no_effect(bench):
    one, other = (
        play(score_study(bench.items, past, Stop(max_trials=9)), bench.subject).result().value
        for past in (bench.history, bench.history[::-1])
    )
    assert one == other


@pytest.mark.parametrize(("lost", "decision"), [(0, "above"), (30, "below")])
def test_a_gate_decides_early_and_lists_what_changed(bench, lost, decision):
    old = dict(zip(bench.ids, bench.scores[13], strict=True))
    broken = [id for id in bench.ids if old[id]][:lost]
    study = score_study(
        bench.items, bench.history, Stop(above=-0.05), baseline="v13", deterministic=True
    )
    result = play(study, lambda trial: old[trial.item.id] and trial.item.id not in broken).result()
    assert (result.decision, result.stop_reason) == (decision, "decided") and result.trials < 90
    assert result.low <= -lost / len(bench.ids) <= result.high
    ran = {record.trial.item.id for record in study.records}
    assert {change.item for change in result.summary.changed_items} == ran.intersection(broken)


def test_what_a_baseline_lacks_widens_the_interval(bench):
    baseline = [{"task_id": id, "score": 1} for id in bench.ids[6:]]
    result = play(
        score_study(bench.items, baseline=baseline, deterministic=True), lambda _: 1
    ).result()
    assert (result.low, result.high) == pytest.approx((0, 0.05))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"interval": "desing"}, "design"),
        ({"baseline": "v133"}, "v13"),
        ({"history": [{"agent": "a", "task_id": "x", "score": 1}]}, "none of the items"),
        ({"stop": Stop(width=6)}, "0.06"),
        ({"stop": Stop(above=-0.03)}, "from 0 to 1"),
        ({"runs": 0}, "whole number"),
    ],
)
def test_bad_input_is_refused_by_its_cause(bench, settings, cause):
    with pytest.raises(InputError, match=cause):
        score_study(bench.items, **{"history": bench.history, **settings})


def test_the_model_based_interval_buys_some_of_the_costly_items(bench):
    costs = np.random.default_rng(0).lognormal(0, 2, 120)
    items = [{**item, "cost": cost} for item, cost in zip(bench.items, costs.tolist(), strict=True)]
    scores = bench.scores[-1] * (costs < np.quantile(costs, 0.85))
    study = score_study(items, bench.history, Stop(width=0.16), "model")
    result = play(study, lambda trial: scores[int(trial.item.id[1:])]).result()
    assert max(record.trial.item.cost for record in study.records) > np.quantile(costs, 0.85)
    assert result.low <= scores.mean() <= result.high


WEIGHTED = [
    {"task_id": str(n), "weight": n % 4, "part": "small" if n < 20 else "big"} for n in range(120)
]
PASSED = np.array([n < 20 or n % 4 == 3 for n in range(120)], float)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "score", "groups"),
    [
        ({}, 45 / 120, {}),
        ({"weight": "weight"}, (30 + 75) / 180, {}),
        ({"by": "part"}, 0.625, {"small": 1, "big": 0.25}),
        ({"by": "part", "weight": "weight"}, 0.75, {"small": 1, "big": 0.5}),
    ],
)
def test_weights_and_groups_define_the_score(settings, score, groups, tmp_path):
    def run(trials):
        study = score_study(WEIGHTED, None, Stop(max_trials=trials), journal=path, **settings)
        return play(study, lambda trial: PASSED[int(trial.item.id)]).result()

    path = tmp_path / "run.db"
    part, full = run(50), run(500)
    assert part.low < score < part.high and part.width < 0.3
    assert all(each.low <= groups[each.name] <= each.high + 1e-9 for each in part.summary.groups)
    assert (full.value, full.low, full.high) == pytest.approx((score,) * 3)
    assert {each.name: each.value for each in full.summary.groups} == pytest.approx(groups)
    assert full.trials == full.summary.full_trials == (90 if "weight" in settings else 120)
    assert any("not used" in note for note in full.summary.notes) == ("weight" not in settings)


@pytest.mark.parametrize(
    ("cells", "settings", "cause"),
    [
        ([1, -1], {"weight": "w"}, "-1"),
        ([1, None], {"weight": "w"}, "missing"),
        ([1, "heavy"], {"weight": "w"}, "heavy"),
        ([0, 0], {"weight": "w"}, "weight of 0"),
        ([0, 1], {"weight": "w", "by": "task_id"}, "'a' has a weight of 0"),
        (["x", None], {"by": "w"}, "missing"),
        ([1, 1], {"by": "benchmark"}, "benchmark"),
    ],
)
def test_bad_weights_and_groups_are_refused(cells, settings, cause):
    with pytest.raises(InputError, match=cause):
        score_study({"task_id": ["a", "b"], "w": cells}, **settings)


def test_items_from_a_log_keep_the_weights_of_its_headline():
    strata = ["group/small"] * 2 + ["group/big"] * 8
    log = {"task_id": list("abcdefghij"), "item_stratum": strata, "score": [0] * 10}
    assert play(score_study(log), lambda t: t.item.id in "ab").result().value == pytest.approx(0.5)


@pytest.mark.slow
def test_a_journal_is_a_history(bench, tmp_path):
    play(score_study(bench.items, journal=tmp_path / "old.db"), bench.subject)
    study = score_study(bench.items, tmp_path / "old.db", Stop(max_trials=40))
    result = play(study, bench.subject).result()
    assert result.summary.earlier_agents == 1 and result.width < 0.2


def test_a_list_of_histories_gives_the_study_that_one_table_of_them_gives(tmp_path):
    items = [{"task_id": str(n)} for n in range(12)]
    old, new = (
        [{"agent": name, **item, "score": int(item["task_id"]) < reach} for item in items]
        for name, reach in [("a", 3), ("b", 8)]
    )
    play(score_study(items, journal=tmp_path / "b.db"), lambda trial: int(trial.item.id) < 8)
    listed = score_study(items, [old, tmp_path / "b.db"], baseline="b")
    assert listed.design.target.history == score_study(items, old + new).design.target.history
    assert listed.design.gate.baseline.value == pytest.approx(8 / 12)
    assert score_study(items, [old, old]).result().summary.earlier_agents == 2
    with pytest.raises(InputError, match="own journal"):
        score_study(items, [old, tmp_path / "b.db"], journal=tmp_path / "b.db")


@pytest.mark.parametrize("interval", ["design", "model"])
def test_a_baseline_does_not_move_the_subjects_own_score(bench, interval):
    def own(**gate):
        study = score_study(bench.items, bench.history, Stop(max_trials=30), interval, **gate)
        return play(study, bench.subject).result().summary.score

    assert own() == own(baseline="v3")


def test_a_plan_foresees_the_trials_of_the_study(bench):
    study = score_study(bench.items, bench.history, Stop(width=0.25))
    scenarios = plan(study, cost=2, repeats=3)
    trials = play(study, bench.subject).result().trials
    assert np.median([s.trials.median for s in scenarios]) == pytest.approx(trials, rel=0.5)
    assert all(s.cost.median == 2 * s.trials.median for s in scenarios)


@pytest.mark.slow
def test_cheap_items_do_not_speak_for_costly_ones():
    items = [{"task_id": str(n), "cost": 1.1**n} for n in range(100)]
    results = [
        play(
            score_study(items, stop=Stop(width=0.3), seed=seed),
            lambda trial: int(trial.item.id) < 60,
        ).result()
        for seed in range(12)
    ]
    assert sum(result.low <= 0.6 <= result.high for result in results) >= 11
    assert np.mean([abs(result.value - 0.6) for result in results]) < 0.1


@pytest.mark.parametrize("trials", [150, 270])
def test_families_are_covered_when_most_of_their_items_have_run(trials):
    rng = np.random.default_rng(0)
    scores = rng.random((15, 20)) < rng.uniform(0.2, 0.8, (15, 1))
    items = [{"task_id": str(n), "task_family": str(n // 20)} for n in range(300)]
    study = score_study(items, stop=Stop(max_trials=trials))
    found = play(study, lambda trial: bool(scores.flat[int(trial.item.id)])).result()
    covered = [
        each.score.low - 1e-9 <= scores[int(each.family)].mean() <= each.score.high + 1e-9
        for each in found.summary.families
    ]
    assert sum(covered) >= 14


def test_cheap_draws_say_less_than_as_many_even_ones():
    items = [{"task_id": str(n), "cost": 900 if n % 2 else 1} for n in range(2000)]
    for seed in range(4):
        study = score_study(items, stop=Stop(max_trials=30, width=0.01), seed=seed)
        result = play(study, lambda trial: trial.id % 2).result()
        halves = [
            [r.outcome.score for r in study.records if int(r.trial.item.id) % 2 == costly]
            for costly in (0, 1)
        ]
        stratified = 2 * 1.96 * np.sqrt(sum(np.var(each) / len(each) for each in halves)) / 2
        assert result.width > max(0.95 * stratified, 0.4)  # 30 even draws give 0.34


def hashed(rows, ids=None):
    """The rows with a long hash of each item's content, and perhaps under other ids."""
    return [
        row
        | {"item_hash": hashlib.sha256(row["task_id"].encode()).hexdigest()}
        | ({"task_id": ids[row["task_id"]]} if ids else {})
        for row in rows
    ]


@pytest.mark.parametrize("gate", [{}, {"baseline": "v13", "margin": 0.2}])
def test_a_shuffled_history_is_matched_by_content(bench, gate):
    shuffled = dict(zip(bench.ids, reversed(bench.ids), strict=True))
    plain, moved = (
        play(score_study(items, history, Stop(max_trials=15), **gate), bench.subject).result()
        for items, history in (
            (bench.items, bench.history),
            (hashed(bench.items), hashed(bench.history, shuffled)),
        )
    )
    assert (moved.low, moved.high) == pytest.approx((plain.low, plain.high))
    assert "matched by content" in moved.summary.notes[-1]


def test_a_log_as_the_items_refuses_a_baseline_with_other_questions(bench):
    log = [row for row in bench.history if row["agent"] == "v13"]
    other = [row | {"item_hash": f"other {row['task_id']}"} for row in log]
    with pytest.raises(InputError, match="other questions"):
        score_study(hashed(log), baseline=other, margin=0.05)


@pytest.mark.parametrize(
    ("interval", "margin"), [("design", None), ("design", 0.05), ("model", None)]
)
def test_naming_a_baseline_leaves_the_subjects_own_score(bench, interval, margin):
    items = [item | {"cost": 1 + n % 7} for n, item in enumerate(bench.items)]
    alone, gated = (
        play(
            score_study(items, bench.history, Stop(max_cost=60), interval, **gate), bench.subject
        ).result()
        for gate in ({}, {"baseline": "v13", "margin": margin})
    )
    assert gated.trials == alone.trials and gated.summary.score == alone.summary.score


def test_a_spec_gives_weights_and_groups(tmp_path):
    rows = "task_id,points,part", "a,3,x", "b,1,x", "c,5,y"
    (tmp_path / "items.csv").write_text("\n".join(rows))
    spec = tmp_path / "score.toml"
    spec.write_text('[score]\nitems = "items.csv"\nweight = "points"\nby = "part"\n')
    result = play(setups(load_spec(spec))[0].study(), lambda trial: trial.item.id != "b").result()
    assert result.value == pytest.approx((3 / 4 + 1) / 2)
    groups = {group.name: group.value for group in result.summary.groups}
    assert groups == pytest.approx({"x": 0.75, "y": 1})


def test_only_a_stop_on_width_widens_the_interval(bench):
    def run(stop):
        return play(score_study(bench.items, bench.history, stop), bench.subject).result()

    stopped = run(Stop(width=0.2))
    fixed, unmet = (run(Stop(max_trials=stopped.trials, width=width)) for width in (None, 0.01))
    assert stopped.value == fixed.value and fixed.width == unmet.width < stopped.width <= 0.2


@pytest.mark.slow
def test_a_model_based_study_does_not_stop_before_it_tries_the_surest_items(shared_data):
    for seed, agent in enumerate(cases(SWE)[:32]):
        case = CHANGES["fails the easiest 15%"](agent, np.random.default_rng(seed))
        result = case.recording.play(case.study(Stop(width=0.2), seed, "model"), 1)
        assert result.low - 0.02 < case.recording.score < result.high
