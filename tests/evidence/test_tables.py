"""What every tool does with a table's awkward rows, and with a study's own warnings."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

from adaptive import Axis, Identity, InputError, Stop, Study
from adaptive.subjects import Function, Judge
from adaptive.tasks import Arithmetic, Prompt
from adaptive.validity import (
    build_argument,
    check_invariance,
    compare,
    elicit,
    measure_detection,
    run_comparison,
    run_elicitation,
    split_variance,
)

TOOLS = {
    "variance": split_variance,
    "compare": partial(compare, by="prompt"),
    "elicit": elicit,
    "detection": partial(measure_detection, answered="score"),
    "invariance": partial(check_invariance, subject="prompt"),
}
DIGITS = Axis(name="digits", low=1, high=8, integer=True)


def rows(model="m", seed=0):
    rng = np.random.default_rng(seed)
    return [
        {"model": model, "item": item, "prompt": prompt, "answerable": item % 2, "error": None}
        | {"score": int(rng.random() < 0.5)}
        for item in range(12)
        for prompt in "aabb"
    ]


def failed(found):
    return {check.name for check in found.checks if not check.ok}


@pytest.mark.parametrize("name", TOOLS)
def test_a_row_with_no_score_is_left_out_only_with_a_cause_and_a_note(name):
    tool, whole = TOOLS[name], rows()
    expected = tool(whole).model_dump(exclude={"notes"})
    blank = [*whole, whole[0] | {"score": None}]
    with pytest.raises(InputError, match=r"49.*--skip-incomplete"):
        tool(blank)
    failure = [*whole, blank[-1] | {"error": "HTTP 503"}]
    for found in (tool(blank, skip_incomplete=True), tool(failure)):
        assert found.model_dump(exclude={"notes"}) == expected
        assert "left out 1 of 49 rows" in found.notes[0]


@pytest.mark.parametrize("name", ["variance", "compare", "elicit", "detection"])
def test_two_models_are_not_pooled_in_silence(name):
    tool, both = TOOLS[name], rows() + rows("other", 1)
    (warning,) = (check for check in tool(both).checks if check.name == "pooled")
    assert "2 values of model" in warning.message
    assert tool(both, where={"model": "m"}) == tool(rows())
    assert not any("values of model" in check.message for check in tool(rows()).checks)


def test_long_numeric_ids_stay_apart():
    long = [row | {"item": str(10**18 + row["item"])} for row in rows()]
    assert compare(long, by="prompt") == compare(rows(), by="prompt")


def test_a_column_called_task_names_the_tasks_of_a_search():
    table = [
        {"prompt": prompt, "task": task, "score": prompt == task}
        for prompt in "ab"
        for task in "ab" * 10
    ]
    found = elicit(table, usage={"prompt": ["a", "b"], "task": ["a", "b"]})
    assert (found.uniform.rate, found.adaptive.rate, found.propensity.rate) == (0.5, 1, 1)


def test_a_gap_that_follows_families_has_the_interval_of_their_means():
    gaps = np.random.default_rng(0).uniform(-0.8, 0.8, 12)
    table = [
        {"arm": arm, "family": family, "item": f"{family}-{n}", "score": 0.5 + sign * gap / 2}
        for family, gap in enumerate(gaps.tolist())
        for arm, sign in (("a", 1), ("b", -1))
        for n in range(200)
    ]
    found, exact = compare(table, by="arm"), stats.ttest_1samp(gaps, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(exact, abs=0.005)
    watched = compare(table, by="arm", sequential=True)
    assert watched.low < found.low < found.high < watched.high


def test_items_with_too_few_runs_to_be_flagged_are_counted():
    table = [
        {"subject": subject, "item": item, "score": (item + run + (subject == "a")) % 2}
        for item in range(10)
        for subject in "ab"
        for run in range(1 if item < 6 else 20)
    ]
    found = check_invariance(table)
    assert found.powerless == 6
    assert "6 of the items have too few runs" in found.checks[0].message


@pytest.mark.slow
def test_whatever_is_drawn_from_a_judged_study_is_flagged():
    plain = Function(function=lambda messages: "2").using(task=Arithmetic())
    judge = Judge(
        model=Function(function=lambda messages: "yes"), prompt=Prompt(template="{reply}")
    )
    judged, settings = judge.scoring(plain), {"stop": Stop(max_trials=12), "concurrency": 1}
    for other in (judged, plain):
        arms = {"a": judged, "b": other}
        for run in (run_comparison, run_elicitation):
            found = run(arms, axes=[DIGITS], allow_different_frames=True, **settings)
            assert "unchecked_judge" in failed(found)
            assert found.identities == (judged.identity, other.identity)
    study = Study([DIGITS], identity=judged.identity)
    for n in range(16):
        study.add({"digits": 1 + n % 8}, n % 8 < 4)
    assert "unchecked_judge" in failed(compare(study, study))
    assert "unchecked_judge" in failed(split_variance(study, facets=["digits"]))


def test_each_arm_that_is_only_an_alias_is_named():
    arms = {"a": {"model": "chat-latest"}, "b": {"model": "chat-2025-03-01"}}
    study = Study(
        [Axis(name="arm", levels=("a", "b"))],
        target={"kind": "contrast", "quantity": "rate", "margin": 0.1},
        identity=Identity(subject={"arms": arms}),
    )
    (warning,) = build_argument(study).warnings
    assert "chat-latest is only an alias" in warning
