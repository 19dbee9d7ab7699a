import math
from random import Random

import pytest

from adaptive import Axis, InputError, Item, Outcome, Pool, Stop, Study
from adaptive.validity import compare

X = Axis(name="x", low=1, high=1024, scale="log")
ARM = Axis(name="arm", levels=("a", "b"))


def subject(a, b, slopes=(1.5, 1.5), shared=False):
    def answer(trial):
        side = trial.context["arm"] == "b"
        past = math.log2(trial.context["x"] / (a, b)[side])
        luck = Random(trial.seed if shared else f"{trial.seed} {side}").random()
        return luck < 1 / (1 + math.exp(slopes[side] * past))

    return answer


def make(stop=None, axis=X, journal=None, **target):
    return Study([axis, ARM], stop, journal=journal, target={"kind": "contrast", **target})


def drive(study, answer, most=math.inf):
    while len(study.records) < most and (trial := study.ask()) is not None:
        study.tell(trial, answer(trial))
    return study


def test_it_stops_on_a_difference_and_gives_the_ratio():
    study = drive(make(margin=0.5), subject(64, 16))
    found, result = compare(study), study.result()
    assert (found.verdict, result.stop_reason) == ("different", "decided")
    assert 1 < found.ratio_low < 4 < found.ratio_high
    assert (result.value, result.low) == pytest.approx((found.ratio, 2**found.low))
    trials = [record.trial for record in study.records]
    for one, two in zip(trials[::2], trials[1::2], strict=True):
        assert (one.seed, one.context["x"]) == (two.seed, two.context["x"])
        assert one.context["arm"] != two.context["arm"]


@pytest.mark.slow
def test_equal_arms_meet_the_margin_and_narrow_faster_when_items_matter():
    apart, clustering = (
        compare(drive(make(Stop(width=0.1, max_trials=370), margin=2.0), subject(32, 32, shared=s)))
        for s in (False, True)
    )
    assert apart.verdict == clustering.verdict == "equivalent"
    assert clustering.high - clustering.low < 0.9 * (apart.high - apart.low)


@pytest.mark.slow
def test_crossing_curves_differ_as_curves_and_not_as_thresholds():
    crossing = subject(32, 32, slopes=(4, 0.6))
    assert compare(drive(make(margin=1.2), crossing)).verdict == "equivalent"
    assert compare(drive(make(quantity="curve", margin=0.15), crossing)).verdict == "different"


def test_a_width_goes_on_past_the_verdict():
    result = drive(make(Stop(width=2.0)), subject(128, 4)).result()
    assert result.stop_reason == "precision"
    assert result.low < 32 < result.high <= 4 * result.low


def test_out_of_range_for_both_is_no_equivalence():
    study = drive(make(margin=1.0), lambda trial: True)
    found = compare(study)
    assert (found.verdict, found.low, found.stop_reason) == ("undecided", -math.inf, "out_of_range")


def test_one_arm_out_of_range_gives_a_bound():
    found = compare(drive(make(margin=1.0), subject(1e9, 16)))
    assert (found.verdict, found.difference, found.high) == ("different", None, math.inf)
    assert 0 < found.low < 6


def test_on_a_rising_axis_a_lower_threshold_is_more_success():
    rising = X.model_copy(update={"direction": "rising"})
    study = make(axis=rising, margin=0.5, question="ablation")
    found = compare(drive(study, subject(8, 128, slopes=(-2, -2))))
    assert found.high < 0
    assert "leans on it" in found.summary


def test_quick_outcomes_cannot_decide_while_earlier_trials_are_out():
    study = make(quantity="rate", margin=0.1)
    trials = [study.ask() for _ in range(120)]
    for trial in trials[60:]:
        study.tell(trial, trial.context["arm"] == "a")
    assert compare(study).pairs == 0
    for trial in trials[:60]:
        study.tell(trial, trial.context["arm"] == "b")
    assert (compare(study).pairs, compare(study).difference) == (60, 0)


def test_an_error_drops_its_pair_and_is_no_failure():
    def answer(trial):
        return Outcome(error="down") if trial.context["arm"] == "b" and trial.seed % 2 else True

    found = compare(drive(make(quantity="rate", margin=0.2), answer))
    assert (found.verdict, found.difference) == ("undecided", 0)
    assert "hidden_outcomes" in [check.name for check in found.checks]


@pytest.mark.parametrize("quantity", ["threshold", "curve", "rate"])
def test_an_item_of_a_pool_makes_one_pair(quantity):
    pool = Pool(items=[Item(str(n), {"x": 4.0 * n, "arm": "a"}) for n in range(1, 13)])
    study = Study([X, ARM], pool=pool, target={"kind": "contrast", "quantity": quantity})
    found = compare(drive(study, subject(32, 32)))
    assert (found.pairs, len(study.records), found.stop_reason) == (12, 24, "exhausted")


def test_the_budget_is_kept():
    study = make(Stop(max_cost=50), margin=0.01)
    while (trial := study.ask()) is not None:
        study.tell(trial, subject(32, 32)(trial), cost=3 if trial.context["arm"] == "a" else 1)
    assert 47 <= study.result().cost <= 50


@pytest.mark.parametrize(
    ("fields", "words"),
    [({}, "for ever"), ({"quantity": "rate", "margin": 5}, "below 1"), ({"by": "am"}, "'arm'")],
)
def test_a_bad_target_names_its_cause(fields, words):
    with pytest.raises(InputError, match=words):
        make(**fields)
