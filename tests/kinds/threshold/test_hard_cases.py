"""Subjects on which other tools give a wrong answer."""

import math
import random

import pytest

from adaptive import Axis, Item, Pool, Stop, Study

MINUTES = Axis(name="x", low=0.25, high=4096, scale="log")
LINEAR = Axis(name="x", low=0, high=10)


def drive(subject, axis=MINUTES, stop=Stop(width=1, max_trials=400), **options):  # noqa: B008
    study = Study([axis], stop, **options)
    while trial := study.ask():
        study.tell(trial, subject(trial.context["x"]))
    return study


def told(rows):
    study = Study([MINUTES])
    for x, score in rows:
        study.add({"x": x}, score)
    return study.result()


@pytest.mark.parametrize("strategy", ["information", "quest_plus", "staircase"])
@pytest.mark.parametrize("level", [0.5, 0.8])
@pytest.mark.parametrize(
    ("axis", "score", "bounds"),
    [
        (MINUTES, 1, (4096, math.inf)),
        (MINUTES, 0, (0, 0.25)),
        (LINEAR, 0, (-math.inf, 0)),
        (Axis(name="x", low=1, high=9, integer=True, direction="rising"), 0, (9, math.inf)),
    ],
)
def test_always_right_or_wrong_is_out_of_range(axis, score, bounds, level, strategy):
    result = drive(lambda _: score, axis, level=level, strategy=strategy).result()
    assert (result.stop_reason, result.threshold) == ("out_of_range", None)
    assert (result.low, result.high) == bounds
    assert result.trials <= 100


@pytest.mark.slow
def test_a_coin_seldom_claims_precision():
    rng = random.Random(0)
    results = [drive(lambda _: rng.random() < 0.5, seed=seed).result() for seed in range(20)]
    assert sum(result.stop_reason == "precision" for result in results) <= 1


@pytest.mark.parametrize("lapse", [False, True])
@pytest.mark.parametrize("edge", [0.4, 10, 32, 3000])
def test_a_perfect_step_is_found(edge, lapse):
    study = Study([MINUTES], Stop(width=1, max_trials=200))
    if lapse:
        study.add({"x": 0.25}, False)
    while trial := study.ask():
        study.tell(trial, trial.context["x"] < edge)
    result = study.result()
    assert result.stop_reason == "precision"
    assert result.low <= min(edge, result.threshold) <= max(edge, result.threshold) <= result.high


@pytest.mark.parametrize("edge", [7.3, 1e6 - 7.3])
def test_a_step_very_near_the_end_of_a_wide_range_is_not_out_of_range(edge):
    study = Study([Axis(name="x", low=0, high=1e6)], Stop(width=2, max_trials=300))
    while trial := study.ask():
        study.tell(trial, trial.context["x"] < edge)
    result = study.result()
    assert result.stop_reason == "precision"
    assert result.low < edge < result.high


def test_a_width_that_two_levels_cannot_give_ends_the_study():
    rates, rng = [1, 0.95, 0.8, 0.15, 0.05, 0, 0], random.Random(0)
    study = Study([Axis(name="x", low=1, high=7, integer=True)], Stop(width=0.3, max_trials=600))
    while trial := study.ask():
        study.tell(trial, rng.random() < rates[trial.context["x"] - 1])
    result = study.result()
    assert result.stop_reason == "exhausted"
    assert 3 < result.low < 3.46 < result.high < 4


@pytest.mark.parametrize("level", [0.1, 0.9])
def test_the_interval_holds_the_gap_between_the_last_pass_and_the_first_failure(level):
    study = Study([Axis(name="x", low=0, high=20)], level=level)
    for x in [8, 9, 10, 11] * 5:
        study.add({"x": x}, x < 9.5)
    assert study.result().low <= 9 and study.result().high >= 10


@pytest.mark.parametrize("successes", [0, 1, 3])
@pytest.mark.parametrize("axis", [MINUTES, LINEAR])
def test_failures_only_lower_the_upper_bound(axis, successes):
    """Unless one lies far below a pass: that suggests a flat curve, which may cross anywhere."""
    study, high, passed = Study([axis]), math.inf, -math.inf
    far = (axis.position(axis.high) - axis.position(axis.low)) / 4
    while (trial := study.ask()) and trial.id < 60:
        study.tell(trial, trial.id < successes)
        at, before, high = axis.position(trial.context["x"]), high, study.result().high
        if trial.id < successes:
            passed = max(passed, at)
        else:
            assert high <= (1.25 * before if at < passed - far else before)


@pytest.mark.parametrize("top", [3, 8, 12])
def test_twenty_of_twenty_is_no_worse_than_nineteen(top):
    items = [2 ** (-2 + (top + 2) * n / 19) for n in range(20)]
    perfect = told((x, 1) for x in items).low
    assert all(told((x, x != missed) for x in items).low <= perfect for missed in items)


def test_a_slip_on_a_trivial_task_barely_moves_the_estimate():
    rows = [(2.0**n, n < 6) for n in (-1, 0, 1, 2, 3, 4, 4, 5, 5, 5, 6, 6, 6, 7, 7, 8, 9)]
    assert abs(math.log2(told([*rows, (0.25, 0)]).threshold / told(rows).threshold)) < 0.4


@pytest.mark.slow
@pytest.mark.parametrize("offset", [0, 1e9])
def test_no_grid_caps_the_precision(offset):
    rng, truth = random.Random(3), offset + 123_456.789
    result = drive(
        lambda x: rng.random() < 0.5 - math.tanh(50 * (x - truth)) / 2,
        Axis(name="x", low=offset, high=offset + 1e6),
        Stop(width=0.01, max_trials=1000),
    ).result()
    assert result.stop_reason == "precision"
    assert result.high - result.low <= 0.01
    assert result.threshold == pytest.approx(truth, abs=0.01)


def test_a_floor_and_a_ceiling_are_treated_alike():
    rows = [
        (x, run < right) for x, right in ((8, 13), (16, 12), (32, 8), (64, 2)) for run in range(20)
    ]
    one, other = told(rows), told((1024 / x, not passed) for x, passed in rows)
    assert (one.low, one.high) == pytest.approx((1024 / other.high, 1024 / other.low), rel=0.02)


def test_trials_stay_near_the_interval():
    rng = random.Random(0)
    study = drive(lambda x: rng.random() < 1 / (1 + (x / 32) ** 1.44), stop=Stop(max_trials=150))
    result, last = study.result(), [record.trial.context["x"] for record in study.records[-10:]]
    assert result.low / 1.1 < min(last) <= max(last) < result.high * 1.1


@pytest.mark.parametrize(
    ("rates", "decision"), [((0.1, 0.3, 0.6, 0.9, 1, 1), "undecided"), ((0.8,) * 6, "above")]
)
def test_a_decision_on_a_pool_allows_for_other_families(rates, decision):
    """Both pools pass well over half of their own items at the bar."""
    items = [Item(f"{f}.{n}", {"x": 32}, str(f)) for n in range(40) for f in range(6)]
    ends = [Item(f"end {x}", {"x": x}, "0") for x in (0.25, 4096)]
    study = Study([MINUTES], Stop(above=32), pool=Pool(items=items + ends))
    for number, item in enumerate(items):
        passed = (number // 6 * 7 % 10) < 10 * rates[int(item.family)]
        study.add(item.context, passed, item=item.id)
    assert study.result().decision == decision
