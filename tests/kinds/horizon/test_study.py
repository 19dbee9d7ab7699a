import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from adaptive import InputError, Item, JournalError, Outcome, Pool, Stop, horizon_study, plan
from adaptive.horizon import fit_horizons
from adaptive.readers import read_runs
from adaptive.report.answer import answer, study_view
from adaptive.report.export import trial_rows
from adaptive.simulate.recording import Recording
from benchmarks.suite.cases import Case, published, resampled, synthetic
from benchmarks.suite.departures import DEPARTURES
from benchmarks.suite.histories import WRONG, treacherous

TASKS = [
    {"task_id": f"t{n}", "task_family": f"f{n % 7 % 4}", "human_minutes": 2 ** (n / 6)}
    for n in range(60)
]


def agent_runs(name, horizon, seed, repeats=1):
    rng = np.random.default_rng(seed)
    return [
        {
            **task,
            "alias": name,
            "score_binarized": int(
                rng.random() < expit(horizon - math.log2(task["human_minutes"]))
            ),
            "total_tokens": 100 * task["human_minutes"],
        }
        for task in TASKS * repeats
    ]


HISTORY = [run for n in range(3) for run in agent_runs(f"old{n}", 3 + n, n)]
NEW = agent_runs("new", 6, 9)
FULL_COST = sum(run["total_tokens"] for run in NEW)


def recorded(runs, history=None):
    return Case("", Recording(runs, "horizon"), history)


def play(study, runs=NEW, limit=math.inf):
    told = [record.trial.item.id for record in study.records]
    while len(told) < limit and (trial := study.ask()):
        run = [r for r in runs if r["task_id"] == trial.item.id][told.count(trial.item.id)]
        told.append(trial.item.id)
        study.tell(trial, run["score_binarized"], cost=run["total_tokens"])
    return told


@pytest.mark.slow
@settings(max_examples=3)
@given(
    seed=st.integers(0, 99),
    weighting=st.sampled_from(["invsqrt", "equal", "none"]),
    level=st.sampled_from([0.5, 0.8]),
    repeats=st.integers(1, 2),
    spoil=st.sampled_from(WRONG),
)
def test_a_full_run_equals_metrs_fit_whatever_the_history(seed, weighting, level, repeats, spoil):
    runs = agent_runs("new", 5, seed, repeats)
    history = spoil(read_runs(HISTORY), np.random.default_rng(seed))
    study = horizon_study(TASKS, history, level=level, runs=repeats, weighting=weighting)
    play(study, runs)
    result = study.result()
    expected = fit_horizons(runs, weighting=weighting, draws=0).agents[0].horizons[level].minutes
    assert (result.low, result.threshold, result.high) == pytest.approx([expected] * 3, rel=1e-7)
    assert (result.stop_reason, result.trials) == ("exhausted", len(runs))


def test_the_wider_interval_of_a_full_run_is_metrs_bootstrap():
    study = horizon_study(TASKS)
    play(study)
    details, p50 = study.result().summary, fit_horizons(NEW).agents[0].p50
    ours = details.similar_tasks_low, details.similar_tasks_high
    assert np.log2(ours) == pytest.approx(np.log2([p50.low, p50.high]), abs=0.25)
    assert "tasks like these" in answer(study, study.result())


def test_continuous_scores_give_the_curve_that_made_them():
    study = horizon_study(TASKS)
    while trial := study.ask():
        study.tell(trial, expit(-0.6 * (math.log2(trial.context["minutes"]) - 8)))
    assert study.result().threshold == pytest.approx(256, rel=1e-3)
    assert study.predict({"minutes": 64}).p == pytest.approx(expit(1.2), abs=1e-3)


@pytest.mark.parametrize("unit", [1, 1e-6])
def test_the_budget_is_spent_and_kept_in_any_unit(unit):
    budget = 0.15 * FULL_COST * unit
    study = horizon_study(TASKS, HISTORY, Stop(max_cost=budget))
    play(study, [{**run, "total_tokens": run["total_tokens"] * unit} for run in NEW])
    result = study.result()
    assert result.stop_reason == "budget"
    assert 0.85 * budget < result.cost < 1.05 * budget
    assert result.summary.full_cost == pytest.approx(FULL_COST * unit, rel=0.4)
    assert result.summary.similar_tasks_low <= result.low < result.threshold < result.high


def test_a_resume_may_change_the_history_but_not_the_suite(tmp_path):
    journal = tmp_path / "run.db"
    with horizon_study(TASKS, journal=journal) as study:
        play(study, limit=5)
    with horizon_study(TASKS, HISTORY, journal=journal) as study:
        assert study.result().trials == 5
    with pytest.raises(JournalError, match="weighting"):
        horizon_study(TASKS, journal=journal, weighting="equal")


def test_tasks_that_keep_failing_leave_the_suite():
    broken, study = {"t30", "t31", "t59"}, horizon_study(TASKS, HISTORY)
    scores = {run["task_id"]: run["score_binarized"] for run in NEW}
    while trial := study.ask():
        name = trial.item.id
        study.tell(trial, Outcome(error="no sandbox") if name in broken else scores[name])
    rest = fit_horizons([run for run in NEW if run["task_id"] not in broken], draws=0)
    result = study.result()
    assert result.threshold == pytest.approx(rest.agents[0].p50.minutes)
    assert set(result.summary.set_aside) == broken


def test_a_suite_of_nothing_but_errors_has_no_estimate():
    study = horizon_study(TASKS[:3], stop=Stop(width=1))
    while trial := study.ask():
        study.tell(trial, Outcome(error="down"))
    result = study.result()
    assert (result.threshold, result.high, result.stop_reason) == (None, math.inf, "exhausted")


@pytest.mark.slow
@pytest.mark.parametrize("passes", [True, False])
def test_an_agent_that_passes_or_fails_everything_gets_a_bound(passes):
    study = horizon_study(TASKS, HISTORY, Stop(width=1))
    while trial := study.ask():
        study.tell(trial, passes, cost=1)
    result = study.result()
    bound = fit_horizons([{**run, "score_binarized": passes} for run in NEW]).agents[0].p50
    assert (result.threshold, result.stop_reason) == (None, "out_of_range")
    assert (result.low, result.high) == pytest.approx((bound.low, bound.high))
    assert "horizon" in [check.name for check in result.health if not check.ok]
    assert "not found" in answer(study, result)
    assert study_view(study, result).figure.made().panels


@pytest.mark.parametrize("pending", [1, 6])
def test_a_width_is_reached_for_less_than_a_full_run(pending):
    attempt = recorded(read_runs(NEW)).attempt(Stop(width=1.5), 0, pending)
    assert attempt.width <= 1.5
    assert attempt.spent < 0.7


@pytest.mark.slow
@pytest.mark.parametrize(("bar", "decision"), [(4, "above"), (800, "below")])
def test_a_clear_question_is_answered_early(bar, decision):
    study = horizon_study(TASKS, stop=Stop(above=bar))
    play(study)
    result = study.result()
    assert (result.stop_reason, result.decision) == ("decided", decision)
    assert result.cost < 0.6 * FULL_COST


@pytest.mark.parametrize(
    ("ratio", "decision"),
    [(1 - 1e-9, "above"), (1, "above"), (1 + 1e-9, "above"), (1.001, "below")],
)
def test_rounding_does_not_decide_a_full_run_at_the_bar(ratio, decision):
    runs = NEW[::5]
    bar = ratio * 2 ** Recording(read_runs(runs), "horizon").truth
    study = horizon_study(TASKS[::5], stop=Stop(above=bar))
    play(study, runs)
    assert (study.result().trials, study.result().decision) == (len(runs), decision)


@pytest.mark.slow
@pytest.mark.parametrize(("score", "bar"), [(1, 20_000), (1, 600), (0, 0.01), (0, 1.5)])
def test_part_of_a_run_claims_no_more_than_the_full_runs_bound(score, bar):
    runs = [run | {"score_binarized": score} for run in NEW]
    study = horizon_study(TASKS, stop=Stop(above=bar))
    play(study, runs, len(runs) - 3)
    early = study.result()
    play(study, runs)
    full = study.result()
    assert early.low <= full.low < bar < full.high <= early.high
    assert (early.decision, full.decision) == ("undecided", "undecided")


@pytest.mark.slow
def test_intervals_hold_on_synthetic_suites_with_wrong_history():
    rng = np.random.default_rng(0)
    attempts = [
        case._replace(history=WRONG[seed % len(WRONG)](case.history, rng)).attempt(0.1, seed)
        for seed, case in enumerate(synthetic(5))
    ]
    assert np.mean([attempt.covered for attempt in attempts]) >= 0.9
    assert np.median([attempt.width for attempt in attempts]) < 4.5


def test_a_refuted_history_is_dropped_and_reported():
    reversed_history = [{**run, "score_binarized": 1 - run["score_binarized"]} for run in HISTORY]
    study = horizon_study(TASKS, reversed_history)
    play(study, limit=30)
    result = study.result()
    assert result.summary.history_weight == 0
    assert [check.name for check in result.health if not check.ok] == ["history"]
    assert result.low < 2 ** recorded(read_runs(NEW)).recording.truth < result.high


def test_a_historys_weight_is_said_to_be_on_the_tasks_that_it_has():
    study = horizon_study(TASKS, [run for run in HISTORY if run["task_id"] == "t0"])
    play(study, limit=5)
    (check,) = (each for each in study.result().health if each.name == "history")
    assert "1 of the 60 tasks" in check.message and "weight on those" in check.message


def test_the_curves_band_holds_the_level_across_the_horizons_interval():
    study = horizon_study(TASKS, HISTORY)
    play(study, limit=25)
    result = study.result()
    for minutes in (1.05 * result.low, result.high / 1.05):
        band = study.predict({result.axis: minutes})
        assert band.low < 0.5 < band.high


@pytest.mark.slow
def test_a_history_that_is_wrong_only_about_the_long_tasks_does_not_mislead(shared_data):
    cases = resampled(published(shared_data, "human"), 4)
    attempts = [
        case._replace(history=treacherous(case.history, None)).attempt(0.1, seed)
        for seed, case in enumerate(cases)
    ]
    assert np.mean([attempt.covered for attempt in attempts]) > 0.9


@pytest.mark.parametrize("history", [[], [{**HISTORY[0], "task_id": "elsewhere"}]])
def test_history_of_other_tasks_is_reported_and_changes_nothing(history):
    study, alone = horizon_study(TASKS, history), horizon_study(TASKS)
    assert play(study, limit=8) == play(alone, limit=8)
    assert [check.ok for check in study.result().health] == [False]


def test_history_needs_no_lengths_and_may_use_other_names():
    tasks = [
        {"name": t["task_id"], "family": t["task_family"], "est": t["human_minutes"]} for t in TASKS
    ]
    history = [
        {
            "alias": r["alias"],
            "name": r["task_id"],
            "score": r["score_binarized"],
            "cost": r["total_tokens"],
        }
        for r in HISTORY
    ]
    study = horizon_study(tasks, history, columns={"task": "name", "minutes": "est"})
    assert play(study, limit=8) == play(horizon_study(TASKS, HISTORY), limit=8)


def test_a_rename_may_be_for_the_history_alone():
    history = [{"alias": r["alias"], "id": r["task_id"], "ok": r["score_binarized"]} for r in NEW]
    (agent,) = horizon_study(TASKS, history[::-1], columns={"score": "ok"}).design.aim.history
    assert agent.scores == tuple(run["score_binarized"] for run in NEW)
    with pytest.raises(InputError, match="did you mean 'ok'"):
        horizon_study(TASKS, history, columns={"score": "okk"})


def test_what_the_tables_lack_is_reported():
    tasks = [{"task_id": t["task_id"], "minutes": t["human_minutes"]} for t in TASKS]
    study = horizon_study(tasks, [{**HISTORY[0], "score_binarized": ""}, *HISTORY[1:]])
    (message,) = [check.message for check in study.result().health if check.name == "tables"]
    assert "no task_family" in message
    assert "left out 1 of 180 rows" in message


def test_a_task_starts_only_if_its_failure_fits_the_budget():
    def costed(runs):
        return [{**run, "total_tokens": 10 if run["score_binarized"] else 1000} for run in runs]

    study = horizon_study(TASKS, costed(HISTORY), Stop(max_cost=6500))
    play(study, costed(NEW))
    assert 5000 < study.result().cost <= 6500


def test_uncertain_costs_do_not_stop_a_study_with_its_budget_unspent():
    case = list(synthetic(24))[-1]  # its first run makes every other look enormous
    assert case._replace(history=None).attempt(0.05, 21).spent > 0.04


def test_a_flat_fee_is_learned_at_once():
    study = horizon_study(TASKS, stop=Stop(max_cost=20))
    play(study, [{**run, "total_tokens": 1} for run in NEW])
    result = study.result()
    assert (result.trials, result.summary.full_cost) == (20, pytest.approx(60))


def test_a_finished_study_serves_as_history(tmp_path):
    with horizon_study(TASKS, None, Stop(max_trials=12), journal=tmp_path / "v1.db") as first:
        ran = play(first)
    later = horizon_study(TASKS, [HISTORY, tmp_path / "v1.db", first])
    agents = {agent.name: agent for agent in later.design.aim.history}
    assert list(agents) == ["old0", "old1", "old2", "v1", "v1 (study)"]
    assert [TASKS[task]["task_id"] for task in agents["v1"].tasks] == sorted(
        ran, key=lambda name: int(name[1:])
    )
    assert sum(agents["v1"].costs) == pytest.approx(first.result().cost)
    with pytest.raises(InputError, match="own journal"):
        horizon_study(TASKS, tmp_path / "v1.db", journal=tmp_path / "v1.db")


def test_an_export_is_fitted_only_once_the_suite_is_complete():
    study = horizon_study(TASKS)
    play(study, limit=20)
    with pytest.raises(InputError, match="a study chose the runs of new"):
        fit_horizons(trial_rows({"new": study}), draws=0)
    play(study)
    (fit,) = fit_horizons(trial_rows({"new": study}), draws=0).agents
    assert fit.p50.minutes == pytest.approx(study.result().threshold)


def test_an_agent_that_passes_the_costliest_tasks_is_covered():
    rng = np.random.default_rng(0)
    turned = recorded(
        DEPARTURES["passes-costliest-eighth"](read_runs(NEW), rng), read_runs(HISTORY)
    )
    assert turned.recording.truth > recorded(read_runs(NEW)).recording.truth + 1
    assert turned.attempt(0.2, 0).covered


@pytest.mark.slow
def test_luck_is_the_variance_between_full_runs():
    study = horizon_study(TASKS, HISTORY)
    play(study)
    again = [recorded(read_runs(agent_runs("new", 6, seed))).recording.truth for seed in range(40)]
    assert math.sqrt(study.measure.luck()) == pytest.approx(np.std(again), rel=0.4)


@pytest.mark.slow
def test_a_plan_uses_the_history_and_its_costs():
    study = horizon_study(TASKS, HISTORY, Stop(max_cost=0.1 * FULL_COST))
    (forecast,) = plan(study, threshold=64, repeats=3)
    play(study)
    result = study.result()
    assert forecast.trials.median == pytest.approx(result.trials, rel=0.3)
    assert forecast.cost.median == pytest.approx(0.1 * FULL_COST, rel=0.15)
    with pytest.raises(InputError, match="history with costs"):
        plan(horizon_study(TASKS, stop=Stop(max_cost=5)))


def test_the_interval_has_room_for_a_slip_on_a_sure_task():
    study = horizon_study(TASKS)
    for run in NEW[1:]:
        study.add({"minutes": run["human_minutes"]}, run["score_binarized"], item=run["task_id"])
    slipped = fit_horizons([{**NEW[0], "score_binarized": 0}, *NEW[1:]], draws=0).agents[0].p50
    assert study.result().low < slipped.minutes < study.result().threshold


def test_declared_costs_keep_the_first_trials_within_the_budget():
    tasks = [{**task, "cost": task["human_minutes"]} for task in TASKS]
    study = horizon_study(tasks, stop=Stop(max_cost=40))
    asked = list(iter(study.ask, None))
    assert len(asked) > 3
    assert sum(trial.item.cost for trial in asked) <= 40


def test_added_trials_count_only_with_their_task():
    study = horizon_study(TASKS)
    study.add({"minutes": 1}, True, item="t0")
    study.add({"minutes": 3}, True)
    result = study.result()
    assert result.summary.tasks_run == 1
    assert [check.name for check in result.health] == ["added trials"]
    assert study_view(study, result).figure.made().panels


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tasks": TASKS[:1]}, "two different lengths"),
        ({"runs": 0}, "whole number"),
        ({"runs": 10**6}, "at most"),
        ({"strategy": "staircase"}, "no strategy"),
        ({"stop": Stop(above=-1)}, "above 0"),
        ({"tasks": Pool(items=[Item("a", {"x": 1, "y": 2})])}, "one context value"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        horizon_study(**{"tasks": TASKS, **options})


@pytest.mark.slow
def test_a_published_horizon_is_reproduced(shared_data):
    runs = read_runs(shared_data / "cyber-horizons" / "runs_human.csv")
    recording = Recording(runs.of("Opus 4.6"), "horizon")
    assert 2**recording.truth == pytest.approx(190.245, rel=1e-3)
    history = replace(runs.of("o3"), cost=np.full(len(runs.of("o3")), np.nan))
    assert abs(Case("", recording, history).attempt(1, 0).error) < 1e-6


def test_with_no_history_a_family_of_long_tasks_is_tried_before_it_sets_the_upper_bound():
    minutes = 2 ** np.linspace(0, 10, 100)
    tasks = [
        {"task_id": str(n), "minutes": length, "family": "long" if n >= 82 else f"f{n % 4}"}
        for n, length in enumerate(minutes)
    ]
    study = horizon_study(tasks, stop=Stop(max_cost=0.1 * minutes.sum()))
    while (trial := study.ask()) is not None:
        length = minutes[int(trial.item.id)]
        study.tell(trial, length < 8, cost=length)
    assert any(record.trial.item.family == "long" for record in study.records)
    assert study.result().low < 8 < study.result().high < 32


def test_a_historys_families_and_dates_are_not_read():
    tasks = [{"task_id": n, "minutes": 2**n} for n in range(4)]
    history = [
        {"agent": agent, "task_id": n, "score": int(n < 2), "family": agent, "release_date": "soon"}
        for agent in "ab"
        for n in range(4)
    ]
    assert len(horizon_study(tasks, history).design.aim.history) == 2
