import csv
import json
from collections import defaultdict
from gzip import open as gzip_open
from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit
from typer.testing import CliRunner

from adaptive import Axis, InputError, Stop, Study
from adaptive.cli.main import build
from adaptive.evidence.attempts.estimate import bounded_mean
from adaptive.horizon import fit_horizons
from adaptive.validity import build_argument, measure_attempts

OUTCOMES = st.lists(st.lists(st.booleans(), min_size=1, max_size=6), min_size=1, max_size=8)


def rows(tasks, **columns):
    return [
        {"task_id": f"t{t}", "score": int(score), **{k: own[t] for k, own in columns.items()}}
        for t, scores in enumerate(tasks)
        for score in scores
    ]


def failed(found):
    return {check.name for check in found.checks if not check.ok}


@settings(max_examples=10, deadline=None)
@given(OUTCOMES)
def test_it_is_the_mean_over_every_choice_of_k_attempts_and_keeps_its_order(tasks):
    found = measure_attempts(rows(tasks), [1, 2, 3, 7, 1000]).attempts
    for point in found:
        assert point.extrapolated == (point.k > min(map(len, tasks)))
        assert 0 <= point.any_low <= point.any <= point.any_high <= 1
        assert 0 <= point.all_low <= point.all <= point.all_high <= 1
        for name, rule in (("any", any), ("all", all)) if not point.extrapolated else ():
            each = [np.mean([rule(c) for c in combinations(own, point.k)]) for own in tasks]
            assert getattr(point, name) == pytest.approx(np.mean(each))
    assert min(np.diff([point.any for point in found])) > -1e-9
    assert max(np.diff([point.all for point in found])) < 1e-9


@pytest.mark.parametrize("passes", [0, 1, 12, 30])
def test_on_passes_and_fails_the_interval_is_clopper_and_pearsons(passes):
    found = bounded_mean(1.0 * (np.arange(30) < passes), np.arange(30), 0.025)
    assert (found.low, found.high) == pytest.approx(
        tuple(stats.binomtest(passes, 30).proportion_ci())
    )


def test_families_that_differ_widen_the_interval():
    tasks, family = [[t < 30] * 3 for t in range(60)], [f"f{t // 10}" for t in range(60)]
    alone, grouped = (
        measure_attempts(rows(tasks, **more), 2).attempts[0] for more in ({}, {"family": family})
    )
    assert grouped.any == alone.any
    assert (grouped.any_low, grouped.any_high) == pytest.approx(
        stats.binomtest(3, 6).proportion_ci()
    )


def test_tasks_never_solved_get_a_bound_and_may_yet_be_solved():
    found = measure_attempts(rows([[0] * 5] * 40), [5, 200])
    assert found.unsolved[0].high == pytest.approx(1 - 0.025 ** (1 / 5))
    assert found.attempts[0].any == 0
    assert found.attempts[1].any_high > 1 - (1 - 0.01) ** 200  # 1% gives these data 13% of the time
    assert "extrapolated" in failed(found)


def test_one_task_with_few_attempts_costs_only_its_own_weight():
    tasks = [[t % 3 == 0] * 5 for t in range(80)]
    whole, short = (measure_attempts(rows(t), 5).attempts[0] for t in (tasks, [*tasks, [0]]))
    assert (short.short_tasks, short.extrapolated) == (1, True)
    assert short.any_high < whole.any_high + 1 / 80


def test_attempts_that_end_at_the_first_success_are_named():
    tasks = [[0] * (t % 4) + [1] for t in range(30)] + [[0] * 5] * 10
    assert "stopped_early" in failed(measure_attempts(rows(tasks)))
    assert "stopped_early" not in failed(measure_attempts(rows([[1, 0, 0]] * 30 + [[0]] * 20)))


def along_an_axis(spread):
    rng = np.random.default_rng(3)
    x = rng.integers(0, 15, 800)
    rate = expit(7 - x + (1e3 * rng.logistic(size=800) + 1e3 * (7 - x) if spread else 0))
    return rows(rng.random((800, 4)) < rate[:, None], minutes=(2.0**x).tolist())


@pytest.mark.parametrize("spread", [False, True])
def test_thresholds_and_horizons_move_only_as_far_as_retries_help(spread):
    """Both mean curves are the same. With `spread`, each task is always or never solved."""
    table = along_an_axis(spread)
    near, far = measure_attempts(table, [3, 8], axis="minutes", scale="log").attempts
    for name, sign in (("any", 1), ("all", -1)):
        truth = [2 ** (7 - (not spread) * sign * np.log(2 ** (1 / k) - 1)) for k in (3, 8)]
        measured, beyond = (getattr(point, f"{name}_threshold") for point in (near, far))
        horizon = fit_horizons(table, draws=0, **{f"{name}_of": 3}).agents[0].p50.minutes
        assert np.log2([measured.threshold, horizon]) == pytest.approx(np.log2(truth[0]), abs=0.5)
        assert beyond.threshold is None
        assert beyond.low < truth[1] < beyond.high


@pytest.mark.parametrize(
    ("table", "k", "message"),
    [
        ([{"task_id": "a", "score": 0.5}], 1, "--pass-mark"),
        ([{"x": 1, "score": 1}], 1, "Name it with --item"),
        (rows([[1]]), 0, "whole number from 1"),
        (rows([[1]]), [2.5], "whole number from 1"),
        (rows([[1]]), range(1, 200), "at most 100"),
    ],
)
def test_bad_input_is_named(table, k, message):
    with pytest.raises(InputError, match=message):
        measure_attempts(table, k)


def test_a_journal_of_fresh_items_gives_bounds_along_its_own_axis():
    study = Study([Axis(name="x", low=0, high=10, direction="rising")], level=0.6)
    rng = np.random.default_rng(0)
    for x in rng.uniform(0, 10, 300).tolist():
        study.add({"x": x}, rng.random() < expit(x - 5))
    found = measure_attempts(study, [1, 3])
    once, thrice = found.attempts
    assert once.any_threshold.threshold == pytest.approx(study.result().threshold, abs=0.1)
    assert thrice.any_threshold.low < 5 + np.log(0.4 ** (-1 / 3) - 1) < once.any_threshold.low
    assert thrice.all_threshold.high > 5 - np.log(0.6 ** (-1 / 3) - 1) > once.all_threshold.high
    assert "no_repeats" in failed(found)


def test_a_horizon_needs_the_attempts_that_it_counts():
    with pytest.raises(InputError, match="no agent has 9 runs"):
        fit_horizons(along_an_axis(False), any_of=9)


def test_the_command_keeps_agents_apart_and_its_json_is_evidence(tmp_path):
    path, page = tmp_path / "runs.csv", tmp_path / "page.html"
    path.write_text("agent,task_id,score\na,t,1\na,t,0\n<b>,t,0\n<b>,t,0\n")
    flags = ["--k", "1", "--k", "2", "--json", "--report", str(page)]
    printed = CliRunner().invoke(build(), ["attempts", str(path), *flags]).stdout
    found = [(e["agent"], e["k"], e["any"], e["all"]) for e in json.loads(printed)["attempts"]]
    assert found == [("a", 1, 0.5, 0.5), ("a", 2, 1, 0), ("<b>", 1, 0, 0), ("<b>", 2, 0, 0)]
    assert "<b>" not in page.read_text()
    (evidence := tmp_path / "attempts.json").write_text(printed)
    argument = build_argument(Study([Axis(name="x", low=0, high=1)]), evidence=[evidence])
    states = {topic.name: topic.state for step in argument.steps for topic in step.topics}
    assert states["attempts"] == "concern"


def test_terminal_bench_matches_the_formula(shared_data):
    with gzip_open(shared_data / "terminal-bench" / "runs.csv.gz", "rt") as file:
        table = list(csv.DictReader(file))
    table = [row for row in table if row["agent"] == table[0]["agent"]]
    tasks = defaultdict(list)
    for row in table:
        tasks[row["task_id"]].append(int(row["score"]))
    (found,) = measure_attempts(table, 3).attempts
    each = [(comb(s.count(0), 3), comb(sum(s), 3), comb(len(s), 3)) for s in tasks.values()]
    assert found.any == pytest.approx(np.mean([1 - none / n for none, _, n in each]))
    assert found.all == pytest.approx(np.mean([every / n for _, every, n in each]))


def test_the_warning_says_where_the_measured_figures_end():
    found = measure_attempts({"task_id": list("aabbb"), "score": [1, 0, 0, 0, 1]}, k=[1, 10])
    (check,) = (check for check in found.checks if check.name == "extrapolated")
    assert "past k = 2 are extrapolated: 2 of 2 tasks had fewer than 10" in check.message


def test_rates_from_a_study_say_that_it_chose_the_tasks():
    study = Study([Axis(name="x", low=0, high=10)], Stop(max_trials=8))
    while trial := study.ask():
        study.tell(trial, trial.context["x"] < 9)
    assert "tasks that the study chose" in measure_attempts(study).notes[-1]
    assert "study" not in measure_attempts({"task_id": ["a"], "score": [1]}).notes[-1]
