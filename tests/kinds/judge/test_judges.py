from random import Random

import numpy as np
import pytest
from scipy.special import expit

import adaptive
from adaptive import Axis, InputError, Stop, Study
from adaptive.subjects import Function, PermanentError, TransientError
from adaptive.subjects.judge import Judge, _Grading
from adaptive.tasks import Arithmetic, Prompt
from adaptive.validity import build_argument, check_judge, reference_study

PLAIN = Prompt(template="{answer}|{reply}")


def verdicts(count, false_pass, false_fail, seed=0, sign=1):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 41, count) / 4
    truth = rng.random(count) < expit(sign * (5 - x))
    verdict = rng.random(count) < np.where(truth, 1 - false_fail, false_pass(x))
    return {"x": x.tolist(), "truth": truth.tolist(), "verdict": verdict.tolist()}


def judged_study(rows, level=0.5, **axis):
    study = Study([Axis(name="x", low=0, high=10, **axis)], level=level)
    for x, verdict in zip(rows["x"], rows["verdict"], strict=True):
        study.add({"x": x}, verdict)
    return study


def failed(found):
    return {check.name for check in found.checks if not check.ok}


@pytest.mark.parametrize(("sign", "level"), [(1, 0.5), (-1, 0.5), (1, 0.7)])
def test_the_correction_moves_the_threshold_back_and_widens_it(sign, level):
    rows = verdicts(2500, lambda x: 0.3, 0.02, sign=sign)
    study = judged_study(rows, level, direction="falling" if sign > 0 else "rising")
    found = check_judge(verdicts(3000, lambda x: 0.3, 0.02, 1, sign), study=study)
    truth, judged, corrected = 5 - sign * np.log(level / (1 - level)), found.judged, found.corrected
    assert not judged.low < truth < judged.high
    assert corrected.low < truth < corrected.high
    assert corrected.high - corrected.low >= judged.high - judged.low - 1e-9


def test_without_an_axis_the_corrected_point_is_where_rogan_and_gladen_put_it():
    study = judged_study(verdicts(400, lambda x: 0.3, 0.1))
    reference = {"truth": [0] * 100 + [1] * 100, "verdict": [1] * 30 + [0] * 80 + [1] * 90}
    found = check_judge(reference, study=study)
    seen = study.predict({"x": found.corrected.threshold}).p
    assert (seen - 0.3) / (1 - 0.3 - 0.1) == pytest.approx(0.5, abs=1e-4)
    assert "same all along the axis" in found.notes[-1]


def test_errors_that_follow_difficulty_match_a_logistic_regression():
    sm = pytest.importorskip("statsmodels.api")
    rows = verdicts(4000, lambda x: expit(0.5 * x - 5), 0.05)
    found = check_judge(rows, axis="x")
    x, truth, verdict = map(np.array, rows.values())
    fit = sm.Logit(verdict[~truth], sm.add_constant(x[~truth])).fit(disp=0)
    slope = found.false_pass.slope
    assert [slope.low, slope.high] == pytest.approx(fit.conf_int()[1], abs=0.005)
    assert "judge_difficulty" in failed(found)
    assert not failed(check_judge(verdicts(4000, lambda x: 0.05, 0.05), axis="x"))


def test_errors_that_follow_the_subjects_own_are_named():
    rng = np.random.default_rng(0)
    truth, solved = rng.random((2, 1000)) < 0.5
    verdict = truth ^ (rng.random(1000) < np.where(solved, 0.05, 0.3))
    rows = {"truth": truth.tolist(), "verdict": verdict.tolist(), "solved": solved.tolist()}
    found = check_judge(rows, subject_score="solved")
    assert failed(found) == {"judge_shared_errors"}
    assert found.shared_errors.low < np.log(0.3 / 0.7 * 0.95 / 0.05) < found.shared_errors.high


def test_a_judge_that_guesses_leaves_the_threshold_open():
    rows = verdicts(200, lambda x: 0.5, 0.5)
    found = check_judge(rows, study=judged_study(rows))
    assert "judge_errors" in failed(found)
    assert tuple(found.corrected) == (None, -float("inf"), float("inf"))
    with pytest.raises(InputError, match="no wrong reply"):
        check_judge({"truth": [1, 1], "verdict": [1, 0]})


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        ("Yes", 1),
        ("It adds up.\n**No.**", 0),
        ("Verdict: incorrect", 0),
        ("Yes, it is right.", 1),
        ("<think>no</think>yes", 1),
        ("No mistakes were found", None),
        ("Not sure", None),
        ("yes/no", None),
        ("", None),
    ],
)
def test_only_a_plain_verdict_counts(reply, score):
    assert _Grading().score(None, reply) == score


def adder(messages):
    a, b = (int(word) for word in messages[-1]["content"].split() if word.isdigit())
    return str(a + b + (a > 999)), 1.0


def lenient(messages):
    answer, reply = messages[-1]["content"].split("|")
    return "yes" if answer == reply or Random(reply).random() < 0.3 else "no", 0.25


def run_judged(function, stop, **options):
    judge = Judge(model=Function(function=function, cost_ceiling=0.25), prompt=PLAIN, **options)
    subject = Function(function=adder, cost_ceiling=1).using(
        task=Arithmetic(), prompt=Prompt(template="{question}")
    )
    study = Study([Axis(name="digits", low=1, high=8, integer=True)], stop)
    return study, adaptive.run_blocking(study, judge.scoring(subject), 1), judge


def test_a_judged_study_pays_for_both_and_is_flagged_until_it_is_corrected():
    study, result, judge = run_judged(lenient, Stop(max_cost=51))
    assert (result.trials, result.cost) == (40, 50)
    assert "unchecked_judge" in failed_health(result)
    assert build_argument(study).steps[0].topics[1].state == "not checked"

    replies = [
        {"question": "?", "answer": n, "reply": n + n % 2, "truth": 1 - n % 2} for n in range(600)
    ]
    graded, grader = reference_study(replies, judge, stop=Stop(width=0.12))
    assert adaptive.run_blocking(graded, grader, 1).stop_reason == "precision"
    found = check_judge(graded, study=study)
    assert (
        found.false_fail.errors == 0
        and found.false_pass.rate.low < 0.3 < found.false_pass.rate.high
    )
    assert found.false_pass.replies > 1.5 * found.false_fail.replies  # where the doubt is
    argument = build_argument(study, evidence=[found])
    assert argument.corrected == found.corrected
    assert not argument.steps[0].topics[1].caveats

    other, _, _ = run_judged(lambda messages: "yes", Stop(max_trials=2))
    with pytest.raises(InputError, match="another judge"):
        check_judge(graded, study=other)
    with pytest.raises(InputError, match="corrects another study"):
        build_argument(other, evidence=[found])
    study.add({"digits": 3}, True)
    with pytest.raises(InputError, match="again"):
        build_argument(study, evidence=[found])


def failed_health(result):
    return {check.name for check in result.health if not check.ok}


def test_a_busy_judge_is_tried_again_without_buying_the_reply_again():
    calls = []

    def busy(messages):
        calls.append(1)
        if len(calls) % 2:
            raise TransientError("busy", cost=0, retry_after=0)
        return "yes", 0.25

    _, result, _ = run_judged(busy, Stop(max_trials=3))
    assert (result.trials, result.cost, len(calls)) == (3, 3.75, 6)


def test_a_verdict_without_a_bill_counts_at_its_ceiling():
    _, result, _ = run_judged(lambda messages: "yes", Stop(max_cost=10))
    assert (result.trials, result.cost) == (8, 10)


def test_a_judge_that_cannot_be_called_loses_no_reply_and_buys_no_more():
    def locked(messages):
        raise PermanentError("no key", cost=0)

    study, result, _ = run_judged(locked, Stop(max_trials=9))
    assert (result.stop_reason, result.trials, result.cost) == ("errors", 0, 1)
    assert study.records[0].outcome.reply.isdigit()


def test_no_verdict_and_an_overlong_reply_are_errors_not_wrong_answers():
    for function, options, cause in [
        (lambda messages: "hm", {}, "holds no answer"),
        (lenient, {"max_reply_bytes": 1}, "longer than"),
    ]:
        study, _, _ = run_judged(function, Stop(max_cost=3), **options)
        assert cause in study.records[0].outcome.error
