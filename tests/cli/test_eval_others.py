"""Run in full, `adaptive eval` gives Inspect's own figure for a further scorer, or none."""

from pathlib import Path

import pytest

inspect_ai = pytest.importorskip("inspect_ai")

from inspect_ai.log import read_eval_log  # noqa: E402

from adaptive import Study  # noqa: E402
from adaptive.integrations.inspect import outcomes  # noqa: E402
from tests.cli.test_eval_headline import QUIET, TASKS, calls, in_full  # noqa: E402

TWO = TASKS.replace("scorer=judge()", "scorer=[first(), judge()]").replace(
    "    samples = [",
    """
    @scorer(metrics=[macro if macro in metrics else mean()])
    def first():
        async def score(state, target):
            return Score(value=state.sample_id % 2)
        return score

    samples = [""",
)
TWO += """
@metric
def discounted():
    def compute(scores: list[SampleScore]):
        grades = [s.score.as_float() / (s.score.metadata or {}).get("weight", 1) for s in scores]
        return sum(grades) / len(grades)
    return compute

@metric
def last_weighs_more():
    def compute(scores: list[SampleScore]):
        weights = [1 + 9 * (s.score.metadata or {}).get("is_last", 0) for s in scores]
        return sum(w * s.score.as_float() for w, s in zip(weights, scores)) / sum(weights)
    return compute

SHAPES["discounted"] = float, [discounted()], {}
SHAPES["last"] = float, [last_weighs_more()], {}
"""
TWO = TWO.replace(
    '{"weight": state.sample_id}',
    '{"weight": state.sample_id, "is_last": len(Path("calls").read_text().split()) == size}',
)


@pytest.fixture
def run(cli):
    Path("tasks.py").write_text(TWO)
    task = "tasks.py", "--model", "mockllm/model", "--max-samples", 1, "--width", 1e-6
    return lambda shape, *more: cli("eval", *task, f"-Tshape={shape}", *QUIET, "--json", *more)


def others(answer):
    found = answer["summary"]["other_scores"]
    return {each["name"]: each["value"] for each in found if not each["group"]}


def inspects_own(shape):
    _, second = in_full(shape).results.scores
    calls()
    return next(iter(second.metrics.values())).value


@pytest.mark.slow
@pytest.mark.parametrize(
    "shape", ["plain", "key", "missing_key", "percent", "unscored", "unscored_epochs", "groups"]
)
def test_a_second_scorer_has_inspects_own_figure(run, shape):
    own = inspects_own(shape) / (100 if shape == "percent" else 1)
    assert list(others(run(shape).json).values()) == [pytest.approx(own)]


def test_a_second_scorer_with_weights_in_its_real_scores_is_left_out(run):
    ran = run("weighted", "-Tsize=3")
    assert (ran.code, ran.json["summary"]["other_scores"]) == (0, [])
    assert "'weighted'" in ran.err and ran.json["value"] == pytest.approx(2 / 3)
    assert "the metric 'weighted'" in run("weighted", "-Tsize=3", "--scorer", "judge").json["error"]


@pytest.mark.slow
def test_it_is_left_out_everywhere_even_if_only_the_last_sample_shows_it(run):
    answer = run("last", "-Tsize=12").json
    logged = read_eval_log(answer["log"]).eval.metadata["adaptive"]
    assert others(answer) == others(logged) == {} and answer["stop_reason"] != "errors"
    assert not Study.open(answer["journal"]).result().summary.other_scores
    for more in ("--scorer", "judge", "--metric", "mean"), ():
        ran = run("last", "-Tsize=12", *more)
    assert (ran.code, others(ran.json), calls().total()) == (0, {}, 12)


@pytest.mark.slow
@pytest.mark.parametrize("epochs", [(), ("--epochs", 2, "--epochs-reducer", "max")])
def test_samples_in_flight_go_on_when_a_scorer_is_left_out(run, epochs):
    ran = run("weighted", "-Tsize=12", "--max-samples", 5, *epochs)
    assert (ran.code, ran.json["value"], ran.json["trials"]) == (0, pytest.approx(0.5), 12)
    assert not any(told.scores for _, told, _ in Study.open(ran.json["journal"]).records)
    assert ran.json["cost"] == 10 * calls().total() == (240 if epochs else 120)


def test_a_grade_that_reads_more_than_the_value_survives_a_change_of_scorer(run):
    own = pytest.approx(inspects_own("discounted"))
    assert others(run("discounted").json) == {"judge": own}
    assert run("discounted", "--scorer", "judge").json["value"] == own
    assert others(run("discounted").json) == {"judge": own} and calls().total() == 6


PLAIN_MEAN = "--scorer", "judge", "--metric", "mean"


def test_a_change_of_metric_grades_the_whole_scores_anew(run):
    own = pytest.approx(inspects_own("discounted"))
    plain = run("discounted", *PLAIN_MEAN).json["value"]
    assert run("discounted", "--scorer", "judge").json["value"] == own != plain
    assert run("discounted", *PLAIN_MEAN).json["value"] == plain
    assert others(run("discounted").json) == {"judge": own} and calls().total() == 6


@pytest.mark.slow
def test_a_metric_that_is_not_the_first_is_graded_from_the_whole_scores(run):
    own = pytest.approx(inspects_own("discounted"))
    Path("tasks.py").write_text(TWO.replace("[discounted()]", "[accuracy(), discounted()]"))
    assert others(run("discounted").json)["judge"] != own
    assert run("discounted", "--scorer", "judge", "--metric", "discounted").json["value"] == own


@pytest.mark.parametrize("chosen", [True, False])
def test_a_metric_is_checked_on_the_samples_that_another_graded(run, chosen):
    run("weighted", "-Tsize=3", *PLAIN_MEAN)
    ran = run("weighted", "-Tsize=3", *(("--scorer", "judge") if chosen else ()))
    assert "the metric 'weighted'" in ran.json["error"] if chosen else others(ran.json) == {}
    assert calls().total() == 3


def test_bare_values_are_not_graded_by_a_metric_that_may_read_more(run, monkeypatch):
    whole = outcomes._as_text
    with monkeypatch.context() as older:
        older.setattr(outcomes, "_as_text", lambda epochs: {"values": whole(epochs)["values"]})
        plain = run("discounted", *PLAIN_MEAN).json["value"]
    assert "only the values" in run("discounted", "--scorer", "judge").json["error"]
    assert others(run("discounted").json) == {}
    assert run("discounted", *PLAIN_MEAN).json["value"] == plain and calls().total() == 6
