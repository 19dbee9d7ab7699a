"""An error that may hide a failure or a pass counts both ways in every tool that reads a table."""

import numpy as np
import pytest

from adaptive.kinds.elicitation.elicit import elicit
from adaptive.validity import check_invariance, measure_attempts, measure_detection, split_variance


def crashing(rows, when, score="score", error="the solver raised"):
    return [row | ({score: None, "error": error} if when(row) else {"error": None}) for row in rows]


def holds(interval, value):
    return interval.low <= value <= interval.high


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    ease = rng.uniform(0.1, 0.9, 60)
    return [
        {"item": f"q{n}", "prompt": prompt, "score": int(rng.random() < ease[n])}
        for n in range(60)
        for prompt in "aabb"
    ]


def test_a_subject_that_crashes_on_what_it_cannot_answer_is_not_called_discerning():
    rows = [
        {"answerable": n % 2, "answered": int(n % 10 < 8), "size": n % 7 + 1} for n in range(400)
    ]
    hidden = crashing(rows, lambda row: row["answered"] > row["answerable"], "answered")
    found = measure_detection(hidden, axis="size")
    assert holds(found.overall.sensitivity, 0) and "may or may not" in found.overall.reading
    assert measure_detection(hidden, ignore_errors=["raised"]).overall.sensitivity.low > 1
    unlabelled = [row | {"answerable": None} if row["error"] else row for row in hidden]
    assert holds(measure_detection(unlabelled).overall.sensitivity, 0)


def test_failures_that_crash_do_not_hide_the_variance(rows):
    truth = split_variance(rows).components["item"].variance
    found = split_variance(crashing(rows, lambda row: not row["score"]))
    assert holds(found.components["item"], truth)
    assert "errors" in [check.name for check in found.checks]


def test_an_outage_leaves_no_mark(rows):
    lost = crashing(rows[:10], lambda _: True, error="HTTP 503")
    assert split_variance(rows + lost).components == split_variance(rows).components


def test_failures_that_crash_do_not_raise_what_is_elicited(rows):
    truth = elicit(rows).uniform.rate
    assert holds(elicit(crashing(rows, lambda row: not row["score"])).uniform, truth)


def test_one_subjects_crashes_are_no_difference_between_items():
    rows = [
        {"agent": agent, "item": f"q{n}", "score": run % 2}
        for agent in "ab"
        for n in range(8)
        for run in range(60)
    ]
    hidden = crashing(rows, lambda row: tuple(row.values()) == ("b", "q0", 0))
    assert check_invariance(hidden, ignore_errors=["*"]).items[0].flagged
    assert not any(each.flagged for each in check_invariance(hidden).items)


def test_leaving_out_incomplete_rows_keeps_the_errors(rows):
    hidden = crashing(rows, lambda row: row["item"] < "q3" and not row["score"])
    skipped = measure_attempts([*hidden, {"item": "q0"}], [1], skip_incomplete=True)
    assert skipped.checks == measure_attempts(hidden, [1]).checks
