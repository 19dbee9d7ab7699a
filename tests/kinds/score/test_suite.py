"""Several benchmarks in one score study."""

import numpy as np
import pytest

from adaptive import Outcome, Stop, Study, score_study
from adaptive.core.errors import InputError, JournalError
from adaptive.report.answer import answer, answer_tables
from adaptive.simulate import play
from adaptive.stats.pool import model_based, sampler
from adaptive.stats.pool.prior import learn
from adaptive.stats.pool.sample import ItemSample, Outlook, fit
from adaptive.tracking.changes import gate_report, summary_markdown

SIZES = {"big": 120, "small": 40}
ITEMS = [{"task_id": f"{b}/{n}", "benchmark": b} for b, size in SIZES.items() for n in range(size)]


def passes(item, big, small):
    """Whether a subject that passes so many items in ten passes this one."""
    name, _, number = item.partition("/")
    return int(number) % 10 < (big if name == "big" else small)


def suite(stop=None, big=5, small=7, **settings):
    def run(trial):
        cost = 1 if trial.item.group == "big" else 2
        return Outcome(score=passes(trial.item.id, big, small), cost=cost)

    study = score_study(ITEMS, None, stop, by="benchmark", **settings)
    play(study, run)
    return study


OLD = [{"task_id": item["task_id"], "score": passes(item["task_id"], 5, 7)} for item in ITEMS]


def test_the_table_has_each_benchmark_and_the_weighted_index():
    study = suite(Stop(max_trials=160), 7, 4, baseline=OLD, group_weights={"big": 3})
    (table,) = answer_tables(study, result := study.result())
    assert result.summary.score.value == pytest.approx((3 * 0.7 + 0.4) / 4)
    big, small = result.summary.groups
    assert (big.weight, big.cost, big.full_cost, small.cost) == pytest.approx((0.75, 120, 120, 80))
    assert (big.baseline, big.change.value, small.change.value) == pytest.approx((0.5, 0.2, -0.3))
    assert big.change.low < 0.15 < 0.25 < big.change.high  # a full run leaves its luck
    assert [(row[0], *row[-3:]) for row in table.rows] == [
        ("big", "120 of 120", "120", "0%"),
        ("small", "40 of 40", "80", "0%"),
        ("index", "160 of 160", "200", "0%"),
    ]


def test_a_light_benchmark_is_served_unless_the_index_alone_is_asked_for():
    def trials(focus):
        settings = {"group_weights": {"small": 0.02}, "focus": focus}
        studies = (suite(Stop(max_trials=20), seed=seed, **settings) for seed in range(5))
        return sum(study.result().summary.groups[1].trials for study in studies)

    assert trials("index") <= 6 and trials("all") >= 20  # about 2 and 33 of the 100 are expected


def test_a_budget_goes_to_the_cheaper_benchmark_without_a_history():
    study = score_study(ITEMS, None, Stop(max_cost=300), by="benchmark")
    price = {"big": 1, "small": 25}
    result = play(study, lambda trial: Outcome(score=trial.id % 2, cost=price[trial.item.group]))
    big, small = result.summary.groups
    assert big.trials > 2 * small.trials and small.full_cost > 3 * big.full_cost


def test_a_width_on_each_goes_on_from_a_width_on_the_index(tmp_path):
    def widest(focus):
        study = suite(Stop(width=0.35), focus=focus, journal=tmp_path / "suite.db")
        return max(group.high - group.low for group in study.result().summary.groups)

    assert widest("all") > 0.35 >= widest("each")


def test_an_earlier_suites_journal_gives_each_benchmarks_baseline(tmp_path):
    old = suite(Stop(max_trials=60), journal=tmp_path / "old.db").result().summary.groups
    new = suite(Stop(max_trials=60), 5, 1, baseline=tmp_path / "old.db", seed=1).result()
    big, small = new.summary.groups
    assert new.summary.score.value == pytest.approx((big.value + small.value) / 2)
    assert [big.baseline, small.baseline] == [group.value for group in old]
    assert big.change.low < 0 < big.change.high and small.change.low < -0.6 < small.change.high < 0


@pytest.mark.slow
@pytest.mark.parametrize("deterministic", [False, True])
@pytest.mark.parametrize("better", ["higher", "lower"])
def test_a_fall_that_the_index_hides_is_a_regression_of_each(better, deterministic):
    gate = {"baseline": OLD, "margin": 0.2, "better": better, "deterministic": deterministic}
    study = suite(None, 10, 2, focus="each", **gate)
    assert study.result().verdict == "regression"
    assert "on at least one benchmark" in answer(study, study.result())
    assert "| index |" in summary_markdown(study, gate_report(study), "")
    assert suite(None, 10, 2, **gate).result().verdict != "regression"


def test_an_equal_subject_passes_on_every_benchmark():
    result = suite(baseline=OLD, margin=0.25, focus="each").result()
    assert result.verdict == "pass" and result.trials < 160
    assert np.allclose([group.change.value for group in result.summary.groups], 0)


EXTRA = [{"task_id": f"extra/{n}", "benchmark": "extra"} for n in range(100)]


def grown(journal, stop, **settings):
    study = score_study(ITEMS + EXTRA, None, stop, by="benchmark", journal=journal, **settings)
    play(study, lambda trial: Outcome(score=trial.item.group != "extra", cost=1))
    return study


def test_an_added_benchmark_catches_up_while_the_others_keep_their_trials(tmp_path):
    before = suite(Stop(max_trials=60), journal=(journal := tmp_path / "suite.db")).result()
    waiting = grown(journal, Stop(max_trials=60), group_weights={"extra": 2}).result()
    assert waiting.high - waiting.low > 1 / 2  # nothing is known of half of the index

    after = grown(journal, Stop(max_trials=80), group_weights={"extra": 2}).result()
    big, extra, small = after.summary.groups
    assert [big.trials, small.trials, extra.trials] == [
        *(group.trials for group in before.summary.groups),
        20,
    ]
    assert after.low < (0.5 + 0.7 + 2 * 0) / 4 < after.high < after.low + 0.25
    assert Study.open(journal).result().summary == after.summary


@pytest.mark.slow
def test_draws_from_before_a_benchmark_was_added_decide_nothing_about_the_new_index(tmp_path):
    suite(Stop(max_trials=100), 10, 10, journal=(journal := tmp_path / "suite.db"))
    assert grown(journal, Stop(above=0.8)).result().decision == "below"


def test_other_weights_use_the_same_trials_but_are_another_baseline(tmp_path):
    before = suite(Stop(max_trials=60), 9, 2, journal=(journal := tmp_path / "suite.db")).result()
    weights = {"group_weights": {"small": 9}, "focus": "index"}
    after = suite(Stop(max_trials=60), 9, 2, journal=journal, **weights).result()
    big, small = before.summary.groups
    assert (after.cost, after.value) == pytest.approx(
        (before.cost, (big.value + 9 * small.value) / 10)
    )
    assert after.low < (0.9 + 9 * 0.2) / 10 < after.high < 0.5
    with pytest.raises(InputError, match="group_weights"):
        suite(baseline=journal)
    assert suite(Stop(above=0.4), 9, 2, journal=journal, **weights).result().decision == "below"


def test_a_benchmark_cannot_gain_items(tmp_path):
    suite(Stop(max_trials=5), journal=(journal := tmp_path / "suite.db")).close()
    more = [*ITEMS, *EXTRA, {"task_id": "big/new", "benchmark": "big"}]
    with pytest.raises(JournalError, match="gained the item 'big/new'"):
        score_study(more, by="benchmark", journal=journal)


def test_other_scores_are_estimated_for_the_benchmarks_that_have_them():
    def run(trial):
        name = trial.item.id
        scores = {"tidy": passes(name, 9, 3)}
        if trial.item.group == "small":  # half of these runs are left out of its mean
            scores["safe"] = None if passes(name, 0, 5) else passes(name, 0, 7)
        return Outcome(score=passes(name, 5, 7), scores=scores)

    found = play(score_study(ITEMS, None, Stop(max_trials=160), by="benchmark"), run)
    values = {(it.name, it.group): it.value for it in found.summary.other_scores}
    tidy = {("tidy", None): 0.6, ("tidy", "big"): 0.9, ("tidy", "small"): 0.3}
    assert values == pytest.approx(tidy | {("safe", "small"): 0.4})


def test_a_summary_needs_no_gate():
    text = summary_markdown(suite(Stop(max_trials=160)), None, "v2")
    assert "| small | 70" in text and "| index | 60" in text


def test_a_focus_needs_groups():
    with pytest.raises(InputError, match="name their column with `by`"):
        score_study(ITEMS, focus="each")


def test_a_model_based_interval_holds_a_benchmark_whose_last_runs_all_fail_or_all_pass():
    item, score = np.arange(14), np.arange(14) % 2.0
    prior = learn(np.empty((0, 16)), np.empty((0, 16)))
    outlook = Outlook(np.ones(16), ItemSample.chosen(item, score), fit(prior, item, score))
    calibration = model_based.Calibration(np.array([14.0]), np.ones((40, 1)))
    _, low, high = model_based.estimate(outlook, np.full(16, 1 / 16), 1.96, calibration)
    assert (low, high) == pytest.approx((7 / 16, 9 / 16))


def test_a_model_based_interval_allows_for_no_more_cases_than_the_few_that_it_sought():
    item = np.arange(50)
    score, prior = 1.0 * (item < 3), learn(np.empty((0, 500)), np.empty((0, 500)))
    outlook = Outlook(np.ones(500), ItemSample.chosen(item, score), fit(prior, item, score))
    calibration = model_based.Calibration(np.array([50.0]), np.ones((40, 1)))
    _, low, high = model_based.estimate(outlook, np.full(500, 1 / 500), 1.96, calibration)
    assert low == pytest.approx(3 / 500) and 0.1 < high < 0.25


def test_runs_that_the_fit_lacks_lower_what_their_benchmark_has_to_teach():
    codes, none = np.repeat([0, 1], 50), np.empty((0, 100))
    item, weights = np.arange(10), np.full(100, 0.01)
    unfit = fit(learn(none, none, benchmarks=codes), item[:0], np.empty(0))
    outlook = Outlook(
        np.ones(100), ItemSample.chosen(item, np.full(10, np.nan)), unfit, item.tolist()
    )
    gain = sampler.information(outlook, weights, codes)
    assert gain[99] > 10 * gain[49]
