import math
import random

import numpy as np
import pytest
from scipy.special import expit

from adaptive import Axis, InputError, Item, Pool, Stop, Study
from benchmarks.threshold import health
from benchmarks.threshold.truths import Cell, measure, outcome

X = Axis(name="x", low=0, high=10)


def drive(study, p, seed=0):
    rng = random.Random(seed)
    while trial := study.ask():
        study.tell(trial, rng.random() < p(trial.context["x"]))
    return study.result()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cell", "trials"),
    [(Cell(slope=1.5), 1.7), (Cell("gumbel", 1.5), 1.7), (Cell(slope=1.5, flight=16), 3.8)],
)
def test_the_stop_is_cheap(cell, trials):
    runs = [outcome(cell, seed) for seed in range(120)]
    assert np.mean([run.trials for run in runs]) <= 1.2 * (trials * cell.limit + 25)
    assert all(run.width <= 1 for run in runs)


def told(axis, counts):
    study = Study([axis], Stop(width=1))
    for x, (passes, runs) in counts.items():
        for run in range(runs):
            study.add({"x": x}, run < passes)
    return study.result()


def test_a_plateau_between_two_steps_is_not_taken_for_a_smooth_curve():
    """A subject that passes 55% from 4.2 to 5.6, and none at 6.5, may give these trials."""
    result = told(X, {3.5: (20, 20), 4.5: (11, 20), 5: (9, 20), 6.5: (0, 20)})
    assert result.low < 5.6 < result.high


def test_an_unlucky_run_does_not_make_a_shallow_curve_look_steep():
    """A subject that passes 65% at 3 and 49% at 5 may give these trials."""
    counts = {2.7: (28, 35), 3.2: (22, 40), 3.7: (5, 22), 4.7: (1, 1)}
    assert told(Axis(name="x", low=0, high=5), counts).width > 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("axis", "options", "p", "truth", "slope"),
    [
        (X, {}, lambda x: expit(2 * (4 - x)), 4, -2),
        (X, {"level": 0.8}, lambda x: expit(2 * (4 - x)), 4 - math.log(4) / 2, -2),
        (X.model_copy(update={"direction": "rising"}), {}, lambda x: expit(2 * (x - 7)), 7, 2),
        (X, {"guess": 0.25}, lambda x: 0.25 + 0.75 * expit(3 * (4 - x)), 4 + math.log(2) / 3, -2),
        (Axis(name="x", levels=[8, 1, 2, 3, 5]), {}, lambda x: expit(2 * (2.6 - x)), 2.6, -2),
    ],
)
def test_threshold_slope_and_curve_are_recovered(axis, options, p, truth, slope):
    study = Study([axis], Stop(max_trials=800), **options)
    # Chosen trials lie so near the threshold that they give the slope only roughly.
    for x in axis.levels or (truth - 0.6, truth + 0.6):
        for run in range(50):
            study.add({"x": x}, run < round(50 * p(x)))
    result = drive(study, p)
    assert result.threshold == pytest.approx(truth, abs=0.15)
    assert result.slope == pytest.approx(slope, rel=0.4)
    for x in (truth - 1, truth + 0.3, truth + 2):
        assert study.predict({"x": x}).low <= p(x) <= study.predict({"x": x}).high
    assert study.predict({"x": 11}).extrapolated
    assert not axis.levels or {r.trial.context["x"] for r in study.records} <= set(axis.levels)


@pytest.mark.slow
def test_steady_partial_credit_needs_fewer_trials():
    prior, parts = (
        np.mean([outcome(Cell(slope=1, parts=n), seed).trials for seed in range(8)]) for n in (1, 8)
    )
    assert parts < 0.6 * prior


@pytest.mark.slow
def test_ten_items_repeated_are_not_a_thousand_items():
    few, many = (
        measure(Cell(items=items, width=None, max_trials=1000), 1)[0].result()
        for items in (10, 20_000)
    )
    assert few.width > 3 * many.width
    assert few.summary.effective_trials < 100


def test_a_pools_only_family_changes_nothing():
    def width(family):
        items = [Item(str(n), {"x": n / 4}, family) for n in range(41)]
        return drive(Study([X], Stop(max_trials=30), pool=Pool(items=items)), lambda x: x < 4).width

    assert width("all") == pytest.approx(width(None), rel=0.3)


def test_families_widen_the_interval_when_they_differ():
    def width(effect):
        rng = random.Random(0)
        items = [Item(str(n), {"x": rng.uniform(0, 10)}, str(n % 8)) for n in range(800)]
        study = Study([X], pool=Pool(items=items))
        for item in items:
            p = expit(5 - item.context["x"] + effect * (int(item.family) % 2 - 0.5))
            study.add(item.context, rng.random() < p, item=item.id)
        return study.result().width

    assert width(3) > 2 * width(0)


def test_a_fresh_item_comes_before_a_repeat():
    items = [Item(str(n), {"x": 4 + n % 2}) for n in range(40)]
    study = Study([X], Stop(max_trials=20), pool=Pool(items=items))
    drive(study, lambda x: 0.7 if x == 4 else 0.3)
    assert len({record.trial.item.id for record in study.records}) == 20


def test_a_small_pool_stops_when_repeats_teach_nothing():
    items = [Item(str(n), {"x": n}) for n in (2, 4, 6, 8)]
    study = Study([X], Stop(width=0.1, max_trials=5000), pool=Pool(items=items))
    assert drive(study, lambda x: x in (2, 6)).stop_reason == "exhausted"


@pytest.mark.slow
def test_learned_costs_lower_the_spend():
    aware, blind = (
        np.mean([outcome(Cell(slope=1, cost_power=1.35, cost_aware=on), s).cost for s in range(40)])
        for on in (True, False)
    )
    assert aware < 0.9 * blind


def test_declared_costs_steer_the_first_trial_and_are_checked():
    items = [Item(str(n), {"x": n}, cost=4.0**n) for n in range(11)]
    for options in ({"cost": lambda context: 4 ** context["x"]}, {"pool": Pool(items=items)}):
        assert Study([X], **options).ask().context["x"] < Study([X]).ask().context["x"] - 0.5
    with pytest.raises(InputError, match="declared cost"):
        Study([X], cost=lambda _: -1).ask()


@pytest.mark.parametrize(
    ("axis", "p", "above", "answer"),
    [
        (X, lambda x: expit(5 - x), 3.5, "above"),
        (X, lambda x: expit(5 - x), 6.5, "below"),
        (X.model_copy(update={"direction": "rising"}), lambda x: expit(x - 5), 3.5, "above"),
        (Axis(name="x", low=0, high=10, integer=True), lambda x: expit(5 - x), 2.5, "above"),
        (Axis(name="x", levels=[1, 7, 9]), lambda x: expit(5 - x), 8, "below"),
        (X, lambda x: 0.5, 5, "undecided"),
    ],
)
def test_a_decision_answers_in_the_axis_terms(axis, p, above, answer):
    result = drive(Study([axis], Stop(above=above, max_trials=200)), p)
    assert result.decision == answer
    assert result.stop_reason == ("max_trials" if answer == "undecided" else "decided")


def test_quick_successes_do_not_fool_a_decision():
    study = Study([X], Stop(above=5))
    trials = [study.ask() for _ in range(60)]
    for trial in trials[::2] + trials[1::2]:
        study.tell(trial, trial.id % 2 == 0)
        assert study.result().decision == "undecided"


def test_repeats_of_one_item_decide_nothing():
    study = Study([X], Stop(above=5, max_trials=50), pool=Pool(items=[Item("odd", {"x": 5})]))
    result = drive(study, lambda x: 1)
    assert (result.decision, result.stop_reason, result.trials) == ("undecided", "exhausted", 1)


@pytest.mark.slow
@pytest.mark.parametrize("check", health.FAULTS)
def test_each_health_check_finds_its_fault(check):
    assert sum(check in health.alarms(check, "constant", seed) for seed in range(6)) >= 2


@pytest.mark.slow
def test_a_sound_subject_raises_few_alarms():
    assert sum(bool(health.alarms(None, "information", seed)) for seed in range(15)) <= 2


@pytest.mark.parametrize(("truth", "answer"), [(8, "above"), (1, "below")])
def test_a_decision_on_a_pool_takes_fresh_items(truth, answer):
    pool = Pool(items=[Item(str(n), {"x": n / 100}) for n in range(1, 1000)])
    study = Study([X], Stop(above=3.005, max_trials=60), pool=pool)
    assert drive(study, lambda x: expit(truth - x)).decision == answer
    assert len({record.trial.item.id for record in study.records}) == len(study.records)


def test_a_staircase_on_a_pool_spreads_over_items():
    pool = Pool(items=[Item(str(n), {"x": n / 100}) for n in range(1, 1000)])
    study = Study([X], Stop(max_trials=100), strategy="staircase", pool=pool)
    drive(study, lambda x: expit(5 - x))
    assert len({record.trial.item.id for record in study.records}) > 80


@pytest.mark.parametrize(
    ("axis", "gap"),
    [
        (Axis(name="x", levels=[1, 8, 16, 32]), (8, 16)),
        (Axis(name="x", low=1, high=20, integer=True), (8, 9)),
        (Axis(name="x", low=1, high=20, integer=True, scale="log"), (8, 9)),
    ],
)
def test_a_cliff_between_levels_gives_the_whole_gap_and_ends(axis, gap):
    result = drive(Study([axis], Stop(width=0.05, max_trials=300)), lambda x: x < 8.5)
    assert (result.low, result.high) == pytest.approx(gap)
    assert (result.stop_reason, result.trials) == ("exhausted", 100)
