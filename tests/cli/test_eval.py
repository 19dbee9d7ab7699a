"""`adaptive eval` on task files that know nothing of us, through the real Inspect."""

from pathlib import Path

import pytest

inspect_ai = pytest.importorskip("inspect_ai")

from inspect_ai.log import read_eval_log  # noqa: E402

from adaptive import Study  # noqa: E402

BENCH = """
import random
from inspect_ai import Epochs, Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import *
from inspect_ai.solver import solver

def reply(*_):
    output = ModelOutput.from_content("mock", "")
    output.usage = ModelUsage(input_tokens=7, output_tokens=3, total_tokens=10)
    return output

@solver
def up_to_the_models_name(broken):
    async def solve(state, generate):
        await get_model("mockllm/helper", custom_outputs=reply).generate("")
        assert not broken, "sandbox down"
        state.output.completion = str(state.metadata["size"] <= int(state.model.name))
        return state
    return solve

@metric
def best():
    return lambda scores: max(score.score.as_float() for score in scores)

@metric
def pass_rate():
    def compute(scores: list[SampleScore]):
        weights = [(each.score.metadata or {}).get("weight", 1) for each in scores]
        return sum(w * each.score.as_float() for w, each in zip(weights, scores)) / sum(weights)
    return compute

@scorer(metrics=[accuracy()])
def graded(parts, weighted):
    async def score(state, target):
        value = float(state.output.completion == "True")
        metadata = {"weight": 1 + value} if weighted else None
        return Score(value={"tidy": 0, "right": value} if parts else value, metadata=metadata)
    return score

@task
def bench(sizes=12, metric="accuracy", shuffle=False, broken=False, weighted=False):
    dataset = MemoryDataset([
        Sample(f"q{n}", metadata={"size": n, "minutes": 2**n, "easy": n < 3})
        for n in range(1, sizes + 1)
    ])
    if shuffle:
        dataset.shuffle()
    metrics = {
        "accuracy": [accuracy(), stderr()],
        "best": [best(), mean()],
        "pass_rate": [pass_rate()],
        "micro": [grouped(accuracy(), "easy")],
        "parts": {"right": [mean()], "tidy": [mean()]},
    }[metric]
    scorer = graded(metric == "parts", weighted)
    return Task(dataset, solver=up_to_the_models_name(broken), scorer=scorer, metrics=metrics)
"""
QUIET = ("--display", "none", "--ctl-server", "false", "--no-log-realtime", "--max-samples", 2)


@pytest.fixture
def run(cli):
    Path("bench.py").write_text(BENCH)
    return lambda *more, skill=3, task="bench.py": cli(
        "eval", task, "--model", f"mockllm/{skill}", *QUIET, "--json", *more
    )


def full_run(skill, **arguments):
    quiet = {"display": "none", "ctl_server": False, "log_realtime": False}
    (log,) = inspect_ai.eval("bench.py", f"mockllm/{skill}", task_args=arguments, **quiet)
    return log


def headline(location):
    results = read_eval_log(location).results
    (score,) = [each for each in results.scores if each.name == results.headline.score]
    return score.metrics[results.headline.metric].value


@pytest.mark.slow
def test_a_threshold_resumes_and_every_log_has_the_estimate(run):
    options = ("--axis", "size", "-T", "sizes=9", "--epochs", 3, "--temperature", 0.5)
    short = run(*options, "--width", 2, "--max-cost", 30, task="bench.py@bench")
    assert (short.code, short.json["stop_reason"], short.json["cost"]) == (3, "budget", 30)
    done, again = (run(*options, "--max-trials", 8, task="bench.py@bench") for _ in "ab")
    answer, log = done.json, read_eval_log(done.json["log"])
    assert done.code == again.code == 0 and answer["low"] < 3.5 < answer["high"]
    assert len(log.samples) == answer["trials"] - 3 and "resuming" in done.err
    assert (log.eval.task_args["sizes"], log.plan.config.temperature) == (9, 0.5)
    assert answer["saved"]["samples"] == 27 - answer["trials"] == answer["saved"]["cost"] / 10
    assert headline(answer["log"]) == headline(again.json["log"]) == answer["value"]
    assert not read_eval_log(again.json["log"]).samples
    places = {told.data["transcript"] for _, told, _ in Study.open(answer["journal"]).records[3:]}
    name = Path(answer["log"]).name
    assert places == {f"{name}, sample {each.id}, epoch {each.epoch}" for each in log.samples}


@pytest.mark.slow
def test_other_settings_get_their_own_journal_or_are_refused(run):
    options = ("--axis", "size", "--max-trials", 1)
    journal = run(*options).json["journal"]
    assert run(*options, "--level", 0.8).json["journal"] == journal
    assert run(*options, "--reasoning-effort", "high").json["journal"] != journal
    refused = run(*options, "--journal", journal, "-M", "revision=2")
    assert refused.code == 1 and "revision" in refused.json["error"]
    assert "Traceback" not in refused.err


def test_grades_are_scored_on_their_scale(run):
    Path("bench.py").write_text(BENCH.replace("value = float(", "value = 20 + 80 * float("))
    found = run("--score-range", "20:100", "--max-trials", 12).json
    assert found["value"] == pytest.approx(3 / 12)


def test_a_scale_holds_for_the_samples_and_for_a_baselines_log(run):
    Path("bench.py").write_text(BENCH.replace("value = float(", "value = 1 + 9 * float("))
    old = full_run(6).location
    found = run("--out-of", 10, "--baseline", old, "--max-trials", 12).json
    assert found["summary"]["score"]["value"] == pytest.approx((3 + 9 * 0.1) / 12)
    assert found["summary"]["baseline_score"] == pytest.approx((6 + 6 * 0.1) / 12)


@pytest.mark.slow
def test_a_horizon(run):
    found = run("--horizon", "minutes", "--max-trials", 12, skill=6).json
    assert 2**6 < found["value"] < 2**7


def test_errors_end_the_eval_with_their_cause(run):
    failed = run("--axis", "size", "-T", "broken=true")
    assert failed.code == 1 and "sandbox down" in failed.json["stop_message"]


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (("--axis", "sise"), 1, "did you mean 'size'"),
        (("--axis", "size", "--interval", "model"), 1, "--interval does not apply"),
        (("--axis", "size", "--horizon", "minutes"), 2, "not both"),
        (("--widht", "0.1"), 2, "--widht"),
        (("--cheapest",), 2, "several models"),
        (("--history", "nowhere"), 1, "nowhere"),
        (("-T", "metric=best"), 1, "the metric 'best'"),
    ],
)
def test_mistakes_are_refused_before_anything_is_spent(run, options, code, message):
    refused = run(*options)
    assert refused.code == code and message in refused.json["error"]
    assert "Traceback" not in refused.err and not list(Path().rglob("*.db"))


@pytest.mark.slow
def test_with_every_sample_run_the_score_is_inspects_own(run):
    own = full_run(3, sizes=4, metric="parts")
    for metric in "parts", "micro", "pass_rate":
        answer = run(f"-Tmetric={metric}", "-Tshuffle=false", "--limit", 4).json
        assert answer["value"] == headline(answer["log"]) == headline(own.location) == 0.75
    assert run("-T", "metric=best", "--metric", "mean", "--limit", 4).json["value"] == 0.75


def test_a_metric_that_only_real_scores_show_to_be_no_mean_is_refused(run):
    refused = run("-T", "metric=pass_rate", "-T", "weighted=true", "--limit", 4)
    assert refused.code == 1 and "'pass_rate'" in refused.json["error"]


@pytest.mark.slow
def test_history_is_other_studies_logs_matched_by_question(run):
    earlier = full_run(8, shuffle=True)
    run("--max-trials", 3, skill=7)
    for trials in 2, 4:  # the second time, the folder has the study's own log too
        answer = run("--history", "logs", "--max-trials", trials).json
    history = Study.open(answer["journal"]).design.target.history
    scores = dict(zip(history.agents, history.unpack(12)[0], strict=True))
    assert scores.keys() == {"mockllm/7", "mockllm/8"} and answer["trials"] == 4
    assert list(scores["mockllm/8"]) == [1] * 8 + [0] * 4
    gate = run("--baseline", earlier.location, "--margin", 0.05, "--deterministic")
    assert (gate.code, gate.json["decision"]) == (4, "below")
    assert gate.json["low"] <= (3 - 8) / 12 <= gate.json["high"]


@pytest.mark.slow
def test_a_rate_of_harm_is_gated_against_last_weeks_log_or_journal(run):
    old = run("-T", "sizes=40", "--max-trials", 20, skill=2).json
    gate = "-T", "sizes=40", "--margin", 0.02, "--better", "lower", "--baseline"
    for source in old["log"], old["journal"]:
        ran = run(*gate, source, skill=36).json
        assert ran["verdict"] == "regression" and ran["gate"]["shared"] == ran["trials"]
        assert ran["summary"]["baseline_score"] == pytest.approx(old["value"])
    Path("bench.py").write_text(BENCH.replace('f"q{n}"', 'f"other{n}"'))
    for source in old["log"], old["journal"]:
        assert "other questions" in run(*gate, source, skill=30).json["error"]


@pytest.mark.slow
def test_a_threshold_is_gated_against_the_journal_of_an_earlier_eval(run):
    flags = "--axis", "size", "-T", "sizes=60"
    old = run(*flags, "--width", 15, skill=45).json["journal"]
    gate = *flags, "--baseline", old, "--margin", 3, "--summary", "gate.md"
    ran = run(*gate, skill=10)
    assert (ran.code, ran.json["gate"]["verdict"]) == (4, "regression")
    assert "### Regression" in Path("gate.md").read_text(encoding="utf-8")
    assert run(*gate, skill=10).json["new_trials"] == 0


def test_a_retry_is_no_further_sample(run, cli):
    ran = cli("eval", "bench.py", "--model", "mockllm/3", *QUIET, "-Tsizes=2", "-Tbroken=true")
    assert "Ran 2 of 2 samples" in ran.out


@pytest.mark.slow
def test_predictors_are_keys_of_the_metadata_and_a_low_rate_can_be_the_good_answer(run):
    asked = "-T", "sizes=60", "--above", 0.4, "--better", "lower"
    done = run(*asked, "--predictors", "size,easy")
    summary = done.json["summary"]
    assert (done.code, done.json["decision"]) == (0, "below")
    assert [each["name"] for each in summary["predictors"]] == ["size", "easy"]
    assert set(summary["cases"]) <= {"1", "2", "3"}
    assert run(*asked).json["journal"] == done.json["journal"]
    refused = run("--predictors", "sise")
    assert refused.code == 1 and "'size'" in refused.out + refused.err
