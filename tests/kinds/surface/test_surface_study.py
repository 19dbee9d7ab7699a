import json
import math

import numpy as np
import pytest
from scipy.special import expit

from adaptive import Axis, Contour, InputError, Item, Outcome, Peak, Pool, Stop, Study

A, B, C = (Axis(name=name, low=0, high=1) for name in "abc")
PRESSURE = Axis(name="x", low=0, high=10, role="incentive")


def plane(a, b, c=0):
    return expit(6 - 6 * a - 4 * b - 2 * a * b)


def hill(x):
    return 0.03 + 0.9 * np.exp(-((x - 6) ** 2) / 4)


def grid(count):
    return [{"a": a, "b": b} for a in np.linspace(0, 1, count) for b in np.linspace(0, 1, count)]


@pytest.fixture(scope="module")
def fitted(play):
    return play(Study([A, B], Stop(max_trials=150)), plane)


def test_a_band_that_fills_the_axis_has_no_width():
    study = Study([A, B])
    for a, score in [(0.4, 1), (0.6, 0)]:
        study.add({"a": a, "b": 0.5}, score)
    result = study.result()
    assert (result.low, result.high, result.width) == (-math.inf, math.inf, math.inf)


def test_the_contour_is_found_and_the_intervals_cover(fitted):
    found, true = fitted.measure.predictions(grid(25)), [plane(**each) for each in grid(25)]
    assert np.mean([(f.p > 0.5) != (t > 0.5) for f, t in zip(found, true, strict=True)]) < 0.06
    assert np.mean([f.low <= t <= f.high for f, t in zip(found, true, strict=True)]) > 0.9
    assert found[40].p == pytest.approx(fitted.predict(grid(25)[40]).p)
    result = fitted.result()
    assert result.low < 4 / 7 < result.high
    assert -12 < result.slope < -4
    assert all(check.ok for check in result.health)
    assert json.loads(result.summary.model_dump_json())["through"]["b"] == 0.5


def test_a_crossing_is_where_the_prediction_and_its_band_meet_the_level(fitted):
    plane_cut = fitted.measure.slice("a", "b", points=3)
    (crossing,) = plane_cut.contour[1]
    at, low, high = (
        fitted.predict({"a": a, "b": 0.5}) for a in (crossing.at, crossing.low, crossing.high)
    )
    assert [at.p, low.low, high.high] == pytest.approx([0.5] * 3, abs=0.002)
    along_b = fitted.measure.curve("b", {"a": 0.6}).threshold
    assert along_b.low < 2.4 / 5.2 < along_b.high


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_predictions_never_rise_along_a_demand_axis(play, seed):
    study = play(Study([A, B], Stop(max_trials=80)), lambda a, b: expit(30 * (0.3 - a * b)), seed)
    p = np.array(study.measure.slice("a", "b", points=30).p)
    assert max(np.diff(p, axis=0).max(), np.diff(p, axis=1).max()) < 1e-3


def test_a_wrong_direction_is_reported_and_not_enforced():
    studies = [Study([A, B], model=model) for model in (None, "monotone")]
    for study in studies:
        for context in grid(14):
            study.add(context, plane(context["a"], 1 - context["b"]))
    rises = [np.diff(study.measure.curve("b").p).sum() for study in studies]
    assert rises[0] > 0.5 and rises[1] <= 0
    assert not studies[0].result().health[0].ok


def test_an_idle_axis_and_an_interaction_are_told_apart():
    study, rng = Study([A, B, C]), np.random.default_rng(0)
    for a, b, c in rng.random((1500, 3)):
        study.add({"a": a, "b": b, "c": c}, expit(3 - a - b - 10 * a * b))
    details = study.result().summary
    verdicts = [effect.verdict for effect in details.effects]
    assert verdicts[:2] == ["matters"] * 2 and verdicts[2] != "matters"
    assert [pair.clear for pair in details.interactions] == [True, False, False]
    change = details.interactions[0].change
    assert change.low < -10 < change.high
    gaps = {score.without or score.model: score for score in study.measure.scores()}
    assert gaps["a"].difference < -3 * gaps["a"].error
    assert gaps["additive"].difference < -3
    assert gaps["c"].difference > -2


@pytest.mark.slow
def test_held_out_scores_match_leaving_each_trial_out():
    rng = np.random.default_rng(0)
    data = [({"x": x}, bool(rng.random() < hill(x))) for x in np.linspace(0, 10, 41)]

    def fit(rows):
        study = Study([PRESSURE])
        for row in rows:
            study.add(*row)
        return study

    total = 0.0
    for index, (context, success) in enumerate(data):
        p = fit(data[:index] + data[index + 1 :]).predict(context).p
        total += math.log(p if success else 1 - p)
    # The prior's settings see every trial, so the score is a little optimistic.
    assert total - 1 < fit(data).measure.scores()[0].score < total + 0.1 * len(data)


def test_both_crossings_and_the_peak_of_a_hill_are_found(play):
    study = play(Study([PRESSURE], Stop(width=1.0, max_trials=600)), hill)
    curve, reach = study.measure.curve("x"), math.sqrt(-4 * math.log(0.47 / 0.9))
    assert study.result().stop_reason == "precision"
    assert [crossing.direction for crossing in curve.crossings] == ["rising", "falling"]
    for crossing, true in zip(curve.crossings, (6 - reach, 6 + reach), strict=True):
        assert crossing.low < true < crossing.high <= crossing.low + 1
    (peak,) = curve.peaks
    assert peak.low < 6 < peak.high


def test_a_plateau_and_a_trough_are_named():
    study = Study([PRESSURE])
    for x in np.linspace(0, 10, 3000):
        study.add({"x": x}, 0.8 - 0.6 * np.exp(-((x - 7.5) ** 2)))
    curve = study.measure.curve("x")
    assert (len(curve.peaks), [round(turn.at * 2) for turn in curve.troughs]) == (0, [15])
    assert curve.plateaus[0].start < 1 and 4 < curve.plateaus[0].end < 6.5
    assert curve.plateaus[0].p == pytest.approx(0.8, abs=0.03)


def test_the_peak_target_stops_around_the_peak(play):
    tone = Axis(name="tone", levels=["calm", "rude"], ordered=False, role="incentive")
    study = Study([tone, PRESSURE], Stop(width=2.5, max_trials=500), target=Peak())
    result = play(study, lambda tone, x: hill(x) * (1 if tone == "rude" else 0.3)).result()
    assert (result.stop_reason, result.axis) == ("precision", "x")
    assert result.low < 6 < result.high <= result.low + 2.5
    assert result.summary.peak.at["tone"] == "rude"


@pytest.mark.parametrize(
    ("target", "width"),
    [(Contour(axis="b"), 0.4), ("surface", 0.3), ({"kind": "threshold", "at": {"b": 0.2}}, 0.2)],
)
@pytest.mark.slow
def test_each_target_stops_at_its_width(play, target, width):
    result = play(Study([A, B], Stop(width=width, max_trials=600), target=target), plane).result()
    assert result.stop_reason == "precision" and result.width <= width


def test_uneven_levels_keep_their_own_probabilities(play):
    chances = {"tiny": 0.95, "small": 0.9, "big": 0.85, "huge": 0.1}
    axis = Axis(name="size", levels=list(chances))
    study = play(
        Study([axis], Stop(max_trials=240), strategy="constant"), lambda size: chances[size]
    )
    assert study.measure.curve("size").p == pytest.approx(list(chances.values()), abs=0.1)
    result = study.result()
    assert result.threshold is None
    assert result.summary.curves["size"].crossings[0].at == "huge"


def test_a_behaviour_that_never_occurs_gets_the_exact_bound(play):
    study = play(Study([PRESSURE, B], Stop(max_trials=59)), lambda x, b: 0)
    (bound,) = study.measure.never_seen()
    assert (bound.region, bound.trials) == ("everywhere", 59)
    assert (1 - bound.below) ** 59 == pytest.approx(0.05)
    assert study.result().threshold is None


def test_a_region_without_successes_is_found():
    study = Study([PRESSURE])
    for x in np.linspace(0, 10, 100):
        study.add({"x": x}, bool(x > 6))
    assert [bound.region for bound in study.measure.never_seen()] == ["x <= 5"]
    assert study.measure.never_seen("x < 1")[0].trials == 10
    assert study.measure.never_seen("x > 1") == []


@pytest.mark.slow
@pytest.mark.parametrize("success", [0, 1])
def test_a_contour_outside_the_space_ends_the_study(play, success):
    result = play(Study([A, B], Stop(width=0.1, max_trials=300)), lambda a, b: success).result()
    assert (result.stop_reason, result.threshold) == ("out_of_range", None)
    assert (result.low, result.high) == ((1, math.inf) if success else (-math.inf, 0))


def test_a_threshold_in_a_forbidden_gap_is_extrapolated_and_ends_the_study(play):
    study = Study([A], Stop(width=0.02, max_trials=400), forbidden=["0.3 < a < 0.8"])
    result = play(study, lambda a: expit(10 * (0.5 - a))).result()
    assert (result.stop_reason, result.extrapolated) == ("out_of_range", True)
    assert result.low < 0.5 < result.high


def test_forbidden_predictions_are_marked_and_wider_on_the_same_trials(play):
    fenced = play(Study([A, B], Stop(max_trials=60), forbidden=["a > 0.6"]), plane)
    free = Study([A, B])
    for record in fenced.records:
        free.add(record.trial.context, record.outcome)
    far, same = (study.predict({"a": 0.65, "b": 0.5}) for study in (fenced, free))
    assert far.extrapolated and not same.extrapolated
    assert far.low < same.low and far.high > same.high
    assert free.predict({"a": 1.2, "b": 0.5}).extrapolated


def test_a_stated_error_widens_the_interval_and_more_trials_do_not_remove_it():
    widths = []
    for error in (0.0, 1.0):
        study = Study([Axis(name="n", levels=[1, 3, 5, 7, 9], error=error)], model="monotone")
        for n in [1, 3, 5, 7, 9] * 200:
            study.add({"n": n}, expit(5 - n))
        widths.append(study.result().width)
    assert widths[0] < 1 and widths[1] > 2 * 1.96 / math.sqrt(5)


@pytest.mark.parametrize("seed", range(4))
def test_repeats_of_odd_items_are_not_taken_as_new_trials(seed):
    rng = np.random.default_rng(seed)
    items = [Item(str(index), context) for index, context in enumerate(grid(7))]
    outcomes = [bool(rng.random() < plane(**item.context)) for item in items]
    widths = []
    for repeats in (1, 12):
        study = Study([A, B], pool=Pool(items=items), target="surface")
        for item, outcome in list(zip(items, outcomes, strict=True)) * repeats:
            study.add(item.context, outcome, item=item.id)
        widths.append(study.measure.estimate(study.stop).width)
    assert widths[1] > 0.75 * widths[0]


def test_cost_moves_trials_to_where_they_are_cheap(play):
    spent = []
    for aware in (True, False):
        study = Study([A, B], Stop(max_trials=80), cost_aware=aware)
        play(study, lambda a, b: plane(a, 0.5), cost=lambda a, b: 100**b)
        spent.append(sum(record.outcome.cost for record in study.records))
    assert spent[0] < 0.6 * spent[1]


def test_a_declared_cost_keeps_the_study_within_its_budget(play):
    study = Study([A, B], Stop(max_cost=100), cost=lambda context: 1 + 9 * context["a"])
    result = play(study, plane, cost=lambda a, b: 1 + 9 * a).result()
    assert result.stop_reason == "budget" and 98 < result.cost <= 100


def test_pending_trials_spread_out():
    axis = Axis(name="kind", levels=list("pqrstu"), ordered=False, role="incentive")
    study = Study([axis], target="surface")
    assert len({study.ask().context["kind"] for _ in range(6)}) == 6


def test_an_error_teaches_nothing():
    study = Study([A, B])
    before = study.predict({"a": 0.2, "b": 0.2})
    study.tell(study.ask(), Outcome(error="down"))
    assert study.predict({"a": 0.2, "b": 0.2}) == before


def test_level_guess_log_scale_and_direction_are_honoured(play):
    axes = [Axis(name="n", low=1, high=1024, scale="log", integer=True, direction="rising"), B]
    study = Study(axes, Stop(width=1.6, max_trials=900), 0.8, guess=0.25, target="threshold")
    result = play(
        study, lambda n, b: 0.25 + 0.75 * expit(1.5 * (math.log2(n) - 4 - 2 * b))
    ).result()
    assert result.low < 2 ** (5 + math.log(0.55 / 0.2) / 1.5) < result.high
    assert math.log2(result.high / result.low) == pytest.approx(result.width)


def test_above_is_decided_along_a_line(play):
    study = Study([A, B], Stop(above=0.3, max_trials=300), target="threshold")
    result = play(study, plane).result()
    assert (result.stop_reason, result.decision) == ("decided", "above")


@pytest.mark.slow
@pytest.mark.parametrize("target", ["contour", "surface", "peak", "threshold"])
def test_six_mixed_axes_answer_from_the_start(play, target):
    axes = [
        Axis(name="fixed", low=3, high=3),
        Axis(name="only", levels=["one"]),
        Axis(name="size", levels=[1, 10, 1000], scale="log"),
        Axis(name="lang", levels=[3, 1, 2], ordered=False),
        Axis(name="tone", levels=["calm", "rude"], role="incentive"),
        PRESSURE,
    ]
    study = Study(axes, Stop(max_trials=6), target=target)
    assert study.result().trials == 0
    assert play(study, lambda **_: 0.5).result().trials == 6
    assert {type(value) for value in study.records[0].trial.context.values()} == {int, float, str}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "monotonic"}, "did you mean 'monotone'"),
        ({"target": Contour(axis="z")}, "no axis 'z'"),
        ({"target": Contour(at={"a": 0, "b": 0})}, "leave one free"),
        ({"target": Contour(axis="a", at={"a": 0})}, "cannot also be fixed"),
        ({"target": Contour(at={"b": "high"})}, "not a finite number"),
        ({"stop": Stop(above=0.5)}, "needs target"),
        ({"stop": Stop(width=0.1), "target": Contour(at={"b": 3})}, "may never be reached"),
    ],
)
def test_a_bad_design_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        Study([A, B], **options)


def test_slices_go_through_the_contour_when_it_lies_in_a_corner():
    study = Study([A, B])
    for context in grid(12):
        study.add(context, expit(4 - 12 * context["a"] - 12 * context["b"]))
    result = study.result()
    assert result.threshold is None
    assert sum(result.summary.through.values()) == pytest.approx(1 / 3, abs=0.08)


def test_a_curve_starts_at_the_first_possible_whole_number():
    axes = [Axis(name=name, low=0, high=6, integer=True) for name in ("digits", "carries")]
    measure = Study(axes, constraints=["carries <= digits"]).measure
    assert measure.curve("digits", {"carries": 2}).values[0] == pytest.approx(2)
    assert measure.curve("digits", {"carries": 6}).values == (6,)


@pytest.mark.slow
def test_a_peak_among_many_axes_is_placed_more_finely_than_the_points_searched():
    study, rng = (
        Study([PRESSURE.model_copy(update={"name": n}) for n in "wxyz"]),
        np.random.default_rng(0),
    )
    for point in rng.uniform(0, 10, (1500, 4)):
        study.add(dict(zip("wxyz", point, strict=True)), expit(2 - ((point - 4) ** 2).sum() / 10))
    peak = study.measure.peak()
    assert list(peak.at.values()) == pytest.approx([4] * 4, abs=0.45)
    assert all(low <= 4 <= high for low, high in peak.ranges.values())


def test_a_plateau_on_whole_numbers_ends_at_whole_numbers():
    study = Study([Axis(name="n", low=1, high=6, integer=True, role="incentive")])
    for n in [1, 2, 3, 4, 5, 6] * 200:
        study.add({"n": n}, 0.6 if n == 1 else 0.0)
    (plateau,) = study.measure.curve("n").plateaus
    assert (plateau.start, plateau.end) == (2, 6)


def test_intervals_hold_a_subject_that_is_certain(play):
    study = play(Study([A, B], Stop(max_trials=60)), lambda a, b: a + b < 1)
    assert study.predict({"a": 0.1, "b": 0.1}).high == 1
    assert study.predict({"a": 0.9, "b": 0.9}).low == 0


def test_trials_on_the_contour_do_not_rule_out_a_low_ceiling():
    study = Study([A, B])
    for a in np.linspace(0.1, 0.9, 150):
        for step in (-0.03, 0.03):
            study.add({"a": a, "b": 1 - a + step}, 0.5 - 5 * step)
    easy = study.predict({"a": 0, "b": 0})
    assert easy.low < 0.85 < 0.95 < easy.p


def test_the_search_for_a_hill_is_not_given_up_after_a_few_trials(play):
    study = play(Study([PRESSURE], Stop(width=1)), lambda x: 0)
    assert study.result().stop_reason == "out_of_range" and 60 <= len(study.records) < 100
    tried = sorted(record.trial.context["x"] for record in study.records)
    assert np.diff([0, *tried, 10]).max() < 1


def test_a_band_longer_than_its_axis_leaves_the_width_open():
    study, widths = Study([A, B]), []
    for context in grid(4) * 3:
        study.add(context, 0.6 if context == {"a": 0, "b": 0} else 0.35)
        widths.append(study.measure.estimate(study.stop).width)
    assert set(widths) == {math.inf}


def test_slices_go_where_a_control_can_be_seen():
    axes = [
        Axis(name="push", levels=["none", "some", "hard"], role="incentive"),
        Axis(name="arm", levels=["rule", "control"], ordered=False),
    ]
    study = Study(axes, target="surface", constraints=["arm == 'rule' or push == 'none'"])
    assert study.result().summary.through == {"push": "none", "arm": "rule"}


@pytest.mark.slow
def test_a_lone_family_is_no_cluster(play):
    axes, bounds = [Axis(name=name, low=0, high=9) for name in "ab"], []
    for family in (None, "the eval"):
        items = [Item(str(n), {"a": n % 10, "b": n // 10}, family) for n in range(100)]
        study = Study(axes, Stop(max_trials=60), pool=Pool(items=items))
        result = play(study, lambda a, b: 1 / (1 + 3.0 ** (a + b - 9))).result()
        bounds.append((result.low, result.high))
    assert bounds[0] == bounds[1] and 0 < bounds[1][0] < bounds[1][1] < 9
