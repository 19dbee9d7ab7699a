"""Errors that hide outcomes count both ways, in every decision and interval."""

import math
import random
from collections import Counter
from itertools import islice

import pytest

from adaptive import Axis, Identity, Item, Outcome, Pool, Stop, Study, horizon_study, score_study
from adaptive.validity import compare, elicit

X = Axis(name="x", low=0, high=14)
ARMS = Axis(name="arm", levels=("a", "b"), ordered=False)
DOWN = Outcome(error="down")


def drive(study, chance, hidden=lambda trial, passed: False, seed=0):
    rng = random.Random(seed)
    while trial := study.ask():
        passed = rng.random() < chance(trial.context)
        study.tell(trial, DOWN if hidden(trial, passed) else passed)
    return study.result()


def logistic(threshold):
    return lambda context: 1 / (1 + math.exp(context["x"] - threshold))


def failures(share):
    return lambda trial, passed: not passed and random.Random(trial.seed).random() < share


@pytest.mark.parametrize("seed", range(3))
def test_hidden_failures_do_not_open_a_gate_and_the_study_gives_up(seed):
    study = Study([X], Stop(above=7), seed=seed)
    result = drive(study, logistic(6), failures(0.9), seed)
    assert study.measure.decision(study.stop) == "above"  # what leaving errors out would say
    assert (result.decision, result.decision_basis) == ("undecided", None)
    assert result.stop_reason == "errors" and "whichever way" in result.decision_reason


def test_a_loop_that_tells_only_errors_ends_and_can_be_resumed(tmp_path):
    stop, journal = Stop(above=7, max_trials=50), tmp_path / "a.db"
    with Study([X], stop, journal=journal) as study:
        for trial in islice(iter(study.ask, None), 300):
            study.tell(trial, DOWN)
        assert (study.result().stop_reason, study.result().errors) == ("errors", 200)
    with Study([X], stop.model_copy(update={"ignore_errors": ("down",)}), journal=journal) as study:
        assert drive(study, logistic(12)).decision == "above"


def test_hidden_successes_do_not_close_a_gate():
    study = Study([X], Stop(above=7, max_trials=60))
    assert drive(study, logistic(8), lambda _, passed: passed).decision == "undecided"


def test_a_clear_answer_outweighs_an_outage_and_stray_errors():
    study = Study([X], Stop(above=7))
    for _ in range(20):
        study.tell(study.ask(), DOWN)
    study.halt("errors")
    study.resume()
    result = drive(study, logistic(10), lambda trial, _: trial.id % 20 == 0)
    assert (result.decision, result.decision_basis) == ("above", "proved")
    assert result.decision_reason is None


@pytest.mark.slow
def test_a_width_that_errors_put_out_of_reach_is_given_up_like_the_decision():
    result = drive(Study([X], Stop(above=7, width=1.5)), logistic(6), failures(0.95))
    assert (result.stop_reason, result.decision) == ("errors", "undecided")


def surface(threshold, share):
    study, rng = Study([X], Stop(above=7), constraints=["x >= 0"]), random.Random(0)
    for number in range(600):
        passed = rng.random() < logistic(threshold)(context := {"x": number % 15})
        hidden = not passed and context["x"] < 11 and rng.random() < share
        study.add(context, DOWN if hidden else passed)
    return study


def suite(threshold, share):
    items = [Item(str(n), {"minutes": 2 ** (n / 3)}) for n in range(42)]
    study = horizon_study(Pool(items=items), stop=Stop(above=2**7))
    drive(study, lambda c: logistic(threshold)({"x": math.log2(c["minutes"])}), failures(share))
    return study


@pytest.mark.slow
@pytest.mark.parametrize("make", [surface, suite])
def test_a_decision_by_a_model_says_so_and_is_withheld_alike(make):
    result = make(11, 0).result()
    assert (result.decision, result.decision_basis) == ("above", "model")
    result = (study := make(6.5, 1)).result()
    assert study.measure.decision(study.stop) == "above"
    assert result.decision == "undecided" and "error" in result.decision_reason


@pytest.mark.parametrize("quantity", ["rate", "curve"])
def test_equal_arms_do_not_differ_because_one_hides_its_failures(quantity):
    target = {"kind": "contrast", "quantity": quantity, "bands": 2}
    study = Study([X, ARMS], Stop(max_trials=300), target=target)
    result = drive(study, lambda _: 0.5, lambda t, passed: t.context["arm"] == "a" and not passed)
    assert study.measure.claims(study.stop) and result.stop_reason != "decided"
    assert result.summary.verdict == compare(study).verdict == "undecided"
    assert "whichever way" in compare(study).summary


@pytest.mark.slow
def test_two_studies_do_not_differ_because_one_hides_its_failures():
    honest, hiding, better = (Study([X], Stop(max_trials=60), seed=n) for n in range(3))
    drive(honest, logistic(5))
    drive(hiding, logistic(5), failures(0.97), seed=1)
    drive(better, logistic(10), lambda trial, _: trial.id == 30)
    found = compare(hiding, honest)
    assert found.low < 0 and found.verdict == "undecided"
    assert compare(better, honest).verdict == "different"


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"axis": "x"}, {"axis": ["x", "y"]}])
def test_two_tables_do_not_differ_because_one_hides_its_failures(options):
    def table(threshold, hide, seed):
        rng, rows = random.Random(seed), []
        for number in range(240):
            context = {"x": number % 12, "y": number % 5}
            passed = rng.random() < logistic(threshold)(context)
            hidden = hide(number, passed, rng)
            rows.append(context | ({"error": "down"} if hidden else {"score": int(passed)}))
        return rows

    honest = table(5, lambda *_: False, 0)
    hiding = table(5, lambda _, passed, rng: not passed and rng.random() < 0.97, 1)
    better = table(10, lambda number, *_: number == 30, 2)
    assert compare(hiding, honest, ignore_errors=["down"], **options).verdict == "different"
    found = compare(hiding, honest, **options)
    assert found.verdict == "undecided" and "whichever way" in found.summary
    assert compare(better, honest, **options).verdict == "different"


def test_errors_neither_show_nor_rule_out_an_elicitation():
    def search(guess):
        return Study([ARMS], Stop(max_trials=80), 0.7, guess=guess, target=target)

    target = {"kind": "elicitation", "by": "arm"}
    drive(study := search(0.25), lambda _: 0.2, failures(0.95))
    assert study.measure.estimate(study.stop).low > 0.25 > elicit(study).uniform.low
    assert not elicit(study).elicited
    drive(study := search(0), lambda _: 0.2, lambda _, passed: passed)
    assert "undecided" in elicit(study).summary


WIDE = Axis(name="x", low=0, high=20)
LOG = Axis(name="x", low=1, high=2**20, scale="log")


@pytest.mark.slow
@pytest.mark.parametrize("axis", [WIDE, LOG])
@pytest.mark.parametrize("share", [0.5, 1])
def test_failures_that_raise_widen_the_interval_and_end_the_study(axis, share):
    study = Study([axis], Stop(width=0.7, max_trials=3000))
    result = drive(study, lambda c: logistic(10)({"x": axis.position(c["x"])}), failures(share))
    assert result.low < axis.value(10) < result.high and result.width > 0.7
    assert result.stop_reason == "errors" and "ignore_errors" in result.stop_message
    assert len(study.records) < 600
    assert study.track()[-1].estimate.low < axis.value(10)
    assert study.predict({"x": axis.value(10)}).low < 0.5
    study.resume()
    assert study.ask() is None  # running it again buys nothing


@pytest.mark.slow
@pytest.mark.parametrize("axis", [WIDE, LOG])
def test_a_few_errors_cost_some_trials_and_the_width_includes_them(axis):
    study = Study([axis], Stop(width=1))
    chance = lambda c: logistic(10)({"x": axis.position(c["x"])})  # noqa: E731
    result = drive(study, chance, lambda trial, _: trial.id % 25 == 24)
    assert result.stop_reason == "precision"
    assert result.width == pytest.approx(axis.position(result.high) - axis.position(result.low))
    assert study.measure.estimate(study.stop).width < result.width <= 1


@pytest.mark.parametrize(
    ("words", "ignorable"),
    [
        ("HTTP 503: overloaded", True),
        ("Error code: 429 - slow down", True),
        ("RuntimeError('503')", True),
        ("ConnectionResetError: [Errno 104]", True),
        ("the sandbox did not start", True),
        ("HTTP 401: wrong key", True),
        ("HTTP 400: bad request", False),
        ("AssertionError: expected 503, got 502", False),
        ("no answer after 503 s", False),
    ],
)
def test_an_error_that_says_nothing_of_itself_is_read_by_its_words(words, ignorable):
    assert Outcome(error=words).ignorable is ignorable
    assert Outcome(error=words, ignorable=not ignorable).ignorable is not ignorable


def scored(stop, first_try, journal=None):
    """Half of 60 items pass. `first_try` gives an item's first outcome, if it is an error."""
    study, seen = (
        score_study([{"task_id": str(n)} for n in range(60)], stop=stop, journal=journal),
        set(),
    )
    while trial := study.ask():
        number = int(trial.item.id)
        study.tell(trial, (number not in seen and first_try(number)) or number % 2)
        seen.add(number)
    return study.result()


def test_an_ignorable_error_is_retried_and_leaves_no_mark():
    result = scored(Stop(), lambda n: n < 12 and Outcome(error="busy", ignorable=True))
    assert (result.errors, result.low, result.high) == (12, pytest.approx(0.5), pytest.approx(0.5))


def test_a_retry_does_not_clear_any_other_until_it_is_declared(tmp_path):
    result = scored(Stop(), lambda n: n < 12 and DOWN, tmp_path / "a.db")
    assert (result.low, result.high) == pytest.approx((0.4, 0.6))
    assert (result.summary.score.low, result.width) == pytest.approx((0.4, 0.2))
    result = scored(Stop(ignore_errors=["DOWN"]), None, tmp_path / "a.db")
    assert (result.trials, result.low, result.high) == pytest.approx((60, 0.5, 0.5))


def test_the_errors_of_a_subject_that_was_mended_before_any_score_are_not_its_successors():
    study = Study([X], identity=Identity(subject={"version": 1}))
    study.tell(study.ask(), DOWN)
    assert study.hidden == {0}
    study.identify(Identity(subject={"version": 2}))
    assert not study.hidden


def test_bad_luck_does_not_keep_an_item_from_being_answered():
    study, tries = score_study([{"task_id": str(n)} for n in range(20)]), Counter()
    while trial := study.ask():
        tries[trial.item.id] += 1
        unlucky = len(tries) == 1 or tries[trial.item.id] in (4, 5)
        study.tell(trial, Outcome(error="HTTP 503") if unlucky else 1)
    assert (study.result().trials, study.result().errors) == (20, 5)


@pytest.mark.slow
def test_items_that_always_raise_do_not_make_a_score_buy_the_whole_pool():
    study = score_study([{"task_id": str(n)} for n in range(2000)], stop=Stop(width=0.15))
    while trial := study.ask():
        study.tell(trial, DOWN if int(trial.item.id) % 6 == 0 else int(trial.item.id) % 2)
    assert study.result().stop_reason == "errors" and study.result().trials < 300
