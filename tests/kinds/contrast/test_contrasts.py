import math
from random import Random

import numpy as np
import pytest

from adaptive import (
    Axis,
    Identity,
    InputError,
    Item,
    JournalError,
    Pool,
    Stop,
    Study,
    horizon_study,
)
from adaptive.kinds.contrast.compare import Comparison
from adaptive.kinds.elicitation.elicit import Elicitation
from adaptive.readers import read_table
from adaptive.subjects import Simulated
from adaptive.subjects.replay import RECORDINGS
from adaptive.validity import compare, elicit, run_comparison, run_elicitation

X = Axis(name="x", low=1, high=1024, scale="log")
TASKS = Axis(name="task", levels=("sums", "dates"))
ADDITION = RECORDINGS / "addition_360m.csv"
CROSSED = {"by": "prompt_variant", "axis": "digits", "where": {"design": "crossed", "operands": 2}}


def finished(threshold, seed, axis=X, trials=150, **settings):
    study, rng = Study([axis], Stop(max_trials=trials), seed=seed, **settings), Random(seed)
    while (trial := study.ask()) is not None:
        study.tell(trial, rng.random() < 1 / (1 + (trial.context["x"] / threshold) ** 2))
    return study


@pytest.mark.slow
def test_two_journals_give_the_ratio_with_their_errors_combined(tmp_path):
    one = finished(64, 1, journal=tmp_path / "big.db").result()
    two = finished(16, 2, journal=tmp_path / "small.db").result()
    found = compare(tmp_path / "big.db", tmp_path / "small.db")
    assert [arm.name for arm in found.arms] == ["big", "small"]
    assert found.ratio == pytest.approx(one.threshold / two.threshold)
    arms = [np.diff(np.log2([each.low, each.threshold, each.high])) for each in (one, two)]
    assert found.high - found.low == pytest.approx(np.hypot(arms[0], arms[1][::-1]).sum(), rel=0.05)
    wider = compare(tmp_path / "big.db", tmp_path / "small.db", sequential=True)
    assert wider.low < found.low < found.high < wider.high
    curves = compare(tmp_path / "big.db", tmp_path / "small.db", quantity="curve")
    assert curves.low < 0.6 < curves.high  # 1 / (1 + 1/4) − 1 / (1 + 4), at x = 32
    with pytest.raises(InputError, match="did not meet the same items"):
        compare(tmp_path / "big.db", tmp_path / "small.db", quantity="rate")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"identity": Identity(task={"kind": "lookup"})}, "task.kind"),
        ({"identity": Identity(scorer={"extract": "last"})}, "scorer.extract"),
        ({"level": 0.8}, "level"),
        ({"axis": X.model_copy(update={"unit": "hours"})}, "unit"),
    ],
)
def test_other_frames_or_metrics_need_the_flag(change, named):
    studies = finished(32, 1, trials=20), finished(32, 2, trials=20, **change)
    with pytest.raises(InputError, match=f"{named}.*allow-different-frames"):
        compare(*studies)
    found = compare(*studies, allow_different_frames=True)
    assert any(named in check.message and not check.ok for check in found.checks)


def test_an_ablation_may_change_the_task_and_not_the_metric():
    plain = finished(32, 1, trials=20)
    compare(
        plain, finished(32, 2, trials=20, identity=Identity(task={"cue": 0})), question="ablation"
    )
    with pytest.raises(InputError, match="level"):
        compare(plain, finished(32, 2, trials=20, level=0.8), question="ablation")


def test_a_running_study_makes_the_interval_sequential():
    running = Study([X], seed=5)
    running.tell(running.ask(), True)
    assert compare(finished(32, 1, trials=20), running).sequential


@pytest.mark.slow
def test_the_recorded_wordings_agree_with_a_logistic_fit_clustered_by_item():
    api = pytest.importorskip("statsmodels.api")
    rows = [
        row
        for row in read_table(ADDITION).records()
        if (row["design"], int(row["operands"])) == ("crossed", 2)
        and row["prompt_variant"] in ("calculate", "add_words")
    ]
    first = np.array([row["prompt_variant"] == "calculate" for row in rows], float)
    digits = np.array([float(row["digits"]) for row in rows])
    columns = np.column_stack([first, first * digits, 1 - first, (1 - first) * digits])
    groups = np.unique([row["item"] for row in rows], return_inverse=True)[1]
    fit = api.Logit([float(row["correct"]) for row in rows], columns).fit(
        disp=0, cov_type="cluster", cov_kwds={"groups": groups}
    )
    a, b, c, d = fit.params
    gradient = np.array([-1 / b, a / b**2, 1 / d, -c / d**2])
    width = 2 * 1.96 * math.sqrt(gradient @ fit.cov_params() @ gradient)
    found = compare(ADDITION, arms=["calculate", "add_words"], **CROSSED)
    assert found.difference == pytest.approx(c / d - a / b, abs=0.2)
    # Ours is wider, since it also allows for plateaus, floors and steps, which the peer rules out.
    assert 0.9 * width < found.high - found.low < 2.7 * width


def test_repeats_of_an_item_are_not_new_items():
    rows = [
        {"arm": a, "item": n, "score": (n + (a == "x")) % 3 > 0} for a in "xy" for n in range(30)
    ]
    once, often = compare(rows, by="arm"), compare(rows * 10, by="arm")
    assert (often.low, often.high) == (once.low, once.high)


def test_contamination_asks_known_items_and_their_fresh_twins():
    known = Pool(items=[Item(f"q{n}", {"x": 2.0 ** (n % 10)}) for n in range(200)])
    seen = []

    def model(trial):
        seen.append(trial)
        return trial.item is not None or trial.context["x"] < 20

    arms, settings = {"known": model, "fresh": model}, {"axes": [X], "pool": {"known": known}}
    with pytest.raises(InputError, match="allow-different-frames"):
        run_comparison(arms, **settings)
    found = run_comparison(arms, quantity="rate", question="contamination", **settings)
    assert "as contamination would have it" in found.summary
    assert all(list(trial.context) == ["x"] for trial in seen)  # no arm is told which it is
    assert Comparison.model_validate_json(found.model_dump_json()) == found


def test_reactivity_is_bounded():
    def model(trial):
        return trial.seed % 2 == 0

    found = run_comparison({"signs": model, "plain": model}, question="reactivity", margin=0.1)
    assert (found.verdict, found.bound < 0.1) == ("equivalent", True)
    assert "at most" in found.summary


def test_a_resume_refuses_another_subject_and_takes_another_margin(tmp_path):
    def run(threshold, margin):
        arms = {
            "a": Simulated(threshold=32, scale="log"),
            "b": Simulated(threshold=threshold, scale="log"),
        }
        stop = Stop(max_trials=20)
        return run_comparison(arms, axes=[X], margin=margin, stop=stop, journal=tmp_path / "a.db")

    assert run(16, 0.5).identities[1].subject["threshold"] == 16
    assert run(16, 0.25).cost == 20
    with pytest.raises(JournalError, match="threshold"):
        run(8, 0.5)


@pytest.mark.parametrize("pooled", [False, True])
def test_two_specialists_and_users_who_choose_rightly(pooled):
    def specialist(task):
        return lambda trial: (trial.item.id if pooled else trial.context["task"]) == task

    tasks = (
        {"pool": Pool(items=[Item(t, {}) for t in TASKS.levels])} if pooled else {"axes": [TASKS]}
    )
    found = run_elicitation(
        {"for sums": specialist("sums"), "for dates": specialist("dates")},
        usage=[{"elicitation": f"for {task}", "task": task} for task in TASKS.levels],
        stop=Stop(max_trials=101),
        **tasks,
    )
    assert (found.uniform.rate, found.adaptive.rate, found.propensity.rate) == (0.5, 1, 1)
    assert [gap.rate for gap in found.gaps.values()] == [0.5, 0.5, 0]
    assert Elicitation.model_validate_json(found.model_dump_json()) == found


def test_propensity_follows_the_joint_mix_in_a_table():
    rows = [{"prompt": p, "task": t, "score": p == t} for p in "ab" for t in "ab"] * 6
    usage = {"prompt": ["a", "a", "b"], "task": ["a", "b", "b"], "count": [7, 2, 1]}
    found = elicit(rows, task="task", usage=usage)
    assert (found.uniform.rate, found.adaptive.rate) == (0.5, 1)
    assert found.propensity.rate == pytest.approx(0.8)
    assert "task_mix" in [check.name for check in found.checks]
    weighted = elicit(rows, task="task", usage=usage, task_weights="usage")
    assert (weighted.winner, weighted.uniform.rate) == ("a", pytest.approx(0.7))


@pytest.mark.slow
def test_a_table_is_split_by_item_so_that_luck_on_items_is_not_scored():
    found = []
    for seed in range(25):
        luck = np.random.default_rng(seed).random((20, 24)) < 0.4
        rows = [{"prompt": p, "item": i, "score": bool(s)} for (p, i), s in np.ndenumerate(luck)]
        found.append(elicit(rows * 2, seed=seed).uniform.rate)
    assert np.mean(found) == pytest.approx(0.4, abs=0.07)  # the best raw score is about 0.59


def test_the_recorded_winner_beats_an_even_mix_of_wordings():
    usage = [row for row in read_table(ADDITION).records() if int(row["operands"]) == 2]
    found = elicit(ADDITION, usage=[row for row in usage if row["design"] == "crossed"], **CROSSED)
    assert found.winner in ("calculate", "equals")
    assert found.propensity.threshold_low < 3.2 < found.propensity.threshold_high
    assert found.propensity.rate < found.uniform.rate


@pytest.mark.parametrize(
    ("usage", "words"),
    [
        ([{"elicitation": "plan", "task": "sums"}], "did you mean 'plain'"),
        ([{"elicitation": "plain", "task": "sum"}], "did you mean 'sums'"),
        ([{"elicitation": "plain", "task": "sums", "count": 0}], "is 0"),
    ],
)
def test_a_bad_usage_log_is_refused_before_the_journal_exists(tmp_path, usage, words):
    with pytest.raises(InputError, match=words):
        run_elicitation(
            {"plain": bool},
            axes=[TASKS],
            usage=usage,
            stop=Stop(max_trials=9),
            journal=tmp_path / "a.db",
        )
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("trials", [30, 60])
def test_horizons_of_one_suite_compare_part_run_or_whole(trials):
    tasks = [{"task_id": n, "task_family": n % 7, "human_minutes": 2 ** (n / 6)} for n in range(60)]
    studies = []
    for horizon in (128, 8):
        study, rng = horizon_study(tasks, stop=Stop(max_trials=trials)), Random(horizon)
        while (trial := study.ask()) is not None:
            minutes = next(iter(trial.context.values()))
            study.tell(trial, rng.random() < 1 / (1 + (minutes / horizon) ** 1.5))
        studies.append(study)
    one, two = (study.result() for study in studies)
    found = compare(*studies)
    assert found.ratio == pytest.approx(one.threshold / two.threshold, rel=0.1)
    assert found.high - found.low == pytest.approx(math.hypot(one.width, two.width), 0.2, 1e-6)
