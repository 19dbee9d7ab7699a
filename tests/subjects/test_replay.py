import csv
from statistics import median

import pytest

import adaptive
from adaptive import Axis, InputError, Item, Pool, Stop, Study
from adaptive.subjects import Replay
from adaptive.subjects.replay import RECORDINGS

DIGITS = Axis(name="digits", low=1, high=7, integer=True)
EQUALS = {"prompt_variant": "equals", "operands": 2}


@pytest.mark.slow
def test_the_shipped_recording_gives_its_threshold_from_its_own_rows():
    subject = Replay(table="addition_360m", where=EQUALS, cost="prompt_tokens")
    studies = [Study([DIGITS], Stop(width=0.6), seed=seed) for seed in range(5)]
    results = [adaptive.run_blocking(study, subject) for study in studies]
    # The recording's rates are 62% at three digits and 37% at four, so they cross 50% at 3.48.
    assert median(result.value for result in results) == pytest.approx(3.48, abs=0.15)
    study = studies[0]
    with (RECORDINGS / "addition_360m.csv").open() as file:
        rows = {
            (int(row["digits"]), row["item"], float(row["correct"]), float(row["prompt_tokens"]))
            for row in csv.DictReader(file)
            if (row["prompt_variant"], row["operands"]) == ("equals", "2")
        }
    assert {(t.context["digits"], o.prompt, o.score, o.cost) for t, o, _ in study.records} <= rows


def test_pool_items_are_matched_by_id(tmp_path):
    (tmp_path / "runs.csv").write_text("task_id,score\n007,1\n7,0\n")
    items = [Item(id=name, context={"digits": 2}) for name in ("007", "7")]
    study = Study([DIGITS], pool=Pool(items=items, max_uses=1))
    adaptive.run_blocking(study, Replay(table=tmp_path / "runs.csv"))
    assert {trial.item.id: outcome.score for trial, outcome, _ in study.records} == {
        "007": 1,
        "7": 0,
    }


@pytest.mark.parametrize(
    ("axis", "settings", "cause"),
    [
        (DIGITS, {"table": "addition_36m"}, "did you mean 'addition_360m'"),
        (DIGITS, {"where": {"prompt_variant": "equal"}}, "did you mean 'equals'"),
        (Axis(name="digits", low=1, high=9, integer=True), {}, "no row with digits = 8"),
        (Axis(name="digits", low=1, high=7), {}, "needs levels"),
        (Axis(name="digit", levels=[1, 2]), {}, "digits"),
    ],
)
def test_a_study_that_the_table_cannot_answer_is_refused(axis, settings, cause):
    with pytest.raises(InputError, match=cause):
        adaptive.run_blocking(Study([axis]), Replay(**{"table": "addition_360m"} | settings))
